/* Support vector machines with a kernel: one for regression, or one for each pair of classes. */
#include "base/pool.h"
#include "base/sort.h"
#include "kernel/kernel.h"
#include "learn/loss.h"
#include "learn/smo.h"

/* Training takes about the square of the rows, times the width. */
static constexpr double DEFAULT_MAX_WORK = 2e10;
enum { DEFAULT_MAX_ROWS = 20000, DEFAULT_STEPS_A_ROW = 200 };

typedef struct SvmFit {
    const Fit *fit;
    int n_classes;
    Points points;
    Loss rows; /* for its targets and weights */
    int *by_class, *class_ends;
    SupportVectors *model;
    float *coefficients; /* as in the model, but for all rows */
} SvmFit;

static void resolve_svm(Recipe *recipe, const Shape *shape)
{
    resolve_cap(recipe, shape, "max_samples", shape->n_rows,
                MIN(DEFAULT_MAX_ROWS, sqrt(DEFAULT_MAX_WORK / (shape->width + 1))));
    expect_model_bytes(recipe, shape,
                       4.0 * (shape->width + label_n_outputs(shape->label)) *
                           recipe_share(recipe, "max_samples", shape->n_rows));

    double n_rows = recipe_share(recipe, "max_samples", shape->n_rows);

    recipe->seconds = 1e-9 * n_rows * n_rows * (2 + 0.05 * shape->width);
}

static Similarity choose_similarity(const Recipe *recipe, const Points *points)
{
    Similarity similarity = {recipe_is(recipe, "kernel", "rbf")    ? KERNEL_RBF
                             : recipe_is(recipe, "kernel", "poly") ? KERNEL_POLYNOMIAL
                                                                   : KERNEL_LINEAR,
                             recipe_int(recipe, "degree"), recipe_number(recipe, "gamma"),
                             recipe_number(recipe, "coef0")};
    size_t size = points->stride * points->n_dimensions;
    double n_cells = (double)points->count * points->n_dimensions;
    double mean = kernels->sum(points->values, size) / n_cells;
    double variance = kernels->dot(points->values, points->values, size) / n_cells - mean * mean;

    if (recipe_setting(recipe, "gamma")->word) {
        bool is_scaled = recipe_is(recipe, "gamma", "scale") && variance > 1e-30;

        similarity.gamma = 1 / (MAX(points->n_dimensions, 1) * (is_scaled ? variance : 1));
    }
    return similarity;
}

static int class_start(const SvmFit *job, int k)
{
    return k > 0 ? job->class_ends[k - 1] : 0;
}

/* Solves for those rows. With classes, rows of class `second` are the positive ones. */
static double solve(Arena *arena, const SvmFit *job, const int *rows, int count, int second,
                    float *coefficients)
{
    const Recipe *recipe = job->fit->recipe;
    Points points = points_pick(arena, &job->points, rows, count);
    float *targets = NEW(arena, float, count);
    float *lows = NEW(arena, float, count), *highs = NEW(arena, float, count);
    float c = (float)recipe_number(recipe, "C");
    bool has_classes = job->n_classes > 0;

    for (int i = 0; i < count; i++) {
        float target = job->rows.targets[rows[i]], bound = c * job->rows.weights[rows[i]];

        targets[i] = !has_classes ? target : target == (float)second ? 1 : -1;
        lows[i] = has_classes && targets[i] > 0 ? 0 : -bound;
        highs[i] = has_classes && targets[i] < 0 ? 0 : bound;
    }
    return smo_solve(arena,
                     &(Machine){&points, &job->model->similarity, targets, lows, highs,
                                has_classes ? 0 : (float)recipe_number(recipe, "epsilon"),
                                (float)recipe_number(recipe, "tol"),
                                recipe_is(recipe, "max_iter", "auto")
                                    ? 100000 + (int64_t)DEFAULT_STEPS_A_ROW * count
                                    : recipe_int(recipe, "max_iter")},
                     coefficients);
}

static void solve_pair(void *context, int pair)
{
    const SvmFit *job = context;
    Arena *arena = arena_child(job->fit->arena);
    int a = 0, b = pair + 1;

    while (b >= job->n_classes)
        b -= job->n_classes - ++a - 1;

    int n_a = job->class_ends[a] - class_start(job, a),
        n_b = job->class_ends[b] - class_start(job, b);
    int *rows = NEW(arena, int, n_a + n_b);
    float *coefficients = NEW(arena, float, n_a + n_b);

    memcpy(rows, job->by_class + class_start(job, a), n_a * sizeof *rows);
    memcpy(rows + n_a, job->by_class + class_start(job, b), n_b * sizeof *rows);
    job->model->biases[pair] = solve(arena, job, rows, n_a + n_b, b, coefficients);
    for (int i = 0; i < n_a + n_b; i++)
        job->coefficients[(size_t)(i < n_a ? b - 1 : a) * job->points.count + rows[i]] =
            coefficients[i];
    arena_destroy(arena);
}

static void sort_by_class(SvmFit *job)
{
    uint64_t *keys = NEW(job->fit->arena, uint64_t, job->points.count);

    job->class_ends = NEW_ZEROED(job->fit->arena, int, job->n_classes + 1);
    for (int i = 0; i < job->points.count; i++) {
        keys[i] = job->n_classes > 0 ? (uint64_t)job->rows.targets[i] : 0;
        job->class_ends[keys[i]]++;
    }
    for (int k = 1; k < job->n_classes; k++)
        job->class_ends[k] += job->class_ends[k - 1];
    job->by_class = sort_order(job->fit->arena, keys, job->points.count);
}

static void keep_support_vectors(const SvmFit *job, size_t n_tables, double scale)
{
    Arena *arena = job->fit->arena;
    size_t n_rows = job->points.count;
    int *kept = NEW(arena, int, n_rows), count = 0;

    job->model->class_ends = NEW(arena, int, job->n_classes + 1);
    for (int k = 0; k < MAX(job->n_classes, 1); k++) {
        for (int i = class_start(job, k); i < job->class_ends[k]; i++) {
            bool is_used = false;

            for (size_t table = 0; table < n_tables; table++)
                is_used |= job->coefficients[table * n_rows + job->by_class[i]] != 0;
            kept[count] = job->by_class[i];
            count += is_used;
        }
        job->model->class_ends[k] = count;
    }
    job->model->points = points_pick(arena, &job->points, kept, count);
    job->model->coefficients = NEW(arena, float, n_tables *count);
    for (size_t table = 0; table < n_tables; table++)
        for (int i = 0; i < count; i++)
            job->model->coefficients[table * count + i] =
                (float)(scale * job->coefficients[table * n_rows + kept[i]]);
}

static void fit_svm(const Fit *fit)
{
    const Label *label = view_label(fit->view);
    View view = view_sample(fit->arena, fit->view,
                            recipe_share(fit->recipe, "max_samples", fit->view->n_rows));
    SupportVectors model = {encoder_fit_dense(fit, &view)};
    Moments moments = view_label_moments(&view);
    SvmFit job = {fit, label->n_classes, encode_points(fit->arena, &model.encoder, &view),
                  loss_natural(fit->arena, &view, moments), .model = &model};
    size_t n_tables = MAX(label->n_classes - 1, 1);

    model.similarity = choose_similarity(fit->recipe, &job.points);
    model.biases = NEW(fit->arena, double, n_machines(label));
    job.coefficients = NEW_ZEROED(fit->arena, float, n_tables *view.n_rows);
    sort_by_class(&job);
    if (label->n_classes > 0)
        parallel_for(n_machines(label), solve_pair, &job);
    else
        model.biases[0] =
            moments.mean + moments.deviation * solve(fit->arena, &job, job.by_class, view.n_rows, 0,
                                                     job.coefficients);
    keep_support_vectors(&job, n_tables, moments.deviation);
    support_vectors_write(&model, label, fit->out);
}

static const Parameter parameters[] = {
    {"C", PARAMETER_REAL, "1", 1e-9, 1e9, nullptr, "The inverse of the penalty's strength.",
     "log_range(0.1, 100)"},
    {"kernel", PARAMETER_WORD, "rbf", .words = "rbf, poly, linear", "The kernel."},
    {"gamma", PARAMETER_REAL, "scale", 1e-12, 1e9, "scale, auto",
     "The kernel's coefficient. Auto is 1 over the inputs; scale also divides by their variance.",
     "any(scale, log_range(0.001, 1))"},
    {"degree", PARAMETER_INTEGER, "3", 1, MAX_DEGREE, nullptr, "The polynomial kernel's degree."},
    {"coef0", PARAMETER_REAL, "0", -1e6, 1e6, nullptr, "The polynomial kernel's constant."},
    {"epsilon", PARAMETER_REAL, "0.1", 0, 100, nullptr,
     "For regression: the error that is free, in deviations of the label."},
    {"tol", PARAMETER_REAL, "0.001", 1e-6, 1, nullptr, "How near the optimum the solver must get."},
    {"max_iter", PARAMETER_INTEGER, "auto", 1, 2e9, "auto",
     "The most solver steps. Auto is 100,000 plus 200 a row."},
    {"max_samples", PARAMETER_COUNT_OR_FRACTION, "auto", 1, MAX_ROWS, "auto, none",
     "The most rows to train on. Auto is 20,000, or fewer for wide tables."},
    SCALE_PARAMETER,
    COMMON_PARAMETERS,
};

const Learner svm = {
    "svm", parameters, READS_DENSE, .gives_margins = true, .resolve = resolve_svm, .fit = fit_svm,
};
