/* The training rows: shuffled, encoded, and read-only from then on. */
#pragma once

#include "data/lineage.h"
#include "data/table.h"

typedef struct Dataset {
    Schema schema;
    int n_rows;
    int *classes;   /* for classification */
    double *values; /* for regression, rescaled */

    float *weights;        /* row weights of mean 1, times class weights */
    float *report_weights; /* without class weights */

    int *groups, n_groups; /* or NULL */
    double *times;         /* or NULL */

    Lineage lineage; /* the host fills it in */
} Dataset;

/* Some of its rows and some features. A fold is a view. */
typedef struct View {
    const Dataset *data;
    int n_rows;
    const int *rows; /* ascending */
    Space space;
    int n_features;
    const int *slots;
    int n_members; /* for a meta-model: the last features are its members' scores, one after another
                    */
} View;

/* Frees the table's columns as it goes. */
Dataset *dataset_build(Arena *arena, Table *table, uint64_t seed);

/* Those rows of a known label, in that order, with no values for the features. */
Dataset *dataset_of_labels(Arena *arena, const Schema *schema, const double *labels,
                           const double *weights, int *order, int n_rows);

/* Trees need this; other learners do not. */
void dataset_bin(Arena *arena, Dataset *data);

/* All rows, and the features that vary. */
View dataset_view(Arena *arena, const Dataset *data);

static inline const Label *view_label(const View *view)
{
    return &view->data->schema.label;
}

static inline const Feature *view_feature(const View *view, int index)
{
    return view->space.features[view->slots[index]];
}

/* Appends derived features, which it bins if asked. */
View view_extend(Arena *arena, const View *view, Feature *added, int n_added, bool needs_bins);

/* About that many of its rows, with every class among them. */
View view_sample(Arena *arena, const View *view, int n_rows);

/* Sums the weights of each class into `sums`, if given, and returns the total. */
double view_weight(const View *view, double *sums);

typedef struct Moments {
    double mean, deviation;
} Moments;

/* The deviation is never zero. Classes give 0 and 1, which change nothing. */
Moments view_label_moments(const View *view);
