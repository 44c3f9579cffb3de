#include "pg/row_reader.h"

#include "catalog/pg_type.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "base/hash.h"
#include "base/sort.h"
#include "pg/labels.h"
#include "pg/parse.h"
#include "pg/weights.h"

static constexpr uint64_t NULL_HASH = 0x6a09e667f3bcc908;

/* Stored bytes will do unless they hold OIDs or text, which a dump and restore could change. */
static HashMethod hash_method(const ValueType *type)
{
    Oid base = getBaseType(type->oid);

    if (type->form == FORM_TEXT && !type->is_array)
        return HASH_TEXT;
    if (is_textual(type->notation) && base != UUIDOID && base != BYTEAOID)
        return HASH_PRINTED;
    if (get_typlen(base) == -1)
        return OidIsValid(get_element_type(base)) ? HASH_ARRAY : HASH_VARLENA;
    return type->is_by_value ? HASH_DATUM : HASH_FIXED;
}

static Field select_field(Source *source, int position, void (*init_type)(ValueType *, Oid))
{
    Field field = {-1};

    if (position >= 0) {
        field = (Field){source_select(source, position), column_name(source->descriptor, position)};
        init_type(&field.type, source_type(source, position));
        field.method = hash_method(&field.type);
    }
    return field;
}

/* Integers of any width hash alike. */
static uint64_t hash_of_types(const Field *fields, int count)
{
    uint64_t hash = 0;

    for (int i = 0; i < count; i++)
        hash =
            hash_combine(hash_combine(hash, fields[i].method), Max(fields[i].type.form, FORM_INT8));
    return hash;
}

static Identity identity_new(RowReader *reader, Novelty novelty, const int *key, int key_length)
{
    Identity identity = {novelty, novelty == NEW_BY_KEY ? key_length : 0,
                         palloc(sizeof(Field) * key_length)};

    for (int i = 0; i < identity.n_fields; i++)
        identity.fields[i] = select_field(reader->source, key[i], value_type_init_scalar);
    identity.types = novelty == NEW_BY_TIME ? Max(reader->time.type.notation, NOTATION_SINGLE)
                     : novelty == NEW_BY_FEATURES
                         ? hash_of_types(reader->features, reader->n_features)
                         : hash_of_types(identity.fields, identity.n_fields);
    return identity;
}

bool identity_of_lineage(RowReader *reader, const Lineage *lineage, Identity *identity)
{
    int *key = palloc(sizeof(int) * lineage->n_key_columns);

    for (int i = 0; i < lineage->n_key_columns; i++) {
        key[i] = readable_column(reader->source, lineage->key_columns[i]);
        if (key[i] < 0)
            return false;
    }
    *identity = identity_new(reader, lineage->novelty, key, lineage->n_key_columns);
    return identity->types == lineage->key_types;
}

/* In the table's own order, a scan of all columns needs no projection. */
static void select_in_order(Source *source, const Selection *selection)
{
    bool *is_read = palloc0(source->descriptor->natts);

    for (int i = 0; i < selection->n_features; i++)
        is_read[selection->features[i]] = true;
    for (int i = 0; i < selection->key_length; i++)
        is_read[selection->key[i]] = true;
    for (int position = 0; position < source->descriptor->natts; position++)
        if (is_read[position] || position == selection->label || position == selection->weight ||
            position == selection->group || position == selection->time)
            source_select(source, position);
}

RowReader *row_reader_new(Source *source, const Arguments *arguments)
{
    Selection selection = select_columns(source, arguments);
    RowReader *reader = palloc(sizeof *reader);
    const char *task = string_argument(arguments, "task");
    bool has_arrays = false;

    *reader =
        (RowReader){source, selection.n_features, palloc(sizeof(Field) * selection.n_features)};
    reader->must_regress = task && pg_strcasecmp(task, "regression") == 0;
    select_in_order(source, &selection);
    for (int i = 0; i < selection.n_features; i++) {
        reader->features[i] = select_field(source, selection.features[i], value_type_init);
        reader->features[i].is_categorical = selection.is_categorical[selection.features[i]];
        has_arrays |= reader->features[i].type.is_array;
    }
    reader->label = select_field(source, selection.label, value_type_init_scalar);
    reader->weight = select_field(source, selection.weight, value_type_init_scalar);
    reader->group = select_field(source, selection.group, value_type_init_scalar);
    reader->time = select_field(source, selection.time, value_type_init_scalar);
    if (reader->weight.place >= 0)
        require_weight_type(&reader->weight.type, reader->weight.name);
    reader->identity = identity_new(reader,
                                    selection.time >= 0        ? NEW_BY_TIME
                                    : selection.group >= 0     ? NEW_BY_GROUP
                                    : selection.key_length > 0 ? NEW_BY_KEY
                                                               : NEW_BY_FEATURES,
                                    selection.key, selection.key_length);
    reader->values = palloc(sizeof(Datum) * source->descriptor->natts);
    reader->numbers = palloc(sizeof(double) * (has_arrays ? MAX_INPUT_FEATURES : INSTANT_PARTS));
    return reader;
}

static uint64_t hash_of_array(ArrayType *array)
{
    int length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    uint64_t hash = hash_bytes(ARR_DATA_PTR(array), ARR_SIZE(array) - ARR_DATA_OFFSET(array));

    for (int i = 0; ARR_HASNULL(array) && i < length; i++)
        if (!(ARR_NULLBITMAP(array)[i / 8] >> i % 8 & 1))
            hash = hash_combine(hash, i);
    return hash;
}

static uint64_t hash_of_printed(const Field *field, Datum value)
{
    Oid output;
    bool is_varlena;

    if (field->type.is_array)
        getTypeOutputInfo(field->type.oid, &output, &is_varlena);

    int level = field->type.fixes_settings && field->type.is_array ? fix_output_settings() : 0;
    const char *printed = field->type.is_array ? OidOutputFunctionCall(output, value)
                                               : value_print((ValueType *)&field->type, value);

    if (level > 0)
        AtEOXact_GUC(true, level);
    printed = string_to_engine(printed);
    return hash_bytes(printed, strlen(printed));
}

/* Detoasts the value in place, so that it is fetched only once. */
static uint64_t hash_by_reference(const Field *field, Datum *value)
{
    if (field->method == HASH_FIXED)
        return hash_bytes(DatumGetPointer(*value), field->type.length);
    if (field->method == HASH_ARRAY) {
        *value = PointerGetDatum(DatumGetArrayTypeP(*value));
        return hash_of_array((ArrayType *)DatumGetPointer(*value));
    }
    if (field->method == HASH_PRINTED)
        return hash_of_printed(field, *value);

    const struct varlena *plain = PG_DETOAST_DATUM_PACKED(*value);
    Text bytes = {VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain)};

    *value = PointerGetDatum(plain);
    if (field->method == HASH_TEXT)
        bytes = text_to_engine(bytes.data, bytes.length);
    return hash_bytes(bytes.data, bytes.length);
}

static inline uint64_t hash_of_value(const Field *field, Datum *value, bool is_null)
{
    if (is_null)
        return NULL_HASH;
    if (field->method != HASH_DATUM)
        return hash_by_reference(field, value);

    /* What a short datum holds above its own bytes depends on how it was fetched. */
    return field->type.length == 8   ? DatumGetInt64(*value)
           : field->type.length == 4 ? DatumGetInt32(*value)
           : field->type.length == 2 ? DatumGetInt16(*value)
                                     : DatumGetUInt8(*value);
}

/* A sum of hashes, since a chain of them would wait on each multiply. */
static inline uint64_t hash_of_fields(const Field *fields, int count, Datum *values,
                                      const bool *nulls)
{
    uint64_t sum = 0;

    for (int i = 0; i < count; i++)
        sum += hash_combine(
            i, hash_of_value(&fields[i], &values[fields[i].place], nulls[fields[i].place]));
    return sum;
}

uint64_t identity_key(const Identity *identity, const TrainingRow *row)
{
    if (identity->novelty == NEW_BY_KEY)
        return hash_of_fields(identity->fields, identity->n_fields, (Datum *)row->values,
                              row->nulls);
    return row->group ? row->group : row->features_hash;
}

static uint64_t read_group(Field *field, Datum value, bool is_null)
{
    if (is_null)
        return 0;

    Cell cell = cell_of_datum(&field->type, value);
    Text key = cell_key(&cell, &(Column){field->name, COLUMN_CATEGORY, field->type.notation});

    return key.data ? hash_bytes(key.data, key.length) : 0;
}

static double read_time(Field *field, Datum value, bool is_null)
{
    Cell cell = is_null ? cell_of_text((Text){}) : cell_of_datum(&field->type, value);
    double time = NAN;

    if (cell.form != FORM_TEXT)
        time = cell_number(&cell, &(Column){field->name, COLUMN_NUMBER, cell.notation});
    else if (cell.text.data && !parse_number(cell.text, NOTATION_INSTANT, &time) &&
             !parse_number(cell.text, NOTATION_NUMBER, &time))
        fail(ERROR_DATA,
             "time_col \"%s\" holds \"%.*s\", which is neither a number nor an ISO 8601 date",
             field->name, (int)Min(cell.text.length, 60), cell.text.data);
    if (isnan(time))
        fail_with(ERROR_DATA, "A row without a time is neither past nor future.", nullptr,
                  "time_col \"%s\" is NULL in a row", field->name);
    return time + 0.0;
}

RowStatus row_read(RowReader *reader, const Datum *values, const bool *nulls, TrainingRow *row)
{
    Field *label = &reader->label, *weight = &reader->weight;
    Field *group = &reader->group, *time = &reader->time;

    if (label_is_missing(&label->type, values[label->place], nulls[label->place],
                         reader->must_regress))
        return ROW_UNLABELLED;
    *row = (TrainingRow){reader->values, nulls, 1};
    if (weight->place >= 0)
        row->weight =
            read_weight(&weight->type, values[weight->place], nulls[weight->place], weight->name);
    if (row->weight == 0)
        return ROW_WEIGHTLESS;
    if (group->place >= 0)
        row->group = read_group(group, values[group->place], nulls[group->place]);
    if (time->place >= 0)
        row->time = read_time(time, values[time->place], nulls[time->place]);

    memcpy(reader->values, values, sizeof(Datum) * reader->source->n_selected);
    row->features_hash =
        hash_of_fields(reader->features, reader->n_features, reader->values, nulls);
    row->label_hash = hash_of_fields(label, 1, reader->values, nulls);
    row->hash = hash_combine(row->features_hash, row->label_hash) +
                hash_combine(row->group, key_of_double(row->time));
    row->hash = hash_combine(row->hash, key_of_double(row->weight));
    return ROW_USABLE;
}
