/* The losses that linear models, networks and the meta-model minimize. */
#pragma once

#include "learn/encoding.h"

typedef enum {
    LOSS_LOG,
    LOSS_SQUARED, /* classes count as -1 and 1 */
    LOSS_SQUARED_HINGE,
} LossKind;

typedef struct Loss {
    LossKind kind;
    int n_classes, n_scores;
    float epsilon;            /* squared errors start beyond this */
    float *targets, *weights; /* by position in the view, padded to whole tiles with weight zero */
} Loss;

/* A regression's targets are standardized with those moments. */
Loss loss_of_view(Arena *arena, const View *view, LossKind kind, Moments moments);

/* Log loss for classes; squared error for a regression. */
Loss loss_natural(Arena *arena, const View *view, Moments moments);

/* Replaces a tile's scores, held score by score, with the loss's slopes. Returns the loss. */
double loss_of_tile(const Loss *loss, size_t first_row, float *scores);

/* The same, giving each row's unweighted loss unless `losses` is NULL. */
void loss_of_rows(const Loss *loss, size_t first_row, float *scores, float *losses);
