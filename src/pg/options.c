#include "pg/options.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "base/syntax.h"

typedef enum { OPTION_STRING, OPTION_STRINGS, OPTION_WHOLE, OPTION_SCALAR, OPTION_JSON } OptionType;

static const struct {
    const char *name;
    OptionType type;
} known_options[] = {
    {"features", OPTION_STRINGS},
    {"exclude", OPTION_STRINGS},
    {"categorical", OPTION_STRINGS},
    {"task", OPTION_STRING},
    {"weight_col", OPTION_STRING},
    {"class_weight", OPTION_JSON},
    {"positive_class", OPTION_SCALAR},
    {"group_col", OPTION_STRING},
    {"time_col", OPTION_STRING},
    {"max_rows", OPTION_WHOLE},
    {"seed", OPTION_WHOLE},
};

Jsonb *jsonb_of_string(const char *json)
{
    return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(string_to_server(json))));
}

const char *string_of_jsonb(Jsonb *json)
{
    return string_to_engine(JsonbToCString(nullptr, &json->root, (int)VARSIZE(json)));
}

static int find_option(const char *name)
{
    Suggestion suggestion = {name};

    for (int i = 0; i < COUNT_OF(known_options); i++) {
        if (strcmp(known_options[i].name, name) == 0)
            return i;
        if (strlen(name) < NAMEDATALEN)
            suggestion_consider(&suggestion, known_options[i].name);
    }
    fail_with(ERROR_ARGUMENT, nullptr,
              suggestion.nearest ? FORMAT("Did you mean \"%s\"?", suggestion.nearest)
                                 : "The options are the optional arguments of ens_fit.",
              "unknown option \"%.100s\"", name);
}

static Datum text_of_json(const JsonbValue *string)
{
    return PointerGetDatum(
        cstring_to_text_with_len(string->val.string.val, string->val.string.len));
}

static Argument read_strings(JsonbValue *value)
{
    if (value->type != jbvBinary || !JsonContainerIsArray(value->val.binary.data))
        return (Argument){};

    int count = (int)JsonContainerSize(value->val.binary.data);
    Datum *elements = palloc(sizeof(Datum) * count);

    for (int i = 0; i < count; i++) {
        const JsonbValue *element = getIthJsonbValueFromContainer(value->val.binary.data, i);

        if (element->type != jbvString)
            return (Argument){};
        elements[i] = text_of_json(element);
    }
    return (Argument){
        true, PointerGetDatum(construct_array(elements, count, TEXTOID, -1, false, TYPALIGN_INT)),
        TEXTARRAYOID};
}

static Argument read_whole(Datum number)
{
    Datum whole = DirectFunctionCall1(numeric_int8, number);

    return (Argument){DatumGetBool(DirectFunctionCall2(numeric_eq, number,
                                                       DirectFunctionCall1(int8_numeric, whole))),
                      whole, INT8OID};
}

/* Not given if the value has the wrong type. */
static Argument read_option(OptionType type, JsonbValue *value)
{
    if (type == OPTION_STRINGS)
        return read_strings(value);
    if (value->type == jbvString && type != OPTION_WHOLE)
        return (Argument){true, text_of_json(value), TEXTOID};
    if (value->type == jbvNumeric && type == OPTION_WHOLE)
        return read_whole(NumericGetDatum(value->val.numeric));
    if (value->type == jbvNumeric && type == OPTION_SCALAR)
        return (Argument){true, NumericGetDatum(value->val.numeric), NUMERICOID};
    if (value->type == jbvBool && type == OPTION_SCALAR)
        return (Argument){true, BoolGetDatum(value->val.boolean), BOOLOID};
    if (value->type == jbvBinary && type == OPTION_JSON)
        return (Argument){true, JsonbPGetDatum(JsonbValueToJsonb(value)), JSONBOID};
    return (Argument){};
}

Arguments arguments_of_options(Jsonb *options)
{
    static const char *const expected[] = {
        [OPTION_STRING] = "a string",
        [OPTION_STRINGS] = "an array of strings",
        [OPTION_WHOLE] = "a whole number",
        [OPTION_SCALAR] = "a class",
        [OPTION_JSON] = "\"balanced\" or an object",
    };
    Arguments arguments =
        arguments_with(&(Arguments){}, "seed", (Argument){true, Int64GetDatum(0), INT8OID});
    JsonbValue key, value;

    if (!options)
        return arguments;
    if (!JB_ROOT_IS_OBJECT(options))
        fail(ERROR_ARGUMENT, "options must be a JSON object");

    JsonbIterator *iterator = JsonbIteratorInit(&options->root);

    JsonbIteratorNext(&iterator, &key, true);
    while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY) {
        int i = find_option(string_to_engine(pnstrdup(key.val.string.val, key.val.string.len)));

        JsonbIteratorNext(&iterator, &value, true);
        if (value.type == jbvNull)
            continue;

        Argument given = read_option(known_options[i].type, &value);

        if (!given.is_given)
            fail(ERROR_ARGUMENT, "option \"%s\" must be %s", known_options[i].name,
                 expected[known_options[i].type]);
        arguments = arguments_with(&arguments, known_options[i].name, given);
    }
    return arguments;
}

static void append_string(StringInfo json, const char *name, const char *string)
{
    if (string) {
        appendStringInfo(json, ", \"%s\": ", name);
        escape_json(json, string);
    }
}

static void append_class_weights(StringInfo json, const Table *table)
{
    appendStringInfoString(json, ", \"class_weight\": {");
    for (int k = 0, count = 0; k < table->label.n_classes; k++) {
        if (table->class_weights[k] != 1) {
            appendStringInfoString(json, count++ > 0 ? ", " : "");
            escape_json(json, table->label.classes[k]);
            appendStringInfo(json, ": %s", double_to_shortest_decimal(table->class_weights[k]));
        }
    }
    appendStringInfoChar(json, '}');
}

const char *options_of_fit(const Arguments *arguments, const RowReader *reader, const Table *table)
{
    const Label *label = &table->label;
    const char *class_weight = string_argument(arguments, "class_weight");
    Argument max_rows = argument(arguments, "max_rows");
    StringInfoData json;
    int n_categorical = 0;

    initStringInfo(&json);
    appendStringInfo(&json, "{\"seed\": " INT64_FORMAT,
                     DatumGetInt64(required_argument(arguments, "seed")));
    if (max_rows.is_given)
        appendStringInfo(&json, ", \"max_rows\": " INT64_FORMAT, DatumGetInt64(max_rows.value));
    for (int i = 0; i < reader->n_features; i++) {
        if (reader->features[i].is_categorical) {
            appendStringInfoString(&json, n_categorical++ > 0 ? ", " : ", \"categorical\": [");
            escape_json(&json, reader->features[i].name);
        }
    }
    appendStringInfoString(&json, n_categorical > 0 ? "]" : "");
    append_string(&json, "weight_col", reader->weight.name);
    append_string(&json, "group_col", reader->group.name);
    append_string(&json, "time_col", reader->time.name);
    if (argument(arguments, "positive_class").is_given && label->positive >= 0)
        append_string(&json, "positive_class", label->classes[label->positive]);
    if (class_weight && strchr(class_weight, '{'))
        append_class_weights(&json, table);
    else if (class_weight)
        append_string(&json, "class_weight", "balanced");
    appendStringInfoChar(&json, '}');
    return json.data;
}
