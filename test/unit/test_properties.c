/* Random recipes on random tables. PROPERTY_RUNS=10000 searches further. */
#include "unit/support.h"

#include <stdlib.h>

#include "combine/fit.h"
#include "kernel/kernel.h"
#include "unit/recipes.h"
#include "unit/sample.h"

typedef struct Trial {
    Arena *arena;
    Sample *sample;
    const char *recipe;
    uint64_t seed;
    Bytes model;
} Trial;

static Design random_design(Random *random)
{
    static const int n_classes[] = {0, 0, 2, 2, 3, 7};
    Design design = {.n_classes = n_classes[random_below(random, COUNT_OF(n_classes))]};

    design.n_rows = 7 + random_below(random, random_below(random, 4) ? 40 : 300);
    design.columns = 1 + random_below(random, WITH_EVERYTHING);
    design.null_share = random_below(random, 2) ? 0 : random_fraction(random);
    design.has_weights = random_below(random, 3) == 0;
    design.has_groups = random_below(random, 4) == 0;
    design.has_times = random_below(random, 4) == 0;
    design.seed = random_bits(random);
    return design;
}

/* Random parameters may contradict each other or the table, but the error must be a user's. */
static bool try_to_fit(Trial *trial)
{
    bool failed;

    CATCH(failed,
          trial->model = sample_fit(trial->arena, trial->sample, trial->recipe, 0, trial->seed));
    check(!failed || last_error.kind == ERROR_ARGUMENT || last_error.kind == ERROR_DATA ||
              last_error.kind == ERROR_LIMIT,
          "%s: %s", last_error.message, last_error.detail);
    return !failed;
}

static void for_each_trial(uint64_t seed, void (*property)(Trial *trial))
{
    const char *asked = getenv("PROPERTY_RUNS");
    long n_runs = asked ? strtol(asked, nullptr, 10) : 150, n_fitted = 0;

    for (long run = 0; run < n_runs; run++) {
        Random random = {hash_combine(seed, run)};
        Trial trial = {arena_child(arena), .seed = run};

        trial.sample = sample_new(trial.arena, random_design(&random));
        trial.recipe = random_recipe(trial.arena, &random, trial.sample->design.n_classes);
        describe_case("run %ld, %d rows, %d classes, %s", run, trial.sample->design.n_rows,
                      trial.sample->design.n_classes, trial.recipe);
        if (try_to_fit(&trial)) {
            property(&trial);
            n_fitted++;
        }
        kernels = kernels_for(SIMD_AUTO);
        arena_destroy(trial.arena);
    }
    check(2 * n_fitted > n_runs, "only %ld of %ld recipes could be fitted", n_fitted, n_runs);
}

static Bytes predict_all(const Trial *trial, const Sample *sample)
{
    Predictor *predictor = open_model(trial->arena, trial->model);
    const Label *label = &predictor->schema.label;
    size_t n_outputs = label_n_outputs(label);
    Bytes all = {trial->arena};
    double *next = (double *)bytes_extend(&all, sample->design.n_rows * n_outputs * sizeof *next);
    size_t used = arena_used(arena);

    for (int row = 0; row < sample->design.n_rows; row++, next += n_outputs) {
        memcpy(next, sample_predict(predictor, &sample->rows[row]), n_outputs * sizeof *next);
        check(is_sound_prediction(label, next), "row %d gets an unsound %.17g", row, *next);
    }
    check(arena_used(arena) == used, "scoring allocated memory");
    return all;
}

static void check_predictions(Trial *trial)
{
    Design design = trial->sample->design;

    design.seed++;
    design.null_share = 0.2;

    const Sample *fresh = sample_new(trial->arena, design);
    Bytes first = predict_all(trial, fresh);

    for (Simd simd = SIMD_AVX2; simd <= SIMD_PORTABLE; simd++) {
        kernels = kernels_for(kernels_for(simd) ? simd : SIMD_AUTO);
        check(bytes_equal(first, predict_all(trial, fresh)), "%s scores otherwise", kernels->name);
    }
}

static void predictions_are_sound_and_alike_in_every_instruction_set(void **state)
{
    for_each_trial(1, check_predictions);
}

static void check_repeatable(Trial *trial)
{
    Simd simd = trial->seed % 2 && kernels_for(SIMD_AVX2) ? SIMD_AVX2 : SIMD_PORTABLE;

    kernels = kernels_for(simd);
    sample_shuffle(trial->sample, trial->seed);
    check(bytes_equal(trial->model,
                      sample_fit(trial->arena, trial->sample, trial->recipe, 3, trial->seed)),
          "other bytes from shuffled rows, 3 threads and %s", kernels->name);
}

static void a_fit_is_repeatable(void **state)
{
    for_each_trial(2, check_repeatable);
}

static int compare_doubles(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Validation reads the encoded training rows, and serving encodes each row afresh. */
static void check_serving(Trial *trial)
{
    Arena *scratch = trial->arena;
    Dataset *data = sample_dataset(scratch, trial->sample, trial->seed);
    Shape shape = shape_of_dataset(scratch, data, ignore_notice);
    Recipe *recipe = recipe_parse(scratch, trial->recipe);
    View view = dataset_view(scratch, data);
    Bytes root = {scratch}, served = predict_all(trial, trial->sample);
    size_t count = served.length / sizeof(double);
    double *validated = NEW(scratch, double, count);

    recipe_resolve(recipe, &shape);
    if (recipe_reads_bins(recipe))
        dataset_bin(scratch, data);
    fit_recipe(&(Fit){recipe, &view, trial->seed, scratch, &root, .findings = &(Findings){arena}});
    model_predict_view(scratch, &root, &view, validated);
    for (size_t i = 0; i < count; i++)
        validated[i] = label_restore(&data->schema.label, validated[i]);

    /* The data set has the rows in an order of its own. */
    qsort(validated, count, sizeof(double), compare_doubles);
    qsort(served.data, count, sizeof(double), compare_doubles);
    for (size_t i = 0; i < count; i++)
        assert_near(((double *)served.data)[i], validated[i], 0);
}

static void a_stored_model_predicts_as_it_did_in_training(void **state)
{
    for_each_trial(3, check_serving);
}

RUN_TESTS(TEST(predictions_are_sound_and_alike_in_every_instruction_set), TEST(a_fit_is_repeatable),
          TEST(a_stored_model_predicts_as_it_did_in_training))
