/* Forests and boosted trees: reading the stored form of tree.h, and scoring. */
#include "base/pool.h"
#include "model/sweeper.h"
#include "model/walk.h"

typedef struct Share {
    uint16_t class;
    bool is_last;
    float share;
} Share;

typedef struct TreesModel {
    Model model;
    const Label *label;
    bool is_forest;
    double *base;
    Walk walk;
    PlainRow plain_row;
    Sweeper *sweeper; /* replaces the walk where it is faster */
    Share *shares;    /* if not NULL, a leaf's value is the position of its first share */
    uint32_t *leaves;
} TreesModel;

enum { NUMBER_SET = 255, RECENT_WORDS = 256 };

typedef struct TreeReader {
    Opener *opener;
    TreesModel *model;
    size_t nodes_capacity, n_shares, shares_capacity;
    Bytes sets;
    uint8_t *set_sizes; /* by slot: 0 until it is checked, NUMBER_SET for a number */
    uint32_t
        recent[RECENT_WORDS]; /* where words were put, by hash; so that common ones are shared */
} TreeReader;

static void add_number_sets(Bytes *sets)
{
    for (int test = 0; test < NUMBER_SETS; test++) {
        BinSet right = test_right_bins(&(Test){false, test >> 8, (uint8_t)test});

        PUT_ARRAY(sets, &right, 1);
    }
}

static inline uint64_t add_word(TreeReader *self, uint64_t word)
{
    uint32_t *recent = &self->recent[word * 0x9e3779b97f4a7c15 >> 56];

    if (*recent == 0 || ((uint64_t *)self->sets.data)[*recent] != word) {
        *recent = (uint32_t)(self->sets.length / sizeof word);
        PUT(&self->sets, uint64_t, word);
    }
    return *recent;
}

/* Returns the first word of the bins that go right. */
static inline uint64_t read_test(TreeReader *self, Reader *reader, int slot)
{
    if (slot >= self->opener->space.count || !self->set_sizes[slot]) {
        const Feature *feature = opener_use(self->opener, slot, USES_BIN);

        self->set_sizes[slot] =
            feature->kind == FEATURE_NUMBER ? NUMBER_SET : DIVIDE_UP(feature_n_bins(feature), 8);
    }

    size_t size = self->set_sizes[slot], n_words = DIVIDE_UP(size, 8);

    if (size == NUMBER_SET) {
        uint16_t test = GET(reader, uint16_t);

        require(test < NUMBER_SETS, "A split sends NULL nowhere");
        return test * SET_WORDS;
    }

    BinSet right = {};

    get_into(reader, &right, size);
    if (n_words == 1)
        return add_word(self, right.words[0]);
    PUT_ARRAY(&self->sets, right.words, n_words);
    return self->sets.length / 8 - n_words;
}

static uint32_t read_shares(TreeReader *self, Reader *reader)
{
    TreesModel *model = self->model;
    int count = GET(reader, uint16_t), n_classes = model->label->n_classes;
    double total = 0;

    if (count == 1) { /* pure leaves share the first entries */
        uint16_t class = GET(reader, uint16_t);

        require(class < n_classes, "A class does not exist");
        return class;
    }
    RESERVE(reader->arena, model->shares, self->shares_capacity, self->n_shares + count);
    for (int i = 0; i < count; i++) {
        Share share = {GET(reader, uint16_t), i == count - 1};

        share.share = GET(reader, float);
        require(share.class < n_classes && share.share >= 0, "A leaf has an impossible share");
        total += share.share;
        model->shares[self->n_shares++] = share;
    }
    require(fabs(total - 1) < 1e-3, "A leaf's shares do not sum to one");
    return (uint32_t)(self->n_shares - count);
}

static inline uint32_t read_leaf(TreeReader *self, Reader *reader)
{
    const uint32_t exponent = 0x7F800000;

    if (self->model->shares)
        return read_shares(self, reader);

    uint32_t value = GET(reader, uint32_t);

    require((value & exponent) != exponent, "A number is not finite");
    return value;
}

static void read_tree(TreeReader *self, int tree)
{
    Reader reader = *self->opener->reader; /* a copy stays in registers */
    Walk *walk = &self->model->walk;
    int n_splits = get_count(self->opener->reader, 0, MAX_TREE_LEAVES - 1), next_child = 1;

    reader.next = self->opener->reader->next;
    walk->roots[tree + 1] = walk->roots[tree] + 2 * n_splits + 1;
    RESERVE(reader.arena, walk->nodes, self->nodes_capacity, walk->roots[tree + 1]);

    WalkNode *nodes = walk->nodes + walk->roots[tree];

    for (int number = 0; number <= 2 * n_splits; number++) {
        uint64_t slot = GET(&reader, uint16_t);

        require(number < next_child, "A node has no parent");
        if (slot == TREE_LEAF) {
            nodes[number] = add_word(self, (uint64_t)read_leaf(self, &reader) << 32)
                            << WALK_SLOT_BITS;
        } else {
            nodes[number] = (uint64_t)(next_child - number) << (WALK_SLOT_BITS + WALK_SET_BITS) |
                            read_test(self, &reader, (int)slot) << WALK_SLOT_BITS | (slot + 1);
            next_child += 2;
        }
    }
    require(next_child == 2 * n_splits + 1, "A split has no children");
    *self->opener->reader = reader;
}

static void read_trees(Opener *opener, TreesModel *model)
{
    Arena *arena = opener->arena;
    TreeReader self = {opener, model, .sets = {arena}};
    Walk *walk = &model->walk;

    self.set_sizes = NEW_ZEROED(arena, uint8_t, opener->space.count);
    add_number_sets(&self.sets);
    if (model->is_forest && model->label->n_classes > 2) {
        RESERVE(arena, model->shares, self.shares_capacity, model->label->n_classes);
        for (; self.n_shares < (size_t)model->label->n_classes; self.n_shares++)
            model->shares[self.n_shares] = (Share){(uint16_t)self.n_shares, true, 1};
    }
    walk->roots = NEW_ZEROED(arena, uint32_t, walk->n_trees + 1);
    for (int tree = 0; tree < walk->n_trees; tree++) {
        check_cancel();
        read_tree(&self, tree);
    }
    if (self.sets.length / 8 >= 1 << WALK_SET_BITS)
        fail_with(ERROR_LIMIT, nullptr, "Use fewer or smaller trees.",
                  "the trees have too many nodes");
    walk->sets = (uint64_t *)self.sets.data;
    walk->nodes = arena_resize(arena, walk->nodes, walk->roots[walk->n_trees], sizeof(WalkNode));
    arena_release(arena, self.set_sizes);
}

static void average_shares(const TreesModel *self, double *prediction)
{
    int n_classes = self->label->n_classes;
    double total = 0;

    memset(prediction, 0, n_classes * sizeof *prediction);
    for (int tree = 0; tree < self->walk.n_trees; tree++) {
        const Share *share = &self->shares[self->leaves[tree]];

        do
            prediction[share->class] += share->share;
        while (!share++->is_last);
    }
    for (int k = 0; k < n_classes; k++)
        total += prediction[k];
    for (int k = 0; k < n_classes; k++)
        prediction[k] /= total;
}

static void trees_predict(Model *model, Row *row, double *prediction)
{
    TreesModel *self = (TreesModel *)model;
    const float *values = (const float *)self->leaves;
    size_t n_trees = self->walk.n_trees, n_scores = label_n_scores(self->label);

    if (self->sweeper) {
        sweeper_run(self->sweeper, row->bins, self->leaves);
    } else {
        plain_row_fill(&self->plain_row, row->bins, self->walk.plain.row);
        kernels->walk(&self->walk, row->bins, self->leaves);
    }

    if (self->shares) {
        average_shares(self, prediction);
    } else if (self->is_forest) {
        prediction[0] = kernels->sum(values, n_trees) / (double)n_trees;
        if (self->label->n_classes == 2) {
            prediction[1] = CLAMP(prediction[0], 0, 1);
            prediction[0] = 1 - prediction[1];
        }
    } else {
        for (size_t k = 0, each = n_trees / n_scores; k < n_scores; k++)
            prediction[k] = self->base[k] + kernels->sum(values + k * each, each);
        link_scores(self->label, prediction);
    }
}

Model *trees_open(Opener *opener)
{
    Arena *arena = opener->arena;
    TreesModel *self = NEW(arena, TreesModel, 1);
    int n_trees = get_count(opener->reader, 0, MAX_TREES), n_scores = label_n_scores(opener->label);

    *self = (TreesModel){{trees_predict}, opener->label, get_int(opener->reader, 0, 1)};
    require(self->is_forest ? n_trees > 0 : n_trees % n_scores == 0, "Some trees are missing");
    self->base = self->is_forest ? nullptr : get_doubles(opener->reader, n_scores);
    self->walk.n_trees = n_trees;
    self->leaves = NEW(arena, uint32_t, n_trees);
    read_trees(opener, self);
    for (int tree = 0; tree < n_trees; tree++)
        opener->nanoseconds +=
            MIN(1 + 0.1 * walk_splits(&self->walk, tree), self->is_forest ? 60 : 25);
    self->sweeper = sweeper_new(arena, &self->walk, opener->space);
    if (self->sweeper) {
        arena_release(arena, self->walk.nodes);
        arena_release(arena, self->walk.sets);
    } else {
        self->walk.active = NEW(arena, uint64_t, n_trees);
        self->walk.first_steps = ilogb(1.0 + self->walk.roots[n_trees] / (n_trees + 1.0));
        self->plain_row = walk_make_plain(arena, &self->walk, opener->space.count);
    }
    return &self->model;
}
