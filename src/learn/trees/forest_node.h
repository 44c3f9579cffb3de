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

typedef struct NodeSearch {
    const View *view;
    bool draws_thresholds;
    int max_features, min_leaf_rows;
    Random random;
    int *features; /* a permutation, reshuffled as it is drawn from */

    /* The node, as summarize_node() leaves it. */
    const Sample *samples;
    int n_samples;
    bool is_pure;
    double mean;
    int n_present; /* classes */
    int *present;
    int32_t *class_weights; /* by position among those present */
    SplitRule rule;

    /* Scratch. */
    int32_t *gradients; /* or, with many classes, each sample's position among those present */
    int32_t *hessians;
    uint8_t *bins;
    int *positions; /* by class; -1 between nodes */
    int32_t *class_histogram, *left_weights;
} NodeSearch;

NodeSearch node_search_new(Arena *arena, const View *view);
void summarize_node(NodeSearch *search, const Sample *samples, int count);

/* The gain is in the label's own units, so that nodes can be compared. */
Candidate search_node(NodeSearch *search);
