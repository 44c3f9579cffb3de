#include "base/progress.h"

#include <time.h>

static constexpr double ALL_DONE = 0x1p50;

Progress call_progress;
static _Atomic Stage stage;

void progress_reset(void)
{
    call_progress.done = 0;
    stage = STAGE_NONE;
}

void progress_reach(Progress *progress, double fraction)
{
    double gain = progress ? MIN(fraction, 1) - progress_fraction(progress) : 0;

    for (; progress && gain > 0; progress = progress->whole) {
        progress->done += (long long)(gain * ALL_DONE);
        gain *= progress->portion;
    }
}

double progress_fraction(const Progress *progress)
{
    return MIN((double)progress->done / ALL_DONE, 1);
}

void progress_set_stage(Stage next)
{
    stage = next;
}

Stage progress_stage(void)
{
    return stage;
}

double clock_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
