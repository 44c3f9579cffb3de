/* A linear model of an encoded row. Gaussian naive Bayes adds a bell curve for each number. */
#pragma once

#include "model/encoder.h"

typedef struct Linear {
    Encoder encoder;
    float *weights; /* for each position of the vector, a weight for each score */
    double *biases;
    float *means, *precisions; /* for each class, one for each number; or NULL */
} Linear;

/* All weights and biases zero. */
Linear linear_new(Arena *arena, const Encoder *encoder, const Label *label);

/* Adds weights, with biases after them, that were fitted to a label standardized by `moments`. */
void linear_add(Linear *linear, const Label *label, const float *weights, Moments moments);

void linear_write(const Linear *linear, const Label *label, Bytes *out);
