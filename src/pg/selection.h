/* Which of a source's columns a fit reads, and in what role. */
#pragma once

#include "pg/arguments.h"
#include "pg/source.h"

/* Positions in the source. The optional ones are -1 when not given. */
typedef struct Selection {
    int label, weight, group, time;
    int n_features;
    int *features;
    bool *is_categorical; /* by position */
    int key_length;       /* of the primary key; 0 without one that the caller may read */
    int *key;
} Selection;

/* Opens the table or view that the argument names. */
Source source_argument(const Arguments *arguments, const char *name);

Selection select_columns(const Source *source, const Arguments *arguments);
