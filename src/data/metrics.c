#include "data/metrics.h"

#include <strings.h>

#include "base/maths.h"
#include "base/pool.h"
#include "base/sort.h"
#include "base/syntax.h"

static constexpr double LEAST_PROBABILITY = 1e-15;

const char *const metric_names[N_METRICS] = {
    "accuracy", "error_rate",        "balanced_accuracy", "precision", "recall", "f1",
    "roc_auc",  "average_precision", "log_loss",          "brier",     "rmse",   "mae",
    "r2",
};

/* Weights of the rows that are of a class, that were predicted as it, and both. */
typedef struct Tally {
    double actual, predicted, correct;
} Tally;

bool metric_applies(Metric metric, const Label *label)
{
    return (metric < METRIC_RMSE) == (label->n_classes > 0);
}

bool metric_is_by_class(Metric metric)
{
    return metric >= METRIC_PRECISION && metric <= METRIC_AVERAGE_PRECISION;
}

Metric metric_named(const char *name, const Label *label)
{
    char choices[ERROR_TEXT_SIZE] = "";

    if (!name)
        return label->n_classes > 0 ? METRIC_LOG_LOSS : METRIC_RMSE;
    for (Metric metric = 0; metric < N_METRICS; metric++) {
        if (!metric_applies(metric, label))
            continue;
        if (strcasecmp(name, metric_names[metric]) == 0)
            return metric;
        format_into(choices, "%s%s%s", FORMAT("%s", choices), *choices ? ", " : "",
                    metric_names[metric]);
    }
    fail_with(ERROR_ARGUMENT, nullptr, FORMAT("Use one of %s.", choices),
              "\"%s\" is not a metric for %s", name,
              label->n_classes > 0 ? "classification" : "regression");
}

Outcomes outcomes_of_view(Arena *arena, const View *view, const double *predictions)
{
    const Dataset *data = view->data;
    const Label *label = view_label(view);
    size_t width = label_n_outputs(label);
    double *gathered = NEW(arena, double, view->n_rows *width);
    double *truths = NEW(arena, double, view->n_rows), *weights = NEW(arena, double, view->n_rows);

    for (int i = 0; i < view->n_rows; i++) {
        int row = view->rows[i];

        for (size_t k = 0; k < width; k++)
            gathered[i * width + k] = label_restore(label, predictions[row * width + k]);
        truths[i] = data->classes ? data->classes[row] : label_restore(label, data->values[row]);
        weights[i] = data->report_weights[row];
    }
    return (Outcomes){label, view->n_rows, gathered, truths, weights};
}

static const double *prediction_of(const Outcomes *outcomes, int row)
{
    return outcomes->predictions + (size_t)row * label_n_outputs(outcomes->label);
}

static void tally_classes(const Outcomes *outcomes, Tally *tallies)
{
    int n_classes = outcomes->label->n_classes;

    memset(tallies, 0, (n_classes + 1) * sizeof *tallies);
    for (int row = 0; row < outcomes->n_rows; row++) {
        int actual = (int)outcomes->truths[row];
        int predicted = label_decide(outcomes->label, prediction_of(outcomes, row));

        tallies[actual].actual += outcomes->weights[row];
        tallies[predicted].predicted += outcomes->weights[row];
        tallies[actual].correct += actual == predicted ? outcomes->weights[row] : 0;
    }
}

static double score_of_tally(Metric metric, Tally tally)
{
    double divisor = metric == METRIC_PRECISION ? tally.predicted
                     : metric == METRIC_RECALL  ? tally.actual
                                                : (tally.actual + tally.predicted) / 2;

    return divisor > 0 ? tally.correct / divisor : tally.actual + tally.predicted > 0 ? 0 : NAN;
}

/* Lowers the threshold through each distinct probability, so that ties move together. */
static double score_ranking(Arena *arena, Metric metric, const Outcomes *outcomes, int k)
{
    uint64_t *keys = NEW(arena, uint64_t, outcomes->n_rows);
    double positives = 0, negatives = 0, area = 0;

    for (int row = 0; row < outcomes->n_rows; row++)
        keys[row] = ~key_of_double(prediction_of(outcomes, row)[k]);

    int *order = sort_order(arena, keys, outcomes->n_rows);

    for (int i = 0; i < outcomes->n_rows;) {
        double tied[2] = {0, 0};

        for (uint64_t key = keys[i]; i < outcomes->n_rows && keys[i] == key; i++)
            tied[outcomes->truths[order[i]] == k] += outcomes->weights[order[i]];
        positives += tied[1];
        negatives += tied[0];
        area += metric == METRIC_ROC_AUC ? tied[0] * (positives - tied[1] / 2)
                                         : tied[1] * positives / (positives + negatives);
    }
    arena_release(arena, keys);
    arena_release(arena, order);
    return area / (metric == METRIC_ROC_AUC ? positives * negatives : positives);
}

void metric_by_class(Arena *arena, Metric metric, const Outcomes *outcomes, double *values)
{
    Tally tallies[MAX_CLASSES + 1];

    if (metric <= METRIC_F1)
        tally_classes(outcomes, tallies);
    for (int k = 0; k < outcomes->label->n_classes; k++)
        values[k] = metric <= METRIC_F1 ? score_of_tally(metric, tallies[k])
                                        : score_ranking(arena, metric, outcomes, k);
}

static double score_over_classes(Arena *arena, Metric metric, const Outcomes *outcomes)
{
    int n_classes = outcomes->label->n_classes, positive = outcomes->label->positive;
    double values[MAX_CLASSES + 1];
    Tally tallies[MAX_CLASSES + 1];

    if (metric > METRIC_F1) {
        if (positive >= 0)
            return score_ranking(arena, metric, outcomes, positive);
        metric_by_class(arena, metric, outcomes, values);
        return mean_of_defined(values, n_classes);
    }
    tally_classes(outcomes, tallies);
    for (int k = 0; k <= n_classes; k++)
        values[k] = metric == METRIC_BALANCED_ACCURACY ? tallies[k].correct / tallies[k].actual
                                                       : score_of_tally(metric, tallies[k]);
    return positive >= 0 && metric != METRIC_BALANCED_ACCURACY
               ? values[positive]
               : mean_of_defined(values, n_classes + 1);
}

static double score_of_row(Metric metric, const double *prediction, double truth,
                           const Label *label)
{
    int n_classes = label->n_classes;
    double squares = truth == n_classes;

    switch (metric) {
    case METRIC_ACCURACY:
        return label_decide(label, prediction) == truth;
    case METRIC_ERROR_RATE:
        return label_decide(label, prediction) != truth;
    case METRIC_LOG_LOSS:
        return -stable_log(MAX(truth < n_classes ? prediction[(int)truth] : 0, LEAST_PROBABILITY));
    case METRIC_BRIER:
        for (int k = 0; k < n_classes; k++)
            squares += (prediction[k] - (k == truth)) * (prediction[k] - (k == truth));
        return n_classes == 2 ? squares / 2 : squares;
    case METRIC_MAE:
        return fabs(*prediction - truth);
    default:
        return (*prediction - truth) * (*prediction - truth);
    }
}

static double variance_of_truths(const Outcomes *outcomes, double total_weight)
{
    double origin = outcomes->truths[0], mean = 0, squares = 0;

    for (int row = 0; row < outcomes->n_rows; row++)
        mean += outcomes->weights[row] * (outcomes->truths[row] - origin) / total_weight;
    for (int row = 0; row < outcomes->n_rows; row++) {
        double gap = outcomes->truths[row] - origin - mean;

        squares += outcomes->weights[row] * gap * gap;
    }
    return squares > 0 ? squares / total_weight : NAN;
}

double metric_score(Arena *arena, Metric metric, const Outcomes *outcomes)
{
    double sum = 0, total = 0;

    check_cancel();
    if (outcomes->n_rows == 0 || !metric_applies(metric, outcomes->label))
        return NAN;
    if (metric_is_by_class(metric) || metric == METRIC_BALANCED_ACCURACY)
        return score_over_classes(arena, metric, outcomes);
    for (int row = 0; row < outcomes->n_rows; row++) {
        sum += outcomes->weights[row] * score_of_row(metric, prediction_of(outcomes, row),
                                                     outcomes->truths[row], outcomes->label);
        total += outcomes->weights[row];
    }
    return metric == METRIC_RMSE ? sqrt(sum / total)
           : metric == METRIC_R2 ? 1 - sum / total / variance_of_truths(outcomes, total)
                                 : sum / total;
}

double metric_loss(Arena *arena, Metric metric, const Outcomes *outcomes)
{
    double score = metric_score(arena, metric, outcomes);

    return isnan(score) ? 0 : metric_is_loss(metric) ? score : 1 - score;
}

double validation_loss(Arena *parent, Metric metric, const View *view, const double *predictions)
{
    Arena *arena = arena_child(parent);
    Dataset data = *view->data;
    View weighed = *view;

    weighed.data = &data;
    if (metric == METRIC_LOG_LOSS || metric == METRIC_BRIER)
        data.report_weights = data.weights;

    Outcomes outcomes = outcomes_of_view(arena, &weighed, predictions);
    double loss = metric_loss(arena, metric, &outcomes);

    arena_destroy(arena);
    return loss;
}
