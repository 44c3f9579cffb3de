/* Nearest neighbours: fitting only stores the rows. */
#include "learn/encoding.h"
#include "model/neighbors.h"

/* Scoring a row reads every stored number. */
static constexpr double DEFAULT_STORED_NUMBERS = 4e6;

static void resolve_knn(Recipe *recipe, const Shape *shape)
{
    resolve_cap(recipe, shape, "max_samples", shape->n_rows,
                MAX(DEFAULT_STORED_NUMBERS / (shape->width + 2), 2000));
    expect_model_bytes(recipe, shape,
                       4.0 * (shape->width + 2) *
                           recipe_share(recipe, "max_samples", shape->n_rows));
}

static void fit_knn(const Fit *fit)
{
    const Dataset *data = fit->view->data;
    View view = view_sample(fit->arena, fit->view,
                            recipe_share(fit->recipe, "max_samples", fit->view->n_rows));
    Neighbors neighbors = {encoder_fit_dense(fit, &view),
                           MIN(recipe_int(fit->recipe, "n_neighbors"), view.n_rows),
                           recipe_is(fit->recipe, "weights", "distance")};

    neighbors.points = encode_points(fit->arena, &neighbors.encoder, &view);
    neighbors.labels = NEW(fit->arena, float, view.n_rows);
    neighbors.weights = NEW(fit->arena, float, view.n_rows);
    for (int i = 0; i < view.n_rows; i++) {
        int row = view.rows[i];

        neighbors.labels[i] = (float)(data->classes ? data->classes[row] : data->values[row]);
        neighbors.weights[i] = data->weights[row];
    }
    neighbors_write(&neighbors, fit->out);
}

static const Parameter parameters[] = {
    {"n_neighbors", PARAMETER_INTEGER, "5", 1, MAX_NEIGHBORS, nullptr, "How many neighbours vote.",
     "log_range(3, 100)"},
    {"weights", PARAMETER_WORD, "uniform", .words = "uniform, distance",
     "Whether nearer neighbours count for more.", "any(uniform, distance)"},
    {"max_samples", PARAMETER_COUNT_OR_FRACTION, "auto", 1, MAX_ROWS, "auto, none",
     "The most rows to keep. Auto keeps 4 million numbers."},
    SCALE_PARAMETER,
    COMMON_PARAMETERS,
};

const Learner knn = {"knn", parameters, READS_DENSE, .resolve = resolve_knn, .fit = fit_knn};
