/* A multi-layer perceptron. */
#pragma once

#include "model/encoder.h"

enum { MAX_HIDDEN_LAYERS = 16, MAX_LAYER_WIDTH = 8192 };

typedef enum { ACTIVATION_RELU, ACTIVATION_TANH, ACTIVATION_LOGISTIC, N_ACTIVATIONS } Activation;

/* Its weights are a row for each input, then a row of biases. Rows are padded with zeros. */
typedef struct Layer {
    int n_inputs, n_outputs, stride;
    float *weights;
} Layer;

typedef struct Network {
    Encoder encoder;
    Activation activation;
    Moments label; /* turns a regression's score into a value */
    int n_layers;
    Layer layers[MAX_HIDDEN_LAYERS + 1];
} Network;

Layer layer_shaped(int n_inputs, int n_outputs);

/* Takes some rows through one layer. The outputs are `stride` apart. */
void network_forward(const Network *network, int index, const float *inputs, size_t input_stride,
                     int n_rows, float *outputs);

void network_write(const Network *network, Bytes *out);
