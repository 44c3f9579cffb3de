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
    NARROW = 128, /* for learners that compare whole rows */
};

enum { SMALL_ROWS = 3000, HUGE_ROWS = 300000, NARROW_ROWS = 20000, MOST_FOLDS = 8 };

/* Plans are made for two cores on any machine, so that the model does not depend on the threads. */
static const double CORES = 2;
static const double PREDICTION_BYTES = 4e8, LEAVES_A_FOREST = 2e6;

typedef struct Entry {
    int needs;
    const char *recipe;
} Entry;

#define BOOSTING(parameters) "gradient_boosting(n_iter_no_change=50, " parameters ")"
#define NETWORK(parameters)                                                                        \
    "mlp(learning_rate_init=0.003, tol=0, n_iter_no_change=8, max_iter=100, " parameters ")"

static const Entry default_members[] = {
    {LARGE, "gradient_boosting(learning_rate=0.07, max_leaf_nodes=64, max_features=0.4, "
            "min_samples_leaf=3, l2_regularization=10)"},
    {SMALL, "gradient_boosting(learning_rate=0.05, max_leaf_nodes=8, max_features=0.5, "
            "min_samples_leaf=3, subsample=0.8)"},
    {LEVELS, "gradient_boosting(max_leaf_nodes=24, max_features=0.3, category_pairs=24)"},
    {NOT_HUGE, "extra_trees(max_features=0.5, min_samples_leaf=2)"},
    {CLASSES, "logistic_regression"},
    {VALUES, "ridge"},
    {NOT_HUGE,
     "mlp(learning_rate_init=0.003, n_iter_no_change=5, max_iter=60, alpha=0.01, n_bins=8)"},
    {0},
};

static const Entry portfolio[] = {
    {ANY, BOOSTING("learning_rate=0.05, max_leaf_nodes=64, max_features=0.4, min_samples_leaf=3, "
                   "l2_regularization=10")},
    {TERMS | CLASSES, "logistic_regression(C=10)"},
    {TERMS | VALUES, "ridge(alpha=0.3)"},
    {LEVELS,
     BOOSTING("learning_rate=0.05, max_leaf_nodes=24, max_features=0.3, category_pairs=24")},
    {ANY, NETWORK("hidden_layer_sizes=[128, 128, 64], alpha=0.005, n_bins=16")},
    {NOT_HUGE, "extra_trees(n_estimators=50, max_features=0.6)"},
    {CLASSES, "logistic_regression"},
    {VALUES, "ridge"},
    {ANY, BOOSTING("learning_rate=0.05, max_leaf_nodes=8, max_features=0.5, min_samples_leaf=5, "
                   "subsample=0.7")},
    {ANY, NETWORK("hidden_layer_sizes=[128, 64], alpha=0.05")},
    {LARGE, BOOSTING("learning_rate=0.04, max_leaf_nodes=255, max_features=0.3, "
                     "min_samples_leaf=5, l2_regularization=3")},
    {ANY, BOOSTING("learning_rate=0.04, max_leaf_nodes=40, max_features=0.5, min_samples_leaf=3, "
                   "splitter=random")},
    {ANY, NETWORK("hidden_layer_sizes=[128, 128], n_bins=8, dropout=0.2")},
    {NARROW, "svm(C=3)"},
    {LEVELS, NETWORK("hidden_layer_sizes=[64, 64], alpha=0.05, category_pairs=24")},
    {NOT_HUGE, "extra_trees(n_estimators=50, max_features=0.4, min_samples_leaf=4)"},
    {CLASSES, "logistic_regression(C=0.1)"},
    {ANY, BOOSTING("learning_rate=0.03, max_leaf_nodes=24, max_features=0.7, subsample=0.8")},
    {ANY, NETWORK("hidden_layer_sizes=[256, 128, 64], alpha=0.001, dropout=0.05")},
    {ANY, BOOSTING("learning_rate=0.05, max_leaf_nodes=5, max_features=0.7, min_samples_leaf=3, "
                   "splitter=random")},
    {NOT_HUGE, "random_forest(n_estimators=50, max_features=0.3, min_samples_leaf=2)"},
    {CLASSES | SMALL, "logistic_regression(C=10)"},
    {LARGE, BOOSTING("learning_rate=0.03, max_leaf_nodes=128, max_features=0.6, "
                     "min_samples_leaf=3, splitter=random")},
    {LARGE, NETWORK("hidden_layer_sizes=[128, 128, 128], alpha=0.02, n_bins=32")},
    {LARGE, BOOSTING("learning_rate=0.02, max_leaf_nodes=48, max_features=0.2, "
                     "min_samples_leaf=10, l2_regularization=3")},
    {0},
};

static bool suits(const Entry *entry, const Shape *shape)
{
    int traits = (shape->label->n_classes > 0 ? CLASSES : VALUES) |
                 (shape->n_rows <= SMALL_ROWS ? SMALL : LARGE) |
                 (shape->n_rows <= HUGE_ROWS ? NOT_HUGE : 0) |
                 (shape->n_categories >= 3 && shape->most_levels > 200 ? LEVELS : 0) |
                 (shape->has_terms ? TERMS : 0) |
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
    if (recipe_has(entry, "validation_fraction") && shape->n_rows > 40000)
        recipe_set(entry, "validation_fraction", 0.05);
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

/* Boosting that would take longer than that many seconds takes larger steps. */
static Recipe *candidate_of(const Entry *entry, const Shape *shape, int n_folds, double seconds)
{
    Recipe *candidate = recipe_parse(shape->arena, entry->recipe);
    Recipe *probe = recipe_parse(shape->arena, entry->recipe);

    if (candidate->learner == &gradient_boosting) {
        recipe_resolve(probe, shape);

        double rate = recipe_number(probe, "learning_rate") * MAX(probe->seconds / seconds, 1);

        recipe_set(candidate, "learning_rate", round(100 * MIN(rate, 0.25)) / 100);
    }
    shrink_to_shape(candidate, shape, n_folds);
    candidate->text = recipe_print(shape->arena, candidate, false);
    recipe_resolve(candidate, shape);
    return candidate;
}

/* A few entries on fewer folds beat one entry on many. */
static int affordable_folds(const Shape *shape, double seconds)
{
    double n_fits = CORES * seconds / candidate_of(portfolio, shape, 1, INFINITY)->seconds;

    return n_fits >= 6 * MOST_FOLDS ? MOST_FOLDS : n_fits >= 24 ? 6 : n_fits >= 14 ? 4 : 1;
}

void add_portfolio(Recipe *recipe, const Shape *shape, double seconds)
{
    double bytes_each = 16.0 * shape->n_rows * label_n_outputs(shape->label);
    int most = (int)MIN(recipe_limit(recipe, "max_models"), MAX(PREDICTION_BYTES / bytes_each, 1));
    Shape quiet = *shape;

    quiet.notice = NULL;
    if (recipe_is(recipe, "folds", "auto"))
        recipe_set(recipe, "folds", affordable_folds(&quiet, seconds));

    int n_folds = recipe_int(recipe, "folds");

    recipe->candidates = NEW(shape->arena, Recipe *, COUNT_OF(portfolio));
    recipe->seconds = 0;
    for (const Entry *entry = portfolio; entry->recipe && recipe->n_candidates < most; entry++) {
        if (!suits(entry, shape))
            continue;

        Recipe *candidate = candidate_of(entry, &quiet, n_folds, CORES * seconds / 4 / n_folds);

        recipe->candidates[recipe->n_candidates++] = candidate;
        recipe->seconds += n_folds * candidate->seconds;
    }
}
