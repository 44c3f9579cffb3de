/*
 * The kernel compares only numbers, and sends bin 0 left. Categories, and NULLs that go right, are
 * handled before it runs: each such bin has a bitmap of the splits that it forces to the right.
 */
#include "model/sweeper.h"

#include "base/sort.h"
#include "model/walk.h"

enum { NO_NODE = 255, NEVER_RIGHT = 255, SMALL_BITMAPS_BYTES = 1 << 20, BITMAPS_A_STEP = 1024 };
enum { TIER_TREES = 4 * SWEEP_TREES }; /* enough to keep the kernel's vectors in flight */

/* A feature with bitmaps: one for each bin of a category, or one for a number's NULL. */
typedef struct Forcing {
    int slot, n_bitmaps;
    uint64_t *bitmaps;
} Forcing;

/* Trees of about one size, since every tree of a sweep takes as many steps as the largest. */
typedef struct Tier {
    Sweep sweep;
    size_t first_word; /* of the bitmaps, which have a word for each step of each block */
    int n_trees;
    const int *trees;
    uint32_t *leaves; /* by tree and node */
} Tier;

struct Sweeper {
    const Kernels *kernels;
    int n_tiers, n_slots, n_forcings;
    size_t n_words;
    Tier *tiers;
    uint8_t *ends;
    int slots[SWEEP_MAX_SLOTS];
    uint8_t row[SWEEP_MAX_SLOTS];
    Forcing *forcings;
    uint64_t *forced;
};

typedef struct SlotUse {
    int place; /* in the kernel's row, plus one */
    int forcing;
    int n_bitmaps;
} SlotUse;

/* Counts the numbers that the trees use, and returns the bitmaps that they need. */
static size_t survey(const Walk *walk, Space space, SlotUse *uses, int *n_slots)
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
            use->place = ++*n_slots;
    }
    for (int slot = 0; slot < space.count; slot++)
        n_bitmaps += uses[slot].n_bitmaps;
    return n_bitmaps;
}

static void form_tiers(Arena *arena, Sweeper *self, const Walk *walk)
{
    uint64_t *keys = NEW(arena, uint64_t, walk->n_trees);

    for (int tree = 0; tree < walk->n_trees; tree++)
        keys[tree] = SWEEP_MAX_STEPS - walk_splits(walk, tree);

    const int *order = sort_order(arena, keys, walk->n_trees);

    self->tiers = NEW(arena, Tier, MIN(DIVIDE_UP(walk->n_trees, TIER_TREES), SWEEP_MAX_STEPS + 1));
    for (int first = 0; first < walk->n_trees; first += TIER_TREES) {
        int n_steps = walk_splits(walk, order[first]);
        int n_trees = MIN(TIER_TREES, walk->n_trees - first);

        if (first == 0 || n_steps < self->tiers[self->n_tiers - 1].sweep.n_steps)
            self->tiers[self->n_tiers++] =
                (Tier){{0, n_steps, self->n_slots}, self->n_words, 0, order + first};

        Tier *tier = &self->tiers[self->n_tiers - 1];

        tier->n_trees += n_trees;
        tier->sweep.n_blocks += DIVIDE_UP(n_trees, SWEEP_TREES);
        self->n_words += (size_t)DIVIDE_UP(n_trees, SWEEP_TREES) * n_steps;
    }
    arena_release(arena, keys);
}

/* In rough cycles. A walk takes about one step for each doubling of a tree's size. */
static bool beats_walking(const Sweeper *self, size_t n_bitmaps)
{
    double n_words = (double)self->n_words, walking = 0;
    int n_vectors = SWEEP_TREES / kernels->sweep_lanes;
    int n_shuffles = DIVIDE_UP(self->n_slots, kernels->shuffle_reach);

    for (const Tier *tier = self->tiers; tier < self->tiers + self->n_tiers; tier++)
        walking += 4.0 * tier->n_trees * (ilogb(MAX(tier->sweep.n_steps, 1)) + 3);
    return self->n_slots <= SWEEP_MAX_SLOTS && n_words * n_vectors * (2 + n_shuffles) < walking &&
           (n_bitmaps <= BITMAPS_A_STEP || n_words * (double)n_bitmaps * 8 <= SMALL_BITMAPS_BYTES);
}

static void lay_out_tree(Sweeper *self, Tier *tier, int place, const Walk *walk,
                         const SlotUse *uses)
{
    size_t n_steps = tier->sweep.n_steps, word = place / SWEEP_TREES * n_steps;
    int tree = tier->trees[place], lane = place % SWEEP_TREES;

    for (int number = 0; number <= 2 * walk_splits(walk, tree); number++) {
        WalkNode node = walk->nodes[walk->roots[tree] + number];

        tier->leaves[place * (2 * n_steps + 1) + number] = walk_value(walk, node);
        if (node_distance(node) == 0)
            continue;

        const SlotUse *use = &uses[node_slot(node)];
        SweepStep *step = &tier->sweep.steps[word];

        step->node[lane] = (uint8_t)number;
        step->slot[lane] = (uint8_t)MAX(use->place - 1, 0);
        step->threshold[lane] = use->place ? node_threshold(node) : NEVER_RIGHT;
        for (int bin = 0; bin < use->n_bitmaps; bin++)
            self->forcings[use->forcing].bitmaps[bin * self->n_words + tier->first_word + word] |=
                (uint64_t)node_sends_right(walk, node, bin) << lane;
        word++;
    }
}

static void lay_out(Arena *arena, Sweeper *self, const Walk *walk, SlotUse *uses, int n_uses)
{
    SweepStep *steps = NEW_ZEROED(arena, SweepStep, self->n_words);
    size_t capacity = 0;

    for (size_t word = 0; word < self->n_words; word++)
        memset(steps[word].node, NO_NODE, SWEEP_TREES);
    self->ends = NEW(arena, uint8_t, ROUND_UP(walk->n_trees, SWEEP_TREES));
    self->forced = NEW(arena, uint64_t, self->n_words);
    for (int slot = 0; slot < n_uses; slot++) {
        if (uses[slot].place)
            self->slots[uses[slot].place - 1] = slot;
        if (uses[slot].n_bitmaps > 0) {
            RESERVE(arena, self->forcings, capacity, self->n_forcings + 1);
            uses[slot].forcing = self->n_forcings;
            self->forcings[self->n_forcings++] =
                (Forcing){slot, uses[slot].n_bitmaps,
                          NEW_ZEROED(arena, uint64_t, uses[slot].n_bitmaps * self->n_words)};
        }
    }
    for (Tier *tier = self->tiers; tier < self->tiers + self->n_tiers; tier++) {
        tier->sweep.steps = steps + tier->first_word;
        tier->leaves = NEW(arena, uint32_t, (size_t)tier->n_trees * (2 * tier->sweep.n_steps + 1));
        for (int place = 0; place < tier->n_trees; place++)
            lay_out_tree(self, tier, place, walk, uses);
    }
}

Sweeper *sweeper_new(Arena *parent, const Walk *walk, Space space)
{
    int most_splits = walk_most_splits(walk);

    if (!kernels->sweep || most_splits == 0 || most_splits > SWEEP_MAX_STEPS)
        return nullptr;

    Arena *arena = arena_child(parent);
    Sweeper *self = NEW_ZEROED(arena, Sweeper, 1);
    SlotUse *uses = NEW_ZEROED(arena, SlotUse, space.count);
    size_t n_bitmaps = survey(walk, space, uses, &self->n_slots);

    self->kernels = kernels;
    form_tiers(arena, self, walk);
    if (!beats_walking(self, n_bitmaps)) {
        arena_destroy(arena);
        return nullptr;
    }
    lay_out(arena, self, walk, uses, space.count);
    arena_release(arena, uses);
    return self;
}

static const uint64_t *find_forced(Sweeper *self, const uint8_t *bins)
{
    size_t n_words = self->n_words;
    const uint64_t *forced = nullptr;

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
    const uint64_t *forced = find_forced(self, bins);
    const uint8_t *ends = self->ends;

    for (int i = 0, n_slots = self->n_slots; i < n_slots; i++)
        self->row[i] = bins[self->slots[i]];
    for (int t = 0; t < self->n_tiers; t++) {
        Tier tier = self->tiers[t];
        size_t n_nodes = 2 * tier.sweep.n_steps + 1;

        self->kernels->sweep(&self->tiers[t].sweep, self->row,
                             forced ? forced + tier.first_word : nullptr, self->ends);
#pragma GCC unroll 4
        for (int place = 0; place < tier.n_trees; place++, tier.leaves += n_nodes)
            leaves[tier.trees[place]] = tier.leaves[ends[place]];
    }
}
