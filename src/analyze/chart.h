/* Plots, as inline SVG. They hold none of users' text. */
#pragma once

#include "analyze/html.h"

enum { N_COLOURS = 6 };

extern const char *const colours[N_COLOURS];

typedef struct Axis {
    const char *title;
    double low, high;
    bool is_share;
} Axis;

typedef struct Chart {
    Bytes *page;
    Axis x, y;
    int n_points; /* of the line being drawn */
    double last_x, last_y;
} Chart;

static inline Axis axis_of_shares(const char *title)
{
    return (Axis){title, 0, 1, true};
}

/* Widened if it has no length. */
Axis axis_between(const char *title, double low, double high);

/* From 0 to 1 along the axis; what lies outside it is at an end. */
double axis_place(const Axis *axis, double value);

Chart chart_start(Bytes *page, Axis x, Axis y);
void chart_end(Chart *chart);

/* A dashed line to compare with. */
void chart_guide(Chart *chart, double x1, double y1, double x2, double y2);

/* A line leaves out the points that are too close to see, so it stays small however many come. */
void chart_start_line(Chart *chart, int colour);
void chart_add_point(Chart *chart, double x, double y);
void chart_end_line(Chart *chart);

void chart_dot(Chart *chart, double x, double y, double opacity);
void chart_column(Chart *chart, double left, double right, double height);

/* A table cell with a bar of that share of its width, and a whisker if `spread` is not zero. */
void bar_cell(Bytes *page, double share, double spread, const char *colour);
