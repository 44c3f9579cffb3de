/* Tells a fit that runs out of memory what max_rows would do. */
#pragma once

#include "pg/training_scan.h"

#include "learn/learner.h"

typedef struct MemoryHint {
    ErrorContextCallback callback;
    const TrainingScan *scan;
    const Recipe *recipe;
} MemoryHint;

/* The scan may be zeroed and not yet started. An error ends the hint too. */
void memory_hint_start(MemoryHint *hint, const TrainingScan *scan, const Recipe *recipe);
void memory_hint_end(const MemoryHint *hint);
