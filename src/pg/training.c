#include "pg/training.h"

#include "utils/memutils.h"

#include "combine/fit.h"
#include "combine/recipe.h"
#include "pg/memory_hint.h"
#include "pg/watch.h"

typedef struct Fitting {
    Arena *arena;
    Dataset *data;
    const Recipe *recipe;
    uint64_t seed;
    Bytes model;
} Fitting;

Training training_start(Arguments arguments)
{
    MemoryContext context =
        AllocSetContextCreate(CurrentMemoryContext, "ensemble fit", ALLOCSET_SMALL_SIZES);

    return (Training){context, arena_in_context(context), arguments};
}

bytea *bytea_of_bytes(const Bytes *bytes)
{
    bytea *result = palloc(VARHDRSZ + bytes->length);

    SET_VARSIZE(result, VARHDRSZ + bytes->length);
    memcpy(VARDATA(result), bytes->data, bytes->length);
    return result;
}

static void scan_source(TrainingScan *scan, Training *training, Source *source)
{
    training_scan_start(scan, training, row_reader_new(source, &training->arguments));
    watch_reading();
    source_scan(source, training_scan_add, scan);
    watch_end();
}

Dataset *scan_dataset(Training *training, Source *source)
{
    TrainingScan scan;

    scan_source(&scan, training, source);
    return training_scan_finish(&scan);
}

static void fit_model(void *context)
{
    Fitting *f = context;

    progress_set_stage(STAGE_PREPARING);
    f->model = fit_stored_model(f->arena, f->data, f->recipe, f->seed);
}

static bool has_one_class(const Dataset *data)
{
    for (int row = 1; data->classes && row < data->n_rows; row++)
        if (data->classes[row] != data->classes[0])
            return false;
    return data->classes != nullptr;
}

bytea *train_on_scan(TrainingScan *scan, Recipe *recipe)
{
    const Training *training = scan->training;
    Fitting fitting = {training->arena, training_scan_finish(scan), recipe,
                       seed_argument(&training->arguments)};

    if (has_one_class(fitting.data)) {
        fitting.model = certain_stored_model(fitting.arena, fitting.data, recipe);
    } else {
        Shape shape =
            shape_of_dataset(fitting.arena, fitting.data, training->is_quiet ? nullptr : notice);

        shape.started_at = training->started_at > 0 ? training->started_at : clock_seconds();
        recipe_resolve(recipe, &shape);
        training_run(training, fit_model, &fitting);
    }
    return bytea_of_bytes(&fitting.model);
}

bytea *train_on_source(Training *training, Source *source, Recipe *recipe)
{
    TrainingScan scan = {};
    MemoryHint hint;

    memory_hint_start(&hint, &scan, recipe);
    training->started_at = clock_seconds();
    scan_source(&scan, training, source);

    bytea *model = train_on_scan(&scan, recipe);

    memory_hint_end(&hint);
    MemoryContextDelete(training->context);
    return model;
}
