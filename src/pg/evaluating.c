/* The SQL functions that score a model, or its members, on a source. */
#include "pg/cache.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "analyze/diversity.h"
#include "pg/labels.h"
#include "pg/source.h"
#include "pg/weights.h"

/* A model's predictions, and those of its members if wanted, on the labelled rows of a source. */
typedef struct Evaluation {
    MemoryContext context;
    Arena *arena;
    Arguments arguments;
    const CachedModel *model;
    const Label *label;

    int first_part;
    Bytes *predictions; /* by part */
    Bytes truths, weights;
    int n_rows, n_known;

    int *places; /* by the model's column */
    ValueType *types;
    int label_place, weight_place;
    ValueType label_type, weight_type;
    const char *weight_name;
} Evaluation;

static Evaluation evaluation_start(FunctionCallInfo call)
{
    const CachedModel *model = model_of_call(call);
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "ensemble evaluation", ALLOCSET_SMALL_SIZES);
    Arena *arena = arena_in_context(context);

    return (Evaluation){context,
                        arena,
                        arguments_of(call),
                        model,
                        &model->predictor->schema.label,
                        .truths = {arena},
                        .weights = {arena}};
}

/* NaN for a row without a label. */
static double read_truth(Evaluation *e, Datum value, bool is_null)
{
    Cell cell = is_null ? cell_of_text((Text){0}) : cell_of_datum(&e->label_type, value);
    Column column = label_as_column(e->label, COLUMN_NUMBER);

    if (cell.form == FORM_TEXT && !cell.text.data)
        return NAN;
    if (e->label->n_classes == 0)
        return require_finite_label(e->label, cell_number(&cell, &column));

    int class = class_find(&e->model->classes, &cell);

    e->n_known += class >= 0;
    return class >= 0 ? class : e->label->n_classes;
}

static void add_row(void *context, const Datum *values, const bool *nulls)
{
    Evaluation *e = context;
    Predictor *predictor = e->model->predictor;
    double truth = read_truth(e, values[e->label_place], nulls[e->label_place]), weight = 1;

    if (!isnan(truth) && e->weight_name)
        weight = read_weight(&e->weight_type, values[e->weight_place], nulls[e->weight_place],
                             e->weight_name);
    if (isnan(truth) || weight == 0)
        return;
    if (e->n_rows++ == MAX_ROWS)
        fail(ERROR_LIMIT, "the source has more than %d rows", MAX_ROWS);
    PUT(&e->truths, double, truth);
    PUT(&e->weights, double, weight);
    for (int i = 0; i < predictor->schema.n_columns; i++) {
        const Column *column = &predictor->schema.columns[i];

        read_datum(&e->types[i], values[e->places[i]], nulls[e->places[i]], column,
                   predictor->input.numbers + column->first_slot, &predictor->input.texts[i]);
    }
    predictor_run(predictor);
    for (int p = e->first_part; p < e->model->roster.count; p++)
        for (int k = 0; k < label_n_outputs(e->label); k++)
            PUT(&e->predictions[p], double,
                part_prediction(predictor, &e->model->roster.parts[p], k));
}

static int select_named(Source *source, const char *name, const char *purpose,
                        void (*init_type)(ValueType *, Oid), ValueType *type)
{
    int position = find_column(source->descriptor, name, source->name, purpose);

    init_type(type, source_type(source, position));
    return source_select(source, position);
}

static void select_inputs(Evaluation *e, Source *source)
{
    const Schema *schema = &e->model->predictor->schema;
    Column label =
        label_as_column(e->label, e->label->n_classes > 0 ? COLUMN_CATEGORY : COLUMN_NUMBER);

    e->places = NEW(e->arena, int, schema->n_columns);
    e->types = NEW(e->arena, ValueType, schema->n_columns);
    for (int i = 0; i < schema->n_columns; i++) {
        e->places[i] = select_named(source, schema->columns[i].name, "which the model needs",
                                    value_type_init, &e->types[i]);
        require_convertible(&e->types[i], &schema->columns[i]);
    }
    e->label_place = select_named(source, label.name, "which is the model's label",
                                  value_type_init_scalar, &e->label_type);
    require_convertible(&e->label_type, &label);
    e->weight_name = string_argument(&e->arguments, "weight_col");
    if (e->weight_name) {
        e->weight_place = select_named(source, e->weight_name, "which weight_col names",
                                       value_type_init_scalar, &e->weight_type);
        require_weight_type(&e->weight_type, e->weight_name);
    }
}

static void predict_source(Evaluation *e, bool with_members)
{
    Source source = source_open(DatumGetObjectId(required_argument(&e->arguments, "source")));
    int n_parts = e->model->roster.count;

    e->first_part = with_members ? 0 : n_parts - 1;
    e->predictions = NEW(e->arena, Bytes, n_parts);
    for (int p = 0; p < n_parts; p++)
        e->predictions[p] = (Bytes){e->arena};
    select_inputs(e, &source);
    source_scan(&source, add_row, e);
    if (e->n_rows == 0)
        fail(ERROR_DATA, "%s has no labelled rows to score", source.name);
    if (e->label->n_classes > 0 && e->n_known == 0)
        fail_with(ERROR_DATA, FORMAT("One of the model's classes is \"%s\".", e->label->classes[0]),
                  NULL, "label \"%s\" of %s holds none of the model's classes", e->label->name,
                  source.name);
}

static Outcomes outcomes_of_part(const Evaluation *e, int part)
{
    return (Outcomes){e->label, e->n_rows, (double *)e->predictions[part].data,
                      (double *)e->truths.data, (double *)e->weights.data};
}

static Metric metric_argument(const Evaluation *e)
{
    return metric_named(string_argument(&e->arguments, "metric"), e->label);
}

SQL_FUNCTION(ens_score)
{
    Evaluation e = evaluation_start(fcinfo);
    Metric metric = metric_argument(&e);

    predict_source(&e, false);

    Outcomes outcomes = outcomes_of_part(&e, e.first_part);
    double score = metric_score(e.arena, metric, &outcomes);

    MemoryContextDelete(e.context);
    fcinfo->isnull = isnan(score);
    PG_RETURN_FLOAT8(score);
}

static void return_metric(FunctionCallInfo call, Metric metric, const char *class, double value)
{
    ResultRow row = {0};

    row_add_text(&row, metric_names[metric]);
    row_add_text(&row, class);
    row_add_number(&row, value);
    row_return(call, &row);
}

SQL_FUNCTION(ens_evaluate)
{
    Evaluation e = evaluation_start(fcinfo);
    double values[MAX_CLASSES];

    predict_source(&e, false);

    Outcomes outcomes = outcomes_of_part(&e, e.first_part);

    InitMaterializedSRF(fcinfo, 0);
    for (Metric metric = 0; metric < N_METRICS; metric++)
        if (metric_applies(metric, e.label))
            return_metric(fcinfo, metric, NULL, metric_score(e.arena, metric, &outcomes));
    for (Metric metric = 0; metric < N_METRICS; metric++) {
        if (!metric_applies(metric, e.label) || !metric_is_by_class(metric))
            continue;
        metric_by_class(e.arena, metric, &outcomes, values);
        for (int k = 0; k < e.label->n_classes; k++)
            return_metric(fcinfo, metric, e.label->classes[k], values[k]);
    }
    MemoryContextDelete(e.context);
    return (Datum)0;
}

SQL_FUNCTION(ens_members)
{
    Evaluation e = evaluation_start(fcinfo);
    Metric metric = metric_argument(&e);
    ResultRow row = {0};

    if (argument(&e.arguments, "source").is_given)
        predict_source(&e, true);
    else if (argument(&e.arguments, "weight_col").is_given)
        fail(ERROR_ARGUMENT, "weight_col needs a source");
    InitMaterializedSRF(fcinfo, 0);
    for (int p = 0; p < e.model->roster.count; p++) {
        const Part *part = &e.model->roster.parts[p];
        Outcomes outcomes = e.predictions ? outcomes_of_part(&e, p) : (Outcomes){0};

        row_add_int(&row, part->level);
        row_add_text(&row, part->member.name);
        row_add_number(&row, part->member.weight);
        row_add_text(&row, metric_names[metric]);
        row_add_number(&row, e.predictions ? metric_score(e.arena, metric, &outcomes)
                                           : part->member.scores[metric]);
        row_return(fcinfo, &row);
    }
    MemoryContextDelete(e.context);
    return (Datum)0;
}

static void return_pair(FunctionCallInfo call, const Evaluation *e, int a, int b)
{
    Outcomes first = outcomes_of_part(e, a), second = outcomes_of_part(e, b);
    Diversity diversity = diversity_of(&first, &second);
    ResultRow row = {0};

    row_add_text(&row, e->model->roster.parts[a].member.name);
    row_add_text(&row, e->model->roster.parts[b].member.name);
    row_add_number(&row, diversity.correlation);
    row_add_number(&row, diversity.error_correlation);
    row_add_number(&row, diversity.disagreement);
    row_add_number(&row, diversity.double_fault);
    row_add_number(&row, diversity.q_statistic);
    row_add_number(&row, diversity.kappa);
    row_return(call, &row);
}

SQL_FUNCTION(ens_diversity)
{
    Evaluation e = evaluation_start(fcinfo);
    const Roster *roster = &e.model->roster;

    if (roster->count == 1)
        fail_with(ERROR_ARGUMENT, NULL,
                  "Diversity compares the members of a blend, a stack or a vote.",
                  "this model has no members");
    predict_source(&e, true);
    InitMaterializedSRF(fcinfo, 0);
    for (int a = 0; a < roster->count; a++)
        for (int b = a + 1; b < roster->count && roster->parts[b].level == roster->parts[a].level;
             b++)
            return_pair(fcinfo, &e, a, b);
    MemoryContextDelete(e.context);
    return (Datum)0;
}
