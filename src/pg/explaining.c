/* The SQL functions that say why a model predicts as it does, and whether its data has changed. */
#include "pg/evaluation.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "analyze/explain.h"
#include "analyze/report.h"
#include "base/maths.h"
#include "base/sort.h"
#include "pg/registry.h"
#include "pg/scoring.h"
#include "pg/training_scan.h"

enum { MAX_REPEATS = 1000 };

/* Without a class: the positive one, or else the one predicted. */
static int output_to_explain(FunctionCallInfo call, const CachedModel *model)
{
    const Label *label = &model->predictor->schema.label;

    if (call->nargs > 2)
        return class_of_call(call, model);
    if (label->n_classes == 0 || label->positive >= 0)
        return MAX(label->positive, 0);
    return label_decide(label, predictor_run(model->predictor));
}

static void return_contribution(FunctionCallInfo call, const char *feature, const char *value,
                                double contribution)
{
    ResultRow row = {};

    row_add_text(&row, feature);
    row_add_text(&row, value);
    row_add_number(&row, contribution);
    row_return(call, &row);
}

static Datum explain_input(FunctionCallInfo call, bool as_log_odds)
{
    const CachedModel *model =
        model_for(call, as_log_odds || call->nargs > 2 ? NEEDS_CLASSES : NEEDS_EITHER);
    const Schema *schema = &model->predictor->schema;
    Binding *binding = binding_of_call(call);

    InitMaterializedSRF(call, 0);
    if (call->args[1].isnull || (call->nargs > 2 && call->args[2].isnull) ||
        !binding_read(binding, model, call->args[1].value))
        return (Datum)0;

    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "ensemble explanation", ALLOCSET_SMALL_SIZES);
    MemoryContext outer = MemoryContextSwitchTo(context);
    Arena *arena = arena_in_context(context);
    Explanation result =
        explain(arena, model->predictor, output_to_explain(call, model), as_log_odds);
    uint64_t *keys = NEW(arena, uint64_t, schema->n_columns);

    for (int i = 0; i < schema->n_columns; i++)
        keys[i] = ~key_of_double(fabs(result.contributions[i]));

    const int *order = sort_order(arena, keys, schema->n_columns);

    return_contribution(call, nullptr, nullptr, result.baseline);
    for (const int *i = order; i < order + schema->n_columns; i++)
        return_contribution(call, schema->columns[*i].name, binding_print(binding, model, *i),
                            result.contributions[*i]);
    MemoryContextSwitchTo(outer);
    MemoryContextDelete(context);
    return (Datum)0;
}

SQL_FUNCTION(ens_explain)
{
    return explain_input(fcinfo, false);
}

SQL_FUNCTION(ens_explain_log_odds)
{
    return explain_input(fcinfo, true);
}

/* What a scan gathers. Either may be NULL. */
typedef struct Gathering {
    Sample *sample;
    DriftTally *drift;
} Gathering;

static void gather_row(void *listener, const Input *input, double truth, double weight)
{
    const Gathering *gathering = listener;

    if (gathering->sample && weight > 0)
        sample_add(gathering->sample, input, truth, weight);
    if (gathering->drift)
        drift_tally_add(gathering->drift, input);
}

static void gather(Evaluation *e, EvaluationDepth depth, Gathering gathering)
{
    e->on_row = gather_row;
    e->listener = &gathering;
    evaluation_run(e, depth);
    e->listener = nullptr;
    if (gathering.sample)
        sample_finish(gathering.sample);
}

static int count_argument(const Evaluation *e, const char *name, int most)
{
    int count = DatumGetInt32(required_argument(&e->arguments, name));

    if (count < 1 || count > most)
        fail(ERROR_ARGUMENT, "%s is %d, but must be from 1 to %d", name, count, most);
    return count;
}

static Sample *sample_for(const Evaluation *e)
{
    Sample sample =
        sample_start(e->arena, &e->model->predictor->schema,
                     count_argument(e, "max_rows", MAX_ROWS), seed_argument(&e->arguments));

    return NEW_COPY(e->arena, Sample, &sample, 1);
}

static ImportanceJob importance_job(const Evaluation *e, const Sample *sample)
{
    return (ImportanceJob){e->arena, e->model->predictor, .sample = sample,
                           .metric = metric_argument(e),
                           .n_repeats = count_argument(e, "n_repeats", MAX_REPEATS)};
}

/* The cache keeps a model only decoded, so other threads need its bytes again. */
static Text stored_model(FunctionCallInfo call, const Evaluation *e)
{
    Datum given = call->args[0].value;
    bytea *value = pg_detoast_datum_packed(get_fn_expr_argtype(call->flinfo, 0) == TEXTOID
                                               ? registry_live_model(call, DatumGetTextPP(given))
                                               : (struct varlena *)DatumGetPointer(given));
    Text bytes = {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)};

    return digests_equal(predictor_verify(bytes.data, bytes.length), e->model->key.digest)
               ? bytes
               : (Text){};
}

/* Each further thread holds a model and predictions, and together they get half of what is left. */
static void run_importance(FunctionCallInfo call, const Evaluation *e, ImportanceJob *job)
{
    size_t a_thread = 2 * arena_used(e->model->arena) +
                      sizeof(double) * job->sample->count * (label_n_outputs(e->label) + 4);
    MemoryContext outer = MemoryContextSwitchTo(e->context);

    job->max_copies = (int)MIN(
        (max_memory_bytes() - MIN(arena_used(e->arena), max_memory_bytes())) / 2 / a_thread,
        INT16_MAX);
    job->stored = job->max_copies > 0 ? stored_model(call, e) : (Text){};
    MemoryContextSwitchTo(outer);
    run_on_workers(e->arena, measure_importance, job);
}

SQL_FUNCTION(ens_importance)
{
    Evaluation e = evaluation_start(fcinfo);
    const Schema *schema = &e.model->predictor->schema;
    Sample *sample = sample_for(&e);
    ImportanceJob job = importance_job(&e, sample);
    ResultRow row = {};

    gather(&e, READ_LABELS, (Gathering){sample});
    run_importance(fcinfo, &e, &job);
    InitMaterializedSRF(fcinfo, 0);
    for (const Importance *result = job.results; result < job.results + schema->n_columns;
         result++) {
        row_add_text(&row, schema->columns[result->column].name);
        row_add_number(&row, result->mean);
        row_add_number(&row, result->deviation);
        row_return(fcinfo, &row);
    }
    MemoryContextDelete(e.context);
    return (Datum)0;
}

SQL_FUNCTION(ens_drift)
{
    Evaluation e = evaluation_start(fcinfo);
    const Predictor *predictor = e.model->predictor;
    DriftTally *tally = drift_tally_new(e.arena, &predictor->profile);
    double threshold = DatumGetFloat8(required_argument(&e.arguments, "threshold"));
    ResultRow row = {};

    if (!(threshold >= 0))
        fail(ERROR_ARGUMENT, "threshold is %g, but must be 0 or more", threshold);
    gather(&e, READ_INPUTS, (Gathering){.drift = tally});
    if (drift_tally_rows(tally) == 0)
        fail(ERROR_DATA, "%s has no rows to compare", e.source_name);
    InitMaterializedSRF(fcinfo, 0);
    for (int i = 0; i < predictor->schema.n_columns; i++) {
        Drift drift = drift_of_column(tally, i, threshold);

        row_add_text(&row, predictor->schema.columns[i].name);
        row_add_number(&row, drift.psi);
        row_add_number(&row, drift.null_rate_change);
        row_add_number(&row, drift.unseen_rate);
        row.values[row.count] = BoolGetDatum(drift.has_drifted);
        row.nulls[row.count++] = false;
        row_return(fcinfo, &row);
    }
    MemoryContextDelete(e.context);
    return (Datum)0;
}

SQL_FUNCTION(ens_report)
{
    Evaluation e = evaluation_start(fcinfo);
    const Roster *roster = &e.model->roster;
    Gathering gathering = {sample_for(&e), drift_tally_new(e.arena, &e.model->predictor->profile)};
    ImportanceJob importance = importance_job(&e, gathering.sample);
    Outcomes *outcomes = NEW(e.arena, Outcomes, roster->count);

    gather(&e, PREDICT_MEMBERS, gathering);
    run_importance(fcinfo, &e, &importance);
    for (int p = 0; p < roster->count; p++)
        outcomes[p] = outcomes_of_part(&e, p);

    Findings findings = {string_argument(&e.arguments, "title"),
                         e.source_name,
                         e.model->predictor,
                         roster,
                         outcomes,
                         e.weight_name != nullptr,
                         &importance,
                         gathering.drift};
    text *page = cstring_to_text(report_page(e.arena, &findings));

    MemoryContextDelete(e.context);
    PG_RETURN_TEXT_P(page);
}
