/* Scores recipes on the same folds. */
#pragma once

#include "learn/learner.h"

typedef struct FoldScore {
    double mean, deviation; /* over the folds where the metric is defined */
} FoldScore;

/* A score for each recipe, all of which are resolved. */
FoldScore *cross_validate(Arena *arena, Dataset *data, Recipe *const *recipes, int n_recipes,
                          int n_folds, Metric metric, uint64_t seed);
