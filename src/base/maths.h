/* Scalar functions that give the same bits everywhere, which libm's do not. */
#pragma once

#include "base/common.h"

double stable_exp(double x);

/* For finite x > 0. */
double stable_log(double x);

static inline double sigmoid(double x)
{
    return 1 / (1 + stable_exp(-x));
}

/* Turns scores into probabilities, in place. */
void softmax(double *scores, int count);

/* The first of the largest. */
int argmax(const double *values, int count);

/* Of those that are not NaN. */
double mean_of_defined(const double *values, int count);
