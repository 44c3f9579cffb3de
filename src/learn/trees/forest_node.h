/*
 * Finds the best split of one node of a forest.
 *
 * With two classes, Gini impurity is the variance of a 0 or 1, so those and regressions share
 * boosting's packed sums: the weight stands in the hessian's place, and weight times label in the
 * gradient's. More classes count each class's weight.
 */
#pragma once

#include "base/random.h"
#include "learn/trees/candidate.h"

typedef struct Sample {
    int row;
    int32_t weight;
} Sample;

/* A feature's bins. Row r's is at r * stride. */
typedef struct BinColumn {
    const uint8_t *bins;
    size_t stride;
} BinColumn;

typedef struct NodeSearch {
    const View *view;
    const uint8_t *by_row; /* from bins_by_row() */
    bool draws_thresholds;
    int max_features, min_leaf_rows;
    Random random;
    const uint8_t **columns;
    bool *is_category;
    int sparse_rows;
    int *features; /* a permutation, reshuffled as it is drawn from */

    /* The node, as summarize_node() leaves it. */
    const Sample *samples;
    int n_samples;
    bool is_pure;
    double mean;
    int n_present; /* classes, if there are more than two in all; else zero */
    int *present;
    int32_t *class_weights; /* by position among those present */
    SplitRule rule;
    ClassRule class_rule;

    /* Scratch. */
    int32_t *gradients; /* or, with many classes, each sample's position among those present */
    int32_t *hessians;
    uint8_t *bins;
    int32_t *class_histogram, *left_weights;
} NodeSearch;

/* A copy of the view's bins in which each row's are together. */
const uint8_t *bins_by_row(Arena *arena, const View *view);

/* A node with few of the rows finds each row's bins in one cache line, and a large one a column's.
 */
static inline BinColumn node_column(const NodeSearch *s, int index, int n_samples)
{
    return n_samples < s->sparse_rows ? (BinColumn){s->by_row + index, s->view->n_features}
                                      : (BinColumn){s->columns[index], 1};
}

NodeSearch node_search_new(Arena *arena, const View *view, const uint8_t *by_row,
                           bool draws_thresholds);

/* With more than two classes, the samples must be in order of class. */
void summarize_node(NodeSearch *search, const Sample *samples, int count);

/* The gain is in the label's own units, so that nodes can be compared. */
Candidate search_node(NodeSearch *search);

/* Its parts. Each replaces the best candidate if it finds a better one. */
void try_classes(NodeSearch *s, int index, Candidate *best);
void try_drawn_tests(NodeSearch *s, const int *indexes, int count, Candidate *best);
