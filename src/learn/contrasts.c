#include "learn/contrasts.h"

#include "base/sort.h"
#include "kernel/kernel.h"

enum { MAX_NUMBERS = 64, SAMPLE_ROWS = 2000, MIN_DISTINCT = 16, MAX_USES = 4 };

static constexpr double MIN_CORRELATION = 0.3;
static constexpr double MAX_CORRELATION = 0.9999;

/* A number that varies by less than this share of its mean has no meaningful zero. */
static constexpr double MIN_VARIATION_FOR_RATIO = 0.2;

typedef struct Sampled {
    int slot, n_uses;
    Moments moments;
    bool is_amount;
    float *standardized; /* NULL values are zero */
} Sampled;

/* False for a number with few values. */
static bool sample_number(Arena *arena, const View *view, int n_rows, int slot, Sampled *sampled)
{
    const Feature *feature = view->space.features[slot];
    float *values = NEW(arena, float, n_rows);
    KeySet distinct = {arena};
    double sum = 0, squares = 0, least = INFINITY, count = 0;

    for (int i = 0; i < n_rows; i++) {
        values[i] = feature->values[view->rows[i]];
        if (isnan(values[i]))
            continue;
        values[i] = CLAMP(values[i], feature->low, feature->high);
        if (distinct.count < MIN_DISTINCT)
            keyset_add(&distinct, hash_scramble(key_of_float(values[i])));
        sum += values[i];
        least = MIN(least, values[i]);
        count++;
    }
    if (distinct.count < MIN_DISTINCT)
        return false;
    for (int i = 0; i < n_rows; i++)
        squares += isnan(values[i]) ? 0 : (values[i] - sum / count) * (values[i] - sum / count);

    Moments moments = {sum / count, sqrt(squares / count)};

    for (int i = 0; i < n_rows; i++)
        values[i] = isnan(values[i]) ? 0 : (float)((values[i] - moments.mean) / moments.deviation);
    *sampled =
        (Sampled){slot, 0, moments,
                  least >= 0 && moments.deviation > MIN_VARIATION_FOR_RATIO * moments.mean, values};
    return true;
}

static double correlation(const Sampled *a, const Sampled *b, int n_rows)
{
    return kernels->dot(a->standardized, b->standardized, n_rows) / n_rows;
}

static Contrast contrast_of(const Sampled *a, const Sampled *b, double correlation)
{
    bool is_ratio = a->is_amount && b->is_amount && correlation > 0;
    double factor = is_ratio ? a->moments.mean / b->moments.mean
                             : copysign(a->moments.deviation / b->moments.deviation, correlation);

    return (Contrast){{a->slot, b->slot}, is_ratio, rescale_number((Rescale){0, 1}, factor)};
}

int contrasts_choose(Arena *parent, const View *view, int wanted, Contrast *contrasts)
{
    if (wanted == 0)
        return 0;

    Arena *arena = arena_child(parent);
    Sampled numbers[MAX_NUMBERS];
    uint64_t *keys = NEW(arena, uint64_t, MAX_NUMBERS *MAX_NUMBERS);
    int n_rows = MIN(view->n_rows, SAMPLE_ROWS), n_numbers = 0, n_pairs = 0, count = 0;

    for (int i = 0; i < view->n_features && n_numbers < MAX_NUMBERS; i++)
        if (view_feature(view, i)->kind == FEATURE_NUMBER)
            n_numbers += sample_number(arena, view, n_rows, view->slots[i], &numbers[n_numbers]);
    for (int a = 0; a < n_numbers; a++) {
        for (int b = 0; b < a; b++) {
            double strength = fabs(correlation(&numbers[a], &numbers[b], n_rows));

            if (strength > MIN_CORRELATION && strength < MAX_CORRELATION)
                keys[n_pairs++] = (uint64_t)~key_of_float((float)strength) << 32 | a << 8 | b;
        }
    }
    sort_keys(arena, keys, nullptr, n_pairs);
    for (int i = 0; i < n_pairs && count < wanted; i++) {
        Sampled *a = &numbers[keys[i] >> 8 & 255], *b = &numbers[keys[i] & 255];

        if (a->n_uses < MAX_USES && b->n_uses < MAX_USES) {
            contrasts[count++] = contrast_of(a, b, correlation(a, b, n_rows));
            a->n_uses++;
            b->n_uses++;
        }
    }
    arena_destroy(arena);
    return count;
}
