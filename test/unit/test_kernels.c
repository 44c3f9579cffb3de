/*
 * Each kernel agrees with a plain loop, and every instruction set gives the same bits. Sizes cross
 * the edges of vectors, tiles and blocks. Sweeps and walks are tested in test_trees.c.
 */
#include "unit/support.h"

#include "base/bytes.h"
#include "base/random.h"
#include "kernel/kernel.h"
#include "unit/sample.h"

static const int sizes[] = {0, 1, 3, 15, 16, 17, 33, 130, 255, 1024, 2100};

typedef struct Run {
    const Kernels *kernels;
    Random random;
    Bytes results; /* compared between instruction sets */
} Run;

static void run_everywhere(void (*test)(Run *run, int size), int max_size)
{
    for (const int *size = sizes; size < sizes + COUNT_OF(sizes) && *size <= max_size; size++) {
        Bytes portable = {};

        for (Simd simd = SIMD_PORTABLE; simd > SIMD_AUTO; simd--) {
            Run run = {kernels_for(simd), {*size}, {arena}};

            if (!run.kernels)
                continue;
            describe_case("%s, size %d", run.kernels->name, *size);
            bytes_extend(&run.results, 0);
            test(&run, *size);
            if (simd == SIMD_PORTABLE)
                portable = run.results;
            check(bytes_equal(run.results, portable), "the bits differ from the portable kernel's");
        }
    }
}

#define KERNEL_TEST(name, max_size)                                                                \
    static void name##_once(Run *run, int size);                                                   \
    static void name(void **state)                                                                 \
    {                                                                                              \
        run_everywhere(name##_once, max_size);                                                     \
    }                                                                                              \
    static void name##_once(Run *run, int size)

/* From -1 to 1, at an address that no vector is aligned to. */
static float *random_floats(Run *run, size_t count)
{
    float *values = NEW(arena, float, count + 1) + 1;

    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * random_fraction(&run->random) - 1);
    return values;
}

static void check_product(Run *run, int m, int n, int k, bool is_transposed, bool accumulate)
{
    const size_t row = n + 3;
    const float *a = random_floats(run, m * k), *b = random_floats(run, k * row);
    const float *before = random_floats(run, m * row);
    float *c = NEW_COPY(arena, float, before, m *row);
    Product p = {m,   n, k,   a,         is_transposed ? 1 : k, is_transposed ? m : 1, b,
                 row, c, row, accumulate};

    run->kernels->multiply(&p);
    for (size_t i = 0; i < m * row; i++) {
        bool is_inside = i % row < n;
        double expected = accumulate || !is_inside ? before[i] : 0;

        for (int d = 0; d < k && is_inside; d++)
            expected += (double)a[i / row * p.a_row + d * p.a_column] * b[d * row + i % row];
        assert_near(c[i], expected, 1e-6 * k);
    }
    PUT_ARRAY(&run->results, c, m * row);
}

KERNEL_TEST(products, 1024)
{
    static const int shapes[][2] = {{1, 16}, {1, 176}, {2, 48}, {9, 112}, {15, 32}};

    for (int s = 0; s < COUNT_OF(shapes); s++)
        check_product(run, shapes[s][0], shapes[s][1], size, s % 2, (s + size) % 3 == 0);
}

KERNEL_TEST(sums, INT32_MAX)
{
    const float *a = random_floats(run, size), *b = random_floats(run, size);
    double actual[] = {run->kernels->dot(a, b, size), run->kernels->sum(a, size),
                       run->kernels->sum_magnitudes(a, size)};
    double expected[3] = {};

    for (int i = 0; i < size; i++) {
        expected[0] += (double)a[i] * b[i];
        expected[1] += a[i];
        expected[2] += fabsf(a[i]);
    }
    for (int i = 0; i < 3; i++)
        assert_near(actual[i], expected[i], 2e-7 * size);
    PUT_ARRAY(&run->results, actual, 3);
}

KERNEL_TEST(elementwise_maths, INT32_MAX)
{
    const float *x = random_floats(run, size);
    float *scaled = NEW_COPY(arena, float, x, size);

    run->kernels->add_scaled(scaled, 40, x, size);

    float *powers = NEW_COPY(arena, float, scaled, size);

    run->kernels->exp(powers, size);

    float *logs = NEW_COPY(arena, float, powers, size);

    run->kernels->log(logs, size);
    for (int i = 0; i < size; i++) {
        assert_near(scaled[i], 41.0 * x[i], 1e-5);
        assert_near(powers[i] / exp((double)scaled[i]), 1, 1e-6);
        assert_near(logs[i], log((double)powers[i]), 1e-5);
    }
    PUT_ARRAY(&run->results, powers, size);
    PUT_ARRAY(&run->results, logs, size);
}

KERNEL_TEST(adam_steps, INT32_MAX)
{
    const AdamStep step = {.rate = 0.01f,
                           .beta1 = 0.9f,
                           .beta2 = 0.99f,
                           .epsilon = 1e-3f,
                           .l2 = 0.1f,
                           .average_mix = 0.25f};
    const float *gradient = random_floats(run, size), *start = random_floats(run, size);
    float *weights = NEW_COPY(arena, float, start, size), *mean = NEW_ZEROED(arena, float, size);
    float *variance = NEW_ZEROED(arena, float, size), *average = NEW_ZEROED(arena, float, size);

    run->kernels->adam(&step, gradient, weights, mean, variance, average, size);
    for (int i = 0; i < size; i++) {
        double slope = gradient[i] + 0.1 * start[i];

        assert_near(weights[i], start[i] - 0.01 * 0.1 * slope / (0.1 * fabs(slope) + 1e-3), 1e-6);
        assert_near(average[i], weights[i] / 4, 1e-6);
    }
    PUT_ARRAY(&run->results, weights, size);
    PUT_ARRAY(&run->results, variance, size);
}

KERNEL_TEST(distances_and_their_search, INT32_MAX)
{
    enum { N_DIMENSIONS = 5 };
    int count = ROUND_UP(size, SUM_LANES), first_near = size;
    const float *point = random_floats(run, N_DIMENSIONS);
    const float *others = random_floats(run, N_DIMENSIONS * count);
    float *distances = NEW(arena, float, count);

    run->kernels->distances(point, N_DIMENSIONS, others, count, count, distances);
    for (int i = size - 1; i >= 0; i--) {
        double expected = 0;

        for (int d = 0; d < N_DIMENSIONS; d++)
            expected += pow(others[d * count + i] - point[d], 2);
        assert_near(distances[i], expected, 1e-5);
        first_near = distances[i] < 0.7f ? i : first_near;
    }
    assert_int_equal(run->kernels->find_below(distances, size, 0.7f), first_near);
    PUT_ARRAY(&run->results, distances, count);
}

KERNEL_TEST(dual_steps, INT32_MAX)
{
    int count = ROUND_UP(size + 1, SUM_LANES);
    const float *a = random_floats(run, count), *b = random_floats(run, count);
    const float *before = random_floats(run, count);
    Dual dual = {count,
                 NEW_COPY(arena, float, before, count),
                 NEW(arena, float, count),
                 NEW(arena, float, count),
                 NEW(arena, float, count),
                 NEW(arena, int32_t, count)};

    for (int i = 0; i < count; i++) {
        dual.rise[i] = i % 3 == 0 ? -INFINITY : 0;
        dual.fall[i] = i % 3 == 1 ? INFINITY : 0;
        dual.diagonal[i] = 2;
    }

    int up = run->kernels->dual_move(&dual, 0.5f, a, b);
    int down = run->kernels->dual_partner(&dual, up, a, 1e-3f);

    assert_true(up % 3 != 0 && down >= 0 && down % 3 != 1);

    double best_gain = pow(dual.slopes[up] - dual.slopes[down], 2) / (4 - 2 * a[down]);

    for (int i = 0; i < count; i++) {
        double gap = MAX(dual.slopes[up] - dual.slopes[i] - dual.fall[i], 0);

        assert_near(dual.slopes[i], before[i] - 0.5 * (a[i] - b[i]), 1e-6);
        assert_true(dual.slopes[i] + dual.rise[i] <= dual.slopes[up]);
        assert_true(gap * gap / (4 - 2 * a[i]) <= best_gain * (1 + 1e-6));
    }
    assert_int_equal(run->kernels->dual_partner(&dual, up, a, 10), -1);
    PUT_ARRAY(&run->results, dual.slopes, count);
    put_int(&run->results, down);
}

KERNEL_TEST(packed_sums, INT32_MAX)
{
    const float *gradients = random_floats(run, size), *hessians = random_floats(run, size);
    Packed *packed = NEW(arena, Packed, size), *rest = NEW(arena, Packed, size);

    run->kernels->quantize(gradients, 1000, hessians, 100, size, packed);
    for (int i = 0; i < size; i++)
        rest[i] = pack(-5, 500);
    run->kernels->subtract_sums(rest, packed, size);
    for (int i = 0; i < size; i++) {
        assert_near(gradient_of(packed[i]), 1000 * gradients[i], 0.501);
        assert_near(hessian_of(packed[i]), MAX(100 * hessians[i], 1), 0.501);
        assert_true(rest[i] == pack(-5 - gradient_of(packed[i]), 500 - hessian_of(packed[i])));
    }
    PUT_ARRAY(&run->results, packed, size);
}

KERNEL_TEST(partitions, INT32_MAX)
{
    uint64_t set[4];
    uint8_t *bins = NEW(arena, uint8_t, size);
    int *rows = NEW(arena, int, size), *right = NEW(arena, int, size);
    int *next[] = {rows, right};

    for (int word = 0; word < 4; word++)
        set[word] = random_bits(&run->random);
    for (int row = 0; row < size; row++) {
        rows[row] = row;
        bins[row] = (uint8_t)random_bits(&run->random);
    }

    int n_left = run->kernels->partition(bins, set, rows, size, right);

    for (int row = 0; row < size; row++)
        assert_int_equal(*next[set[bins[row] / 64] >> bins[row] % 64 & 1]++, row);
    assert_int_equal(n_left, next[0] - rows);
}

/* Negative if the cut breaks the rule. */
static double gain_of_cut(const SplitRule *rule, const Packed *histogram, int last)
{
    Packed sides[] = {0, rule->total};
    double gain = -pow(gradient_of(rule->total), 2) / (hessian_of(rule->total) + (double)rule->l2);

    for (int bin = 0; bin <= last; bin++)
        sides[0] += histogram[bin];
    sides[1] -= sides[0];
    for (int s = 0; s < 2; s++) {
        if (hessian_of(sides[s]) < rule->min_hessian)
            return -1;
        gain += pow(gradient_of(sides[s]), 2) / (hessian_of(sides[s]) + (double)rule->l2);
    }
    return MAX(gain, 0);
}

static void check_cut(Run *run, Cut cut, const SplitRule *rule, const Packed *histogram)
{
    double best = -1;

    for (int last = 0; last < MAX_BINS; last++)
        best = MAX(best, gain_of_cut(rule, histogram, last));
    assert_near(cut.gain, best, 1e-3 * fabs(best));
    if (best >= 0)
        assert_near(gain_of_cut(rule, histogram, cut.last), best, 1e-3 * best);
    PUT_ARRAY(&run->results, &cut, 1);
}

KERNEL_TEST(best_cuts, MAX_BINS)
{
    int32_t bins[SMALL_NODE_ROWS] = {}, gradients[SMALL_NODE_ROWS], hessians[SMALL_NODE_ROWS];

    for (int n_rows = 1; n_rows <= SMALL_NODE_ROWS; n_rows++) {
        Packed histogram[MAX_BINS] = {};
        SplitRule rule = {.min_hessian = 120, .l2 = 3};

        for (int i = 0; i < n_rows; i++) {
            bins[i] = random_below(&run->random, size + 1);
            gradients[i] = random_below(&run->random, 2001) - 1000;
            hessians[i] = 1 + random_below(&run->random, 100);
            histogram[bins[i]] += pack(gradients[i], hessians[i]);
            rule.total += pack(gradients[i], hessians[i]);
        }
        check_cut(run, run->kernels->scan_histogram(&rule, histogram, size + 1, 0), &rule,
                  histogram);
        check_cut(run, run->kernels->scan_rows(&rule, bins, gradients, hessians, n_rows), &rule,
                  histogram);
    }
}

/* The cuts are 0, 1, 2 and so on. */
KERNEL_TEST(bins, MAX_BINS)
{
    enum { COUNT = 600 };
    int n_cuts = MIN(size, MAX_BINS - 2), features[COUNT];
    float table[CUT_GROUP + MAX_BINS], values[COUNT] = {NAN, -INFINITY, INFINITY};
    const float *tables[COUNT];
    uint8_t by_column[COUNT], by_row[COUNT];

    for (int i = 0; i < MAX_BINS; i++)
        table[i / CUT_GROUP] = table[CUT_GROUP + i] = i < n_cuts ? (float)i : INFINITY;
    for (int i = 0; i < COUNT; i++) {
        values[i] = i < 3 ? values[i] : (float)i / 2 - 5;
        features[i] = i;
        tables[i] = table;
    }
    run->kernels->bin_column(table, values, COUNT, by_column);
    run->kernels->bin_row(&(BinPlan){COUNT, features, tables}, values, by_row);
    for (int i = 0; i < COUNT; i++)
        assert_near(by_column[i], isnan(values[i]) ? 0 : 1 + CLAMP(ceilf(values[i]), 0, n_cuts), 0);
    assert_memory_equal(by_row, by_column, COUNT);
}

RUN_TESTS(TEST(products), TEST(sums), TEST(elementwise_maths), TEST(adam_steps),
          TEST(distances_and_their_search), TEST(dual_steps), TEST(packed_sums), TEST(partitions),
          TEST(best_cuts), TEST(bins))
