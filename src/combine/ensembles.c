/* Learners whose parameters are learners: blend, stack, vote, bag and calibrate. */
#include "combine/fit.h"
#include "combine/level.h"
#include "combine/portfolio.h"
#include "combine/recipe.h"

static constexpr double SINGLE_HOLDOUT = 0.2;

static Shape shape_of_share(const Shape *shape, double share)
{
    Shape part = *shape;

    part.n_rows = MAX((int)(shape->n_rows * share), 1);
    return part;
}

void resolve_members(Recipe *recipe, const Shape *shape)
{
    if (recipe->n_members == 0)
        add_default_members(recipe, shape);
    recipe->seconds = 0;
    for (int m = 0; m < recipe->n_members; m++) {
        recipe_resolve(recipe->members[m], shape);
        recipe->seconds += recipe->members[m]->seconds;
    }
    recipe->seconds *= recipe_has(recipe, "folds") ? recipe_int(recipe, "folds") : 1;
}

static void resolve_meta(Recipe *recipe, Shape shape)
{
    int n_added = recipe->n_members * label_n_scores(shape.label);

    if (shape.n_features + n_added > MAX_FEATURES)
        fail_with(ERROR_LIMIT, nullptr, "Use fewer members, classes or features.",
                  "the meta-model would have %d features, and the limit is %d",
                  shape.n_features + n_added, MAX_FEATURES);
    if (!recipe_flag(recipe, "passthrough")) {
        shape.n_features = shape.width = 0;
        shape.has_terms = false;
    }
    shape.n_features += n_added;
    shape.width += n_added;
    if (!recipe->meta)
        recipe->meta = recipe_new(shape.arena, &linear_pool);
    recipe_resolve(recipe->meta, &shape);
}

static void fit_level(const Fit *fit, Splits splits, Keep keep)
{
    const Recipe *recipe = fit->recipe;

    require_splits(splits, fit->view, recipe->learner->name);

    double members_share = recipe->seconds / (recipe->seconds + recipe->meta->seconds);
    Progress of_members = {fit->progress, members_share},
             of_meta = {fit->progress, 1 - members_share};
    Fit part = *fit;

    part.progress = &of_members;

    Level level = level_fit(&part, recipe->members, recipe->n_members, splits, keep);

    if (fit->progress == &call_progress)
        progress_set_stage(STAGE_COMBINING);
    part.progress = &of_meta;
    level_score(fit, &level);
    level.ensemble.feed.as_classes =
        fit->view->data->classes && !recipe_flag(recipe, "use_probabilities");
    level_write_with_meta(&part, &level, recipe->meta, recipe_flag(recipe, "passthrough"));
}

static void resolve_blend(Recipe *recipe, const Shape *shape)
{
    double holdout = recipe_number(recipe, "holdout");
    Shape members = shape_of_share(shape, recipe_flag(recipe, "refit") ? 1 : 1 - holdout);

    resolve_members(recipe, &members);
    resolve_meta(recipe, shape_of_share(shape, holdout));
}

static void fit_blend(const Fit *fit)
{
    fit_level(
        fit, split_holdout(fit->arena, fit->view, recipe_number(fit->recipe, "holdout"), fit->seed),
        recipe_flag(fit->recipe, "refit") ? KEEP_REFIT : KEEP_FOLDS);
}

static void resolve_stack(Recipe *recipe, const Shape *shape)
{
    resolve_members(recipe, shape);
    resolve_meta(recipe, *shape);
}

static void fit_stack(const Fit *fit)
{
    fit_level(fit, split_folds(fit->arena, fit->view, recipe_int(fit->recipe, "folds"), fit->seed),
              KEEP_REFIT_OR_BAG);
}

static void resolve_vote(Recipe *recipe, const Shape *shape)
{
    const Setting *weights = recipe_setting(recipe, "weights");
    double total = 0;

    resolve_members(recipe, shape);
    if (shape->label->n_classes == 0 && recipe_is(recipe, "voting", "hard"))
        fail_with(ERROR_ARGUMENT, nullptr, "A soft vote takes the mean of the values.",
                  "a hard vote needs classes, and this is a regression");
    if (!weights->word && weights->n_items != recipe->n_members)
        fail(ERROR_ARGUMENT, "the vote has %d models but %d weights", recipe->n_members,
             weights->n_items);
    for (int m = 0; m < weights->n_items; m++)
        total += weights->items[m];
    if (!weights->word && total == 0)
        fail(ERROR_ARGUMENT, "the vote's weights are all zero");
}

/* A regression's accuracy is its R squared. */
static double accuracy_weight(const Member *member, const View *view)
{
    double score = member->scores[view->data->classes ? METRIC_ACCURACY : METRIC_R2];

    return score > 1e-6 ? score : 1e-6;
}

static void fit_vote(const Fit *fit)
{
    const Recipe *recipe = fit->recipe;
    const Setting *weights = recipe_setting(recipe, "weights");
    bool learns_weights = recipe_is(recipe, "weights", "accuracy");
    Splits splits = {};
    double total = 0;

    if (learns_weights) {
        splits = split_holdout(fit->arena, fit->view, SINGLE_HOLDOUT, fit->seed);
        require_splits(splits, fit->view, "weights=accuracy");
    }

    Level level = level_fit(fit, recipe->members, recipe->n_members, splits, KEEP_REFIT);
    Member *members = level.ensemble.members;

    level_score(fit, &level);
    for (int m = 0; m < recipe->n_members; m++)
        total += members[m].weight = learns_weights  ? accuracy_weight(&members[m], fit->view)
                                     : weights->word ? 1
                                                     : weights->items[m];
    for (int m = 0; m < recipe->n_members; m++)
        members[m].weight /= total;
    level.ensemble.feed.as_classes = recipe_is(recipe, "voting", "hard");
    level.ensemble.meta_name = level.ensemble.feed.as_classes ? "hard vote" : "soft vote";
    level_write_mean(fit, &level);
}

static void fit_bag(const Fit *fit)
{
    Splits splits = split_folds(fit->arena, fit->view, recipe_int(fit->recipe, "folds"), fit->seed);

    put_and_release(fit->out, cross_fit(fit, fit->recipe->members, 1, splits, KEEP_FOLDS).models);
}

void fit_calibrated(const Fit *fit, Recipe *member, const Learner *method, int n_folds)
{
    Splits splits = n_folds > 1 ? split_folds(fit->arena, fit->view, n_folds, fit->seed)
                                : split_holdout(fit->arena, fit->view, SINGLE_HOLDOUT, fit->seed);
    Level level = level_fit(fit, &member, 1, splits, KEEP_REFIT);

    level.ensemble.is_one_model = true;
    if (splits.count > 0)
        level_write_with_meta(fit, &level, recipe_new(fit->arena, method), false);
    else
        put_and_release(fit->out, level.members.models);
}

static void fit_calibrate(const Fit *fit)
{
    Recipe member = *fit->recipe->members[0];

    member.keeps_margins = true; /* one calibration is enough */
    fit_calibrated(fit, &member,
                   recipe_is(fit->recipe, "method", "isotonic") ? &isotonic_calibration
                                                                : &sigmoid_calibration,
                   recipe_int(fit->recipe, "folds"));
}

/* clang-format off */
#define META_PARAMETERS(default_passthrough) \
    {"meta", PARAMETER_RECIPE, "linear_pool", \
     .description = "The model that learns from the members' predictions."}, \
    {"passthrough", PARAMETER_BOOLEAN, default_passthrough, \
     .description = "Whether the meta-model also sees the features."}, \
    {"use_probabilities", PARAMETER_BOOLEAN, "true", \
     .description = "Whether it sees the members' probabilities, or only their classes."}
/* clang-format on */

static const Parameter blend_parameters[] = {
    META_PARAMETERS("true"),
    {"holdout", PARAMETER_REAL, "0.2", 0.001, 0.999, nullptr,
     "The share of rows that the meta-model learns from."},
    {"refit", PARAMETER_BOOLEAN, "false",
     .description = "Whether to refit the members on all rows."},
    COMMON_PARAMETERS,
};

static const Parameter stack_parameters[] = {
    META_PARAMETERS("false"),
    FOLDS_PARAMETER("5"),
    COMMON_PARAMETERS,
};

static const Parameter vote_parameters[] = {
    {"voting", PARAMETER_WORD, "soft", .words = "soft, hard",
     "The mean of probabilities or values, or the majority of classes."},
    {"weights", PARAMETER_REALS, "none", 0, 1e12, "none, accuracy",
     "A weight for each member. Accuracy learns them on a holdout."},
    COMMON_PARAMETERS,
};

static const Parameter bag_parameters[] = {FOLDS_PARAMETER("8"), COMMON_PARAMETERS};

static const Parameter calibrate_parameters[] = {
    {"method", PARAMETER_WORD, "sigmoid", .words = "sigmoid, isotonic", "The shape of the curve."},
    FOLDS_PARAMETER("5"),
    COMMON_PARAMETERS,
};

const Learner blend = {
    "blend",          blend_parameters, .max_members = MAX_MEMBERS, .resolve = resolve_blend,
    .fit = fit_blend,
};

const Learner stack = {
    "stack",          stack_parameters, .max_members = MAX_MEMBERS, .resolve = resolve_stack,
    .fit = fit_stack,
};

const Learner vote = {
    "vote", vote_parameters, .max_members = MAX_MEMBERS, .resolve = resolve_vote, .fit = fit_vote,
};

const Learner bag = {
    "bag", bag_parameters, .max_members = 1, .resolve = resolve_members, .fit = fit_bag,
};

const Learner calibrate = {
    "calibrate",      calibrate_parameters,       .tasks = TASKS_CLASSIFICATION,
    .max_members = 1, .resolve = resolve_members, .fit = fit_calibrate,
};
