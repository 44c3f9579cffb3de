/* Naive Bayes. Each kind turns sums by class into a linear model. */
#include "base/maths.h"
#include "base/pool.h"
#include "learn/encoding.h"
#include "model/linear.h"

#define ALPHA_PARAMETER                                                                            \
    {"alpha",                                                                                      \
     PARAMETER_REAL,                                                                               \
     "1",                                                                                          \
     1e-10,                                                                                        \
     1e9,                                                                                          \
     nullptr,                                                                                      \
     "The count that smoothing adds.",                                                             \
     "log_range(0.01, 10)"}

typedef struct Counts {
    const Label *label;
    size_t n_classes;
    Design design;
    double *class_weights;
    double *sums; /* by position and class */
    Linear linear;
} Counts;

static double *sum_by_class(const Fit *fit, const Counts *counts, const double *means)
{
    const Design *design = &counts->design;
    size_t n_classes = counts->n_classes;
    double *sums =
        NEW_ZEROED(fit->arena, double, (means ? design->n_numbers : design->width) * n_classes);

    for (int tile = 0; tile < design->n_tiles; tile++) {
        check_cancel();
        for (int i = 0; i < design_tile_rows(design, tile); i++) {
            int at = tile * TILE + i, row = fit->view->rows[at], k = fit->view->data->classes[row];
            double weight = fit->view->data->weights[row];

            for (size_t j = 0; j < (size_t)design->n_numbers; j++) {
                double value =
                    design_column(design, tile, j)[i] - (means ? means[j * n_classes + k] : 0);

                sums[j * n_classes + k] += weight * (means ? value * value : value);
            }
            for (size_t e = design->starts[at]; !means && e < design->starts[at + 1]; e++)
                sums[design->positions[e] * n_classes + k] += weight * design->values[e];
        }
    }
    return sums;
}

/* Two classes share one score, which is the second's minus the first's. */
static void add_to_class(Counts *counts, int position, size_t k, double weight, double bias)
{
    size_t n_scores = label_n_scores(counts->label), score = n_scores == 1 ? 0 : k;
    double sign = n_scores == 1 && k == 0 ? -1 : 1;

    if (weight != 0)
        counts->linear.weights[position * n_scores + score] += (float)(sign * weight);
    counts->linear.biases[score] += sign * bias;
}

static Counts count_classes(const Fit *fit, Encoder encoder)
{
    const Label *label = view_label(fit->view);
    Counts counts = {label, label->n_classes, design_build(fit->arena, &encoder, fit->view),
                     NEW(fit->arena, double, label->n_classes)};

    view_weight(fit->view, counts.class_weights);
    counts.sums = sum_by_class(fit, &counts, nullptr);
    counts.linear = linear_new(fit->arena, &encoder, label);
    for (size_t k = 0; k < counts.n_classes; k++) /* a class with no rows must never win */
        add_to_class(&counts, 0, k, 0,
                     counts.class_weights[k] > 0 ? stable_log(counts.class_weights[k]) : -1e9);
    return counts;
}

/* A level or term that these rows lack must count as unseen. */
static bool is_seen(const Counts *counts, int position)
{
    for (size_t k = 0; k < counts->n_classes; k++)
        if (counts->sums[position * counts->n_classes + k] > 0)
            return true;
    return false;
}

static void add_coin_flips(Counts *counts, int first_position, double alpha)
{
    for (int j = first_position; j < counts->design.width; j++) {
        check_cancel();
        for (size_t k = 0; k < counts->n_classes && is_seen(counts, j); k++) {
            double total = counts->class_weights[k],
                   on = MIN(counts->sums[j * counts->n_classes + k], total);
            double log_off = stable_log((total - on + alpha) / (total + 2 * alpha));

            add_to_class(counts, j, k, stable_log((on + alpha) / (total + 2 * alpha)) - log_off,
                         log_off);
        }
    }
}

static void fit_bernoulli(const Fit *fit)
{
    double threshold =
        recipe_is(fit->recipe, "binarize", "median") ? NAN : recipe_number(fit->recipe, "binarize");
    Counts counts = count_classes(fit, encoder_fit_binary(fit->arena, fit->view, threshold));

    add_coin_flips(&counts, 0, recipe_number(fit->recipe, "alpha"));
    linear_write(&counts.linear, counts.label, fit->out);
}

/* The number in a code such as 117961 is no count, and its category stands for it. */
static View without_code_numbers(const Fit *fit)
{
    const Schema *schema = &fit->view->data->schema;
    bool *is_code = NEW_ZEROED(fit->arena, bool, fit->view->space.count);
    int *slots = NEW(fit->arena, int, fit->view->n_features);
    View view = *fit->view;

    for (int i = 0; i < schema->n_columns; i++)
        if (schema->columns[i].kind == COLUMN_CODE)
            is_code[schema->columns[i].first_slot] = true;
    view.slots = slots;
    view.n_features = 0;
    for (int i = 0; i < fit->view->n_features; i++)
        if (!is_code[fit->view->slots[i]])
            slots[view.n_features++] = fit->view->slots[i];
    return view;
}

static void fit_multinomial(const Fit *fit)
{
    View view = without_code_numbers(fit);
    Counts counts = count_classes(fit, encoder_fit(fit->arena, &view, ENCODE_NONNEGATIVE));
    double alpha = recipe_number(fit->recipe, "alpha");
    double *totals = NEW_ZEROED(fit->arena, double, counts.n_classes);

    for (int j = 0; j < counts.design.width; j++)
        for (size_t k = 0; k < counts.n_classes && is_seen(&counts, j); k++)
            totals[k] += counts.sums[j * counts.n_classes + k] + alpha;
    for (int j = 0; j < counts.design.width; j++) {
        check_cancel();
        for (size_t k = 0; k < counts.n_classes && is_seen(&counts, j); k++)
            if (counts.class_weights[k] > 0)
                add_to_class(
                    &counts, j, k,
                    stable_log((counts.sums[j * counts.n_classes + k] + alpha) / totals[k]), 0);
    }
    linear_write(&counts.linear, counts.label, fit->out);
}

static void fit_gaussian(const Fit *fit)
{
    Counts counts = count_classes(fit, encoder_fit(fit->arena, fit->view, ENCODE_STANDARDIZED));
    size_t n_numbers = counts.design.n_numbers, n_classes = counts.n_classes;
    double *means = NEW(fit->arena, double, n_numbers *n_classes);
    double smoothing = recipe_number(fit->recipe, "var_smoothing");

    for (size_t i = 0; i < n_numbers * n_classes; i++)
        means[i] = counts.sums[i] / MAX(counts.class_weights[i % n_classes], 1e-30);

    const double *squares = sum_by_class(fit, &counts, means);

    counts.linear.means = NEW(fit->arena, float, n_numbers *n_classes);
    counts.linear.precisions = NEW(fit->arena, float, n_numbers *n_classes);
    for (size_t j = 0; j < n_numbers; j++) {
        for (size_t k = 0; k < n_classes; k++) {
            double weight = counts.class_weights[k];
            double variance = weight > 0 ? squares[j * n_classes + k] / weight + smoothing : 1;

            counts.linear.means[k * n_numbers + j] = (float)means[j * n_classes + k];
            counts.linear.precisions[k * n_numbers + j] =
                weight > 0 ? (float)(1 / variance) : 1e12f;
            add_to_class(&counts, 0, k, 0, -stable_log(variance) / 2);
        }
    }
    add_coin_flips(&counts, (int)n_numbers, 1);
    linear_write(&counts.linear, counts.label, fit->out);
}

const Learner bernoulli_nb = {
    "bernoulli_nb",
    (const Parameter[]){ALPHA_PARAMETER,
                        {"binarize", PARAMETER_REAL, "median", -1e30, 1e30, "median",
                         "A number above this counts as present."},
                        COMMON_PARAMETERS},
    .tasks = TASKS_CLASSIFICATION,
    .fit = fit_bernoulli,
};

const Learner multinomial_nb = {
    "multinomial_nb",
    (const Parameter[]){ALPHA_PARAMETER, COMMON_PARAMETERS},
    .tasks = TASKS_CLASSIFICATION,
    .fit = fit_multinomial,
};

const Learner gaussian_nb = {
    "gaussian_nb",
    (const Parameter[]){{"var_smoothing", PARAMETER_REAL, "0.001", 1e-12, 1e6, nullptr,
                         "The share of a number's overall variance that is added to each class's.",
                         "log_range(0.00001, 1)"},
                        COMMON_PARAMETERS},
    .tasks = TASKS_CLASSIFICATION,
    .fit = fit_gaussian,
};
