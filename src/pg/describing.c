/* The SQL functions that describe a model, and the learners. */
#include "pg/cache.h"

#include "utils/builtins.h"
#include "utils/json.h"

#include "combine/recipe.h"
#include "pg/arguments.h"

static void append_string(StringInfo json, const char *before, const char *string)
{
    appendStringInfoString(json, before);
    if (string)
        escape_json(json, string_to_server(string));
    else
        appendStringInfoString(json, "null");
}

static void append_column(StringInfo json, const Column *column)
{
    static const char *const kinds[N_COLUMN_KINDS] = {
        [COLUMN_NUMBER] = "number",
        [COLUMN_VECTOR] = "vector",
        [COLUMN_INSTANT] = "instant",
        [COLUMN_CATEGORY] = "category",
        [COLUMN_CODE] = "number and category",
        [COLUMN_PROSE] = "prose",
        [COLUMN_PHRASE] = "prose and category",
        [COLUMN_TAGS] = "tags",
    };

    append_string(json, ": {\"becomes\": ", kinds[column->kind]);
    if (column->kind == COLUMN_VECTOR)
        appendStringInfo(json, ", \"length\": %d", column->n_numbers);
    if (column_has_levels(column))
        appendStringInfo(json, ", \"levels\": %d", column->levels.count);
    if (column_has_terms(column))
        appendStringInfo(json, ", \"terms\": %d", column->terms.count);
    appendStringInfoChar(json, '}');
}

SQL_FUNCTION(ens_describe)
{
    const Predictor *predictor = model_of_call(fcinfo)->predictor;
    const Schema *schema = &predictor->schema;
    const Label *label = &schema->label;
    StringInfoData json;

    initStringInfo(&json);
    append_string(&json, "{\"task\": ", label->n_classes > 0 ? "classification" : "regression");
    append_string(&json, ", \"label\": ", label->name);
    append_string(&json, ", \"recipe\": ", predictor->recipe);
    append_string(&json, ", \"positive_class\": ",
                  label->positive < 0 ? nullptr : label->classes[label->positive]);
    appendStringInfo(&json, ", \"rows\": %d, \"format\": %d, \"classes\": ", predictor->n_rows,
                     MODEL_FORMAT);
    for (int k = 0; k < label->n_classes; k++)
        append_string(&json, k == 0 ? "[" : ", ", label->classes[k]);
    appendStringInfoString(&json, label->n_classes > 0 ? "]" : "null");
    for (int k = 0; label->thresholds && k < label->n_classes; k++) {
        append_string(&json, k == 0 ? ", \"thresholds\": {" : ", ", label->classes[k]);
        appendStringInfo(&json, ": %.15g%s", label->thresholds[k],
                         k == label->n_classes - 1 ? "}" : "");
    }
    for (int i = 0; i < schema->n_columns; i++)
        append_string(&json, i == 0 ? ", \"features\": [" : ", ", schema->columns[i].name);
    for (int i = 0; i < schema->n_columns; i++) {
        append_string(&json, i == 0 ? "], \"columns\": {" : ", ", schema->columns[i].name);
        append_column(&json, &schema->columns[i]);
    }
    appendStringInfoString(&json, "}}");
    return DirectFunctionCall1(jsonb_in, CStringGetDatum(json.data));
}

SQL_FUNCTION(ens_memory)
{
    PG_RETURN_INT64((int64)arena_used(model_of_call(fcinfo)->arena));
}

SQL_FUNCTION(ens_learners)
{
    Bytes description = {arena_in_context(CurrentMemoryContext)};
    ResultRow row = {};

    InitMaterializedSRF(fcinfo, 0);
    for (const Learner *const *learner = all_learners; *learner; learner++) {
        for (const Parameter *parameter = (*learner)->parameters; parameter->name; parameter++) {
            description.length = 0;
            put_text(&description, "%s", parameter->description);
            if (parameter->type != PARAMETER_BOOLEAN && parameter->type != PARAMETER_RECIPE) {
                put_text(&description, " It takes ");
                parameter_print_range(parameter, &description);
                put_text(&description, ".");
            }
            row_add_text(&row, (*learner)->name);
            row_add_text(&row, parameter->name);
            row_add_text(&row, parameter_type_name(parameter));
            row_add_text(&row, parameter->default_value);
            row_add_text(&row, description.data);
            row_return(fcinfo, &row);
        }
    }
    return (Datum)0;
}
