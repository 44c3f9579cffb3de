/* What a report says of a regression. */
#include "analyze/report_task.h"

#include "base/pool.h"
#include "base/sort.h"

enum { GRID = 44, HISTOGRAM_BINS = 31, OUTLIER_DIVISOR = 400 };

typedef enum { OF_TRUTHS, OF_PREDICTIONS, OF_RESIDUALS } Quantity;

static double quantity_of(const Outcomes *outcomes, int row, Quantity quantity)
{
    return quantity == OF_TRUTHS        ? outcomes->truths[row]
           : quantity == OF_PREDICTIONS ? outcomes->predictions[row]
                                        : outcomes->truths[row] - outcomes->predictions[row];
}

/* Leaves out the farthest values, which would squeeze the rest into a corner. */
static Axis axis_of(Arena *arena, const Outcomes *outcomes, Quantity quantity, const char *title)
{
    int count = outcomes->n_rows, n_outliers = count / OUTLIER_DIVISOR;
    uint64_t *keys = NEW(arena, uint64_t, count);

    for (int row = 0; row < count; row++)
        keys[row] = key_of_double(quantity_of(outcomes, row, quantity));

    int *order = sort_order(arena, keys, count);
    Axis axis = axis_between(title, quantity_of(outcomes, order[n_outliers], quantity),
                             quantity_of(outcomes, order[count - 1 - n_outliers], quantity));

    arena_release(arena, keys);
    arena_release(arena, order);
    return axis;
}

static int cell_of(const Axis *axis, double value, int n_cells)
{
    return MIN((int)(axis_place(axis, value) * n_cells), n_cells - 1);
}

static double value_at(const Axis *axis, double place)
{
    return axis->low + place * (axis->high - axis->low);
}

static const char *unit_of(const Label *label)
{
    bool is_time = label->notation == NOTATION_DURATION || label->notation == NOTATION_INSTANT;

    return is_time ? " seconds" : "";
}

static void put_verdict(Bytes *page, const Outcomes *outcomes)
{
    double r2 = metric_score(page->arena, METRIC_R2, outcomes);

    put_text(page, "The model's predictions are off by <b>%s%s</b> on average.",
             AS_NUMBER(metric_score(page->arena, METRIC_MAE, outcomes)), unit_of(outcomes->label));
    if (r2 > 0)
        put_text(page, " It explains <b>%s</b> of the variation between rows.", AS_PERCENT(r2));
    else if (!isnan(r2))
        put_text(page, " It does no better than always answering the average of these rows.");
}

static void put_figures(Bytes *page, const Outcomes *outcomes)
{
    put_figure(page, METRIC_MAE, metric_score(page->arena, METRIC_MAE, outcomes),
               "the average size of an error", nullptr);
    put_figure(page, METRIC_RMSE, metric_score(page->arena, METRIC_RMSE, outcomes),
               "likewise, but large errors count for more", nullptr);
    put_figure(page, METRIC_R2, metric_score(page->arena, METRIC_R2, outcomes),
               "0 is guessing the average, 1 is perfect", nullptr);
}

/* A dot for each cell of a grid that has rows, so that the page's size is bounded. */
static void put_scatter(Bytes *page, const Outcomes *outcomes)
{
    Axis x = axis_of(page->arena, outcomes, OF_PREDICTIONS, "Predicted");
    Axis y = axis_of(page->arena, outcomes, OF_TRUTHS, "Actual");
    double *cells = NEW_ZEROED(page->arena, double, (size_t)GRID *GRID), heaviest = 0;

    x.low = y.low = MIN(x.low, y.low);
    x.high = y.high = MAX(x.high, y.high);
    for (int row = 0; row < outcomes->n_rows; row++) {
        double *cell = &cells[cell_of(&y, outcomes->truths[row], GRID) * GRID +
                              cell_of(&x, outcomes->predictions[row], GRID)];

        check_cancel();
        *cell += outcomes->weights[row];
        heaviest = MAX(heaviest, *cell);
    }

    Chart chart = chart_start(page, x, y);

    for (int up = 0; up < GRID; up++)
        for (int across = 0; across < GRID; across++)
            if (cells[up * GRID + across] > 0)
                chart_dot(&chart, value_at(&x, (across + 0.5) / GRID),
                          value_at(&y, (up + 0.5) / GRID),
                          0.1 + 0.9 * sqrt(cells[up * GRID + across] / heaviest));
    chart_guide(&chart, x.low, y.low, x.high, y.high);
    chart_end(&chart);
}

static void put_residuals(Bytes *page, const Outcomes *outcomes)
{
    Axis x = axis_of(page->arena, outcomes, OF_RESIDUALS, "Actual less predicted");
    Axis y = axis_of_shares("Share of rows");
    double bins[HISTOGRAM_BINS] = {}, total = 0, heaviest = 0;

    x.high = MAX(-x.low, x.high);
    x.low = -x.high;
    for (int row = 0; row < outcomes->n_rows; row++) {
        double *bin = &bins[cell_of(&x, quantity_of(outcomes, row, OF_RESIDUALS), HISTOGRAM_BINS)];

        check_cancel();
        *bin += outcomes->weights[row];
        total += outcomes->weights[row];
        heaviest = MAX(heaviest, *bin);
    }
    y.high = 1.05 * heaviest / total;

    Chart chart = chart_start(page, x, y);

    for (int i = 0; i < HISTOGRAM_BINS; i++)
        chart_column(&chart, value_at(&x, (double)i / HISTOGRAM_BINS),
                     value_at(&x, (i + 1.0) / HISTOGRAM_BINS), bins[i] / total);
    chart_guide(&chart, 0, 0, 0, y.high);
    chart_end(&chart);
}

static Guess guess_value(const Outcomes *outcomes, int row, int k)
{
    return (Guess){outcomes->predictions[row], outcomes->truths[row]};
}

static void put_calibration(Bytes *page, const Outcomes *outcomes)
{
    Tenth tenths[N_TENTHS];
    int count = cut_into_tenths(page->arena, outcomes, guess_value, 0, tenths);
    double low = tenths[0].predicted, high = tenths[count - 1].predicted;

    for (int i = 0; i < count; i++) {
        low = MIN(low, tenths[i].actual);
        high = MAX(high, tenths[i].actual);
    }

    double margin = (high - low) / 20;

    plot_tenths(page, axis_between("Mean prediction", low - margin, high + margin),
                axis_between("Mean actual value", low - margin, high + margin), tenths, count);
}

static void put_charts(Bytes *page, const Outcomes *outcomes)
{
    html_start_card(page, "fit", "third", "Actual against predicted",
                    "Darker dots hold more rows. Nearer the dashed line is better.");
    put_scatter(page, outcomes);
    html_end_card(page);
    html_start_card(page, "residuals", "third", "Residuals",
                    "How far off the predictions are. Narrow and centred is better.");
    put_residuals(page, outcomes);
    html_end_card(page);
    html_start_card(page, "calibration", "third", "Calibration",
                    "On the dashed line, the predictions are right on average.");
    put_calibration(page, outcomes);
    html_end_card(page);
}

static void put_errors(Bytes *page, const Outcomes *outcomes, const char *style)
{
    Tenth tenths[N_TENTHS];
    int count = cut_into_tenths(page->arena, outcomes, guess_value, 0, tenths);
    double worst = 0;

    for (int i = 0; i < count; i++)
        worst = MAX(worst, tenths[i].squared_error);
    html_start_card(page, "errors", style, "Where the errors are",
                    "The rows in equal groups, from the lowest predictions to the highest.");
    put_text(page, "<table class=\"list\"><thead><tr><th>Mean prediction</th><th>Mean actual</th>"
                   "<th></th><th>RMSE</th></tr></thead><tbody>\n");
    for (const Tenth *t = tenths; t < tenths + count; t++) {
        put_text(page, "<tr><th>%s</th><td>%s</td>", AS_NUMBER(t->predicted), AS_NUMBER(t->actual));
        bar_cell(page, sqrt(t->squared_error / worst), 0, colours[0]);
        put_text(page, "<td>%s</td></tr>\n", AS_NUMBER(sqrt(t->squared_error)));
    }
    put_text(page, "</tbody></table>");
    html_end_card(page);
}

const TaskReport report_of_values = {put_verdict, put_figures, put_charts, put_errors};
