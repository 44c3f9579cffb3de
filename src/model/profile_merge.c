/* Pools the profiles of a combined model's parts, each weighted by its training rows. */
#include "model/profile.h"

#include "base/pool.h"
#include "base/sort.h"
#include "data/hashed_text.h"

enum { POINTS_A_BIN = 8 };

/* One part's column of the name at hand. */
typedef struct Source {
    const Column *column;
    const ColumnProfile *known;
    const Rescale *rescales; /* of its numbers */
    double weight;
} Source;

typedef struct Sources {
    int count;
    Source *items;
} Sources;

/* Keeps the parts that read the column in that way, with weights that sum to 1. */
static void choose_sources(Sources all, const Column *column,
                           bool (*is_wanted)(const Column *part, const Column *whole),
                           Sources *chosen)
{
    double total = 0;

    chosen->count = 0;
    for (const Source *source = all.items; source < all.items + all.count; source++) {
        if (is_wanted(source->column, column)) {
            chosen->items[chosen->count++] = *source;
            total += source->weight;
        }
    }
    for (int s = 0; s < chosen->count; s++)
        chosen->items[s].weight /= total;
}

static bool shares_numbers(const Column *part, const Column *whole)
{
    return part->n_numbers == whole->n_numbers &&
           (part->kind == COLUMN_INSTANT) == (whole->kind == COLUMN_INSTANT);
}

static bool shares_levels(const Column *part, const Column *whole)
{
    return column_has_levels(part) && column_has_levels(whole);
}

static bool shares_terms(const Column *part, const Column *whole)
{
    return column_has_terms(part) && column_has_terms(whole);
}

static bool shares_text(const Column *part, const Column *whole)
{
    return shares_levels(part, whole) || shares_terms(part, whole);
}

/* Each part gives its share of the typical rows. */
static const Source *source_of_row(Sources sources, int row)
{
    double left = (row + 0.5) / N_TYPICAL_ROWS;
    int s = 0;

    for (; s < sources.count - 1 && left > sources.items[s].weight; s++)
        left -= sources.items[s].weight;
    return &sources.items[s];
}

typedef enum {
    MARK_WEIGHT,
    MARK_EDGE,  /* a value that some row has */
    MARK_FLOOR, /* just below one */
} MarkKind;

typedef struct Mark {
    MarkKind kind;
    float value;
    double weight;
} Mark;

static float convert(const Source *source, int element, Rescale rescale, double value)
{
    return rescale_number(rescale, restore_number(source->rescales[element], value));
}

/* Points spread evenly over each bin stand for it. The typical values bound the outer bins. */
static void add_marks(const Source *source, int element, Rescale rescale, Bytes *marks)
{
    const NumberProfile *number = &source->known->numbers[element];
    float least = HUGE_FEATURE, most = -HUGE_FEATURE;

    for (int row = 0; row < N_TYPICAL_ROWS; row++) {
        least = fminf(least, number->typical[row]);
        most = fmaxf(most, number->typical[row]);
    }
    for (int bin = 0; bin <= number->n_edges; bin++) {
        float high = bin < number->n_edges ? number->edges[bin] : most;
        double low = bin > 0 ? nextafterf(number->edges[bin - 1], INFINITY) : MIN(least, high);
        double weight = source->weight * (1 - number->null_rate) * number->shares[bin];

        for (int i = 1; i <= POINTS_A_BIN && weight > 0; i++) {
            double point = low + MAX(high - low, 0) * i / POINTS_A_BIN;
            Mark mark = {MARK_WEIGHT, convert(source, element, rescale, point), weight};

            PUT_ARRAY(marks, &mark, 1);
        }
        if (bin < number->n_edges) {
            float above = nextafterf(high, INFINITY);
            Mark mark = {MARK_EDGE, convert(source, element, rescale, high)};

            if (number->shares[bin] == 0 ||
                (bin + 1 < number->n_edges && number->edges[bin + 1] == above))
                mark = (Mark){MARK_FLOOR,
                              nextafterf(convert(source, element, rescale, above), -INFINITY)};
            PUT_ARRAY(marks, &mark, 1);
        }
    }
}

/*
 * About deciles again. They end only at the parts' own edges, since elsewhere an even spread
 * misjudges a column of whole numbers.
 */
static void merge_bins(Arena *scratch, const Mark *marks, int count, NumberProfile *merged)
{
    uint64_t *keys = NEW(scratch, uint64_t, count);
    double total = 0, in_bin = 0;

    for (int i = 0; i < count; i++) {
        keys[i] = (uint64_t)key_of_float(marks[i].value) << 8 | marks[i].kind;
        total += marks[i].weight;
    }

    const int *order = sort_order(scratch, keys, count);

    merged->n_edges = 0;
    for (int i = 0; i < count && total > 0; i++) {
        const Mark *mark = &marks[order[i]];

        in_bin += mark->weight / total;
        if (mark->kind == MARK_EDGE
                ? in_bin * (NUMBER_BINS + 1) > 1
                : mark->kind == MARK_FLOOR && in_bin == 0 && merged->n_edges == 0) {
            close_bin(merged, mark->value, in_bin);
            in_bin = 0;
        }
    }
    merged->shares[merged->n_edges] = (float)in_bin;
}

static void merge_number(Arena *arena, Sources sources, int element, Rescale rescale,
                         NumberProfile *merged)
{
    Arena *scratch = arena_child(arena);
    Bytes marks = {scratch};
    double null_rate = sources.count == 0;

    check_cancel();
    for (const Source *source = sources.items; source < sources.items + sources.count; source++) {
        null_rate += source->weight * source->known->numbers[element].null_rate;
        add_marks(source, element, rescale, &marks);
    }
    merge_bins(scratch, (Mark *)marks.data, (int)(marks.length / sizeof(Mark)), merged);
    merged->null_rate = (float)null_rate;
    for (int row = 0; row < N_TYPICAL_ROWS; row++) {
        const Source *source = sources.count > 0 ? source_of_row(sources, row) : nullptr;

        merged->typical[row] =
            source ? convert(source, element, rescale, source->known->numbers[element].typical[row])
                   : NAN;
    }
    arena_destroy(scratch);
}

static const KeyProfile *keys_of(const Source *source, bool of_terms)
{
    return of_terms ? source->known->terms : source->known->levels;
}

static bool has_key(const Column *column, bool of_terms, uint64_t key)
{
    return keyset_find(of_terms ? &column->terms : &column->levels, key) >= 0;
}

/* NaN if some part has seen the key but did not count it. */
static double pooled_share(Sources sources, bool of_terms, uint64_t key)
{
    double share = 0;

    for (const Source *source = sources.items; source < sources.items + sources.count; source++) {
        int index = keyset_find(&keys_of(source, of_terms)->common, key);

        if (index >= 0)
            share += source->weight * keys_of(source, of_terms)->shares[index];
        else if (has_key(source->column, of_terms, key))
            return NAN;
    }
    return share;
}

static void add_share(float *sum, double share)
{
    *sum = (float)MIN(*sum + share, 1);
}

static void merge_keys(Sources sources, const Column *column, bool of_terms, KeyProfile *merged)
{
    double present = 0;

    for (Source *source = sources.items; source < sources.items + sources.count; source++) {
        add_share(&merged->null_rate, source->weight * keys_of(source, of_terms)->null_rate);
        present += source->weight *= 1 - keys_of(source, of_terms)->null_rate;
    }
    for (Source *source = sources.items; source < sources.items + sources.count; source++)
        source->weight = present > 0 ? source->weight / present : 0;
    for (Source *source = sources.items; source < sources.items + sources.count; source++) {
        const KeyProfile *keys = keys_of(source, of_terms);

        check_cancel();
        add_share(&merged->unseen_rate, source->weight * keys->unseen_rate);
        for (int bucket = 0; bucket < LEVEL_BUCKETS; bucket++)
            add_share(&merged->buckets[bucket], source->weight * keys->buckets[bucket]);
        for (int i = 0; i < keys->common.count; i++) {
            uint64_t key = keys->common.keys[i];

            if (keyset_find(&merged->common, key) >= 0)
                continue;

            double share = pooled_share(sources, of_terms, key);

            if (share >= LEAST_COMMON_SHARE && merged->common.count < MAX_COMMON_KEYS &&
                has_key(column, of_terms, key))
                add_share(&merged->shares[keyset_add(&merged->common, key)], share);
            else if (!of_terms)
                add_share(&merged->buckets[level_bucket(key)], source->weight * keys->shares[i]);
        }
    }
}

/* Without the terms that the column does not know. */
static Text adopt_text(Arena *arena, Text text, const Column *column)
{
    uint64_t terms[MAX_TYPICAL_TERMS];
    Bytes adopted = {arena};

    if (!text.data)
        return text;
    hashed_text_start(&adopted, text_level_hash(text));
    for (int i = 0, count = hashed_text_terms(text, terms, MAX_TYPICAL_TERMS); i < count; i++)
        if (has_key(column, true, terms[i]))
            PUT(&adopted, uint64_t, terms[i]);
    return (Text){adopted.data, adopted.length};
}

/* Parts that saw the very same distribution were trained on the same rows, which count once. */
static int count_sampled(Arena *arena, Sources sources)
{
    KeySet seen = {arena};
    int count = 0;

    for (const Source *source = sources.items; source < sources.items + sources.count; source++) {
        const ColumnProfile *known = source->known;
        const KeyProfile *keys = known->levels ? known->levels : known->terms;
        uint64_t hash = keys ? hash_combine(hash_bytes(keys->shares, sizeof keys->shares),
                                            hash_bytes(keys->buckets, sizeof keys->buckets))
                             : 0;
        int n_seen = seen.count;

        for (const NumberProfile *n = known->numbers;
             n < known->numbers + source->column->n_numbers; n++)
            hash =
                hash_combine(hash_combine(hash, hash_bytes(n->edges, n->n_edges * sizeof(float))),
                             hash_bytes(n->shares, n->n_edges * sizeof(float)));
        if (keyset_add(&seen, hash) == n_seen)
            count = MIN(count + known->n_sampled, PROFILE_ROWS);
    }
    keyset_release(&seen);
    return count;
}

static void merge_column(Arena *arena, Sources all, const Schema *schema, const Column *column,
                         ColumnProfile *merged)
{
    Sources sources = {0, NEW(arena, Source, all.count)};

    merged->n_sampled = count_sampled(arena, all);
    choose_sources(all, column, shares_numbers, &sources);
    for (int i = 0; i < column->n_numbers; i++)
        merge_number(arena, sources, i, schema->rescales[column->first_slot + i],
                     &merged->numbers[i]);
    choose_sources(all, column, shares_levels, &sources);
    if (merged->levels)
        merge_keys(sources, column, false, merged->levels);
    choose_sources(all, column, shares_terms, &sources);
    if (merged->terms)
        merge_keys(sources, column, true, merged->terms);
    choose_sources(all, column, shares_text, &sources);
    for (int row = 0; sources.count > 0 && row < N_TYPICAL_ROWS; row++)
        merged->typical[row] =
            adopt_text(arena, source_of_row(sources, row)->known->typical[row], column);
    arena_release(arena, sources.items);
}

static uint64_t name_hash(const Column *column)
{
    return hash_bytes(column->name, strlen(column->name));
}

Profile profile_merge(Arena *arena, const Schema *schema, const Profile *const *parts, int n_parts)
{
    Arena *scratch = arena_child(arena);
    KeySet *names = NEW(scratch, KeySet, n_parts);
    Sources sources = {0, NEW(scratch, Source, n_parts)};
    int64_t n_rows = 0;

    for (int p = 0; p < n_parts; p++) {
        names[p] = (KeySet){scratch};
        for (int i = 0; i < parts[p]->schema->n_columns; i++)
            keyset_add(&names[p], name_hash(&parts[p]->schema->columns[i]));
        n_rows += parts[p]->n_rows;
    }

    Profile merged = profile_new(arena, schema, (int)MIN(n_rows, MAX_ROWS));

    for (int i = 0; i < schema->n_columns; i++) {
        sources.count = 0;
        for (int p = 0; p < n_parts; p++) {
            const Schema *own = parts[p]->schema;
            int index = keyset_find(&names[p], name_hash(&schema->columns[i]));

            if (index >= 0)
                sources.items[sources.count++] =
                    (Source){&own->columns[index], &parts[p]->columns[index],
                             own->rescales + own->columns[index].first_slot, parts[p]->n_rows};
        }
        merge_column(arena, sources, schema, &schema->columns[i], &merged.columns[i]);
    }
    arena_destroy(scratch);
    return merged;
}
