#include "learn/summaries.h"

#include "base/hash.h"
#include "base/maths.h"
#include "base/pool.h"
#include "data/splitter.h"
#include "learn/contrasts.h"
#include "learn/pairs.h"
#include "model/summarized.h"

enum { N_FOLDS = 5, MAX_TABLE_SIZE = 1 << 22, SEED_PLACE = 0x5354 };

/* How many rows of the overall average each key starts with. */
static constexpr double MIN_SMOOTHING = 0.2;
static constexpr double MAX_SMOOTHING = 10;
static constexpr double TERM_SMOOTHING = 2;

typedef struct Summarizing {
    const Fit *fit;
    Splits splits;
    Summary *summaries;
    const Feature **sources;
    Feature **features; /* each summary's first */
    Moments moments;
} Summarizing;

bool feature_needs_summary(const Feature *feature)
{
    return feature->kind == FEATURE_TERMS ||
           (feature->kind == FEATURE_CATEGORY && feature->n_levels > MANY_LEVELS);
}

static Summary summary_shaped(const Label *label, int slot, const Feature *feature)
{
    Summary summary = {slot, feature->kind == FEATURE_TERMS, 0,
                       MIN(label_n_scores(label), MAX_EFFECTS), .partner = -1};

    summary.n_keys =
        MIN(feature->n_levels + !summary.of_terms, MAX_TABLE_SIZE / summary_table_width(&summary));
    return summary;
}

void shape_add_feature(Shape *shape, const Feature *feature)
{
    Summary summary = summary_shaped(shape->label, 0, feature);
    int count = feature_needs_summary(feature) ? summary_n_features(&summary) : 1;

    shape->n_features += count;
    shape->width += feature_needs_summary(feature) ? count : MAX(feature->n_levels, 1);
    shape->has_terms |= feature->kind == FEATURE_TERMS;
    if (feature->kind == FEATURE_CATEGORY) {
        shape->n_categories++;
        shape->most_levels = MAX(shape->most_levels, feature->n_levels);
    }
}

/* For each key and then for all rows: the sums behind each effect, and the weight. */
static void sum_labels(const Summarizing *job, const Summary *summary, const View *view,
                       double *sums)
{
    const Dataset *data = view->data;
    const Feature *feature = job->sources[summary - job->summaries];
    size_t n_effects = summary->n_effects, width = n_effects + 1;

    memset(sums, 0, (summary->n_keys + 1) * width * sizeof *sums);
    for (int i = 0; i < view->n_rows; i++) {
        int row = view->rows[i], key = summary->of_terms ? 0 : summary_key(feature->values[row]);
        Terms keys = summary->of_terms ? feature->terms[row] : (Terms){1, &key};
        size_t effect = n_effects > 1 ? MIN((size_t)data->classes[row], n_effects - 1) : 0;
        double weight = data->weights[row];
        double amount = !data->classes
                            ? (data->values[row] - job->moments.mean) / job->moments.deviation
                        : n_effects > 1 ? 1
                                        : data->classes[row];

        if (i % 1024 == 0)
            check_cancel();
        for (int t = -1; t < keys.count; t++) {
            if (t < 0 || keys.ids[t] < summary->n_keys) {
                double *own = sums + (t < 0 ? summary->n_keys : keys.ids[t]) * width;

                own[effect] += weight * amount;
                own[n_effects] += weight;
            }
        }
    }
}

/*
 * The variance of the label within levels over that between them, by analysis of variance. Where
 * levels differ much, a single row says a lot about its level.
 */
static double level_smoothing(const Summary *summary, const double *sums, bool is_regression)
{
    size_t n_effects = summary->n_effects, width = n_effects + 1;
    const double *overall = sums + summary->n_keys * width;
    double weight = overall[n_effects], total = is_regression ? weight : 0;
    double between = 0, squared_weights = 0, n_levels = 0;

    for (size_t e = 0; e < n_effects && !is_regression; e++)
        total += overall[e] * (1 - overall[e] / weight);
    for (const double *own = sums; own < overall; own += width) {
        for (size_t e = 0; e < n_effects && own[n_effects] > 0; e++) {
            double gap = own[e] / own[n_effects] - overall[e] / weight;

            between += own[n_effects] * gap * gap;
        }
        squared_weights += own[n_effects] * own[n_effects];
        n_levels += own[n_effects] > 0;
    }

    double within = MAX(total - between, 0) / MAX(weight - n_levels, 1);
    double of_levels =
        (between - (n_levels - 1) * within) / MAX(weight - squared_weights / weight, 1);

    return of_levels > 0 && weight > 1.1 * n_levels
               ? CLAMP(within / of_levels, MIN_SMOOTHING, MAX_SMOOTHING)
               : MAX_SMOOTHING;
}

/* An effect is a smoothed mean's distance from the overall mean; for classes, on a log scale. */
static void fill_table(const Summarizing *job, Summary *summary, const View *view, double *sums)
{
    size_t n_effects = summary->n_effects, width = summary_table_width(summary);
    int n_classes = view_label(view)->n_classes;
    const double *overall = sums + summary->n_keys * (n_effects + 1);

    sum_labels(job, summary, view, sums);

    /* In proportion to the rows, so that the folds' effects are as large as the stored ones. */
    double smoothing =
        (summary->of_terms ? TERM_SMOOTHING : level_smoothing(summary, sums, n_classes == 0)) *
        view->n_rows / job->fit->view->n_rows;

    memset(summary->table, 0, summary->n_keys * width * sizeof(float));
    for (size_t key = 0; key < (size_t)summary->n_keys; key++) {
        const double *own = sums + key * (n_effects + 1);
        float *entry = summary->table + key * width;

        if (own[n_effects] == 0 || (summary->of_terms && own[n_effects] == overall[n_effects]))
            continue;
        for (size_t e = 0; e < n_effects; e++) {
            double prior = n_classes > 0 ? (overall[e] + 0.5) / (overall[n_effects] + 1)
                                         : overall[e] / overall[n_effects];
            double mean = (own[e] + smoothing * prior) / (own[n_effects] + smoothing);

            entry[e] =
                (float)(n_classes == 0   ? mean - prior
                        : n_classes == 2 ? stable_log(mean * (1 - prior) / (prior * (1 - mean)))
                                         : stable_log(mean / prior));
        }
        if (!summary->of_terms)
            entry[n_effects] = (float)sqrt(own[n_effects] / overall[n_effects]);
    }
}

static void fit_summary(void *context, int index)
{
    const Summarizing *job = context;
    Summary *summary = &job->summaries[index];
    const Feature *source = job->sources[index];
    Arena *arena = job->fit->arena;
    double *sums = NEW(arena, double, (summary->n_keys + 1) * ((size_t)summary->n_effects + 1));
    float values[MAX_EFFECTS + 3];

    summary->table = NEW(arena, float, (size_t)summary->n_keys *summary_table_width(summary));
    for (const Split *s = job->splits.items; s < job->splits.items + job->splits.count; s++) {
        fill_table(job, summary, &s->train, sums);
        for (int i = 0; i < s->valid.n_rows; i++) {
            int row = s->valid.rows[i];

            if (summary->of_terms)
                summarize_terms(summary, &source->terms[row], values);
            else
                summarize_level(summary, source->values[row], values);
            for (int f = 0; f < summary_n_features(summary); f++)
                job->features[index][f].values[row] = values[f];
        }
    }
    fill_table(job, summary, job->fit->view, sums);
    arena_release(arena, sums);
}

static void fill_contrast(const View *view, const Contrast *contrast, float *values)
{
    const float *a = view->space.features[contrast->slots[0]]->values;
    const float *b = view->space.features[contrast->slots[1]]->values;

    check_cancel();
    for (const int *row = view->rows; row < view->rows + view->n_rows; row++)
        values[*row] = contrast_value(contrast, a[*row], b[*row]);
}

static int count_asked(const Recipe *recipe, const char *name)
{
    return recipe_has(recipe, name) ? recipe_int(recipe, name) : 0;
}

View summaries_fit(const Fit *fit)
{
    const View *view = fit->view;
    bool reads_bins = fit->recipe->learner->reads == READS_BINS;
    int n_pairs = count_asked(fit->recipe, "category_pairs");
    Contrast contrasts[MAX_PAIRS];
    int n_contrasts =
        contrasts_choose(fit->arena, view, count_asked(fit->recipe, "number_pairs"), contrasts);
    Pair *pairs = NEW(fit->arena, Pair, n_pairs);
    Summarizing job = {fit, .summaries = NEW(fit->arena, Summary, view->n_features + n_pairs),
                       .sources = NEW(fit->arena, const Feature *, view->n_features + n_pairs)};
    int *slots = NEW(fit->arena, int, view->n_features), count = 0, n_derived = n_contrasts;
    View kept = *view;

    kept.slots = slots;
    kept.n_features = 0;
    for (int i = 0; i < view->n_features; i++) {
        const Feature *feature = view_feature(view, i);

        if (feature_needs_summary(feature)) {
            job.sources[count] = feature;
            job.summaries[count++] = summary_shaped(view_label(view), view->slots[i], feature);
        }
        if (!feature_needs_summary(feature) ||
            (feature->kind == FEATURE_CATEGORY &&
             feature->n_levels <= count_asked(fit->recipe, "max_levels"))) {
            slots[kept.n_features++] = view->slots[i];
        }
    }
    n_pairs = pairs_choose(fit->arena, view, n_pairs, pairs);
    for (const Pair *pair = pairs; pair < pairs + n_pairs; pair++, count++) {
        job.sources[count] = &pair->feature;
        job.summaries[count] = summary_shaped(view_label(view), pair->slots[0], &pair->feature);
        job.summaries[count].partner = pair->slots[1];
        job.summaries[count].pairs = pair->levels;
    }
    for (int s = 0; s < count; s++)
        n_derived += summary_n_features(&job.summaries[s]);
    if (n_derived == 0)
        return *view;

    Feature *derived = features_new(fit->arena, n_derived, view->data->n_rows);

    job.features = NEW(fit->arena, Feature *, count);
    for (int s = 0, first = 0; s < count; first += summary_n_features(&job.summaries[s++]))
        job.features[s] = derived + first;
    for (int c = 0; c < n_contrasts; c++)
        fill_contrast(view, &contrasts[c], derived[n_derived - n_contrasts + c].values);
    if (count > 0)
        job.splits = split_folds(fit->arena, view, N_FOLDS, hash_combine(fit->seed, SEED_PLACE));
    job.moments = view_label_moments(view);
    parallel_for(count, fit_summary, &job);

    View extended = view_extend(fit->arena, &kept, derived, n_derived, reads_bins);

    summarized_write(job.summaries, count, contrasts, n_contrasts, fit->out);
    derived_write(derived, n_derived, fit->out);
    return extended;
}
