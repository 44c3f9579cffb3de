/* A forest's best split of one feature, with more than two classes. */
#include "base/sort.h"
#include "learn/trees/forest_node.h"

ALWAYS_INLINE void accumulate(size_t first, int count, const int *order, const int32_t *weights,
                              int32_t *left, int32_t *lefts)
{
    FOR_BATCH (i, count)
        lefts[first + i] = *left += weights[order[first + i]];
}

/* The best cut of the bins in that order. Its `last` is a position in the order. */
static Cut scan_in_order(NodeSearch *s, const int *order, int count)
{
    for (int k = 0; k < s->n_present; k++) {
        int32_t left = 0;

        IN_BATCHES(count - 1, accumulate, order, s->class_histogram + k * MAX_BINS, &left,
                   s->left_weights + k * MAX_BINS);
    }
    return kernels->scan_classes(&s->class_rule, s->left_weights, count - 1);
}

/* No one order of levels is best for many classes, so it goes by one class, drawn by its share. */
static void try_level_order(NodeSearch *s, int index, int *order, int count, Candidate *best)
{
    int chosen = s->gradients[random_below(&s->random, s->n_samples)];
    uint64_t keys[MAX_BINS];

    for (int i = 0; i < count; i++) {
        const int32_t *weights = s->class_histogram + order[i];
        int32_t total = 0;

        for (int k = 0; k < s->n_present; k++)
            total += weights[k * MAX_BINS];
        keys[i] = (uint64_t)key_of_float((float)weights[chosen * MAX_BINS] / (float)total) << 8 |
                  order[i];
    }
    sort_few_keys(keys, count);
    for (int i = 0; i < count; i++)
        order[i] = (int)(keys[i] & 255);
    take_levels(best, index, scan_in_order(s, order, count), keys, count);
}

ALWAYS_INLINE void add_samples(size_t first, int count, const NodeSearch *s, BinColumn column)
{
    const Sample *samples = s->samples + first;
    int32_t *histogram = s->class_histogram;
    uint8_t *bins = s->bins + first;
    size_t places[BATCH];

    FOR_BATCH (i, count)
        places[i] =
            s->gradients[first + i] * MAX_BINS + column.bins[samples[i].row * column.stride];
    FOR_BATCH (i, count) {
        histogram[places[i]] += samples[i].weight;
        bins[i] = (uint8_t)places[i];
    }
}

static void clear_histogram(NodeSearch *s)
{
    int32_t *restrict histogram = s->class_histogram;

    if (s->n_samples > 16 * s->n_present)
        memset(histogram, 0, sizeof(int32_t) * MAX_BINS * s->n_present);
    else
        for (int i = 0; i < s->n_samples; i++)
            histogram[s->gradients[i] * MAX_BINS + s->bins[i]] = 0;
}

void try_classes(NodeSearch *s, int index, Candidate *best)
{
    BinColumn column = node_column(s, index, s->n_samples);
    int order[MAX_BINS + 1];

    IN_BATCHES(s->n_samples, add_samples, s, column);

    BinSet seen = bins_seen(s->bins, 1, s->n_samples);
    int count = bin_set_list(&seen, order);
    bool has_nulls = bin_set_has(&seen, 0);

    order[count] = 0; /* starting one later moves NULL to the right end */
    for (int start = 0; start <= has_nulls && !s->is_category[index]; start++) {
        Cut cut = scan_in_order(s, order + start, count);

        take_number(best, index, (Cut){cut.gain, order[start + cut.last]}, has_nulls, start);
    }
    if (s->is_category[index])
        try_level_order(s, index, order, count, best);
    clear_histogram(s);
}
