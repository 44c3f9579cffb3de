/* Fits an encoder to a view, and encodes the view's rows with it. */
#pragma once

#include "learn/learner.h"
#include "model/points.h"

typedef enum {
    ENCODE_STANDARDIZED,
    ENCODE_CENTERED,
    ENCODE_NONNEGATIVE, /* shifted up, if it has negative values */
} Encoding;

Encoder encoder_fit(Arena *arena, const View *view, Encoding encoding);

/* A threshold of NaN means each number's median. */
Encoder encoder_fit_binary(Arena *arena, const View *view, double threshold);

/* As the recipe's `scale` says. */
Encoder encoder_fit_dense(const Fit *fit, const View *view);

/* Adds ramps between each number's quantiles, so that a sum of them can take any shape. */
void encoder_add_ramps(Arena *arena, Encoder *encoder, const View *view, int n_ramps);

/* Element j of the ith row goes to out[i * row_stride + j * column_stride], which starts zeroed. */
void encode_rows(const Encoder *encoder, const View *view, float *out, size_t row_stride,
                 size_t column_stride);

Points encode_points(Arena *arena, const Encoder *encoder, const View *view);

enum { TILE = 128 };

/* Rows in tiles, each holding its numbers column by column, and the sparse part row by row. */
typedef struct Design {
    int n_rows, n_tiles;
    int n_numbers, width;
    float *numbers;
    size_t *starts; /* of each row's entries */
    int *positions; /* in the whole vector */
    float *values;
} Design;

Design design_build(Arena *arena, const Encoder *encoder, const View *view);

static inline float *design_column(const Design *design, size_t tile, size_t number)
{
    return design->numbers + (tile * design->n_numbers + number) * TILE;
}

static inline int design_tile_rows(const Design *design, int tile)
{
    return MIN(TILE, design->n_rows - tile * TILE);
}
