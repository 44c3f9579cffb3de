/*
 * The default meta-model. It pools the members, and then fits a linear correction to what is left,
 * from all the features. The correction's penalty therefore pulls toward the pool, not toward zero,
 * and the correction is dropped unless cross-validation clearly favours it.
 */
#include "base/pool.h"
#include "data/splitter.h"
#include "kernel/kernel.h"
#include "learn/linear/pooling.h"
#include "learn/linear/solver.h"

enum { N_FOLDS = 3, MIN_ROWS = 60 };

static const PoolingPrior POOL_PRIOR = {.total = 16, .shares = 12, .biases = 50};
static constexpr double CLEAR_GAIN = 5; /* in log likelihood */
static constexpr double PENALTY_STEP = 4;
static constexpr double MAX_PASS_WORK = 2e9;

typedef struct Fold {
    LinearProblem train, valid;
    float *weights;
    double loss;
} Fold;

typedef struct Search {
    Arena *arena;
    Fold folds[N_FOLDS];
    bool solves;
} Search;

/* The loss with weight only on the rows of `part`, so that all folds share one design. */
static Loss loss_on_part(Arena *arena, Loss loss, const View *view, const View *part)
{
    const float *all = loss.weights;

    loss.weights = NEW_ZEROED(arena, float, ROUND_UP(view->n_rows, TILE));
    for (int i = 0, next = 0; next < part->n_rows; i++) {
        if (view->rows[i] == part->rows[next]) {
            loss.weights[i] = all[i];
            next++;
        }
    }
    return loss;
}

static void try_fold(void *context, int index)
{
    Search *search = context;
    Fold *fold = &search->folds[index];

    if (search->solves)
        linear_solve(search->arena, &fold->train, fold->weights);
    fold->loss = linear_loss(search->arena, &fold->valid, fold->weights);
}

static double cross_validated_loss(Search *search, int n_folds)
{
    double loss = 0;

    parallel_for(n_folds, try_fold, search);
    for (int f = 0; f < n_folds; f++)
        loss += search->folds[f].loss;
    return loss;
}

static void set_penalty(const LinearProblem *problem, float *l2, double penalty)
{
    for (int j = 0; j <= problem->design->width; j++)
        l2[j] = (float)penalty;
}

/* Relaxes the penalty for as long as that helps. Returns zero if no correction is best. */
static double choose_penalty(const Fit *fit, const LinearProblem *problem, float *l2)
{
    Search search = {arena_child(fit->arena)};
    Splits splits = split_folds(search.arena, fit->view, N_FOLDS, fit->seed);

    for (int f = 0; f < splits.count; f++) {
        Fold *fold = &search.folds[f];

        *fold =
            (Fold){*problem, *problem, NEW_ZEROED(search.arena, float, linear_n_weights(problem))};
        fold->train.loss =
            loss_on_part(search.arena, problem->loss, fit->view, &splits.items[f].train);
        fold->valid.loss =
            loss_on_part(search.arena, problem->loss, fit->view, &splits.items[f].valid);
    }

    double uncorrected = cross_validated_loss(&search, splits.count), least = uncorrected;
    double best = 0, penalty = fit->view->n_rows / (view_label(fit->view)->n_classes ? 4.0 : 1.0);

    search.solves = true;
    while (penalty > 0.5 && splits.count > 0) {
        set_penalty(problem, l2, penalty);

        double loss = cross_validated_loss(&search, splits.count);

        if (loss > least + 1 || (best > 0 && loss > least - 0.1))
            break;
        best = loss < least ? penalty : best;
        least = MIN(least, loss);
        penalty /= PENALTY_STEP;
    }
    arena_destroy(search.arena);
    return least < uncorrected - CLEAR_GAIN ? best : 0;
}

/* NULL where none helps. */
static float *fit_correction(const Fit *fit, const Pooling *pooling, const Encoder *encoder)
{
    Design design = design_build(fit->arena, encoder, fit->view);
    float *l2 = NEW(fit->arena, float, design.width + 1);
    LinearProblem problem = {&design, pooling->loss, pooling->scores, l2, nullptr, 50, 1e-4};
    double penalty = choose_penalty(fit, &problem, l2);

    if (penalty == 0)
        return nullptr;

    float *weights = NEW_ZEROED(fit->arena, float, linear_n_weights(&problem));

    set_penalty(&problem, l2, penalty);
    linear_solve(fit->arena, &problem, weights);
    return weights;
}

static void write_pooling(const Fit *fit, const Pooling *pooling)
{
    View members = members_only(fit->view);
    Encoder encoder = encoder_fit(fit->arena, &members, ENCODE_STANDARDIZED);
    Linear linear = pooling_as_linear(fit->arena, pooling, &encoder, view_label(&members));

    linear_write(&linear, view_label(&members), fit->out);
}

static void fit_linear_pool(const Fit *fit)
{
    const View *view = fit->view;
    const Label *label = view_label(view);
    Pooling pooling = pooling_fit(fit->arena, view, POOL_PRIOR);
    double pass_work = (double)view->n_rows * view->n_features * label_n_scores(label);

    memcpy(fit->member_weights, pooling.weights, view->n_members * sizeof(double));
    if (view->n_rows >= MIN_ROWS && pass_work <= MAX_PASS_WORK) {
        Encoder encoder = encoder_fit(fit->arena, view, ENCODE_STANDARDIZED);
        const float *correction = fit_correction(fit, &pooling, &encoder);

        if (correction) {
            Linear linear = pooling_as_linear(fit->arena, &pooling, &encoder, label);

            linear_add(&linear, label, correction, (Moments){0, pooling.moments.deviation});
            linear_write(&linear, label, fit->out);
            return;
        }
    }
    write_pooling(fit, &pooling);
}

/* Platt scaling is the pool of one member, with a loose prior. */
static void fit_sigmoid(const Fit *fit)
{
    Pooling pooling =
        pooling_fit(fit->arena, fit->view, (PoolingPrior){.total = 0.7, .biases = 0.2});

    write_pooling(fit, &pooling);
}

const Learner linear_pool = {
    "linear_pool",          (const Parameter[]){COMMON_PARAMETERS},
    .is_meta_only = true,   .takes_log_odds = true,
    .fit = fit_linear_pool,
};

const Learner sigmoid_calibration = {
    "sigmoid",
    (const Parameter[]){COMMON_PARAMETERS},
    .is_meta_only = true,
    .takes_log_odds = true,
    .fit = fit_sigmoid,
};
