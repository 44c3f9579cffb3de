#include "pg/evaluation.h"

#include "utils/memutils.h"

#include "pg/labels.h"
#include "pg/weights.h"

Evaluation evaluation_start(FunctionCallInfo call)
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
    if (label_is_missing(&e->label_type, value, is_null, e->label->n_classes == 0))
        return NAN;

    Cell cell = cell_of_datum(&e->label_type, value);
    Column column = label_as_column(e->label, COLUMN_NUMBER);

    if (e->label->n_classes == 0)
        return require_finite_label(e->label, cell_number(&cell, &column));

    int class = class_find(&e->model->classes, &cell);

    e->n_known += class >= 0;
    return class >= 0 ? class : e->label->n_classes;
}

static void add_prediction(Evaluation *e, double truth, double weight)
{
    Predictor *predictor = e->model->predictor;

    PUT(&e->truths, double, truth);
    PUT(&e->weights, double, weight);
    predictor_run(predictor);
    for (int p = e->first_part; p < e->model->roster.count; p++)
        for (int k = 0; k < label_n_outputs(e->label); k++)
            PUT(&e->predictions[p], double,
                part_prediction(predictor, &e->model->roster.parts[p], k));
}

static void add_row(void *context, const Datum *values, const bool *nulls)
{
    Evaluation *e = context;
    Predictor *predictor = e->model->predictor;
    double truth = e->depth == READ_INPUTS
                       ? NAN
                       : read_truth(e, values[e->label_place], nulls[e->label_place]);
    double weight = !isnan(truth);

    if (weight > 0 && e->weight_name)
        weight = read_weight(&e->weight_type, values[e->weight_place], nulls[e->weight_place],
                             e->weight_name);
    if (weight == 0 && !e->on_row)
        return;
    if (weight > 0 && e->n_rows++ == MAX_ROWS)
        fail(ERROR_LIMIT, "the source has more than %d rows", MAX_ROWS);
    for (int i = 0; i < predictor->schema.n_columns; i++) {
        const Column *column = &predictor->schema.columns[i];

        read_datum(&e->types[i], plain_form(&e->types[i], column), values[e->places[i]],
                   nulls[e->places[i]], column, predictor->input.numbers + column->first_slot,
                   &predictor->input.texts[i]);
    }
    if (e->on_row)
        e->on_row(e->listener, &predictor->input, truth, weight);
    if (weight > 0 && e->depth >= PREDICT_WHOLE)
        add_prediction(e, truth, weight);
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
    if (e->depth == READ_INPUTS)
        return;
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

void evaluation_scan(Evaluation *e, Source *source, EvaluationDepth depth)
{
    int n_parts = e->model->roster.count;

    e->depth = depth;
    e->source_name = source->name;
    e->first_part = depth == PREDICT_MEMBERS ? 0 : n_parts - 1;
    e->predictions = NEW(e->arena, Bytes, n_parts);
    for (int p = 0; p < n_parts; p++)
        e->predictions[p] = (Bytes){e->arena};
    select_inputs(e, source);
    source_scan(source, add_row, e);
    if (depth == READ_INPUTS)
        return;
    if (e->n_rows == 0)
        fail(ERROR_DATA, "%s has no labelled rows to score", source->name);
    if (e->label->n_classes > 0 && e->n_known == 0)
        fail_with(ERROR_DATA, FORMAT("One of the model's classes is \"%s\".", e->label->classes[0]),
                  nullptr, "label \"%s\" of %s holds none of the model's classes", e->label->name,
                  source->name);
}

void evaluation_run(Evaluation *e, EvaluationDepth depth)
{
    Source source = source_open(DatumGetObjectId(required_argument(&e->arguments, "source")));

    evaluation_scan(e, &source, depth);
}

Outcomes outcomes_of_part(const Evaluation *e, int part)
{
    return (Outcomes){e->label, e->n_rows, (double *)e->predictions[part].data,
                      (double *)e->truths.data, (double *)e->weights.data};
}

Metric metric_argument(const Evaluation *e)
{
    return metric_named(string_argument(&e->arguments, "metric"), e->label);
}
