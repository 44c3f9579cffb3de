#include "model/network.h"

#include "kernel/kernel.h"

typedef struct NetworkModel {
    Model model;
    const Label *label;
    Network network;
    float *buffers[2];
} NetworkModel;

Layer layer_shaped(int n_inputs, int n_outputs)
{
    return (Layer){n_inputs, n_outputs, ROUND_UP(n_outputs, SUM_LANES)};
}

static void activate(Activation activation, float *values, size_t count)
{
    if (activation == ACTIVATION_RELU) {
        for (size_t i = 0; i < count; i++)
            values[i] = MAX(values[i], 0);
        return;
    }

    /* tanh is a logistic curve of twice the slope and height. */
    float stretch = activation == ACTIVATION_TANH ? 2 : 1;

    for (size_t i = 0; i < count; i++)
        values[i] *= -stretch;
    kernels->exp(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = stretch / (1 + values[i]) - (stretch - 1);
}

void network_forward(const Network *network, int index, const float *inputs, size_t input_stride,
                     int n_rows, float *outputs)
{
    const Layer *layer = &network->layers[index];
    size_t stride = layer->stride;

    for (int row = 0; row < n_rows; row++)
        memcpy(outputs + row * stride, layer->weights + layer->n_inputs * stride,
               stride * sizeof(float));
    (n_rows == 1 ? kernels->multiply_sparse : kernels->multiply)(
        &(Product){n_rows, layer->stride, layer->n_inputs, inputs, input_stride, 1, layer->weights,
                   stride, outputs, stride, .accumulate = true});
    if (index < network->n_layers - 1)
        activate(network->activation, outputs, n_rows * stride);
}

void network_write(const Network *network, Bytes *out)
{
    put_int(out, MODEL_NETWORK);
    encoder_write(&network->encoder, out);
    put_int(out, network->activation);
    PUT_ARRAY(out, &network->label, 1);
    put_int(out, network->n_layers);
    for (const Layer *layer = network->layers; layer < network->layers + network->n_layers;
         layer++) {
        put_int(out, layer->n_outputs);
        put_matrix(out, layer->weights, layer->n_inputs + 1, layer->n_outputs, layer->stride);
    }
}

static void network_predict(Model *model, Row *row, double *scores)
{
    NetworkModel *self = (NetworkModel *)model;
    const Network *network = &self->network;

    encode_dense(&network->encoder, row, self->buffers[0]);
    for (int i = 0; i < network->n_layers; i++)
        network_forward(network, i, self->buffers[i % 2], 0, 1, self->buffers[(i + 1) % 2]);
    for (int k = 0; k < label_n_scores(self->label); k++)
        scores[k] = self->buffers[network->n_layers % 2][k] * network->label.deviation +
                    network->label.mean;
    link_scores(self->label, scores);
}

Model *network_open(Opener *opener)
{
    Reader *reader = opener->reader;
    NetworkModel *self = NEW(opener->arena, NetworkModel, 1);
    Network *network = &self->network;

    *self = (NetworkModel){{network_predict}, opener->label, {encoder_open_dense(opener)}};
    network->activation = get_int(reader, 0, N_ACTIVATIONS - 1);
    network->label.mean = get_double(reader);
    network->label.deviation = get_double(reader);
    network->n_layers = get_int(reader, 1, MAX_HIDDEN_LAYERS + 1);

    int width = encoder_width(&network->encoder), widest = width;

    for (Layer *layer = network->layers; layer < network->layers + network->n_layers; layer++) {
        *layer = layer_shaped(width, get_int(reader, 1, MAX_LAYER_WIDTH));
        layer->weights = get_matrix(reader, width + 1, layer->n_outputs, layer->stride);
        opener->nanoseconds += 0.04 * width * layer->stride;
        width = layer->n_outputs;
        widest = MAX(widest, layer->stride);
    }
    require(width == label_n_scores(self->label), "A network has the wrong number of outputs");
    self->buffers[0] = NEW(opener->arena, float, widest);
    self->buffers[1] = NEW(opener->arena, float, widest);
    return &self->model;
}
