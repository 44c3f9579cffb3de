/*
 * A stored model inside another. It keeps its own columns, dictionaries, cuts and classes, and
 * encodes the whole's input for itself, so it predicts just what it did alone.
 */
#pragma once

#include "model/predictor.h"

enum { MAX_PART_DEPTH = 4 };

/* A stored model, and where its classes and columns are among the whole's. */
typedef struct PartSource {
    const Predictor *predictor;
    const char *bytes;
    size_t length;
    int *classes, *columns;
} PartSource;

void part_write(const PartSource *part, Bytes *out);

/* Whether the input of the whole's column has all that the part's column reads. */
bool column_supplies(const Column *whole, const Column *part);

/* How many levels of parts it has. */
int part_depth(const Predictor *predictor);

/* Fails unless the root is an ensemble of parts. */
Profile profile_of_parts(Arena *arena, const Predictor *whole);
