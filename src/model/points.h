/* Encoded rows that a model keeps, stored by dimension so that one pass compares a row with all. */
#pragma once

#include "model/encoder.h"

typedef struct Points {
    int count, n_dimensions;
    size_t stride; /* between dimensions; the padding is zero */
    float *values;
} Points;

/* All zero. */
Points points_new(Arena *arena, int count, int n_dimensions);

/* Those of `all` with the given numbers. */
Points points_pick(Arena *arena, const Points *all, const int *numbers, int count);

void points_get(const Points *points, int number, float *point);

/* Each result needs room for `stride` floats. */
void points_distances(const Points *points, const float *point, float *squared_distances);
void points_products(const Points *points, const float *point, float *products);

void points_write(const Points *points, Bytes *out);
Points points_read(Reader *reader, int n_dimensions);
