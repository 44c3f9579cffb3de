/* The part of ens_retrain that trains and compares. It writes nothing. */
#include "pg/training.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "combine/recipe.h"
#include "pg/evaluation.h"
#include "pg/holdout.h"
#include "pg/options.h"

enum { MIN_TEST_ROWS = 10 };

typedef enum { PROMOTE_IF_BETTER, PROMOTE_ALWAYS, PROMOTE_NEVER, N_PROMOTES } Promote;

typedef struct Trial {
    Training call; /* ens_retrain's own memory and arguments */
    const CachedModel *live;
    Arguments fit; /* the live model's, on the new source */
    Metric metric;
    double min_gain;
    Promote promote;
    bool has_test;
    Holdout holdout;

    const char *outcome, *reason;
    double live_score, new_score;
    int64 n_test_rows;
    bytea *model; /* to be saved, or NULL */
} Trial;

static Promote promote_argument(const Arguments *arguments)
{
    static const char *const words[N_PROMOTES] = {"if_better", "always", "never"};
    const char *word = required_string(arguments, "promote");

    for (Promote promote = 0; promote < N_PROMOTES; promote++)
        if (pg_strcasecmp(word, words[promote]) == 0)
            return promote;
    fail_with(ERROR_ARGUMENT, nullptr, "It must be 'if_better', 'always' or 'never'.",
              "invalid promote \"%.100s\"", word);
}

static Arguments arguments_of_fit(const Predictor *predictor, Argument source)
{
    const Schema *schema = &predictor->schema;
    Datum *names = palloc(sizeof(Datum) * schema->n_columns);

    if (!predictor->lineage.options)
        fail_sql(ERRCODE_FEATURE_NOT_SUPPORTED, "a combined model has no one fit to repeat",
                 nullptr, "Train its parts again, and pass what ens_combine returns to ens_save.");
    for (int i = 0; i < schema->n_columns; i++)
        names[i] = CStringGetTextDatum(string_to_server(schema->columns[i].name));

    Arguments fit = arguments_of_options(jsonb_of_string(predictor->lineage.options));
    ArrayType *features =
        construct_array(names, schema->n_columns, TEXTOID, -1, false, TYPALIGN_INT);

    fit = arguments_with(&fit, "source", source);
    fit =
        arguments_with(&fit, "features", (Argument){true, PointerGetDatum(features), TEXTARRAYOID});
    fit = arguments_with_string(&fit, "label_col", schema->label.name);
    return arguments_with_string(&fit, "task",
                                 schema->label.n_classes > 0 ? "classification" : "regression");
}

static Trial trial_start(FunctionCallInfo call)
{
    Trial trial = {training_start(arguments_of(call)), model_of_call(call), .live_score = NAN,
                   .new_score = NAN};
    const Arguments *arguments = &trial.call.arguments;
    const Predictor *live = trial.live->predictor;
    Oid source = DatumGetObjectId(required_argument(arguments, "source"));

    trial.fit = arguments_of_fit(live, argument(arguments, "source"));
    trial.metric = metric_named(string_argument(arguments, "metric"), &live->schema.label);
    trial.min_gain = DatumGetFloat8(required_argument(arguments, "min_gain"));
    if (!(trial.min_gain >= 0))
        fail_with(ERROR_ARGUMENT, "It is an improvement, whichever way the metric runs.", nullptr,
                  "min_gain must be zero or more");
    trial.promote = promote_argument(arguments);
    trial.has_test = argument(arguments, "test").is_given;
    if (trial.has_test && DatumGetObjectId(argument(arguments, "test").value) == source)
        fail_with(ERROR_ARGUMENT, "The new model would be judged on rows that it was trained on.",
                  "Leave test out, and half of the new rows are held out.",
                  "test must not be the source");
    return trial;
}

static bytea *repeat_fit(Trial *trial, bool holds_out)
{
    Training training = training_start(trial->fit);
    Source source = source_argument(&trial->fit, "source");

    training.is_quiet = holds_out;
    if (holds_out)
        holdout_restrict(&trial->holdout, &source, false);
    return train_on_source(&training, &source,
                           recipe_parse(training.arena, trial->live->predictor->recipe_as_given));
}

static double score_model(Trial *trial, const CachedModel *model, bool uses_positive_class)
{
    Arena *arena = arena_child(trial->call.arena);
    Label label = model->predictor->schema.label;
    Evaluation e = {trial->call.context, arena, trial->fit, model, &label, .truths = {arena},
                    .weights = {arena}};
    Source source = source_argument(&trial->call.arguments, trial->has_test ? "test" : "source");
    const char *weight_col = string_argument(&trial->fit, "weight_col");

    if (!trial->has_test)
        holdout_restrict(&trial->holdout, &source, true);
    else if (weight_col && readable_column(&source, weight_col) < 0)
        e.arguments = arguments_with_string(&e.arguments, "weight_col", nullptr);
    label.positive = uses_positive_class ? label.positive : -1;
    evaluation_scan(&e, &source, PREDICT_WHOLE);

    Outcomes outcomes = outcomes_of_part(&e, e.first_part);
    double score = metric_score(arena, trial->metric, &outcomes);

    trial->n_test_rows = e.n_rows;
    arena_destroy(arena);
    return score;
}

/* With a third class, a metric turns into a mean over classes, which it must then be for both. */
static void compare_with(Trial *trial, const bytea *rival)
{
    Arena *arena = arena_child(trial->call.arena);
    CachedModel model = model_uncached(arena, VARDATA(rival), VARSIZE(rival) - VARHDRSZ);
    bool uses_positive_class = model.predictor->schema.label.positive >= 0 &&
                               trial->live->predictor->schema.label.positive >= 0;

    trial->new_score = score_model(trial, &model, uses_positive_class);
    arena_destroy(arena);
    trial->live_score = score_model(trial, trial->live, uses_positive_class);
}

/* NULL if the two models can be compared. */
static const char *obstacle(const Trial *trial)
{
    const Holdout *holdout = &trial->holdout;

    if (trial->has_test || holdout->n_rows == 0)
        return nullptr;
    if (!holdout->can_tell_new)
        return "new rows cannot be told from old, since the source lacks the live model's key or "
               "has other column types";
    if (holdout->n_held < MIN_TEST_ROWS)
        return "the rows changed, but too few are new to compare the models on";
    return holdout->n_held == holdout->n_rows
               ? "no rows would be left to train on beside those held out"
               : nullptr;
}

static bool judge(Trial *trial)
{
    double gain = trial->new_score - trial->live_score;

    gain = metric_is_loss(trial->metric) ? -gain : gain;
    trial->reason = !isfinite(gain)          ? "the score is undefined on the test rows"
                    : gain <= 0              ? "the new model is no better"
                    : gain < trial->min_gain ? "the new model is better by less than min_gain"
                                             : "the new model is better";
    return isfinite(gain) && gain > 0 && gain >= trial->min_gain;
}

static void run_trial(Trial *trial)
{
    bool is_better = false;

    trial->reason = obstacle(trial);
    if (!trial->reason) {
        trial->model = repeat_fit(trial, !trial->has_test);
        compare_with(trial, trial->model);
        is_better = judge(trial);
    } else if (trial->promote == PROMOTE_IF_BETTER) {
        report(WARNING, ERRCODE_WARNING,
               FORMAT("model \"%s\" was not retrained: %s",
                      required_string(&trial->call.arguments, "model"), trial->reason),
               nullptr,
               "Pass test, a table that neither model is trained on, or promote => 'always'.");
    }

    bool is_saved = is_better || trial->promote != PROMOTE_IF_BETTER;

    if (trial->model && !(is_saved && trial->has_test)) {
        pfree(trial->model);
        trial->model = nullptr;
    }
    if (is_saved && !trial->model)
        trial->model = repeat_fit(trial, false);
    if (trial->promote != PROMOTE_IF_BETTER)
        trial->reason =
            psprintf("promote is '%s'; %s", trial->promote == PROMOTE_ALWAYS ? "always" : "never",
                     trial->reason);
    trial->outcome = is_saved && trial->promote != PROMOTE_NEVER ? "promoted" : "kept";
}

SQL_FUNCTION(ens_retrain_trial)
{
    TimestampTz started_at = GetCurrentTimestamp();
    Trial trial = trial_start(fcinfo);
    ResultRow row = {};
    TupleDesc descriptor;

    trial.holdout = holdout_survey(trial.call.arena, &trial.live->predictor->lineage, &trial.fit);
    if (trial.holdout.has_same_rows) {
        trial.outcome = "unchanged";
        trial.reason = "the live model was trained on the very same rows";
    } else {
        run_trial(&trial);
    }
    MemoryContextDelete(trial.call.context);

    row_add_text(&row, trial.outcome);
    row_add_text(&row, metric_names[trial.metric]);
    row_add_number(&row, trial.live_score);
    row_add_number(&row, trial.new_score);
    row_add(&row, Int64GetDatum(trial.n_test_rows), false);
    row_add_text(&row, trial.reason);
    row_add(&row, PointerGetDatum(trial.model), !trial.model);
    row_add(&row, TimestampTzGetDatum(started_at), false);
    get_call_result_type(fcinfo, nullptr, &descriptor);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), row.values, row.nulls));
}
