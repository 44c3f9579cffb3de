/*
 * The hot loops, compiled once for each instruction set.
 *
 * All sets give the same bits: sums keep SUM_LANES lanes whatever the register width, only
 * multiply() fuses, and exp and log are our own. No pointer needs to be aligned.
 */
#pragma once

#include "base/common.h"

enum {
    SUM_LANES = 16,
    MAX_BINS = 256,
    CUT_GROUP = 16,
    SMALL_NODE_ROWS = 48,
    DRAWN_TESTS = 16,
    SWEEP_TREES = 64,
    SWEEP_MAX_STEPS = 127,
    SWEEP_MAX_SLOTS = 256,
};

/* c = a b, or c += a b. a is m by k with any strides, and n is a multiple of SUM_LANES. */
typedef struct Product {
    int m, n, k;
    const float *a;
    size_t a_row, a_column;
    const float *b;
    size_t b_row;
    float *c;
    size_t c_row;
    bool accumulate;
} Product;

typedef struct AdamStep {
    float rate, beta1, beta2, epsilon;
    float l2;          /* adds l2 * weight to the gradient */
    float average_mix; /* how far the running average of the weights moves */
} AdamStep;

/* A gradient sum in the high half and a hessian sum in the low, so that one add serves both. */
typedef int64_t Packed;

static inline Packed pack(int32_t gradient, int32_t hessian)
{
    return (Packed)((uint64_t)gradient << 32) + hessian;
}

static inline int32_t gradient_of(Packed packed)
{
    return (int32_t)(packed >> 32);
}

static inline int32_t hessian_of(Packed packed)
{
    return (int32_t)packed;
}

/* What a split must satisfy, in the units of Packed. */
typedef struct SplitRule {
    Packed total;
    int32_t min_hessian; /* on each side; at least 1 */
    float l2;
} SplitRule;

/* The same for a node with many classes. */
typedef struct ClassRule {
    int n_classes;
    const int32_t *weights;
    int32_t total, min_weight;
    float purity; /* the sum of the squared weights, over the total */
} ClassRule;

/* Tests of several features. A bin goes right if, less the shift and as a byte, it is over the
 * limit. */
typedef struct DrawnTests {
    int count, n_rows;
    const uint8_t *bins; /* DRAWN_TESTS for each row */
    int32_t shifts[DRAWN_TESTS], limits[DRAWN_TESTS];
} DrawnTests;

/* The left side ends at `last`. The gain is negative if no split satisfies the rule. */
typedef struct Cut {
    float gain;
    int last;
} Cut;

/* Numeric features to bin. A table is the last cut of each group, then the cuts, padded with inf.
 */
typedef struct BinPlan {
    int count;
    const int *features;
    const float *const *tables;
} BinPlan;

/*
 * Small trees, a byte lane each. Step j of a block holds the jth split of its trees, parents first:
 * the node's number, its slot in the row, and its threshold. Its children are 2j+1 and 2j+2.
 */
typedef struct SweepStep {
    uint8_t node[SWEEP_TREES], slot[SWEEP_TREES], threshold[SWEEP_TREES];
} SweepStep;

typedef struct Sweep {
    int n_blocks, n_steps, n_slots;
    SweepStep *steps; /* block by block */
} Sweep;

/*
 * A node of a deep tree. From the low bits up: its slot plus one, the word at which its set of bins
 * that go right starts, and the distance to its two adjacent children. A leaf has no distance and
 * tests bins[-1], which is zero, so it stays where it is. The top half of its word is its value.
 */
typedef uint64_t WalkNode;
enum { WALK_SLOT_BITS = 16, WALK_SET_BITS = 26 };

static inline int node_slot(WalkNode node)
{
    return (uint16_t)node - 1;
}

static inline size_t node_set(WalkNode node)
{
    return node >> WALK_SLOT_BITS & ((1 << WALK_SET_BITS) - 1);
}

static inline size_t node_distance(WalkNode node)
{
    return node >> (WALK_SLOT_BITS + WALK_SET_BITS);
}

/*
 * Half the size, for trees that split only numbers. From the low bits up: a place in `row`, the
 * distance, and a byte of threshold. A row's entry is a bin in the top byte, so that comparing it
 * with the whole node decides. A leaf has the highest threshold, and its value is in `values`.
 */
typedef struct PlainNodes {
    uint32_t *nodes, *values, *row;
    int place_bits;
} PlainNodes;

typedef struct Walk {
    int n_trees;
    uint32_t *roots;
    WalkNode *nodes; /* NULL if they are plain */
    uint64_t *sets;
    PlainNodes plain;
    uint64_t *active; /* room for n_trees */
    int first_steps;  /* before any tree is likely to have finished */
} Walk;

static constexpr uint32_t PLAIN_LEAF = 0xFF000000;

static inline uint32_t walk_value(const Walk *walk, WalkNode leaf)
{
    return (uint32_t)(walk->sets[node_set(leaf)] >> 32);
}

/*
 * The dual of a kernel machine. A variable's slope is slopes[i] + rise[i] when it goes up and
 * slopes[i] + fall[i] when it goes down; an infinite term bars that move.
 */
typedef struct Dual {
    int count; /* a multiple of SUM_LANES */
    float *slopes, *rise, *fall;
    float *diagonal;
    int32_t *keys; /* scratch */
} Dual;

typedef struct Kernels {
    const char *name;

    void (*multiply)(const Product *product);

    /* multiply() of one packed row, added to c. It does not read b where a is zero. */
    void (*multiply_sparse)(const Product *product);

    double (*dot)(const float *a, const float *b, size_t count);
    double (*sum)(const float *values, size_t count);
    double (*sum_magnitudes)(const float *values, size_t count);
    void (*add_scaled)(float *sum, float scale, const float *values, size_t count);
    void (*exp)(float *values, size_t count);
    void (*log)(float *values, size_t count); /* of normal positive numbers */
    void (*adam)(const AdamStep *step, const float *gradient, float *weights, float *mean,
                 float *variance, float *average, size_t count);

    /* The squared distances from a point to `count` others, which are stored by dimension. */
    void (*distances)(const float *point, int n_dimensions, const float *others, size_t stride,
                      int count, float *distances);

    /* The position of the first value below the limit, or count. */
    int (*find_below)(const float *values, int count, float limit);

    /* Takes step * (a - b) from the slopes, and returns the variable that most wants to rise. */
    int (*dual_move)(const Dual *dual, float step, const float *a, const float *b);

    /* The best variable to fall as that one rises, or -1 once no slopes differ by the tolerance. */
    int (*dual_partner)(const Dual *dual, int rising, const float *row, float tolerance);

    /* Every hessian becomes at least 1, so that a bin with rows is never zero. */
    void (*quantize)(const float *gradients, float gradient_scale, const float *hessians,
                     float hessian_scale, int count, Packed *packed);
    void (*subtract_sums)(Packed *from, const Packed *part, int count);

    /*
     * Moves the rows whose bins are in the 256-bit set to `right`, and closes up the others.
     * Returns how many stay. Both sides keep their order.
     */
    int (*partition)(const uint8_t *column, const uint64_t *set, int *rows, int count, int *right);

    /* The best cut of a histogram, with `left` on the left of every cut. */
    Cut (*scan_histogram)(const SplitRule *rule, const Packed *histogram, int n_bins, Packed left);

    /* The same without a histogram. The arrays are SMALL_NODE_ROWS long. */
    Cut (*scan_rows)(const SplitRule *rule, const int32_t *bins, const int32_t *gradients,
                     const int32_t *hessians, int n_rows);

    /* `lefts` has MAX_BINS entries for each class: its weight on the left of each cut. */
    Cut (*scan_classes)(const ClassRule *rule, const int32_t *lefts, int count);

    /* The best of the tests, as `last`. Those past the count must send every row left. */
    Cut (*judge_tests)(const SplitRule *rule, const DrawnTests *tests, const int32_t *gradients,
                       const int32_t *hessians);
    Cut (*judge_class_tests)(const ClassRule *rule, const DrawnTests *tests, const int32_t *classes,
                             const int32_t *weights);

    void (*bin_column)(const float *table, const float *values, int count, uint8_t *bins);
    void (*bin_row)(const BinPlan *plan, const float *values, uint8_t *bins);

    /* Gives the value of the leaf that each tree ends at. */
    void (*walk)(const Walk *walk, const uint8_t *bins, uint32_t *leaves);

    /*
     * Gives the node that each tree ends at. `forced`, if not NULL, has a word for each step whose
     * bits send lanes right. The row is SWEEP_MAX_SLOTS long. NULL without a byte shuffle.
     */
    void (*sweep)(const Sweep *sweep, const uint8_t *row, const uint64_t *forced, uint8_t *ends);
    int sweep_lanes;
    int shuffle_reach; /* the slots that one shuffle can fetch from */

    /* `either` may be `a`. */
    void (*merge_bits)(uint64_t *either, const uint64_t *a, const uint64_t *b, size_t count);
} Kernels;

typedef enum { SIMD_AUTO, SIMD_AVX512, SIMD_AVX2, SIMD_PORTABLE } Simd;

/* NULL if this CPU lacks the instructions. */
const Kernels *kernels_for(Simd simd);

/* Those in use. It changes only between calls. */
extern const Kernels *kernels;

extern const Kernels avx512_kernels, avx2_kernels, portable_kernels;
