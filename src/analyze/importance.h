/* Permutation importance (Breiman, 2001): how much worse a metric gets when a column is shuffled.
 */
#pragma once

#include "analyze/sample.h"
#include "data/metrics.h"
#include "model/predictor.h"

/* Over the repeats. NaN if the metric is undefined. */
typedef struct Importance {
    int column;
    double mean, deviation;
} Importance;

typedef struct ImportanceJob {
    Arena *arena;
    Predictor *predictor;
    Text stored; /* the model's verified bytes, for other threads to open; may be NULL */
    int max_copies;
    const Sample *sample;
    Metric metric;
    int n_repeats;

    Importance *results; /* one for each column, the most important first */
} ImportanceJob;

/* Takes an ImportanceJob. */
void measure_importance(void *context);
