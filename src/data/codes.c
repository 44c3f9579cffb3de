/*
 * Under a quantity, rows with neighbouring values have like labels. Under a code they differ as
 * much as any two levels do. Chance never meets the bar, so the answer tells a fold nothing about
 * the labels that it is validated on. Only counts are summed, so the order of rows has no say.
 */
#include "data/codes.h"

#include "base/pool.h"
#include "base/sort.h"

enum { VALUE_CLASSES = 4 };

/* In standard deviations of what chance gives, and as a share of what unrelated levels give. */
static constexpr double CLEAR_EVIDENCE = 4;
static constexpr double ROUGH_SHARE = 0.7;

/* The rows that have one value. */
typedef struct Level {
    const int *rows;
    int n_rows;
    int *counts;    /* by class */
    double squares; /* the sum of the squared shares of the classes */
} Level;

/* A regression's classes are the quartiles of its label. */
static int *classes_of_rows(Arena *arena, const Table *table)
{
    int *classes = NEW(arena, int, table->n_rows);
    uint64_t *keys = NEW(arena, uint64_t, table->n_rows);

    for (int row = 0; row < table->n_rows; row++) {
        keys[row] = key_of_double(table->labels[row]);
        classes[row] = table->label.n_classes > 0 ? (int)table->labels[row] : 0;
    }
    if (table->label.n_classes > 0)
        return classes;

    int *order = sort_order(arena, keys, table->n_rows);

    for (int first = 0, end = 0; first < table->n_rows; first = end) {
        while (end < table->n_rows && keys[end] == keys[first])
            end++;
        for (int i = first; i < end; i++)
            classes[order[i]] = (int)(((int64_t)first + end) / 2 * VALUE_CLASSES / table->n_rows);
    }
    return classes;
}

/* The chance that a row of each has the same class. */
static double agreement(const Level *a, const Level *b, const int *classes)
{
    int64_t n_pairs = 0;

    for (int i = 0; i < a->n_rows; i++)
        n_pairs += b->counts[classes[a->rows[i]]];
    return (double)n_pairs / a->n_rows / b->n_rows;
}

static void level_take_rows(Level *level, const int *rows, int n_rows, const int *classes)
{
    for (int i = 0; i < level->n_rows; i++)
        level->counts[classes[level->rows[i]]] = 0;
    level->rows = rows;
    level->n_rows = n_rows;
    for (int i = 0; i < n_rows; i++)
        level->counts[classes[rows[i]]]++;
    level->squares = agreement(level, level, classes);
}

static double squared_distance(const Level *a, const Level *b, const int *classes)
{
    return a->squares + b->squares - 2 * agreement(a, b, classes);
}

static bool is_rough(Arena *arena, const uint64_t *keys, const int *rows, int count,
                     const int *classes)
{
    Level all = {.counts = NEW_ZEROED(arena, int, MAX_CLASSES)};
    Level last_two[2] = {{.counts = NEW_ZEROED(arena, int, MAX_CLASSES)},
                         {.counts = NEW_ZEROED(arena, int, MAX_CLASSES)}};
    double from_previous = 0, if_unrelated = 0, previous_from_all = 0;
    int n_levels = 0;

    level_take_rows(&all, rows, count, classes);
    for (int first = 0, end = 0; first < count; first = end, n_levels++) {
        Level *level = &last_two[n_levels % 2], *previous = &last_two[1 - n_levels % 2];

        check_cancel();
        while (end < count && keys[end] == keys[first])
            end++;
        level_take_rows(level, rows + first, end - first, classes);

        double from_all = squared_distance(level, &all, classes);

        if (n_levels > 0) {
            double variance = 1.0 / level->n_rows + 1.0 / previous->n_rows;

            from_previous += squared_distance(level, previous, classes) / variance;
            if_unrelated += (from_all + previous_from_all) / variance;
        }
        previous_from_all = from_all;
    }

    /* By chance each step adds the impurity, with at most three times its square in variance. */
    double impurity = 1 - all.squares, by_chance = (n_levels - 1) * impurity;
    double roughness = from_previous - by_chance;

    return roughness > CLEAR_EVIDENCE * impurity * sqrt(3.0 * n_levels) &&
           roughness > ROUGH_SHARE * (if_unrelated - by_chance);
}

bool numbers_act_as_codes(const RawColumn *raw, const Table *table)
{
    Arena *arena = arena_child(raw->arena);
    uint64_t *keys = NEW(arena, uint64_t, table->n_rows);
    int *rows = NEW(arena, int, table->n_rows), count = 0;

    for (int row = 0; row < table->n_rows; row++) {
        keys[count] = key_of_double(raw_number(raw, row, 0));
        rows[count] = row;
        count += !isnan(raw_number(raw, row, 0));
    }
    sort_keys(arena, keys, rows, count);

    bool are_codes = is_rough(arena, keys, rows, count, classes_of_rows(arena, table));

    arena_destroy(arena);
    return are_codes;
}
