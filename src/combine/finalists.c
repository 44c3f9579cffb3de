#include "combine/finalists.h"

#include "base/maths.h"
#include "base/pool.h"
#include "combine/fit.h"
#include "combine/recipe.h"
#include "learn/greedy.h"

enum { ROUNDS = 25, CHECK_FOLDS = 2 };

/* Doubling the time to score a row must lower the loss by this share. */
static constexpr double GAIN_FOR_DOUBLING = 0.0025;
static constexpr double NEGLIGIBLE_NANOSECONDS = 3000;

/* In log likelihood, as near as the metric allows. */
static constexpr double CLEAR_GAIN = 2;

typedef struct Judging {
    const Fit *fit;
    Level *level;
    Metric metric;
    double *weights, *nanoseconds; /* by member */
    Splits splits;                 /* of the validated rows */
    Finalists best;
} Judging;

static double *ones(Arena *arena, int count)
{
    double *values = NEW(arena, double, count);

    for (int i = 0; i < count; i++)
        values[i] = 1;
    return values;
}

static Selection *selection_of(Arena *arena, const Level *level, Metric metric)
{
    View members = level_view(arena, level, recipe_new(arena, &greedy), false);

    return selection_new(arena, &members, metric);
}

double greedy_loss(Arena *parent, const Level *level)
{
    Arena *arena = arena_child(parent);
    Selection *selection =
        selection_of(arena, level, metric_named(nullptr, view_label(&level->validated)));
    double *weights = ones(arena, level->ensemble.n_members);

    selection_choose(selection, ROUNDS, weights);

    double loss = selection_loss(selection, weights);

    arena_destroy(arena);
    return loss;
}

static void time_member(void *context, int m)
{
    Judging *j = context;

    if (j->weights[m] > 0)
        j->nanoseconds[m] =
            model_nanoseconds(j->fit->arena, &j->level->members.models[m], j->fit->view);
}

static double loss_with_time(const Judging *j, const Selection *selection)
{
    double nanoseconds = NEGLIGIBLE_NANOSECONDS, total = 0;

    for (int m = 0; m < j->level->ensemble.n_members; m++) {
        total += j->weights[m];
        nanoseconds += j->weights[m] > 0 ? j->nanoseconds[m] : 0;
    }
    return total == 0 ? INFINITY
                      : selection_loss(selection, j->weights) *
                            stable_exp(GAIN_FOR_DOUBLING / M_LN2 * stable_log(nanoseconds));
}

/* Returns -1 if every member is worth its time. */
static int least_worthy(Judging *j, const Selection *selection)
{
    double least = loss_with_time(j, selection);
    int worst = -1;

    for (int m = 0; m < j->level->ensemble.n_members; m++) {
        double weight = j->weights[m];

        j->weights[m] = 0;

        double loss = weight > 0 ? loss_with_time(j, selection) : INFINITY;

        j->weights[m] = weight;
        worst = loss < least ? m : worst;
        least = MIN(least, loss);
    }
    return worst;
}

static void weigh_members(Judging *j)
{
    Arena *arena = arena_child(j->fit->arena);
    Selection *selection = selection_of(arena, j->level, j->metric);
    int worst;

    selection_choose(selection, ROUNDS, j->weights);
    parallel_for(j->level->ensemble.n_members, time_member, j);
    while ((worst = least_worthy(j, selection)) >= 0)
        j->weights[worst] = 0;
    selection_choose(selection, ROUNDS, j->weights);
    for (int m = 0; m < j->level->ensemble.n_members; m++)
        j->level->ensemble.members[m].weight = j->weights[m];
    arena_destroy(arena);
}

static void predict_by_mean(const Level *level, const double *weights, const View *view,
                            double *predictions)
{
    size_t width = label_n_outputs(view_label(view));

    for (const int *row = view->rows; row < view->rows + view->n_rows; row++) {
        for (size_t at = *row * width; at < (*row + 1) * width; at++) {
            predictions[at] = 0;
            for (int m = 0; m < level->ensemble.n_members; m++)
                predictions[at] += weights[m] * level->members.predictions[m][at];
        }
    }
}

/* Fits a meta-model on each split, and predicts the rows that it holds out. */
static double *cross_predict(const Judging *j, Recipe *meta)
{
    Arena *arena = j->fit->arena;
    const Level *level = j->level;
    View all = level_view(arena, level, meta, false);
    double *predictions =
        NEW(arena, double, (size_t)all.data->n_rows *label_n_outputs(view_label(&all)));
    double *weights = NEW(arena, double, all.n_members);

    for (const Split *split = j->splits.items; split < j->splits.items + j->splits.count; split++) {
        View train = all, valid = all;
        Bytes model = {arena};

        train.rows = split->train.rows;
        train.n_rows = split->train.n_rows;
        valid.rows = split->valid.rows;
        valid.n_rows = split->valid.n_rows;
        fit_recipe(&(Fit){meta, &train, j->fit->seed, arena, &model, weights});
        if (meta->learner->only_weighs)
            predict_by_mean(level, weights, &valid, predictions);
        else
            model_predict_view(arena, &model, &valid, predictions);
    }
    return predictions;
}

static void try_further_level(void *context)
{
    Judging *j = context;
    Arena *arena = j->fit->arena;
    View judged = splits_validated(arena, &j->level->validated, j->splits);
    Metric metric = metric_for_choosing(j->metric);
    Recipe *pool = recipe_new(arena, &linear_pool);
    double *pooled = cross_predict(j, pool);
    double loss = validation_loss(arena, metric, &judged, cross_predict(j, j->best.meta));
    double margin = CLEAR_GAIN / judged.n_rows * (metric == METRIC_LOG_LOSS ? 1 : loss);

    if (validation_loss(arena, metric, &judged, pooled) < loss - margin)
        j->best = (Finalists){pool, pooled, judged};
}

Finalists choose_finalists(const Fit *fit, Level *level)
{
    Arena *arena = fit->arena;
    int count = level->ensemble.n_members;
    size_t size = (size_t)fit->view->data->n_rows * label_n_outputs(view_label(fit->view));
    Judging j = {fit,
                 level,
                 recipe_metric(fit->recipe, view_label(fit->view)),
                 ones(arena, count),
                 NEW(arena, double, count),
                 split_folds(arena, &level->validated, CHECK_FOLDS, fit->seed),
                 {recipe_new(arena, &greedy), NEW(arena, double, size), level->validated}};
    Level kept = *level;

    *recipe_setting(j.best.meta, "metric") = *recipe_setting(fit->recipe, "metric");
    weigh_members(&j);
    predict_by_mean(level, j.weights, &level->validated, j.best.predictions);

    kept.ensemble.members = NEW_COPY(arena, Member, level->ensemble.members, count);
    kept.members = (CrossFit){NEW_COPY(arena, double *, level->members.predictions, count),
                              NEW_COPY(arena, Bytes, level->members.models, count)};
    level_drop_weightless(&kept);
    j.level = &kept;
    if (j.splits.count > 0)
        run_before(fit->recipe->deadline, try_further_level, &j);
    return j.best; // NOLINT(*StackAddressEscape): it holds no pointer to `kept`
}

void write_finalists(const Fit *fit, Level *level, const Finalists *finalists)
{
    Ensemble *ensemble = &level->ensemble;

    for (int m = 0; m < ensemble->n_members; m++)
        if (ensemble->members[m].weight == 0)
            ensemble->dropped[ensemble->n_dropped++] = ensemble->members[m];
    level_drop_weightless(level);
    ensemble->meta_name = finalists->meta->text;
    if (finalists->meta->learner->only_weighs)
        level_write_mean(fit, level);
    else
        level_write_with_meta(fit, level, finalists->meta, false);
}
