#include "learn/linear/pooling.h"

#include "base/maths.h"
#include "base/pool.h"
#include "kernel/kernel.h"
#include "learn/linear/minimize.h"

/* The variables are the weights' logarithms, then the biases. */
typedef struct PoolingProblem {
    Pooling *pooling;
    PoolingPrior prior;
    Design members; /* a member's columns in a tile are one run of n_scores * TILE */
    float *slopes;
    double *sums;
} PoolingProblem;

View members_only(const View *view)
{
    View members = *view;

    members.n_features = view->n_members * label_n_scores(view_label(view));
    members.slots += view->n_features - members.n_features;
    return members;
}

static double add_prior(const PoolingProblem *problem, float *gradient)
{
    const Pooling *pooling = problem->pooling;
    const double *weights = pooling->weights;
    int n_members = pooling->n_members;
    double total = 0, spread = 0, bias_squares = 0;

    for (int m = 0; m < n_members; m++)
        total += weights[m];
    for (int m = 0; m < n_members; m++)
        spread += weights[m] / total * (weights[m] / total - 1.0 / n_members);

    double log_total = stable_log(total);

    for (int m = 0; m < n_members; m++) {
        double share = weights[m] / total;

        gradient[m] = (float)(weights[m] * problem->sums[m] +
                              share * (problem->prior.total * log_total +
                                       problem->prior.shares * (share - 1.0 / n_members - spread)));
    }
    for (int k = 0; k < pooling->loss.n_scores; k++) {
        gradient[n_members + k] =
            (float)(problem->sums[n_members + k] + problem->prior.biases * pooling->biases[k]);
        bias_squares += pooling->biases[k] * pooling->biases[k];
    }
    return (problem->prior.total * log_total * log_total + problem->prior.shares * spread +
            problem->prior.biases * bias_squares) /
           2;
}

static double evaluate(void *context, const float *point, float *gradient)
{
    PoolingProblem *problem = context;
    Pooling *pooling = problem->pooling;
    size_t n_members = pooling->n_members, n_scores = pooling->loss.n_scores, run = n_scores * TILE;
    double loss = 0;

    for (size_t m = 0; m < n_members; m++)
        pooling->weights[m] = stable_exp(MAX(point[m], -60)) / (double)n_members;
    memcpy(pooling->biases, point + n_members, n_scores * sizeof(float));
    memset(problem->sums, 0, (n_members + n_scores) * sizeof(double));
    for (size_t tile = 0; tile < (size_t)problem->members.n_tiles; tile++) {
        const float *members = design_column(&problem->members, tile, 0);
        float *scores = pooling->scores + tile * run;

        check_cancel();
        for (size_t k = 0; k < n_scores; k++)
            for (int i = 0; i < TILE; i++)
                scores[k * TILE + i] = pooling->biases[k];
        for (size_t m = 0; m < n_members; m++)
            kernels->add_scaled(scores, (float)pooling->weights[m], members + m * run, run);
        memcpy(problem->slopes, scores, run * sizeof(float));
        loss += loss_of_tile(&pooling->loss, tile * TILE, problem->slopes);
        for (size_t m = 0; m < n_members; m++)
            problem->sums[m] += kernels->dot(problem->slopes, members + m * run, run);
        for (size_t k = 0; k < n_scores; k++)
            problem->sums[n_members + k] += kernels->sum(problem->slopes + k * TILE, TILE);
    }
    return loss + add_prior(problem, gradient);
}

static void precondition(void *context, float *vector)
{
    const PoolingProblem *problem = context;

    for (int i = 0; i < problem->pooling->n_members + problem->pooling->loss.n_scores; i++)
        vector[i] /= (float)problem->members.n_rows + 10;
}

/* In units of the best member's error, squared error weighs against the prior as log loss does. */
static Moments moments_of_errors(const View *members)
{
    const Dataset *data = members->data;
    Moments label = view_label_moments(members);
    double least = INFINITY, total = view_weight(members, nullptr);

    for (int m = 0; m < members->n_features; m++) {
        double squares = 0;

        for (int i = 0; i < members->n_rows; i++) {
            int row = members->rows[i];
            double error = view_feature(members, m)->values[row] - data->values[row];

            squares += data->weights[row] * error * error;
        }
        least = MIN(least, sqrt(squares / total));
    }
    return (Moments){label.mean, MAX(least, 1e-3 * label.deviation)};
}

Pooling pooling_fit(Arena *arena, const View *view, PoolingPrior prior)
{
    View members = members_only(view);
    bool is_regression = view_label(view)->n_classes == 0;
    size_t n_scores = label_n_scores(view_label(view)), size = view->n_members + n_scores;
    Pooling pooling = {view->n_members, NEW(arena, double, view->n_members),
                       NEW(arena, float, n_scores),
                       is_regression ? moments_of_errors(&members) : (Moments){0, 1}};
    Arena *scratch = arena_child(arena);
    Encoder encoder = {.n_numbers = members.n_features,
                       .numbers = NEW(scratch, NumberInput, members.n_features)};

    for (int j = 0; j < members.n_features; j++)
        encoder.numbers[j] =
            (NumberInput){members.slots[j], -INFINITY, INFINITY, (float)pooling.moments.mean,
                          (float)(1 / pooling.moments.deviation)};

    PoolingProblem problem = {&pooling, prior, design_build(scratch, &encoder, &members),
                              NEW(scratch, float, n_scores *TILE), NEW(scratch, double, size)};
    float *point = NEW_ZEROED(scratch, float, size);

    pooling.loss = loss_natural(arena, view, pooling.moments);
    pooling.scores = NEW(arena, float, problem.members.n_tiles * n_scores * TILE);
    minimize(scratch, &(Objective){size, &problem, evaluate, precondition, nullptr, 100, 1e-6},
             point);
    evaluate(&problem, point, NEW(scratch, float, size));
    arena_destroy(scratch);
    return pooling;
}

Linear pooling_as_linear(Arena *arena, const Pooling *pooling, const Encoder *encoder,
                         const Label *label)
{
    Linear linear = linear_new(arena, encoder, label);
    size_t n_scores = pooling->loss.n_scores,
           j = encoder->n_numbers - pooling->n_members * n_scores;

    for (size_t k = 0; k < n_scores; k++)
        linear.biases[k] = pooling->biases[k] * pooling->moments.deviation + pooling->moments.mean;
    for (int m = 0; m < pooling->n_members; m++) {
        for (size_t k = 0; k < n_scores; k++, j++) {
            const NumberInput *input = &encoder->numbers[j];

            linear.weights[j * n_scores + k] = (float)(pooling->weights[m] / input->scale);
            linear.biases[k] += pooling->weights[m] * (input->center - pooling->moments.mean);
        }
    }
    return linear;
}
