/* Reading the nodes of a walk, and making them plain where they can be. */
#pragma once

#include "kernel/kernel.h"
#include "model/model.h"

/* The first words of the sets are those of numbers: by threshold, then with NULL on the right. */
enum { SET_WORDS = MAX_BINS / 64, NUMBER_SETS = 2 * MAX_BINS };

static inline bool node_sends_right(const Walk *walk, WalkNode node, int bin)
{
    return walk->sets[node_set(node) + bin / 64] >> bin % 64 & 1;
}

/* Of a split on a number. */
static inline uint8_t node_threshold(WalkNode node)
{
    return (uint8_t)(node_set(node) / SET_WORDS);
}

static inline int walk_splits(const Walk *walk, int tree)
{
    return (int)(walk->roots[tree + 1] - walk->roots[tree]) / 2;
}

int walk_most_splits(const Walk *walk);

/* Where each place in the row of a plain walk comes from. */
typedef struct PlainRow {
    int count;
    int *slots;
    uint8_t *shifts; /* 1 moves NULL to the top of the order */
} PlainRow;

/* Leaves the walk as it is, and returns no places, if it splits a category or would not fit. */
PlainRow walk_make_plain(Arena *arena, Walk *walk, int n_slots);

static inline void plain_row_fill(const PlainRow *row, const uint8_t *bins,
                                  uint32_t *restrict entries)
{
    for (int i = 0, count = row->count; i < count; i++)
        entries[i] = (uint32_t)(bins[row->slots[i]] - row->shifts[i]) << 24;
}
