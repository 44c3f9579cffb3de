/* One level of an ensemble: cross-fits its members, and hands their predictions to a meta-model. */
#pragma once

#include "combine/cross_fit.h"

typedef struct Level {
    Ensemble ensemble;
    CrossFit members;
    View validated; /* the rows that have predictions */
} Level;

/* The members start with equal weights. */
Level level_fit(const Fit *fit, Recipe *const *members, int n_members, Splits splits, Keep keep);

/* Gives each member its scores on the validated rows. */
void level_score(const Fit *fit, Level *level);

/* What that meta-model learns from. With `passthrough`, it also sees the level's own features. */
View level_view(Arena *arena, const Level *level, const Recipe *meta, bool passthrough);

void level_drop_weightless(Level *level);

/* Writes the ensemble. */
void level_write_with_meta(const Fit *fit, Level *level, const Recipe *meta, bool passthrough);

/* Writes the weighted mean of the members, without those that have no weight. */
void level_write_mean(const Fit *fit, Level *level);
