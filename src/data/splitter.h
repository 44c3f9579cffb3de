/*
 * The one splitter. Splits are stratified by class, keep each group on one side, and, where rows
 * have times, train on the past and validate on the future. Neither side of a split is empty, so
 * a small view gives fewer splits than were asked for, or none.
 */
#pragma once

#include "data/dataset.h"

typedef struct Split {
    View train, valid;
} Split;

typedef struct Splits {
    int count;
    Split *items;
} Splits;

/* No row is validated twice. Without times, every row is validated once. */
Splits split_folds(Arena *arena, const View *view, int n_folds, uint64_t seed);

/* One split, which leaves every class in its training part. */
Splits split_holdout(Arena *arena, const View *view, double fraction, uint64_t seed);

/* The rows that any of the splits validates. */
View splits_validated(Arena *arena, const View *view, Splits splits);
