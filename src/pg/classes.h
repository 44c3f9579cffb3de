/* Finds a model's class from a value of any type that equals it. */
#pragma once

#include "pg/cell.h"

typedef struct ClassIndex {
    const Label *label;
    Column column; /* for reading values */
    KeySet keys;
    int *classes; /* by key */
} ClassIndex;

/* How a label's values are read: as a category, or as a number. */
Column label_as_column(const Label *label, ColumnKind kind);

/* Its name, with 1.0 and true written as 1. NULL if the name is NA or the like. */
Text class_as_number(const Label *label, int class);

ClassIndex class_index_new(Arena *arena, const Label *label);

/* -1 if there is no such class. */
int class_find(const ClassIndex *index, const Cell *cell);

/* Fails if there is no such class. */
int class_require(const ClassIndex *index, const Cell *cell, const char *purpose);
