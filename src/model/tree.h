/*
 * A tree as it grows, and its stored form.
 *
 * Nodes are stored level by level, so the children of the jth split are nodes 2j+1 and 2j+2, and no
 * stored tree can have a cycle. A node is a 16-bit slot, or TREE_LEAF, followed by:
 *   a split of a number    the last bin that goes left, and whether NULL goes right
 *   a split of a category  a bit for each bin, set if it goes right
 *   a leaf                 a float; or, in a forest of three or more classes, a 16-bit count and
 *                          that many classes, each with a float share unless it is the only one
 */
#pragma once

#include "kernel/kernel.h"
#include "model/model.h"

enum {
    TREE_LEAF = 0xFFFF,
    MAX_TREE_LEAVES = 1 << (63 - WALK_SLOT_BITS - WALK_SET_BITS),
    MAX_TREES = 1 << 20
};

typedef struct BinSet {
    uint64_t words[MAX_BINS / 64];
} BinSet;

static inline bool bin_set_has(const BinSet *set, unsigned bin)
{
    return set->words[bin / 64] >> bin % 64 & 1;
}

static inline void bin_set_add(BinSet *set, unsigned bin)
{
    set->words[bin / 64] |= UINT64_C(1) << bin % 64;
}

/* Which rows go right. */
typedef struct Test {
    bool is_category;
    bool null_goes_right; /* for a number */
    uint8_t threshold;    /* for a number: later bins go right */
    BinSet right;         /* for a category */
} Test;

BinSet test_right_bins(const Test *test);

typedef struct TreeNode {
    int left;        /* the right child follows it; zero for a leaf */
    int start, size; /* of its record */
} TreeNode;

typedef struct Tree {
    TreeNode *nodes;
    size_t n_nodes, capacity;
    Bytes records;
} Tree;

/* Starts again from a bare root, node 0. The records need an arena first. */
void tree_reset(Tree *tree);

/* Returns the left child. */
int tree_split(Tree *tree, int node, int slot, const Feature *feature, const Test *test);
void tree_set_value(Tree *tree, int node, float value);
void tree_set_shares(Tree *tree, int node, const int *classes, const float *shares, int count);
void tree_write(const Tree *tree, Bytes *out);

/*
 * The trees follow. A forest is their mean. Boosted trees are summed onto `base`, and come score
 * by score, the same number for each.
 */
void forest_write_start(int n_trees, Bytes *out);
void boosted_write_start(int n_trees, const double *base, const Label *label, Bytes *out);
