/* Reads a fitting function's source into a data set. */
#pragma once

#include "pg/arguments.h"

#include "data/dataset.h"

/* Takes the arguments that all fitting functions share. Warns of columns that look like leaks. */
Dataset *scan_dataset(Arena *arena, const Arguments *arguments);

uint64_t seed_argument(const Arguments *arguments);
