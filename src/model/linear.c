#include "model/linear.h"

#include "kernel/kernel.h"

typedef struct LinearModel {
    Model model;
    const Label *label;
    Linear linear;
    float *number_weights; /* score by score */
    float *numbers;
} LinearModel;

Linear linear_new(Arena *arena, const Encoder *encoder, const Label *label)
{
    size_t n_scores = label_n_scores(label);

    return (Linear){*encoder, NEW_ZEROED(arena, float, encoder_width(encoder) * n_scores),
                    NEW_ZEROED(arena, double, n_scores)};
}

void linear_add(Linear *linear, const Label *label, const float *weights, Moments moments)
{
    size_t n_scores = label_n_scores(label), count = encoder_width(&linear->encoder) * n_scores;

    for (size_t i = 0; i < count; i++)
        linear->weights[i] += (float)(weights[i] * moments.deviation);
    for (size_t k = 0; k < n_scores; k++)
        linear->biases[k] += weights[count + k] * moments.deviation + moments.mean;
}

void linear_write(const Linear *linear, const Label *label, Bytes *out)
{
    size_t n_scores = label_n_scores(label);

    put_int(out, MODEL_LINEAR);
    encoder_write(&linear->encoder, out);
    PUT_ARRAY(out, linear->weights, encoder_width(&linear->encoder) * n_scores);
    PUT_ARRAY(out, linear->biases, n_scores);
    put_int(out, linear->means != nullptr);
    if (linear->means) {
        PUT_ARRAY(out, linear->means, linear->encoder.n_numbers * label->n_classes);
        PUT_ARRAY(out, linear->precisions, linear->encoder.n_numbers * label->n_classes);
    }
}

ALWAYS_INLINE void add_sparse_part(const Linear *linear, const Row *row, size_t n_scores,
                                   double *restrict scores)
{
    const Encoder *encoder = &linear->encoder;
    const float *weights = linear->weights + encoder->n_numbers * n_scores;

    for (int i = 0; i < encoder->n_sparse_inputs; i++) {
        const SparseInput *input = &encoder->sparse_inputs[i];

        if (input->kind == FEATURE_TERMS) {
            const Terms *terms = &row->terms[input->slot];

            for (int t = 0; t < terms->count; t++) {
                double value = encode_term(input, encoder->is_binary, terms->weights[t]);

                for (size_t k = 0; k < n_scores; k++)
                    scores[k] += value * weights[(input->offset + terms->ids[t]) * n_scores + k];
            }
        } else {
            int position = encode_level(input, row->values[input->slot]);

            for (size_t k = 0; position >= 0 && k < n_scores; k++)
                scores[k] += weights[position * n_scores + k];
        }
    }
}

static void add_bell_curves(const LinearModel *self, double *scores)
{
    const Linear *linear = &self->linear;
    int n_numbers = linear->encoder.n_numbers, n_classes = self->label->n_classes;

    for (int k = 0; k < n_classes; k++) {
        double exponent = 0;

        for (int i = 0; i < n_numbers; i++) {
            double gap = self->numbers[i] - linear->means[k * n_numbers + i];

            exponent -= gap * gap * linear->precisions[k * n_numbers + i] / 2;
        }
        scores[n_classes == 2 ? 0 : k] += n_classes == 2 && k == 0 ? -exponent : exponent;
    }
}

static void linear_predict(Model *model, Row *row, double *scores)
{
    LinearModel *self = (LinearModel *)model;
    size_t n_numbers = self->linear.encoder.n_numbers, n_scores = label_n_scores(self->label);

    encode_numbers(&self->linear.encoder, row, self->numbers);
    for (size_t k = 0; k < n_scores; k++)
        scores[k] = self->linear.biases[k] +
                    kernels->dot(self->number_weights + k * n_numbers, self->numbers, n_numbers);
    if (n_scores == 1)
        add_sparse_part(&self->linear, row, 1, scores);
    else
        add_sparse_part(&self->linear, row, n_scores, scores);
    if (self->linear.means)
        add_bell_curves(self, scores);
    link_scores(self->label, scores);
}

Model *linear_open(Opener *opener)
{
    LinearModel *self = NEW(opener->arena, LinearModel, 1);
    Linear *linear = &self->linear;

    *self = (LinearModel){{linear_predict}, opener->label, {encoder_open(opener)}};

    size_t n_numbers = linear->encoder.n_numbers, n_scores = label_n_scores(self->label);

    linear->weights = get_floats(opener->reader, encoder_width(&linear->encoder) * n_scores);
    linear->biases = get_doubles(opener->reader, n_scores);
    if (get_int(opener->reader, 0, 1)) {
        linear->means = get_floats(opener->reader, n_numbers * self->label->n_classes);
        linear->precisions = get_floats(opener->reader, n_numbers * self->label->n_classes);
    }
    opener->nanoseconds += 50 + 0.5 * (double)(n_numbers * n_scores);
    self->numbers = NEW(opener->arena, float, n_numbers);
    self->number_weights = NEW(opener->arena, float, n_numbers *n_scores);
    for (size_t i = 0; i < n_numbers; i++)
        for (size_t k = 0; k < n_scores; k++)
            self->number_weights[k * n_numbers + i] = linear->weights[i * n_scores + k];
    return &self->model;
}
