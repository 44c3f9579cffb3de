/*
 * Turns features into a vector, for the models that need one: first a dense part of imputed and
 * scaled numbers, then a sparse part of NULL flags, levels and terms.
 */
#pragma once

#include "model/model.h"

typedef struct NumberInput {
    int slot;
    float low, high, center, scale;
    float fill; /* the result for NULL */
} NumberInput;

typedef struct SparseInput {
    int slot;
    int has_null_flag; /* its last position; the only one for a number */
    float scale;       /* of terms */

    /* Not stored. */
    FeatureKind kind;
    int n_levels, offset;
} SparseInput;

typedef struct Encoder {
    bool is_binary; /* a number is 1 above its center, and a term is 1 */
    int n_numbers, n_sparse_inputs;
    NumberInput *numbers;
    SparseInput *sparse_inputs;
    int sparse_width;
} Encoder;

/* Fills in what is not stored. */
void encoder_lay_out(Encoder *encoder, Space space);

void encoder_write(const Encoder *encoder, Bytes *out);
Encoder encoder_open(Opener *opener);

static inline int encoder_width(const Encoder *encoder)
{
    return encoder->n_numbers + encoder->sparse_width;
}

static inline float encode_number(const NumberInput *input, bool is_binary, float value)
{
    const float farthest = 1e9f; /* keeps squares and sums finite */
    float scaled = (CLAMP(value, input->low, input->high) - input->center) * input->scale;

    scaled = is_binary ? (float)(value > input->center) : CLAMP(scaled, -farthest, farthest);
    return isnan(value) ? input->fill : scaled;
}

/* The position that a number or a category sets to 1 in the sparse part, or -1. */
static inline int encode_level(const SparseInput *input, float value)
{
    if (isnan(value))
        return input->has_null_flag ? input->offset + input->n_levels : -1;
    return input->kind == FEATURE_CATEGORY && value < (float)input->n_levels
               ? input->offset + (int)value
               : -1;
}

static inline float encode_term(const SparseInput *input, bool is_binary, float weight)
{
    return is_binary ? 1 : weight * input->scale;
}

void encode_numbers(const Encoder *encoder, const Row *row, float *vector);

/* For models without a sparse path. They take no terms. */
Encoder encoder_open_dense(Opener *opener);
void encode_dense(const Encoder *encoder, const Row *row, float *vector);
