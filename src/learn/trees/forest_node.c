#include "learn/trees/forest_node.h"

#include "base/pool.h"
#include "base/sort.h"

enum { NULL_ON_THE_RIGHT = MAX_BINS, LARGE_NODE = 1 << 16 };

static bool has_many_classes(const NodeSearch *s)
{
    return view_label(s->view)->n_classes > 2;
}

NodeSearch node_search_new(Arena *arena, const View *view)
{
    int n_classes = view_label(view)->n_classes;
    NodeSearch s = {view, .features = new_sequence(arena, view->n_features)};

    s.gradients = NEW(arena, int32_t, view->n_rows);
    s.hessians = NEW(arena, int32_t, view->n_rows);
    s.bins = NEW(arena, uint8_t, view->n_rows);
    if (n_classes > 2) {
        s.present = NEW(arena, int, n_classes);
        s.class_weights = NEW(arena, int32_t, n_classes);
        s.left_weights = NEW(arena, int32_t, n_classes);
        s.positions = memset(NEW(arena, int, n_classes), -1, n_classes * sizeof(int));
        s.class_histogram = NEW_ZEROED(arena, int32_t, MAX_BINS * n_classes);
    }
    return s;
}

static void summarize_classes(NodeSearch *s)
{
    s->n_present = 0;
    for (int i = 0; i < s->n_samples; i++) {
        int class = s->view->data->classes[s->samples[i].row];

        if (s->positions[class] < 0) {
            s->present[s->n_present] = class;
            s->class_weights[s->n_present] = 0;
            s->positions[class] = s->n_present++;
        }
        s->gradients[i] = s->positions[class];
        s->class_weights[s->positions[class]] += s->samples[i].weight;
    }
    for (int k = 0; k < s->n_present; k++)
        s->positions[s->present[k]] = -1;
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
    if (!classes) {
        summarize_values(s, total);
    } else if (has_many_classes(s)) {
        summarize_classes(s);
    } else {
        for (int i = 0; i < count; i++)
            hits += s->gradients[i] = samples[i].weight * classes[samples[i].row];
        s->mean = (double)hits / total;
        s->is_pure = hits == 0 || hits == total;
    }

    /* A side's rows are counted by their share of the weight. */
    double min_weight = s->min_leaf_rows > 1 ? (s->min_leaf_rows - 0.5) * total / count : 1;

    s->rule = (SplitRule){pack(hits, total), (int32_t)CLAMP(min_weight, 1, total)};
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

static void try_few_rows(NodeSearch *s, int index, const uint8_t *column, Candidate *best)
{
    int32_t bins[SMALL_NODE_ROWS] = {0};
    bool has_nulls = false;

    for (int i = 0; i < s->n_samples; i++) {
        bins[i] = column[s->samples[i].row];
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

static void try_histogram(NodeSearch *s, int index, const Feature *feature, Candidate *best)
{
    const Sample *samples = s->samples;
    const int32_t *gradients = s->gradients;
    const uint8_t *column = feature->bins;
    Packed histogram[MAX_BINS];

    memset(histogram, 0, feature_n_bins(feature) * sizeof(Packed));
    for (int i = 0, count = s->n_samples; i < count; i++)
        histogram[column[samples[i].row]] += pack(gradients[i], samples[i].weight);
    consider_histogram(best, index, feature, histogram, &s->rule, &(LevelRule){0});
}

/* The fall in Gini impurity, times the weight, with `left_weights` on the left. */
static float gini_gain(const NodeSearch *s)
{
    int64_t left_squares = 0, right_squares = 0, squares = 0;
    int32_t left = 0, total = hessian_of(s->rule.total);

    for (int k = 0; k < s->n_present; k++) {
        int64_t on_left = s->left_weights[k], all = s->class_weights[k];

        left += s->left_weights[k];
        left_squares += on_left * on_left;
        right_squares += (all - on_left) * (all - on_left);
        squares += all * all;
    }
    if (MIN(left, total - left) < s->rule.min_hessian)
        return -1;

    double gain = (double)left_squares / left + (double)right_squares / (total - left) -
                  (double)squares / total;

    return (float)MAX(gain, 0);
}

/* The best cut of the bins in that order. Its `last` is a position in the order. */
static Cut scan_classes(NodeSearch *s, const uint64_t *keys, int count)
{
    Cut best = {-1, 0};

    memset(s->left_weights, 0, s->n_present * sizeof(int32_t));
    for (int i = 0; i < count - 1; i++) {
        const int32_t *weights = s->class_histogram + (keys[i] & 255) * s->n_present;

        for (int k = 0; k < s->n_present; k++)
            s->left_weights[k] += weights[k];

        float gain = gini_gain(s);

        best = gain > best.gain ? (Cut){gain, i} : best;
    }
    return best;
}

static int list_bins(const BinSet *set, uint64_t *keys)
{
    int count = 0;

    for (int word = 0; word < MAX_BINS / 64; word++)
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1)
            keys[count++] = word * 64 + __builtin_ctzll(bits);
    return count;
}

/* No one order of levels is best for many classes, so it goes by one class, drawn by its share. */
static void try_level_order(NodeSearch *s, int index, uint64_t *keys, int count, Candidate *best)
{
    int chosen = s->gradients[random_below(&s->random, s->n_samples)];

    for (int i = 0; i < count; i++) {
        const int32_t *weights = s->class_histogram + keys[i] * s->n_present;
        int32_t total = 0;

        for (int k = 0; k < s->n_present; k++)
            total += weights[k];
        keys[i] |= (uint64_t)key_of_float((float)weights[chosen] / (float)total) << 8;
    }
    sort_few_keys(keys, count);
    take_levels(best, index, scan_classes(s, keys, count), keys, count);
}

static void try_classes(NodeSearch *s, int index, const Feature *feature, Candidate *best)
{
    size_t n_present = s->n_present;
    uint64_t keys[MAX_BINS + 1];
    BinSet seen = {0};

    for (int i = 0; i < s->n_samples; i++) {
        uint8_t bin = feature->bins[s->samples[i].row];

        s->class_histogram[bin * n_present + s->gradients[i]] += s->hessians[i];
        bin_set_add(&seen, bin);
    }

    int count = list_bins(&seen, keys);
    bool has_nulls = bin_set_has(&seen, 0);

    if (feature->kind == FEATURE_CATEGORY) {
        try_level_order(s, index, keys, count, best);
    } else {
        keys[count] = 0; /* starting one later moves NULL to the right end */
        for (int start = 0; start <= has_nulls; start++) {
            Cut cut = scan_classes(s, keys + start, count);

            take_number(best, index, (Cut){cut.gain, (int)keys[start + cut.last]}, has_nulls,
                        start);
        }
    }
    for (int i = 0; i < count; i++)
        memset(s->class_histogram + (keys[i] & 255) * n_present, 0, n_present * sizeof(int32_t));
}

/* Turns the gathered bins into 1 for right and 0 for left. False if they are all the same. */
static bool draw_number_test(NodeSearch *s, Candidate *drawn)
{
    uint8_t *bins = s->bins, least = 255, below_least = 255, most = 0;
    int count = s->n_samples;

    for (int i = 0; i < count; i++) {
        least = MIN(least, bins[i]);
        below_least = MIN(below_least, (uint8_t)(bins[i] - 1)); /* NULL wraps out of the way */
        most = MAX(most, bins[i]);
    }
    if (least == most)
        return false;

    /* Where there are NULLs, one more outcome parts them from all the rest. */
    int outcome = random_below(&s->random, most - (below_least + 1) + (least == 0));
    uint8_t threshold = below_least + 1 + outcome == most ? 0 : below_least + 1 + outcome;
    bool null_goes_right = least == 0 && threshold > 0 && random_below(&s->random, 2);

    drawn->has_nulls = least == 0;
    drawn->test.threshold = threshold;
    drawn->test.null_goes_right = null_goes_right;
    for (int i = 0; i < count; i++)
        bins[i] = number_goes_right(threshold, null_goes_right, bins[i]);
    return true;
}

static bool draw_level_test(NodeSearch *s, Candidate *drawn)
{
    uint64_t keys[MAX_BINS];

    for (int i = 0; i < s->n_samples; i++)
        bin_set_add(&drawn->seen, s->bins[i]);

    int count = list_bins(&drawn->seen, keys), order[MAX_BINS];

    if (count < 2)
        return false;
    for (int i = 0; i < count; i++)
        order[i] = (int)keys[i];
    for (int i = 0, n_right = 1 + random_below(&s->random, count / 2); i < n_right; i++)
        bin_set_add(&drawn->test.right, random_draw(&s->random, order, i, count));
    drawn->test.is_category = true;
    for (int i = 0; i < s->n_samples; i++)
        s->bins[i] = bin_set_has(&drawn->test.right, s->bins[i]);
    return true;
}

static float gain_of_sides(NodeSearch *s)
{
    const uint8_t *sides = s->bins;
    int32_t gradient = 0, hessian = 0, total = hessian_of(s->rule.total);

    if (has_many_classes(s)) {
        memset(s->left_weights, 0, s->n_present * sizeof(int32_t));
        for (int i = 0; i < s->n_samples; i++)
            s->left_weights[s->gradients[i]] += s->hessians[i] & -sides[i];
        return gini_gain(s);
    }
    for (int i = 0; i < s->n_samples; i++) {
        gradient += s->gradients[i] & -sides[i];
        hessian += s->hessians[i] & -sides[i];
    }
    if (MIN(hessian, total - hessian) < s->rule.min_hessian)
        return -1;

    double excess = (double)gradient * total - (double)gradient_of(s->rule.total) * hessian;

    return (float)(excess * excess / ((double)hessian * (total - hessian) * total));
}

static void try_drawn_test(NodeSearch *s, int index, const Feature *feature, Candidate *best)
{
    Candidate drawn = {.feature = index};
    const uint8_t *column = feature->bins;
    const Sample *samples = s->samples;
    uint8_t *restrict bins = s->bins;

    for (int i = 0, count = s->n_samples; i < count; i++)
        bins[i] = column[samples[i].row];
    if (feature->kind == FEATURE_CATEGORY ? draw_level_test(s, &drawn)
                                          : draw_number_test(s, &drawn)) {
        drawn.gain = gain_of_sides(s);
        if (drawn.gain > best->gain)
            *best = drawn;
    }
}

Candidate search_node(NodeSearch *s)
{
    Candidate best = {.gain = -1};
    int n_features = s->view->n_features;
    double scale = s->view->data->classes ? 1 : quantize_values(s);

    for (int i = 0; i < n_features && (i < s->max_features || best.gain < 0); i++) {
        int index = random_draw(&s->random, s->features, i, n_features);
        const Feature *feature = view_feature(s->view, index);

        if (s->n_samples > LARGE_NODE)
            check_cancel();
        if (s->draws_thresholds)
            try_drawn_test(s, index, feature, &best);
        else if (has_many_classes(s))
            try_classes(s, index, feature, &best);
        else if (s->n_samples <= SMALL_NODE_ROWS && feature->kind == FEATURE_NUMBER)
            try_few_rows(s, index, feature->bins, &best);
        else
            try_histogram(s, index, feature, &best);
    }
    if (best.gain > 0)
        best.gain = (float)(best.gain / scale / scale);
    return best;
}
