/* Random forests, extra trees and the single decision tree. */
#include "base/pool.h"
#include "base/sort.h"
#include "learn/learner.h"
#include "learn/trees/forest_node.h"

static constexpr double DEFAULT_TOTAL_LEAVES = 4e6;
static constexpr double STORED_BYTES_A_LEAF = 10;

/* A node that is not yet split. */
typedef struct Bud {
    int node, start, count, depth;
    Candidate split;
} Bud;

typedef struct Grower {
    Arena *arena;
    NodeSearch search;
    int max_depth, max_leaves, min_split_rows;
    Sample *samples, *spare;
    Tree tree;
    Bud *buds; /* a stack or, with a limit on leaves, all so far, ordered by the frontier */
    size_t n_buds, capacity;
    Frontier frontier;
} Grower;

typedef struct ForestFit {
    const Fit *fit;
    const int *rows; /* the view's; with many classes, in order of class */
    const uint8_t *by_row;
    Bytes *trees;
    atomic_int n_grown;
} ForestFit;

static bool is_single_tree(const Recipe *recipe)
{
    return recipe->learner == &decision_tree;
}

static int n_trees_of(const Recipe *recipe)
{
    return is_single_tree(recipe) ? 1 : recipe_int(recipe, "n_estimators");
}

/* Weights become integers on a scale that is a power of two, so that equal ones stay exact. */
static int draw_samples(const Fit *fit, const int *rows, Grower *g)
{
    const View *view = fit->view;
    const float *weights = view->data->weights;
    bool bootstraps = !is_single_tree(fit->recipe) && recipe_flag(fit->recipe, "bootstrap");
    int n_draws = is_single_tree(fit->recipe)
                      ? view->n_rows
                      : recipe_share(fit->recipe, "max_samples", view->n_rows);
    int32_t *draws = g->search.hessians;
    double total = 0;
    int count = 0;

    for (int i = 0, left = n_draws; i < view->n_rows; left -= draws[i++])
        draws[i] = !bootstraps && random_below(&g->search.random, view->n_rows - i) < left;
    for (int i = 0; bootstraps && i < n_draws; i++)
        draws[random_below(&g->search.random, view->n_rows)]++;
    for (int i = 0; i < view->n_rows; i++)
        total += draws[i] * (double)weights[rows[i]];

    double scale = ldexp(1, ilogb(PACKED_RANGE / total));

    for (int i = 0; i < view->n_rows; i++) {
        int32_t weight = (int32_t)(draws[i] * scale * weights[rows[i]]);

        g->samples[count] = (Sample){rows[i], MAX(weight, 1)};
        count += draws[i] > 0;
    }
    return count;
}

static void make_leaf(Grower *g, int node)
{
    const NodeSearch *s = &g->search;
    float shares[MAX_CLASSES];

    if (view_label(s->view)->n_classes <= 2) {
        tree_set_value(&g->tree, node, (float)s->mean);
        return;
    }
    for (int k = 0; k < s->n_present; k++)
        shares[k] = (float)((double)s->class_weights[k] / hessian_of(s->rule.total));
    tree_set_shares(&g->tree, node, s->present, shares, s->n_present);
}

static void add_node(Grower *g, int node, int start, int count, int depth)
{
    summarize_node(&g->search, g->samples + start, count);

    bool may_split = !g->search.is_pure && count >= g->min_split_rows && depth < g->max_depth;
    Candidate split = may_split ? search_node(&g->search) : (Candidate){.gain = -1};

    if (split.gain < 0) {
        make_leaf(g, node);
        return;
    }
    if (g->max_leaves < INT32_MAX)
        frontier_push(g->arena, &g->frontier, split.gain, (int)g->n_buds);
    RESERVE(g->arena, g->buds, g->capacity, g->n_buds + 1);
    g->buds[g->n_buds++] = (Bud){node, start, count, depth, split};
}

typedef struct Parting {
    Sample *samples, *spare;
    BinColumn column;
    const Test *test;
    size_t n_right;
    unsigned gap; /* from the threshold to the first bin on the right, not counting NULL */
} Parting;

ALWAYS_INLINE void part_samples(size_t first, int count, Parting *p, bool is_category)
{
    Sample batch[BATCH];
    size_t goes_right[BATCH];

    FOR_BATCH (i, count) {
        batch[i] = p->samples[first + i];

        uint8_t bin = p->column.bins[batch[i].row * p->column.stride];

        goes_right[i] = is_category
                            ? bin_set_has(&p->test->right, bin)
                            : number_goes_right(p->test->threshold, p->test->null_goes_right, bin);
        p->gap = is_category ? p->gap : MIN(p->gap, (unsigned)(bin - p->test->threshold - 1));
    }
    FOR_BATCH (i, count) {
        p->samples[first + i - p->n_right] = p->spare[p->n_right] = batch[i];
        p->n_right += goes_right[i];
    }
}

static void split_bud(Grower *g, Bud bud)
{
    const View *view = g->search.view;
    const Feature *feature = view_feature(view, bud.split.feature);
    Test *test = &bud.split.test;
    Parting p = {g->samples + bud.start,
                 g->spare,
                 node_column(&g->search, bud.split.feature, bud.count),
                 test,
                 0,
                 MAX_BINS};

    if (test->is_category)
        IN_BATCHES(bud.count, part_samples, &p, true);
    else
        IN_BATCHES(bud.count, part_samples, &p, false);

    int n_left = bud.count - (int)p.n_right, first_right = test->threshold + 1 + (int)p.gap;

    memcpy(p.samples + n_left, p.spare, p.n_right * sizeof(Sample));

    /* The threshold belongs midway across the bins that this node has no rows in. */
    if (!g->search.draws_thresholds && test->threshold > 0 && first_right < MAX_BINS)
        test->threshold = (uint8_t)((test->threshold + first_right - 1) / 2);
    settle_unseen(&bud.split, 2 * n_left < bud.count);

    int left = tree_split(&g->tree, bud.node, view->slots[bud.split.feature], feature, test);

    add_node(g, left, bud.start, n_left, bud.depth + 1);
    add_node(g, left + 1, bud.start + n_left, bud.count - n_left, bud.depth + 1);
}

static void grow(Grower *g, int n_samples)
{
    bool is_best_first = g->max_leaves < INT32_MAX;

    tree_reset(&g->tree);
    add_node(g, 0, 0, n_samples, 0);
    for (int n_leaves = 1; (is_best_first ? g->frontier.count : g->n_buds) > 0; n_leaves++) {
        Bud bud = g->buds[is_best_first ? (size_t)frontier_pop(&g->frontier) : --g->n_buds];

        check_cancel();
        if (n_leaves < MIN(g->max_leaves, MAX_TREE_LEAVES)) {
            split_bud(g, bud);
        } else {
            summarize_node(&g->search, g->samples + bud.start, bud.count);
            make_leaf(g, bud.node);
        }
    }
}

static void grow_tree(void *context, int index)
{
    ForestFit *job = context;
    const Fit *fit = job->fit;
    const Recipe *recipe = fit->recipe;
    Arena *arena = arena_child(fit->arena);
    Grower g = {arena,
                node_search_new(arena, fit->view, job->by_row, recipe->learner == &extra_trees),
                recipe_limit(recipe, "max_depth"), recipe_limit(recipe, "max_leaf_nodes")};

    g.search.max_features = recipe_share(recipe, "max_features", fit->view->n_features);
    g.search.min_leaf_rows = recipe_int(recipe, "min_samples_leaf");
    g.search.random = (Random){hash_combine(fit->seed, index)};
    g.min_split_rows = MAX(recipe_int(recipe, "min_samples_split"), 2 * g.search.min_leaf_rows);
    g.samples = NEW(arena, Sample, fit->view->n_rows + 1);
    g.spare = NEW(arena, Sample, fit->view->n_rows);
    g.tree.records.arena = arena;
    grow(&g, draw_samples(fit, job->rows, &g));
    job->trees[index] = (Bytes){fit->arena};
    tree_write(&g.tree, &job->trees[index]);
    arena_destroy(arena);
    progress_reach(fit->progress, (double)++job->n_grown / n_trees_of(recipe));
}

static const int *rows_by_class(Arena *arena, const View *view)
{
    if (view_label(view)->n_classes <= 2)
        return view->rows;

    int *rows = NEW_COPY(arena, int, view->rows, view->n_rows);
    uint64_t *keys = NEW(arena, uint64_t, view->n_rows);

    for (int i = 0; i < view->n_rows; i++)
        keys[i] = view->data->classes[rows[i]];
    sort_keys(arena, keys, rows, view->n_rows);
    arena_release(arena, keys);
    return rows;
}

static void fit_forest(const Fit *fit)
{
    int n_trees = n_trees_of(fit->recipe);
    ForestFit job = {fit, rows_by_class(fit->arena, fit->view), bins_by_row(fit->arena, fit->view),
                     NEW(fit->arena, Bytes, n_trees)};
    size_t size = fit->out->length + 64;

    parallel_for(n_trees, grow_tree, &job);
    for (int tree = 0; tree < n_trees; tree++)
        size += job.trees[tree].length;
    RESERVE(fit->out->arena, fit->out->data, fit->out->capacity, size);
    forest_write_start(n_trees, fit->out);
    for (int tree = 0; tree < n_trees; tree++)
        put_and_release(fit->out, &job.trees[tree]);
}

static double most_leaves(const Recipe *recipe, const Shape *shape)
{
    double rows = shape->n_rows;

    if (!is_single_tree(recipe))
        rows = recipe_share(recipe, "max_samples", shape->n_rows) *
               (recipe_flag(recipe, "bootstrap") ? 0.64 : 1);
    return MIN(rows / recipe_int(recipe, "min_samples_leaf"),
               ldexp(1, MIN(recipe_limit(recipe, "max_depth"), 40)));
}

static void resolve_forest(Recipe *recipe, const Shape *shape)
{
    int n_trees = n_trees_of(recipe);
    double leaves = most_leaves(recipe, shape);

    if (recipe_is(recipe, "max_features", "auto"))
        *recipe_setting(recipe, "max_features") =
            shape->label->n_classes > 0 ? (Setting){"sqrt"}
                                        : (Setting){nullptr, 0.75, .is_fraction = true};
    resolve_cap(recipe, shape, "max_leaf_nodes", leaves,
                CLAMP(DEFAULT_TOTAL_LEAVES / n_trees, 2, MAX_TREE_LEAVES));
    leaves = MIN(leaves, recipe_limit(recipe, "max_leaf_nodes"));
    if (leaves > MAX_TREE_LEAVES)
        fail_with(ERROR_LIMIT, nullptr, "Set max_leaf_nodes or min_samples_leaf.",
                  "a tree could have %.0f leaves, and the limit is %d", leaves, MAX_TREE_LEAVES);
    expect_model_bytes(recipe, shape, STORED_BYTES_A_LEAF * leaves * n_trees);
    recipe->seconds = 1e-9 * n_trees * shape->n_rows * ilogb(leaves + 2) *
                      (8 + 2 * recipe_share(recipe, "max_features", shape->n_features));
}

/* clang-format off */
#define TREE_PARAMETERS(default_features) \
    {"max_depth", PARAMETER_INTEGER, "none", 1, 1e6, "none", "The most splits above a leaf."}, \
    {"max_leaf_nodes", PARAMETER_INTEGER, "auto", 2, MAX_TREE_LEAVES, "auto, none", \
     "The most leaves in a tree. Auto allows 4 million in all."}, \
    {"min_samples_leaf", PARAMETER_INTEGER, "1", 1, MAX_ROWS, nullptr, "The fewest rows in a leaf.", \
     "log_range(1, 20)"}, \
    {"min_samples_split", PARAMETER_INTEGER, "2", 2, MAX_ROWS, nullptr, \
     "The fewest rows in a node that is split."}, \
    {"max_features", PARAMETER_COUNT_OR_FRACTION, default_features, 1, MAX_FEATURES, \
     "auto, sqrt, log2, none", \
     "The features tried at each split. Auto is sqrt for classes, and 0.75 for regression.", \
     "range(0.1, 1.0)"}, \
    COMMON_PARAMETERS

#define FOREST_PARAMETERS(default_bootstrap) \
    {"n_estimators", PARAMETER_INTEGER, "100", 1, 100000, nullptr, "The number of trees."}, \
    {"bootstrap", PARAMETER_BOOLEAN, default_bootstrap, \
     .description = "Whether each tree draws its rows with replacement."}, \
    {"max_samples", PARAMETER_COUNT_OR_FRACTION, "none", 1, MAX_ROWS, "none", \
     "The rows drawn for each tree. None is as many as there are."}, \
    PAIRS_PARAMETERS, \
    TREE_PARAMETERS("auto")
/* clang-format on */

const Learner random_forest = {
    "random_forest",   (const Parameter[]){FOREST_PARAMETERS("true")},
    READS_BINS,        .resolve = resolve_forest,
    .fit = fit_forest,
};

const Learner extra_trees = {
    "extra_trees",     (const Parameter[]){FOREST_PARAMETERS("false")},
    READS_BINS,        .resolve = resolve_forest,
    .fit = fit_forest,
};

const Learner decision_tree = {
    "decision_tree",   (const Parameter[]){TREE_PARAMETERS("none")},
    READS_BINS,        .resolve = resolve_forest,
    .fit = fit_forest,
};
