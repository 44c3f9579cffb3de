#include "learn/trees/candidate.h"

#include "base/random.h"
#include "base/sort.h"

enum { FEW_LEVELS = 4, FEW_BINS = 24 };

void take_levels(Candidate *best, int index, Cut cut, const uint64_t *keys, int count)
{
    if (cut.gain > best->gain) {
        *best = (Candidate){cut.gain, index, {.is_category = true}};
        for (int i = 0; i < count; i++) {
            bin_set_add(&best->seen, keys[i] & 255);
            if (i > cut.last)
                bin_set_add(&best->test.right, keys[i] & 255);
        }
    }
}

static uint64_t key_of_mean(Packed sums, float smoothing)
{
    return (uint64_t)key_of_float((float)gradient_of(sums) / ((float)hessian_of(sums) + smoothing))
           << 8;
}

/* The best split of levels is a cut of them in order of their means (Fisher, 1958). */
static void consider_levels(Candidate *best, int index, int n_bins, const Packed *histogram,
                            SplitRule rule, const LevelRule *level_rule)
{
    uint64_t keys[MAX_BINS];
    Packed ordered[MAX_BINS], light = 0;
    int count = 0;

    for (int bin = 0; bin < n_bins; bin++) {
        keys[count] = bin;
        count += histogram[bin] != 0;
        light += hessian_of(histogram[bin]) < level_rule->min_level ? histogram[bin] : 0;
    }
    if (count < 2)
        return;

    int32_t min_level = count > FEW_LEVELS ? level_rule->min_level : 0;

    for (int i = 0; i < count; i++) {
        Packed own = histogram[keys[i]];

        keys[i] |= key_of_mean(hessian_of(own) < min_level ? light : own, level_rule->smoothing);
    }
    sort_few_keys(keys, count);

    /* A level that ties with the next passes its sums on, so that no cut parts them. */
    Packed carried = 0;

    for (int i = 0; i < count; i++) {
        bool ties = i + 1 < count && keys[i] >> 8 == keys[i + 1] >> 8;

        carried += histogram[keys[i] & 255];
        ordered[i] = ties ? 0 : carried;
        carried -= ordered[i];
    }
    rule.l2 += count > FEW_LEVELS ? level_rule->l2 : 0;
    take_levels(best, index, kernels->scan_histogram(&rule, ordered, count, 0), keys, count);
}

void consider_histogram(Candidate *best, int index, const Feature *feature, const Packed *histogram,
                        const SplitRule *rule, const LevelRule *level_rule)
{
    int n_bins = feature_n_bins(feature);
    Packed nulls = histogram[0];

    if (feature->kind == FEATURE_CATEGORY) {
        consider_levels(best, index, n_bins, histogram, *rule, level_rule);
        return;
    }
    take_number(best, index, kernels->scan_histogram(rule, histogram, n_bins, 0), nulls != 0,
                false);
    if (nulls != 0)
        take_number(best, index, kernels->scan_histogram(rule, histogram, n_bins, -nulls), true,
                    true);
}

void consider_random_cut(Candidate *best, int index, const Feature *feature,
                         const Packed *histogram, const SplitRule *rule, uint64_t bits)
{
    int first = 1, last = feature_n_bins(feature) - 1;
    Packed nulls = histogram[0], below = 0;

    while (first < last && histogram[first] == 0)
        first++;
    while (first < last && histogram[last] == 0)
        last--;

    int threshold = first + random_below(&(Random){bits}, last - first);

    for (int bin = 1; bin <= threshold; bin++)
        below += histogram[bin];
    for (int nulls_right = 0; nulls_right <= (nulls != 0); nulls_right++) {
        Cut cut = kernels->scan_histogram(rule, (Packed[]){nulls, below}, 2, -nulls * nulls_right);

        take_number(best, index, (Cut){cut.gain, cut.last * threshold}, nulls != 0, nulls_right);
    }
}

ALWAYS_INLINE void flag_bins(size_t first, int count, const uint8_t *bins, size_t stride,
                             uint8_t *flags)
{
    size_t batch[BATCH];

    FOR_BATCH (i, count)
        batch[i] = bins[(first + i) * stride];
    FOR_BATCH (i, count)
        flags[batch[i]] = 1;
}

/* Setting a bit waits for the last one, so many bins set bytes, which are then packed. */
BinSet bins_seen(const uint8_t *bins, size_t stride, int count)
{
    BinSet seen = {};

    if (count <= FEW_BINS) {
        for (int i = 0; i < count; i++)
            bin_set_add(&seen, bins[i * stride]);
        return seen;
    }

    uint64_t flags[MAX_BINS / 8] = {};

    IN_BATCHES(count, flag_bins, bins, stride, (uint8_t *)flags);
    for (int i = 0; i < MAX_BINS / 8; i++)
        seen.words[i / 8] |= flags[i] * 0x0102040810204080 >> 56 << i % 8 * 8;
    return seen;
}

void settle_unseen(Candidate *candidate, bool right_is_larger)
{
    if (!candidate->test.is_category && !candidate->has_nulls)
        candidate->test.null_goes_right = right_is_larger;
    for (int word = 0; candidate->test.is_category && right_is_larger && word < MAX_BINS / 64;
         word++)
        candidate->test.right.words[word] |= ~candidate->seen.words[word];
}

void frontier_push(Arena *arena, Frontier *frontier, float gain, int number)
{
    uint64_t key = (uint64_t)key_of_float(gain) << 32 | (uint32_t)~number;
    size_t at = frontier->count++;

    RESERVE(arena, frontier->keys, frontier->capacity, frontier->count);
    for (; at > 0 && frontier->keys[(at - 1) / 2] < key; at = (at - 1) / 2)
        frontier->keys[at] = frontier->keys[(at - 1) / 2];
    frontier->keys[at] = key;
}

int frontier_pop(Frontier *frontier)
{
    uint64_t *keys = frontier->keys, top = keys[0], last = keys[--frontier->count];
    size_t at = 0;

    for (size_t child = 1; child < frontier->count; at = child, child = 2 * child + 1) {
        child += child + 1 < frontier->count && keys[child + 1] > keys[child];
        if (keys[child] <= last)
            break;
        keys[at] = keys[child];
    }
    keys[at] = last;
    return (int)~(uint32_t)top;
}
