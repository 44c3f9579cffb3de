/* The splits of extra trees: a random test of each feature, judged side by side. */
#include "learn/trees/forest_node.h"

typedef uint8_t LaneBins __attribute__((vector_size(DRAWN_TESTS)));

/* Over the node's rows, for each test's feature. */
typedef struct Spans {
    LaneBins least, most;
    LaneBins below_least; /* not counting NULL, which wraps out of the way */
} Spans;

enum { BLOCK_ROWS = 512 };

static void gather_bins(const NodeSearch *s, const int *indexes, int count)
{
    const Sample *samples = s->samples;

    for (int first = 0; first < s->n_samples; first += BLOCK_ROWS) {
        size_t end = MIN(s->n_samples, first + BLOCK_ROWS);

        for (int lane = 0; lane < count; lane++) {
            BinColumn column = node_column(s, indexes[lane], s->n_samples);
            uint8_t *restrict bins = s->bins + lane;

#pragma GCC unroll 4
            for (size_t i = first; i < end; i++)
                bins[i * DRAWN_TESTS] = column.bins[samples[i].row * column.stride];
        }
    }
}

ALWAYS_INLINE LaneBins lesser(LaneBins a, LaneBins b)
{
    return (a & (LaneBins)(a <= b)) | (b & ~(LaneBins)(a <= b));
}

static Spans find_spans(const uint8_t *bins, int n_rows)
{
    Spans spans = {~(LaneBins){}, {}, ~(LaneBins){}};

    for (size_t i = 0; i < (size_t)n_rows; i++) {
        LaneBins row;

        memcpy(&row, bins + i * DRAWN_TESTS, sizeof row);
        spans.least = lesser(spans.least, row);
        spans.below_least = lesser(spans.below_least, row - 1);
        spans.most = ~lesser(~spans.most, ~row);
    }
    return spans;
}

/* Where there are NULLs, one more outcome parts them from all the rest. */
static void draw_number_test(NodeSearch *s, const Spans *spans, int lane, DrawnTests *tests)
{
    int first = spans->below_least[lane] + 1, most = spans->most[lane];
    bool has_nulls = spans->least[lane] == 0;
    uint64_t bits = random_bits(&s->random);
    int drawn = first + (int)((bits >> 32) * MAX(most - first + has_nulls, 0) >> 32);
    int threshold = drawn >= most ? 0 : drawn;

    tests->shifts[lane] = has_nulls & (threshold > 0) & (int)(bits & 1);
    tests->limits[lane] = threshold - tests->shifts[lane];
}

/* Turns the lane's bins into 1 for right and 0 for left. */
static void draw_level_test(NodeSearch *s, int lane, Candidate *drawn)
{
    uint8_t *bins = s->bins + lane, sides[MAX_BINS];
    size_t n_samples = s->n_samples;
    int order[MAX_BINS];

    *drawn =
        (Candidate){.test.is_category = true, .seen = bins_seen(bins, DRAWN_TESTS, s->n_samples)};

    int count = bin_set_list(&drawn->seen, order),
        n_right = 1 + random_below(&s->random, count / 2);

    for (int i = 0; i < n_right; i++)
        bin_set_add(&drawn->test.right, random_draw(&s->random, order, i, count));
    for (int i = 0; i < count; i++)
        sides[order[i]] = i < n_right;
#pragma GCC unroll 4
    for (size_t i = 0; i < n_samples; i++)
        bins[i * DRAWN_TESTS] = sides[bins[i * DRAWN_TESTS]];
}

void try_drawn_tests(NodeSearch *s, const int *indexes, int count, Candidate *best)
{
    DrawnTests tests = {count, s->n_samples, s->bins};
    Candidate of_levels[DRAWN_TESTS];

    gather_bins(s, indexes, count);

    Spans spans = find_spans(s->bins, s->n_samples);

    for (int lane = count; lane < DRAWN_TESTS; lane++)
        tests.limits[lane] = MAX_BINS;
    for (int lane = 0; lane < count; lane++) {
        if (!s->is_category[indexes[lane]])
            draw_number_test(s, &spans, lane, &tests);
        else if (spans.least[lane] < spans.most[lane])
            draw_level_test(s, lane, &of_levels[lane]);
    }

    Cut cut = s->n_present > 0
                  ? kernels->judge_class_tests(&s->class_rule, &tests, s->gradients, s->hessians)
                  : kernels->judge_tests(&s->rule, &tests, s->gradients, s->hessians);
    int lane = cut.last, index = indexes[lane];

    if (!s->is_category[index]) {
        take_number(best, index, (Cut){cut.gain, tests.limits[lane] + tests.shifts[lane]},
                    spans.least[lane] == 0, tests.shifts[lane]);
    } else if (cut.gain > best->gain) {
        *best = of_levels[lane];
        best->gain = cut.gain;
        best->feature = index;
    }
}
