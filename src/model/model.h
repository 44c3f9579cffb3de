/*
 * Model kinds. Many learners write few kinds, and one path scores them in validation and in
 * serving.
 *
 * Opening distrusts every byte. After it, predicting neither fails nor allocates. An open model
 * holds its own scratch space, so only one thread may use it.
 */
#pragma once

#include "data/dataset.h"

/* Stored: never renumber. */
typedef enum {
    MODEL_TREES,
    MODEL_LINEAR,
    MODEL_NETWORK,
    MODEL_SUPPORT_VECTORS,
    MODEL_NEIGHBORS,
    MODEL_ISOTONIC,
    MODEL_SUMMARIZED,
    MODEL_ENSEMBLE,
    MODEL_CERTAIN,
    MODEL_PART,
    N_MODEL_KINDS,
} ModelKind;

/* The first field of each kind's own struct. */
typedef struct Model {
    /* Writes label_n_outputs() numbers. */
    void (*predict)(struct Model *model, Row *row, double *prediction);
    ModelKind kind;
} Model;

enum { USES_VALUE = 1, USES_BIN = 2 };

typedef struct Opener {
    Reader *reader;
    Arena *arena;
    const Label *label;
    Space space;
    uint8_t *uses; /* by slot */
    int depth;
    double nanoseconds; /* about how long a prediction takes, whatever the machine */
    int n_slots;        /* the widest that the row gets */

    const struct Predictor *whole; /* if it is a stored model that is being opened */
} Opener;

Opener opener_new(Reader *reader, const Label *label, Space space);
Model *model_open(Opener *opener);

/* Checks a stored slot, notes how it is used, and returns its feature. */
const Feature *opener_use(Opener *opener, int slot, int use);

/* Bins the used features from that slot on, and forgets their uses. */
typedef struct Binner {
    struct BinPlan *numbers;
    int n_categories, *categories;
} Binner;

Binner binner_open(Opener *opener, int first_slot);
void binner_run(const Binner *binner, Row *row);

Row row_new(Arena *arena, int n_slots);

/* A model that reads features which its parent derives. The parent writes them from `first` on. */
typedef struct Derived {
    int first;
    Binner binner;
    Model *model;
} Derived;

/* The model's own bytes follow. */
void derived_write(const Feature *features, int count, Bytes *out);
Derived derived_open(Opener *opener, int count);
void derived_predict(const Derived *derived, Row *row, double *prediction);

/* Turns label_n_scores() scores into a prediction, in place. */
void link_scores(const Label *label, double *scores);

/* Opener.nanoseconds, of a model just written for that view. */
double model_nanoseconds(Arena *arena, const Bytes *model, const View *view);

/* Predicts a view's rows with a model just written. Row r goes to r * label_n_outputs(). */
void model_predict_view(Arena *arena, const Bytes *model, const View *view, double *predictions);

Model *trees_open(Opener *opener);
Model *linear_open(Opener *opener);
Model *network_open(Opener *opener);
Model *support_vectors_open(Opener *opener);
Model *neighbors_open(Opener *opener);
Model *isotonic_open(Opener *opener);
Model *summarized_open(Opener *opener);
Model *ensemble_open(Opener *opener);
Model *certain_open(Opener *opener);
Model *part_open(Opener *opener);

/* A model that always gives that class, for rows that had no other. */
void certain_write(int class, Bytes *out);
