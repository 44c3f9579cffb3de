/*
 * Profiles a data set. Its rows are shuffled, so the first are a fair sample.
 *
 * A column's sample is cut into as many equal strata as there are typical rows, and each typical
 * row takes one. Which one follows a sum of many rows' ranks under random signs. The signs are the
 * same for every column, so the sums correlate as the columns do, and yet describe no real row.
 */
#include "model/profile.h"

#include "base/pool.h"
#include "base/sort.h"
#include "data/hashed_text.h"
#include "data/tokenizer.h"

enum { SUMMED_ROWS = 128, MAX_COMMON_LEVELS = 16, VALUES_A_TASK = 16384 };

/* The sample of one feature in order, NULLs first. */
typedef struct Ranking {
    int count, n_nulls;
    uint64_t keys[PROFILE_ROWS];
    int rows[PROFILE_ROWS];
    int n_null_strata;
    int strata[N_TYPICAL_ROWS]; /* by typical row, counted from the first that is not NULL */
} Ranking;

typedef struct Profiling {
    Arena *arena;
    const Dataset *data;
    int n_sampled;
    Profile profile;
    int *columns; /* by slot */
    int slots_a_task;
} Profiling;

static void choose_strata(Ranking *ranking, int slot)
{
    int64_t ranks[SUMMED_ROWS] = {}, total = 0, sums[N_TYPICAL_ROWS / 2] = {};
    uint64_t keys[N_TYPICAL_ROWS];
    int n_summed = MIN(ranking->count, SUMMED_ROWS);

    for (int i = 0, rank = 0; i < ranking->count; i++) {
        rank = ranking->keys[i] == ranking->keys[rank] ? rank : i;
        if (ranking->rows[i] < n_summed)
            total += ranks[ranking->rows[i]] = rank;
    }
    for (int row = 0; row < n_summed; row++) {
        uint64_t signs = hash_combine(0, row);
        int64_t centered = ranks[row] * n_summed - total;

        for (int pair = 0; pair < N_TYPICAL_ROWS / 2; pair++)
            sums[pair] += signs >> pair & 1 ? centered : -centered;
    }

    /* Rows come in opposite pairs. Ties fall differently for each feature. */
    for (int row = 0; row < N_TYPICAL_ROWS; row++)
        keys[row] = (uint64_t)((row % 2 ? sums[row / 2] : -sums[row / 2]) + INT32_MAX) << 24 |
                    (hash_combine(slot, row) & 0xFFFF00) | (uint64_t)row;
    sort_few_keys(keys, N_TYPICAL_ROWS);
    ranking->n_null_strata =
        (ranking->n_nulls * N_TYPICAL_ROWS + ranking->count / 2) / ranking->count;
    for (int i = 0; i < N_TYPICAL_ROWS; i++)
        ranking->strata[keys[i] & 0xFF] = i - ranking->n_null_strata;
}

static void rank_slot(const Profiling *job, int slot, Ranking *ranking)
{
    const float *values = job->data->schema.features[slot].values;

    ranking->count = job->n_sampled;
    ranking->n_nulls = 0;
    for (int row = 0; row < ranking->count; row++) {
        ranking->keys[row] = isnan(values[row]) ? 0 : key_of_float(values[row]);
        ranking->rows[row] = row;
        ranking->n_nulls += isnan(values[row]) != 0;
    }
    sort_keys(job->arena, ranking->keys, ranking->rows, ranking->count);
    choose_strata(ranking, slot);
}

/* Deciles, but a value that fills one alone gets a bin that holds nothing else. */
static void choose_bins(const Ranking *ranking, NumberProfile *number)
{
    int n_values = ranking->count - ranking->n_nulls, bin_start = ranking->n_nulls;

    number->n_edges = 0;
    for (int start = bin_start, end = start; start < ranking->count; start = end) {
        while (end < ranking->count && ranking->keys[end] == ranking->keys[start])
            end++;

        bool is_heavy = (end - start) * NUMBER_BINS >= n_values;

        if (!is_heavy && ((end - bin_start) * NUMBER_BINS < n_values || end == ranking->count))
            continue;

        float value = float_of_key((uint32_t)ranking->keys[start]);

        if (is_heavy)
            close_bin(number, nextafterf(value, -INFINITY), (double)(start - bin_start) / n_values);
        close_bin(number, value, (double)(end - (is_heavy ? start : bin_start)) / n_values);
        bin_start = end;
    }
    number->shares[number->n_edges] = (float)(ranking->count - bin_start) / (float)MAX(n_values, 1);
}

/* A value may straddle two strata, so that together they have exactly the sample's mean. */
static float stratum_mean(const Ranking *ranking, const Feature *feature, int stratum)
{
    int n_values = ranking->count - ranking->n_nulls;
    int n_strata = N_TYPICAL_ROWS - ranking->n_null_strata;
    int start = stratum * n_values, end = start + n_values;
    double sum = 0;

    for (int i = start / n_strata; i * n_strata < end; i++) {
        double value = float_of_key((uint32_t)ranking->keys[ranking->n_nulls + i]);

        sum += CLAMP(value, feature->low, feature->high) *
               (MIN(end, (i + 1) * n_strata) - MAX(start, i * n_strata));
    }
    return (float)(sum / n_values);
}

static float stratum_middle(const Ranking *ranking, const Feature *feature, int stratum)
{
    int n_values = ranking->count - ranking->n_nulls;
    int n_strata = N_TYPICAL_ROWS - ranking->n_null_strata;

    return feature
        ->values[ranking->rows[ranking->n_nulls + (2 * stratum + 1) * n_values / (2 * n_strata)]];
}

static float share_of(double part, double whole)
{
    return whole > 0 ? (float)MIN(part / whole, 1) : 0;
}

static float null_rate_of(const Feature *feature, int n_rows)
{
    int n_nulls = 0;

    for (int row = 0; row < n_rows; row++)
        n_nulls += isnan(feature->values[row]) != 0;
    return share_of(n_nulls, n_rows);
}

/* The parts of an instant or a code must agree, so they are taken from the same rows. */
static void profile_number(const Profiling *job, const Column *column, int slot, Ranking *ranking,
                           NumberProfile *number)
{
    const Feature *feature = &job->data->schema.features[slot];
    bool has_parts = column->kind == COLUMN_INSTANT || column->kind == COLUMN_CODE;

    rank_slot(job, slot, ranking);
    choose_bins(ranking, number);
    number->null_rate = null_rate_of(feature, job->data->n_rows);
    if (has_parts)
        rank_slot(job, column->first_slot + (column->kind == COLUMN_CODE), ranking);
    for (int row = 0; row < N_TYPICAL_ROWS; row++) {
        int stratum = ranking->strata[row];

        number->typical[row] = stratum < 0 ? NAN
                               : has_parts ? stratum_middle(ranking, feature, stratum)
                                           : stratum_mean(ranking, feature, stratum);
    }
}

static void profile_levels(const Profiling *job, const Column *column, KeyProfile *levels)
{
    const Feature *feature = &job->data->schema.features[column->first_slot + column->n_numbers];
    int counts[MAX_COMMON_LEVELS] = {}, buckets[LEVEL_BUCKETS] = {}, n_values = 0, n_dropped = 0;

    for (const float *level = feature->values; level < feature->values + job->n_sampled; level++) {
        n_values += !isnan(*level);
        if (*level < MAX_COMMON_LEVELS)
            counts[(int)*level]++;
    }
    for (int level = 0; level < MIN(column->levels.count, MAX_COMMON_LEVELS) &&
                        counts[level] >= LEAST_COMMON_SHARE * n_values;
         level++)
        levels->shares[keyset_add(&levels->common, column->levels.keys[level])] =
            share_of(counts[level], n_values);
    for (const float *level = feature->values; level < feature->values + job->n_sampled; level++) {
        if (*level >= (float)column->levels.count)
            n_dropped++;
        else if (*level >= (float)levels->common.count)
            buckets[level_bucket(column->levels.keys[(int)*level])]++;
    }
    for (int bucket = 0; bucket < LEVEL_BUCKETS; bucket++)
        levels->buckets[bucket] =
            share_of(buckets[bucket] + (double)n_dropped / LEVEL_BUCKETS, n_values);
    levels->null_rate = null_rate_of(feature, job->data->n_rows);
    levels->unseen_rate = column->unseen_levels;
}

/* The term that stands for NULL, or -1. */
static int null_term(const Column *column)
{
    Tokenizer tokenizer;

    tokenizer_start(&tokenizer, (Text){}, column->kind == COLUMN_TAGS);
    tokenizer_next(&tokenizer);
    return keyset_find(&column->terms, tokenizer.terms[0]);
}

static bool is_null_text(const Terms *terms, int null_id)
{
    return terms->count == 1 && terms->ids[0] == null_id;
}

static void profile_terms(const Profiling *job, const Column *column, KeyProfile *terms)
{
    const Terms *texts = job->data->schema.features[column_terms_slot(column)].terms;
    int counts[MAX_COMMON_KEYS] = {}, null_id = null_term(column), n_nulls = 0, n_values = 0;

    for (int row = 0; null_id >= 0 && row < job->data->n_rows; row++)
        n_nulls += is_null_text(&texts[row], null_id);
    for (const Terms *text = texts; text < texts + job->n_sampled; text++) {
        if (is_null_text(text, null_id))
            continue;
        check_cancel();
        n_values++;
        for (int i = 0; i < text->count; i++)
            if (text->ids[i] < MAX_COMMON_KEYS)
                counts[text->ids[i]]++;
    }
    for (int term = 0; term < MIN(column->terms.count, MAX_COMMON_KEYS); term++)
        terms->shares[keyset_add(&terms->common, column->terms.keys[term])] =
            share_of(counts[term], n_values);
    terms->null_rate = share_of(n_nulls, job->data->n_rows);
    terms->unseen_rate = column->unseen_terms;
}

/* About as many terms as that row has, each of them drawn from the whole sample. */
static void add_typical_terms(const Profiling *job, const Column *column, int row, Bytes *typical)
{
    const Terms *texts = job->data->schema.features[column_terms_slot(column)].terms;
    int n_left = MIN(texts[row % job->n_sampled].count, MAX_TYPICAL_TERMS);
    int null_id = null_term(column);

    for (int draw = 0; n_left > 0 && draw < 4 * MAX_TYPICAL_TERMS; draw++) {
        uint64_t bits = hash_combine(row, draw);
        const Terms *text = &texts[bits % job->n_sampled];

        if (text->count > 0 && !is_null_text(text, null_id)) {
            PUT(typical, uint64_t, column->terms.keys[text->ids[(bits >> 32) % text->count]]);
            n_left--;
        }
    }
}

static void profile_text(const Profiling *job, const Column *column, Ranking *ranking,
                         const ColumnProfile *known)
{
    int slot = column->first_slot + column->n_numbers, null_id = null_term(column);
    const Feature *feature = &job->data->schema.features[slot];

    if (known->levels) {
        profile_levels(job, column, known->levels);
        rank_slot(job, slot, ranking);
    }
    if (known->terms)
        profile_terms(job, column, known->terms);
    for (int row = 0; row < N_TYPICAL_ROWS; row++) {
        if (known->levels ? ranking->strata[row] < 0
                          : is_null_text(&feature->terms[row % job->n_sampled], null_id))
            continue;

        int level = known->levels ? (int)stratum_middle(ranking, feature, ranking->strata[row]) : 0;
        Bytes text = {job->arena};

        hashed_text_start(&text, level < column->levels.count ? column->levels.keys[level] : 0);
        if (known->terms)
            add_typical_terms(job, column, row, &text);
        known->typical[row] = (Text){text.data, text.length};
    }
}

static void profile_slots(void *context, int task)
{
    const Profiling *job = context;
    const Schema *schema = &job->data->schema;
    int end = MIN((task + 1) * job->slots_a_task, schema->n_features);
    Ranking *ranking = NEW(job->arena, Ranking, 1);

    for (int slot = task * job->slots_a_task; slot < end; slot++) {
        const Column *column = &schema->columns[job->columns[slot]];
        const ColumnProfile *known = &job->profile.columns[job->columns[slot]];
        int element = slot - column->first_slot;

        if (element < column->n_numbers)
            profile_number(job, column, slot, ranking, &known->numbers[element]);
        else if (element == column->n_numbers)
            profile_text(job, column, ranking, known);
    }
    arena_release(job->arena, ranking);
}

void profile_write(const Dataset *data, Bytes *out)
{
    const Schema *schema = &data->schema;
    Arena *arena = arena_child(out->arena);
    Profiling job = {arena, data, MIN(data->n_rows, PROFILE_ROWS),
                     profile_new(arena, schema, data->n_rows), NEW(arena, int, schema->n_features)};

    job.slots_a_task = VALUES_A_TASK / job.n_sampled;
    for (int i = 0; i < schema->n_columns; i++)
        for (int slot = 0; slot < schema->columns[i].n_slots; slot++)
            job.columns[schema->columns[i].first_slot + slot] = i;
    parallel_for(DIVIDE_UP(schema->n_features, job.slots_a_task), profile_slots, &job);
    profile_store(&job.profile, out);
    arena_destroy(arena);
}
