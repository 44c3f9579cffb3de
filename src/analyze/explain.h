/*
 * Shapley values of a row's columns, against the model's typical rows (Lundberg and Lee, 2017).
 *
 * Only predictions are used, so any model will do. A contribution is a mean of the changes in the
 * prediction as one column takes the row's value. So the contributions always sum to the
 * prediction less the baseline, and a column that the model ignores gets exactly zero.
 */
#pragma once

#include "model/predictor.h"

typedef struct Explanation {
    double baseline;       /* the mean over the typical rows */
    double *contributions; /* by column */
} Explanation;

/* Explains one number of the prediction for the predictor's input, which it leaves as it was. */
Explanation explain(Arena *arena, Predictor *predictor, int output, bool as_log_odds);
