#include "model/encoder.h"

#include "base/error.h"

enum { MAX_SPARSE_WIDTH = 1 << 26, MAX_DENSE_WIDTH = 1 << 20 };

void encoder_lay_out(Encoder *encoder, Space space)
{
    encoder->sparse_width = 0;
    for (int i = 0; i < encoder->n_sparse_inputs; i++) {
        SparseInput *input = &encoder->sparse_inputs[i];

        input->kind = space.features[input->slot]->kind;
        input->n_levels = space.features[input->slot]->n_levels;
        input->offset = encoder->sparse_width;
        encoder->sparse_width += input->n_levels + input->has_null_flag;
        if (encoder->sparse_width > MAX_SPARSE_WIDTH)
            fail(ERROR_LIMIT, "the columns have more than %d levels and terms in all",
                 MAX_SPARSE_WIDTH);
    }
}

void encoder_write(const Encoder *encoder, Bytes *out)
{
    put_int(out, encoder->is_binary);
    put_int(out, encoder->n_numbers);
    PUT_ARRAY(out, encoder->numbers, encoder->n_numbers);
    put_int(out, encoder->n_sparse_inputs);
    for (int i = 0; i < encoder->n_sparse_inputs; i++)
        put_bytes(out, &encoder->sparse_inputs[i], offsetof(SparseInput, kind));
}

Encoder encoder_open(Opener *opener)
{
    Reader *reader = opener->reader;
    Encoder encoder = {.is_binary = get_int(reader, 0, 1)};

    encoder.n_numbers = get_count(reader, 0, MAX_DENSE_WIDTH);
    encoder.numbers = NEW(opener->arena, NumberInput, encoder.n_numbers);
    for (NumberInput *in = encoder.numbers; in < encoder.numbers + encoder.n_numbers; in++) {
        get_into(reader, in, sizeof *in);
        require(opener_use(opener, in->slot, USES_VALUE)->kind == FEATURE_NUMBER,
                "A feature is not a number");
        require(isfinite(in->low) && isfinite(in->high) && isfinite(in->center) &&
                    isfinite(in->scale) && isfinite(in->fill),
                "A number is not finite");
    }
    encoder.n_sparse_inputs = get_count(reader, 0, opener->space.count);
    encoder.sparse_inputs = NEW(opener->arena, SparseInput, encoder.n_sparse_inputs);
    for (int i = 0; i < encoder.n_sparse_inputs; i++) {
        SparseInput *input = &encoder.sparse_inputs[i];

        input->slot = GET(reader, int32_t);
        input->has_null_flag = get_int(reader, 0, 1);
        input->scale = GET(reader, float);
        require(isfinite(input->scale), "A number is not finite");
        opener_use(opener, input->slot, USES_VALUE);
    }
    encoder_lay_out(&encoder, opener->space);
    return encoder;
}

Encoder encoder_open_dense(Opener *opener)
{
    Encoder encoder = encoder_open(opener);

    for (int i = 0; i < encoder.n_sparse_inputs; i++)
        require(encoder.sparse_inputs[i].kind != FEATURE_TERMS, "A dense model reads terms");
    require(encoder_width(&encoder) <= MAX_DENSE_WIDTH, "A dense model is too wide");
    return encoder;
}

void encode_numbers(const Encoder *encoder, const Row *row, float *restrict vector)
{
    for (int i = 0; i < encoder->n_numbers; i++) {
        const NumberInput *input = &encoder->numbers[i];

        vector[i] = encode_number(input, encoder->is_binary, row->values[input->slot]);
    }
}

void encode_dense(const Encoder *encoder, const Row *row, float *vector)
{
    float *sparse = vector + encoder->n_numbers;

    encode_numbers(encoder, row, vector);
    memset(sparse, 0, encoder->sparse_width * sizeof *sparse);
    for (int i = 0; i < encoder->n_sparse_inputs; i++) {
        const SparseInput *input = &encoder->sparse_inputs[i];
        int position = encode_level(input, row->values[input->slot]);

        if (position >= 0)
            sparse[position] = 1;
    }
}
