/* Compares rows with a model's profile of its training rows, in memory that does not grow. */
#pragma once

#include "model/profile.h"

/* By convention, a population stability index below this is no change to speak of. */
#define DRIFT_THRESHOLD 0.1

/* What does not apply to a column is NaN. */
typedef struct Drift {
    double psi; /* the largest, where a column has several parts */
    double null_rate_change, unseen_rate;
    bool has_drifted; /* past the threshold, and by more than chance explains */
} Drift;

typedef struct DriftTally DriftTally;

DriftTally *drift_tally_new(Arena *arena, const Profile *profile);
void drift_tally_add(DriftTally *tally, const Input *input);
int64_t drift_tally_rows(const DriftTally *tally);

/* Needs at least one row. */
Drift drift_of_column(const DriftTally *tally, int index, double threshold);
