/* Fitting any recipe. */
#pragma once

#include "learn/learner.h"

/* Runs the recipe's learner, with the target statistics and the calibration that it needs. */
void fit_recipe(const Fit *outer);

/* Defaults depend on this alone. `notice` hears of those that had to shrink. */
Shape shape_of_dataset(Arena *arena, const Dataset *data, void (*notice)(const char *message));

/* Fits a resolved recipe on all the rows, and returns the stored model. */
Bytes fit_stored_model(Arena *arena, Dataset *data, const Recipe *recipe, uint64_t seed);

/* The stored model of rows that all have one class, which leaves nothing to learn. */
Bytes certain_stored_model(Arena *arena, const Dataset *data, const Recipe *recipe);

/* Stores a model whose margins or probabilities a calibration turns into probabilities. */
void fit_calibrated(const Fit *fit, Recipe *member, const Learner *method, int n_folds);
