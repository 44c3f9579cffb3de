#include "pg/holdout.h"

#include "base/hash.h"
#include "base/sort.h"

enum { ENOUGH_ROWS_TO_SCORE = 100000 };

static void bind_source(Holdout *holdout, Source *source)
{
    holdout->reader = row_reader_new(source, holdout->arguments);
    holdout->can_tell_new =
        identity_of_lineage(holdout->reader, holdout->lineage, &holdout->identity);
}

/* The choice goes by key, so that a group, or the copies of a row, stay on one side. */
static bool is_held(const Holdout *holdout, const TrainingRow *row)
{
    const Lineage *lineage = holdout->lineage;

    if (!holdout->can_tell_new)
        return false;
    if (lineage->novelty == NEW_BY_TIME)
        return row->time > lineage->latest_time && row->time >= holdout->first_time;

    uint64_t key = identity_key(&holdout->identity, row);

    /* A filter of a higher level already recognizes no more than half. */
    return key_is_new(&lineage->filter, key) &&
           (lineage->filter.level > 0 || hash_combine(lineage->rows_hash, key) % 2 == 0);
}

static void survey_row(void *context, const Datum *values, const bool *nulls)
{
    Holdout *holdout = context;
    TrainingRow row;

    if (row_read(holdout->reader, values, nulls, &row) != ROW_USABLE)
        return;
    holdout->n_rows++;
    holdout->rows_hash += row.hash;
    if (!is_held(holdout, &row))
        return;
    if (holdout->n_held++ == MAX_ROWS)
        fail(ERROR_LIMIT, "the source has more than %d new rows", MAX_ROWS);
    if (holdout->lineage->novelty == NEW_BY_TIME)
        PUT(&holdout->new_times, double, row.time);
}

/* Equal times stay together, and the earliest is trained on unless it is the only one. */
static void hold_later_half(Holdout *holdout)
{
    double *times = (double *)holdout->new_times.data;
    int count = (int)holdout->n_held;
    double median = select_rank(times, count, count / 2), next = NAN;
    bool has_earlier = false;

    for (int i = 0; i < count; i++) {
        has_earlier |= times[i] < median;
        next = times[i] > median ? fmin(next, times[i]) : next;
    }
    holdout->first_time = has_earlier || isnan(next) ? median : next;
    for (int i = 0; i < count; i++)
        holdout->n_held -= times[i] < holdout->first_time;
    arena_release(holdout->new_times.arena, times);
}

Holdout holdout_survey(Arena *arena, const Lineage *lineage, const Arguments *arguments)
{
    Holdout holdout = {lineage, arguments, .first_time = -INFINITY, UINT64_MAX,
                       .new_times = {arena}};
    Source source = source_argument(arguments, "source");
    Argument max_rows = argument(arguments, "max_rows");

    bind_source(&holdout, &source);
    source_scan(&source, survey_row, &holdout);
    holdout.has_same_rows =
        holdout.n_rows == lineage->n_rows && holdout.rows_hash == lineage->rows_hash;
    if (holdout.new_times.length > 0)
        hold_later_half(&holdout);

    int64 most = Max(DatumGetInt64(max_rows.value), ENOUGH_ROWS_TO_SCORE);

    if (max_rows.is_given && holdout.n_held > most)
        holdout.score_ceiling = UINT64_MAX / holdout.n_held * most;
    return holdout;
}

static bool accepts_row(void *context, const Datum *values, const bool *nulls)
{
    const Holdout *holdout = context;
    TrainingRow row;

    if (row_read(holdout->reader, values, nulls, &row) != ROW_USABLE)
        return false;
    return holdout->gives_held ? is_held(holdout, &row) && row.hash <= holdout->score_ceiling
                               : !is_held(holdout, &row);
}

void holdout_restrict(Holdout *holdout, Source *source, bool gives_held)
{
    bind_source(holdout, source);
    holdout->gives_held = gives_held;
    source->filter = accepts_row;
    source->filter_context = holdout;
}
