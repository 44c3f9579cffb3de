/* Turns prose into a tf-idf vector of length 1, and tags into a set. */
#pragma once

#include "data/schema.h"

/* Room for a column's whole vocabulary, so that no text needs an allocation. */
typedef struct TermCounter {
    const Column *column;
    int *places; /* of each term in ids */
    int *ids;
    float *weights;
} TermCounter;

TermCounter term_counter_new(Arena *arena, const Column *column);

/* The result lives in the counter. Terms outside the vocabulary are passed over. */
Terms terms_of_text(TermCounter *counter, Text text);

/* Tags are in order, so the commonest are among the first. */
static inline float tag_flag(const Terms *tags, int tag)
{
    for (int i = 0; i < tags->count && tags->ids[i] <= tag; i++)
        if (tags->ids[i] == tag)
            return 1;
    return 0;
}
