#include "analyze/chart.h"

enum { WIDTH = 330, HEIGHT = 270, LEFT = 56, RIGHT = 314, TOP = 8, BOTTOM = 230, MAX_TICKS = 6 };

static constexpr double LEAST_STEP = 0.8; /* between a line's points */

const char *const colours[N_COLOURS] = {"#2563c7", "#d9661f", "#1b9473",
                                        "#9a4fc0", "#b8930b", "#56677f"};

Axis axis_between(const char *title, double low, double high)
{
    double room = MAX(MAX(fabs(low), fabs(high)) * 1e-12, 1e-200);

    if (!(high - low > room))
        room = low == 0 ? 1 : MAX(fabs(low) / 100, room);
    return (Axis){title, low - room, high + room};
}

double axis_place(const Axis *axis, double value)
{
    double place = (value - axis->low) / (axis->high - axis->low);

    return place > 0 ? MIN(place, 1) : 0;
}

static double across(const Chart *chart, double x)
{
    return LEFT + axis_place(&chart->x, x) * (RIGHT - LEFT);
}

static double down(const Chart *chart, double y)
{
    return BOTTOM - axis_place(&chart->y, y) * (BOTTOM - TOP);
}

/* One, two or five times a power of ten. */
static double tick_step(const Axis *axis)
{
    double least = (axis->high - axis->low) / (MAX_TICKS - 1) * (1 - 1e-9);
    double power = pow(10, floor(log10(least)));

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static const char *tick_label(char buffer[ERROR_TEXT_SIZE], const Axis *axis, double value)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T"};
    double size = MAX(-axis->low, axis->high);
    int thousands = 0;

    if (axis->is_share)
        return format_into(buffer, "%g%%", 100 * value);
    while (size < 5e15 && size >= 5000 * pow(1000, thousands))
        thousands++;
    thousands = value == 0 ? 0 : MIN(thousands, COUNT_OF(suffixes) - 1);
    return format_into(buffer, "%.7g%s", value / pow(1000, thousands) + 0.0, suffixes[thousands]);
}

static void put_ticks(const Chart *chart, bool is_x)
{
    const Axis *axis = is_x ? &chart->x : &chart->y;
    double step = tick_step(axis), first = ceil(axis->low / step - 1e-9);
    char label[ERROR_TEXT_SIZE];

    for (int i = 0; i < MAX_TICKS && (first + i) * step <= axis->high + step * 1e-9; i++) {
        double value = (first + i) * step, at = is_x ? across(chart, value) : down(chart, value);

        tick_label(label, axis, value);
        if (is_x)
            put_text(chart->page,
                     "<path d=\"M%.1f %dV%d\" stroke=\"#edf0f4\"/>"
                     "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>",
                     at, TOP, BOTTOM, at, BOTTOM + 16, label);
        else
            put_text(chart->page,
                     "<path d=\"M%d %.1fH%d\" stroke=\"#edf0f4\"/>"
                     "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>",
                     LEFT, at, RIGHT, LEFT - 6, at + 4, label);
    }
}

Chart chart_start(Bytes *page, Axis x, Axis y)
{
    Chart chart = {page, x, y};

    put_text(
        page,
        "<svg class=\"chart\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s against %s\">",
        WIDTH, HEIGHT, y.title, x.title);
    put_ticks(&chart, true);
    put_ticks(&chart, false);
    put_text(page,
             "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#aeb7c4\"/>"
             "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>"
             "<text transform=\"translate(10 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
             LEFT, TOP, BOTTOM, RIGHT, (LEFT + RIGHT) / 2, HEIGHT - 5, x.title, (TOP + BOTTOM) / 2,
             y.title);
    return chart;
}

void chart_end(Chart *chart)
{
    put_text(chart->page, "</svg>\n");
}

void chart_guide(Chart *chart, double x1, double y1, double x2, double y2)
{
    put_text(chart->page,
             "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"#8994a5\" stroke-dasharray=\"4 4\"/>",
             across(chart, x1), down(chart, y1), across(chart, x2), down(chart, y2));
}

void chart_start_line(Chart *chart, int colour)
{
    chart->n_points = 0;
    put_text(chart->page,
             "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"2\" stroke-linejoin=\"round\" "
             "points=\"",
             colours[colour]);
}

void chart_add_point(Chart *chart, double x, double y)
{
    x = across(chart, x);
    y = down(chart, y);
    if (chart->n_points > 0 && fabs(x - chart->last_x) + fabs(y - chart->last_y) < LEAST_STEP)
        return;
    put_text(chart->page, "%s%.1f,%.1f", chart->n_points++ > 0 ? " " : "", x, y);
    chart->last_x = x;
    chart->last_y = y;
}

void chart_end_line(Chart *chart)
{
    put_text(chart->page, "\"/>\n");
}

void chart_dot(Chart *chart, double x, double y, double opacity)
{
    put_text(chart->page, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\" opacity=\"%.2f\"/>",
             across(chart, x), down(chart, y), colours[0], opacity);
}

void chart_column(Chart *chart, double left, double right, double height)
{
    put_text(chart->page, "<path d=\"M%.1f %dV%.1fH%.1fV%dZ\" fill=\"%s\"/>",
             across(chart, left) + 0.5, BOTTOM, down(chart, height), across(chart, right) - 0.5,
             BOTTOM, colours[0]);
}

void bar_cell(Bytes *page, double share, double spread, const char *colour)
{
    Axis axis = axis_of_shares("");

    put_text(page,
             "<td class=\"bar\"><svg width=\"100%%\" height=\"12\" aria-hidden=\"true\">"
             "<rect width=\"%.1f%%\" height=\"12\" rx=\"2\" fill=\"%s\"/>",
             100 * axis_place(&axis, share), colour);
    if (spread > 0)
        put_text(page, "<line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"6\" y2=\"6\" stroke=\"#1b2433\"/>",
                 100 * axis_place(&axis, share - spread), 100 * axis_place(&axis, share + spread));
    put_text(page, "</svg></td>");
}
