/* The one routine that fits recipes on splits and predicts the rows that each split holds out. */
#pragma once

#include "data/splitter.h"
#include "learn/learner.h"

typedef enum {
    KEEP_NOTHING,
    KEEP_REFIT,        /* a model of all the rows */
    KEEP_FOLDS,        /* the mean of the splits' models */
    KEEP_REFIT_OR_BAG, /* as KEEP_REFIT, but a bag is made from these splits */
} Keep;

typedef struct CrossFit {
    double **predictions; /* by recipe, then as model_predict_view() gives them */
    Bytes *models;        /* by recipe */
} CrossFit;

/* All recipes and splits run side by side. `fit` gives the view, the seed and the arena. */
CrossFit cross_fit(const Fit *fit, Recipe *const *recipes, int n_recipes, Splits splits, Keep keep);

/* Fails unless there is a split. */
void require_splits(Splits splits, const View *view, const char *purpose);
