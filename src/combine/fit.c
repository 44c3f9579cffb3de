#include "combine/fit.h"

#include "combine/recipe.h"
#include "learn/summaries.h"
#include "model/predictor.h"

/* The more rows, the fewer folds it takes to pin down a calibration's few numbers. */
static int calibration_folds(int n_rows)
{
    return n_rows < 1000 ? 5 : n_rows < 8000 ? 3 : 1;
}

void fit_recipe(const Fit *outer)
{
    const Learner *learner = outer->recipe->learner;
    Fit fit = *outer;

    fit.arena = arena_child(outer->arena);
    if (!recipe_is(fit.recipe, "random_state", "none"))
        fit.seed = hash_scramble((uint64_t)recipe_number(fit.recipe, "random_state"));
    if (learner->gives_margins && view_label(fit.view)->n_classes > 0 &&
        !fit.recipe->keeps_margins) {
        Recipe raw = *fit.recipe;

        raw.keeps_margins = true;
        fit_calibrated(&fit, &raw, &sigmoid_calibration, calibration_folds(fit.view->n_rows));
    } else {
        View view = learner->reads == READS_ANYTHING ? *fit.view : summaries_fit(&fit);

        fit.view = &view;
        learner->fit(&fit);
    }
    arena_destroy(fit.arena);
    progress_reach(fit.progress, 1);
}

Shape shape_of_dataset(Arena *arena, const Dataset *data, void (*notice)(const char *message))
{
    Shape shape = {arena, &data->schema.label, data->n_rows, .notice = notice};

    for (int slot = 0; slot < data->schema.n_features; slot++)
        shape_add_feature(&shape, &data->schema.features[slot]);
    return shape;
}

Bytes fit_stored_model(Arena *arena, Dataset *data, const Recipe *recipe, uint64_t seed)
{
    View view = dataset_view(arena, data);
    Bytes out = {arena};
    Findings findings = {arena};
    Label label = data->schema.label;

    if (recipe_reads_bins(recipe))
        dataset_bin(arena, data);
    predictor_write_start(data, recipe->text, &out);
    progress_set_stage(STAGE_TRAINING);
    fit_recipe(&(Fit){recipe, &view, seed, arena, &out, .progress = &call_progress,
                      .findings = &findings});
    label.thresholds = findings.thresholds;
    predictor_write_end(
        &label, findings.recipe ? findings.recipe : recipe_print(arena, recipe, true), &out);
    return out;
}

Bytes certain_stored_model(Arena *arena, const Dataset *data, const Recipe *recipe)
{
    Bytes out = {arena};

    predictor_write_start(data, recipe->text, &out);
    certain_write(data->classes[0], &out);
    predictor_write_end(&data->schema.label, recipe->text, &out);
    return out;
}
