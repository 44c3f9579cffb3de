#include "pg/training_scan.h"

#include "utils/builtins.h"

#include "analyze/leak.h"
#include "base/hash.h"
#include "pg/infer.h"
#include "pg/labels.h"
#include "pg/parse.h"
#include "pg/selection.h"
#include "pg/weights.h"

/* A column of the scan. */
typedef struct Field {
    int place; /* -1 for an optional one that is not given */
    const char *name;
    ValueType type;
} Field;

typedef struct TrainingScan {
    Table table;
    Field *features, weight, group, time;
    int label_place;
    LabelScan label;
    Bytes weights, groups, times;
    double *numbers;
    int64 n_unlabelled;
} TrainingScan;

typedef struct Building {
    Arena *arena;
    Table *table;
    uint64_t seed;
    Dataset *data;
    bool *leaks;
} Building;

uint64_t seed_argument(const Arguments *arguments)
{
    return hash_scramble(DatumGetInt64(required_argument(arguments, "seed")) + 1);
}

static Field select_field(Source *source, int position, void (*init_type)(ValueType *, Oid))
{
    Field field = {-1};

    if (position >= 0) {
        field = (Field){source_select(source, position), column_name(source->descriptor, position)};
        init_type(&field.type, source_type(source, position));
    }
    return field;
}

/* The first array gives the length, and the rows before it were NULL. */
static void set_vector_length(TrainingScan *scan, RawColumn *raw, Field *field, Datum value)
{
    ArrayType *array = array_of_datum(&field->type, value);
    int length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    Text unused;

    if (length == 0 || length > MAX_INPUT_FEATURES)
        fail_with(
            length == 0 ? ERROR_DATA : ERROR_LIMIT, NULL,
            "Each element is a feature. To train on sets of ids, name the column in categorical.",
            "column \"%s\" holds an array of %d numbers, and must hold from 1 to %d", field->name,
            length, MAX_INPUT_FEATURES);
    raw->column.n_numbers = length;
    read_null(&raw->column, scan->numbers, &unused);
    for (int row = 0; row < scan->table.n_rows; row++)
        raw_add_numbers(raw, scan->numbers, length);
}

static void add_features(TrainingScan *scan, const Datum *values, const bool *nulls)
{
    for (int i = 0; i < scan->table.n_columns; i++) {
        RawColumn *raw = &scan->table.columns[i];
        Field *field = &scan->features[i];
        Text text;

        if (raw->column.kind == COLUMN_VECTOR && raw->column.n_numbers == 0 && !nulls[field->place])
            set_vector_length(scan, raw, field, values[field->place]);
        read_datum(&field->type, values[field->place], nulls[field->place], &raw->column,
                   scan->numbers, &text);
        if (raw->column.n_numbers == 1)
            raw_add_number(raw, scan->numbers[0]);
        else if (raw->column.n_numbers > 0)
            raw_add_numbers(raw, scan->numbers, raw->column.n_numbers);
        else if (raw->column.kind != COLUMN_VECTOR)
            raw_add_text(raw, text);
    }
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
    Cell cell = is_null ? cell_of_text((Text){0}) : cell_of_datum(&field->type, value);
    double time = NAN;

    if (cell.form != FORM_TEXT)
        time = cell_number(&cell, &(Column){field->name, COLUMN_NUMBER, cell.notation});
    else if (cell.text.data && !parse_number(cell.text, NOTATION_INSTANT, &time) &&
             !parse_number(cell.text, NOTATION_NUMBER, &time))
        fail(ERROR_DATA,
             "time_col \"%s\" holds \"%.*s\", which is neither a number nor an ISO 8601 date",
             field->name, (int)Min(cell.text.length, 60), cell.text.data);
    if (isnan(time))
        fail_with(ERROR_DATA, "A row without a time is neither past nor future.", NULL,
                  "time_col \"%s\" is NULL in a row", field->name);
    return time;
}

static void add_row(void *context, const Datum *values, const bool *nulls)
{
    TrainingScan *scan = context;
    Field *weight = &scan->weight, *group = &scan->group, *time = &scan->time;

    if (label_is_missing(&scan->label, values[scan->label_place], nulls[scan->label_place])) {
        scan->n_unlabelled++;
        return;
    }
    if (weight->place >= 0) {
        double value =
            read_weight(&weight->type, values[weight->place], nulls[weight->place], weight->name);

        if (value == 0)
            return;
        PUT(&scan->weights, double, value);
    }
    if (scan->table.n_rows == MAX_ROWS)
        fail(ERROR_LIMIT, "the source has more than %d rows", MAX_ROWS);
    if (group->place >= 0)
        PUT(&scan->groups, uint64_t, read_group(group, values[group->place], nulls[group->place]));
    if (time->place >= 0)
        PUT(&scan->times, double, read_time(time, values[time->place], nulls[time->place]));
    label_scan_add(&scan->label, values[scan->label_place]);
    add_features(scan, values, nulls);
    scan->table.n_rows++;
}

static void start_scan(TrainingScan *scan, Arena *arena, Source *source, const Selection *selection)
{
    Arena *scratch = arena_child(arena);
    int n_features = selection->n_features;

    *scan = (TrainingScan){{scratch, 0, n_features, NEW(scratch, RawColumn, n_features)},
                           NEW(scratch, Field, n_features),
                           .weights = {scratch},
                           .groups = {scratch},
                           .times = {scratch},
                           .numbers = NEW(scratch, double, MAX_INPUT_FEATURES)};

    /* In the table's own order, a scan of all columns needs no projection. */
    for (int position = 0; position < source->descriptor->natts; position++) {
        bool is_read = position == selection->label;

        for (int i = 0; i < n_features; i++)
            is_read |= selection->features[i] == position;
        if (is_read)
            source_select(source, position);
    }
    for (int i = 0; i < n_features; i++) {
        Field *field = &scan->features[i];

        *field = select_field(source, selection->features[i], value_type_init);
        scan->table.columns[i] = raw_column_new(
            scratch, column_for_type(field->name, &field->type,
                                     selection->is_categorical[selection->features[i]]));
    }
    scan->label_place = source_select(source, selection->label);
    label_scan_init(&scan->label, scratch, column_name(source->descriptor, selection->label),
                    source_type(source, selection->label));
    scan->weight = select_field(source, selection->weight, value_type_init_scalar);
    scan->group = select_field(source, selection->group, value_type_init_scalar);
    scan->time = select_field(source, selection->time, value_type_init_scalar);
    if (scan->weight.place >= 0)
        require_weight_type(&scan->weight.type, scan->weight.name);
}

static void finish_table(TrainingScan *scan, Arena *arena, const Arguments *arguments,
                         const Selection *selection, const char *source_name)
{
    Table *table = &scan->table;

    if (table->n_rows == 0)
        fail_with(ERROR_DATA,
                  scan->n_unlabelled > 0    ? "The label is NULL in every row that could be used."
                  : scan->weight.place >= 0 ? "Rows of weight zero are left out."
                                            : NULL,
                  NULL, "%s has no rows to train on", source_name);
    if (scan->n_unlabelled > 0)
        notice(FORMAT("skipped %lld row%s whose label is NULL", (long long)scan->n_unlabelled,
                      scan->n_unlabelled == 1 ? "" : "s"));
    table->weights = (double *)scan->weights.data;
    table->groups = (uint64_t *)scan->groups.data;
    table->times = (double *)scan->times.data;
    label_scan_finish(&scan->label, arguments, arena, table);
    apply_class_arguments(arguments, table);
    for (int i = 0; i < table->n_columns; i++) {
        RawColumn *raw = &table->columns[i];

        if (raw->column.kind != COLUMN_CATEGORY ||
            selection->is_categorical[selection->features[i]])
            continue;
        if (raw->column.was_text)
            infer_text_column(raw, table->n_rows);
        else if (raw->column.notation == NOTATION_CASELESS)
            raw->column.kind = raw_text_kind(raw);
    }
}

static void build_dataset(void *context)
{
    Building *building = context;

    building->data = dataset_build(building->arena, building->table, building->seed);
    arena_destroy(building->table->arena);
    building->leaks = find_leaks(building->arena, building->data);
}

static void check_task(const Arguments *arguments)
{
    const char *task = string_argument(arguments, "task");

    if (task && pg_strcasecmp(task, "classification") != 0 &&
        pg_strcasecmp(task, "regression") != 0)
        fail_with(ERROR_ARGUMENT, NULL, "It must be 'classification' or 'regression'.",
                  "invalid task \"%.100s\"", task);
}

Dataset *scan_dataset(Arena *arena, const Arguments *arguments)
{
    TrainingScan scan;
    Building building = {arena, &scan.table, seed_argument(arguments)};

    check_task(arguments);

    Source source = source_open(DatumGetObjectId(required_argument(arguments, "source")));
    Selection selection = select_columns(&source, arguments);

    start_scan(&scan, arena, &source, &selection);
    source_scan(&source, add_row, &scan);
    finish_table(&scan, arena, arguments, &selection, source.name);
    run_on_workers(arena, build_dataset, &building);
    for (int i = 0; i < selection.n_features; i++)
        if (building.leaks[i])
            report(WARNING, ERRCODE_WARNING,
                   FORMAT("column \"%s\" alone predicts the label almost perfectly",
                          building.data->schema.columns[i].name),
                   NULL, "If its value is not known before the label is, name it in exclude.");
    return building.data;
}
