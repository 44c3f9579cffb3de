/* Memory may run out long before the fit is known, so these are generous guesses. */
#include "pg/memory_hint.h"

#include "combine/recipe.h"
#include "utils/builtins.h"
#include "utils/guc.h"

#include "pg/host.h"

enum {
    BYTES_A_ROW = 400,
    BYTES_A_VALUE_BYTE = 12, /* as sampled, as read, as terms and as encoded */
    BYTES_A_PREDICTION = 48,
    BYTES_A_TREE = 60, /* of a forest, whose leaves are about as many as the rows */
    MAX_FORESTS_AT_ONCE = 3,
    LARGEST_KERNEL_CACHE = 256 << 20,
    DEFAULT_MEMBERS = 4,
    AUTO_MEMBERS = 16,
    DEFAULT_TREES = 100,
};

/* Each thread may hold the trees of another fold, or a kernel matrix of its own. */
static double bytes_a_row(const Recipe *recipe, int n_outputs, int n_threads)
{
    const Learner *learner = recipe->learner;
    double bytes = BYTES_A_PREDICTION * n_outputs, limit = (double)max_memory_bytes();
    double a_tree = BYTES_A_TREE * CLAMP(n_threads / 2, 1, MAX_FORESTS_AT_ONCE);

    if (learner->max_members > 0 && recipe->n_members == 0)
        return DEFAULT_MEMBERS * bytes + a_tree * DEFAULT_TREES;
    if (learner == &random_forest || learner == &extra_trees)
        bytes += a_tree * fmax(recipe_number(recipe, "n_estimators"), DEFAULT_TREES);
    if (learner == &svm && limit < (double)LARGEST_KERNEL_CACHE * n_threads)
        bytes += sqrt(2 * sizeof(float) * n_threads * limit);
    for (int m = 0; m < recipe->n_members; m++)
        bytes += bytes_a_row(recipe->members[m], n_outputs, n_threads);
    return bytes + (recipe->meta ? bytes_a_row(recipe->meta, n_outputs, n_threads) : 0);
}

static void suggest_max_rows(void *context)
{
    const MemoryHint *hint = context;
    const TrainingScan *scan = hint->scan;

    if (geterrcode() != ERRCODE_OUT_OF_MEMORY || scan->lineage.n_rows == 0)
        return;

    int n_threads = pg_strtoint32(GetConfigOption("ensemble.threads", false, false));
    double a_row = BYTES_A_ROW + BYTES_A_VALUE_BYTE * training_scan_row_width(scan) +
                   bytes_a_row(hint->recipe, training_scan_outputs(scan), n_threads);
    double rows = fmax((double)max_memory_bytes() / a_row, 1), unit = pow(10, floor(log10(rows)));

    /* If that many were too many, the rows are not the cause. */
    if (rows < (double)Min(scan->lineage.n_rows, scan->max_rows))
        errhint("Pass max_rows => %.0f to train on a sample, or raise ensemble.max_memory.",
                floor(rows / unit) * unit);
}

void memory_hint_start(MemoryHint *hint, const TrainingScan *scan, const Recipe *recipe)
{
    *hint = (MemoryHint){{error_context_stack, suggest_max_rows, hint}, scan, recipe};
    error_context_stack = &hint->callback;
}

void memory_hint_end(const MemoryHint *hint)
{
    error_context_stack = hint->callback.previous;
}
