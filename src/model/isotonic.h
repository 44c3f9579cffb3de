/* Calibration by a rising curve for each class, or one for the second of two. */
#pragma once

#include "model/model.h"

/* Straight between its knots, and level beyond them. */
typedef struct Curve {
    int slot, n_knots;
    float *inputs, *outputs;
} Curve;

void isotonic_write(const Curve *curves, const Label *label, Bytes *out);
