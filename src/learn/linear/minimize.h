/* L-BFGS, with an L1 penalty handled orthant by orthant (Andrew and Gao, 2007). */
#pragma once

#include "base/arena.h"

typedef struct Objective {
    size_t size;
    void *context;

    /* The smooth part, and its gradient. */
    double (*evaluate)(void *context, const float *point, float *gradient);

    /* Divides a vector by a rough Hessian, in place. */
    void (*precondition)(void *context, float *vector);

    const float *l1; /* for each variable; or NULL */
    int max_iterations;
    double tolerance; /* stop once a step gains less than this share of the objective */
} Objective;

/* Starts from the point, and leaves the result in it. */
void minimize(Arena *parent, const Objective *objective, float *point);
