#include "learn/linear/minimize.h"

#include "base/pool.h"
#include "kernel/kernel.h"

enum { SHORT_HISTORY = 5, LONG_HISTORY = 20, LARGE_PROBLEM = 20000, MAX_BACKTRACKS = 25 };

typedef struct Search {
    const Objective *objective;
    size_t size;
    float *point, *gradient;
    double value;
    float *slope; /* the gradient with the L1 term's steepest way down */
    float *direction, *trial, *trial_gradient;

    int history, n_pairs; /* the latest pairs are kept in a ring */
    float *steps, *changes;
    double curvatures[LONG_HISTORY], stretch;
} Search;

static double evaluate(const Search *s, const float *point, float *gradient)
{
    double value = s->objective->evaluate(s->objective->context, point, gradient);

    for (size_t i = 0; s->objective->l1 && i < s->size; i++)
        value += s->objective->l1[i] * fabsf(point[i]);
    return value;
}

static void find_slope(Search *s)
{
    for (size_t i = 0; i < s->size; i++) {
        float l1 = s->objective->l1[i], gradient = s->gradient[i];

        s->slope[i] =
            gradient + (s->point[i] == 0 ? -CLAMP(gradient, -l1, l1) : copysignf(l1, s->point[i]));
    }
}

static void find_direction(Search *s)
{
    double shares[LONG_HISTORY];
    int oldest = MAX(s->n_pairs - s->history, 0);

    for (size_t i = 0; i < s->size; i++)
        s->direction[i] = -s->slope[i];
    for (int pair = s->n_pairs - 1; pair >= oldest; pair--) {
        size_t at = pair % s->history;

        shares[at] =
            kernels->dot(s->steps + at * s->size, s->direction, s->size) / s->curvatures[at];
        kernels->add_scaled(s->direction, (float)-shares[at], s->changes + at * s->size, s->size);
    }
    s->objective->precondition(s->objective->context, s->direction);
    for (size_t i = 0; i < s->size; i++)
        s->direction[i] *= (float)s->stretch;
    for (int pair = oldest; pair < s->n_pairs; pair++) {
        size_t at = pair % s->history;
        double back =
            kernels->dot(s->changes + at * s->size, s->direction, s->size) / s->curvatures[at];

        kernels->add_scaled(s->direction, (float)(shares[at] - back), s->steps + at * s->size,
                            s->size);
    }
    for (size_t i = 0; s->objective->l1 && i < s->size; i++)
        if (s->objective->l1[i] > 0 && s->point[i] == 0 && s->direction[i] * s->slope[i] >= 0)
            s->direction[i] = 0;
}

/* Leaves a lower point in `trial` and returns its value, or returns the current value. */
static double search_line(Search *s, double descent)
{
    double length = 1;

    for (int tries = 0; tries < MAX_BACKTRACKS && length * -descent > 1e-9 * s->value; tries++) {
        check_cancel();
        for (size_t i = 0; i < s->size; i++)
            s->trial[i] = s->point[i] + (float)length * s->direction[i];
        for (size_t i = 0; s->objective->l1 && i < s->size; i++)
            if (s->objective->l1[i] > 0 && s->trial[i] * s->point[i] < 0)
                s->trial[i] = 0;

        double value = evaluate(s, s->trial, s->trial_gradient);

        if (value <= s->value + 1e-4 * length * descent)
            return value;

        /* The bottom of the parabola through both ends. */
        double shrink = descent * length / (2 * (descent * length + s->value - value));

        length *= isfinite(shrink) ? CLAMP(shrink, 0.1, 0.5) : 0.1;
    }
    return s->value;
}

static void move_to_trial(Search *s)
{
    size_t at = s->n_pairs % s->history;
    float *step = s->steps + at * s->size, *change = s->changes + at * s->size;

    for (size_t i = 0; i < s->size; i++) {
        step[i] = s->trial[i] - s->point[i];
        change[i] = s->trial_gradient[i] - s->gradient[i];
    }
    memcpy(s->point, s->trial, s->size * sizeof(float));
    memcpy(s->gradient, s->trial_gradient, s->size * sizeof(float));
    memcpy(s->trial, change, s->size * sizeof(float));
    s->objective->precondition(s->objective->context, s->trial);
    s->curvatures[at] = kernels->dot(step, change, s->size);

    double stretch = s->curvatures[at] / kernels->dot(change, s->trial, s->size);
    bool is_convex = s->curvatures[at] > 0 && isfinite(stretch);

    s->n_pairs = is_convex ? s->n_pairs + 1 : 0;
    s->stretch = is_convex ? stretch : 2 * s->stretch;
}

void minimize(Arena *parent, const Objective *objective, float *point)
{
    Arena *arena = arena_child(parent);
    size_t size = objective->size;
    Search s = {objective, size, point, NEW(arena, float, size), .stretch = 1};

    s.slope = objective->l1 ? NEW(arena, float, size) : s.gradient;
    s.direction = NEW(arena, float, size);
    s.trial = NEW(arena, float, size);
    s.trial_gradient = NEW(arena, float, size);
    s.history = size > LARGE_PROBLEM ? SHORT_HISTORY : LONG_HISTORY;
    s.steps = NEW(arena, float, s.history *size);
    s.changes = NEW(arena, float, s.history *size);
    s.value = evaluate(&s, point, s.gradient);

    /* One small gain can be a poor step, so it takes two in a row. */
    for (int iteration = 0, n_small = 0; iteration < objective->max_iterations && n_small < 2;
         iteration++) {
        if (objective->l1)
            find_slope(&s);
        find_direction(&s);

        double value = search_line(&s, kernels->dot(s.slope, s.direction, size));

        n_small = s.value - value <= objective->tolerance * value ? n_small + 1 : 0;
        if (value < s.value)
            move_to_trial(&s);
        else
            s.n_pairs = 0;
        s.value = value;
    }
    arena_destroy(arena);
}
