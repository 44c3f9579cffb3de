/* Metrics, as scikit-learn defines them. One that is undefined is NaN. */
#pragma once

#include "data/dataset.h"

/* Models store their members' scores in this order. */
typedef enum {
    METRIC_ACCURACY,
    METRIC_ERROR_RATE,
    METRIC_BALANCED_ACCURACY,
    METRIC_PRECISION,
    METRIC_RECALL,
    METRIC_F1,
    METRIC_ROC_AUC,
    METRIC_AVERAGE_PRECISION,
    METRIC_LOG_LOSS,
    METRIC_BRIER,
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_R2,
    N_METRICS,
} Metric;

extern const char *const metric_names[N_METRICS];

/* Predictions beside the truth. */
typedef struct Outcomes {
    const Label *label;
    int n_rows;
    const double *predictions; /* row by row */
    const double *truths;      /* values, or classes, with n_classes for one unknown to the model */
    const double *weights;
} Outcomes;

/* `predictions` has an entry for each row of the data set, as a model gives it. */
Outcomes outcomes_of_view(Arena *arena, const View *view, const double *predictions);

/* NULL names the task's default. Fails for an unknown name, or one of the other task. */
Metric metric_named(const char *name, const Label *label);

bool metric_applies(Metric metric, const Label *label);
bool metric_is_by_class(Metric metric);

/* Whether less is better. */
static inline bool metric_is_loss(Metric metric)
{
    return metric == METRIC_ERROR_RATE || (metric >= METRIC_LOG_LOSS && metric <= METRIC_MAE);
}

/* A metric by class gives the positive class's value, or else the mean over classes. */
double metric_score(Arena *arena, Metric metric, const Outcomes *outcomes);

/* Fills in a value for each class. */
void metric_by_class(Arena *arena, Metric metric, const Outcomes *outcomes, double *values);

/* For comparing models on the same rows: less is better, and an undefined score is zero. */
double metric_loss(Arena *arena, Metric metric, const Outcomes *outcomes);

/* The same from a view. Losses of probabilities take the class weights, as training does. */
double validation_loss(Arena *parent, Metric metric, const View *view, const double *predictions);

/* A metric of predicted classes is too coarse to choose by, and R squared follows RMSE. */
static inline Metric metric_for_choosing(Metric metric)
{
    return metric <= METRIC_F1 ? METRIC_LOG_LOSS : metric == METRIC_R2 ? METRIC_RMSE : metric;
}
