/* The parts of a report that depend on the task. */
#pragma once

#include "analyze/chart.h"
#include "data/metrics.h"

typedef struct TaskReport {
    void (*put_verdict)(Bytes *page, const Outcomes *outcomes); /* opens the summary */
    void (*put_figures)(Bytes *page, const Outcomes *outcomes);
    void (*put_charts)(Bytes *page, const Outcomes *outcomes); /* thirds of the page's width */
    void (*put_errors)(Bytes *page, const Outcomes *outcomes, const char *style);
} TaskReport;

extern const TaskReport report_of_classes, report_of_values;

extern const char *const metric_titles[N_METRICS];

#define AS_SCORE(metric, score) ((metric) <= METRIC_F1 ? AS_PERCENT(score) : AS_NUMBER(score))

/* A headline number. The name of the class that it concerns, if given, ends its meaning. */
void put_figure(Bytes *page, Metric metric, double score, const char *meaning, const char *class);

/* A sum over the rows of one of ten groups. */
enum { N_TENTHS = 10 };

typedef struct Tenth {
    double weight, predicted, actual, squared_error;
} Tenth;

typedef struct Guess {
    double predicted, actual;
} Guess;

/*
 * Cuts the rows into groups of about equal weight, in order of what was predicted, and gives each
 * group's means. Ties stay together, so there may be fewer than ten. Returns how many.
 */
int cut_into_tenths(Arena *arena, const Outcomes *outcomes,
                    Guess (*guess_of)(const Outcomes *outcomes, int row, int k), int k,
                    Tenth tenths[N_TENTHS]);

/* What happened against what was predicted, for each group. */
void plot_tenths(Bytes *page, Axis x, Axis y, const Tenth *tenths, int count);
