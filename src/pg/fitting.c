/* The SQL functions that train: ens_fit, its shorthands, and ens_cross_validate. */
#include "pg/training_scan.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/memutils.h"

#include "analyze/cross_validate.h"
#include "combine/fit.h"
#include "combine/recipe.h"

enum { MAX_VALIDATION_FOLDS = 100 };

typedef struct Training {
    MemoryContext context; /* owns the arena */
    Arena *arena;
    Arguments arguments;
    Dataset *data;
    uint64_t seed;
    int n_recipes;
    Recipe **recipes;
    Bytes model;

    int n_folds;
    Metric metric;
    FoldScore *scores;
} Training;

static Training training_start(FunctionCallInfo call)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "ensemble fit", ALLOCSET_SMALL_SIZES);

    return (Training){context, arena_in_context(context), arguments_of(call)};
}

static void scan_and_resolve(Training *training)
{
    training->data = scan_dataset(training->arena, &training->arguments);
    training->seed = seed_argument(&training->arguments);

    Shape shape = shape_of_dataset(training->arena, training->data, notice);

    for (int r = 0; r < training->n_recipes; r++)
        recipe_resolve(training->recipes[r], &shape);
}

static void fit_model(void *context)
{
    Training *training = context;

    training->model =
        fit_stored_model(training->arena, training->data, training->recipes[0], training->seed);
}

static Datum train(Training *training, Recipe *recipe)
{
    training->n_recipes = 1;
    training->recipes = &recipe;
    scan_and_resolve(training);
    run_on_workers(training->arena, fit_model, training);

    bytea *result = palloc(VARHDRSZ + training->model.length);

    SET_VARSIZE(result, VARHDRSZ + training->model.length);
    memcpy(VARDATA(result), training->model.data, training->model.length);
    MemoryContextDelete(training->context);
    return PointerGetDatum(result);
}

static Names models_argument(const Arguments *arguments)
{
    Names models = names_argument(arguments, "models");

    if (models.is_given && (models.count == 0 || models.count > MAX_MEMBERS))
        fail(ERROR_ARGUMENT, "models must name from 1 to %d recipes", MAX_MEMBERS);
    return models;
}

/* An argument as a recipe would spell it, whatever extra_float_digits is. */
static const char *spell_argument(const Arguments *arguments, const char *name)
{
    Argument given = argument(arguments, name);
    StringInfoData list;
    Datum *elements;
    bool *nulls;
    int count;

    if (given.type == FLOAT8OID)
        return double_to_shortest_decimal(DatumGetFloat8(given.value));
    if (given.type != FLOAT8ARRAYOID)
        return string_argument(arguments, name);
    deconstruct_array(DatumGetArrayTypeP(given.value), FLOAT8OID, sizeof(float8), FLOAT8PASSBYVAL,
                      TYPALIGN_DOUBLE, &elements, &nulls, &count);
    initStringInfo(&list);
    for (int i = 0; i < count; i++)
        appendStringInfo(&list, "%s%s", i > 0 ? ", " : "",
                         nulls[i] ? "NULL"
                                  : double_to_shortest_decimal(DatumGetFloat8(elements[i])));
    return psprintf("[%s]", list.data);
}

/* The function's own arguments are the learner's parameters. */
static Datum train_ensemble(FunctionCallInfo call, const Learner *learner)
{
    Training training = training_start(call);
    Recipe *recipe = recipe_new(training.arena, learner);
    Names models = models_argument(&training.arguments);

    for (int m = 0; m < models.count; m++)
        recipe_add_member(training.arena, recipe, models.items[m]);
    for (const Parameter *parameter = learner->parameters; parameter->name; parameter++) {
        const char *value = spell_argument(&training.arguments, parameter->name);

        if (value)
            recipe_assign(training.arena, recipe, parameter->name, value);
    }
    recipe->text = recipe_print(training.arena, recipe, false);
    return train(&training, recipe);
}

SQL_FUNCTION(ens_blend_fit)
{
    return train_ensemble(fcinfo, &blend);
}

SQL_FUNCTION(ens_stack_fit)
{
    return train_ensemble(fcinfo, &stack);
}

SQL_FUNCTION(ens_vote_fit)
{
    return train_ensemble(fcinfo, &vote);
}

SQL_FUNCTION(ens_fit)
{
    Training training = training_start(fcinfo);

    return train(&training,
                 recipe_parse(training.arena, required_string(&training.arguments, "recipe")));
}

static void score_recipes(void *context)
{
    Training *t = context;

    t->scores =
        cross_validate(t->arena, t->data, t->recipes, t->n_recipes, t->n_folds, t->metric, t->seed);
}

SQL_FUNCTION(ens_cross_validate)
{
    Training training = training_start(fcinfo);
    ResultRow row = {0};

    required_argument(&training.arguments, "models");

    Names models = models_argument(&training.arguments);

    training.n_folds = DatumGetInt32(required_argument(&training.arguments, "folds"));
    if (training.n_folds < 2 || training.n_folds > MAX_VALIDATION_FOLDS)
        fail(ERROR_ARGUMENT, "folds must be from 2 to %d", MAX_VALIDATION_FOLDS);
    training.recipes = NEW(training.arena, Recipe *, models.count);
    for (; training.n_recipes < models.count; training.n_recipes++)
        training.recipes[training.n_recipes] =
            recipe_parse(training.arena, models.items[training.n_recipes]);
    scan_and_resolve(&training);
    training.metric =
        metric_named(string_argument(&training.arguments, "metric"), &training.data->schema.label);
    run_on_workers(training.arena, score_recipes, &training);

    InitMaterializedSRF(fcinfo, 0);
    for (int r = 0; r < models.count; r++) {
        row_add_text(&row, models.items[r]);
        row_add_text(&row, metric_names[training.metric]);
        row_add_number(&row, training.scores[r].mean);
        row_add_number(&row, training.scores[r].deviation);
        row_return(fcinfo, &row);
    }
    MemoryContextDelete(training.context);
    return (Datum)0;
}
