#include "learn/pairs.h"

#include "base/pool.h"
#include "base/sort.h"
#include "model/summarized.h"

enum { MAX_CATEGORIES = 12, SAMPLE_ROWS = 10000, MAX_PAIR_LEVELS = 1 << 15 };

typedef struct Pairing {
    Arena *arena;
    const View *view;
    Pair *pairs;
    int *n_repeated;
} Pairing;

static uint64_t key_of_row(const View *view, const int slots[2], int row)
{
    return pair_key(view->space.features[slots[0]]->values[row],
                    view->space.features[slots[1]]->values[row]);
}

/* The levels that a sample holds more than once. Only those say anything about other rows. */
static int count_repeated(Arena *parent, const View *view, const int slots[2])
{
    Arena *arena = arena_child(parent);
    KeySet seen = {arena}, repeated = {arena};

    for (int i = 0; i < MIN(view->n_rows, SAMPLE_ROWS); i++) {
        uint64_t key = key_of_row(view, slots, view->rows[i]);
        int n_seen = seen.count;

        if (keyset_add(&seen, key) < n_seen)
            keyset_add(&repeated, key);
    }
    arena_destroy(arena);
    return repeated.count;
}

static void survey_pair(void *context, int index)
{
    const Pairing *job = context;

    job->n_repeated[index] = count_repeated(job->arena, job->view, job->pairs[index].slots);
}

/* Rows are in random order, so the levels that find no room are rare ones. */
static void number_levels(void *context, int index)
{
    const Pairing *job = context;
    const View *view = job->view;
    Pair *pair = &job->pairs[index];
    float *values = NEW(job->arena, float, view->data->n_rows);

    pair->levels = (KeySet){job->arena};
    for (int i = 0; i < view->n_rows; i++) {
        uint64_t key = key_of_row(view, pair->slots, view->rows[i]);
        int level = pair->levels.count < MAX_PAIR_LEVELS ? keyset_add(&pair->levels, key)
                                                         : keyset_find(&pair->levels, key);

        values[view->rows[i]] = (float)(level < 0 ? MAX_PAIR_LEVELS : level);
    }
    pair->feature = (Feature){FEATURE_CATEGORY, pair->levels.count, .values = values};
}

/* The slots of the categories with the most levels. */
static int list_categories(Arena *arena, const View *view, int *slots)
{
    uint64_t *keys = NEW(arena, uint64_t, view->n_features);
    int count = 0;

    for (int i = 0; i < view->n_features; i++)
        if (view_feature(view, i)->kind == FEATURE_CATEGORY)
            keys[count++] = (uint64_t)~view_feature(view, i)->n_levels << 32 | view->slots[i];
    sort_keys(arena, keys, nullptr, count);
    for (int i = 0; i < MIN(count, MAX_CATEGORIES); i++)
        slots[i] = (int)(uint32_t)keys[i];
    return MIN(count, MAX_CATEGORIES);
}

int pairs_choose(Arena *arena, const View *view, int wanted, Pair *pairs)
{
    enum { ROOM = MAX_CATEGORIES * MAX_CATEGORIES };
    int slots[MAX_CATEGORIES], n_repeated[ROOM], count = 0;
    int n_slots = wanted > 0 ? list_categories(arena, view, slots) : 0, n_tried = n_slots;
    Pair *tried = NEW(arena, Pair, n_slots * n_slots);
    uint64_t keys[ROOM];

    for (int a = 0; a < n_slots; a++) {
        tried[a] = (Pair){{slots[a], slots[a]}};
        for (int b = 0; b < a; b++)
            tried[n_tried++] = (Pair){{slots[b], slots[a]}};
    }
    parallel_for(n_tried, survey_pair, &(Pairing){arena, view, tried, n_repeated});

    /* A pair is worth what it tells apart beyond either of its categories alone. */
    for (int a = 0, at = n_slots; a < n_slots; a++) {
        for (int b = 0; b < a; b++, at++) {
            int worth = n_repeated[at] - MAX(n_repeated[a], n_repeated[b]) * 3 / 4;

            if (n_repeated[at] > MANY_LEVELS && worth > 0 &&
                n_repeated[at] != MAX(n_repeated[a], n_repeated[b]))
                keys[count++] = (uint64_t)~worth << 32 | at;
        }
    }
    sort_few_keys(keys, count);
    count = MIN(count, wanted);
    for (int i = 0; i < count; i++)
        pairs[i] = tried[(uint32_t)keys[i]];
    parallel_for(count, number_levels, &(Pairing){arena, view, pairs});
    return count;
}
