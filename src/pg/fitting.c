/* The SQL functions that train: ens_fit, its shorthands, and ens_cross_validate. */
#include "pg/training.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "analyze/cross_validate.h"
#include "combine/fit.h"
#include "combine/recipe.h"

typedef struct Validation {
    Arena *arena;
    Dataset *data;
    uint64_t seed;
    int n_recipes, n_folds;
    Recipe **recipes;
    Metric metric;
    FoldScore *scores;
} Validation;

static Datum train(Training *training, Recipe *recipe)
{
    Source source = source_argument(&training->arguments, "source");

    return PointerGetDatum(train_on_source(training, &source, recipe));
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
    if (given.type == INTERVALOID)
        return double_to_shortest_decimal(DatumGetFloat8(
            DirectFunctionCall2(interval_part, CStringGetTextDatum("epoch"), given.value)));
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
    Training training = training_start(arguments_of(call));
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

SQL_FUNCTION(ens_auto_fit)
{
    return train_ensemble(fcinfo, &automatic);
}

SQL_FUNCTION(ens_fit)
{
    Training training = training_start(arguments_of(fcinfo));

    return train(&training,
                 recipe_parse(training.arena, required_string(&training.arguments, "recipe")));
}

static void score_recipes(void *context)
{
    Validation *v = context;

    v->scores =
        cross_validate(v->arena, v->data, v->recipes, v->n_recipes, v->n_folds, v->metric, v->seed);
}

SQL_FUNCTION(ens_cross_validate)
{
    Training training = training_start(arguments_of(fcinfo));
    const Arguments *arguments = &training.arguments;
    Validation v = {training.arena, .seed = seed_argument(arguments)};
    ResultRow row = {};

    required_argument(arguments, "models");

    Names models = models_argument(arguments);

    v.n_folds = DatumGetInt32(required_argument(arguments, "folds"));
    if (v.n_folds < 2 || v.n_folds > MAX_FOLDS)
        fail(ERROR_ARGUMENT, "folds must be from 2 to %d", MAX_FOLDS);
    v.recipes = NEW(v.arena, Recipe *, models.count);
    for (; v.n_recipes < models.count; v.n_recipes++)
        v.recipes[v.n_recipes] = recipe_parse(v.arena, models.items[v.n_recipes]);

    Source source = source_argument(arguments, "source");

    v.data = scan_dataset(&training, &source);

    Shape shape = shape_of_dataset(v.arena, v.data, notice);

    for (int r = 0; r < v.n_recipes; r++)
        recipe_resolve(v.recipes[r], &shape);
    v.metric = metric_named(string_argument(arguments, "metric"), &v.data->schema.label);
    run_on_workers(v.arena, score_recipes, &v);

    InitMaterializedSRF(fcinfo, 0);
    for (int r = 0; r < models.count; r++) {
        row_add_text(&row, models.items[r]);
        row_add_text(&row, metric_names[v.metric]);
        row_add_number(&row, v.scores[r].mean);
        row_add_number(&row, v.scores[r].deviation);
        row_return(fcinfo, &row);
    }
    MemoryContextDelete(training.context);
    return (Datum)0;
}
