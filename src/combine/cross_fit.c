#include "combine/cross_fit.h"

#include "base/hash.h"
#include "base/pool.h"
#include "combine/fit.h"
#include "combine/recipe.h"

typedef struct CrossFitJob {
    const Fit *fit;
    Recipe *const *recipes;
    Splits splits;
    Keep keep;
    CrossFit result;
    double seconds; /* of all the fits */
    Bytes *models;  /* for each recipe: the refit's, then each split's */
} CrossFitJob;

static bool shares_folds(const CrossFitJob *job, int recipe)
{
    return job->keep == KEEP_REFIT_OR_BAG && job->recipes[recipe]->learner == &bag;
}

static bool keeps_folds(const CrossFitJob *job, int recipe)
{
    return job->keep == KEEP_FOLDS || shares_folds(job, recipe);
}

/* Folds in time order never train on the latest rows, so their bag gets a refit as well. */
static bool needs_refit(const CrossFitJob *job, int recipe)
{
    if (!keeps_folds(job, recipe))
        return job->keep != KEEP_NOTHING;
    return job->splits.count == 0 || (job->splits.count > 1 && job->fit->view->data->times);
}

/* The time that is left is shared between the turns in which the remaining fits will run. */
static double deadline_of_task(const CrossFitJob *job, int place)
{
    double now = clock_seconds();
    int n_turns = DIVIDE_UP(job->splits.count + 1 - place, pool_threads());

    return job->fit->deadline > 0 ? now + (job->fit->deadline - now) / n_turns : 0;
}

static void fit_one(void *context, int task)
{
    const CrossFitJob *job = context;
    int recipe = task / (job->splits.count + 1), place = task % (job->splits.count + 1);
    const Split *split = place > 0 ? &job->splits.items[place - 1] : nullptr;
    Bytes *model = &job->models[task];
    Progress progress = {job->fit->progress, job->recipes[recipe]->seconds / job->seconds};
    Fit fit = {job->recipes[recipe],
               split ? &split->train : job->fit->view,
               hash_combine(hash_combine(job->fit->seed, recipe), place),
               job->fit->arena,
               model,
               .progress = &progress,
               .deadline = deadline_of_task(job, place)};

    *model = (Bytes){fit.arena};
    if (!split && !needs_refit(job, recipe))
        return;
    if (shares_folds(job, recipe))
        fit.recipe = fit.recipe->members[0];
    fit_recipe(&fit);
    if (split)
        model_predict_view(fit.arena, model, &split->valid, job->result.predictions[recipe]);
    if (split && !keeps_folds(job, recipe)) {
        arena_release(fit.arena, model->data);
        *model = (Bytes){fit.arena};
    }
}

static Bytes mean_of_models(Arena *arena, Bytes *models, int count)
{
    Ensemble mean = {
        .combiner = COMBINE_MEAN, .is_one_model = true, .n_members = count, .meta_name = ""};
    Bytes out = {arena};

    if (count == 1)
        return models[0];
    mean.members = NEW(arena, Member, count);
    for (int m = 0; m < count; m++)
        mean.members[m] = member_named("", 1);
    ensemble_write(&mean, models, &out);
    return out;
}

CrossFit cross_fit(const Fit *fit, Recipe *const *recipes, int n_recipes, Splits splits, Keep keep)
{
    Arena *arena = fit->arena;
    size_t size = (size_t)fit->view->data->n_rows * label_n_outputs(view_label(fit->view));
    int n_places = splits.count + 1;
    CrossFitJob job = {fit,
                       recipes,
                       splits,
                       keep,
                       {NEW_ZEROED(arena, double *, n_recipes), NEW(arena, Bytes, n_recipes)},
                       .models = NEW(arena, Bytes, n_recipes * n_places)};

    for (int r = 0; r < n_recipes && splits.count > 0; r++)
        job.result.predictions[r] = NEW(arena, double, size);
    for (int r = 0; r < n_recipes; r++)
        job.seconds += recipes[r]->seconds * (splits.count + needs_refit(&job, r));
    parallel_for(n_recipes * n_places, fit_one, &job);
    for (int r = 0; r < n_recipes && keep != KEEP_NOTHING; r++)
        job.result.models[r] =
            mean_of_models(arena, job.models + r * n_places + !needs_refit(&job, r),
                           needs_refit(&job, r) + (keeps_folds(&job, r) ? splits.count : 0));
    return job.result;
}

void require_splits(Splits splits, const View *view, const char *purpose)
{
    const Dataset *data = view->data;

    if (splits.count == 0)
        fail_with(
            ERROR_DATA,
            data->times
                ? "It needs rows from at least two times, in different groups if there are any."
            : data->groups ? "It needs a class with at least two groups."
                           : "It needs a class with at least two rows.",
            nullptr, "too few rows for %s: none of the %d can be held out", purpose, view->n_rows);
}
