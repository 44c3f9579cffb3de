/* Forward selection of members, with replacement (Caruana et al., 2004). */
#pragma once

#include "learn/learner.h"

typedef struct Selection Selection;

/*
 * The view's features are the members' probabilities or values. A metric of predicted classes is
 * too coarse to select by, so log loss stands in for it.
 */
Selection *selection_new(Arena *arena, const View *members, Metric metric);

/* Chooses among the members whose weight is above zero, and replaces all weights. */
void selection_choose(Selection *selection, int n_rounds, double *weights);

/* Of the weighted mean. It is not negative, and lower is better. */
double selection_loss(const Selection *selection, const double *weights);
