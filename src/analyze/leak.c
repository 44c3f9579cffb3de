/*
 * Sort a sample by the feature, and compare each row's label with its neighbour's. If the feature
 * says nothing, neighbours differ as much as any two rows do. If it is a leak, they hardly differ.
 */
#include "analyze/leak.h"

#include "base/pool.h"
#include "base/random.h"
#include "base/sort.h"

enum { SAMPLE_ROWS = 2000, MIN_EVIDENCE = 20, MAX_VECTOR_LENGTH = 16 };

static constexpr double CLASS_LEAK_SHARE = 0.02;
static constexpr double VALUE_LEAK_SHARE = 0.002;

typedef struct LeakSearch {
    Arena *arena;
    const Dataset *data;
    int n_rows, *rows;
    double chance; /* the mean difference between two rows */
    bool *leaks;
} LeakSearch;

static double difference(const Dataset *data, int a, int b)
{
    return data->classes
               ? data->classes[a] != data->classes[b]
               : (data->values[a] - data->values[b]) * (data->values[a] - data->values[b]);
}

static bool is_leak(const LeakSearch *search, const Feature *feature)
{
    const Dataset *data = search->data;
    uint64_t *keys = NEW(search->arena, uint64_t, search->n_rows);
    int *rows = NEW_COPY(search->arena, int, search->rows, search->n_rows);
    double total = 0, n_pairs = 0;

    for (int i = 0; i < search->n_rows; i++)
        keys[i] = isnan(feature->values[rows[i]]) ? 0 : key_of_float(feature->values[rows[i]]);
    sort_keys(search->arena, keys, rows, search->n_rows);
    for (int i = 1; i < search->n_rows; i++) {
        if (feature->kind == FEATURE_NUMBER || keys[i] == keys[i - 1]) {
            total += difference(data, rows[i], rows[i - 1]);
            n_pairs++;
        }
    }
    arena_release(search->arena, keys);
    arena_release(search->arena, rows);

    double by_chance = n_pairs * search->chance;

    if (2 * n_pairs < search->n_rows || (data->classes ? by_chance : n_pairs) < MIN_EVIDENCE)
        return false;
    if (!data->classes)
        return total < VALUE_LEAK_SHARE * by_chance;

    /* Even a perfect number has one boundary between each two classes. */
    double boundaries = feature->kind == FEATURE_NUMBER ? data->schema.label.n_classes - 1 : 0;

    return total - MIN(boundaries, by_chance / 10) < CLASS_LEAK_SHARE * by_chance;
}

static void check_column(void *context, int index)
{
    const LeakSearch *search = context;
    const Column *column = &search->data->schema.columns[index];

    for (int i = 0; i < column->n_slots && column->n_numbers <= MAX_VECTOR_LENGTH; i++) {
        const Feature *feature = &search->data->schema.features[column->first_slot + i];

        search->leaks[index] |= feature->kind != FEATURE_TERMS && is_leak(search, feature);
    }
}

/* No class fills more than half of the sample, or a rare one would give no evidence. */
static void draw_sample(LeakSearch *search)
{
    const Dataset *data = search->data;
    int counts[MAX_CLASSES] = {};

    for (int row = 0; row < data->n_rows && search->n_rows < SAMPLE_ROWS; row++)
        if (!data->classes || counts[data->classes[row]]++ < SAMPLE_ROWS / 2)
            search->rows[search->n_rows++] = row;

    /* Neighbours with equal values must come in an order that knows nothing of their labels. */
    random_shuffle(&(Random){}, search->rows, search->n_rows);
    for (int i = 1; i < search->n_rows; i++)
        search->chance +=
            difference(data, search->rows[i], search->rows[i - 1]) / (search->n_rows - 1);
}

bool *find_leaks(Arena *arena, const Dataset *data)
{
    LeakSearch search = {arena, data,
                         0,     NEW(arena, int, SAMPLE_ROWS),
                         0,     NEW_ZEROED(arena, bool, data->schema.n_columns)};

    draw_sample(&search);
    parallel_for(data->schema.n_columns, check_column, &search);
    return search.leaks;
}
