/* Chooses among trials by successive halving: each fold drops the worse half of those left. */
#include "base/hash.h"
#include "base/pool.h"
#include "base/sort.h"
#include "combine/cross_fit.h"
#include "combine/fit.h"
#include "combine/recipe.h"

/* A score from fewer rows than this is too noisy to drop a trial on. */
enum { MIN_ROWS_TO_JUDGE = 400, FINALISTS = 3 };

typedef struct Tuning {
    const Fit *fit;
    Splits splits;
    int fold, n_left;
    int *left;      /* trials, best first */
    double *losses; /* by trial: the sum over the folds so far */
    Progress *fold_progress;
} Tuning;

static void try_on_fold(void *context, int position)
{
    const Tuning *t = context;
    const Recipe *recipe = t->fit->recipe;
    int trial = t->left[position];
    Split *split = &t->splits.items[t->splits.count - 1 - t->fold]; /* in time, the latest first */
    Progress progress = {t->fold_progress, 1.0 / t->n_left};

    /* All trials get one seed, so that they stop early on the same rows. */
    Fit fit = {nullptr, t->fit->view, hash_combine(t->fit->seed, t->fold),
               arena_child(t->fit->arena), .progress = &progress};
    CrossFit result =
        cross_fit(&fit, &recipe->candidates[trial], 1, (Splits){1, split}, KEEP_NOTHING);
    Metric metric = recipe_metric(recipe, view_label(fit.view));
    double loss = validation_loss(fit.arena, metric, &split->valid, result.predictions[0]);

    /* Metrics of classes often tie. */
    if (metric <= METRIC_F1)
        loss += 1e-6 *
                validation_loss(fit.arena, METRIC_LOG_LOSS, &split->valid, result.predictions[0]);
    t->losses[trial] += loss * split->valid.n_rows;
    arena_destroy(fit.arena);
}

static void rank_trials(Tuning *t)
{
    uint64_t *keys = NEW(t->fit->arena, uint64_t, t->n_left);

    for (int i = 0; i < t->n_left; i++)
        keys[i] = key_of_double(t->losses[t->left[i]]);
    sort_keys(t->fit->arena, keys, t->left, t->n_left);
}

static void fit_tune(const Fit *fit)
{
    int n_trials = fit->recipe->n_candidates, n_judged = 0;
    Tuning t = {fit,
                split_folds(fit->arena, fit->view, recipe_int(fit->recipe, "folds"), fit->seed),
                0,
                n_trials,
                new_sequence(fit->arena, n_trials),
                NEW_ZEROED(fit->arena, double, n_trials)};
    double share_left = 1;

    require_splits(t.splits, fit->view, "tune");
    for (; t.fold < t.splits.count && n_trials > 1; t.fold++) {
        Progress progress = {fit->progress, share_left / 2};

        share_left /= 2;
        t.fold_progress = &progress;
        parallel_for(t.n_left, try_on_fold, &t);
        rank_trials(&t);
        n_judged += t.splits.items[t.splits.count - 1 - t.fold].valid.n_rows;
        if (n_judged >= MIN_ROWS_TO_JUDGE)
            t.n_left = MAX(DIVIDE_UP(t.n_left, 2), MIN(t.n_left, FINALISTS));
    }

    Progress last = {fit->progress, share_left};
    Fit best = *fit;

    best.progress = &last;
    best.recipe = fit->recipe->candidates[t.left[0]];
    if (fit->findings)
        fit->findings->recipe = recipe_print(fit->findings->arena, best.recipe, true);
    fit_recipe(&best);
}

static void resolve_tune(Recipe *recipe, const Shape *shape)
{
    Shape quiet = *shape;

    quiet.notice = nullptr;
    recipe_metric(recipe, shape->label);
    recipe->seconds = 0;
    for (int trial = 0; trial < recipe->n_candidates; trial++) {
        recipe_resolve(recipe->candidates[trial], trial == 0 ? shape : &quiet);
        recipe->seconds += 2 * recipe->candidates[trial]->seconds;
    }
}

static const Parameter parameters[] = {
    {"trials", PARAMETER_INTEGER, "30", 1, MAX_MEMBERS, nullptr, "The most settings to try."},
    FOLDS_PARAMETER("5"),
    METRIC_PARAMETER,
    COMMON_PARAMETERS,
};

const Learner tune = {
    "tune", parameters, .max_members = 1, .resolve = resolve_tune, .fit = fit_tune,
};
