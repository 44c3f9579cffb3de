/* Random trees, stored and then scored by each instruction set, against a plain descent. */
#include "unit/support.h"

#include "base/random.h"
#include "model/tree.h"

enum { N_ROWS = 30 };

typedef struct Node {
    int slot, left; /* no children if left is zero */
    Test test;
    int value;
} Node;

typedef struct Grove {
    Random random;
    int n_features, n_trees, max_splits;
    enum { NULLS_LEFT, NUMBERS, CATEGORIES } mix; /* each adds to the last */
    Feature *features;
    Node *nodes; /* tree by tree */
} Grove;

static Node *tree_of(const Grove *grove, int tree)
{
    return grove->nodes + tree * (2 * grove->max_splits + 1);
}

static void make_features(Grove *grove)
{
    static float unread_cuts;

    grove->features = NEW(arena, Feature, grove->n_features);
    for (int slot = 0; slot < grove->n_features; slot++)
        grove->features[slot] =
            slot % 5 == 1 && grove->mix == CATEGORIES
                ? (Feature){FEATURE_CATEGORY, 1 + random_below(&grove->random, slot > 1 ? 12 : 300)}
                : (Feature){FEATURE_NUMBER, .n_cuts = 254, .cut_table = &unread_cuts};
}

static Test random_test(Grove *grove, const Feature *feature)
{
    Test test = {feature->kind == FEATURE_CATEGORY,
                 grove->mix > NULLS_LEFT && random_below(&grove->random, 2),
                 (uint8_t)random_bits(&grove->random)};

    test.null_goes_right &= test.threshold > 0 || grove->mix == CATEGORIES;

    for (int bin = 0; test.is_category && bin < feature_n_bins(feature); bin++)
        if (random_below(&grove->random, 2))
            bin_set_add(&test.right, bin);
    return test;
}

static void grow(Grove *grove, Node *nodes, int n_splits, Bytes *out)
{
    Tree tree = {.records = {arena}};

    tree_reset(&tree);
    while (tree.n_nodes < 2 * n_splits + 1) {
        int at = random_below(&grove->random, (int)tree.n_nodes);
        int slot = random_below(&grove->random, grove->n_features);

        if (nodes[at].left == 0) {
            nodes[at] = (Node){slot, 0, random_test(grove, &grove->features[slot])};
            nodes[at].left = tree_split(&tree, at, slot, &grove->features[slot], &nodes[at].test);
        }
    }
    for (int at = 0; at < tree.n_nodes; at++) {
        nodes[at].value = random_below(&grove->random, 1000); /* whole, so that sums are exact */
        if (nodes[at].left == 0)
            tree_set_value(&tree, at, (float)nodes[at].value);
    }
    tree_write(&tree, out);
}

static int descend(const Node *nodes, const uint8_t *bins)
{
    const Node *node = nodes;

    while (node->left) {
        int bin = bins[node->slot];

        node = nodes + node->left +
               (node->test.is_category ? bin_set_has(&node->test.right, bin)
                : bin == 0             ? node->test.null_goes_right
                                       : bin > node->test.threshold);
    }
    return node->value;
}

static void check_scores(Grove *grove, const Bytes *stored, const Label *label)
{
    Reader reader = {arena, stored->data, stored->data + stored->length};
    Opener opener = opener_new(&reader, label,
                               space_extend(arena, (Space){}, grove->features, grove->n_features));
    Model *model = model_open(&opener);
    Row row = row_new(arena, grove->n_features);

    for (int run = 0; run < N_ROWS; run++) {
        double actual, expected = 0;

        for (int slot = 0; slot < grove->n_features; slot++) {
            int bin = random_below(&grove->random, feature_n_bins(&grove->features[slot]));

            row.bins[slot] = (uint8_t)(random_below(&grove->random, 8) ? bin : 0);
        }
        for (int tree = 0; tree < grove->n_trees; tree++)
            expected += descend(tree_of(grove, tree), row.bins);
        model->predict(model, &row, &actual);
        assert_near(actual, expected, 0);
    }
}

static void check_grove(Grove grove)
{
    const Label label = {"label"};
    Bytes stored = {arena};

    make_features(&grove);
    grove.nodes = NEW_ZEROED(arena, Node, grove.n_trees * (2 * grove.max_splits + 1));
    boosted_write_start(grove.n_trees, &(double){}, &label, &stored);
    for (int tree = 0; tree < grove.n_trees; tree++)
        grow(&grove, tree_of(&grove, tree),
             tree == 0 ? grove.max_splits : random_below(&grove.random, grove.max_splits + 1),
             &stored);
    for (Simd simd = SIMD_AVX512; simd <= SIMD_PORTABLE; simd++) {
        kernels = kernels_for(kernels_for(simd) ? simd : SIMD_AUTO);
        describe_case("%s, %d trees of %d splits, %d features", kernels->name, grove.n_trees,
                      grove.max_splits, grove.n_features);
        check_scores(&grove, &stored, &label);
    }
}

static void rows_of_any_width(void **state)
{
    static const int widths[] = {1, 16, 17, 33, 64, 65, 129, 256, 257, 700};

    for (int i = 0; i < 3 * COUNT_OF(widths); i++)
        check_grove((Grove){{i}, widths[i / 3], 128, 10, i % 3});
}

static void any_number_of_trees(void **state)
{
    static const int counts[] = {1, 63, 64, 65, 192, 450, 3000, 6000};

    for (int i = 0; i < COUNT_OF(counts); i++)
        check_grove((Grove){{i}, 12, counts[i], 15, CATEGORIES});
}

static void trees_of_any_size(void **state)
{
    static const int n_splits[] = {0, 1, 2, 31, SWEEP_MAX_STEPS, SWEEP_MAX_STEPS + 1, 1000};

    for (int i = 0; i < 3 * COUNT_OF(n_splits); i++)
        check_grove((Grove){{i}, 8, 64, n_splits[i / 3], i % 3});
    check_grove((Grove){{}, 20000, 2, 20000, NUMBERS}); /* too wide and large for plain nodes */
}

RUN_TESTS(TEST(rows_of_any_width), TEST(any_number_of_trees), TEST(trees_of_any_size))
