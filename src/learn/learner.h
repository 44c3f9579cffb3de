/* A learner has a name, a parameter table and a way to fit. A recipe is a learner with its
 * settings. */
#pragma once

#include "base/parameter.h"
#include "base/progress.h"
#include "model/ensemble.h"

typedef struct Learner Learner;

typedef struct Recipe {
    const Learner *learner;
    const char *text;  /* as given, normalized */
    Setting *settings; /* by position in the parameter table */
    int n_members;
    struct Recipe **members;
    struct Recipe *meta;
    int n_candidates;
    struct Recipe **candidates; /* what tune and auto choose from */
    const char *search_text;    /* tune's model, with its ranges */
    bool keeps_margins;         /* leaves out the calibration of a learner that gives margins */
    double seconds;             /* once resolved: about how long a fit takes on one core */
    double deadline;            /* once resolved: when its time limit runs out; or zero */
} Recipe;

/* All that defaults may depend on. */
typedef struct Shape {
    Arena *arena;
    const Label *label;
    int n_rows;
    int n_features; /* with the target statistics that stand for terms and many levels */
    int width;      /* of the same as a dense vector */
    bool has_terms;
    int n_categories, most_levels;
    void (*notice)(const char *message); /* or NULL */
    double started_at; /* the call's start, for the outermost recipe of a fit; or zero */
} Shape;

/* What the outermost recipe found out, beyond its model. */
typedef struct Findings {
    Arena *arena;
    const char *recipe; /* that fits such a model without a search; or NULL */
    const double *thresholds;
} Findings;

typedef struct Fit {
    const Recipe *recipe;
    const View *view;
    uint64_t seed;
    Arena *arena;           /* scratch space, freed afterwards */
    Bytes *out;             /* the model is appended */
    double *member_weights; /* for a meta-model to fill in, if it gives its members weights */
    Progress *progress;     /* or NULL */
    double deadline;        /* when a learner that can do so settles for what it has; or zero */
    Findings *findings;     /* NULL for any but the outermost recipe */
} Fit;

/* The form in which a learner takes features. */
typedef enum {
    READS_ANYTHING, /* terms and levels as they are */
    READS_BINS,
    READS_DENSE,
} Reads;

typedef enum { TASKS_BOTH, TASKS_CLASSIFICATION } Tasks;

struct Learner {
    const char *name;
    const Parameter *parameters;
    Reads reads;
    Tasks tasks;
    bool gives_margins; /* for classes; they are calibrated into probabilities */
    int max_members;    /* 0 unless it is an ensemble */
    bool is_outermost_only;

    /* For one that can only be a meta-model. */
    bool is_meta_only;
    bool takes_log_odds;
    bool only_weighs; /* it writes no model: the members are averaged with its weights */

    /* Optional. Replaces each `auto`, and refuses before training what cannot work. */
    void (*resolve)(Recipe *recipe, const Shape *shape);
    void (*fit)(const Fit *fit);
};

/* Ends every parameter table. */
#define COMMON_PARAMETERS                                                                          \
    {"random_state",                                                                               \
     PARAMETER_INTEGER,                                                                            \
     "none",                                                                                       \
     0,                                                                                            \
     UINT32_MAX,                                                                                   \
     "none",                                                                                       \
     "A seed of its own, in place of one derived from the call's."},                               \
        {0}

#define SCALE_PARAMETER                                                                            \
    {"scale", PARAMETER_BOOLEAN, "true", .description = "Whether to standardize numbers."}

#define METRIC_PARAMETER                                                                           \
    {"metric", PARAMETER_WORD, "auto",                                                             \
     .words = "auto, accuracy, error_rate, balanced_accuracy, precision, recall, f1, roc_auc, "    \
              "average_precision, log_loss, brier, rmse, mae, r2",                                 \
     "What to choose by. Auto is log_loss or rmse."}

#define FOLDS_PARAMETER(default_folds)                                                             \
    {"folds", PARAMETER_INTEGER, default_folds, 2, MAX_FOLDS, nullptr, "The number of folds."}

enum { MAX_PAIRS = 64 };

/* clang-format off */
#define PAIRS_PARAMETERS \
    {"category_pairs", PARAMETER_INTEGER, "0", 0, MAX_PAIRS, nullptr, \
     "The most pairs of categories that get target statistics of their own."}, \
    {"max_levels", PARAMETER_INTEGER, "32", 32, 10000, nullptr, \
     "A category with more levels is seen only through its target statistics."}, \
    {"number_pairs", PARAMETER_INTEGER, "0", 0, MAX_PAIRS, nullptr, \
     "The most pairs of correlated numbers whose ratio or difference becomes a feature.", "any(0, 12)"}
/* clang-format on */

bool recipe_has(const Recipe *recipe, const char *name);
Setting *recipe_setting(const Recipe *recipe, const char *name);
bool recipe_is(const Recipe *recipe, const char *name, const char *word);
void recipe_set(Recipe *recipe, const char *name, double number);

static inline double recipe_number(const Recipe *recipe, const char *name)
{
    return recipe_setting(recipe, name)->number;
}

static inline int recipe_int(const Recipe *recipe, const char *name)
{
    return (int)recipe_number(recipe, name);
}

static inline bool recipe_flag(const Recipe *recipe, const char *name)
{
    return recipe_is(recipe, name, "true");
}

/* Fails for a metric of the other task. */
Metric recipe_metric(const Recipe *recipe, const Label *label);

/* INT32_MAX for `none`. */
int recipe_limit(const Recipe *recipe, const char *name);

/* A count or a fraction of the total, from 1 to the total. */
int recipe_share(const Recipe *recipe, const char *name, int total);

void shape_notice(const Shape *shape, const char *message);

/* Turns `auto` into `none` where `needed` fits under the cap, and else into the cap, with a notice.
 */
void resolve_cap(Recipe *recipe, const Shape *shape, const char *name, double needed, double cap);

/* Refuses a model that would be too large to store or to build. */
void expect_model_bytes(const Recipe *recipe, const Shape *shape, double bytes);

extern const Learner random_forest, extra_trees, decision_tree, gradient_boosting;
extern const Learner logistic_regression, ridge, linear_svm, svm;
extern const Learner bernoulli_nb, gaussian_nb, multinomial_nb, knn, mlp;
extern const Learner linear_pool, greedy, sigmoid_calibration, isotonic_calibration;
