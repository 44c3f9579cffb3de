#include "learn/trees/boosted_tree.h"

#include "base/pool.h"
#include "base/random.h"
#include "base/sort.h"
#include "learn/trees/candidate.h"

enum {
    HISTOGRAM_POOL_BYTES = 96 << 20,
    CELLS_WORTH_A_THREAD = 6000,
    ROWS_WORTH_A_THREAD = 16384,
    BLOCK_ROWS = 32768,
    MAX_PARTS = 16,
};

static constexpr double MIN_LEAF_HESSIAN = 1e-3;

/* In rows. */
static constexpr double LEVEL_SMOOTHING = 10;
static constexpr double MIN_LEVEL_ROWS = 10;
static constexpr double LEVEL_L2 = 10;

typedef struct Range {
    int start, count;
} Range;

typedef struct Sums {
    double gradient, hessian;
} Sums;

typedef struct Leaf {
    int node, depth;
    Range active, passive;
    Packed *histogram; /* NULL once the pool has taken it back */
    Candidate split;
    float value;
} Leaf;

/* Work on one or two sibling leaves. The second may hold their parent's histogram. */
typedef struct Siblings {
    int count;
    Leaf *leaves[2];
    bool searches[2], subtracts;
    bool *allowed[2];    /* by feature */
    Candidate *found[2]; /* by panel */
} Siblings;

struct BoostedGrower {
    Arena *arena;
    const BinTable *table;
    BoostingRule rule;
    Random random;
    int *features;

    const float *gradients, *hessians;
    float *scores;
    double gradient_scale, hessian_scale;
    Packed *packed;
    int *rows, *spare;

    Tree tree;
    Leaf *leaves;
    int n_leaves;
    Frontier frontier;
    Siblings siblings;

    Packed **free_histograms;
    int n_free, n_unmade;

    int n_blocks;     /* of rows; the same for any number of threads */
    Sums *block_sums; /* by leaf, then block */

    int n_parts;
    Range range; /* being partitioned, or quantized */
    const Candidate *split;
    int part_lefts[MAX_PARTS];
};

BoostedGrower *boosted_grower_new(Arena *arena, const BinTable *table, const BoostingRule *rule)
{
    BoostedGrower *g = NEW(arena, BoostedGrower, 1);
    int n_features = table->view->n_features;
    size_t histogram_bytes = (n_features + 1) * sizeof(Packed) * BIN_STRIDE;

    *g = (BoostedGrower){arena, table, *rule, .features = new_sequence(arena, n_features)};
    g->packed = NEW(arena, Packed, table->n_train);
    g->rows = NEW(arena, int, table->n_rows);
    g->spare = NEW(arena, int, table->n_rows);
    g->tree.records.arena = arena;
    g->leaves = NEW(arena, Leaf, rule->max_leaves);
    g->n_blocks = MAX(table->n_rows / MAX(BLOCK_ROWS, 64 * rule->max_leaves), 1);
    g->block_sums = NEW(arena, Sums, g->n_blocks * rule->max_leaves);
    g->n_unmade = (int)CLAMP(HISTOGRAM_POOL_BYTES / histogram_bytes, 2, (size_t)rule->max_leaves);
    g->free_histograms = NEW(arena, Packed *, g->n_unmade);
    for (int side = 0; side < 2; side++) {
        g->siblings.allowed[side] = NEW(arena, bool, n_features);
        g->siblings.found[side] = NEW(arena, Candidate, table->n_panels);
    }
    return g;
}

static void drop_histogram(BoostedGrower *g, Leaf *leaf)
{
    if (leaf->histogram)
        g->free_histograms[g->n_free++] = leaf->histogram;
    leaf->histogram = nullptr;
}

/* When the pool is empty, the least promising leaf gives its histogram up. */
static Packed *take_histogram(BoostedGrower *g)
{
    Leaf *least = nullptr;

    if (g->n_free == 0 && g->n_unmade > 0) {
        g->n_unmade--;
        return NEW(g->arena, Packed, (size_t)g->table->view->n_features * BIN_STRIDE);
    }
    for (Leaf *leaf = g->leaves; g->n_free == 0 && leaf < g->leaves + g->n_leaves; leaf++)
        if (leaf->histogram && leaf->split.gain > 0 &&
            (!least || leaf->split.gain < least->split.gain))
            least = leaf;
    if (least)
        drop_histogram(g, least);
    return g->free_histograms[--g->n_free];
}

static Range part_of(Range range, int part, int n_parts)
{
    int start = (int)((int64_t)range.count * part / n_parts);

    return (Range){range.start + start, (int)((int64_t)range.count * (part + 1) / n_parts) - start};
}

static int parts_for(int n_rows)
{
    return pool_has_idle_worker()
               ? CLAMP(n_rows / ROWS_WORTH_A_THREAD, 1, MIN(pool_threads(), MAX_PARTS))
               : 1;
}

static void quantize_part(void *context, int part)
{
    BoostedGrower *g = context;
    Range range = part_of((Range){0, g->table->n_train}, part, g->n_parts);

    kernels->quantize(g->gradients + range.start, (float)g->gradient_scale,
                      g->hessians + range.start, (float)g->hessian_scale, range.count,
                      g->packed + range.start);
}

/* The scales follow the sums, not the largest value, so that heavy tails cost little precision. */
static void quantize(BoostedGrower *g)
{
    int n_train = g->table->n_train;

    g->gradient_scale = PACKED_RANGE / MAX(kernels->sum_magnitudes(g->gradients, n_train), 1e-25);
    g->hessian_scale = PACKED_RANGE / MAX(kernels->sum(g->hessians, n_train), 1e-25);
    g->n_parts = parts_for(n_train);
    parallel_for(g->n_parts, quantize_part, g);
}

static Candidate search_panel(const BoostedGrower *g, const Panel *panel, const Leaf *leaf,
                              const bool *allowed)
{
    const View *view = g->table->view;
    SplitRule rule = {0, 1, (float)MIN(g->rule.l2 * g->hessian_scale, 1e12)};

    for (int bin = 0; bin < feature_n_bins(view_feature(view, panel->first)); bin++)
        rule.total += leaf->histogram[panel->first * BIN_STRIDE + bin];

    /* Histograms hold no counts, so a side's rows are counted by their share of the hessian. */
    double per_row = (double)hessian_of(rule.total) / leaf->active.count;
    double min_hessian =
        MAX((g->rule.min_leaf_rows - 0.5) * per_row, MIN_LEAF_HESSIAN * g->hessian_scale);
    LevelRule level_rule = {
        (float)(LEVEL_SMOOTHING * per_row),
        (int32_t)MIN(MIN(MIN_LEVEL_ROWS, g->rule.min_leaf_rows - 0.5) * per_row, PACKED_RANGE),
        (float)MIN(LEVEL_L2 * g->hessian_scale, 1e12)};
    double total = gradient_of(rule.total);
    double rounding = 1e-6 * total * total / (hessian_of(rule.total) + rule.l2 + 1);
    double min_gain = g->rule.min_gain * g->gradient_scale * g->gradient_scale / g->hessian_scale;
    Candidate best = {(float)MIN(rounding + min_gain, 1e30), -1};

    rule.min_hessian = (int32_t)CLAMP(min_hessian, 1, PACKED_RANGE);
    for (int f = panel->first; f < panel->first + panel->count; f++) {
        const Feature *feature = view_feature(view, f);
        const Packed *histogram = leaf->histogram + f * BIN_STRIDE;

        if (allowed[f] && g->rule.draws_thresholds && feature->kind == FEATURE_NUMBER)
            consider_random_cut(&best, f, feature, histogram, &rule,
                                hash_combine(g->random.state + leaf->node, f));
        else if (allowed[f])
            consider_histogram(&best, f, feature, histogram, &rule, &level_rule);
    }
    return best;
}

static void work_on_panel(void *context, int index)
{
    BoostedGrower *g = context;
    Siblings *s = &g->siblings;
    const Panel *panel = &g->table->panels[index];

    for (int side = 0; side < s->count; side++) {
        const Leaf *leaf = s->leaves[side];

        if (side == 1 && s->subtracts)
            histogram_subtract(g->table, panel, leaf->histogram, s->leaves[0]->histogram);
        else
            histogram_build(g->table, panel, g->rows + leaf->active.start, leaf->active.count,
                            g->packed, leaf->histogram);
        if (s->searches[side])
            s->found[side][index] = search_panel(g, panel, leaf, s->allowed[side]);
    }
}

static bool may_split(const BoostedGrower *g, const Leaf *leaf)
{
    return g->n_leaves < g->rule.max_leaves && leaf->depth < g->rule.max_depth &&
           leaf->active.count >= 2 * g->rule.min_leaf_rows;
}

static void allow_features(BoostedGrower *g, bool *allowed)
{
    int n_features = g->table->view->n_features;
    bool allows_all = g->rule.max_features >= n_features;

    memset(allowed, allows_all, n_features);
    for (int i = 0; !allows_all && i < g->rule.max_features; i++)
        allowed[random_draw(&g->random, g->features, i, n_features)] = true;
}

/* `larger` may be NULL, and may come with the histogram of both. */
static void find_splits(BoostedGrower *g, Leaf *smaller, Leaf *larger)
{
    Siblings *s = &g->siblings;
    int n_panels = g->table->n_panels;

    s->leaves[0] = smaller;
    s->leaves[1] = larger;
    s->searches[0] = may_split(g, smaller);
    s->searches[1] = larger && may_split(g, larger);
    s->subtracts = larger && larger->histogram;
    s->count = s->searches[1] ? 2 : s->searches[0];
    for (int side = 0; side < s->count; side++) {
        if (!s->leaves[side]->histogram)
            s->leaves[side]->histogram = take_histogram(g);
        allow_features(g, s->allowed[side]);
    }
    if (s->count > 0 && pool_has_idle_worker() &&
        (int64_t)(smaller->active.count + MAX_BINS) * g->table->view->n_features >
            CELLS_WORTH_A_THREAD)
        parallel_for(n_panels, work_on_panel, g);
    else
        for (int panel = 0; panel < n_panels; panel++)
            work_on_panel(g, panel);

    for (int side = 0; side < 2 && s->leaves[side]; side++) {
        Leaf *leaf = s->leaves[side];

        for (int panel = 0; s->searches[side] && panel < n_panels; panel++)
            if (s->found[side][panel].feature >= 0 && s->found[side][panel].gain > leaf->split.gain)
                leaf->split = s->found[side][panel];
        if (leaf->split.gain > 0)
            frontier_push(g->arena, &g->frontier, leaf->split.gain, (int)(leaf - g->leaves));
        else
            drop_histogram(g, leaf);
    }
}

static void partition_part(void *context, int part)
{
    BoostedGrower *g = context;
    Range range = part_of(g->range, part, g->n_parts);
    BinSet right = test_right_bins(&g->split->test);

    g->part_lefts[part] =
        kernels->partition(g->table->columns[g->split->feature], right.words, g->rows + range.start,
                           range.count, g->spare + range.start);
}

/* Keeps each side in order, and returns how many rows go left. */
static int partition(BoostedGrower *g, Range range, const Candidate *split)
{
    int *next = g->rows + range.start, n_left = 0;

    g->range = range;
    g->split = split;
    g->n_parts = parts_for(range.count);
    parallel_for(g->n_parts, partition_part, g);
    for (int part = 0; part < g->n_parts; n_left += g->part_lefts[part++])
        if (part > 0)
            memmove(next + n_left, g->rows + part_of(range, part, g->n_parts).start,
                    g->part_lefts[part] * sizeof(int));
    next += n_left;
    for (int part = 0; part < g->n_parts; part++) {
        Range own = part_of(range, part, g->n_parts);

        memcpy(next, g->spare + own.start, (own.count - g->part_lefts[part]) * sizeof(int));
        next += own.count - g->part_lefts[part];
    }
    return n_left;
}

static void split_leaf(BoostedGrower *g, Leaf *left)
{
    const View *view = g->table->view;
    Leaf parent = *left, *right = &g->leaves[g->n_leaves++];
    Range active = parent.active, passive = parent.passive;
    int n_left = partition(g, active, &parent.split);
    bool right_is_larger = 2 * n_left < active.count;

    settle_unseen(&parent.split, right_is_larger);

    int n_passive = partition(g, passive, &parent.split), feature = parent.split.feature;
    int node = tree_split(&g->tree, parent.node, view->slots[feature], view_feature(view, feature),
                          &parent.split.test);

    *left = (Leaf){node, parent.depth + 1, {active.start, n_left}, {passive.start, n_passive}};
    *right = (Leaf){node + 1,
                    parent.depth + 1,
                    {active.start + n_left, active.count - n_left},
                    {passive.start + n_passive, passive.count - n_passive}};
    (right_is_larger ? right : left)->histogram = parent.histogram;
    find_splits(g, right_is_larger ? left : right, right_is_larger ? right : left);
}

static int count_before(const int *rows, int count, int limit)
{
    int low = 0;

    for (int high = count; low < high;) {
        int middle = low + (high - low) / 2;

        low = rows[middle] < limit ? middle + 1 : low;
        high = rows[middle] < limit ? high : middle;
    }
    return low;
}

/* Each leaf's rows are spread over the table, so all leaves take one block while it is in cache. */
static Range within_block(const BoostedGrower *g, Range range, int block)
{
    if (g->n_blocks == 1)
        return range;

    Range limits = part_of((Range){0, g->table->n_rows}, block, g->n_blocks);
    int first = count_before(g->rows + range.start, range.count, limits.start);
    int end = count_before(g->rows + range.start, range.count, limits.start + limits.count);

    return (Range){range.start + first, end - first};
}

/* Exact sums, since the integers may have rounded small gradients away. */
static void sum_block(void *context, int block)
{
    BoostedGrower *g = context;

    for (int l = 0; l < g->n_leaves; l++) {
        Range range = within_block(g, g->leaves[l].active, block);
        const int *row = g->rows + range.start, *end = row + range.count;
        Sums sums = {};

        for (; row + 1 < end; row += 2) {
            sums.gradient += g->gradients[row[0]] + g->gradients[row[1]];
            sums.hessian += g->hessians[row[0]] + g->hessians[row[1]];
        }
        sums.gradient += row < end ? g->gradients[*row] : 0;
        sums.hessian += row < end ? g->hessians[*row] : 0;
        g->block_sums[l * g->n_blocks + block] = sums;
    }
}

static float value_of_leaf(const BoostedGrower *g, int l)
{
    Sums sums = {0, g->rule.l2 + 1e-30};

    for (int block = 0; block < g->n_blocks; block++) {
        sums.gradient += g->block_sums[l * g->n_blocks + block].gradient;
        sums.hessian += g->block_sums[l * g->n_blocks + block].hessian;
    }
    return (float)(g->rule.rate *
                   CLAMP(-sums.gradient / sums.hessian, -g->rule.max_step, g->rule.max_step));
}

ALWAYS_INLINE void add_to_rows(size_t first, int count, const int *rows, float *scores, float value)
{
    size_t batch[BATCH];

    FOR_BATCH (i, count)
        batch[i] = rows[first + i];
    FOR_BATCH (i, count)
        scores[batch[i]] += value;
}

static void add_to_scores(float *scores, const int *rows, Range range, float value)
{
    IN_BATCHES(range.count, add_to_rows, rows + range.start, scores, value);
}

static void score_block(void *context, int block)
{
    const BoostedGrower *g = context;

    for (const Leaf *leaf = g->leaves; leaf < g->leaves + g->n_leaves; leaf++) {
        add_to_scores(g->scores, g->rows, within_block(g, leaf->active, block), leaf->value);
        add_to_scores(g->scores, g->rows, within_block(g, leaf->passive, block), leaf->value);
    }
}

void boosted_tree_grow(BoostedGrower *g, const RowChoice *choice, const float *gradients,
                       const float *hessians, uint64_t seed, float *scores, Bytes *out)
{
    int n_rows = g->table->n_rows;

    g->gradients = gradients;
    g->hessians = hessians;
    g->scores = scores;
    g->random = (Random){seed};
    for (int f = 0; f < g->table->view->n_features; f++)
        g->features[f] = f;
    memcpy(g->rows, choice->rows, n_rows * sizeof(int));
    quantize(g);

    tree_reset(&g->tree);
    g->frontier.count = 0;
    g->n_leaves = 1;
    g->leaves[0] =
        (Leaf){0, 0, {0, choice->n_active}, {choice->n_active, n_rows - choice->n_active}};
    find_splits(g, g->leaves, nullptr);
    while (g->frontier.count > 0 && g->n_leaves < g->rule.max_leaves)
        split_leaf(g, &g->leaves[frontier_pop(&g->frontier)]);

    parallel_for(g->n_blocks, sum_block, g);
    for (int i = 0; i < g->n_leaves; i++) {
        g->leaves[i].value = value_of_leaf(g, i);
        tree_set_value(&g->tree, g->leaves[i].node, g->leaves[i].value);
        drop_histogram(g, &g->leaves[i]);
    }
    parallel_for(g->n_blocks, score_block, g);
    tree_write(&g->tree, out);
}
