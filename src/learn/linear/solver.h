/* Minimizes a loss plus penalties over a linear model's weights. */
#pragma once

#include "learn/loss.h"

/* Weights are laid out as in Linear, with the biases as one more position at the end. */
typedef struct LinearProblem {
    const Design *design;
    Loss loss;
    const float *offsets; /* added to the scores; tile by tile, then score by score; or NULL */
    const float *l2, *l1; /* for each position; l1 may be NULL */
    int max_iterations;
    double tolerance;
} LinearProblem;

static inline size_t linear_n_weights(const LinearProblem *problem)
{
    return ((size_t)problem->design->width + 1) * problem->loss.n_scores;
}

/* Starts from the weights given. */
void linear_solve(Arena *parent, const LinearProblem *problem, float *weights);

/* Without the penalties. */
double linear_loss(Arena *parent, const LinearProblem *problem, const float *weights);
