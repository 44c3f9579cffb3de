/* A stable radix sort, and keys that order numbers. */
#pragma once

#include "base/arena.h"

/* Sorts the keys, and moves the items, if any, with them. */
void sort_keys(Arena *arena, uint64_t *keys, int *items, int count);

/* As above, with items 0 to count - 1, which it returns. */
int *sort_order(Arena *arena, uint64_t *keys, int count);

/* 0 to count - 1. */
int *new_sequence(Arena *arena, int count);

/* The value of that rank, counting from 0. Reorders the values, none of which is NaN. */
double select_rank(double *values, int count, int rank);

static inline uint64_t key_of_double(double value)
{
    uint64_t bits;

    value += 0.0; /* -0 is 0 */
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline uint32_t key_of_float(float value)
{
    uint32_t bits;

    value += 0.0f;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | UINT32_C(1) << 31;
}

static inline float float_of_key(uint32_t key)
{
    uint32_t bits = key >> 31 ? key ^ UINT32_C(1) << 31 : ~key;
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

/* For a few keys, without allocating. */
static inline void sort_few_keys(uint64_t *keys, int count)
{
    for (int i = 1; i < count; i++) {
        uint64_t key = keys[i];
        int j = i;

        for (; j > 0 && keys[j - 1] > key; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
}
