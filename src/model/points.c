#include "model/points.h"

#include "kernel/kernel.h"

/* An odd number of cache lines, so that the dimensions do not all fall into one cache set. */
static size_t stride_for(int count)
{
    return (size_t)(DIVIDE_UP(count, SUM_LANES) | 1) * SUM_LANES;
}

Points points_new(Arena *arena, int count, int n_dimensions)
{
    size_t stride = stride_for(count);

    return (Points){count, n_dimensions, stride, NEW_ZEROED(arena, float, stride *n_dimensions)};
}

Points points_pick(Arena *arena, const Points *all, const int *numbers, int count)
{
    Points picked = points_new(arena, count, all->n_dimensions);

    for (int d = 0; d < all->n_dimensions; d++)
        for (int i = 0; i < count; i++)
            picked.values[d * picked.stride + i] = all->values[d * all->stride + numbers[i]];
    return picked;
}

void points_get(const Points *points, int number, float *point)
{
    for (int d = 0; d < points->n_dimensions; d++)
        point[d] = points->values[d * points->stride + number];
}

void points_distances(const Points *points, const float *point, float *squared_distances)
{
    kernels->distances(point, points->n_dimensions, points->values, points->stride,
                       (int)points->stride, squared_distances);
}

void points_products(const Points *points, const float *point, float *products)
{
    kernels->multiply(&(Product){1, (int)points->stride, points->n_dimensions, point, 0, 1,
                                 points->values, points->stride, products});
}

void points_write(const Points *points, Bytes *out)
{
    put_int(out, points->count);
    put_matrix(out, points->values, points->n_dimensions, points->count, points->stride);
}

Points points_read(Reader *reader, int n_dimensions)
{
    Points points = {get_count(reader, 0, MAX_ROWS), n_dimensions};

    points.stride = stride_for(points.count);
    points.values = get_matrix(reader, n_dimensions, points.count, points.stride);
    return points;
}
