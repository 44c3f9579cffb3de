/* The entries and their order come from cross-validation on the training rows of many tables. */
#include "combine/portfolio.h"

#include "combine/recipe.h"

/* What a table must be like for an entry to be worth its time. */
enum {
    ANY = 0,
    CLASSES = 1,
    VALUES = 2,
    SMALL = 4,
    LARGE = 8,
    NOT_HUGE = 16,
    LEVELS = 32, /* several categories, one of them with many levels */
    TERMS = 64,
    NARROW = 128,     /* for learners that compare whole rows */
    FEW_SCORES = 256, /* boosting grows a tree for each class */
    MANY_SCORES = 512,
};

enum { SMALL_ROWS = 3000, HUGE_ROWS = 300000, NARROW_ROWS = 20000, MOST_FOLDS = 8, FEW = 5 };

/* Plans are made for two cores on any machine, so that the model does not depend on the threads. */
static constexpr double CORES = 2;
static constexpr double PREDICTION_BYTES = 4e8;
static constexpr double LEAVES_A_FOREST = 2e6;

typedef struct Entry {
    int needs;
    const char *recipe;
} Entry;

#define BOOSTING(rate, leaves, features, others)                                                   \
    "gradient_boosting(n_iter_no_change=50, learning_rate=" #rate ", max_leaf_nodes=" #leaves      \
    ", max_features=" #features ", " others ")"
#define NETWORK(sizes, others)                                                                     \
    "mlp(learning_rate_init=0.003, tol=0, n_iter_no_change=8, max_iter=100, "                      \
    "hidden_layer_sizes=" sizes ", " others ")"

static const Entry default_members[] = {
    {LARGE, "gradient_boosting(learning_rate=0.07, max_leaf_nodes=64, max_features=0.4, "
            "min_samples_leaf=3, l2_regularization=10, number_pairs=8)"},
    {LARGE | NOT_HUGE | FEW_SCORES,
     "gradient_boosting(max_depth=5, max_features=0.5, min_samples_leaf=2, "
     "l2_regularization=0.3)"},
    {SMALL, "gradient_boosting(learning_rate=0.05, max_leaf_nodes=8, max_features=0.5, "
            "min_samples_leaf=3, subsample=0.8)"},
    {LEVELS, "gradient_boosting(max_leaf_nodes=24, max_features=0.3, category_pairs=24)"},
    {NOT_HUGE, "extra_trees(max_features=0.5, min_samples_leaf=2)"},
    {CLASSES, "logistic_regression"},
    {VALUES, "ridge"},
    {NOT_HUGE,
     "mlp(learning_rate_init=0.003, n_iter_no_change=5, max_iter=60, alpha=0.01, n_bins=8)"},
    {},
};

/* clang-format off */
static const Entry portfolio[] = {
    {ANY, BOOSTING(0.05, 64, 0.4, "min_samples_leaf=3, l2_regularization=10, number_pairs=8")},
    {TERMS | CLASSES, "logistic_regression(C=10)"},
    {TERMS | VALUES, "ridge(alpha=0.3)"},
    {ANY, NETWORK("[96, 64, 64]", "alpha=0.01, n_bins=16")},
    {LARGE | FEW_SCORES, BOOSTING(0.04, 255, 0.3, "min_samples_leaf=5, l2_regularization=3")},
    {NOT_HUGE, "extra_trees(n_estimators=40, max_features=0.6, number_pairs=4)"},
    {CLASSES, "logistic_regression"},
    {VALUES, "ridge"},
    {ANY, NETWORK("[128, 64]", "alpha=0.05")},
    {NARROW | MANY_SCORES, "svm(C=30)"},
    {FEW_SCORES, BOOSTING(0.05, 64, 0.4, "max_depth=6, min_samples_leaf=3, l2_regularization=3, number_pairs=16")},
    {LEVELS, BOOSTING(0.05, 24, 0.3, "category_pairs=24")},
    {ANY, BOOSTING(0.06, 40, 0.5, "min_samples_leaf=3, splitter=random")},
    {LEVELS, NETWORK("[64, 64]", "alpha=0.03, n_bins=8, category_pairs=24")},
    {ANY, BOOSTING(0.05, 8, 0.4, "min_samples_leaf=2, subsample=0.8")},
    {LEVELS, NETWORK("[64, 64]", "alpha=0.02, n_bins=8, max_levels=1000")},
    {ANY, NETWORK("[128, 64]", "n_bins=8, dropout=0.2, number_pairs=8")},
    {ANY, BOOSTING(0.04, 24, 0.6, "max_depth=6, l2_regularization=0.3, max_levels=250")},
    {ANY, NETWORK("[64, 64]", "alpha=0.05, n_bins=32")},
    {NOT_HUGE, "random_forest(n_estimators=40, max_features=0.3, min_samples_leaf=2, number_pairs=8)"},
    {NARROW, "svm(C=3)"},
    {CLASSES, "logistic_regression(C=0.1)"},
    {CLASSES | SMALL, "logistic_regression(C=10)"},
    {LARGE, BOOSTING(0.04, 128, 0.6, "min_samples_leaf=3, splitter=random, number_pairs=16")},
    {ANY, NETWORK("[256, 128, 64]", "alpha=0.001, dropout=0.05")},
    {ANY, BOOSTING(0.08, 5, 0.7, "min_samples_leaf=3, splitter=random, number_pairs=8")},
    {NOT_HUGE, "extra_trees(n_estimators=40, max_features=0.4, min_samples_leaf=4)"},
    {LARGE, NETWORK("[128, 128, 128]", "alpha=0.01, n_bins=24")},
    {LARGE, BOOSTING(0.03, 48, 0.2, "min_samples_leaf=10, l2_regularization=3")},
    {},
};
/* clang-format on */

static bool suits(const Entry *entry, const Shape *shape)
{
    int traits = (shape->label->n_classes > 0 ? CLASSES : VALUES) |
                 (shape->n_rows <= SMALL_ROWS ? SMALL : LARGE) |
                 (shape->n_rows <= HUGE_ROWS ? NOT_HUGE : 0) |
                 (shape->n_categories >= 3 && shape->most_levels > 200 ? LEVELS : 0) |
                 (shape->has_terms ? TERMS : 0) |
                 (label_n_scores(shape->label) <= FEW ? FEW_SCORES : MANY_SCORES) |
                 (shape->n_rows <= NARROW_ROWS && shape->width <= 200 ? NARROW : 0);

    return (entry->needs & ~traits) == 0;
}

/* Keeps what grows with the table within bounds, for a model that is fitted that many times. */
static void shrink_to_shape(Recipe *entry, const Shape *shape, int n_copies)
{
    if (entry->learner == &extra_trees || entry->learner == &random_forest) {
        double rows = (double)shape->n_rows * recipe_int(entry, "n_estimators") * n_copies;

        recipe_set(
            entry, "min_samples_leaf",
            MAX(recipe_number(entry, "min_samples_leaf"), floor(rows / LEAVES_A_FOREST / 2)));
    }
    if (entry->learner == &mlp) {
        double n_numbers = MAX(shape->n_features - shape->n_categories, 1);
        double most = floor(MIN(1000, 5e7 / shape->n_rows) / n_numbers);

        recipe_set(entry, "n_bins", most < 4 ? 0 : MIN(recipe_number(entry, "n_bins"), most));
    }
    if (recipe_has(entry, "validation_fraction"))
        recipe_set(entry, "validation_fraction", holdout_share(shape->n_rows));
}

void add_default_members(Recipe *ensemble, const Shape *shape)
{
    for (const Entry *entry = default_members; entry->recipe; entry++) {
        if (!suits(entry, shape))
            continue;

        Recipe *member = recipe_parse(shape->arena, entry->recipe);

        shrink_to_shape(member, shape, 1);
        member->text = recipe_print(shape->arena, member, false);
        ensemble->members[ensemble->n_members++] = member;
    }
}

/* Boosting takes larger steps, and a network makes fewer passes. */
static void hurry(Recipe *entry, double overrun)
{
    if (entry->learner == &gradient_boosting)
        recipe_set(entry, "learning_rate",
                   round(100 * MIN(recipe_number(entry, "learning_rate") * MAX(overrun, 1), 0.25)) /
                       100);
    if (entry->learner == &mlp)
        recipe_set(entry, "max_iter",
                   floor(CLAMP(60 / overrun, 4, recipe_number(entry, "max_iter"))));
}

/* For a fit that should take no more than that many seconds. */
static Recipe *candidate_of(const Entry *entry, const Shape *shape, int n_folds, double seconds)
{
    Recipe *candidate = recipe_parse(shape->arena, entry->recipe);
    Recipe *probe = recipe_parse(shape->arena, entry->recipe);

    shrink_to_shape(probe, shape, n_folds);
    recipe_resolve(probe, shape);
    shrink_to_shape(candidate, shape, n_folds);
    hurry(candidate, probe->seconds / seconds);
    candidate->text = recipe_print(shape->arena, candidate, false);
    recipe_resolve(candidate, shape);
    return candidate;
}

/* Several entries on fewer folds beat a few entries on many. */
static int affordable_folds(const Shape *shape, double seconds)
{
    /* With many classes boosting is hurried instead, since the other entries cost no more. */
    double n_fits = CORES * seconds *
                    (label_n_scores(shape->label) <= FEW ? 1 : label_n_scores(shape->label) / 3.0) /
                    candidate_of(portfolio, shape, 1, INFINITY)->seconds;

    return n_fits >= 12 * MOST_FOLDS                     ? MOST_FOLDS
           : n_fits >= 50 || shape->n_rows <= SMALL_ROWS ? 6
                                                         : 1;
}

void add_portfolio(Recipe *recipe, const Shape *shape, double seconds)
{
    double bytes_each = 16.0 * shape->n_rows * label_n_outputs(shape->label);
    int most = (int)MIN(recipe_limit(recipe, "max_models"), MAX(PREDICTION_BYTES / bytes_each, 1));
    Shape quiet = *shape;

    quiet.notice = nullptr;
    if (recipe_is(recipe, "folds", "auto"))
        recipe_set(recipe, "folds", affordable_folds(&quiet, seconds));

    int n_folds = recipe_int(recipe, "folds");

    recipe->candidates = NEW(shape->arena, Recipe *, COUNT_OF(portfolio));
    recipe->seconds = 0;
    for (const Entry *entry = portfolio; entry->recipe && recipe->n_candidates < most; entry++) {
        if (!suits(entry, shape))
            continue;

        Recipe *candidate = candidate_of(entry, &quiet, n_folds, CORES * seconds / 6 / n_folds);

        recipe->candidates[recipe->n_candidates++] = candidate;
        recipe->seconds += n_folds * candidate->seconds;
    }
}
