/* Grows one boosted tree, best leaf first, from histograms of integer gradients. */
#pragma once

#include "learn/trees/histogram.h"

typedef struct BoostingRule {
    int max_leaves, max_depth, min_leaf_rows, max_features;
    double l2, rate;
    double max_step; /* of a leaf, before the rate */
    bool draws_thresholds;
    double min_gain;
} BoostingRule;

/* The rows that a tree learns from, and those that only follow its splits. Each list ascends. */
typedef struct RowChoice {
    int *rows; /* the active ones, then the others */
    int n_active;
} RowChoice;

typedef struct BoostedGrower BoostedGrower;

BoostedGrower *boosted_grower_new(Arena *arena, const BinTable *table, const BoostingRule *rule);

/* Writes the tree, and adds it to the scores of all rows. The arrays are padded to whole tiles. */
void boosted_tree_grow(BoostedGrower *grower, const RowChoice *choice, const float *gradients,
                       const float *hessians, uint64_t seed, float *scores, Bytes *out);
