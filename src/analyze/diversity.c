#include "analyze/diversity.h"

#include "base/maths.h"
#include "base/pool.h"

/* Running moments (West, 1979), which stay exact for a constant. */
typedef struct Correlation {
    double weight, mean_x, mean_y, xx, yy, xy;
} Correlation;

static void correlation_add(Correlation *c, double x, double y, double weight)
{
    double dx = x - c->mean_x, dy = y - c->mean_y, share = weight / (c->weight += weight);

    c->mean_x += dx * share;
    c->mean_y += dy * share;
    c->xx += weight * dx * (x - c->mean_x);
    c->yy += weight * dy * (y - c->mean_y);
    c->xy += weight * dx * (y - c->mean_y);
}

static double correlation_of(const Correlation *c)
{
    return c->xx > 0 && c->yy > 0 ? CLAMP(c->xy / sqrt(c->xx) / sqrt(c->yy), -1, 1) : NAN;
}

static double mean_correlation(const Outcomes *a, const Outcomes *b)
{
    size_t n_outputs = label_n_outputs(a->label);
    double correlations[MAX_CLASSES];

    for (size_t k = 0; k < n_outputs; k++) {
        Correlation c = {};

        check_cancel();
        for (int row = 0; row < a->n_rows; row++)
            correlation_add(&c, a->predictions[row * n_outputs + k],
                            b->predictions[row * n_outputs + k], a->weights[row]);
        correlations[k] = correlation_of(&c);
    }
    return mean_of_defined(correlations, (int)n_outputs);
}

static void compare_classes(const Outcomes *a, const Outcomes *b, Diversity *diversity)
{
    size_t n_classes = a->label->n_classes;
    double right[2][2] = {}, given_a[MAX_CLASSES] = {}, given_b[MAX_CLASSES] = {};
    double total = 0, apart = 0, apart_by_chance = 0;
    Correlation errors = {};

    for (int row = 0; row < a->n_rows; row++) {
        int class_a = label_decide(a->label, a->predictions + row * n_classes);
        int class_b = label_decide(b->label, b->predictions + row * n_classes);
        double weight = a->weights[row], truth = a->truths[row];

        right[class_a == truth][class_b == truth] += weight;
        correlation_add(&errors, class_a != truth, class_b != truth, weight);
        given_a[class_a] += weight;
        given_b[class_b] += weight;
        apart += class_a != class_b ? weight : 0;
        total += weight;
    }
    for (size_t k = 0; k < n_classes; k++)
        apart_by_chance += given_a[k] * (total - given_b[k]) / total;

    double alike = right[1][1] * right[0][0], unlike = right[0][1] * right[1][0];

    diversity->error_correlation = correlation_of(&errors);
    diversity->disagreement = apart / total;
    diversity->double_fault = right[0][0] / total;
    diversity->q_statistic = (alike - unlike) / (alike + unlike);
    diversity->kappa = 1 - apart / apart_by_chance;
}

Diversity diversity_of(const Outcomes *a, const Outcomes *b)
{
    Diversity diversity = {mean_correlation(a, b), NAN, NAN, NAN, NAN, NAN};
    Correlation residuals = {};

    if (a->label->n_classes > 0) {
        compare_classes(a, b, &diversity);
        return diversity;
    }
    for (int row = 0; row < a->n_rows; row++)
        correlation_add(&residuals, a->predictions[row] - a->truths[row],
                        b->predictions[row] - a->truths[row], a->weights[row]);
    diversity.error_correlation = correlation_of(&residuals);
    return diversity;
}
