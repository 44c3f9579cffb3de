#include "model/walk.h"

#include "base/pool.h"

int walk_most_splits(const Walk *walk)
{
    int most = 0;

    for (int tree = 0; tree < walk->n_trees; tree++)
        most = MAX(most, walk_splits(walk, tree));
    return most;
}

/* Twice the slot plus one, and one more if NULL goes right. Zero for a leaf. */
static inline size_t source_of(WalkNode node)
{
    return (2 * (node_slot(node) + 1) + (node_set(node) / SET_WORDS / MAX_BINS & 1)) *
           (node_distance(node) > 0);
}

/* Flags the sources in use. Returns the bits that distances use, or all if a test is not plain. */
static size_t survey(const Walk *walk, uint32_t *is_used)
{
    size_t distances = 0;
    bool is_plain = true;

    for (const WalkNode *node = walk->nodes; node < walk->nodes + walk->roots[walk->n_trees];
         node++) {
        size_t distance = node_distance(*node), set = node_set(*node);

        distances |= distance;
        /* No threshold is low enough for the set that sends every bin right. */
        is_plain &=
            (distance == 0) | ((set < NUMBER_SETS * SET_WORDS) & (set != MAX_BINS * SET_WORDS));
        is_used[source_of(*node)] = true;
    }
    return is_plain ? distances : SIZE_MAX;
}

/* The plain nodes are written over the old ones. */
static void convert(Arena *arena, Walk *walk, const uint32_t *places, int place_bits)
{
    size_t count = walk->roots[walk->n_trees];
    uint32_t *nodes = (uint32_t *)walk->nodes, *values = NEW(arena, uint32_t, count);

    for (size_t i = 0; i < count; i++) {
        WalkNode node;

        memcpy(&node, nodes + 2 * i, sizeof node);

        size_t source = source_of(node);
        uint32_t threshold = source > 0 ? node_threshold(node) - source % 2 : 255;

        values[i] = walk_value(walk, node);
        nodes[i] = threshold << 24 | (uint32_t)node_distance(node) << place_bits | places[source];
    }
    arena_release(arena, walk->sets);
    walk->nodes = nullptr;
    walk->plain =
        (PlainNodes){arena_resize(arena, nodes, count, sizeof *nodes), values, nullptr, place_bits};
}

PlainRow walk_make_plain(Arena *arena, Walk *walk, int n_slots)
{
    int n_sources = 2 * (n_slots + 1), place_bits = 0;
    uint32_t *places = NEW_ZEROED(arena, uint32_t, n_sources);
    size_t distance = survey(walk, places);
    PlainRow row = {0, NEW(arena, int, n_sources), NEW(arena, uint8_t, n_sources)};

    places[0] = 0;
    for (int source = 2; source < n_sources; source++) {
        if (places[source]) {
            row.slots[row.count] = source / 2 - 1;
            row.shifts[row.count] = source % 2;
            places[source] = row.count++;
        }
    }
    while (1 << place_bits < row.count)
        place_bits++;
    check_cancel();
    row.count = distance >> (24 - place_bits) == 0 ? row.count : 0;
    if (row.count > 0) {
        convert(arena, walk, places, place_bits);
        walk->plain.row = NEW(arena, uint32_t, row.count);
    }
    arena_release(arena, places);
    return row;
}
