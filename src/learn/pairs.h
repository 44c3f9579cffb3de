/* Pairs of categories, each seen as one category. */
#pragma once

#include "data/dataset.h"

typedef struct Pair {
    int slots[2];
    KeySet levels;   /* by pair_key() */
    Feature feature; /* with values for the view's rows */
} Pair;

/* Up to `wanted` pairs, chosen without the label. Returns how many there are. */
int pairs_choose(Arena *arena, const View *view, int wanted, Pair *pairs);
