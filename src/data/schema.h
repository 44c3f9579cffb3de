/* The label and the columns of a model, and the one encoding of a row into features. */
#pragma once

#include "base/keyset.h"
#include "data/feature.h"

typedef enum {
    COLUMN_NUMBER,
    COLUMN_VECTOR,
    COLUMN_INSTANT,
    COLUMN_CATEGORY,
    COLUMN_CODE, /* text that is both a number and a category */
    COLUMN_PROSE,
    COLUMN_PHRASE, /* text that is both prose and a category */
    COLUMN_TAGS,
    N_COLUMN_KINDS,
} ColumnKind;

/* What a value measures, and so which types convert to it, and how its text is read. */
typedef enum {
    NOTATION_NUMBER,
    NOTATION_SINGLE, /* a number rounded to float4 */
    NOTATION_BOOLEAN,
    NOTATION_MONEY,
    NOTATION_DURATION,
    NOTATION_INSTANT,
    NOTATION_TEXT,
    NOTATION_CASELESS,
    NOTATION_LEXEMES,
    N_NOTATIONS,
} Notation;

/* The numbers of an instant. The last three are categories, counted from 0. */
enum {
    INSTANT_SECONDS,
    INSTANT_DAY_OF_YEAR,
    INSTANT_DAY_OF_MONTH,
    INSTANT_TIME_OF_DAY,
    INSTANT_WEEKDAY,
    INSTANT_MONTH,
    INSTANT_HOUR,
    INSTANT_PARTS,
};

enum {
    MAX_LEVELS = 1 << 22,
    MAX_TERMS = 1 << 19,
    TAG_FLAGS = 32, /* the commonest tags are numbers as well */
};

/* UTF-8, not terminated. Tags each end in a zero byte. No data is NULL. */
typedef struct Text {
    const char *data;
    size_t length;
} Text;

/* Its features are, in order: its numbers, its category, its terms, and its tag flags. */
typedef struct Column {
    const char *name;
    ColumnKind kind;
    Notation notation;
    bool was_text; /* the training table held it as text */
    int n_numbers;
    KeySet levels, terms; /* hashes, commonest first */
    float *idf;           /* of each word of prose */
    int first_slot, n_slots;

    /* In training only: the share of a fresh sample that each dictionary would lack. */
    float unseen_levels, unseen_terms;
} Column;

/* Brings a double into the range and precision of a float. Most numbers need no change. */
typedef struct Rescale {
    double center, scale;
} Rescale;

typedef struct Label {
    const char *name;
    Notation notation;
    int n_classes; /* 0 for regression */
    const char **classes;
    int positive; /* or -1 */
    Rescale rescale;
    const double *thresholds; /* one for each class, or NULL */
} Label;

typedef struct Schema {
    Label label;
    int n_columns;
    Column *columns;
    int n_features;
    Feature *features;
    Rescale *rescales; /* by slot */
} Schema;

static inline bool column_has_levels(const Column *column)
{
    return column->kind == COLUMN_CATEGORY || column->kind == COLUMN_CODE ||
           column->kind == COLUMN_PHRASE;
}

static inline bool column_has_terms(const Column *column)
{
    return column->kind >= COLUMN_PROSE;
}

static inline int column_terms_slot(const Column *column)
{
    return column->first_slot + column_has_levels(column);
}

/* The length of a prediction: a probability for each class, or one value. */
static inline int label_n_outputs(const Label *label)
{
    return MAX(label->n_classes, 1);
}

/* The length of a score: as above, but two classes share one. */
static inline int label_n_scores(const Label *label)
{
    return label->n_classes > 2 ? label->n_classes : 1;
}

/* The class whose probability is the greatest multiple of its threshold. Ties go to the first. */
int label_decide(const Label *label, const double *probabilities);

static inline double label_restore(const Label *label, double value)
{
    return value / label->rescale.scale + label->rescale.center;
}

#define HUGE_FEATURE 1e30

static inline float rescale_number(Rescale rescale, double number)
{
    double value = (number - rescale.center) * rescale.scale;

    value = value > HUGE_FEATURE ? HUGE_FEATURE : value;
    return (float)(value < -HUGE_FEATURE ? -HUGE_FEATURE : value);
}

/* Gives each column its slots and its features, which have no data yet. */
void schema_lay_out(Arena *arena, Schema *schema);

void schema_write(const Schema *schema, Bytes *out);
Schema schema_read(Reader *reader);

/* A row as the host reads it. */
typedef struct Input {
    double *numbers; /* by slot; NaN is NULL */
    Text *texts;     /* by column */
} Input;

typedef struct RowEncoder RowEncoder;

RowEncoder *row_encoder_new(Arena *arena, const Schema *schema);

/* Fills in the values and terms. The terms last until the next call. */
void row_encode(RowEncoder *encoder, const Input *input, Row *row);

/* The value of a category feature. */
float column_level(const Column *column, Text text);
