/* The splits that only forests need: of many classes, and drawn at random. */
#pragma once

#include "kernel/splits.h"

/* Over the classes so far: the left side's weight, and each side's sum of squared weights. */
typedef struct GiniSums {
    Ints weight;
    Floats left, right;
} GiniSums;

ALWAYS_INLINE void add_class(GiniSums *sums, Ints on_left, int32_t in_all)
{
    Floats left = __builtin_convertvector(on_left, Floats);
    Floats right = __builtin_convertvector(in_all - on_left, Floats);

    sums->weight += on_left;
    sums->left += left * left;
    sums->right += right * right;
}

/* The fall in Gini impurity, times the weight. */
ALWAYS_INLINE Ints gini_keys(const ClassRule *rule, const GiniSums *sums, Ints position)
{
    Ints right_weight = rule->total - sums->weight;
    Floats wl = __builtin_convertvector(sums->weight, Floats);
    Floats wr = __builtin_convertvector(right_weight, Floats);

    return keys_of_gains((sums->left * wr + sums->right * wl) / (wl * wr) - rule->purity, position,
                         (sums->weight - rule->min_weight) | (right_weight - rule->min_weight));
}

static Cut scan_classes(const ClassRule *rule, const int32_t *lefts, int count)
{
    Ints best = (Ints){} - 1;

    for (int first = 0; first < count; first += FLOAT_LANES) {
        Ints position = load_ints(LANE_NUMBERS) + first;
        GiniSums sums = {};

        for (int k = 0; k < rule->n_classes; k++)
            add_class(&sums, load_ints(lefts + k * MAX_BINS + first), rule->weights[k]);
        best = max_ints(best, gini_keys(rule, &sums, position) | (position >= count));
    }
    return best_cut(best);
}

/* Moving NULL to the top of the order lets one comparison decide. */
ALWAYS_INLINE Ints drawn_sides(const DrawnTests *tests, size_t row, int lane)
{
    Ints bins = widen_bytes(tests->bins + row * DRAWN_TESTS + lane);

    return ((bins - load_ints(tests->shifts + lane)) & 255) > load_ints(tests->limits + lane);
}

static Cut judge_tests(const SplitRule *rule, const DrawnTests *tests, const int32_t *gradients,
                       const int32_t *hessians)
{
    Ints best = (Ints){} - 1;

    for (int lane = 0; lane < tests->count; lane += FLOAT_LANES) {
        Ints gradient = {}, hessian = {};

        for (int row = 0; row < tests->n_rows; row++) {
            Ints goes_right = drawn_sides(tests, row, lane);

            gradient += goes_right & gradients[row];
            hessian += goes_right & hessians[row];
        }
        best = max_ints(best, split_keys(rule, gradient, hessian, load_ints(LANE_NUMBERS) + lane));
    }
    return best_cut(best);
}

static Cut judge_class_tests(const ClassRule *rule, const DrawnTests *tests, const int32_t *classes,
                             const int32_t *weights)
{
    Ints best = (Ints){} - 1, by_class[MAX_CLASSES];

    for (int lane = 0; lane < tests->count; lane += FLOAT_LANES) {
        GiniSums sums = {};

        memset(by_class, 0, rule->n_classes * sizeof(Ints));
        for (int row = 0; row < tests->n_rows; row++)
            by_class[classes[row]] += drawn_sides(tests, row, lane) & weights[row];
        for (int k = 0; k < rule->n_classes; k++)
            add_class(&sums, by_class[k], rule->weights[k]);
        best = max_ints(best, gini_keys(rule, &sums, load_ints(LANE_NUMBERS) + lane));
    }
    return best_cut(best);
}
