/*
 * A bounded sample of labelled rows, the same whatever order they come in. A rare class is
 * oversampled, and the weights undo that.
 */
#pragma once

#include "data/schema.h"

typedef struct SampledRow {
    uint64_t key; /* the rows with the least keys are kept */
    double truth, weight;
    Input input;
} SampledRow;

typedef struct Sample {
    Arena *arena;
    const Schema *schema;
    int max_rows;
    uint64_t seed;

    int count;
    SampledRow *rows;
    size_t capacity;

    KeySet distinct;
    int *n_copies; /* by distinct row */
    size_t copies_capacity;
    int *class_sizes;
    uint64_t *last_keys; /* by class: no later key can be kept */
} Sample;

Sample sample_start(Arena *arena, const Schema *schema, int max_rows, uint64_t seed);

/* The truth is as Outcomes holds it. */
void sample_add(Sample *sample, const Input *input, double truth, double weight);

/* Leaves the rows in an order that looks random. */
void sample_finish(Sample *sample);
