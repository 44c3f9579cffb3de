#include "pg/training_scan.h"

#include "utils/datum.h"

#include "analyze/leak.h"
#include "base/hash.h"
#include "base/progress.h"
#include "pg/infer.h"
#include "pg/options.h"
#include "pg/weights.h"

enum { MEASURED_ROWS = 100 };

typedef struct Building {
    TrainingScan *scan;
    uint64_t seed;
    Dataset *data;
    bool *leaks;
} Building;

uint64_t seed_argument(const Arguments *arguments)
{
    return hash_scramble(DatumGetInt64(required_argument(arguments, "seed")) + 1);
}

void training_run(const Training *training, void (*body)(void *context), void *context)
{
    (training->run ? training->run : run_on_workers)(training->arena, body, context);
}

static LabelForecast forecast_label(const Arguments *arguments, const Field *label)
{
    const char *task = string_argument(arguments, "task");

    if (!task)
        return is_textual(label->type.notation) ? LABEL_CLASSES : LABEL_EITHER;
    if (pg_strcasecmp(task, "classification") != 0 && pg_strcasecmp(task, "regression") != 0)
        fail_with(ERROR_ARGUMENT, nullptr, "It must be 'classification' or 'regression'.",
                  "invalid task \"%.100s\"", task);
    return pg_strcasecmp(task, "regression") == 0 ? LABEL_NUMBER : LABEL_CLASSES;
}

void training_scan_start(TrainingScan *scan, Training *training, RowReader *reader)
{
    LabelForecast forecast = forecast_label(&training->arguments, &reader->label);
    Argument max_rows = argument(&training->arguments, "max_rows");
    uint64_t seed = seed_argument(&training->arguments);
    Arena *scratch = arena_child(training->arena);

    *scan = (TrainingScan){
        training,
        reader,
        {scratch, 0, reader->n_features, NEW(scratch, RawColumn, reader->n_features)},
        .weights = {scratch},
        .groups = {scratch},
        .times = {scratch},
        .max_rows = max_rows.is_given ? DatumGetInt64(max_rows.value) : INT64_MAX,
        .lineage.latest_time = -INFINITY,
        .keys = {{scratch}}};
    for (int i = 0; i < reader->n_features; i++) {
        const Field *field = &reader->features[i];

        scan->table.columns[i] = raw_column_new(
            scratch, column_for_type(field->name, &field->type, field->is_categorical));
    }
    label_scan_init(&scan->label, scratch, reader->label.name, reader->label.type.oid);
    if (!max_rows.is_given)
        return;
    if (scan->max_rows < 1)
        fail(ERROR_ARGUMENT, "max_rows must be at least 1");
    scan->sampler =
        sampler_new(training->arena, reader, (int)Min(scan->max_rows, MAX_ROWS), forecast, seed);
}

/* The first array gives the length, and the rows before it were NULL. */
static void set_vector_length(TrainingScan *scan, RawColumn *raw, Field *field, Datum value)
{
    ArrayType *array = array_of_datum(&field->type, value);
    int length = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    Text unused;

    if (length == 0 || length > MAX_INPUT_FEATURES)
        fail_with(
            length == 0 ? ERROR_DATA : ERROR_LIMIT, nullptr,
            "Each element is a feature. To train on sets of ids, name the column in categorical.",
            "column \"%s\" holds an array of %d numbers, and must hold from 1 to %d", field->name,
            length, MAX_INPUT_FEATURES);
    raw->column.n_numbers = length;
    read_null(&raw->column, scan->reader->numbers, &unused);
    for (int row = 0; row < scan->table.n_rows; row++)
        raw_add_numbers(raw, scan->reader->numbers, length);
}

static void add_features(TrainingScan *scan, const Datum *values, const bool *nulls)
{
    double *numbers = scan->reader->numbers;

    for (int i = 0; i < scan->table.n_columns; i++) {
        RawColumn *raw = &scan->table.columns[i];
        Field *field = &scan->reader->features[i];
        Text text = {};

        if (raw->column.kind == COLUMN_VECTOR && raw->column.n_numbers == 0 && !nulls[field->place])
            set_vector_length(scan, raw, field, values[field->place]);
        read_datum(&field->type, plain_form(&field->type, &raw->column), values[field->place],
                   nulls[field->place], &raw->column, numbers, &text);
        if (raw->column.n_numbers == 1)
            raw_add_number(raw, numbers[0]);
        else if (raw->column.n_numbers > 0)
            raw_add_numbers(raw, numbers, raw->column.n_numbers);
        else if (raw->column.kind != COLUMN_VECTOR)
            raw_add_text(raw, text);
    }
}

static void keep_row(void *context, const TrainingRow *row)
{
    TrainingScan *scan = context;
    const RowReader *reader = scan->reader;

    if (scan->table.n_rows == MAX_ROWS)
        fail_with(ERROR_LIMIT, nullptr, "Pass max_rows to train on a sample.",
                  "the source has more than %d rows", MAX_ROWS);
    if (reader->weight.place >= 0 || scan->sampler)
        PUT(&scan->weights, double, row->weight);
    if (reader->group.place >= 0)
        PUT(&scan->groups, uint64_t, row->group);
    if (reader->time.place >= 0)
        PUT(&scan->times, double, row->time);
    label_scan_add(&scan->label, row->values[reader->label.place]);
    add_features(scan, row->values, row->nulls);
    scan->table.n_rows++;
}

static void measure_row(TrainingScan *scan, const TrainingRow *row)
{
    const RowReader *reader = scan->reader;

    for (const Field *f = reader->features; f < reader->features + reader->n_features; f++) {
        int length = f->type.is_array ? -1 : f->type.length;

        if (!row->nulls[f->place])
            scan->measured_bytes += (double)datumGetSize(row->values[f->place], false, length);
        scan->measured_bytes += sizeof(float);
    }
}

double training_scan_row_width(const TrainingScan *scan)
{
    return scan->measured_bytes / (double)Min(scan->lineage.n_rows, MEASURED_ROWS);
}

int training_scan_outputs(const TrainingScan *scan)
{
    if (scan->n_outputs > 0)
        return scan->n_outputs;

    int n_values =
        scan->sampler ? sampler_classes(scan->sampler) : strings_count(&scan->label.spellings);
    bool are_classes =
        n_values <= MAX_GUESSED_CLASSES ||
        forecast_label(&scan->training->arguments, &scan->reader->label) == LABEL_CLASSES;

    return are_classes ? CLAMP(n_values, 1, MAX_CLASSES) : 1;
}

void training_scan_add(void *context, const Datum *values, const bool *nulls)
{
    TrainingScan *scan = context;
    const Identity *identity = &scan->reader->identity;
    TrainingRow row;
    RowStatus status = row_read(scan->reader, values, nulls, &row);

    scan->n_unlabelled += status == ROW_UNLABELLED;
    if (status != ROW_USABLE)
        return;
    if (scan->lineage.n_rows++ < MEASURED_ROWS)
        measure_row(scan, &row);
    scan->lineage.rows_hash += row.hash;
    if (identity->novelty == NEW_BY_TIME)
        scan->lineage.latest_time = Max(scan->lineage.latest_time, row.time);
    else
        covered_keys_add(&scan->keys, identity_key(identity, &row));
    if (scan->sampler)
        sampler_add(scan->sampler, &row);
    else
        keep_row(scan, &row);
}

void training_scan_abandon(TrainingScan *scan)
{
    if (scan->sampler)
        sampler_destroy(scan->sampler);
    scan->sampler = nullptr;
}

void settle_label(LabelScan *label, const Arguments *arguments, Arena *arena, Table *table)
{
    label_scan_finish(label, arguments, arena, table);
    apply_class_arguments(arguments, table);
}

static void finish_label(TrainingScan *scan)
{
    const Training *training = scan->training;
    Arguments arguments = training->arguments;

    /* The few values of a small sample must not pass for classes if the table has many. */
    if (scan->sampler && !sampler_draw(scan->sampler, keep_row, scan) &&
        strings_count(&scan->label.spellings) <= MAX_GUESSED_CLASSES)
        arguments = arguments_with_string(&arguments, "task", "regression");
    training_scan_abandon(scan);
    scan->table.weights = (double *)scan->weights.data;
    scan->table.groups = (uint64_t *)scan->groups.data;
    scan->table.times = (double *)scan->times.data;
    (training->settle_label ? training->settle_label : settle_label)(&scan->label, &arguments,
                                                                     training->arena, &scan->table);
}

static void finish_columns(TrainingScan *scan)
{
    for (int i = 0; i < scan->table.n_columns; i++) {
        RawColumn *raw = &scan->table.columns[i];

        if (raw->column.kind != COLUMN_CATEGORY || scan->reader->features[i].is_categorical)
            continue;
        if (raw->column.was_text)
            infer_column(raw, &scan->table, scan->training->is_quiet);
        else if (raw->column.notation == NOTATION_CASELESS)
            raw->column.kind = raw_text_kind(raw);
    }
}

static void finish_lineage(TrainingScan *scan)
{
    const Identity *identity = &scan->reader->identity;
    Lineage *lineage = &scan->lineage;

    lineage->options = options_of_fit(&scan->training->arguments, scan->reader, &scan->table);
    lineage->novelty = identity->novelty;
    lineage->n_key_columns = identity->n_fields;
    lineage->key_columns = NEW(scan->training->arena, const char *, identity->n_fields);
    for (int i = 0; i < identity->n_fields; i++)
        lineage->key_columns[i] = identity->fields[i].name;
    lineage->key_types = identity->types;
    if (identity->novelty != NEW_BY_TIME)
        lineage->filter = key_filter_of(scan->training->arena, &scan->keys);
    keyset_release(&scan->keys.keys);
}

static void build_dataset(void *context)
{
    Building *building = context;
    const Training *training = building->scan->training;

    progress_set_stage(STAGE_PREPARING);
    building->data = dataset_build(training->arena, &building->scan->table, building->seed);
    building->data->lineage = building->scan->lineage;
    arena_destroy(building->scan->table.arena);
    if (!training->is_quiet)
        building->leaks = find_leaks(training->arena, building->data);
}

Dataset *training_scan_finish(TrainingScan *scan)
{
    const Training *training = scan->training;
    Building building = {scan, seed_argument(&training->arguments)};

    if (scan->lineage.n_rows == 0)
        fail_with(ERROR_DATA,
                  scan->n_unlabelled > 0 ? "The label is NULL in every row that could be used."
                  : scan->reader->weight.place >= 0 ? "Rows of weight zero are left out."
                                                    : nullptr,
                  nullptr, "%s has no rows to train on", scan->reader->source->name);
    if (scan->n_unlabelled > 0 && !training->is_quiet)
        notice(FORMAT("skipped %lld row%s whose label is NULL", (long long)scan->n_unlabelled,
                      scan->n_unlabelled == 1 ? "" : "s"));
    finish_label(scan);
    scan->n_outputs = label_n_outputs(&scan->table.label);
    finish_columns(scan);
    finish_lineage(scan);
    training_run(training, build_dataset, &building);
    for (int i = 0; building.leaks && i < scan->table.n_columns; i++)
        if (building.leaks[i])
            report(WARNING, ERRCODE_WARNING,
                   FORMAT("column \"%s\" alone predicts the label almost perfectly",
                          building.data->schema.columns[i].name),
                   nullptr, "If its value is not known before the label is, name it in exclude.");
    return building.data;
}
