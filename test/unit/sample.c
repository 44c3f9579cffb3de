#include "unit/sample.h"

#include "base/pool.h"
#include "combine/fit.h"
#include "combine/recipe.h"

enum { REGRESSION_LEVELS = 3, VECTOR_LENGTH = 4 };

typedef struct Draw {
    Arena *arena;
    Random random;
    int level, n_levels;
} Draw;

static double noise(Draw *draw)
{
    return random_fraction(&draw->random);
}

/* One of `count` values for the row's level. They interleave, so their order says nothing. */
static int variant(Draw *draw, int count)
{
    return draw->level + draw->n_levels * random_below(&draw->random, count);
}

static Text text_of(Draw *draw, const char *string)
{
    return (Text){arena_string(draw->arena, string, strlen(string)), strlen(string)};
}

static void draw_vector(Draw *draw, SampleCell *cell)
{
    for (int i = 0; i < VECTOR_LENGTH; i++)
        cell->numbers[i] = 3 * (i == draw->level % VECTOR_LENGTH) + 2 * noise(draw);
}

static void draw_number(Draw *draw, SampleCell *cell)
{
    cell->numbers[0] = draw->level + noise(draw);
}

static void draw_category(Draw *draw, SampleCell *cell)
{
    cell->text = text_of(draw, FORMAT("level %d", variant(draw, 2)));
}

static void draw_many_levels(Draw *draw, SampleCell *cell)
{
    cell->text = text_of(draw, FORMAT("shop %d", variant(draw, MANY_LEVELS / 2 + 2)));
}

static void draw_prose(Draw *draw, SampleCell *cell)
{
    static const char *const fillers[] = {"the", "Straße", "très", "чай", "天気", "of", "42", "!"};
    Bytes text = {draw->arena};

    for (int i = 0; i < 4; i++) {
        put_text(&text, "%s ", fillers[random_below(&draw->random, COUNT_OF(fillers))]);
        put_text(&text, "word%c ", 'a' + variant(draw, 4) % 26);
    }
    cell->text = (Text){text.data, text.length};
}

static void draw_phrase(Draw *draw, SampleCell *cell)
{
    cell->text = text_of(draw, FORMAT("head of unit %d", variant(draw, 6)));
}

static void draw_tags(Draw *draw, SampleCell *cell)
{
    Bytes tags = {draw->arena};

    for (int i = 0; i < 3; i++) {
        put_text(&tags, "tag%d", variant(draw, 4));
        PUT(&tags, char, 0);
    }
    cell->text = (Text){tags.data, tags.length};
}

static void draw_instant(Draw *draw, SampleCell *cell)
{
    cell->numbers[INSTANT_SECONDS] = 1.7e9 + 86400 * (draw->level + noise(draw));
    cell->numbers[INSTANT_DAY_OF_YEAR] = random_below(&draw->random, 365);
    cell->numbers[INSTANT_DAY_OF_MONTH] = random_below(&draw->random, 31);
    cell->numbers[INSTANT_TIME_OF_DAY] = 86400 * noise(draw);
    cell->numbers[INSTANT_WEEKDAY] = draw->level % 7;
    cell->numbers[INSTANT_MONTH] = random_below(&draw->random, 12);
    cell->numbers[INSTANT_HOUR] = random_below(&draw->random, 24);
}

static void draw_code(Draw *draw, SampleCell *cell)
{
    cell->numbers[0] = variant(draw, 3);
    cell->text = text_of(draw, FORMAT("%.0f", cell->numbers[0]));
}

static void draw_extreme(Draw *draw, SampleCell *cell)
{
    static const double extremes[] = {INFINITY, -INFINITY, 1e300, -1e300, 1e-300, -0.0};
    int pick = random_below(&draw->random, 10 * COUNT_OF(extremes));

    cell->numbers[0] = pick < COUNT_OF(extremes) ? extremes[pick] : noise(draw);
}

static void draw_constant(Draw *draw, SampleCell *cell)
{
    cell->numbers[0] = 7;
}

static const struct {
    unsigned flag;
    Column column;
    void (*draw)(Draw *draw, SampleCell *cell); /* NULL leaves the cell NULL */
} sources[] = {
    {WITH_NUMBERS, {"vector", COLUMN_VECTOR, .n_numbers = VECTOR_LENGTH}, draw_vector},
    {WITH_NUMBERS, {"number", COLUMN_NUMBER, .n_numbers = 1}, draw_number},
    {WITH_CATEGORY, {"category", COLUMN_CATEGORY, NOTATION_TEXT}, draw_category},
    {WITH_MANY_LEVELS, {"shop", COLUMN_CATEGORY, NOTATION_TEXT}, draw_many_levels},
    {WITH_PROSE, {"prose", COLUMN_PROSE, NOTATION_TEXT}, draw_prose},
    {WITH_PHRASE, {"phrase", COLUMN_PHRASE, NOTATION_TEXT}, draw_phrase},
    {WITH_TAGS, {"tags", COLUMN_TAGS, NOTATION_TEXT}, draw_tags},
    {WITH_INSTANT,
     {"instant", COLUMN_INSTANT, NOTATION_INSTANT, .n_numbers = INSTANT_PARTS},
     draw_instant},
    {WITH_CODE, {"code", COLUMN_CODE, .n_numbers = 1}, draw_code},
    {WITH_EXTREMES, {"extreme", COLUMN_NUMBER, .n_numbers = 1}, draw_extreme},
    {WITH_CONSTANTS, {"constant", COLUMN_NUMBER, .n_numbers = 1}, draw_constant},
    {WITH_CONSTANTS, {"no_number", COLUMN_NUMBER, .n_numbers = 1}},
    {WITH_CONSTANTS, {"no_category", COLUMN_CATEGORY, NOTATION_TEXT}},
};

static void draw_row(Draw *draw, const Design *design, SampleRow *row)
{
    SampleCell *cell = row->cells;

    row->label = design->n_classes > 0 ? draw->level : 100 + 10 * draw->level + noise(draw);
    row->weight = 0.5 + noise(draw);
    row->time = random_below(&draw->random, 20);
    row->group = random_below(&draw->random, design->n_rows / 3 + 1);
    for (int i = 0; i < COUNT_OF(sources); i++) {
        if (!(design->columns & sources[i].flag))
            continue;
        for (int element = 0; element < INSTANT_PARTS; element++)
            cell->numbers[element] = NAN;
        if (sources[i].draw && noise(draw) >= design->null_share)
            sources[i].draw(draw, cell);
        cell++;
    }
}

Sample *sample_new(Arena *arena, Design design)
{
    Sample *sample = NEW(arena, Sample, 1);
    Draw draw = {arena, {design.seed}, 0, design.n_classes ? design.n_classes : REGRESSION_LEVELS};

    *sample = (Sample){design, .rows = NEW_ZEROED(arena, SampleRow, design.n_rows)};
    for (int i = 0; i < COUNT_OF(sources); i++)
        if (design.columns & sources[i].flag)
            sample->columns[sample->n_columns++] = sources[i].column;
    for (int row = 0; row < design.n_rows; row++) {
        draw.level = row % draw.n_levels;
        draw_row(&draw, &design, &sample->rows[row]);
    }
    return sample;
}

void sample_shuffle(Sample *sample, uint64_t seed)
{
    Random random = {seed};

    for (int row = 1; row < sample->design.n_rows; row++) {
        SampleRow *other = &sample->rows[random_below(&random, row + 1)], moved = *other;

        *other = sample->rows[row];
        sample->rows[row] = moved;
    }
}

static Label label_of(Arena *arena, int n_classes)
{
    Label label = {"label", NOTATION_NUMBER, n_classes, NEW(arena, const char *, n_classes),
                   n_classes == 2 ? 1 : -1};

    for (int k = 0; k < n_classes; k++) {
        Bytes name = {arena};

        put_text(&name, "%d", k);
        label.classes[k] = name.data;
    }
    return label;
}

static RawColumn raw_column_of(Arena *arena, const Sample *sample, int index)
{
    const Column *column = &sample->columns[index];
    RawColumn raw = raw_column_new(arena, *column);

    for (int row = 0; row < sample->design.n_rows; row++) {
        const SampleCell *cell = &sample->rows[row].cells[index];

        if (column->n_numbers > 0)
            raw_add_numbers(&raw, cell->numbers, column->n_numbers);
        if (column_has_levels(column) || column_has_terms(column))
            raw_add_text(&raw, cell->text);
    }
    return raw;
}

Dataset *sample_dataset(Arena *arena, const Sample *sample, uint64_t seed)
{
    const Design *design = &sample->design;
    Arena *scratch = arena_child(arena);
    Bytes labels = {scratch}, weights = {scratch}, groups = {scratch}, times = {scratch};
    RawColumn *columns = NEW(scratch, RawColumn, sample->n_columns);

    for (const SampleRow *row = sample->rows; row < sample->rows + design->n_rows; row++) {
        PUT(&labels, double, row->label);
        PUT(&weights, double, row->weight);
        PUT(&groups, uint64_t, row->group ? hash_scramble(row->group) : 0);
        PUT(&times, double, row->time);
    }
    for (int i = 0; i < sample->n_columns; i++)
        columns[i] = raw_column_of(scratch, sample, i);

    Table table = {.arena = scratch,
                   .n_rows = design->n_rows,
                   .n_columns = sample->n_columns,
                   .columns = columns,
                   .label = label_of(arena, design->n_classes),
                   .labels = (double *)labels.data,
                   .weights = design->has_weights ? (double *)weights.data : nullptr,
                   .groups = design->has_groups ? (uint64_t *)groups.data : nullptr,
                   .times = design->has_times ? (double *)times.data : nullptr};
    Dataset *data = dataset_build(arena, &table, seed);

    arena_destroy(scratch);
    return data;
}

void run_on_threads(Arena *arena, int n_threads, void (*body)(void *context), void *context)
{
    if (n_threads == 0) {
        body(context);
        return;
    }

    Pool *pool = pool_start(arena, n_threads, body, context);

    while (!pool_wait(pool, 100))
        continue;

    const Error *error = pool_stop(pool);

    if (error)
        error_raise(error);
}

void ignore_notice(const char *message)
{
}

typedef struct SampleFit {
    Arena *arena;
    const Sample *sample;
    const char *recipe;
    uint64_t seed;
    Bytes model;
} SampleFit;

static void fit_sample(void *context)
{
    SampleFit *job = context;
    Recipe *recipe = recipe_parse(job->arena, job->recipe);
    Dataset *data = sample_dataset(job->arena, job->sample, job->seed);
    Shape shape = shape_of_dataset(job->arena, data, ignore_notice);

    recipe_resolve(recipe, &shape);
    job->model = fit_stored_model(job->arena, data, recipe, job->seed);
}

Bytes sample_fit(Arena *arena, const Sample *sample, const char *recipe, int n_threads,
                 uint64_t seed)
{
    SampleFit job = {arena_child(arena), sample, recipe, seed};
    Bytes model = {arena};

    run_on_threads(job.arena, n_threads, fit_sample, &job);
    put_bytes(&model, job.model.data, job.model.length);
    arena_destroy(job.arena);
    return model;
}

Predictor *open_model(Arena *arena, Bytes model)
{
    predictor_verify(model.data, model.length);
    return predictor_open(arena, model.data, model.length);
}

const double *sample_predict(Predictor *predictor, const SampleRow *row)
{
    for (int i = 0; i < predictor->schema.n_columns; i++) {
        const Column *column = &predictor->schema.columns[i];

        memcpy(predictor->input.numbers + column->first_slot, row->cells[i].numbers,
               column->n_numbers * sizeof(double));
        predictor->input.texts[i] = row->cells[i].text;
    }
    return predictor_run(predictor);
}

bool is_sound_prediction(const Label *label, const double *prediction)
{
    double total = 0;

    for (int k = 0; k < label->n_classes; k++)
        total += prediction[k] >= 0 && prediction[k] <= 1 ? prediction[k] : NAN;
    return label->n_classes > 0 ? fabs(total - 1) < 1e-9 : isfinite(*prediction);
}

static void fill_input(Predictor *predictor, double number, Text text)
{
    for (int i = 0; i < predictor->schema.n_columns; i++) {
        const Column *column = &predictor->schema.columns[i];
        double *numbers = predictor->input.numbers + column->first_slot;

        for (int element = 0; element < column->n_numbers; element++)
            numbers[element] = element % 2 ? -number : number;
        for (int part = INSTANT_WEEKDAY; column->kind == COLUMN_INSTANT && part < INSTANT_PARTS;
             part++)
            numbers[part] = isfinite(number) ? 6 : NAN;
        predictor->input.texts[i] = text;
    }
}

bool scores_soundly(Predictor *predictor)
{
    static const struct {
        double number;
        Text text;
    } rows[] = {
        {1.5, {"level 1", 7}}, {4, {"shop 0", 6}}, {0, {"worda wordb unit", 16}},
        {NAN, {nullptr}},      {1e300, {"", 0}},   {-INFINITY, {"tag0\0tag4", 10}},
    };

    for (int i = 0; i < COUNT_OF(rows); i++) {
        fill_input(predictor, rows[i].number, rows[i].text);
        if (!is_sound_prediction(&predictor->schema.label, predictor_run(predictor)))
            return false;
    }
    return true;
}
