#include "data/splitter.h"

#include "base/pool.h"
#include "base/random.h"
#include "base/sort.h"

typedef enum { LEFT_OUT, TRAIN, VALID } Side;

/* What is dealt out: the view's groups, or else its rows. */
typedef struct Units {
    int count;
    int *of_row;  /* by position in the view */
    int *sizes;   /* in rows */
    int *classes; /* the rarest among its rows, since that one is the hardest to spread */
    int *order;   /* random */
} Units;

static Units find_units(Arena *arena, const View *view, uint64_t seed)
{
    const Dataset *data = view->data;
    Units units = {0, NEW(arena, int, view->n_rows), NEW_ZEROED(arena, int, view->n_rows),
                   NEW(arena, int, view->n_rows)};
    int *number_of_group = NEW_ZEROED(arena, int, data->n_groups);
    int class_sizes[MAX_CLASSES] = {};

    for (int i = 0; data->groups && data->classes && i < view->n_rows; i++)
        class_sizes[data->classes[view->rows[i]]]++;
    for (int i = 0; i < view->n_rows; i++) {
        int row = view->rows[i], alone = 0, k = data->classes ? data->classes[row] : 0;
        int *number = data->groups ? &number_of_group[data->groups[row]] : &alone;

        if (*number == 0) {
            units.classes[units.count] = k;
            *number = ++units.count;
        } else if (class_sizes[k] < class_sizes[units.classes[*number - 1]]) {
            units.classes[*number - 1] = k;
        }
        units.of_row[i] = *number - 1;
        units.sizes[*number - 1]++;
    }
    units.order = new_sequence(arena, units.count);
    random_shuffle(&(Random){seed}, units.order, units.count);
    return units;
}

static View rows_on_side(Arena *arena, const View *view, const uint8_t *sides, Side side)
{
    View part = *view;
    int count = 0;

    for (int i = 0; i < view->n_rows; i++)
        count += sides[i] == side;

    int *rows = NEW(arena, int, count + 1);

    part.n_rows = 0;
    part.rows = rows;
    for (int i = 0; i < view->n_rows; i++) {
        rows[part.n_rows] = view->rows[i];
        part.n_rows += sides[i] == side;
    }
    return part;
}

static void add_split(Arena *arena, const View *view, const uint8_t *sides, Splits *splits)
{
    Split split = {rows_on_side(arena, view, sides, TRAIN),
                   rows_on_side(arena, view, sides, VALID)};

    check_cancel();
    if (split.train.n_rows > 0 && split.valid.n_rows > 0)
        splits->items[splits->count++] = split;
}

/* Each unit goes to the fold that has least of its class. */
static int *deal_folds(Arena *arena, const Units *units, int n_classes, int n_folds)
{
    int *folds = NEW(arena, int, units->count), *totals = NEW_ZEROED(arena, int, n_folds);
    int *by_class = NEW_ZEROED(arena, int, n_classes *n_folds);

    for (int i = 0; i < units->count; i++) {
        int unit = units->order[i], best = 0;
        int *held = by_class + units->classes[unit] * n_folds;

        for (int fold = 1; fold < n_folds; fold++)
            if (held[fold] < held[best] ||
                (held[fold] == held[best] && totals[fold] < totals[best]))
                best = fold;
        folds[unit] = best;
        held[best] += units->sizes[unit];
        totals[best] += units->sizes[unit];
    }
    return folds;
}

/* Fold 0 is the holdout. */
static int *deal_holdout(Arena *arena, const Units *units, int n_classes, double fraction)
{
    int *folds = NEW(arena, int, units->count), spare = -1, n_held = 0;
    int *totals = NEW_ZEROED(arena, int, n_classes), *held = NEW_ZEROED(arena, int, n_classes);

    for (int unit = 0; unit < units->count; unit++)
        totals[units->classes[unit]] += units->sizes[unit];
    for (int i = 0; i < units->count; i++) {
        int unit = units->order[i], k = units->classes[unit], size = units->sizes[unit];
        bool can_go = held[k] + size < totals[k];
        bool goes = can_go && held[k] + size / 2.0 <= fraction * totals[k];

        folds[unit] = !goes;
        held[k] += goes ? size : 0;
        n_held += goes;
        spare = can_go ? unit : spare;
    }
    if (n_held == 0 && spare >= 0)
        folds[spare] = 0;
    return folds;
}

static double *sorted_times(Arena *arena, const View *view)
{
    uint64_t *keys = NEW(arena, uint64_t, view->n_rows);
    int *rows = NEW_COPY(arena, int, view->rows, view->n_rows);
    double *times = NEW(arena, double, view->n_rows);

    for (int i = 0; i < view->n_rows; i++)
        keys[i] = key_of_double(view->data->times[rows[i]]);
    sort_keys(arena, keys, rows, view->n_rows);
    for (int i = 0; i < view->n_rows; i++)
        times[i] = view->data->times[rows[i]];
    return times;
}

/* The time at that share of the rows, but never the earliest, which has no past. */
static double time_at(const double *times, int count, double share)
{
    int at = MIN((int)(share * count), count - 1);

    while (at < count - 1 && times[at] == times[0])
        at++;
    return times[at];
}

/*
 * Validates rows from `start` to before `end`, which is NaN for no end. Groups that span the start
 * must give up one side: every third loses its past, and the others their future.
 */
static void choose_time_sides(Arena *arena, const View *view, const Units *units, double start,
                              double end, uint8_t *sides)
{
    enum { BOTH = TRAIN | VALID };
    uint8_t *unit_sides = NEW_ZEROED(arena, uint8_t, units->count);

    for (int i = 0; i < view->n_rows; i++) {
        double time = view->data->times[view->rows[i]];

        sides[i] = time < start ? TRAIN : time >= end ? LEFT_OUT : VALID;
        unit_sides[units->of_row[i]] |= sides[i];
    }
    for (int i = 0, n_spanning = 0; i < units->count; i++)
        if (unit_sides[units->order[i]] == BOTH)
            unit_sides[units->order[i]] = n_spanning++ % 3 == 0 ? VALID : TRAIN;
    for (int i = 0; i < view->n_rows; i++)
        sides[i] &= unit_sides[units->of_row[i]];
    arena_release(arena, unit_sides);
}

/* A fraction of zero means folds. */
static Splits split(Arena *arena, const View *view, int count, double fraction, uint64_t seed)
{
    Arena *scratch = arena_child(arena);
    Splits splits = {0, NEW(arena, Split, count)};
    Units units = find_units(scratch, view, seed);
    uint8_t *sides = NEW(scratch, uint8_t, view->n_rows);
    int n_classes = label_n_outputs(view_label(view));

    if (view->data->times) {
        const double *times = sorted_times(scratch, view);
        double start =
            time_at(times, view->n_rows, fraction > 0 ? 1 - fraction : 1.0 / (count + 1));

        for (int fold = 1; fold <= count; fold++) {
            double end =
                fold < count ? time_at(times, view->n_rows, (fold + 1.0) / (count + 1)) : NAN;

            choose_time_sides(scratch, view, &units, start, end, sides);
            add_split(arena, view, sides, &splits);
            start = end;
        }
    } else {
        const int *folds = fraction > 0 ? deal_holdout(scratch, &units, n_classes, fraction)
                                        : deal_folds(scratch, &units, n_classes, count);

        for (int fold = 0; fold < count; fold++) {
            for (int i = 0; i < view->n_rows; i++)
                sides[i] = folds[units.of_row[i]] == fold ? VALID : TRAIN;
            add_split(arena, view, sides, &splits);
        }
    }
    arena_destroy(scratch);
    return splits;
}

Splits split_folds(Arena *arena, const View *view, int n_folds, uint64_t seed)
{
    return split(arena, view, n_folds, 0, seed);
}

Splits split_holdout(Arena *arena, const View *view, double fraction, uint64_t seed)
{
    return split(arena, view, 1, fraction, seed);
}

View splits_validated(Arena *arena, const View *view, Splits splits)
{
    uint8_t *sides = NEW_ZEROED(arena, uint8_t, view->n_rows);

    for (int s = 0; s < splits.count; s++) {
        const View *valid = &splits.items[s].valid;

        for (int i = 0, next = 0; next < valid->n_rows; i++) {
            if (view->rows[i] == valid->rows[next]) {
                sides[i] = VALID;
                next++;
            }
        }
    }

    View validated = rows_on_side(arena, view, sides, VALID);

    arena_release(arena, sides);
    return validated;
}
