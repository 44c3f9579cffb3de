/* One model from models that were fitted apart. */
#pragma once

#include "learn/learner.h"
#include "model/part.h"

typedef struct Combination {
    Arena *arena;
    int n_parts;
    PartSource *parts;
    Schema schema; /* the host fills in its label, and each part's classes */
} Combination;

/* Gives the schema every part's columns. Fails if two parts read one column in clashing ways. */
void combination_unite_columns(Combination *combination);

/* Each returns the stored model. */
Bytes combination_vote(const Combination *combination, const double *weights);

/* `members` holds each part's outcomes on the same rows. */
Bytes combination_blend(const Combination *combination, const Outcomes *members, const Recipe *meta,
                        uint64_t seed);

void combination_resolve_meta(const Combination *combination, Recipe *meta, int n_rows,
                              void (*notice)(const char *message));
