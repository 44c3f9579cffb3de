/* Target statistics, for the learners that cannot read terms or very many levels. */
#pragma once

#include "learn/learner.h"

bool feature_needs_summary(const Feature *feature);

/*
 * Writes the start of a summarized model, and returns the view for the learner to fit, in which a
 * row's statistics come from other folds. With nothing to summarize, it writes nothing.
 */
View summaries_fit(const Fit *fit);

/* Adds a feature to the shape, as it will reach a learner. */
void shape_add_feature(Shape *shape, const Feature *feature);
