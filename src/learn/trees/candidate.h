/* The search for a node's best split, shared by forests and boosting. */
#pragma once

#include "model/tree.h"

/* Packed sums stay below this, which leaves room for rounding. */
#define PACKED_RANGE 0x1p30

typedef struct Candidate {
    float gain; /* negative while there is none */
    int feature;
    Test test;
    BinSet seen; /* a category's bins in the node */
    bool has_nulls;
} Candidate;

/* Keeps splits on a category with many levels from fitting noise. In units of the hessian. */
typedef struct LevelRule {
    float smoothing;   /* of the means that order the levels */
    int32_t min_level; /* lighter levels are kept together */
    float l2;
} LevelRule;

/* Replaces the best candidate if this feature's histogram has a better split. */
void consider_histogram(Candidate *best, int index, const Feature *feature, const Packed *histogram,
                        const SplitRule *rule, const LevelRule *level_rule);

/* The same for a number, trying only the threshold that `bits` pick among the node's bins. */
void consider_random_cut(Candidate *best, int index, const Feature *feature,
                         const Packed *histogram, const SplitRule *rule, uint64_t bits);

static inline void take_number(Candidate *best, int index, Cut cut, bool has_nulls,
                               bool null_goes_right)
{
    if (cut.gain > best->gain) {
        best->gain = cut.gain;
        best->feature = index;
        best->has_nulls = has_nulls;
        best->test.is_category = false;
        best->test.threshold = (uint8_t)cut.last;
        best->test.null_goes_right = null_goes_right;
    }
}

/* The low byte of each key is a bin. Those after cut.last go right. */
void take_levels(Candidate *best, int index, Cut cut, const uint64_t *keys, int count);

/* The set of some bins, which are `stride` apart. */
BinSet bins_seen(const uint8_t *bins, size_t stride, int count);

/* Lists a set's bins in order, and returns how many there are. */
static inline int bin_set_list(const BinSet *set, int *bins)
{
    int count = 0;

    for (int word = 0; word < MAX_BINS / 64; word++)
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1)
            bins[count++] = word * 64 + __builtin_ctzll(bits);
    return count;
}

/* Sends the bins that the node never saw to its larger side. */
void settle_unseen(Candidate *candidate, bool right_is_larger);

static inline bool number_goes_right(uint8_t threshold, bool null_goes_right, uint8_t bin)
{
    return (bin > threshold) | (null_goes_right & (bin == 0));
}

/* A binary heap of numbers, largest gain first, for growing trees best leaf first. */
typedef struct Frontier {
    uint64_t *keys;
    size_t count, capacity;
} Frontier;

void frontier_push(Arena *arena, Frontier *frontier, float gain, int number);
int frontier_pop(Frontier *frontier);
