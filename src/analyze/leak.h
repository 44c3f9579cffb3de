/* Finds columns that alone predict the label almost perfectly. */
#pragma once

#include "data/dataset.h"

/* A flag for each column. */
bool *find_leaks(Arena *arena, const Dataset *data);
