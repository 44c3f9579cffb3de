/* A kernel machine: one for regression, or one for each pair of classes. */
#pragma once

#include "model/points.h"

typedef enum { KERNEL_RBF, KERNEL_POLYNOMIAL, KERNEL_LINEAR, N_KERNEL_TYPES } KernelType;

enum { MAX_DEGREE = 10 };

typedef struct Similarity {
    KernelType type;
    int degree;
    double gamma, coef0;
} Similarity;

/* The kernel's value between a point and each of the others. */
void similarity_row(const Similarity *similarity, const Points *others, const float *point,
                    float *values);

typedef struct SupportVectors {
    Encoder encoder;
    Similarity similarity;
    Points points;   /* class by class */
    int *class_ends; /* in points */

    /*
     * A row of points for each other class: a point of class a meets class b in row b, or b - 1 if
     * b is above a. Regression has one row.
     */
    float *coefficients;
    double *biases; /* of the pairs (0, 1), (0, 2), ..., (1, 2), ...; positive favours the second */
} SupportVectors;

static inline int n_machines(const Label *label)
{
    return MAX(label->n_classes * (label->n_classes - 1) / 2, 1);
}

void support_vectors_write(const SupportVectors *machine, const Label *label, Bytes *out);
