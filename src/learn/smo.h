/*
 * Sequential minimal optimization. It maximizes b.t - epsilon |b| - b K b / 2 over coefficients b
 * that sum to zero and stay within their bounds, which covers both classes and regression.
 */
#pragma once

#include "model/support_vectors.h"

typedef struct Machine {
    const Points *points;
    const Similarity *similarity;
    const float *targets, *lows, *highs;
    float epsilon, tolerance;
    int64_t max_steps;
} Machine;

/* Fills in a coefficient for each point, and returns the bias. */
double smo_solve(Arena *parent, const Machine *machine, float *coefficients);
