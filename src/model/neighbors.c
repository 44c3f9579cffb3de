#include "model/neighbors.h"

#include "kernel/kernel.h"

typedef struct NeighborsModel {
    Model model;
    const Label *label;
    Neighbors stored;
    float *point, *distances;
    int *nearest;
} NeighborsModel;

void neighbors_write(const Neighbors *neighbors, Bytes *out)
{
    put_int(out, MODEL_NEIGHBORS);
    encoder_write(&neighbors->encoder, out);
    points_write(&neighbors->points, out);
    put_int(out, neighbors->n_neighbors);
    put_int(out, neighbors->weighs_by_distance);
    PUT_ARRAY(out, neighbors->labels, neighbors->points.count);
    PUT_ARRAY(out, neighbors->weights, neighbors->points.count);
}

/* Inserts a point among the first `count`, dropping the last. Ties go to the earlier point. */
static void insert_nearer(int *nearest, int count, const float *distances, int point)
{
    int place = count - 1;

    for (; place > 0 && distances[nearest[place - 1]] > distances[point]; place--)
        nearest[place] = nearest[place - 1];
    nearest[place] = point;
}

static void find_nearest(const float *distances, int n_points, int *nearest, int wanted)
{
    for (int point = 0; point < wanted; point++)
        insert_nearer(nearest, point + 1, distances, point);
    for (int point = wanted; point < n_points; point++) {
        point += kernels->find_below(distances + point, n_points - point,
                                     distances[nearest[wanted - 1]]);
        if (point < n_points)
            insert_nearer(nearest, wanted, distances, point);
    }
}

static void neighbors_predict(Model *model, Row *row, double *prediction)
{
    NeighborsModel *self = (NeighborsModel *)model;
    const Neighbors *stored = &self->stored;
    int n_outputs = label_n_outputs(self->label);
    double total = 0;

    encode_dense(&stored->encoder, row, self->point);
    points_distances(&stored->points, self->point, self->distances);
    find_nearest(self->distances, stored->points.count, self->nearest, stored->n_neighbors);
    memset(prediction, 0, n_outputs * sizeof *prediction);
    for (int i = 0; i < stored->n_neighbors; i++) {
        int point = self->nearest[i];
        double weight = stored->weights[point];

        if (stored->weighs_by_distance) /* an exact match outweighs all others */
            weight /= sqrt(self->distances[point] + 1e-60);
        if (self->label->n_classes > 0)
            prediction[(int)stored->labels[point]] += weight;
        else
            prediction[0] += weight * stored->labels[point];
        total += weight;
    }
    for (int k = 0; k < n_outputs; k++)
        prediction[k] /= total;
}

Model *neighbors_open(Opener *opener)
{
    Reader *reader = opener->reader;
    NeighborsModel *self = NEW(opener->arena, NeighborsModel, 1);
    Neighbors *stored = &self->stored;
    float n_classes = (float)opener->label->n_classes;

    *self = (NeighborsModel){{neighbors_predict}, opener->label, {encoder_open_dense(opener)}};
    stored->points = points_read(reader, encoder_width(&stored->encoder));
    stored->n_neighbors = get_int(reader, 1, MIN(stored->points.count, MAX_NEIGHBORS));
    stored->weighs_by_distance = get_int(reader, 0, 1);
    stored->labels = get_floats(reader, stored->points.count);
    stored->weights = get_floats(reader, stored->points.count);
    for (int i = 0; i < stored->points.count; i++) {
        require(n_classes == 0 || (stored->labels[i] >= 0 && stored->labels[i] < n_classes),
                "A class does not exist");
        require(stored->weights[i] > 0, "A weight is not positive");
    }
    opener->nanoseconds += stored->points.count * (1 + 0.06 * stored->points.n_dimensions);
    self->point = NEW(opener->arena, float, stored->points.n_dimensions);
    self->distances = NEW(opener->arena, float, stored->points.stride);
    self->nearest = NEW(opener->arena, int, stored->n_neighbors);
    return &self->model;
}
