#include "analyze/drift.h"

#include "base/maths.h"
#include "base/sort.h"
#include "data/hashed_text.h"
#include "data/tokenizer.h"

/* At most this often does chance alone flag a column. */
static constexpr double FALSE_ALARM_RATE = 1e-3;

/* A key on fewer training rows may be among the commonest by luck. */
static constexpr double LEAST_COMMON_ROWS = 4.5;

typedef struct NumberTally {
    int64_t n_nulls, bins[MAX_EDGES + 1];
} NumberTally;

typedef struct KeyTally {
    int64_t n_uses, n_unseen, common[MAX_COMMON_KEYS], buckets[LEVEL_BUCKETS];
} KeyTally;

typedef struct ColumnTally {
    NumberTally *numbers;
    int64_t n_null_texts;
    KeyTally levels, terms;
} ColumnTally;

struct DriftTally {
    const Profile *profile;
    int64_t n_rows;
    ColumnTally *columns;
    Bytes terms; /* of the text at hand */
};

DriftTally *drift_tally_new(Arena *arena, const Profile *profile)
{
    DriftTally *tally = NEW(arena, DriftTally, 1);
    const Schema *schema = profile->schema;

    *tally = (DriftTally){profile, 0, NEW_ZEROED(arena, ColumnTally, schema->n_columns), {arena}};
    for (int i = 0; i < schema->n_columns; i++)
        tally->columns[i].numbers = NEW_ZEROED(arena, NumberTally, schema->columns[i].n_numbers);
    return tally;
}

static void add_number(NumberTally *tally, const NumberProfile *number, float value)
{
    int bin = 0;

    for (int i = 0; i < number->n_edges; i++)
        bin += value > number->edges[i];
    ++*(isnan(value) ? &tally->n_nulls : &tally->bins[bin]);
}

static void add_key(KeyTally *tally, const KeyProfile *keys, const KeySet *dictionary, uint64_t key)
{
    int index = keyset_find(&keys->common, key);

    tally->n_uses++;
    tally->n_unseen += index < 0 && keyset_find(dictionary, key) < 0;
    ++*(index >= 0 ? &tally->common[index] : &tally->buckets[level_bucket(key)]);
}

/* A term counts once in a text. */
static void add_terms(KeyTally *tally, const KeyProfile *keys, const Column *column, Text text,
                      Bytes *found)
{
    enum { FEW_TERMS = 64 };
    Tokenizer tokenizer;

    found->length = 0;
    tokenizer_start(&tokenizer, text, column->kind == COLUMN_TAGS);
    while (tokenizer_next(&tokenizer))
        PUT_ARRAY(found, tokenizer.terms, tokenizer.count);

    uint64_t *terms = (uint64_t *)found->data;
    int count = (int)(found->length / sizeof *terms);

    if (count <= FEW_TERMS)
        sort_few_keys(terms, count);
    else
        sort_keys(found->arena, terms, nullptr, count);
    for (int i = 0; i < count; i++)
        if (i == 0 || terms[i] != terms[i - 1])
            add_key(tally, keys, &column->terms, terms[i]);
}

void drift_tally_add(DriftTally *tally, const Input *input)
{
    const Schema *schema = tally->profile->schema;

    tally->n_rows++;
    for (int i = 0; i < schema->n_columns; i++) {
        const Column *column = &schema->columns[i];
        const ColumnProfile *known = &tally->profile->columns[i];
        ColumnTally *seen = &tally->columns[i];
        Text text = input->texts[i];

        for (int element = 0, slot = column->first_slot; element < column->n_numbers;
             element++, slot++)
            add_number(&seen->numbers[element], &known->numbers[element],
                       rescale_number(schema->rescales[slot], input->numbers[slot]));
        seen->n_null_texts += !text.data;
        if (text.data && known->levels)
            add_key(&seen->levels, known->levels, &column->levels, text_level_hash(text));
        if (text.data && known->terms)
            add_terms(&seen->terms, known->terms, column, text, &tally->terms);
    }
}

int64_t drift_tally_rows(const DriftTally *tally)
{
    return tally->n_rows;
}

/* One histogram in training and now. */
typedef struct Comparison {
    double n_then, n_now;
    int n_bins;
    double psi;
    double g; /* the likelihood-ratio statistic of the two samples */
} Comparison;

typedef struct Verdict {
    Drift drift;
    double threshold;
    int n_comparisons; /* that the column could make */
} Verdict;

static double surprise(double n_rows, double share, double pooled)
{
    return share > 0 ? 2 * n_rows * share * stable_log(share / pooled) : 0;
}

static void compare_bin(Comparison *c, double then, double now)
{
    if (c->n_then <= 0 || c->n_now <= 0 || (then <= 0 && now <= 0))
        return;

    double pooled = (then * c->n_then + now * c->n_now) / (c->n_then + c->n_now);

    c->n_bins++;
    c->g += surprise(c->n_then, then, pooled) + surprise(c->n_now, now, pooled);

    /* An empty bin counts as half a row, or its logarithm would be infinite. */
    if (then <= 0)
        then = MIN(0.5 / MAX(c->n_then, 1), now);
    if (now <= 0)
        now = MIN(0.5 / c->n_now, then);
    c->psi += (now - then) * stable_log(now / then);
}

/* The bound on a chi-squared tail is from Laurent and Massart (2000). */
static void judge(Verdict *verdict, const Comparison *c)
{
    double freedom = MAX(c->n_bins - 1, 1);
    double rarity = stable_log(verdict->n_comparisons / FALSE_ALARM_RATE);

    verdict->drift.psi = fmax(verdict->drift.psi, c->psi);
    verdict->drift.has_drifted |=
        c->psi >= verdict->threshold && c->g > freedom + 2 * sqrt(freedom * rarity) + 2 * rarity;
}

static void judge_rate(Verdict *verdict, Comparison c, double then, double now)
{
    compare_bin(&c, then, now);
    compare_bin(&c, 1 - then, 1 - now);
    judge(verdict, &c);
}

static void judge_number(Verdict *verdict, Comparison c, const NumberProfile *then,
                         const NumberTally *now)
{
    compare_bin(&c, then->null_rate, (double)now->n_nulls / c.n_now);
    for (int bin = 0; bin <= then->n_edges; bin++)
        compare_bin(&c, (1.0 - then->null_rate) * then->shares[bin],
                    (double)now->bins[bin] / c.n_now);
    judge(verdict, &c);
}

static void judge_levels(Verdict *verdict, Comparison c, const KeyProfile *then,
                         const ColumnTally *now)
{
    double present = 1.0 - then->null_rate, rest_then[LEVEL_BUCKETS], rest_now[LEVEL_BUCKETS];

    compare_bin(&c, then->null_rate, (double)now->n_null_texts / c.n_now);
    for (int bucket = 0; bucket < LEVEL_BUCKETS; bucket++) {
        rest_then[bucket] = present * then->buckets[bucket];
        rest_now[bucket] = (double)now->levels.buckets[bucket] / c.n_now;
    }
    for (int i = 0; i < then->common.count; i++) {
        double share = present * then->shares[i],
               share_now = (double)now->levels.common[i] / c.n_now;

        if (share * c.n_then > LEAST_COMMON_ROWS) {
            compare_bin(&c, share, share_now);
        } else {
            rest_then[level_bucket(then->common.keys[i])] += share;
            rest_now[level_bucket(then->common.keys[i])] += share_now;
        }
    }
    for (int bucket = 0; bucket < LEVEL_BUCKETS; bucket++)
        compare_bin(&c, rest_then[bucket], rest_now[bucket]);
    judge(verdict, &c);
}

/* Fewer unseen keys than expected is no drift: the training rows themselves have none. */
static void judge_unseen(Verdict *verdict, Comparison c, const KeyProfile *then,
                         const KeyTally *now)
{
    double rate = verdict->drift.unseen_rate =
        now->n_uses > 0 ? (double)now->n_unseen / (double)now->n_uses : 0;

    if (rate > then->unseen_rate)
        judge_rate(verdict, c, then->unseen_rate, rate);
}

static void judge_text(Verdict *verdict, Comparison all, const ColumnProfile *then,
                       const ColumnTally *now)
{
    double null_rate = (then->levels ? then->levels : then->terms)->null_rate;
    double null_rate_now = (double)now->n_null_texts / all.n_now;
    Comparison present = {all.n_then * (1 - null_rate), all.n_now - (double)now->n_null_texts};

    verdict->drift.null_rate_change = null_rate_now - null_rate;
    judge_rate(verdict, all, null_rate, null_rate_now);
    for (int i = 0; then->terms && i < then->terms->common.count; i++)
        if (then->terms->shares[i] * present.n_then > LEAST_COMMON_ROWS)
            judge_rate(verdict, present, then->terms->shares[i],
                       (double)now->terms.common[i] / present.n_now);
    if (then->terms)
        judge_unseen(verdict, present, then->terms, &now->terms);
    if (then->levels) {
        judge_levels(verdict, all, then->levels, now);
        judge_unseen(verdict, present, then->levels, &now->levels);
    }
}

Drift drift_of_column(const DriftTally *tally, int index, double threshold)
{
    const Column *column = &tally->profile->schema->columns[index];
    const ColumnProfile *then = &tally->profile->columns[index];
    const ColumnTally *now = &tally->columns[index];
    Comparison all = {then->n_sampled, (double)tally->n_rows};
    Verdict verdict = {{NAN, NAN, NAN},
                       threshold,
                       column->n_numbers + (then->levels ? 3 : 0) +
                           (then->terms ? 2 + then->terms->common.count : 0)};
    double change = 0;

    for (int i = 0; i < column->n_numbers; i++) {
        judge_number(&verdict, all, &then->numbers[i], &now->numbers[i]);
        change += (double)now->numbers[i].n_nulls / all.n_now - then->numbers[i].null_rate;
        verdict.drift.null_rate_change = change / column->n_numbers;
    }
    if (then->levels || then->terms)
        judge_text(&verdict, all, then, now);

    /* The training rate is a float, whose further digits are noise. */
    verdict.drift.null_rate_change = round(verdict.drift.null_rate_change * 1e6) / 1e6 + 0.0;
    return verdict.drift;
}
