#include "analyze/cross_validate.h"

#include "base/hash.h"
#include "base/pool.h"
#include "combine/cross_fit.h"
#include "combine/fit.h"
#include "combine/recipe.h"

typedef struct Validation {
    Arena *arena;
    Recipe *const *recipes;
    Splits splits;
    Metric metric;
    uint64_t seed;
    double seconds; /* of one fold of every recipe */
    double *scores; /* by recipe, then fold */
} Validation;

/* The seed does not depend on the recipe's place in the list, so neither does its score. */
static void score_fold(void *context, int task)
{
    const Validation *v = context;
    const Recipe *recipe = v->recipes[task / v->splits.count];
    int fold = task % v->splits.count;
    const Split *split = &v->splits.items[fold];
    Arena *arena = arena_child(v->arena);
    Label label = *view_label(&split->valid);
    double *predictions =
        NEW(arena, double, (size_t)split->valid.data->n_rows *label_n_outputs(&label));
    Progress progress = {&call_progress, recipe->seconds / v->seconds / v->splits.count};
    Findings findings = {arena};
    Bytes model = {arena};

    fit_recipe(&(Fit){recipe, &split->train, hash_combine(v->seed, fold), arena, &model,
                      .progress = &progress, .findings = &findings});
    model_predict_view(arena, &model, &split->valid, predictions);

    Outcomes outcomes = outcomes_of_view(arena, &split->valid, predictions);

    label.thresholds = findings.thresholds;
    outcomes.label = &label;
    v->scores[task] = metric_score(arena, v->metric, &outcomes);
    arena_destroy(arena);
}

static FoldScore summarize(const double *scores, int n_folds)
{
    double mean = 0, squares = 0, count = 0;

    for (const double *score = scores; score < scores + n_folds; score++) {
        double gap = *score - mean;

        if (!isnan(*score)) {
            mean += gap / ++count;
            squares += gap * (*score - mean);
        }
    }
    return (FoldScore){count > 0 ? mean : NAN, count > 1 ? sqrt(squares / (count - 1)) : NAN};
}

FoldScore *cross_validate(Arena *arena, Dataset *data, Recipe *const *recipes, int n_recipes,
                          int n_folds, Metric metric, uint64_t seed)
{
    View view = dataset_view(arena, data);
    Validation v = {arena,  recipes, split_folds(arena, &view, n_folds, seed),
                    metric, seed,    .scores = NEW(arena, double, n_recipes *n_folds)};
    FoldScore *scores = NEW(arena, FoldScore, n_recipes);
    bool reads_bins = false;

    require_splits(v.splits, &view, "cross-validation");
    for (int r = 0; r < n_recipes; r++) {
        reads_bins |= recipe_reads_bins(recipes[r]);
        v.seconds += recipes[r]->seconds;
    }
    if (reads_bins)
        dataset_bin(arena, data);
    progress_set_stage(STAGE_VALIDATING);
    parallel_for(n_recipes * v.splits.count, score_fold, &v);
    for (int r = 0; r < n_recipes; r++)
        scores[r] = summarize(v.scores + r * v.splits.count, v.splits.count);
    return scores;
}
