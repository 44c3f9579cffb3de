/* Seeded random numbers, the same on every machine. */
#pragma once

#include "base/hash.h"

typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random)
{
    return hash_scramble(random->state += 0x9e3779b97f4a7c15);
}

/* In [0, bound). */
static inline int random_below(Random *random, int bound)
{
    return (int)(((random_bits(random) >> 32) * (uint64_t)bound) >> 32);
}

/* In [0, 1). */
static inline double random_fraction(Random *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

/* Swaps a random one of items[position..count) into that position, and returns it. */
static inline int random_draw(Random *random, int *items, int position, int count)
{
    int other = position + random_below(random, count - position);
    int drawn = items[other];

    items[other] = items[position];
    items[position] = drawn;
    return drawn;
}

static inline void random_shuffle(Random *random, int *items, int count)
{
    for (int i = 0; i < count - 1; i++)
        random_draw(random, items, i, count);
}
