/* How far a fit has got. Workers write it and the host reads it, so it never affects a model. */
#pragma once

#include <stdatomic.h>

#include "base/common.h"

/* A piece of work, which is a portion of a larger one. */
typedef struct Progress {
    struct Progress *whole;
    double portion;
    atomic_llong done;
} Progress;

/* The whole of the current call. */
extern Progress call_progress;

void progress_reset(void);

/* Never goes back. NULL is allowed. */
void progress_reach(Progress *progress, double fraction);
double progress_fraction(const Progress *progress);

/* The fraction done of a loop that may stop early, and is likely to at that step. Zero is never. */
static inline double progress_of_steps(double step, double most, double likely)
{
    return MAX(step / most, likely > 0 ? step / (step + likely / 2) : 0);
}

typedef enum {
    STAGE_NONE,
    STAGE_READING,
    STAGE_PREPARING,
    STAGE_TRAINING,
    STAGE_COMBINING,
    STAGE_VALIDATING,
    N_STAGES,
} Stage;

void progress_set_stage(Stage next);
Stage progress_stage(void);

/* Seconds on a clock that is never set. */
double clock_seconds(void);

/* Zero is no deadline. */
static inline bool is_past(double deadline)
{
    return deadline > 0 && clock_seconds() > deadline;
}
