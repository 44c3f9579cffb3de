#include "analyze/cross_validate.h"

#include "combine/cross_fit.h"
#include "combine/recipe.h"

static FoldScore score_folds(Arena *parent, Splits splits, const double *predictions, Metric metric)
{
    Arena *arena = arena_child(parent);
    double mean = 0, squares = 0, count = 0;

    for (int fold = 0; fold < splits.count; fold++) {
        Outcomes outcomes = outcomes_of_view(arena, &splits.items[fold].valid, predictions);
        double score = metric_score(arena, metric, &outcomes), gap = score - mean;

        if (!isnan(score)) {
            mean += gap / ++count;
            squares += gap * (score - mean);
        }
    }
    arena_destroy(arena);
    return (FoldScore){count > 0 ? mean : NAN, count > 1 ? sqrt(squares / (count - 1)) : NAN};
}

FoldScore *cross_validate(Arena *arena, Dataset *data, Recipe *const *recipes, int n_recipes,
                          int n_folds, Metric metric, uint64_t seed)
{
    View view = dataset_view(arena, data);
    Splits splits = split_folds(arena, &view, n_folds, seed);
    FoldScore *scores = NEW(arena, FoldScore, n_recipes);
    bool reads_bins = false;

    require_splits(splits, &view, "cross-validation");
    for (int r = 0; r < n_recipes; r++)
        reads_bins |= recipe_reads_bins(recipes[r]);
    if (reads_bins)
        dataset_bin(arena, data);

    /* One recipe at a time, so that a score does not depend on the recipe's place in the list. */
    for (int r = 0; r < n_recipes; r++) {
        Fit fit = {.view = &view, .seed = seed, .arena = arena_child(arena)};

        scores[r] = score_folds(
            arena, splits, cross_fit(&fit, &recipes[r], 1, splits, KEEP_NOTHING).predictions[0],
            metric);
        arena_destroy(fit.arena);
    }
    return scores;
}
