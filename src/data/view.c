#include "data/dataset.h"

#include "base/sort.h"

static bool feature_varies(const Feature *feature, int n_rows)
{
    if (feature->kind == FEATURE_TERMS)
        return feature->n_levels > 0;

    float first = feature->values[0];

    for (int row = 1; row < n_rows; row++)
        if (isnan(first) ? !isnan(feature->values[row]) : feature->values[row] != first)
            return true;
    return false;
}

View dataset_view(Arena *arena, const Dataset *data)
{
    const Schema *schema = &data->schema;
    int *slots = NEW(arena, int, schema->n_features);
    View view = {data, data->n_rows, new_sequence(arena, data->n_rows), .slots = slots};

    view.space = space_extend(arena, (Space){}, schema->features, schema->n_features);
    for (int slot = 0; slot < schema->n_features; slot++)
        if (feature_varies(&schema->features[slot], data->n_rows))
            slots[view.n_features++] = slot;
    return view;
}

View view_extend(Arena *arena, const View *view, Feature *added, int n_added, bool needs_bins)
{
    View wider = *view;
    int *slots = NEW(arena, int, view->n_features + n_added);

    wider.space = space_extend(arena, view->space, added, n_added);
    wider.n_features += n_added;
    wider.slots = slots;
    wider.n_members = 0;
    for (int i = 0; i < wider.n_features; i++)
        slots[i] = i < view->n_features ? view->slots[i] : view->space.count + i - view->n_features;
    if (needs_bins)
        features_bin(arena, added, n_added, view->rows, view->n_rows, view->data->n_rows);
    return wider;
}

View view_sample(Arena *arena, const View *view, int n_rows)
{
    const int *classes = view->data->classes;
    bool is_present[MAX_CLASSES] = {};
    View sample = *view;

    if (n_rows >= view->n_rows)
        return sample;

    int *rows = NEW(arena, int, n_rows + MAX_CLASSES);

    sample.rows = rows;
    sample.n_rows = 0;
    for (int i = 0; i < view->n_rows; i++) {
        int k = classes ? classes[view->rows[i]] : 0;

        if (i < n_rows || !is_present[k])
            rows[sample.n_rows++] = view->rows[i];
        is_present[k] = true;
    }
    return sample;
}

double view_weight(const View *view, double *sums)
{
    const Dataset *data = view->data;
    double total = 0;

    for (int k = 0; sums && k < view_label(view)->n_classes; k++)
        sums[k] = 0;
    for (int i = 0; i < view->n_rows; i++) {
        total += data->weights[view->rows[i]];
        if (sums && data->classes)
            sums[data->classes[view->rows[i]]] += data->weights[view->rows[i]];
    }
    return total;
}

Moments view_label_moments(const View *view)
{
    const Dataset *data = view->data;

    if (data->classes)
        return (Moments){0, 1};

    double total = view_weight(view, nullptr), sum = 0, squares = 0;

    for (int i = 0; i < view->n_rows; i++)
        sum += data->weights[view->rows[i]] * data->values[view->rows[i]];
    for (int i = 0; i < view->n_rows; i++) {
        double gap = data->values[view->rows[i]] - sum / total;

        squares += data->weights[view->rows[i]] * gap * gap;
    }
    return (Moments){sum / total, MAX(sqrt(squares / total), 1e-20)};
}
