#include "learn/greedy.h"

#include "base/pool.h"
#include "kernel/kernel.h"
#include "learn/linear/pooling.h"

enum { CHUNK = 1024, MAX_RANKED_NUMBERS = 20000 };

/*
 * A member's outcomes can be averaged. They are its errors, or the probabilities that it gave the
 * true classes, or, for a metric that needs them, its whole predictions.
 */
struct Selection {
    Arena *arena;
    Metric metric;
    int n_members;
    size_t size; /* of one member's outcomes */
    float *outcomes, *weights;
    Outcomes truth; /* for whole predictions */
    double total_weight;

    /* While choosing. */
    int n_chosen;
    float *chosen_sum;
    const double *is_allowed;
    double *losses;
};

static bool needs_whole_predictions(Metric metric)
{
    return metric != METRIC_LOG_LOSS && metric < METRIC_RMSE;
}

static float probability_of(const View *members, int member, int row, int k)
{
    int n_scores = label_n_scores(view_label(members));
    float value = view_feature(members, member * n_scores + (n_scores > 1 ? k : 0))->values[row];

    return n_scores == 1 && k == 0 ? 1 - value : value;
}

static void gather_outcomes(Selection *s, const View *members)
{
    const Dataset *data = members->data;
    float *next = s->outcomes;

    for (int m = 0; m < s->n_members; m++) {
        check_cancel();
        for (const int *row = members->rows; row < members->rows + members->n_rows; row++) {
            if (!data->classes)
                *next++ = (float)(view_feature(members, m)->values[*row] - data->values[*row]);
            else if (!needs_whole_predictions(s->metric))
                *next++ = probability_of(members, m, *row, data->classes[*row]);
            else
                for (int k = 0; k < view_label(members)->n_classes; k++)
                    *next++ = probability_of(members, m, *row, k);
        }
    }
}

Selection *selection_new(Arena *arena, const View *members, Metric metric)
{
    Selection *s = NEW(arena, Selection, 1);
    const Dataset *data = members->data;

    *s = (Selection){arena, metric_for_choosing(metric), members->n_members};

    int width = needs_whole_predictions(s->metric) ? view_label(members)->n_classes : 1;
    View view = width > 1 ? view_sample(arena, members, MAX_RANKED_NUMBERS * 2 / width) : *members;
    double *truths = NEW(arena, double, view.n_rows), *weights = NEW(arena, double, view.n_rows);

    s->size = (size_t)view.n_rows * width;
    s->outcomes = NEW(arena, float, s->size * s->n_members);
    s->weights = NEW(arena, float, view.n_rows);
    s->truth = (Outcomes){view_label(members), view.n_rows, nullptr, truths, weights};
    for (int i = 0; i < view.n_rows; i++) {
        s->total_weight += weights[i] = s->weights[i] = data->weights[view.rows[i]];
        truths[i] = data->classes ? data->classes[view.rows[i]] : 0;
    }
    gather_outcomes(s, &view);
    return s;
}

static double loss_of_predictions(const Selection *s, const float *a, const float *b, float scale)
{
    Arena *arena = arena_child(s->arena);
    double *predictions = NEW(arena, double, s->size);
    Outcomes outcomes = s->truth;

    for (size_t i = 0; i < s->size; i++)
        predictions[i] = (a[i] + b[i]) * scale;
    outcomes.predictions = predictions;

    double loss = metric_loss(arena, s->metric, &outcomes);

    arena_destroy(arena);
    return loss;
}

/* Of the outcomes (a + b) * scale. */
static double loss_of_sum(const Selection *s, const float *a, const float *b, float scale)
{
    float terms[CHUNK];
    double loss = 0;

    if (needs_whole_predictions(s->metric))
        return loss_of_predictions(s, a, b, scale);
    for (size_t first = 0; first < s->size; first += CHUNK) {
        size_t count = MIN(CHUNK, s->size - first);

        for (size_t i = 0; i < count; i++) {
            float mean = (a[first + i] + b[first + i]) * scale;

            terms[i] = s->metric == METRIC_LOG_LOSS ? MAX(mean, 1e-15f)
                       : s->metric == METRIC_MAE    ? -fabsf(mean)
                                                    : -mean * mean;
        }
        if (s->metric == METRIC_LOG_LOSS)
            kernels->log(terms, count);
        loss -= kernels->dot(terms, s->weights + first, count);
    }
    loss = MAX(loss / s->total_weight, 0);
    return s->metric == METRIC_RMSE ? sqrt(loss) : loss;
}

double selection_loss(const Selection *s, const double *weights)
{
    float *sum = NEW_ZEROED(s->arena, float, s->size);
    double total = 0;

    for (int m = 0; m < s->n_members; m++) {
        total += weights[m];
        kernels->add_scaled(sum, (float)weights[m], s->outcomes + m * s->size, s->size);
    }

    double loss = loss_of_sum(s, sum, sum, (float)(0.5 / total));

    arena_release(s->arena, sum);
    return loss;
}

static void try_member(void *context, int m)
{
    Selection *s = context;

    if (s->is_allowed[m] > 0)
        s->losses[m] = loss_of_sum(s, s->chosen_sum, s->outcomes + m * s->size,
                                   1.0f / (float)(s->n_chosen + 1));
}

void selection_choose(Selection *s, int n_rounds, double *weights)
{
    Arena *arena = arena_child(s->arena);
    int *counts = NEW_ZEROED(arena, int, s->n_members);
    double least = INFINITY;

    s->is_allowed = NEW_COPY(arena, double, weights, s->n_members);
    s->chosen_sum = NEW_ZEROED(arena, float, s->size);
    s->losses = NEW(arena, double, s->n_members);
    for (s->n_chosen = 0; s->n_chosen < n_rounds;) {
        int best = -1;

        parallel_for(s->n_members, try_member, s);
        for (int m = 0; m < s->n_members; m++)
            if (s->is_allowed[m] > 0 && (best < 0 || s->losses[m] < s->losses[best]))
                best = m;
        kernels->add_scaled(s->chosen_sum, 1, s->outcomes + best * s->size, s->size);
        counts[best]++;
        s->n_chosen++;
        if (s->losses[best] < least || s->n_chosen == 1) {
            least = s->losses[best];
            for (int m = 0; m < s->n_members; m++)
                weights[m] = (double)counts[m] / s->n_chosen;
        }
    }
    arena_destroy(arena);
}

static void resolve_greedy(Recipe *recipe, const Shape *shape)
{
    recipe_metric(recipe, shape->label);
}

static void fit_greedy(const Fit *fit)
{
    View members = members_only(fit->view);
    Metric metric = recipe_metric(fit->recipe, view_label(&members));

    for (int m = 0; m < members.n_members; m++)
        fit->member_weights[m] = 1;
    selection_choose(selection_new(fit->arena, &members, metric), recipe_int(fit->recipe, "rounds"),
                     fit->member_weights);
}

const Learner greedy = {
    "greedy",
    (const Parameter[]){{"rounds", PARAMETER_INTEGER, "25", 1, 10000, nullptr,
                         "How many times a member is chosen. The best round's choice is kept."},
                        METRIC_PARAMETER,
                        COMMON_PARAMETERS},
    .is_meta_only = true,
    .only_weighs = true,
    .resolve = resolve_greedy,
    .fit = fit_greedy,
};
