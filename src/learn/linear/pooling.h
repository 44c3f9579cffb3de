/* The best positively weighted sum of the members' log-odds or values, plus a bias. */
#pragma once

#include "learn/loss.h"
#include "model/linear.h"

/* Each is the inverse of a prior's variance. */
typedef struct PoolingPrior {
    double total;  /* holds the weights' sum near 1, on a log scale */
    double shares; /* holds them equal */
    double biases;
} PoolingPrior;

typedef struct Pooling {
    int n_members;
    double *weights;
    float *biases;
    Moments moments; /* of the scores; a regression's deviation is that of its errors */
    Loss loss;
    float *scores; /* of the view's rows, in the layout of LinearProblem's offsets */
} Pooling;

Pooling pooling_fit(Arena *arena, const View *view, PoolingPrior prior);

/* The view with only its members' features. */
View members_only(const View *view);

/* The pooling as a linear model, for an encoder whose last numbers are the members'. */
Linear pooling_as_linear(Arena *arena, const Pooling *pooling, const Encoder *encoder,
                         const Label *label);
