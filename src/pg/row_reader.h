/* The columns that a fit reads, and what it needs to know of a row before it keeps it. */
#pragma once

#include "pg/selection.h"

#include "data/lineage.h"

typedef enum {
    HASH_DATUM,
    HASH_FIXED,
    HASH_VARLENA,
    HASH_TEXT,
    HASH_ARRAY,
    HASH_PRINTED
} HashMethod;

/* A column of the scan. */
typedef struct Field {
    int place; /* -1 for an optional one that is not given */
    const char *name;
    ValueType type;
    HashMethod method;
    bool is_categorical;
} Field;

/* How to tell one row from another, to know later whether a model has met it. */
typedef struct Identity {
    Novelty novelty;
    int n_fields;
    Field *fields; /* of the primary key */
    uint64_t types;
} Identity;

/* Many fits may share one, if they take turns. */
typedef struct RowReader {
    Source *source;
    int n_features;
    Field *features, label, weight, group, time;
    Identity identity;
    bool must_regress;

    Datum *values; /* of the last row */
    double *numbers;
} RowReader;

typedef struct TrainingRow {
    const Datum *values; /* by place, none of them toasted */
    const bool *nulls;
    double weight, time;
    uint64_t group; /* zero is a row on its own */
    uint64_t hash;  /* of all that a fit reads */
    uint64_t features_hash, label_hash;
} TrainingRow;

typedef enum { ROW_USABLE, ROW_UNLABELLED, ROW_WEIGHTLESS } RowStatus;

/* Selects the columns in the source. In the current memory context. */
RowReader *row_reader_new(Source *source, const Arguments *arguments);

/* A usable row lasts until the next call. */
RowStatus row_read(RowReader *reader, const Datum *values, const bool *nulls, TrainingRow *row);

/* That which an earlier fit used. False if this source cannot give it. Call it before the scan. */
bool identity_of_lineage(RowReader *reader, const Lineage *lineage, Identity *identity);

/* For any novelty but time. */
uint64_t identity_key(const Identity *identity, const TrainingRow *row);
