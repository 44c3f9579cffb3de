#include "model/summarized.h"

typedef struct SummarizedModel {
    Model model;
    int n_summaries;
    Summary *summaries;
    int n_contrasts;
    Contrast *contrasts;
    Derived inner;
} SummarizedModel;

void summarize_level(const Summary *summary, float level, float *features)
{
    size_t width = summary_table_width(summary);
    int key = summary_key(level);

    for (size_t i = 0; i < width; i++)
        features[i] = key < summary->n_keys ? summary->table[key * width + i] : 0;
}

void summarize_terms(const Summary *summary, const Terms *terms, float *restrict features)
{
    size_t n_effects = summary->n_effects;
    float largest = 0, smallest = 0;

    memset(features, 0, n_effects * sizeof *features);
    for (int t = 0; t < terms->count; t++) {
        for (size_t i = 0; terms->ids[t] < summary->n_keys && i < n_effects; i++) {
            float effect = summary->table[terms->ids[t] * n_effects + i];

            features[i] += terms->weights[t] * effect;
            largest = MAX(largest, effect);
            smallest = MIN(smallest, effect);
        }
    }
    features[n_effects] = largest;
    features[n_effects + 1] = smallest;
    features[n_effects + 2] = sqrtf((float)terms->count);
}

void summarized_write(const Summary *summaries, int count, const Contrast *contrasts,
                      int n_contrasts, Bytes *out)
{
    put_int(out, MODEL_SUMMARIZED);
    put_int(out, count);
    for (const Summary *summary = summaries; summary < summaries + count; summary++) {
        put_int(out, summary->slot);
        put_int(out, summary->n_keys);
        put_int(out, summary->n_effects);
        PUT_ARRAY(out, summary->table, (size_t)summary->n_keys * summary_table_width(summary));
        put_int(out, summary->partner);
        if (summary->partner >= 0)
            keyset_write(&summary->pairs, out);
    }
    put_int(out, n_contrasts);
    PUT_ARRAY(out, contrasts, n_contrasts);
}

static float level_of_row(const Summary *summary, const Row *row)
{
    if (summary->partner < 0)
        return row->values[summary->slot];

    int level = keyset_find(&summary->pairs,
                            pair_key(row->values[summary->slot], row->values[summary->partner]));

    return (float)(level < 0 ? summary->n_keys : level);
}

static void summarized_predict(Model *model, Row *row, double *prediction)
{
    const SummarizedModel *self = (SummarizedModel *)model;
    float *features = row->values + self->inner.first;

    for (const Summary *s = self->summaries; s < self->summaries + self->n_summaries; s++) {
        if (s->of_terms)
            summarize_terms(s, &row->terms[s->slot], features);
        else
            summarize_level(s, level_of_row(s, row), features);
        features += summary_n_features(s);
    }
    for (const Contrast *c = self->contrasts; c < self->contrasts + self->n_contrasts; c++)
        *features++ = contrast_value(c, row->values[c->slots[0]], row->values[c->slots[1]]);
    derived_predict(&self->inner, row, prediction);
}

Model *summarized_open(Opener *opener)
{
    Reader *reader = opener->reader;
    SummarizedModel *self = NEW(opener->arena, SummarizedModel, 1);
    int n_features = 0;

    *self = (SummarizedModel){{summarized_predict}, get_count(reader, 0, MAX_FEATURES)};
    self->summaries = NEW(opener->arena, Summary, self->n_summaries);
    for (Summary *s = self->summaries; s < self->summaries + self->n_summaries; s++) {
        s->slot = GET(reader, int32_t);

        const Feature *feature = opener_use(opener, s->slot, USES_VALUE);

        require(feature->kind != FEATURE_NUMBER, "A number is summarized");
        s->of_terms = feature->kind == FEATURE_TERMS;
        s->n_keys = get_count(reader, 0, MAX_LEVELS + 1);
        s->n_effects = get_int(reader, 1, MAX_EFFECTS);
        s->table = get_floats(reader, (size_t)s->n_keys * summary_table_width(s));
        s->partner = GET(reader, int32_t);
        if (s->partner >= 0) {
            require(opener_use(opener, s->partner, USES_VALUE)->kind == FEATURE_CATEGORY,
                    "Half of a pair is not a category");
            s->pairs = keyset_read(reader, MAX_LEVELS);
        }
        n_features += summary_n_features(s);
    }
    n_features += self->n_contrasts = get_count(reader, 0, MAX_FEATURES);
    self->contrasts = NEW(opener->arena, Contrast, self->n_contrasts);
    for (Contrast *c = self->contrasts; c < self->contrasts + self->n_contrasts; c++) {
        get_into(reader, c, sizeof *c);
        require(opener_use(opener, c->slots[0], USES_VALUE)->kind == FEATURE_NUMBER &&
                    opener_use(opener, c->slots[1], USES_VALUE)->kind == FEATURE_NUMBER &&
                    isfinite(c->factor),
                "A contrast is not of numbers");
    }
    opener->nanoseconds += 15.0 * n_features;
    self->inner = derived_open(opener, n_features);
    return &self->model;
}
