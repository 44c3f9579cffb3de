/*
 * A model that reads many-levelled categories, prose and tags through target statistics: what each
 * level or term said about the label in training.
 */
#pragma once

#include "base/hash.h"
#include "model/model.h"

enum { MAX_EFFECTS = 64 };

/* A category's key is 0 for NULL, or its level plus 1. A term's is its id. Later keys say nothing.
 */
typedef struct Summary {
    int slot;
    bool of_terms;
    int n_keys, n_effects;
    float *table; /* for each key: its effects, then a category's share of the rows */
    int partner;  /* the slot of a second category, or -1 */
    KeySet pairs; /* the levels of the two together */
} Summary;

static inline int summary_table_width(const Summary *summary)
{
    return summary->n_effects + !summary->of_terms;
}

/* Terms give their weighted effects, their largest and smallest effect, and their count. */
static inline int summary_n_features(const Summary *summary)
{
    return summary->n_effects + (summary->of_terms ? 3 : 1);
}

static inline int summary_key(float level)
{
    return isnan(level) ? 0 : (int)level + 1;
}

static inline uint64_t pair_key(float level, float partner_level)
{
    return hash_scramble((uint64_t)summary_key(level) << 32 | (uint32_t)summary_key(partner_level));
}

void summarize_level(const Summary *summary, float level, float *features);
void summarize_terms(const Summary *summary, const Terms *terms, float *features);

/* A feature made of two numbers, the second of which is first multiplied by the factor. */
typedef struct Contrast {
    int slots[2];
    int is_ratio; /* or else a difference */
    float factor;
} Contrast;

/* A ratio is given as the difference over the sum, which has the same order and is bounded. */
static inline float contrast_value(const Contrast *contrast, double a, double b)
{
    b *= contrast->factor;
    return rescale_number((Rescale){0, 1},
                          contrast->is_ratio ? (a - b) / (fabs(a) + fabs(b) + 1e-60) : a - b);
}

/* The derived features' cuts and the inner model follow. */
void summarized_write(const Summary *summaries, int count, const Contrast *contrasts,
                      int n_contrasts, Bytes *out);
