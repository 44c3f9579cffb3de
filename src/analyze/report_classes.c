/* What a report says of a classifier. */
#include "analyze/report_task.h"

#include "base/maths.h"
#include "base/pool.h"
#include "base/sort.h"

enum { MAX_MATRIX_CLASSES = 10, MAX_ROOMY_CLASSES = 3, MAX_PLAIN_CLASSES = 6, RECALL_STEPS = 300 };

typedef struct Classes {
    double total, weights[MAX_CLASSES + 1];
    int *order; /* of the model's classes, commonest first */
    int focus;  /* of two: the positive one, or else the rarer; of more: -1 */
    int n_plotted, *plotted;
} Classes;

static const Classes *classes_of(Arena *arena, const Outcomes *outcomes)
{
    const Label *label = outcomes->label;
    Classes *classes = NEW_ZEROED(arena, Classes, 1);
    uint64_t keys[MAX_CLASSES];

    for (int row = 0; row < outcomes->n_rows; row++) {
        classes->weights[(int)outcomes->truths[row]] += outcomes->weights[row];
        classes->total += outcomes->weights[row];
    }
    for (int k = 0; k < label->n_classes; k++)
        keys[k] = ~key_of_double(classes->weights[k]);
    classes->order = sort_order(arena, keys, label->n_classes);
    classes->focus = label->n_classes != 2  ? -1
                     : label->positive >= 0 ? label->positive
                                            : classes->order[1];
    classes->plotted = classes->focus >= 0 ? &classes->focus : classes->order;
    while (classes->n_plotted < (classes->focus >= 0 ? 1 : MIN(label->n_classes, N_COLOURS)) &&
           classes->weights[classes->plotted[classes->n_plotted]] > 0)
        classes->n_plotted++;
    return classes;
}

static const double *probabilities_of(const Outcomes *outcomes, int row)
{
    return outcomes->predictions + (size_t)row * outcomes->label->n_classes;
}

static int class_given(const Outcomes *outcomes, int row)
{
    return label_decide(outcomes->label, probabilities_of(outcomes, row));
}

/* Of class k, or of the class given if k is -1. */
static Guess guess_class(const Outcomes *outcomes, int row, int k)
{
    k = k >= 0 ? k : class_given(outcomes, row);
    return (Guess){probabilities_of(outcomes, row)[k], outcomes->truths[row] == k};
}

/* Accuracy says little of a rare class, and what people do with its scores is work down a list. */
static void put_lift(Bytes *page, const Outcomes *outcomes, const Classes *classes)
{
    Tenth tenths[N_TENTHS];
    int count = cut_into_tenths(page->arena, outcomes, guess_class, classes->focus, tenths);

    if (count == 1 || classes->n_plotted == 0)
        return;
    put_text(page, "</p>\n<p>Of the %s of rows that it rates highest, <b>%s</b> are ",
             AS_PERCENT(tenths[count - 1].weight), AS_PERCENT(tenths[count - 1].actual));
    html_name(page, outcomes->label->classes[classes->focus]);
    put_text(page, ", against %s of all rows.",
             AS_PERCENT(classes->weights[classes->focus] / classes->total));
}

static void put_verdict(Bytes *page, const Outcomes *outcomes)
{
    const Classes *classes = classes_of(page->arena, outcomes);

    put_text(page, "The model is right on <b>%s</b> of the rows. Always answering ",
             AS_PERCENT(metric_score(page->arena, METRIC_ACCURACY, outcomes)));
    html_name(page, outcomes->label->classes[classes->order[0]]);
    put_text(page, " would be right on %s.",
             AS_PERCENT(classes->weights[classes->order[0]] / classes->total));
    if (classes->focus >= 0)
        put_lift(page, outcomes, classes);
}

static void put_figures(Bytes *page, const Outcomes *outcomes)
{
    Arena *arena = page->arena;
    int focus = classes_of(arena, outcomes)->focus;
    Label label = *outcomes->label;
    Outcomes focused = *outcomes;
    const char *name = focus >= 0 ? label.classes[focus] : nullptr;

    label.positive = focus;
    focused.label = &label;
    put_figure(page, METRIC_ACCURACY, metric_score(arena, METRIC_ACCURACY, outcomes),
               "rows given the right class", nullptr);
    put_figure(page, METRIC_PRECISION, metric_score(arena, METRIC_PRECISION, &focused),
               name ? "right when it says " : "mean over the classes", name);
    put_figure(page, METRIC_RECALL, metric_score(arena, METRIC_RECALL, &focused),
               name ? "found, of all that are " : "mean over the classes", name);
    put_figure(page, METRIC_ROC_AUC, metric_score(arena, METRIC_ROC_AUC, &focused),
               "0.5 is chance, 1 is perfect", nullptr);
    put_figure(page, METRIC_LOG_LOSS, metric_score(arena, METRIC_LOG_LOSS, outcomes),
               "lower is better", nullptr);
}

/* Lowers the threshold for class k through each distinct probability. */
static void trace_curve(Chart *chart, const Outcomes *outcomes, const Classes *classes, int k,
                        bool is_roc)
{
    Arena *arena = chart->page->arena;
    uint64_t *keys = NEW(arena, uint64_t, outcomes->n_rows);
    double found = 0, mistaken = 0, plotted_recall = 0;

    for (int row = 0; row < outcomes->n_rows; row++)
        keys[row] = ~key_of_double(probabilities_of(outcomes, row)[k]);

    int *order = sort_order(arena, keys, outcomes->n_rows);

    if (is_roc)
        chart_add_point(chart, 0, 0);
    for (int i = 0; i < outcomes->n_rows; i++) {
        check_cancel();
        *(outcomes->truths[order[i]] == k ? &found : &mistaken) += outcomes->weights[order[i]];
        if (i + 1 < outcomes->n_rows && keys[i + 1] == keys[i])
            continue;

        double recall = found / classes->weights[k];

        /* A precision holds back to the last recall, as in the average precision. */
        if (is_roc) {
            chart_add_point(chart, mistaken / (classes->total - classes->weights[k]), recall);
        } else if (floor(recall * RECALL_STEPS + 1e-6) >
                   floor(plotted_recall * RECALL_STEPS + 1e-6)) {
            chart_add_point(chart, plotted_recall, found / (found + mistaken));
            chart_add_point(chart, recall, found / (found + mistaken));
            plotted_recall = recall;
        }
    }
    arena_release(arena, keys);
    arena_release(arena, order);
}

static void put_curves(Bytes *page, const Outcomes *outcomes, const Classes *classes, Metric metric)
{
    bool is_roc = metric == METRIC_ROC_AUC;
    double scores[MAX_CLASSES], share = classes->weights[classes->plotted[0]] / classes->total;
    Chart chart = chart_start(page, axis_of_shares(is_roc ? "False positive rate" : "Recall"),
                              axis_of_shares(is_roc ? "True positive rate" : "Precision"));

    metric_by_class(page->arena, metric, outcomes, scores);
    if (is_roc || classes->n_plotted == 1)
        chart_guide(&chart, 0, is_roc ? 0 : share, 1, is_roc ? 1 : share);
    for (int i = 0; i < classes->n_plotted && !isnan(scores[classes->plotted[i]]); i++) {
        chart_start_line(&chart, i);
        trace_curve(&chart, outcomes, classes, classes->plotted[i], is_roc);
        chart_end_line(&chart);
    }
    chart_end(&chart);
    put_text(page, "<p class=\"legend\">");
    for (int i = 0; i < classes->n_plotted; i++) {
        put_text(page, "<span><i style=\"background:%s\"></i>", colours[i]);
        html_name(page, outcomes->label->classes[classes->plotted[i]]);
        put_text(page, " <small>&middot; area %s</small></span>",
                 AS_NUMBER(scores[classes->plotted[i]]));
    }
    put_text(page, "</p>");
    if (classes->n_plotted == 0)
        put_text(page, "<p class=\"note\">No row has the class to be found.</p>");
    else if (classes->focus < 0 && outcomes->label->n_classes > N_COLOURS)
        put_text(page, "<p class=\"note\">The %d commonest of %d classes.</p>", classes->n_plotted,
                 outcomes->label->n_classes);
}

static void put_calibration(Bytes *page, const Outcomes *outcomes, int focus)
{
    Tenth tenths[N_TENTHS];
    int count = cut_into_tenths(page->arena, outcomes, guess_class, focus, tenths);
    Axis x =
        axis_of_shares(focus >= 0 ? "Predicted probability" : "Probability of the class given");
    Axis y = axis_of_shares(focus >= 0 ? "Share that had the class" : "Share that were right");
    double gap = 0, highest = 0;

    for (int i = 0; i < count; i++) {
        gap += tenths[i].weight * fabs(tenths[i].predicted - tenths[i].actual);
        highest = MAX(highest, MAX(tenths[i].predicted, tenths[i].actual));
    }
    if (highest > 0 && highest < 0.5) /* or a rare class would be a speck in the corner */
        x.high = y.high = 1.2 * highest;
    plot_tenths(page, x, y, tenths, count);
    put_text(page, "<p class=\"legend\">Off by %.1f percentage points on average</p>", 100 * gap);
}

static void put_charts(Bytes *page, const Outcomes *outcomes)
{
    const Classes *classes = classes_of(page->arena, outcomes);

    html_start_card(page, "roc", "third", "ROC curve",
                    "Cases found against false alarms. Nearer the top left is better.");
    put_curves(page, outcomes, classes, METRIC_ROC_AUC);
    html_end_card(page);
    html_start_card(page, "precision-recall", "third", "Precision and recall",
                    "What finding more cases costs. Nearer the top right is better.");
    put_curves(page, outcomes, classes, METRIC_AVERAGE_PRECISION);
    html_end_card(page);
    html_start_card(page, "calibration", "third", "Calibration",
                    "On the dashed line, a probability means just what it says.");
    put_calibration(page, outcomes, classes->focus);
    html_end_card(page);
}

/* The classes most often confused, in the model's order. All others share one more place. */
typedef struct Confusion {
    int n_shown, shown[MAX_MATRIX_CLASSES];
    double cells[MAX_MATRIX_CLASSES + 1][MAX_MATRIX_CLASSES + 1]; /* actual, then predicted */
    double totals[MAX_MATRIX_CLASSES + 1];
} Confusion;

static int *order_by_mistakes(Arena *arena, const Outcomes *outcomes)
{
    double mistakes[MAX_CLASSES + 1] = {};
    uint64_t keys[MAX_CLASSES];

    for (int row = 0; row < outcomes->n_rows; row++) {
        int actual = (int)outcomes->truths[row], given = class_given(outcomes, row);

        check_cancel();
        if (given != actual) {
            mistakes[actual] += outcomes->weights[row];
            mistakes[given] += outcomes->weights[row];
        }
    }
    for (int k = 0; k < outcomes->label->n_classes; k++)
        keys[k] = ~key_of_double(mistakes[k]);
    return sort_order(arena, keys, outcomes->label->n_classes);
}

static Confusion confusion_of(Arena *arena, const Outcomes *outcomes)
{
    const int *order = order_by_mistakes(arena, outcomes);
    int n_classes = outcomes->label->n_classes, places[MAX_CLASSES + 1];
    bool is_shown[MAX_CLASSES + 1] = {};
    Confusion matrix = {MIN(n_classes, MAX_MATRIX_CLASSES)};

    for (int i = 0; i < matrix.n_shown; i++)
        is_shown[order[i]] = true;
    for (int k = 0, next = 0; k <= n_classes; k++) {
        places[k] = is_shown[k] ? next : matrix.n_shown;
        if (is_shown[k])
            matrix.shown[next++] = k;
    }
    for (int row = 0; row < outcomes->n_rows; row++) {
        int actual = places[(int)outcomes->truths[row]];

        check_cancel();
        matrix.cells[actual][places[class_given(outcomes, row)]] += outcomes->weights[row];
        matrix.totals[actual] += outcomes->weights[row];
    }
    return matrix;
}

static void put_class_heading(Bytes *page, const Label *label, const Confusion *matrix, int place)
{
    const char *name = place < matrix->n_shown ? label->classes[matrix->shown[place]] : "rest";

    put_text(page, "<th title=\"");
    html_text(page, name);
    put_text(page, "\">");
    html_name(page, name);
    put_text(page, "</th>");
}

static void put_confusion(Bytes *page, const Outcomes *outcomes, const char *style)
{
    const Label *label = outcomes->label;
    Confusion matrix = confusion_of(page->arena, outcomes);
    int n_columns = matrix.n_shown + (label->n_classes > matrix.n_shown);
    // NOLINTNEXTLINE(*ArrayBound): a count of classes is not negative
    int n_rows = matrix.n_shown + (matrix.totals[matrix.n_shown] > 0);
    bool is_roomy = n_columns <= MAX_ROOMY_CLASSES;

    html_start_card(page, "confusion", style, "Confusion matrix",
                    "Each actual class, split by what the model predicted. Blue is correct.");
    put_text(page, "<table class=\"matrix %s\"><thead><tr><th>Actual &darr; Predicted &rarr;</th>",
             is_roomy                        ? "roomy"
             : n_columns > MAX_PLAIN_CLASSES ? "dense"
                                             : "");
    for (int given = 0; given < n_columns; given++)
        put_class_heading(page, label, &matrix, given);
    put_text(page, "</tr></thead><tbody>\n");
    for (int actual = 0; actual < n_rows; actual++) {
        put_text(page, "<tr>");
        put_class_heading(page, label, &matrix, actual);
        for (int given = 0; given < n_columns; given++) {
            double weight = matrix.cells[actual][given], share = weight / matrix.totals[actual];
            const char *count = weight == floor(weight) ? AS_COUNT(weight) : AS_NUMBER(weight);

            html_shaded_cell(
                page, actual == matrix.n_shown && given == actual ? 0 : share, given != actual,
                is_roomy ? FORMAT("%s<small>%s</small>", count, AS_PERCENT(share)) : count);
        }
        put_text(page, "</tr>\n");
    }
    put_text(page, "</tbody></table>");
    if (n_columns > matrix.n_shown)
        put_text(page, "<p class=\"note\">The %d most confused of %d classes, and the rest.</p>",
                 matrix.n_shown, label->n_classes);
    html_end_card(page);
}

const TaskReport report_of_classes = {put_verdict, put_figures, put_charts, put_confusion};
