#include "combine/level.h"

#include "base/hash.h"
#include "base/pool.h"
#include "combine/fit.h"
#include "combine/recipe.h"

enum { META_SEED_PLACE = MAX_MEMBERS };

typedef struct LevelJob {
    Arena *arena;
    Level *level;
    Feature *features;
} LevelJob;

static const char *member_name(Arena *arena, Recipe *const *members, int index)
{
    Bytes name = {arena};
    int n_alike = 0;

    for (int m = 0; m < index; m++)
        n_alike += strcmp(members[m]->text, members[index]->text) == 0;
    put_text(&name, "%s", members[index]->text);
    if (n_alike > 0)
        put_text(&name, " #%d", n_alike + 1);
    return name.data;
}

static void score_member(void *context, int m)
{
    const LevelJob *job = context;
    Arena *arena = arena_child(job->arena);
    Outcomes outcomes =
        outcomes_of_view(arena, &job->level->validated, job->level->members.predictions[m]);

    for (Metric metric = 0; metric < N_METRICS; metric++)
        job->level->ensemble.members[m].scores[metric] = metric_score(arena, metric, &outcomes);
    arena_destroy(arena);
}

Level level_fit(const Fit *fit, Recipe *const *members, int n_members, Splits splits, Keep keep)
{
    Level level = {
        {.n_members = n_members, .members = NEW(fit->arena, Member, n_members), .meta_name = ""},
        cross_fit(fit, members, n_members, splits, keep),
        splits_validated(fit->arena, fit->view, splits)};

    for (int m = 0; m < n_members; m++)
        level.ensemble.members[m] =
            member_named(member_name(fit->arena, members, m), 1.0 / n_members);
    return level;
}

void level_score(const Fit *fit, Level *level)
{
    parallel_for(level->ensemble.n_members, score_member, &(LevelJob){fit->arena, level});
}

static void feed_member(void *context, int m)
{
    const LevelJob *job = context;
    const View *view = &job->level->validated;
    const Label *label = view_label(view);
    size_t n_scores = label_n_scores(label), n_outputs = label_n_outputs(label);
    double *predictions = job->level->members.predictions[m];
    float values[MAX_CLASSES];

    for (int i = 0; i < view->n_rows; i++) {
        check_cancel();
        feed_features(job->level->ensemble.feed, label, predictions + view->rows[i] * n_outputs,
                      values);
        for (size_t k = 0; k < n_scores; k++)
            job->features[m * n_scores + k].values[view->rows[i]] = values[k];
    }
}

View level_view(Arena *arena, const Level *level, const Recipe *meta, bool passthrough)
{
    View view = level->validated;
    int n_members = level->ensemble.n_members;
    int n_features = n_members * label_n_scores(view_label(&view));
    Feature *features = features_new(arena, n_features, view.data->n_rows);
    Level fed = *level;

    fed.ensemble.feed.as_log_odds = meta->learner->takes_log_odds;
    parallel_for(n_members, feed_member, &(LevelJob){arena, &fed, features});
    view.n_features = passthrough ? view.n_features : 0;
    view = view_extend(arena, &view, features, n_features, recipe_reads_bins(meta));
    view.n_members = n_members;
    return view;
}

void level_drop_weightless(Level *level)
{
    Ensemble *ensemble = &level->ensemble;
    int n_kept = 0;

    for (int m = 0; m < ensemble->n_members; m++) {
        ensemble->members[n_kept] = ensemble->members[m];
        level->members.models[n_kept] = level->members.models[m];
        level->members.predictions[n_kept] = level->members.predictions[m];
        n_kept += ensemble->members[m].weight > 0;
    }
    ensemble->n_members = n_kept;
}

void level_write_mean(const Fit *fit, Level *level)
{
    level_drop_weightless(level);
    level->ensemble.combiner = COMBINE_MEAN;
    ensemble_write(&level->ensemble, level->members.models, fit->out);
}

void level_write_with_meta(const Fit *fit, Level *level, const Recipe *meta, bool passthrough)
{
    Ensemble *ensemble = &level->ensemble;
    int n_members = ensemble->n_members,
        n_features = n_members * label_n_scores(view_label(fit->view));
    double *weights = NEW(fit->arena, double, n_members);
    Bytes meta_model = {fit->arena};
    View view = level_view(fit->arena, level, meta, passthrough);

    ensemble->meta_name = meta->text;
    ensemble->feed.as_log_odds = meta->learner->takes_log_odds;
    for (int m = 0; m < n_members; m++) {
        weights[m] = NAN;
        arena_release(fit->arena, level->members.predictions[m]);
    }
    fit_recipe(&(Fit){meta, &view, hash_combine(fit->seed, META_SEED_PLACE), fit->arena,
                      &meta_model, weights, fit->progress});
    for (int m = 0; m < n_members; m++)
        ensemble->members[m].weight = weights[m];
    if (meta->learner->only_weighs) {
        level_write_mean(fit, level);
        return;
    }
    ensemble->combiner = COMBINE_META;
    ensemble_write(ensemble, level->members.models, fit->out);
    derived_write(view_feature(&view, view.n_features - n_features), n_features, fit->out);
    put_and_release(fit->out, &meta_model);
}
