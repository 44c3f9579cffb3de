/* Features: what learners see in place of columns. */
#pragma once

#include "base/bytes.h"

typedef enum {
    FEATURE_NUMBER,
    FEATURE_CATEGORY, /* its value is a level's number, or n_levels for an unseen one */
    FEATURE_TERMS,    /* words or tags: a sparse vector of n_levels dimensions */
} FeatureKind;

/* Categories with more levels than this get target statistics. */
enum { MANY_LEVELS = 32 };

typedef struct Terms {
    int count;
    int *ids;
    float *weights;
} Terms;

/* Bin 0 is NULL. Levels are numbered commonest first, and the rarest share the last bin. */
typedef struct Feature {
    FeatureKind kind;
    int n_levels;
    bool is_prose; /* its terms make a vector of length 1 */
    int n_cuts;
    float *cut_table; /* see BinPlan; NULL if no tree needs it */

    /* In training only. The arrays have an entry for each row of the data set. */
    float *values; /* NaN is NULL */
    uint8_t *bins;
    Terms *terms;
    float low, high; /* where to clip wild values; infinite on a side that has none */
} Feature;

/* The features that a model may name, by slot. An ensemble appends those that it derives. */
typedef struct Space {
    int count;
    const Feature **features;
} Space;

/* One row, by slot. */
typedef struct Row {
    float *values;
    uint8_t *bins;
    Terms *terms;
} Row;

Space space_extend(Arena *arena, Space space, const Feature *added, int n_added);

/* Numbers to be filled in, all zero. */
Feature *features_new(Arena *arena, int count, int n_rows);

/* Chooses cuts from those rows (NULL for the first n_rows), and bins all n_total. */
void features_bin(Arena *arena, Feature *features, int count, const int *rows, int n_rows,
                  int n_total);

void feature_write_cuts(const Feature *feature, Bytes *out);
void feature_read_cuts(Feature *feature, Reader *reader);

static inline int feature_n_bins(const Feature *feature)
{
    return feature->kind == FEATURE_NUMBER ? feature->n_cuts + 2 : MIN(feature->n_levels + 2, 256);
}

static inline uint8_t level_bin(float level)
{
    return isnan(level) ? 0 : (uint8_t)MIN(level + 1, 255);
}
