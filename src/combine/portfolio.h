/* The models that are fitted when the user names none. */
#pragma once

#include "learn/learner.h"

/* For a blend, a stack or a vote. */
void add_default_members(Recipe *ensemble, const Shape *shape);

/* Gives auto its folds and its resolved candidates, best first, to suit that many seconds. */
void add_portfolio(Recipe *recipe, const Shape *shape, double seconds);

/* The share of rows to validate on, where one holdout does. A few thousand are enough. */
static inline double holdout_share(int n_rows)
{
    return CLAMP(round(3e5 / n_rows), 2, 10) / 100;
}
