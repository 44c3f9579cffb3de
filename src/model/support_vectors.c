#include "model/support_vectors.h"

#include "base/maths.h"
#include "kernel/kernel.h"

/* Pairwise margins are read as log-odds of this slope when they are coupled into class scores. */
static constexpr float COUPLING_SLOPE = 3;

typedef struct SupportVectorModel {
    Model model;
    const Label *label;
    SupportVectors stored;
    float *point, *similarities;
    float *odds; /* against each class, from each other class */
} SupportVectorModel;

void similarity_row(const Similarity *similarity, const Points *others, const float *point,
                    float *values)
{
    const float farthest = 1e18f;
    float gamma = (float)similarity->gamma, coef0 = (float)similarity->coef0;

    if (similarity->type == KERNEL_RBF) {
        points_distances(others, point, values);
        for (size_t i = 0; i < others->stride; i++)
            values[i] *= -gamma;
        kernels->exp(values, others->stride);
        return;
    }
    points_products(others, point, values);
    for (int i = 0; similarity->type == KERNEL_POLYNOMIAL && i < others->count; i++) {
        float base = gamma * values[i] + coef0, power = base;

        for (int degree = 1; degree < similarity->degree; degree++)
            power *= base;
        values[i] = CLAMP(power, -farthest, farthest);
    }
}

static size_t n_coefficient_rows(const Label *label)
{
    return MAX(label->n_classes - 1, 1);
}

void support_vectors_write(const SupportVectors *machine, const Label *label, Bytes *out)
{
    put_int(out, MODEL_SUPPORT_VECTORS);
    encoder_write(&machine->encoder, out);
    put_int(out, machine->similarity.type);
    put_int(out, machine->similarity.degree);
    PUT(out, double, machine->similarity.gamma);
    PUT(out, double, machine->similarity.coef0);
    points_write(&machine->points, out);
    PUT_ARRAY(out, machine->class_ends, label->n_classes);
    PUT_ARRAY(out, machine->coefficients, n_coefficient_rows(label) * machine->points.count);
    PUT_ARRAY(out, machine->biases, n_machines(label));
}

static double sum_over_class(const SupportVectorModel *self, int class, size_t row)
{
    const SupportVectors *stored = &self->stored;
    int first = class > 0 ? stored->class_ends[class - 1] : 0;

    return kernels->dot(stored->coefficients + row * stored->points.count + first,
                        self->similarities + first, stored->class_ends[class] - first);
}

/* A class's probability is 1 over 1 plus the odds against it (Price et al., 1994). */
static void couple_pairs(SupportVectorModel *self, double *scores)
{
    size_t n_classes = self->label->n_classes;
    const double *bias = self->stored.biases;

    for (size_t a = 0; a < n_classes; a++) {
        self->odds[a * n_classes + a] = 0;
        for (size_t b = a + 1; b < n_classes; b++) {
            double margin = sum_over_class(self, (int)a, b - 1) + sum_over_class(self, (int)b, a);

            self->odds[a * n_classes + b] = COUPLING_SLOPE * (float)(margin + *bias++);
            self->odds[b * n_classes + a] = -self->odds[a * n_classes + b];
        }
    }
    kernels->exp(self->odds, n_classes * n_classes);
    for (size_t a = 0; a < n_classes; a++)
        scores[a] =
            -stable_log(kernels->sum(self->odds + a * n_classes, n_classes)) / COUPLING_SLOPE;
}

static void support_vectors_predict(Model *model, Row *row, double *scores)
{
    SupportVectorModel *self = (SupportVectorModel *)model;
    const SupportVectors *stored = &self->stored;

    encode_dense(&stored->encoder, row, self->point);
    similarity_row(&stored->similarity, &stored->points, self->point, self->similarities);
    if (self->label->n_classes > 2)
        couple_pairs(self, scores);
    else
        scores[0] = stored->biases[0] +
                    kernels->dot(stored->coefficients, self->similarities, stored->points.count);
    link_scores(self->label, scores);
}

Model *support_vectors_open(Opener *opener)
{
    Reader *reader = opener->reader;
    const Label *label = opener->label;
    SupportVectorModel *self = NEW(opener->arena, SupportVectorModel, 1);
    SupportVectors *stored = &self->stored;

    *self = (SupportVectorModel){{support_vectors_predict}, label, {encoder_open_dense(opener)}};
    stored->similarity.type = get_int(reader, 0, N_KERNEL_TYPES - 1);
    stored->similarity.degree = get_int(reader, 1, MAX_DEGREE);
    stored->similarity.gamma = get_double(reader);
    stored->similarity.coef0 = get_double(reader);
    stored->points = points_read(reader, encoder_width(&stored->encoder));
    stored->class_ends = NEW(opener->arena, int, label->n_classes);
    for (int k = 0, end = 0; k < label->n_classes; k++)
        stored->class_ends[k] = end = get_int(reader, end, stored->points.count);
    stored->coefficients = get_floats(reader, n_coefficient_rows(label) * stored->points.count);
    stored->biases = get_doubles(reader, n_machines(label));
    opener->nanoseconds += stored->points.count * (1 + 0.06 * stored->points.n_dimensions);
    self->point = NEW(opener->arena, float, stored->points.n_dimensions);
    self->similarities = NEW(opener->arena, float, stored->points.stride);
    self->odds = NEW(opener->arena, float, label->n_classes * label->n_classes);
    return &self->model;
}
