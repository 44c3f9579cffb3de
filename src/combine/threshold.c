#include "combine/threshold.h"

#include <stdlib.h>

#include "base/maths.h"
#include "combine/cross_fit.h"
#include "combine/fit.h"
#include "combine/recipe.h"

enum { STEPS_EACH_WAY = 40, N_STEPS = 2 * STEPS_EACH_WAY + 1, MAX_TUNING_NUMBERS = 400000 };

bool metric_has_threshold(Metric metric)
{
    return metric <= METRIC_BALANCED_ACCURACY || metric == METRIC_F1;
}

/* With two classes, a threshold is given as this class's. */
static int named_class(const Label *label)
{
    return label->positive >= 0 ? label->positive : 1;
}

/*
 * Many free thresholds would fit noise, so all move along one line: step 0 is equal thresholds,
 * and the last makes them the classes' shares to the power 1.25, or odds of 150 if that is more.
 */
static void thresholds_at(const double *log_shares, int n_classes, int step, double *thresholds)
{
    double gap = log_shares[0] - log_shares[1];

    for (int k = 0; k < n_classes; k++)
        thresholds[k] = (n_classes > 2 ? 1.25 * log_shares[k] : k * MAX(5, 1.25 * fabs(gap))) *
                        step / STEPS_EACH_WAY;
    softmax(thresholds, n_classes);
    for (int k = 0; k < n_classes; k++)
        thresholds[k] = MAX(strtod(FORMAT("%.4g", thresholds[k]), nullptr), 1e-12);
}

const double *thresholds_tune(Arena *arena, Metric metric, const Outcomes *all)
{
    Label label = *all->label;
    Outcomes outcomes = *all;
    int n_classes = label.n_classes, best = STEPS_EACH_WAY;
    double *thresholds = NEW(arena, double, n_classes);
    double *log_shares = NEW_ZEROED(arena, double, n_classes), losses[N_STEPS];

    outcomes.label = &label;
    outcomes.n_rows = MIN(all->n_rows, MAX_TUNING_NUMBERS / n_classes);
    label.thresholds = thresholds;
    for (int i = 0; i < all->n_rows; i++)
        log_shares[(int)all->truths[i]] += all->weights[i];
    for (int k = 0; k < n_classes; k++)
        log_shares[k] = stable_log((log_shares[k] + 1) / (all->n_rows + n_classes));
    for (int i = 0; i < N_STEPS; i++) {
        thresholds_at(log_shares, n_classes, i - STEPS_EACH_WAY, thresholds);
        losses[i] = metric_loss(arena, metric, &outcomes);
    }

    /* A step is judged with its neighbours, and must win by more than a few rows. */
    double least = losses[best] - 0.1 / sqrt(outcomes.n_rows);

    for (int i = 1; i < N_STEPS - 1; i++) {
        double loss = (losses[i - 1] + 2 * losses[i] + losses[i + 1]) / 4;

        best = loss < least ? i : best;
        least = MIN(least, loss);
    }
    thresholds_at(log_shares, n_classes, best - STEPS_EACH_WAY, thresholds);
    if (n_classes == 2)
        thresholds[!named_class(&label)] = 1 - thresholds[named_class(&label)];
    return best == STEPS_EACH_WAY ? nullptr : thresholds;
}

void report_findings(const Fit *fit, Recipe *member, Metric metric, const double *thresholds)
{
    Arena *arena = fit->findings->arena;
    const Label *label = view_label(fit->view);
    Recipe *recipe = recipe_new(arena, &threshold);

    recipe->members[recipe->n_members++] = member;
    recipe_setting(recipe, "metric")->word = metric_names[metric];
    if (thresholds && label->n_classes <= MAX_MEMBERS)
        *recipe_setting(recipe, "at") =
            label->n_classes == 2
                ? (Setting){.n_items = 1, .items = thresholds + named_class(label)}
                : (Setting){.n_items = label->n_classes, .items = thresholds};
    fit->findings->recipe = recipe_print(arena, thresholds ? recipe : member, true);
    fit->findings->thresholds = thresholds;
}

static void resolve_threshold(Recipe *recipe, const Shape *shape)
{
    const Setting *at = recipe_setting(recipe, "at");
    int n_classes = shape->label->n_classes;

    resolve_members(recipe, shape);
    if (!at->word && at->n_items != n_classes && !(n_classes == 2 && at->n_items == 1))
        fail(ERROR_ARGUMENT, "the label has %d classes, but at has %d thresholds", n_classes,
             at->n_items);
}

static const double *given_thresholds(Arena *arena, const Setting *at, const Label *label)
{
    double *thresholds = NEW(arena, double, label->n_classes);

    for (int k = 0; k < label->n_classes; k++)
        thresholds[k] = at->n_items > 1           ? at->items[k]
                        : k == named_class(label) ? at->items[0]
                                                  : MAX(1 - at->items[0], 1e-12);
    return thresholds;
}

static void fit_threshold(const Fit *fit)
{
    const Recipe *recipe = fit->recipe;
    const Label *label = view_label(fit->view);
    Findings *findings = fit->findings;
    Fit member = *fit;

    member.recipe = recipe->members[0];
    if (!recipe_is(recipe, "at", "auto")) {
        member.findings = nullptr;
        fit_recipe(&member);
        findings->thresholds =
            given_thresholds(findings->arena, recipe_setting(recipe, "at"), label);
        return;
    }

    Splits splits = split_folds(fit->arena, fit->view, recipe_int(recipe, "folds"), fit->seed);

    require_splits(splits, fit->view, "threshold");

    CrossFit result = cross_fit(fit, recipe->members, 1, splits, KEEP_REFIT_OR_BAG);
    View validated = splits_validated(fit->arena, fit->view, splits);
    Outcomes outcomes = outcomes_of_view(fit->arena, &validated, result.predictions[0]);
    Metric metric = recipe_metric(recipe, label);

    put_and_release(fit->out, result.models);
    report_findings(fit, recipe->members[0], metric,
                    thresholds_tune(findings->arena, metric, &outcomes));
}

static const Parameter parameters[] = {
    {"at", PARAMETER_REALS, "auto", 1e-12, 1, "auto",
     "The positive class's threshold, or one for each class. Auto tunes them."},
    {"metric", PARAMETER_WORD, "f1", .words = "accuracy, error_rate, balanced_accuracy, f1",
     "What the thresholds are tuned for."},
    FOLDS_PARAMETER("5"),
    COMMON_PARAMETERS,
};

const Learner threshold = {
    "threshold",
    parameters,
    .tasks = TASKS_CLASSIFICATION,
    .max_members = 1,
    .is_outermost_only = true,
    .resolve = resolve_threshold,
    .fit = fit_threshold,
};
