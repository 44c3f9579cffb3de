/* A stored model as a whole: its header, its schema and its root model. */
#pragma once

#include "base/hash.h"
#include "model/model.h"
#include "model/profile.h"

enum { MODEL_FORMAT = 1 };

typedef struct Predictor {
    Schema schema;
    const char *recipe;          /* with every parameter resolved */
    const char *recipe_as_given; /* normalized */
    int n_rows;
    Lineage lineage;
    Profile profile;
    Model *root;
    int n_wholes;       /* the combined models that it is inside */
    size_t body_offset; /* of what follows the lineage in its bytes */

    Input input; /* the caller fills this in */
    RowEncoder *encoder;
    Binner binner;
    Row row;
    double *prediction;
} Predictor;

/* The root model's bytes must follow. */
void predictor_write_start(const Dataset *data, const char *recipe_as_given, Bytes *out);

/* The same for a model made of parts, whose profiles serve as its own. */
void predictor_write_start_of_parts(const Dataset *data, const char *recipe_as_given, Bytes *out);

/* Adds what is known only after the fit, the full recipe and the thresholds, and seals it. */
void predictor_write_end(const Label *label, const char *recipe, Bytes *out);

/* Completes the header. */
void predictor_seal(Bytes *out);

/* Fails, saying why, unless the bytes are a whole and undamaged model of a known format. */
Digest predictor_verify(const char *bytes, size_t length);

/* For verified bytes, which it does not keep. */
Predictor *predictor_open(Arena *arena, const char *bytes, size_t length);

/* Opens what follows the lineage. */
Predictor *predictor_read_body(Reader *reader, int n_wholes);

/* Predicts from `input`: each class's probability, or a value in the label's own units. */
const double *predictor_run(Predictor *predictor);
