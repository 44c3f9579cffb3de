/* Decision thresholds: the class is the one whose probability is the greatest multiple of its own.
 */
#pragma once

#include "learn/learner.h"

/* Precision or recall alone would push a threshold to its end. */
bool metric_has_threshold(Metric metric);

/* One for each class. NULL if the most probable class is about as good. */
const double *thresholds_tune(Arena *arena, Metric metric, const Outcomes *all);

/* Tells the caller of an outermost fit what was chosen. The thresholds may be NULL. */
void report_findings(const Fit *fit, Recipe *member, Metric metric, const double *thresholds);
