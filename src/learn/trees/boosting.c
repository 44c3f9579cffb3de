/* Gradient boosting: the rounds, their gradients, and when to stop. */
#include "base/maths.h"
#include "base/pool.h"
#include "base/random.h"
#include "base/sort.h"
#include "data/splitter.h"
#include "learn/loss.h"
#include "learn/trees/boosted_tree.h"

enum { TILES_A_TASK = 64, MIN_ROWS_TO_STOP_EARLY = 100, FIXED_ROUNDS = 100 };

/* A nearly pure leaf has almost no curvature, and Newton's step would be wild. */
static constexpr double MAX_LOG_ODDS_STEP = 20;

typedef struct Booster {
    const Fit *fit;
    BinTable table;
    Loss loss; /* for the training rows, then the validation rows */
    size_t n_scores, stride;
    double *base;
    float *scores, *gradients, *hessians; /* score by score, `stride` apart */
    double *task_losses;                  /* of the validation rows */

    int round;
    RowChoice choice;
    int n_growers;
    BoostedGrower **growers;
    Bytes *trees; /* by score */
} Booster;

static void find_base(Booster *b, const View *train, Moments moments)
{
    int n_classes = b->loss.n_classes;
    double weights[MAX_CLASSES], total = view_weight(train, weights);

    for (int k = 0; k < n_classes; k++)
        weights[k] = stable_log(MAX(weights[k] / total, 1e-9));
    for (size_t k = 0; k < b->n_scores; k++) {
        b->base[k] = n_classes == 0   ? moments.mean
                     : n_classes == 2 ? weights[1] - weights[0]
                                      : weights[k];
        for (size_t i = 0; i < b->stride; i++)
            b->scores[k * b->stride + i] = n_classes == 0 ? 0 : (float)b->base[k];
    }
}

static void start_booster(Booster *b, const View *train, const View *valid)
{
    Arena *arena = b->fit->arena;
    View both = *train;
    int *rows = NEW(arena, int, train->n_rows + valid->n_rows);
    Moments moments = {view_label_moments(train).mean, 1};

    both.rows = memcpy(rows, train->rows, train->n_rows * sizeof *rows);
    for (int i = 0; i < valid->n_rows; i++)
        rows[both.n_rows++] = valid->rows[i];
    b->table = bin_table_build(arena, train, valid);
    b->loss = loss_natural(arena, &both, moments);
    arena_release(arena, rows);
    b->n_scores = b->loss.n_scores;
    b->stride = ROUND_UP(both.n_rows, TILE);
    b->base = NEW(arena, double, b->n_scores);
    b->scores = NEW(arena, float, b->n_scores * b->stride);
    b->gradients = NEW(arena, float, b->n_scores * b->stride);
    b->hessians = NEW(arena, float, b->n_scores * b->stride);
    b->task_losses = NEW(arena, double, b->stride / TILE / TILES_A_TASK + 1);
    b->choice = (RowChoice){new_sequence(arena, both.n_rows), train->n_rows};
    find_base(b, train, moments);
}

static void start_growers(Booster *b)
{
    const Recipe *recipe = b->fit->recipe;
    BoostingRule rule = {
        MIN(recipe_limit(recipe, "max_leaf_nodes"), MIN(b->table.n_train + 1, MAX_TREE_LEAVES)),
        recipe_limit(recipe, "max_depth"),
        recipe_int(recipe, "min_samples_leaf"),
        recipe_share(recipe, "max_features", b->fit->view->n_features),
        recipe_number(recipe, "l2_regularization"),
        recipe_number(recipe, "learning_rate"),
        b->loss.n_classes > 0 ? MAX_LOG_ODDS_STEP : HUGE_FEATURE,
        recipe_is(recipe, "splitter", "random"),
        b->loss.n_classes > 0 ? recipe_number(recipe, "min_split_gain") : 0};

    b->n_growers = MIN((int)b->n_scores, pool_threads());
    b->growers = NEW(b->fit->arena, BoostedGrower *, b->n_growers);
    for (int i = 0; i < b->n_growers; i++)
        b->growers[i] = boosted_grower_new(b->fit->arena, &b->table, &rule);
    b->trees = NEW(b->fit->arena, Bytes, b->n_scores);
    for (size_t k = 0; k < b->n_scores; k++)
        b->trees[k] = (Bytes){b->fit->arena};
}

/* A slope is w (p - y), so its size is w p or w (1 - p), which gives the curvature w p (1 - p). */
static void find_hessians(const Loss *loss, const float *weights, const float *slopes,
                          float *restrict hessians)
{
    float factor = loss->n_classes > 2 ? (float)loss->n_classes / (float)(loss->n_classes - 1) : 1;

    if (loss->n_classes == 0)
        memcpy(hessians, weights, TILE * sizeof(float));
    for (int i = 0; loss->n_classes > 0 && i < TILE; i++) {
        float size = fabsf(slopes[i]), rest = 1 - size / MAX(weights[i], 1e-20f);

        hessians[i] = factor * size * MAX(rest, 1e-7f);
    }
}

static void differentiate_tiles(void *context, int task)
{
    Booster *b = context;
    size_t n_train = b->table.n_train, first = (size_t)task * TILES_A_TASK * TILE;
    size_t end = MIN(b->stride, first + TILES_A_TASK * TILE);
    float *tile = NEW(b->fit->arena, float, b->n_scores *TILE), losses[TILE];
    double loss = 0;

    for (size_t at = first; at < end; at += TILE) {
        size_t skipped = at < n_train ? MIN(n_train - at, TILE) : 0;

        for (size_t k = 0; k < b->n_scores; k++)
            memcpy(tile + k * TILE, b->scores + k * b->stride + at, sizeof losses);
        loss_of_rows(&b->loss, at, tile, skipped < TILE ? losses : nullptr);
        loss += kernels->dot(losses + skipped, b->loss.weights + at + skipped, TILE - skipped);
        for (size_t k = 0; k < b->n_scores; k++) {
            memcpy(b->gradients + k * b->stride + at, tile + k * TILE, sizeof losses);
            find_hessians(&b->loss, b->loss.weights + at, tile + k * TILE,
                          b->hessians + k * b->stride + at);
        }
    }
    b->task_losses[task] = loss;
    arena_release(b->fit->arena, tile);
}

/* Returns the validation loss of the scores so far. */
static double differentiate(Booster *b)
{
    int n_tasks = (int)DIVIDE_UP(b->stride / TILE, TILES_A_TASK);
    double loss = 0;

    parallel_for(n_tasks, differentiate_tiles, b);
    for (int task = 0; task < n_tasks; task++)
        loss += b->task_losses[task];
    return loss;
}

static void subsample(Booster *b, double share, int *spare)
{
    Random random = {hash_combine(b->fit->seed, b->round)};
    int *rows = b->choice.rows, n_train = b->table.n_train, n_active = 0, n_passive = 0;
    int wanted = MAX((int)(share * n_train), 1);

    for (int row = 0; row < n_train; row++) {
        bool is_active = random_below(&random, n_train - row) < wanted - n_active;

        rows[n_active] = spare[n_passive] = row;
        n_active += is_active;
        n_passive += !is_active;
    }
    memcpy(rows + n_active, spare, n_passive * sizeof *rows);
    b->choice.n_active = n_active;
}

static void grow_trees(void *context, int grower)
{
    Booster *b = context;

    for (size_t k = grower; k < b->n_scores; k += b->n_growers)
        boosted_tree_grow(b->growers[grower], &b->choice, b->gradients + k * b->stride,
                          b->hessians + k * b->stride,
                          hash_combine(hash_combine(b->fit->seed, b->round), k),
                          b->scores + k * b->stride, &b->trees[k]);
}

/* The more rows, the longer boosting goes on finding something. */
static double likely_rounds(const Recipe *recipe, int n_rows)
{
    double most = recipe_number(recipe, "n_estimators");

    return recipe_flag(recipe, "early_stopping")
               ? MIN(most, (8 + sqrt(n_rows) / 7) / recipe_number(recipe, "learning_rate"))
               : most;
}

/* Returns how many rounds to keep, and leaves in `kept` the length of each score's trees then. */
static int run_rounds(Booster *b, size_t *kept)
{
    const Recipe *recipe = b->fit->recipe;
    bool stops_early = b->table.n_rows > b->table.n_train;
    int n_rounds = recipe_int(recipe, "n_estimators"), n_kept = 0;
    double share = recipe_number(recipe, "subsample"), least = INFINITY;
    int *spare = share < 1 ? NEW(b->fit->arena, int, b->table.n_train) : nullptr;

    if (!stops_early && recipe_flag(recipe, "early_stopping"))
        n_rounds = MIN(n_rounds, FIXED_ROUNDS);
    for (b->round = 0;; b->round++) {
        double loss = differentiate(b);

        if (!stops_early || loss < least * (1 - recipe_number(recipe, "tol"))) {
            least = loss;
            n_kept = b->round;
            for (size_t k = 0; k < b->n_scores; k++)
                kept[k] = b->trees[k].length;
        }
        if (b->round == n_rounds || b->round - n_kept >= recipe_int(recipe, "n_iter_no_change") ||
            (b->round > 0 && is_past(b->fit->deadline)))
            return n_kept;
        progress_reach(b->fit->progress,
                       progress_of_steps(b->round, n_rounds,
                                         stops_early ? likely_rounds(recipe, b->table.n_rows) : 0));
        if (spare)
            subsample(b, share, spare);
        parallel_for(b->n_growers, grow_trees, b);
    }
}

static void fit_boosting(const Fit *fit)
{
    Booster b = {fit};
    Splits holdout = {};

    if (recipe_flag(fit->recipe, "early_stopping") && fit->view->n_rows >= MIN_ROWS_TO_STOP_EARLY)
        holdout = split_holdout(fit->arena, fit->view,
                                recipe_number(fit->recipe, "validation_fraction"), fit->seed);

    Split split = holdout.count > 0 ? holdout.items[0] : (Split){.train = *fit->view};

    start_booster(&b, &split.train, &split.valid);
    start_growers(&b);

    size_t *kept = NEW_ZEROED(fit->arena, size_t, b.n_scores);
    int n_rounds = run_rounds(&b, kept);

    boosted_write_start(n_rounds * (int)b.n_scores, b.base, view_label(fit->view), fit->out);
    for (size_t k = 0; k < b.n_scores; k++)
        put_bytes(fit->out, b.trees[k].data, kept[k]);
}

static void resolve_boosting(Recipe *recipe, const Shape *shape)
{
    if (recipe_is(recipe, "min_samples_leaf", "auto"))
        recipe_set(recipe, "min_samples_leaf", CLAMP(shape->n_rows / 20, 1, 20));

    int n_scores = label_n_scores(shape->label);
    double leaves = MIN(MIN(recipe_limit(recipe, "max_leaf_nodes"),
                            ldexp(1, MIN(recipe_limit(recipe, "max_depth"), 40))),
                        shape->n_rows / recipe_number(recipe, "min_samples_leaf") + 1);

    if (recipe_is(recipe, "n_estimators", "auto"))
        recipe_set(recipe, "n_estimators",
                   recipe_flag(recipe, "early_stopping")
                       ? CLAMP(20000 / n_scores, FIXED_ROUNDS, 2000)
                       : FIXED_ROUNDS);

    double n_trees = recipe_number(recipe, "n_estimators") * n_scores;

    if (n_trees > MAX_TREES)
        fail(ERROR_LIMIT, "gradient_boosting would grow %.0f trees, and the limit is %d", n_trees,
             MAX_TREES);
    expect_model_bytes(recipe, shape, 10 * leaves * n_trees);
    recipe->seconds = 1e-9 * likely_rounds(recipe, shape->n_rows) * n_scores *
                      (shape->n_rows * (1 + ilogb(leaves)) * (1.2 + 0.11 * shape->n_features) +
                       150 * leaves * (2 + shape->n_features));
}

static const Parameter parameters[] = {
    {"n_estimators", PARAMETER_INTEGER, "auto", 1, 1e6, "auto",
     "The most rounds. Auto is 100, or up to 2,000 with early stopping."},
    {"learning_rate", PARAMETER_REAL, "0.1", 1e-6, 1, nullptr, "How much of each tree is added.",
     "log_range(0.02, 0.1)"},
    {"max_leaf_nodes", PARAMETER_INTEGER, "31", 2, 65536, "none", "The most leaves in a tree.",
     "log_range(4, 128)"},
    {"max_depth", PARAMETER_INTEGER, "none", 1, 1e6, "none", "The most splits above a leaf."},
    {"min_samples_leaf", PARAMETER_INTEGER, "auto", 1, MAX_ROWS, "auto",
     "The fewest rows in a leaf. Auto is 20, or a twentieth of the rows if that is less.",
     "log_range(2, 50)"},
    {"l2_regularization", PARAMETER_REAL, "1", 0, 1e9, nullptr, "The penalty on leaf values.",
     "log_range(0.1, 30)"},
    {"min_split_gain", PARAMETER_REAL, "0.001", 0, 1e9, nullptr,
     "For classes, the least gain in twice the log likelihood that is worth a split."},
    {"subsample", PARAMETER_REAL, "1", 0.001, 1, nullptr, "The share of rows that each round sees.",
     "any(1, 1, range(0.6, 0.9))"},
    {"max_features", PARAMETER_COUNT_OR_FRACTION, "1.0", 1, MAX_FEATURES, "sqrt, log2, none",
     "The features tried at each split.", "range(0.2, 0.9)"},
    {"splitter", PARAMETER_WORD, "best", .words = "best, random",
     "Whether each number offers its best threshold, or a random one.", "any(best, best, random)"},
    PAIRS_PARAMETERS,
    {"early_stopping", PARAMETER_BOOLEAN, "true",
     .description = "Whether to hold out rows, and keep the rounds that were best on them."},
    {"validation_fraction", PARAMETER_REAL, "0.1", 0.001, 0.9, nullptr,
     "The share of rows held out."},
    {"n_iter_no_change", PARAMETER_INTEGER, "30", 1, 1e6, nullptr,
     "Stop after this many rounds without a better loss."},
    {"tol", PARAMETER_REAL, "1e-05", 0, 1, nullptr,
     "The share by which a better loss must be lower."},
    COMMON_PARAMETERS,
};

const Learner gradient_boosting = {
    "gradient_boosting", parameters, READS_BINS, .resolve = resolve_boosting, .fit = fit_boosting,
};
