/* Lays out many small trees for the sweep kernel, which is much faster than walking them. */
#pragma once

#include "model/tree.h"

typedef struct Sweeper Sweeper;

/* NULL where the walk is the better choice. */
Sweeper *sweeper_new(Arena *parent, const Walk *walk, Space space);

/* Gives the same leaves as the walk. */
void sweeper_run(Sweeper *self, const uint8_t *bins, uint32_t *leaves);
