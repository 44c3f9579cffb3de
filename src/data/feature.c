#include "data/feature.h"

#include "base/pool.h"
#include "base/sort.h"
#include "kernel/kernel.h"

enum { MAX_CUTS = MAX_BINS - 2, CUT_SAMPLE_ROWS = 100000 };

Space space_extend(Arena *arena, Space space, const Feature *added, int n_added)
{
    if (n_added > MAX_FEATURES - space.count)
        fail_with(ERROR_LIMIT, "Each member of an ensemble adds a feature for each class.",
                  "Use fewer members, classes or features.",
                  "the model needs %d features, and the limit is %d", space.count + n_added,
                  MAX_FEATURES);

    Space wider = {space.count + n_added, NEW(arena, const Feature *, space.count + n_added)};

    for (int slot = 0; slot < wider.count; slot++)
        wider.features[slot] =
            slot < space.count ? space.features[slot] : &added[slot - space.count];
    return wider;
}

Feature *features_new(Arena *arena, int count, int n_rows)
{
    Feature *features = NEW(arena, Feature, count);

    for (int i = 0; i < count; i++) {
        features[i] = (Feature){FEATURE_NUMBER, .low = -INFINITY, .high = INFINITY};
        features[i].values = NEW_ZEROED(arena, float, n_rows);
    }
    return features;
}

static void set_cuts(Arena *arena, Feature *feature, const float *cuts, int n_cuts)
{
    int padded = ROUND_UP(n_cuts + 1, CUT_GROUP);
    float *table = NEW(arena, float, CUT_GROUP + padded);

    for (int i = 0; i < padded; i++)
        table[CUT_GROUP + i] = i < n_cuts ? cuts[i] : INFINITY;
    for (int group = 0; group < CUT_GROUP; group++) {
        int last = (group + 1) * CUT_GROUP - 1;

        table[group] = last < n_cuts ? cuts[last] : INFINITY;
    }
    feature->cut_table = table;
    feature->n_cuts = n_cuts;
}

static float cut_between(uint64_t low_key, uint64_t high_key)
{
    float low = float_of_key((uint32_t)low_key), high = float_of_key((uint32_t)high_key);
    float middle = low / 2 + high / 2;

    return middle < high ? middle : low;
}

static int run_end(const uint64_t *keys, int start, int count)
{
    int end = start + 1;

    while (end < count && keys[end] == keys[start])
        end++;
    return end;
}

/*
 * Every value gets a bin of its own if it can. Otherwise the heavy values do, and the light ones
 * share the other bins evenly.
 */
static int choose_cuts(const uint64_t *sorted, int count, float *cuts)
{
    int heavy = count / (MAX_CUTS + 1) + 1, n_cuts = 0, in_bin = 0;
    int values_left = 0, light_rows = 0, light_bins = MAX_CUTS + 1;

    for (int start = 0, end; start < count; start = end) {
        end = run_end(sorted, start, count);
        values_left++;
        light_rows += end - start > heavy ? 0 : end - start;
        light_bins -= end - start > heavy;
    }
    for (int start = 0, end; start < count && n_cuts < MAX_CUTS; start = end) {
        end = run_end(sorted, start, count);
        if (end == count)
            break;
        values_left--;

        bool is_heavy = end - start > heavy;
        bool next_is_heavy = end + heavy < count && sorted[end + heavy] == sorted[end];
        int64_t filled = (int64_t)(in_bin += is_heavy ? 0 : end - start) * MAX(light_bins, 1);

        if (is_heavy || values_left <= MAX_CUTS - n_cuts ||
            filled * (next_is_heavy ? 2 : 1) >= light_rows) {
            cuts[n_cuts++] = cut_between(sorted[start], sorted[end]);
            light_rows -= in_bin;
            light_bins -= !is_heavy;
            in_bin = 0;
        }
    }
    return n_cuts;
}

static void feature_bin(Arena *arena, Feature *feature, const int *rows, int n_rows, int n_total)
{
    feature->bins = NEW(arena, uint8_t, n_total);
    if (feature->kind == FEATURE_CATEGORY) {
        for (int row = 0; row < n_total; row++)
            feature->bins[row] = level_bin(feature->values[row]);
        return;
    }

    /* Rows are in random order, so the first are a fair sample. */
    uint64_t *keys = NEW(arena, uint64_t, MIN(n_rows, CUT_SAMPLE_ROWS) + 2);
    float cuts[MAX_CUTS], least = INFINITY, most = -INFINITY;
    int count = 0;

    for (int i = 0; i < n_rows; i++) {
        float value = feature->values[rows ? rows[i] : i];

        least = value < least ? value : least;
        most = value > most ? value : most;
        if (count < CUT_SAMPLE_ROWS && !isnan(value))
            keys[count++] = key_of_float(value);
    }
    if (count == CUT_SAMPLE_ROWS) { /* so that a rare flag is not missed */
        keys[count++] = key_of_float(least);
        keys[count++] = key_of_float(most);
    }
    sort_keys(arena, keys, nullptr, count);
    set_cuts(arena, feature, cuts, choose_cuts(keys, count, cuts));
    arena_release(arena, keys);
    kernels->bin_column(feature->cut_table, feature->values, n_total, feature->bins);
}

typedef struct Binning {
    Arena *arena;
    Feature *features;
    const int *rows;
    int n_rows, n_total;
} Binning;

static void bin_feature(void *context, int index)
{
    const Binning *job = context;

    if (job->features[index].kind != FEATURE_TERMS)
        feature_bin(job->arena, &job->features[index], job->rows, job->n_rows, job->n_total);
}

void features_bin(Arena *arena, Feature *features, int count, const int *rows, int n_rows,
                  int n_total)
{
    parallel_for(count, bin_feature, &(Binning){arena, features, rows, n_rows, n_total});
}

void feature_write_cuts(const Feature *feature, Bytes *out)
{
    put_int(out, feature->cut_table ? feature->n_cuts : -1);
    if (feature->cut_table)
        PUT_ARRAY(out, feature->cut_table + CUT_GROUP, feature->n_cuts);
}

void feature_read_cuts(Feature *feature, Reader *reader)
{
    int n_cuts = get_int(reader, -1, MAX_CUTS);

    if (n_cuts < 0)
        return;

    float *cuts = get_floats(reader, n_cuts);

    for (int i = 1; i < n_cuts; i++)
        require(cuts[i - 1] <= cuts[i], "A feature's cuts are out of order");
    set_cuts(reader->arena, feature, cuts, n_cuts);
    arena_release(reader->arena, cuts);
}
