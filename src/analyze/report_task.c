#include "analyze/report_task.h"

#include "base/pool.h"
#include "base/sort.h"

const char *const metric_titles[N_METRICS] = {
    [METRIC_ACCURACY] = "Accuracy",
    [METRIC_ERROR_RATE] = "Error rate",
    [METRIC_BALANCED_ACCURACY] = "Balanced accuracy",
    [METRIC_PRECISION] = "Precision",
    [METRIC_RECALL] = "Recall",
    [METRIC_F1] = "F1",
    [METRIC_ROC_AUC] = "ROC&nbsp;AUC",
    [METRIC_AVERAGE_PRECISION] = "Average precision",
    [METRIC_LOG_LOSS] = "Log&nbsp;loss",
    [METRIC_BRIER] = "Brier score",
    [METRIC_RMSE] = "RMSE",
    [METRIC_MAE] = "MAE",
    [METRIC_R2] = "R&sup2;",
};

void put_figure(Bytes *page, Metric metric, double score, const char *meaning, const char *class)
{
    put_text(page, "<div>%s<b id=\"%s\">%s</b><small>%s", metric_titles[metric],
             metric_names[metric], AS_SCORE(metric, score), meaning);
    if (class)
        html_name(page, class);
    put_text(page, "</small></div>\n");
}

int cut_into_tenths(Arena *arena, const Outcomes *outcomes,
                    Guess (*guess_of)(const Outcomes *outcomes, int row, int k), int k,
                    Tenth tenths[N_TENTHS])
{
    uint64_t *keys = NEW(arena, uint64_t, outcomes->n_rows);
    double total = 0, passed = 0;
    int count = 1;

    for (int row = 0; row < outcomes->n_rows; row++) {
        check_cancel();
        keys[row] = key_of_double(guess_of(outcomes, row, k).predicted);
        total += outcomes->weights[row];
    }

    int *order = sort_order(arena, keys, outcomes->n_rows);

    memset(tenths, 0, N_TENTHS * sizeof *tenths);
    for (int i = 0; i < outcomes->n_rows; i++) {
        Guess guess = guess_of(outcomes, order[i], k);
        double weight = outcomes->weights[order[i]], error = guess.predicted - guess.actual;

        check_cancel();
        if (i > 0 && keys[i] != keys[i - 1] && count < N_TENTHS &&
            tenths[count - 1].weight * (N_TENTHS - count + 1) >= total - passed)
            passed += tenths[count++ - 1].weight;

        Tenth *tenth = &tenths[count - 1];

        tenth->weight += weight;
        tenth->predicted += weight * guess.predicted;
        tenth->actual += weight * guess.actual;
        tenth->squared_error += weight * error * error;
    }
    for (Tenth *t = tenths; t < tenths + count; t++)
        *t = (Tenth){t->weight / total, t->predicted / t->weight, t->actual / t->weight,
                     t->squared_error / t->weight};
    arena_release(arena, keys);
    arena_release(arena, order);
    return count;
}

void plot_tenths(Bytes *page, Axis x, Axis y, const Tenth *tenths, int count)
{
    Chart chart = chart_start(page, x, y);

    chart_guide(&chart, x.low, x.low, x.high, x.high);
    chart_start_line(&chart, 0);
    for (int i = 0; i < count; i++)
        chart_add_point(&chart, tenths[i].predicted, tenths[i].actual);
    chart_end_line(&chart);
    for (int i = 0; i < count; i++)
        chart_dot(&chart, tenths[i].predicted, tenths[i].actual, 1);
    chart_end(&chart);
}
