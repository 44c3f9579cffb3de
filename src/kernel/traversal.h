/* Binning values, and taking a binned row through many trees. */
#pragma once

/* NaN is below no cut and gets bin 0. */
ALWAYS_INLINE uint8_t bin_of(const float *table, float value)
{
    int skipped = count_below(table, value) * CUT_GROUP;

    return (uint8_t)(skipped + count_below(table + CUT_GROUP + skipped, value) + !isnan(value));
}

static void bin_column(const float *table, const float *values, int count, uint8_t *restrict bins)
{
    for (int i = 0; i < count; i++)
        bins[i] = bin_of(table, values[i]);
}

static void bin_row(const BinPlan *plan, const float *values, uint8_t *restrict bins)
{
    for (int i = 0; i < plan->count; i++)
        bins[plan->features[i]] = bin_of(plan->tables[i], values[plan->features[i]]);
}

/* A tree's place is its number above that of its current node. */
ALWAYS_INLINE void step_trees(size_t first, int count, const Walk *walk, const uint8_t *bins,
                              uint64_t *restrict places, bool is_plain)
{
    const PlainNodes *plain = &walk->plain;

    FOR_BATCH (i, count) {
        uint64_t place = places[first + i];

        if (is_plain) {
            uint32_t node = plain->nodes[(uint32_t)place];

            place += (node & 0xFFFFFF) >> plain->place_bits;
            place += plain->row[node & ((1u << plain->place_bits) - 1)] > node;
        } else {
            WalkNode node = walk->nodes[(uint32_t)place];
            size_t bin = bins[node_slot(node)];

            place += node_distance(node) + (walk->sets[node_set(node) + bin / 64] >> bin % 64 & 1);
        }
        places[first + i] = place;
    }
}

/* Closes up the unfinished trees, and notes where each tree is. */
ALWAYS_INLINE void retire_trees(size_t first, int count, const Walk *walk, uint64_t *places,
                                size_t *kept, uint32_t *ends, bool is_plain)
{
    uint64_t batch[BATCH];
    size_t goes_on[BATCH];

    FOR_BATCH (i, count) {
        uint32_t at = (uint32_t)(batch[i] = places[first + i]);

        goes_on[i] =
            is_plain ? walk->plain.nodes[at] != PLAIN_LEAF : node_distance(walk->nodes[at]) != 0;
    }
    FOR_BATCH (i, count) {
        ends[batch[i] >> 32] = (uint32_t)batch[i];
        places[*kept] = batch[i];
        *kept += goes_on[i];
    }
}

/* All trees take a step in turn, without a branch, so that their cache misses overlap. */
ALWAYS_INLINE void walk_as(const Walk *whole, const uint8_t *bins, uint32_t *restrict leaves,
                           bool is_plain)
{
    enum { STEPS_BETWEEN_RETIRING = 4 };
    const Walk walk = *whole;
    uint64_t *places = walk.active;
    size_t n_active = walk.n_trees;

    for (size_t tree = 0; tree < n_active; tree++)
        places[tree] = tree << 32 | walk.roots[tree];
    for (int n_steps = walk.first_steps; n_active > 0; n_steps = STEPS_BETWEEN_RETIRING) {
        size_t kept = 0;

        for (int step = 0; step < n_steps; step++)
            IN_BATCHES(n_active, step_trees, &walk, bins, places, is_plain);
        IN_BATCHES(n_active, retire_trees, &walk, places, &kept, leaves, is_plain);
        n_active = kept;
    }
    for (int tree = 0; tree < walk.n_trees; tree++)
        leaves[tree] = is_plain ? walk.plain.values[leaves[tree]]
                                : walk_value(&walk, walk.nodes[leaves[tree]]);
}

static void walk_trees(const Walk *walk, const uint8_t *bins, uint32_t *leaves)
{
    if (walk->nodes)
        walk_as(walk, bins, leaves, false);
    else
        walk_as(walk, bins, leaves, true);
}

#ifdef BYTE_LANES

enum { VECTORS_IN_FLIGHT = 4, VECTORS_A_BLOCK = SWEEP_TREES / BYTE_LANES };

/* Sweeps what it can, that many vectors at once, and returns the first block left. */
ALWAYS_INLINE int sweep_blocks(const Sweep *sweep, const uint8_t *row, int n_shuffles,
                               const uint64_t *forced, uint8_t *ends, int block, int n_vectors)
{
    const int n_steps = sweep->n_steps, stride = n_vectors / VECTORS_A_BLOCK;

    for (; stride > 0 && block + stride <= sweep->n_blocks; block += stride) {
        Lanes current[VECTORS_IN_FLIGHT] = {}, left = (Lanes){} + 1;

        for (int j = 0; j < n_steps; j++, left += 2) {
#pragma GCC unroll 4
            for (int v = 0; v < n_vectors; v++) {
                size_t at = (size_t)(block + v / VECTORS_A_BLOCK) * n_steps + j;
                int lane = v % VECTORS_A_BLOCK * BYTE_LANES;
                const SweepStep *step = &sweep->steps[at];

                current[v] = lanes_step(current[v], load_lanes(step->node + lane),
                                        lanes_fetch(row, n_shuffles, load_lanes(step->slot + lane)),
                                        load_lanes(step->threshold + lane),
                                        forced ? forced[at] >> lane : 0, left, left + 1);
            }
        }
        for (int v = 0; v < n_vectors; v++)
            memcpy(ends + block * SWEEP_TREES + v * BYTE_LANES, &current[v], BYTE_LANES);
    }
    return block;
}

ALWAYS_INLINE void sweep_all(const Sweep *sweep, const uint8_t *row, int n_shuffles,
                             const uint64_t *forced, uint8_t *ends)
{
    int block = sweep_blocks(sweep, row, n_shuffles, forced, ends, 0, VECTORS_IN_FLIGHT);

    block = sweep_blocks(sweep, row, n_shuffles, forced, ends, block, 2);
    sweep_blocks(sweep, row, n_shuffles, forced, ends, block, 1);
}

/* The cases look alike, but each gets a loop of its own with the constants folded in. */
ALWAYS_INLINE void sweep_by_width(const Sweep *sweep, const uint8_t *row, const uint64_t *forced,
                                  uint8_t *ends)
{
    int n_shuffles = DIVIDE_UP(sweep->n_slots, SHUFFLE_REACH);

    if (n_shuffles <= 1)
        sweep_all(sweep, row, 1, forced, ends);
    else if (n_shuffles == 2)
        sweep_all(sweep, row, 2, forced, ends);
    else if (n_shuffles <= 4)
        sweep_all(sweep, row, 4, forced, ends);
    else
        sweep_all(sweep, row, n_shuffles, forced, ends);
}

static void sweep_trees(const Sweep *sweep, const uint8_t *row, const uint64_t *forced,
                        uint8_t *ends)
{
    if (forced)
        sweep_by_width(sweep, row, forced, ends);
    else
        sweep_by_width(sweep, row, nullptr, ends);
}

#endif
