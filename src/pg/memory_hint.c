/* Memory may run out long before the fit is known, so these are generous guesses. */
#include "pg/memory_hint.h"

#include "combine/recipe.h"
#include "pg/host.h"

enum {
    BYTES_A_ROW = 400,
    BYTES_A_VALUE_BYTE = 12, /* as sampled, as read, as terms and as encoded */
    BYTES_A_PREDICTION = 48,
    BYTES_A_TREE = 60, /* of a forest, whose leaves are about as many as the rows */
    DEFAULT_MEMBERS = 4,
    AUTO_MEMBERS = 16,
    DEFAULT_TREES = 100,
};

static double bytes_a_row(const Recipe *recipe, int n_outputs)
{
    const Learner *learner = recipe->learner;
    double bytes = BYTES_A_PREDICTION * n_outputs;

    if (learner == &tune && recipe->n_candidates > 0)
        return 2 * bytes_a_row(recipe->candidates[0], n_outputs);
    if (learner == &automatic)
        return AUTO_MEMBERS * bytes + 4 * BYTES_A_TREE * DEFAULT_TREES;
    if (learner->max_members > 0 && recipe->n_members == 0)
        return DEFAULT_MEMBERS * bytes + BYTES_A_TREE * DEFAULT_TREES;
    if (learner == &random_forest || learner == &extra_trees)
        bytes += BYTES_A_TREE * fmax(recipe_number(recipe, "n_estimators"), DEFAULT_TREES);
    for (int m = 0; m < recipe->n_members; m++)
        bytes += bytes_a_row(recipe->members[m], n_outputs);
    return bytes + (recipe->meta ? bytes_a_row(recipe->meta, n_outputs) : 0);
}

static void suggest_max_rows(void *context)
{
    const MemoryHint *hint = context;
    const TrainingScan *scan = hint->scan;

    if (geterrcode() != ERRCODE_OUT_OF_MEMORY || scan->lineage.n_rows == 0)
        return;

    double a_row = BYTES_A_ROW + BYTES_A_VALUE_BYTE * training_scan_row_width(scan) +
                   bytes_a_row(hint->recipe, training_scan_outputs(scan));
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
