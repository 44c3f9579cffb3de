#include "pg/weights.h"

#include "utils/builtins.h"

#include "base/sort.h"
#include "pg/classes.h"
#include "pg/parse.h"

static constexpr double LARGEST_WEIGHT = 1e100;

void require_weight_type(const ValueType *type, const char *name)
{
    if (type->notation > NOTATION_DURATION && type->form != FORM_TEXT)
        fail_sql(ERRCODE_DATATYPE_MISMATCH,
                 FORMAT("weight_col \"%s\" has type %s, but weights must be numbers", name,
                        string_to_engine(format_type_be(type->oid))),
                 nullptr, nullptr);
}

double read_weight(ValueType *type, Datum value, bool is_null, const char *name)
{
    double weight = NAN;

    if (!is_null) {
        Cell cell = cell_of_datum(type, value);

        if (cell.form != FORM_TEXT)
            weight = cell_number(&cell, &(Column){name, COLUMN_NUMBER, NOTATION_NUMBER});
        else if (cell.text.data && !parse_number(cell.text, NOTATION_NUMBER, &weight))
            fail(ERROR_DATA, "weight_col \"%s\" holds \"%.*s\", but weights must be numbers", name,
                 (int)Min(cell.text.length, 60), cell.text.data);
    }
    if (!(weight >= 0 && weight <= LARGEST_WEIGHT))
        fail_with(ERROR_DATA, nullptr,
                  "A weight must be zero or more. Rows of weight zero are left out.",
                  "weight_col \"%s\" is %s in a row", name,
                  isnan(weight) ? "NULL or NaN"
                  : weight < 0  ? "negative"
                                : "too large");
    return weight;
}

/* Each class gets the same total weight. Sums go in order of size, not in the scan's order. */
static void balance_classes(Table *table)
{
    uint64_t *keys = NEW(table->arena, uint64_t, table->n_rows);
    double *totals = NEW_ZEROED(table->arena, double, table->label.n_classes);

    for (int row = 0; row < table->n_rows; row++)
        keys[row] = table->weights ? key_of_double(table->weights[row]) : 0;

    int *order = sort_order(table->arena, keys, table->n_rows);

    for (int i = 0; i < table->n_rows; i++)
        totals[(int)table->labels[order[i]]] += table->weights ? table->weights[order[i]] : 1;
    for (int k = 0; k < table->label.n_classes; k++)
        table->class_weights[k] = 1 / Max(totals[k], 1 / LARGEST_WEIGHT);
    arena_release(table->arena, keys);
    arena_release(table->arena, order);
}

static void weigh_named_classes(const char *json, const ClassIndex *index, double *weights)
{
    Jsonb *object =
        DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(string_to_server(json))));
    JsonbIterator *iterator = JsonbIteratorInit(&object->root);
    JsonbValue item;
    int class = 0;

    for (int k = 0; k < index->label->n_classes; k++)
        weights[k] = 1;
    for (JsonbIteratorToken token;
         (token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE;) {
        if (token == WJB_KEY) {
            Cell key = cell_of_text(text_to_engine(item.val.string.val, item.val.string.len));

            class = class_require(index, &key, " in class_weight");
        } else if (token == WJB_VALUE) {
            weights[class] =
                item.type != jbvNumeric
                    ? NAN
                    : DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow,
                                                         NumericGetDatum(item.val.numeric)));
            if (!(weights[class] >= 1 / LARGEST_WEIGHT && weights[class] <= LARGEST_WEIGHT))
                fail(ERROR_ARGUMENT, "class_weight for \"%s\" must be a positive number",
                     index->label->classes[class]);
        }
    }
}

void apply_class_arguments(const Arguments *arguments, Table *table)
{
    Argument positive = argument(arguments, "positive_class");
    const char *weights = string_argument(arguments, "class_weight");
    Label *label = &table->label;

    if (!weights && !positive.is_given)
        return;
    if (label->n_classes == 0)
        fail(ERROR_ARGUMENT, "%s needs classes, and label \"%s\" is taken as a number",
             weights ? "class_weight" : "positive_class", label->name);

    ClassIndex index = class_index_new(table->arena, label);

    if (positive.is_given) {
        ValueType type;

        if (label->n_classes != 2)
            fail(ERROR_ARGUMENT, "positive_class needs two classes, and label \"%s\" has %d",
                 label->name, label->n_classes);
        value_type_init_scalar(&type, positive.type);

        Cell cell = cell_of_datum(&type, positive.value);

        label->positive = class_require(&index, &cell, " as positive_class");
    }
    if (!weights)
        return;
    table->class_weights = NEW(table->arena, double, label->n_classes);
    if (pg_strcasecmp(weights, "balanced") == 0 || strcmp(weights, "\"balanced\"") == 0)
        balance_classes(table);
    else if (weights[strspn(weights, " \t\r\n")] == '{')
        weigh_named_classes(weights, &index, table->class_weights);
    else
        fail_with(ERROR_ARGUMENT, nullptr,
                  "Pass 'balanced', or a JSON object such as '{\"yes\": 5}'.",
                  "invalid class_weight \"%.100s\"", weights);
}
