/*
 * The kernel compares only numbers, and sends bin 0 left. Categories, and NULLs that go right, are
 * handled before it runs: each such bin has a bitmap of the splits that it forces to the right.
 */
#include "model/sweeper.h"

#include "model/walk.h"

enum { NO_NODE = 255, NEVER_RIGHT = 255, SMALL_BITMAPS_BYTES = 1 << 20, BITMAPS_A_STEP = 1024 };

/* A feature with bitmaps: one for each bin of a category, or one for a number's NULL. */
typedef struct Forcing {
    int slot, n_bitmaps;
    uint64_t *bitmaps;
} Forcing;

struct Sweeper {
    const Kernels *kernels;
    Sweep sweep;
    int n_trees;
    uint32_t *leaves; /* by tree and node */
    uint8_t *ends;
    int slots[SWEEP_MAX_SLOTS];
    uint8_t row[SWEEP_MAX_SLOTS];
    int n_forcings;
    Forcing *forcings;
    uint64_t *forced;
};

typedef struct SlotUse {
    int place; /* in the kernel's row, plus one */
    int forcing;
    int n_bitmaps;
} SlotUse;

/* Counts the numbers that the trees use, and returns the bitmaps that they need. */
static size_t survey(const Walk *walk, Space space, SlotUse *uses, Sweep *sweep)
{
    size_t n_bitmaps = 0;

    for (const WalkNode *node = walk->nodes; node < walk->nodes + walk->roots[walk->n_trees];
         node++) {
        if (node_distance(*node) == 0)
            continue;

        const Feature *feature = space.features[node_slot(*node)];
        SlotUse *use = &uses[node_slot(*node)];

        if (feature->kind == FEATURE_CATEGORY)
            use->n_bitmaps = feature_n_bins(feature);
        else if (node_sends_right(walk, *node, 0))
            use->n_bitmaps = 1;
        if (feature->kind == FEATURE_NUMBER && !use->place)
            use->place = ++sweep->n_slots;
    }
    for (int slot = 0; slot < space.count; slot++)
        n_bitmaps += uses[slot].n_bitmaps;
    return n_bitmaps;
}

/* In rough cycles. A walk takes about one step for each doubling of a tree's size. */
static bool beats_walking(const Sweep *sweep, int n_trees, size_t n_bitmaps)
{
    double n_words = (double)sweep->n_blocks * sweep->n_steps;
    int n_vectors = SWEEP_TREES / kernels->sweep_lanes;
    int n_shuffles = DIVIDE_UP(sweep->n_slots, kernels->shuffle_reach);
    double sweeping = n_words * n_vectors * (2 + n_shuffles);
    double walking = 4.0 * n_trees * (ilogb(sweep->n_steps) + 3);

    return sweep->n_slots <= SWEEP_MAX_SLOTS && sweeping < walking &&
           (n_bitmaps <= BITMAPS_A_STEP || n_words * (double)n_bitmaps * 8 <= SMALL_BITMAPS_BYTES);
}

static void lay_out_tree(Sweeper *self, const Walk *walk, int tree, const SlotUse *uses)
{
    size_t n_steps = self->sweep.n_steps, n_words = self->sweep.n_blocks * n_steps;
    size_t word = tree / SWEEP_TREES * n_steps;
    int lane = tree % SWEEP_TREES;

    for (uint32_t number = 0; number < walk->roots[tree + 1] - walk->roots[tree]; number++) {
        WalkNode node = walk->nodes[walk->roots[tree] + number];

        self->leaves[tree * (2 * n_steps + 1) + number] = walk_value(walk, node);
        if (node_distance(node) == 0)
            continue;

        const SlotUse *use = &uses[node_slot(node)];
        SweepStep *step = &self->sweep.steps[word];

        step->node[lane] = (uint8_t)number;
        step->slot[lane] = (uint8_t)MAX(use->place - 1, 0);
        step->threshold[lane] = use->place ? node_threshold(node) : NEVER_RIGHT;
        for (int bin = 0; bin < use->n_bitmaps; bin++)
            self->forcings[use->forcing].bitmaps[bin * n_words + word] |=
                (uint64_t)node_sends_right(walk, node, bin) << lane;
        word++;
    }
}

static Sweeper *lay_out(Arena *arena, const Walk *walk, Sweep sweep, SlotUse *uses, int n_uses)
{
    Sweeper *self = NEW(arena, Sweeper, 1);
    size_t n_words = (size_t)sweep.n_blocks * sweep.n_steps, capacity = 0;

    sweep.steps = NEW_ZEROED(arena, SweepStep, n_words);
    for (size_t word = 0; word < n_words; word++)
        memset(sweep.steps[word].node, NO_NODE, SWEEP_TREES);
    *self = (Sweeper){kernels, sweep, walk->n_trees,
                      NEW(arena, uint32_t, (size_t)walk->n_trees * (2 * sweep.n_steps + 1)),
                      NEW(arena, uint8_t, sweep.n_blocks * SWEEP_TREES)};
    self->forced = NEW(arena, uint64_t, n_words);
    for (int slot = 0; slot < n_uses; slot++) {
        if (uses[slot].place)
            self->slots[uses[slot].place - 1] = slot;
        if (uses[slot].n_bitmaps > 0) {
            RESERVE(arena, self->forcings, capacity, self->n_forcings + 1);
            uses[slot].forcing = self->n_forcings;
            self->forcings[self->n_forcings++] =
                (Forcing){slot, uses[slot].n_bitmaps,
                          NEW_ZEROED(arena, uint64_t, uses[slot].n_bitmaps * n_words)};
        }
    }
    for (int tree = 0; tree < walk->n_trees; tree++)
        lay_out_tree(self, walk, tree, uses);
    return self;
}

Sweeper *sweeper_new(Arena *arena, const Walk *walk, Space space)
{
    Sweep sweep = {DIVIDE_UP(walk->n_trees, SWEEP_TREES), walk_most_splits(walk)};

    if (!kernels->sweep || sweep.n_steps == 0 || sweep.n_steps > SWEEP_MAX_STEPS)
        return NULL;

    SlotUse *uses = NEW_ZEROED(arena, SlotUse, space.count);
    size_t n_bitmaps = survey(walk, space, uses, &sweep);
    Sweeper *self = beats_walking(&sweep, walk->n_trees, n_bitmaps)
                        ? lay_out(arena, walk, sweep, uses, space.count)
                        : NULL;

    arena_release(arena, uses);
    return self;
}

static const uint64_t *find_forced(Sweeper *self, const uint8_t *bins)
{
    size_t n_words = (size_t)self->sweep.n_blocks * self->sweep.n_steps;
    const uint64_t *forced = NULL;

    for (const Forcing *f = self->forcings; f < self->forcings + self->n_forcings; f++) {
        if (bins[f->slot] >= f->n_bitmaps)
            continue;

        const uint64_t *bitmap = f->bitmaps + bins[f->slot] * n_words;

        if (forced)
            self->kernels->merge_bits(self->forced, forced, bitmap, n_words);
        forced = forced ? self->forced : bitmap;
    }
    return forced;
}

void sweeper_run(Sweeper *self, const uint8_t *bins, uint32_t *restrict leaves)
{
    const uint32_t *tree_leaves = self->leaves;
    const uint8_t *ends = self->ends;
    size_t n_nodes = 2 * self->sweep.n_steps + 1;

    for (int i = 0, n_slots = self->sweep.n_slots; i < n_slots; i++)
        self->row[i] = bins[self->slots[i]];
    self->kernels->sweep(&self->sweep, self->row, find_forced(self, bins), self->ends);
#pragma GCC unroll 4
    for (int tree = 0, n_trees = self->n_trees; tree < n_trees; tree++, tree_leaves += n_nodes)
        leaves[tree] = tree_leaves[ends[tree]];
}
