/* Members, and a way to combine them. */
#pragma once

#include "data/metrics.h"
#include "model/model.h"

typedef enum {
    COMBINE_MEAN,
    COMBINE_META,
    N_COMBINERS,
} Combiner;

/* How the members' predictions reach the mean or the meta-model. */
typedef struct Feed {
    bool as_classes; /* all of the probability goes to the likeliest class */
    bool as_log_odds;
} Feed;

typedef struct Member {
    const char *name;
    double weight;            /* NaN if the combiner gives none */
    double scores[N_METRICS]; /* from validation; NaN without any */

    /* Once opened. */
    Model *model;
    double *prediction; /* for the last row */
} Member;

typedef struct Ensemble {
    Model model;
    const Label *label;
    Combiner combiner;
    Feed feed;
    bool is_one_model; /* to users: a bag, or a calibrated model */
    int n_members;
    Member *members;
    int n_dropped;
    Member *dropped; /* tried and not kept: they have scores, but no models */
    const char *meta_name;
    Derived meta;
} Ensemble;

/* With no scores yet. */
Member member_named(const char *name, double weight);

/* A member's prediction as label_n_scores() features. */
void feed_features(Feed feed, const Label *label, const double *prediction, float *features);

/* Frees the members' bytes. For a meta-model, the derived features' cuts and its bytes follow. */
void ensemble_write(const Ensemble *ensemble, Bytes *member_models, Bytes *out);

/* The model as an ensemble whose members users see, or NULL. */
const Ensemble *ensemble_of(const Model *model);
