#include "learn/trees/forest_node.h"

#include "base/pool.h"
#include "base/sort.h"

enum {
    NULL_ON_THE_RIGHT = MAX_BINS,
    LARGE_NODE = 1 << 16,
    FEW_TESTS = 2,
    BLOCK_ROWS = 256,
    SPARSE_SHARE = 32
};

typedef struct Transposing {
    const View *view;
    uint8_t *by_row;
} Transposing;

static void transpose_block(void *context, int block)
{
    const Transposing *job = context;
    size_t width = job->view->n_features, first = (size_t)block * BLOCK_ROWS;
    size_t end = MIN((size_t)job->view->data->n_rows, first + BLOCK_ROWS);

    for (size_t f = 0; f < width; f++) {
        const uint8_t *column = view_feature(job->view, (int)f)->bins;
        uint8_t *restrict bins = job->by_row + f;

        for (size_t row = first; row < end; row++)
            bins[row * width] = column[row];
    }
}

const uint8_t *bins_by_row(Arena *arena, const View *view)
{
    Transposing job = {view, NEW(arena, uint8_t, (size_t)view->data->n_rows * view->n_features)};

    parallel_for(DIVIDE_UP(view->data->n_rows, BLOCK_ROWS), transpose_block, &job);
    return job.by_row;
}

NodeSearch node_search_new(Arena *arena, const View *view, const uint8_t *by_row,
                           bool draws_thresholds)
{
    int n_classes = view_label(view)->n_classes;
    NodeSearch s = {view, by_row, draws_thresholds,
                    .features = new_sequence(arena, view->n_features)};

    s.columns = NEW(arena, const uint8_t *, view->n_features);
    s.is_category = NEW(arena, bool, view->n_features);
    for (int f = 0; f < view->n_features; f++) {
        s.columns[f] = view_feature(view, f)->bins;
        s.is_category[f] = view_feature(view, f)->kind == FEATURE_CATEGORY;
    }
    s.sparse_rows = view->data->n_rows / SPARSE_SHARE;
    s.gradients = NEW(arena, int32_t, view->n_rows);
    s.hessians = NEW(arena, int32_t, view->n_rows);
    s.bins = NEW_ZEROED(arena, uint8_t, (size_t)view->n_rows *(draws_thresholds ? DRAWN_TESTS : 1));
    if (n_classes > 2) {
        s.present = NEW(arena, int, n_classes);
        s.class_weights = NEW(arena, int32_t, n_classes);
    }
    if (n_classes > 2 && !draws_thresholds) {
        s.left_weights = NEW_ZEROED(arena, int32_t, MAX_BINS *n_classes);
        s.class_histogram = NEW_ZEROED(arena, int32_t, MAX_BINS *n_classes);
    }
    return s;
}

/* Samples are in order of class, and a split keeps their order. */
static void summarize_classes(NodeSearch *s, int32_t total, int32_t min_weight)
{
    const int *classes = s->view->data->classes;
    const Sample *samples = s->samples;
    int32_t *restrict positions = s->gradients, *weights = s->class_weights;
    double squares = 0;

    s->n_present = 0;
    for (int i = 0, count = s->n_samples; i < count; s->n_present++) {
        int class = classes[samples[i].row];
        int32_t weight = 0;

        for (; i < count && classes[samples[i].row] == class; i++) {
            positions[i] = s->n_present;
            weight += samples[i].weight;
        }
        s->present[s->n_present] = class;
        weights[s->n_present] = weight;
        squares += (double)weight * weight;
    }
    s->class_rule = (ClassRule){s->n_present, weights, total, min_weight, (float)(squares / total)};
    s->is_pure = s->n_present == 1;
}

static void summarize_values(NodeSearch *s, int32_t total)
{
    const double *values = s->view->data->values;
    double first = values[s->samples[0].row], sum = 0;
    bool varies = false;

    for (int i = 0; i < s->n_samples; i++) {
        sum += s->samples[i].weight * (values[s->samples[i].row] - first);
        varies |= values[s->samples[i].row] != first;
    }
    s->mean = first + sum / total;
    s->is_pure = !varies;
}

void summarize_node(NodeSearch *s, const Sample *samples, int count)
{
    const int *classes = s->view->data->classes;
    int32_t total = 0, hits = 0;

    s->samples = samples;
    s->n_samples = count;
    for (int i = 0; i < count; i++)
        total += s->hessians[i] = samples[i].weight;

    /* A side's rows are counted by their share of the weight. */
    double least = s->min_leaf_rows > 1 ? (s->min_leaf_rows - 0.5) * total / count : 1;
    int32_t min_weight = (int32_t)CLAMP(least, 1, total);

    if (!classes) {
        summarize_values(s, total);
    } else if (view_label(s->view)->n_classes > 2) {
        summarize_classes(s, total, min_weight);
    } else {
        for (int i = 0; i < count; i++)
            hits += s->gradients[i] = samples[i].weight * classes[samples[i].row];
        s->mean = (double)hits / total;
        s->is_pure = hits == 0 || hits == total;
    }
    s->rule = (SplitRule){pack(hits, total), min_weight};
}

/* Each node has a scale of its own, so an outlier costs precision only where it is. */
static double quantize_values(NodeSearch *s)
{
    const double *values = s->view->data->values;
    double spread = 1e-200;
    int32_t total = 0;

    for (int i = 0; i < s->n_samples; i++)
        spread += s->hessians[i] * fabs(values[s->samples[i].row] - s->mean);

    double scale = PACKED_RANGE / spread;

    for (int i = 0; i < s->n_samples; i++)
        total += s->gradients[i] =
            (int32_t)(s->hessians[i] * (values[s->samples[i].row] - s->mean) * scale);
    s->rule.total = pack(total, hessian_of(s->rule.total));
    return scale;
}

static void try_few_rows(NodeSearch *s, int index, Candidate *best)
{
    BinColumn column = node_column(s, index, s->n_samples);
    int32_t bins[SMALL_NODE_ROWS] = {};
    bool has_nulls = false;

    for (int i = 0; i < s->n_samples; i++) {
        bins[i] = column.bins[s->samples[i].row * column.stride];
        has_nulls |= bins[i] == 0;
    }
    take_number(best, index,
                kernels->scan_rows(&s->rule, bins, s->gradients, s->hessians, s->n_samples),
                has_nulls, false);
    if (has_nulls) {
        for (int i = 0; i < s->n_samples; i++)
            bins[i] = bins[i] == 0 ? NULL_ON_THE_RIGHT : bins[i];
        take_number(best, index,
                    kernels->scan_rows(&s->rule, bins, s->gradients, s->hessians, s->n_samples),
                    true, true);
    }
}

ALWAYS_INLINE void add_samples(size_t first, int count, const Sample *samples,
                               const int32_t *gradients, BinColumn column, Packed *histogram)
{
    size_t bins[BATCH];

    FOR_BATCH (i, count)
        bins[i] = column.bins[samples[first + i].row * column.stride];
    FOR_BATCH (i, count)
        histogram[bins[i]] += pack(gradients[first + i], samples[first + i].weight);
}

static void try_histogram(NodeSearch *s, int index, const Feature *feature, Candidate *best)
{
    const Sample *samples = s->samples;
    const int32_t *gradients = s->gradients;
    BinColumn column = node_column(s, index, s->n_samples);
    Packed histogram[MAX_BINS];

    memset(histogram, 0, feature_n_bins(feature) * sizeof(Packed));
    IN_BATCHES(s->n_samples, add_samples, samples, gradients, column, histogram);
    consider_histogram(best, index, feature, histogram, &s->rule, &(LevelRule){});
}

/* The gain of a split that leaves both sides pure, or infinity if there can be none. */
static double perfect_gain(const NodeSearch *s)
{
    double total = hessian_of(s->rule.total);

    if (s->n_present > 0)
        return s->n_present == 2 ? total - s->class_rule.purity : INFINITY;
    if (s->view->data->classes)
        return total * s->mean * (1 - s->mean);
    return s->n_samples == 2 ? 0 : INFINITY;
}

static void try_feature(NodeSearch *s, int index, Candidate *best)
{
    if (s->n_present > 0)
        try_classes(s, index, best);
    else if (s->n_samples <= SMALL_NODE_ROWS && !s->is_category[index])
        try_few_rows(s, index, best);
    else
        try_histogram(s, index, view_feature(s->view, index), best);
}

Candidate search_node(NodeSearch *s)
{
    Candidate best = {.gain = -1};
    int n_features = s->view->n_features;
    double scale = s->view->data->classes ? 1 : quantize_values(s);
    double enough = perfect_gain(s) * (1 - 1e-4);
    int batch = !s->draws_thresholds ? 1 : enough == 0 ? FEW_TESTS : DRAWN_TESTS;

    for (int i = 0, count;
         i < n_features && (i < s->max_features || best.gain < 0) && best.gain < enough;
         i += count) {
        count = MIN(MIN(batch, n_features - i), s->max_features - (i < s->max_features ? i : 0));
        for (int j = i; j < i + count; j++)
            random_draw(&s->random, s->features, j, n_features);
        if (s->n_samples > LARGE_NODE)
            check_cancel();
        if (s->draws_thresholds)
            try_drawn_tests(s, s->features + i, count, &best);
        else
            try_feature(s, s->features[i], &best);
    }
    if (best.gain > 0)
        best.gain = (float)(best.gain / scale / scale);
    return best;
}
