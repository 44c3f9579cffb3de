#include "pg/binding.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "pg/source.h"

typedef enum { INPUT_ROW, INPUT_JSONB, INPUT_JSON_TEXT, INPUT_ARRAY } InputKind;

typedef struct BoundColumn {
    int position;
    Form plain;
    double *numbers;
} BoundColumn;

/* Lasts as long as rows keep their type. Models may come and go. */
typedef struct RowLayout {
    Oid type;
    int32 typmod;
    const TypeCacheEntry *named_type; /* which ALTER can change; NULL for a record */
    uint64 version;
    TupleDesc descriptor;
    Datum *values;
    bool *nulls;
    ValueType **types; /* by position; NULL until a model needs it */
    const char **names;

    uint64 model_serial;
    BoundColumn *bound; /* by the model's column */
} RowLayout;

struct Binding {
    InputKind kind;
    ValueType type;
    MemoryContext layout_context;
    RowLayout *layout;
    Jsonb *object; /* the last one read */
};

Binding *binding_new(Oid type)
{
    Binding *binding = palloc0(sizeof *binding);
    Oid base = getBaseType(type);

    if (type_is_rowtype(type)) {
        binding->layout_context =
            AllocSetContextCreate(CurrentMemoryContext, "ensemble binding", ALLOCSET_DEFAULT_SIZES);
        return binding;
    }
    value_type_init(&binding->type, type);
    if (base == JSONBOID)
        binding->kind = INPUT_JSONB;
    else if (base == JSONOID || base == UNKNOWNOID || base == TEXTOID)
        binding->kind = INPUT_JSON_TEXT;
    else if (binding->type.is_array && binding->type.notation <= NOTATION_MONEY)
        binding->kind = INPUT_ARRAY;
    else
        fail_sql(
            ERRCODE_DATATYPE_MISMATCH,
            FORMAT("input has type %s, but must be a row, a JSON object or an array of numbers",
                   string_to_engine(format_type_be(type))),
            nullptr, "Pass the table's alias, as in SELECT ens_predict(model, t) FROM t.");
    return binding;
}

static RowLayout *layout_new(Oid type, int32 typmod)
{
    RowLayout *layout = palloc(sizeof *layout);
    TupleDesc descriptor = lookup_rowtype_tupdesc_copy(type, typmod);
    size_t room = descriptor->natts + 1;

    *layout = (RowLayout){type, typmod,
                          type == RECORDOID ? nullptr : lookup_type_cache(type, TYPECACHE_TUPDESC)};
    layout->version = layout->named_type ? layout->named_type->tupDesc_identifier : 0;
    layout->descriptor = descriptor;
    layout->values = palloc(sizeof(Datum) * room);
    layout->nulls = palloc(room);
    layout->types = palloc0(sizeof(ValueType *) * room);
    layout->names = palloc0(sizeof(char *) * room);
    layout->bound = palloc0(sizeof(BoundColumn) * room);
    return layout;
}

static int bind_column(Binding *binding, const Column *column, int last_position)
{
    RowLayout *layout = binding->layout;
    int position = last_position;

    if (!layout->names[position] || strcmp(layout->names[position], column->name) != 0)
        position = find_column(layout->descriptor, column->name, "row", "which the model needs");
    if (!layout->names[position]) {
        MemoryContext outer = MemoryContextSwitchTo(binding->layout_context);

        layout->types[position] = palloc(sizeof(ValueType));
        value_type_init(layout->types[position],
                        TupleDescAttr(layout->descriptor, position)->atttypid);
        layout->names[position] = column_name(layout->descriptor, position);
        MemoryContextSwitchTo(outer);
    }
    require_convertible(layout->types[position], column);
    return position;
}

static void bind_row(Binding *binding, const CachedModel *model, HeapTupleHeader row)
{
    const Schema *schema = &model->predictor->schema;
    RowLayout *layout = binding->layout;

    if (!layout || layout->type != HeapTupleHeaderGetTypeId(row) ||
        layout->typmod != HeapTupleHeaderGetTypMod(row) ||
        (layout->named_type && layout->named_type->tupDesc_identifier != layout->version)) {
        MemoryContext outer = MemoryContextSwitchTo(binding->layout_context);

        binding->layout = nullptr;
        MemoryContextReset(binding->layout_context);
        binding->layout = layout =
            layout_new(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));
        MemoryContextSwitchTo(outer);
    }
    if (layout->model_serial != model->serial) {
        layout->model_serial = 0;
        for (int i = 0; i < schema->n_columns; i++) {
            require(i <= layout->descriptor->natts, "A column is named twice");

            const Column *column = &schema->columns[i];
            int position = bind_column(binding, column, layout->bound[i].position);

            layout->bound[i] = (BoundColumn){position, plain_form(layout->types[position], column),
                                             model->predictor->input.numbers + column->first_slot};
        }
        layout->model_serial = model->serial;
    }
}

static void read_row(Binding *binding, const CachedModel *model, HeapTupleHeader row)
{
    const Schema *schema = &model->predictor->schema;
    const Input *input = &model->predictor->input;
    HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(row), .t_data = row};

    bind_row(binding, model, row);

    const RowLayout layout = *binding->layout;

    heap_deform_tuple(&tuple, layout.descriptor, layout.values, layout.nulls);
    for (int i = 0, count = schema->n_columns; i < count; i++) {
        BoundColumn bound = layout.bound[i];

        read_datum(layout.types[bound.position], bound.plain, layout.values[bound.position],
                   layout.nulls[bound.position], &schema->columns[i], bound.numbers,
                   &input->texts[i]);
    }
}

/* All of the model's features as one vector. */
static Column column_of_all_numbers(const Schema *schema, int length)
{
    for (const Column *c = schema->columns; c < schema->columns + schema->n_columns; c++)
        if (c->kind != COLUMN_NUMBER && c->kind != COLUMN_VECTOR)
            fail_sql(ERRCODE_DATATYPE_MISMATCH,
                     FORMAT("an array cannot be this model's input, since its column \"%s\" is not "
                            "just a number",
                            c->name),
                     nullptr, "Pass a row or a JSON object.");
    if (length != schema->n_features)
        fail_sql(ERRCODE_ARRAY_SUBSCRIPT_ERROR,
                 FORMAT("input has %d numbers, but the model needs %d", length, schema->n_features),
                 nullptr, "ens_describe() lists the features in order.");
    return (Column){"input", COLUMN_VECTOR, NOTATION_NUMBER, .n_numbers = length};
}

static void round_singles(const Schema *schema, double *numbers)
{
    for (const Column *c = schema->columns; c < schema->columns + schema->n_columns; c++)
        for (int i = 0; c->notation == NOTATION_SINGLE && i < c->n_numbers; i++)
            numbers[c->first_slot + i] = (float)numbers[c->first_slot + i];
}

static void read_numbers(Binding *binding, const Predictor *predictor, Datum value)
{
    ArrayType *array = array_of_datum(&binding->type, value);
    Column all =
        column_of_all_numbers(&predictor->schema, ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)));

    read_array(&binding->type, array, &all, predictor->input.numbers, predictor->input.texts);
    round_singles(&predictor->schema, predictor->input.numbers);
}

static bool read_object(const Predictor *predictor, Jsonb *object)
{
    const Schema *schema = &predictor->schema;
    JsonbValue value;

    if (JB_ROOT_IS_SCALAR(object) && JsonbExtractScalar(&object->root, &value) &&
        value.type == jbvNull)
        return false;
    if (!JB_ROOT_IS_OBJECT(object))
        fail_sql(ERRCODE_DATATYPE_MISMATCH, "JSON input must be an object", nullptr, nullptr);
    for (int i = 0; i < schema->n_columns; i++) {
        const Column *column = &schema->columns[i];
        const char *key = string_to_server(column->name);

        if (!getKeyJsonValueFromContainer(&object->root, key, (int)strlen(key), &value))
            fail_sql(ERRCODE_UNDEFINED_COLUMN,
                     FORMAT("JSON object has no key \"%s\", which the model needs", column->name),
                     nullptr, "Give the key a value of null if it is unknown.");
        read_json(&value, column, predictor->input.numbers + column->first_slot,
                  &predictor->input.texts[i]);
    }
    return true;
}

bool binding_read(Binding *binding, const CachedModel *model, Datum value)
{
    if (binding->kind == INPUT_ROW) {
        read_row(binding, model, DatumGetHeapTupleHeader(value));
        return true;
    }
    if (binding->kind == INPUT_ARRAY) {
        read_numbers(binding, model->predictor, value);
        return true;
    }
    if (binding->kind == INPUT_JSON_TEXT)
        value = DirectFunctionCall1(jsonb_in, CStringGetDatum(value_print(&binding->type, value)));
    binding->object = DatumGetJsonbP(value);
    return read_object(model->predictor, binding->object);
}

static const char *print_json(Jsonb *object, const Column *column)
{
    Datum key = CStringGetTextDatum(string_to_server(column->name));
    bool is_null;
    Datum value = jsonb_get_element(object, &key, 1, &is_null, true);

    return is_null ? nullptr : string_to_engine(TextDatumGetCString(value));
}

static const char *print_numbers(const double *numbers, const Column *column)
{
    StringInfoData text;

    if (column->kind == COLUMN_NUMBER && isnan(*numbers))
        return nullptr;
    initStringInfo(&text);
    for (int i = 0; i < column->n_numbers; i++)
        appendStringInfo(&text, "%s%s", i > 0 ? "," : "",
                         isnan(numbers[i]) ? "NULL"
                         : column->notation == NOTATION_SINGLE
                             ? float_to_shortest_decimal((float)numbers[i])
                             : double_to_shortest_decimal(numbers[i]));
    return column->kind == COLUMN_VECTOR ? psprintf("{%s}", text.data) : text.data;
}

const char *binding_print(Binding *binding, const CachedModel *model, int index)
{
    const Column *column = &model->predictor->schema.columns[index];

    if (binding->kind == INPUT_ARRAY)
        return print_numbers(model->predictor->input.numbers + column->first_slot, column);
    if (binding->kind != INPUT_ROW)
        return print_json(binding->object, column);

    const RowLayout *layout = binding->layout;
    int position = layout->bound[index].position;
    Oid output;
    bool is_varlena;

    if (layout->nulls[position])
        return nullptr;
    if (!layout->types[position]->is_array)
        return string_to_engine(value_print(layout->types[position], layout->values[position]));
    getTypeOutputInfo(layout->types[position]->oid, &output, &is_varlena);
    return string_to_engine(OidOutputFunctionCall(output, layout->values[position]));
}
