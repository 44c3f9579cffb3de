#include "model/tree.h"

BinSet test_right_bins(const Test *test)
{
    BinSet right = {{test->null_goes_right}};

    if (test->is_category)
        return test->right;
    for (int word = 0; word < COUNT_OF(right.words); word++) {
        int n_left = test->threshold + 1 - 64 * word;

        right.words[word] |= n_left >= 64 ? 0 : ~UINT64_C(0) << MAX(n_left, 0);
    }
    return right;
}

void tree_reset(Tree *tree)
{
    RESERVE(tree->records.arena, tree->nodes, tree->capacity, 1);
    tree->n_nodes = 1;
    tree->records.length = 0;
}

static char *start_record(Tree *tree, int node, int left, uint16_t slot, int size)
{
    tree->nodes[node] = (TreeNode){left, (int)tree->records.length, (int)sizeof slot + size};
    return (char *)memcpy(bytes_extend(&tree->records, sizeof slot + size), &slot, sizeof slot) +
           sizeof slot;
}

int tree_split(Tree *tree, int node, int slot, const Feature *feature, const Test *test)
{
    int left = (int)tree->n_nodes;
    int size = test->is_category ? DIVIDE_UP(feature_n_bins(feature), 8) : 2;

    RESERVE(tree->records.arena, tree->nodes, tree->capacity, left + 2);
    tree->n_nodes += 2;

    char *record = start_record(tree, node, left, (uint16_t)slot, size);

    if (test->is_category)
        memcpy(record, &test->right, size);
    else
        memcpy(record, (uint8_t[]){test->threshold, test->null_goes_right}, 2);
    return left;
}

void tree_set_value(Tree *tree, int node, float value)
{
    memcpy(start_record(tree, node, 0, TREE_LEAF, sizeof value), &value, sizeof value);
}

void tree_set_shares(Tree *tree, int node, const int *classes, const float *shares, int count)
{
    start_record(tree, node, 0, TREE_LEAF, 0);
    PUT(&tree->records, uint16_t, count);
    for (int i = 0; i < count; i++) {
        PUT(&tree->records, uint16_t, classes[i]);
        if (count > 1)
            PUT(&tree->records, float, shares[i]);
    }
    tree->nodes[node].size = (int)tree->records.length - tree->nodes[node].start;
}

void tree_write(const Tree *tree, Bytes *out)
{
    int *queue = NEW(out->arena, int, tree->n_nodes + 2), n_queued = 1;

    put_int(out, (int)tree->n_nodes / 2);

    char *next = bytes_extend(out, tree->records.length);

    queue[0] = 0;
    for (int i = 0; i < n_queued; i++) {
        TreeNode node = tree->nodes[queue[i]];

        memcpy(next, tree->records.data + node.start, node.size);
        next += node.size;
        queue[n_queued] = node.left;
        queue[n_queued + 1] = node.left + 1;
        n_queued += node.left ? 2 : 0;
    }
    arena_release(out->arena, queue);
}

void forest_write_start(int n_trees, Bytes *out)
{
    put_int(out, MODEL_TREES);
    put_int(out, n_trees);
    put_int(out, true);
}

void boosted_write_start(int n_trees, const double *base, const Label *label, Bytes *out)
{
    put_int(out, MODEL_TREES);
    put_int(out, n_trees);
    put_int(out, false);
    PUT_ARRAY(out, base, label_n_scores(label));
}
