/* Fits the portfolio's entries in turn, for as long as there is time and they help. */
#include "base/hash.h"
#include "base/pool.h"
#include "combine/finalists.h"
#include "combine/portfolio.h"
#include "combine/recipe.h"
#include "combine/threshold.h"

enum { DEFAULT_SECONDS = 60, NESTED_MODELS = 4, PATIENCE = 10 };

/* The share by which the loss must fall for an entry to count as having helped. */
static constexpr double LEAST_GAIN = 1e-4;

typedef struct Contest {
    const Fit *fit;
    int n_folds; /* 1 for a holdout */
    Splits splits;
    Level level;       /* the entries that have finished */
    Recipe **finished; /* by member */
    double deadline;   /* for fitting entries; or zero */
    double share_left; /* of the progress */

    /* Of the entries so far, for judging how long the next will take on this machine. */
    double seconds_expected, seconds_taken;

    Fit entry;
    Level result;
} Contest;

/* Their fits hardly vary, so one on all the rows is as good as a bag, and much quicker to score. */
static bool is_steady(const Recipe *entry)
{
    return entry->learner == &svm || entry->learner == &logistic_regression ||
           entry->learner == &ridge;
}

static void fit_entry(void *context)
{
    Contest *c = context;
    Keep keep = c->n_folds > 1 && is_steady(c->entry.recipe) ? KEEP_REFIT : KEEP_FOLDS;

    c->result = level_fit(&c->entry, (Recipe *const *)&c->entry.recipe, 1, c->splits, keep);
    level_score(&c->entry, &c->result);
}

/* Boosting and networks can settle for what they have by a deadline, and the others cannot. */
static bool has_time_for(const Contest *c, const Recipe *entry)
{
    bool can_settle = entry->learner == &gradient_boosting || entry->learner == &mlp;
    double seconds = entry->seconds * c->seconds_taken / c->seconds_expected;

    return c->deadline == 0 || !is_past(c->deadline - seconds * (can_settle ? 0.3 : 1));
}

static void add_member(Contest *c, Recipe *entry)
{
    int m = c->level.ensemble.n_members++;

    c->finished[m] = entry;
    c->level.ensemble.members[m] = c->result.ensemble.members[0];
    c->level.members.models[m] = c->result.members.models[0];
    c->level.members.predictions[m] = c->result.members.predictions[0];
    c->level.validated = c->result.validated;
}

/* The entry's share of the work that is left, which the time limit may cut short. */
static double share_of_rest(const Contest *c, int index)
{
    const Recipe *recipe = c->fit->recipe;
    double rest = 0;

    for (int i = index; i < recipe->n_candidates; i++)
        rest += recipe->candidates[i]->seconds;
    if (c->deadline > 0)
        rest = MIN(rest, (c->deadline - clock_seconds()) * c->seconds_expected / c->seconds_taken);
    return recipe->candidates[index]->seconds / MAX(rest, recipe->candidates[index]->seconds);
}

/* The first entry always finishes, if only with a round or two. */
static bool try_entry(Contest *c, int index)
{
    Recipe *entry = c->fit->recipe->candidates[index];
    double start = clock_seconds(), left = c->deadline - start;
    Progress progress = {c->fit->progress, c->share_left * share_of_rest(c, index)};

    c->share_left -= progress.portion;
    c->entry = (Fit){entry,
                     c->fit->view,
                     hash_combine(c->fit->seed, index),
                     arena_child(c->fit->arena),
                     .progress = &progress,
                     .deadline = c->deadline > 0 ? start + 0.9 * left : 0};
    if (!run_before(index > 0 ? c->deadline : 0, fit_entry, c)) {
        arena_destroy(c->entry.arena);
        return false;
    }
    c->seconds_expected += entry->seconds;
    c->seconds_taken += clock_seconds() - start;
    add_member(c, entry);
    return true;
}

static void run_contest(Contest *c)
{
    const Recipe *recipe = c->fit->recipe;
    double least = INFINITY, limit = recipe_number(recipe, "time_limit");
    int n_stalled = 0;

    for (int i = 0; i < recipe->n_candidates && n_stalled < PATIENCE; i++) {
        if ((i > 0 && !has_time_for(c, recipe->candidates[i])) || !try_entry(c, i))
            continue;

        double start = clock_seconds(), loss = greedy_loss(c->fit->arena, &c->level);

        n_stalled = loss < least * (1 - LEAST_GAIN) ? 0 : n_stalled + 1;
        least = MIN(least, loss);
        if (c->deadline > 0) /* the last steps take a few times as long as this one did */
            c->deadline = recipe->deadline - MIN(5 * (clock_seconds() - start), limit / 4);
    }
}

/* The same members and meta-model as a stack of bags, or as a blend. */
static Recipe *recipe_of_result(const Contest *c, Recipe *meta)
{
    Arena *arena = c->fit->arena;
    Recipe *recipe = recipe_new(arena, c->n_folds > 1 ? &stack : &blend);

    recipe->meta = meta;
    recipe_setting(recipe, "passthrough")->word = "false";
    if (c->n_folds > 1)
        recipe_set(recipe, "folds", c->n_folds);
    else
        recipe_set(recipe, "holdout", holdout_share(c->fit->view->n_rows));
    for (int m = 0; m < c->level.ensemble.n_members; m++) {
        Recipe *member = c->finished[m];

        if (c->n_folds > 1 && !is_steady(member)) {
            member = recipe_new(arena, &bag);
            member->members[member->n_members++] = c->finished[m];
            recipe_set(member, "folds", c->n_folds);
        }
        if (c->level.ensemble.members[m].weight > 0)
            recipe->members[recipe->n_members++] = member;
    }
    return recipe;
}

static void report_choice(const Contest *c, const Finalists *finalists)
{
    const Fit *fit = c->fit;
    Metric metric = recipe_metric(fit->recipe, view_label(fit->view));
    const double *thresholds = nullptr;

    if (metric_has_threshold(metric)) {
        Outcomes outcomes =
            outcomes_of_view(fit->arena, &finalists->predicted, finalists->predictions);

        thresholds = thresholds_tune(fit->findings->arena, metric, &outcomes);
    }
    report_findings(fit, recipe_of_result(c, finalists->meta), metric, thresholds);
}

static void fit_auto(const Fit *fit)
{
    Arena *arena = fit->arena;
    int most = fit->recipe->n_candidates;
    Contest c = {
        fit,
        recipe_int(fit->recipe, "folds"),
        .level = {{.members = NEW(arena, Member, most), .dropped = NEW(arena, Member, most)},
                  {NEW(arena, double *, most), NEW(arena, Bytes, most)}},
        .finished = NEW(arena, Recipe *, most),
        .deadline = fit->recipe->deadline,
        .share_left = 1};

    c.seconds_expected = fit->recipe->candidates[0]->seconds / 100;
    c.seconds_taken = c.seconds_expected * c.n_folds / pool_threads();
    c.splits = c.n_folds > 1
                   ? split_folds(arena, fit->view, c.n_folds, fit->seed)
                   : split_holdout(arena, fit->view, holdout_share(fit->view->n_rows), fit->seed);
    require_splits(c.splits, fit->view, "auto");
    run_contest(&c);
    if (fit->progress == &call_progress)
        progress_set_stage(STAGE_COMBINING);

    Finalists finalists = choose_finalists(fit, &c.level);

    if (fit->findings)
        report_choice(&c, &finalists);
    write_finalists(fit, &c.level, &finalists);
}

static void resolve_auto(Recipe *recipe, const Shape *shape)
{
    bool is_outermost = shape->started_at > 0;
    Shape part = *shape;

    recipe_metric(recipe, shape->label);
    if (!is_outermost && !recipe_setting(recipe, "time_limit")->word)
        fail_with(ERROR_ARGUMENT, nullptr, "Give this one max_models instead.",
                  "only the outermost auto of a fit takes a time_limit");
    if (recipe_is(recipe, "max_models", "none") && recipe_is(recipe, "time_limit", "auto"))
        recipe_set(recipe, is_outermost ? "time_limit" : "max_models",
                   is_outermost ? DEFAULT_SECONDS : NESTED_MODELS);

    bool has_limit = !recipe_setting(recipe, "time_limit")->word;

    recipe->deadline = has_limit ? shape->started_at + recipe_number(recipe, "time_limit") : 0;
    part.started_at = 0;
    add_portfolio(recipe, &part, has_limit ? recipe_number(recipe, "time_limit") : INFINITY);
}

static const Parameter parameters[] = {
    {"time_limit", PARAMETER_REAL, "auto", 0.001, 1e7, "auto, none",
     "The seconds that the whole call may take. Auto is 60, unless max_models is given."},
    {"max_models", PARAMETER_INTEGER, "none", 1, 1e6, "none",
     "The most entries of the portfolio to try."},
    METRIC_PARAMETER,
    {"folds", PARAMETER_INTEGER, "auto", 1, MAX_FOLDS, "auto",
     "The folds of each bag, or 1 for a holdout. Auto is 8, or fewer if time is short."},
    COMMON_PARAMETERS,
};

const Learner automatic = {"auto", parameters, .resolve = resolve_auto, .fit = fit_auto};
