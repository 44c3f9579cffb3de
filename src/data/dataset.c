#include "data/dataset.h"

#include "base/pool.h"
#include "base/sort.h"
#include "data/dictionary.h"
#include "data/spread.h"
#include "data/terms.h"

enum {
    ELEMENT_GROUP = 16, /* a cache line of a vector's row */
    TEXT_CHUNKS = 8,
    MAX_TERM_WEIGHTS = 1 << 22, /* terms times classes, which a linear model must hold */
};

typedef struct Build {
    Arena *arena;
    Table *table;
    Dataset *data;
    int *order;
} Build;

typedef struct ColumnBuild {
    const Build *build;
    const RawColumn *raw;
    const Column *column;
    Terms *terms; /* of NULL, then of each distinct string */
} ColumnBuild;

static void build_dictionary(void *context, int index)
{
    const Build *build = context;
    const RawColumn *raw = &build->table->columns[index];
    int max_terms = MIN(MAX_TERMS, MAX_TERM_WEIGHTS / label_n_scores(&build->table->label));

    build->data->schema.columns[index] = raw->column;
    dictionary_build(build->arena, raw, build->table->n_rows, max_terms,
                     &build->data->schema.columns[index]);
}

static void fill_numbers(void *context, int group)
{
    const ColumnBuild *job = context;
    const Dataset *data = job->build->data;
    const int *order = job->build->order;
    int first = group * ELEMENT_GROUP, count = MIN(ELEMENT_GROUP, job->column->n_numbers - first);
    Feature *features = data->schema.features + job->column->first_slot + first;
    Rescale *rescales = data->schema.rescales + job->column->first_slot + first;
    Spread spreads[ELEMENT_GROUP] = {};

    for (int i = 0; i < count; i++) {
        if (features[i].kind == FEATURE_NUMBER) {
            spreads[i] = spread_of_column(job->raw, first + i, order, data->n_rows);
            rescales[i] = spread_rescale(&spreads[i]);
        }
    }
    for (int start = 0; start < data->n_rows; start += 256) {
        check_cancel();
        for (int i = 0; i < count; i++)
            for (int row = start; row < MIN(data->n_rows, start + 256); row++)
                features[i].values[row] =
                    rescale_number(rescales[i], raw_number(job->raw, order[row], first + i));
    }
    for (int i = 0; i < count; i++)
        if (features[i].kind == FEATURE_NUMBER)
            spread_set_limits(&spreads[i], &features[i], data->n_rows);
}

static void fill_levels(const ColumnBuild *job, Feature *feature)
{
    const Strings *strings = &job->raw->strings;
    float *levels = NEW(job->raw->arena, float, strings_count(strings) + 1);

    for (int id = -1; id < strings_count(strings); id++)
        levels[id + 1] = column_level(job->column, id < 0 ? (Text){} : strings_get(strings, id));
    for (int row = 0; row < job->build->data->n_rows; row++)
        feature->values[row] = levels[raw_string_id(job->raw, job->build->order[row]) + 1];
}

static void encode_texts(void *context, int chunk)
{
    const ColumnBuild *job = context;
    const Strings *strings = &job->raw->strings;
    int64_t n_texts = strings_count(strings) + 1;
    int first = (int)(n_texts * chunk / TEXT_CHUNKS),
        end = (int)(n_texts * (chunk + 1) / TEXT_CHUNKS);
    Arena *scratch = arena_child(job->raw->arena);
    TermCounter counter = term_counter_new(scratch, job->column);
    Bytes ids = {job->build->arena}, weights = {job->build->arena};
    size_t offset = 0;

    for (int i = first; i < end; i++) {
        job->terms[i] = terms_of_text(&counter, i == 0 ? (Text){} : strings_get(strings, i - 1));
        PUT_ARRAY(&ids, job->terms[i].ids, job->terms[i].count);
        PUT_ARRAY(&weights, job->terms[i].weights, job->terms[i].count);
    }
    for (int i = first; i < end && ids.data; offset += job->terms[i++].count) {
        job->terms[i].ids = (int *)ids.data + offset;
        job->terms[i].weights = (float *)weights.data + offset;
    }
    arena_destroy(scratch);
}

static void fill_terms(ColumnBuild *job, Feature *feature, int n_flags)
{
    int n_rows = job->build->data->n_rows;

    job->terms = NEW(job->raw->arena, Terms, strings_count(&job->raw->strings) + 1);
    parallel_for(TEXT_CHUNKS, encode_texts, job);
    feature->terms = NEW(job->build->arena, Terms, n_rows);
    for (int row = 0; row < n_rows; row++) {
        feature->terms[row] = job->terms[raw_string_id(job->raw, job->build->order[row]) + 1];
        for (int tag = 0; tag < n_flags; tag++)
            feature[1 + tag].values[row] = tag_flag(&feature->terms[row], tag);
    }
}

static void fill_column(void *context, int index)
{
    const Build *build = context;
    const Column *column = &build->data->schema.columns[index];
    ColumnBuild job = {build, &build->table->columns[index], column};
    Feature *features = build->data->schema.features + column->first_slot;
    int next = column->n_numbers;

    for (int i = 0; i < column->n_slots; i++) {
        features[i].low = -INFINITY;
        features[i].high = INFINITY;
        if (features[i].kind != FEATURE_TERMS)
            features[i].values = NEW(build->arena, float, build->data->n_rows);
    }
    parallel_for(DIVIDE_UP(column->n_numbers, ELEMENT_GROUP), fill_numbers, &job);
    if (column_has_levels(column))
        fill_levels(&job, &features[next++]);
    if (column_has_terms(column))
        fill_terms(&job, &features[next], column->n_slots - next - 1);
    arena_destroy(job.raw->arena);
}

static void fill_labels(const Build *build, bool chooses_rescale)
{
    Dataset *data = build->data;
    Label *label = &data->schema.label;

    if (label->n_classes > 0) {
        label->rescale = (Rescale){0, 1};
        data->classes = NEW(build->arena, int, data->n_rows);
        for (int row = 0; row < data->n_rows; row++)
            data->classes[row] = (int)build->table->labels[build->order[row]];
        return;
    }
    data->values = NEW(build->arena, double, data->n_rows);
    for (int row = 0; row < data->n_rows; row++)
        data->values[row] = build->table->labels[build->order[row]];
    if (chooses_rescale)
        label->rescale = rescale_of_label(data->values, data->n_rows);
    for (int row = 0; row < data->n_rows; row++)
        data->values[row] = (data->values[row] - label->rescale.center) * label->rescale.scale;
}

/* Only ratios matter: in cents or summing to 1, weights must not change what a penalty means. */
static float *weights_of_mean_one(const Build *build, const double *class_weights)
{
    const Table *table = build->table;
    float *weights = NEW(build->arena, float, table->n_rows);
    double *exact = NEW(build->arena, double, table->n_rows), mean = 0;

    for (int row = 0; row < table->n_rows; row++) {
        exact[row] = table->weights ? table->weights[build->order[row]] : 1;
        exact[row] *= class_weights ? class_weights[build->data->classes[row]] : 1;
        mean += exact[row];
    }
    mean /= table->n_rows;
    for (int row = 0; row < table->n_rows; row++)
        weights[row] = (float)MAX(exact[row] / mean, 1e-12);
    arena_release(build->arena, exact);
    return weights;
}

static void fill_groups_and_times(const Build *build)
{
    const Table *table = build->table;
    Dataset *data = build->data;
    KeySet seen = {build->arena};

    data->groups = table->groups ? NEW(build->arena, int, data->n_rows) : nullptr;
    for (int row = 0; table->groups && row < data->n_rows; row++) {
        uint64_t group = table->groups[build->order[row]];

        data->groups[row] = keyset_add(&seen, group ? group : (uint64_t)row);
    }
    data->n_groups = seen.count;
    keyset_release(&seen);
    data->times = table->times ? NEW(build->arena, double, data->n_rows) : nullptr;
    for (int row = 0; table->times && row < data->n_rows; row++)
        data->times[row] = table->times[build->order[row]];
}

Dataset *dataset_build(Arena *arena, Table *table, uint64_t seed)
{
    Dataset *data = NEW_ZEROED(arena, Dataset, 1);
    Build build = {arena, table, data, table_shuffle(table->arena, table, seed)};

    data->n_rows = table->n_rows;
    data->schema.label = table->label;
    data->schema.n_columns = table->n_columns;
    data->schema.columns = NEW(arena, Column, table->n_columns);
    parallel_for(table->n_columns, build_dictionary, &build);
    schema_lay_out(arena, &data->schema);
    parallel_for(table->n_columns, fill_column, &build);
    fill_labels(&build, true);
    data->report_weights = weights_of_mean_one(&build, nullptr);
    data->weights = table->class_weights ? weights_of_mean_one(&build, table->class_weights)
                                         : data->report_weights;
    fill_groups_and_times(&build);
    return data;
}

Dataset *dataset_of_labels(Arena *arena, const Schema *schema, const double *labels,
                           const double *weights, int *order, int n_rows)
{
    Dataset *data = NEW(arena, Dataset, 1);
    Table table = {.n_rows = n_rows, .labels = (double *)labels, .weights = (double *)weights};
    Build build = {arena, &table, data, order};

    *data = (Dataset){*schema, n_rows};
    fill_labels(&build, false);
    data->weights = data->report_weights = weights_of_mean_one(&build, nullptr);
    return data;
}

void dataset_bin(Arena *arena, Dataset *data)
{
    features_bin(arena, data->schema.features, data->schema.n_features, nullptr, data->n_rows,
                 data->n_rows);
}
