/*
 * What a model remembers of its training columns: their distributions, to measure drift against,
 * and a few typical rows, to explain predictions against.
 *
 * The typical rows are made up, so that a model gives no training row away. Each column's values
 * follow its own distribution, and are paired so that columns correlate as they did in training.
 */
#pragma once

#include "data/dataset.h"

enum {
    PROFILE_ROWS = 4096, /* the sample that distributions are taken from */
    N_TYPICAL_ROWS = 32,
    MAX_TYPICAL_TERMS = 48,
    NUMBER_BINS = 10,
    MAX_EDGES = 2 * NUMBER_BINS,
    MAX_COMMON_KEYS = 64,
    LEVEL_BUCKETS = 8,
};

/* A level that is rarer than this is counted in a bucket. */
#define LEAST_COMMON_SHARE 0.01

/* Values are rescaled. Bin i holds those above edge i - 1 and up to edge i. Shares leave out NULLs.
 */
typedef struct NumberProfile {
    float null_rate;
    int n_edges;
    float edges[MAX_EDGES], shares[MAX_EDGES + 1];
    float typical[N_TYPICAL_ROWS];
} NumberProfile;

/* A column's levels, or its terms. */
typedef struct KeyProfile {
    float null_rate;
    float unseen_rate; /* to be expected of a fresh sample */
    KeySet common;
    float shares[MAX_COMMON_KEYS]; /* of the rows that are not NULL, with each common key */
    float buckets[LEVEL_BUCKETS];  /* and with any other level, by its hash */
} KeyProfile;

/* What the column lacks is NULL. */
typedef struct ColumnProfile {
    int n_sampled;
    NumberProfile *numbers;
    KeyProfile *levels, *terms;
    Text *typical; /* hashed texts */
} ColumnProfile;

typedef struct Profile {
    const Schema *schema;
    ColumnProfile *columns;
    int n_rows;
} Profile;

/* With room for all that the columns have, and no common keys. */
Profile profile_new(Arena *arena, const Schema *schema, int n_rows);

/* Profiles the data set, and stores the profile. */
void profile_write(const Dataset *data, Bytes *out);

void profile_store(const Profile *profile, Bytes *out);
Profile profile_read(Reader *reader, const Schema *schema);

/* For a model made of others, as if their training rows were pooled. Columns match by name. */
Profile profile_merge(Arena *arena, const Schema *schema, const Profile *const *parts, int n_parts);

static inline void close_bin(NumberProfile *number, float edge, double share)
{
    number->shares[number->n_edges] = (float)share;
    number->edges[number->n_edges++] = edge;
}

static inline double restore_number(Rescale rescale, double value)
{
    return value / rescale.scale + rescale.center;
}

static inline int level_bucket(uint64_t key)
{
    return (int)((key >> 32) % LEVEL_BUCKETS);
}

/* Fills in the input with one of the typical rows. */
void profile_typical_row(const Profile *profile, int row, Input *input);
