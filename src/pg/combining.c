/* ens_combine. */
#include "pg/training.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#include "combine/combination.h"
#include "combine/recipe.h"
#include "pg/evaluation.h"
#include "pg/parse.h"

typedef struct NamedClass {
    const char *name;
    Text key;      /* the same for equal values */
    double number; /* NaN if it is none */
    int *place;    /* where its part wants its number among all classes */
} NamedClass;

typedef struct Blending {
    const Combination *combination;
    Outcomes *members;
    Recipe *meta;
    uint64_t seed;
    Bytes model;
} Blending;

static PartSource open_part(Arena *arena, Datum value)
{
    const bytea *model = DatumGetByteaPP(value);
    PartSource part = {nullptr, VARDATA_ANY(model), VARSIZE_ANY_EXHDR(model)};

    predictor_verify(part.bytes, part.length);
    part.predictor = predictor_open(arena, part.bytes, part.length);
    part.classes = NEW(arena, int, part.predictor->schema.label.n_classes);
    if (part_depth(part.predictor) == MAX_PART_DEPTH)
        fail(ERROR_LIMIT, "combined models can be nested only %d deep", MAX_PART_DEPTH);
    return part;
}

/* Numbers by value, then text by bytes, as in a fit. Among equals, the shortest name comes first.
 */
static int compare_classes(const void *left, const void *right)
{
    const NamedClass *a = left, *b = right;
    int order = float8_cmp_internal(a->number, b->number);

    order = order != 0 ? order : strcmp(a->key.data, b->key.data);
    order = order != 0 ? order : COMPARE(strlen(a->name), strlen(b->name));
    return order != 0 ? order : strcmp(a->name, b->name);
}

static NamedClass named_class(const Label *label, const char *name, int *place)
{
    Cell cell = cell_of_text(text_of_string(name));
    Column column = label_as_column(label, COLUMN_CATEGORY);
    Text key = cell_key(&cell, &column);
    NamedClass class = {
        name, {key.data ? pnstrdup(key.data, key.length) : "", key.length}, 0, place};

    if (!parse_number(class.key, NOTATION_NUMBER, &class.number))
        class.number = NAN;
    return class;
}

static void unite_classes(Combination *combination)
{
    Label *label = &combination->schema.label;
    NamedClass *all = palloc(sizeof(NamedClass) * combination->n_parts * MAX_CLASSES);
    int count = 0;

    for (PartSource *p = combination->parts; p < combination->parts + combination->n_parts; p++)
        for (int k = 0; k < p->predictor->schema.label.n_classes; k++)
            all[count++] =
                named_class(label, p->predictor->schema.label.classes[k], &p->classes[k]);
    qsort(all, count, sizeof *all, compare_classes);
    label->classes = NEW(combination->arena, const char *, count);
    for (int i = 0; i < count; i++) {
        if (i == 0 || strcmp(all[i].key.data, all[i - 1].key.data) != 0)
            label->classes[label->n_classes++] = all[i].name;
        *all[i].place = label->n_classes - 1;
    }
    if (label->n_classes > MAX_CLASSES)
        fail(ERROR_LIMIT, "the models have more than %d classes between them", MAX_CLASSES);
}

/* Only if the parts that have one agree. */
static int positive_class(const Combination *combination)
{
    int positive = -1;

    for (PartSource *p = combination->parts; p < combination->parts + combination->n_parts; p++) {
        int own = p->predictor->schema.label.positive;

        if (own >= 0 && positive >= 0 && p->classes[own] != positive)
            return -1;
        positive = own >= 0 ? p->classes[own] : positive;
    }
    return combination->schema.label.n_classes <= 2 ? positive : -1;
}

static void unite_labels(Combination *combination, const char *name)
{
    const Label *first = &combination->parts[0].predictor->schema.label;
    Label *label = &combination->schema.label;

    *label = (Label){name ? name : first->name, first->notation, .rescale = first->rescale};
    for (PartSource *p = combination->parts; p < combination->parts + combination->n_parts; p++) {
        const Label *own = &p->predictor->schema.label;

        if ((own->n_classes > 0) != (first->n_classes > 0))
            fail_with(ERROR_ARGUMENT, nullptr, "Give each of their fits the same task.",
                      "some of the models predict classes, and others a number");
        if (!name && strcmp(own->name, first->name) != 0)
            fail_with(
                ERROR_ARGUMENT, nullptr, "If they mean the same, name the label in label_col.",
                "the models predict different labels, \"%s\" and \"%s\"", first->name, own->name);
        if (own->notation != label->notation &&
            Max(own->notation, label->notation) > NOTATION_SINGLE)
            fail_sql(ERRCODE_DATATYPE_MISMATCH, "the models' labels have different types", nullptr,
                     nullptr);
        label->notation = Min(own->notation, label->notation);
    }
    unite_classes(combination);
    label->positive = positive_class(combination);
}

/* One for each element of `models`, or NULL if they are to be weighed by their rows. */
static const double *weights_argument(const Arguments *arguments, int n_models)
{
    const char *given = string_argument(arguments, "weights");

    if (pg_strcasecmp(given, "rows") == 0)
        return nullptr;
    if (given[0] != '{')
        fail_with(ERROR_ARGUMENT, nullptr, "Pass 'rows', or an array with a number for each model.",
                  "invalid weights \"%.100s\"", given);

    ArrayType *array = DatumGetArrayTypeP(
        OidInputFunctionCall(F_ARRAY_IN, (char *)string_to_server(given), FLOAT8OID, -1));
    const double *weights = (const double *)ARR_DATA_PTR(array);

    if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) != n_models || ARR_HASNULL(array))
        fail(ERROR_ARGUMENT, "weights must hold a number for each of the %d models", n_models);
    for (int m = 0; m < n_models; m++)
        if (!(weights[m] >= 0 && weights[m] <= 1e100))
            fail(ERROR_ARGUMENT, "weights must be finite, and zero or more");
    return weights;
}

static const double *weights_of_parts(const Combination *combination, const Arguments *arguments,
                                      const bool *is_skipped, int n_models)
{
    if (!argument(arguments, "weights").is_given)
        return nullptr;

    const double *given = weights_argument(arguments, n_models);
    double *weights = palloc(sizeof(double) * n_models), total = 0;

    for (int m = 0, p = 0; m < n_models; m++) {
        if (is_skipped[m])
            continue;
        weights[p] = given ? given[m] : (double)combination->parts[p].predictor->lineage.n_rows;
        total += weights[p++];
    }
    if (total == 0)
        fail(ERROR_ARGUMENT, "the vote's weights are all zero");
    return weights;
}

static void fit_meta(void *context)
{
    Blending *b = context;

    b->model = combination_blend(b->combination, b->members, b->meta, b->seed);
}

static Recipe *meta_argument(Arena *arena, const Arguments *arguments)
{
    const char *text = string_argument(arguments, "meta");
    Recipe *holder = recipe_new(arena, &blend);

    recipe_assign(arena, holder, "meta", text ? text : linear_pool.name);
    return holder->meta;
}

/* The vote gives every part's predictions, in terms of the whole's classes. */
static Bytes blend_on_source(const Combination *combination, Training *training, Bytes voters)
{
    Arena *arena = training->arena;
    const Label *label = &combination->schema.label;
    Blending blending = {combination, NEW(arena, Outcomes, combination->n_parts),
                         meta_argument(arena, &training->arguments),
                         seed_argument(&training->arguments)};
    Arena *scratch = arena_child(arena);
    CachedModel model = model_uncached(scratch, voters.data, voters.length);
    Evaluation e = {training->context, arena, training->arguments, &model, label, .truths = {arena},
                    .weights = {arena}};

    if (label->n_classes == 1)
        fail(ERROR_DATA, "label \"%s\" has only one class", label->name);
    evaluation_run(&e, PREDICT_MEMBERS);
    for (int row = 0; label->n_classes > 0 && row < e.n_rows; row++)
        if (((const double *)e.truths.data)[row] == label->n_classes)
            fail_with(ERROR_DATA, nullptr,
                      "Leave those rows out, or add a model that was trained on it.",
                      "label \"%s\" of %s holds a class that none of the models knows", label->name,
                      e.source_name);
    for (int m = 0; m < combination->n_parts; m++)
        blending.members[m] = outcomes_of_part(&e, m);
    arena_destroy(scratch);
    arena_release(arena, voters.data);
    combination_resolve_meta(combination, blending.meta, e.n_rows, notice);
    run_on_workers(arena, fit_meta, &blending);
    return blending.model;
}

static void check_arguments(const Arguments *arguments)
{
    bool has_source = argument(arguments, "source").is_given;

    if (has_source && argument(arguments, "weights").is_given)
        fail(ERROR_ARGUMENT, "weights are for a vote, and cannot be given with a source");
    if (!has_source && argument(arguments, "meta").is_given)
        fail(ERROR_ARGUMENT, "meta needs a source to learn from");
    if (!has_source && argument(arguments, "weight_col").is_given)
        fail(ERROR_ARGUMENT, "weight_col needs a source");
}

SQL_FUNCTION(ens_combine)
{
    Training training = training_start(arguments_of(fcinfo));
    const Arguments *arguments = &training.arguments;
    Combination combination = {training.arena, 0, NEW(training.arena, PartSource, MAX_MEMBERS)};
    Datum *models = nullptr;
    bool *nulls = nullptr;
    int n_models = 0;

    check_arguments(arguments);
    if (!PG_ARGISNULL(0))
        deconstruct_array(PG_GETARG_ARRAYTYPE_P(0), BYTEAOID, -1, false, TYPALIGN_INT, &models,
                          &nulls, &n_models);
    for (int m = 0; m < n_models; m++) {
        if (nulls[m])
            continue;
        if (combination.n_parts == MAX_MEMBERS)
            fail_with(ERROR_LIMIT, nullptr,
                      "Combine them in batches, and then combine the results.",
                      "ens_combine takes at most %d models", MAX_MEMBERS);
        combination.parts[combination.n_parts++] = open_part(training.arena, models[m]);
    }
    if (combination.n_parts == 0)
        PG_RETURN_NULL();
    unite_labels(&combination, string_argument(arguments, "label_col"));
    combination_unite_columns(&combination);

    Bytes model =
        combination_vote(&combination, weights_of_parts(&combination, arguments, nulls, n_models));

    if (argument(arguments, "source").is_given)
        model = blend_on_source(&combination, &training, model);

    bytea *result = bytea_of_bytes(&model);

    MemoryContextDelete(training.context);
    PG_RETURN_BYTEA_P(result);
}
