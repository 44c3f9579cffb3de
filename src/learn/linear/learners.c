/* Logistic regression, ridge and the linear SVM: one solver, three losses. */
#include "learn/linear/solver.h"
#include "model/linear.h"

/* Keeps the bias of a class with no rows finite. */
static constexpr float BIAS_PENALTY = 1e-4f;

/* `tol` bounds a gradient in scikit-learn. The objective's share that it stands for is far less. */
static constexpr double OBJECTIVE_SHARE_OF_TOL = 0.01;

#define C_PARAMETER                                                                                \
    {"C",                                                                                          \
     PARAMETER_REAL,                                                                               \
     "1",                                                                                          \
     1e-9,                                                                                         \
     1e12,                                                                                         \
     nullptr,                                                                                      \
     "The inverse of the penalty's strength.",                                                     \
     "log_range(0.001, 100)"}

/* clang-format off */
#define LINEAR_PARAMETERS \
    {"penalty", PARAMETER_WORD, "l2", .words = "l2, l1, elasticnet, none", \
     "The kind of penalty on the weights."}, \
    {"l1_ratio", PARAMETER_REAL, "none", 0, 1, "none", \
     "The L1 share of an elastic net, which giving it selects; else 0.5.", "any(none, none, 0.5, 1)"}, \
    {"max_iter", PARAMETER_INTEGER, "300", 1, 1e7, nullptr, "The most solver steps."}, \
    {"tol", PARAMETER_REAL, "0.0001", 0, 1, nullptr, "How near the optimum the solver must get."}, \
    SCALE_PARAMETER, COMMON_PARAMETERS
/* clang-format on */

static double l1_share(const Recipe *recipe)
{
    return recipe_is(recipe, "penalty", "l1")           ? 1
           : !recipe_is(recipe, "l1_ratio", "none")     ? recipe_number(recipe, "l1_ratio")
           : recipe_is(recipe, "penalty", "elasticnet") ? 0.5
                                                        : 0;
}

/* The solver always sees standardized numbers, so `scale=false` only changes their penalties. */
static void set_penalties(const Fit *fit, const Encoder *encoder, double strength, Moments label,
                          LinearProblem *problem)
{
    int width = encoder_width(encoder);
    float *l2 = NEW(fit->arena, float, width + 1), *l1 = NEW_ZEROED(fit->arena, float, width + 1);
    double share = l1_share(fit->recipe);
    bool is_scaled = recipe_flag(fit->recipe, "scale");

    strength = recipe_is(fit->recipe, "penalty", "none") ? 0 : strength;
    for (int j = 0; j < width; j++) {
        double unit = j < encoder->n_numbers && !is_scaled ? encoder->numbers[j].scale : 1;

        l2[j] = (float)MIN(strength * (1 - share) * unit * unit, 1e20);
        l1[j] = (float)MIN(strength * share * unit / label.deviation, 1e20);
    }
    l2[width] = view_label(fit->view)->n_classes > 0 ? BIAS_PENALTY : 0;
    problem->l2 = l2;
    problem->l1 = share * strength > 0 ? l1 : nullptr;
}

static void fit_linear(const Fit *fit, LossKind kind, double strength, double epsilon)
{
    const Label *label = view_label(fit->view);
    Moments moments = view_label_moments(fit->view);
    Encoder encoder = encoder_fit(fit->arena, fit->view, ENCODE_STANDARDIZED);
    Design design = design_build(fit->arena, &encoder, fit->view);
    LinearProblem problem = {&design, loss_of_view(fit->arena, fit->view, kind, moments)};
    Linear linear = linear_new(fit->arena, &encoder, label);
    float *weights = NEW_ZEROED(fit->arena, float, linear_n_weights(&problem));

    problem.loss.epsilon = (float)epsilon;
    problem.max_iterations = recipe_int(fit->recipe, "max_iter");
    problem.tolerance = recipe_number(fit->recipe, "tol") * OBJECTIVE_SHARE_OF_TOL;
    set_penalties(fit, &encoder, strength, moments, &problem);
    linear_solve(fit->arena, &problem, weights);
    linear_add(&linear, label, weights, moments);
    linear_write(&linear, label, fit->out);
}

static void fit_logistic_regression(const Fit *fit)
{
    fit_linear(fit, LOSS_LOG, 1 / recipe_number(fit->recipe, "C"), 0);
}

static void fit_ridge(const Fit *fit)
{
    fit_linear(fit, LOSS_SQUARED, recipe_number(fit->recipe, "alpha"), 0);
}

static void fit_linear_svm(const Fit *fit)
{
    double strength = 0.5 / recipe_number(fit->recipe, "C");

    if (view_label(fit->view)->n_classes > 0)
        fit_linear(fit, LOSS_SQUARED_HINGE, strength, 0);
    else
        fit_linear(fit, LOSS_SQUARED, strength, recipe_number(fit->recipe, "epsilon"));
}

const Learner logistic_regression = {
    "logistic_regression",
    (const Parameter[]){C_PARAMETER, LINEAR_PARAMETERS},
    .tasks = TASKS_CLASSIFICATION,
    .fit = fit_logistic_regression,
};

const Learner ridge = {
    "ridge",
    (const Parameter[]){{"alpha", PARAMETER_REAL, "1", 0, 1e12, nullptr, "The penalty's strength.",
                         "log_range(0.01, 1000)"},
                        LINEAR_PARAMETERS},
    .gives_margins = true,
    .fit = fit_ridge,
};

const Learner linear_svm = {
    "linear_svm",
    (const Parameter[]){C_PARAMETER,
                        {"epsilon", PARAMETER_REAL, "0", 0, 100, nullptr,
                         "For regression: the error that is free, in deviations of the label."},
                        LINEAR_PARAMETERS},
    .gives_margins = true,
    .fit = fit_linear_svm,
};
