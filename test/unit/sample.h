/*
 * Seeded tables with a signal to find, and the steps that the host takes to train and score on
 * them. Each row has a hidden level, which decides its label and which its columns hint at.
 */
#pragma once

#include "base/random.h"
#include "data/dataset.h"
#include "learn/learner.h"
#include "model/predictor.h"

/* The columns that a sample can have, as flags. */
enum {
    WITH_NUMBERS = 1 << 0, /* a vector, and a number */
    WITH_CATEGORY = 1 << 1,
    WITH_MANY_LEVELS = 1 << 2,
    WITH_PROSE = 1 << 3,
    WITH_PHRASE = 1 << 4,
    WITH_TAGS = 1 << 5,
    WITH_INSTANT = 1 << 6,
    WITH_CODE = 1 << 7,
    WITH_EXTREMES = 1 << 8,  /* infinities, 1e300 and 1e-300, with no signal */
    WITH_CONSTANTS = 1 << 9, /* a constant, and columns that are all NULL */
    WITH_EVERYTHING = (1 << 10) - 1,
};

typedef struct Design {
    int n_rows;
    int n_classes; /* 0 for regression */
    unsigned columns;
    double null_share;
    bool has_weights, has_groups, has_times;
    uint64_t seed;
} Design;

enum { MAX_SAMPLE_COLUMNS = 16 };

typedef struct SampleCell {
    double numbers[INSTANT_PARTS];
    Text text;
} SampleCell;

typedef struct SampleRow {
    double label, weight, time;
    uint64_t group;
    SampleCell cells[MAX_SAMPLE_COLUMNS];
} SampleRow;

/* Tests may change the rows. */
typedef struct Sample {
    Design design;
    int n_columns;
    Column columns[MAX_SAMPLE_COLUMNS];
    SampleRow *rows;
} Sample;

Sample *sample_new(Arena *arena, Design design);
void sample_shuffle(Sample *sample, uint64_t seed);
Dataset *sample_dataset(Arena *arena, const Sample *sample, uint64_t seed);

/* As the host does. With no threads, the body runs on the caller's. */
void run_on_threads(Arena *arena, int n_threads, void (*body)(void *context), void *context);

void ignore_notice(const char *message);

/* The stored model. All else that the fit allocates is freed if it succeeds. */
Bytes sample_fit(Arena *arena, const Sample *sample, const char *recipe, int n_threads,
                 uint64_t seed);

enum { HEADER_BYTES = 32 }; /* of a stored model */

Predictor *open_model(Arena *arena, Bytes model);
const double *sample_predict(Predictor *predictor, const SampleRow *row);

static inline bool bytes_equal(Bytes a, Bytes b)
{
    return a.length == b.length && a.data && b.data && memcmp(a.data, b.data, a.length) == 0;
}

/* Finite; and for classes, probabilities that sum to 1. */
bool is_sound_prediction(const Label *label, const double *prediction);

/* Scores ordinary, extreme and NULL rows, with whatever columns the model has. */
bool scores_soundly(Predictor *predictor);
