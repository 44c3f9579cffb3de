/*
 * A multi-layer perceptron, trained with Adam. The stored weights are a running average over the
 * latest steps, which is steadier than the last step's.
 */
#include "base/maths.h"
#include "base/pool.h"
#include "base/random.h"
#include "base/sort.h"
#include "data/splitter.h"
#include "kernel/kernel.h"
#include "learn/loss.h"
#include "model/network.h"

enum {
    MAX_LAYERS = MAX_HIDDEN_LAYERS + 1,
    WORK_WORTH_A_THREAD = 400000,
    MIN_ROWS_TO_STOP_EARLY = 60,
    LIKELY_EPOCHS = 30,
    MASK_STARTS = 4096,
};

/* Rows of the view, encoded. */
typedef struct Examples {
    int count;
    float *inputs;
    Loss loss;
} Examples;

typedef struct LayerState {
    float *outputs, *slopes; /* for each row of the batch */
    float *transposed;       /* the weights, for passing slopes back */
    float *gradient, *mean, *variance, *average, *best;
} LayerState;

typedef struct Trainer {
    Network network;
    LayerState layers[MAX_LAYERS];
    size_t width;
    int n_parts;
    double deadline;
    float kept_share;
    float *masks; /* for dropout: each is 0 or 1 / kept_share; or NULL */

    /* The current batch. */
    const Examples *examples;
    const int *order;
    int batch_rows;
    bool learns;
    uint64_t mask_seed;
    float *inputs, *losses, *tiles;
    AdamStep step;
} Trainer;

static size_t layer_size(const Layer *layer)
{
    return (size_t)(layer->n_inputs + 1) * layer->stride;
}

static Examples encode_examples(Arena *arena, const Network *network, const View *view)
{
    size_t width = encoder_width(&network->encoder);
    Examples examples = {view->n_rows, NEW_ZEROED(arena, float, view->n_rows *width),
                         loss_natural(arena, view, network->label)};

    encode_rows(&network->encoder, view, examples.inputs, width, 1);
    return examples;
}

/* Gives the last layer's slopes for up to a tile of the batch's rows. */
static void find_output_slopes(Trainer *t, int first, int count, float *tile)
{
    // NOLINTNEXTLINE(*ArrayBound): resolve_mlp bounds the layers
    const LayerState *last = &t->layers[t->network.n_layers - 1];
    size_t stride = t->network.layers[t->network.n_layers - 1].stride;
    float targets[TILE] = {}, weights[TILE] = {};
    Loss loss = t->examples->loss;

    memset(tile, 0, sizeof(float) * TILE * loss.n_scores);
    for (int i = 0; i < count; i++) {
        targets[i] = loss.targets[t->order[first + i]];
        weights[i] = loss.weights[t->order[first + i]];
        for (int k = 0; k < loss.n_scores; k++)
            tile[k * TILE + i] = last->outputs[(first + i) * stride + k];
    }
    loss.targets = targets;
    loss.weights = weights;

    float row_losses[TILE];

    loss_of_rows(&loss, 0, tile, row_losses);
    for (int i = 0; i < count; i++) {
        t->losses[first + i] = weights[i] * row_losses[i];
        for (int k = 0; k < loss.n_scores; k++)
            last->slopes[(first + i) * stride + k] = tile[k * TILE + i] / (float)t->batch_rows;
    }
}

/* A row's mask is a random stretch of one long list, so both passes find the same one. */
static void drop_units(const Trainer *t, int layer, size_t first, int count, float *restrict values)
{
    size_t stride = t->network.layers[layer].stride;

    for (size_t row = first; t->masks && t->learns && row < first + count; row++) {
        const float *mask = t->masks + hash_combine(t->mask_seed + layer, row) % MASK_STARTS;

        for (size_t i = 0; i < stride; i++)
            *values++ *= mask[i];
    }
}

static void pass_slopes_back(Trainer *t, int index, size_t first, int count)
{
    // NOLINTNEXTLINE(*ArrayBound): resolve_mlp bounds the layers
    const Layer *layer = &t->network.layers[index];
    size_t stride = layer[-1].stride, size = count * stride;
    float *restrict slopes = t->layers[index - 1].slopes + first * stride;
    const float *outputs = t->layers[index - 1].outputs + first * stride;
    Activation activation = t->network.activation;

    kernels->multiply(&(Product){count, (int)stride, layer->n_outputs,
                                 t->layers[index].slopes + first * layer->stride, layer->stride, 1,
                                 t->layers[index].transposed, stride, slopes, stride});
    for (size_t i = 0; activation == ACTIVATION_RELU && i < size; i++)
        slopes[i] = outputs[i] > 0 ? slopes[i] : 0;
    for (size_t i = 0; activation != ACTIVATION_RELU && i < size; i++) {
        float output = outputs[i] * t->kept_share;

        slopes[i] *= (1 - output) * (output + (activation == ACTIVATION_TANH ? 1.0f : 0.0f));
    }
    drop_units(t, index - 1, first, count, slopes);
}

/* Rows are independent here, so any cut of the batch gives the same bits. */
static void pass_rows(void *context, int part)
{
    Trainer *t = context;
    const Network *network = &t->network;
    size_t first = (size_t)t->batch_rows * part / t->n_parts;
    int count = (int)((size_t)t->batch_rows * (part + 1) / t->n_parts - first);
    const float *inputs = t->inputs + first * t->width;
    size_t stride = t->width;

    for (size_t i = first; i < first + count; i++)
        memcpy(t->inputs + i * t->width, t->examples->inputs + t->order[i] * t->width,
               t->width * sizeof(float));
    for (int l = 0; l < network->n_layers; l++) {
        float *outputs = t->layers[l].outputs + first * network->layers[l].stride;

        check_cancel();
        network_forward(network, l, inputs, stride, count, outputs);
        if (l < network->n_layers - 1)
            drop_units(t, l, first, count, outputs);
        inputs = outputs;
        stride = network->layers[l].stride;
    }
    for (int done = 0; done < count; done += TILE)
        find_output_slopes(t, (int)first + done, MIN(TILE, count - done),
                           t->tiles + (size_t)part * TILE * t->examples->loss.n_scores);
    for (int l = network->n_layers - 1; l > 0 && t->learns; l--)
        pass_slopes_back(t, l, first, count);
}

static void transpose_weights(const Layer *layer, LayerState *state, size_t first, size_t end)
{
    size_t stride = ROUND_UP(layer->n_inputs, SUM_LANES);

    for (size_t block = first; block < end; block += SUM_LANES)
        for (size_t j = 0; j < (size_t)layer->n_outputs; j++)
            for (size_t i = block; i < MIN(end, block + SUM_LANES); i++)
                state->transposed[j * stride + i] = layer->weights[i * layer->stride + j];
}

static void step_rows(const AdamStep *step, const Layer *layer, LayerState *state, size_t first,
                      size_t end)
{
    size_t at = first * layer->stride;

    kernels->adam(step, state->gradient + at, layer->weights + at, state->mean + at,
                  state->variance + at, state->average + at, (end - first) * layer->stride);
}

/* Each part takes some inputs of every layer, and sums over the whole batch for them. */
static void update_weights(void *context, int part)
{
    Trainer *t = context;

    for (int l = 0; l < t->network.n_layers; l++) {
        const Layer *layer = &t->network.layers[l];
        LayerState *state = &t->layers[l];
        size_t n_inputs = layer->n_inputs, stride = layer->stride;
        size_t first = n_inputs * part / t->n_parts, end = n_inputs * (part + 1) / t->n_parts;

        check_cancel();
        kernels->multiply(&(Product){(int)(end - first), layer->stride, t->batch_rows,
                                     (l > 0 ? state[-1].outputs : t->inputs) + first, 1,
                                     l > 0 ? (size_t)layer[-1].stride : t->width, state->slopes,
                                     stride, state->gradient + first * stride, stride});
        step_rows(&t->step, layer, state, first, end);
        if (l > 0)
            transpose_weights(layer, state, first, end);
        if (part == l % t->n_parts) {
            AdamStep unpenalized = t->step;

            unpenalized.l2 = 0;
            kernels->multiply(&(Product){1, layer->stride, t->batch_rows, &(float){1}, 0, 0,
                                         state->slopes, stride,
                                         state->gradient + n_inputs * stride});
            step_rows(&unpenalized, layer, state, n_inputs, n_inputs + 1);
        }
    }
}

static void start_layer(Arena *arena, Trainer *t, int l, int batch_size, Random *random)
{
    Layer *layer = &t->network.layers[l];
    size_t size = layer_size(layer), batch = (size_t)batch_size * layer->stride;
    double bound = sqrt((t->network.activation == ACTIVATION_LOGISTIC ? 2.0 : 6.0) /
                        (layer->n_inputs + layer->n_outputs));

    layer->weights = NEW_ZEROED(arena, float, size);
    for (size_t i = 0; i <= (size_t)layer->n_inputs; i++)
        for (int j = 0; j < layer->n_outputs; j++)
            layer->weights[i * layer->stride + j] =
                (float)(bound * (2 * random_fraction(random) - 1));
    t->layers[l] = (LayerState){
        NEW(arena, float, batch),
        NEW_ZEROED(arena, float, batch),
        l > 0 ? NEW_ZEROED(arena, float, (size_t)layer->n_outputs *layer[-1].stride) : nullptr,
        NEW(arena, float, size),
        NEW_ZEROED(arena, float, size),
        NEW_ZEROED(arena, float, size),
        NEW_COPY(arena, float, layer->weights, size),
        NEW_COPY(arena, float, layer->weights, size),
    };
    if (l > 0)
        transpose_weights(layer, &t->layers[l], 0, layer->n_inputs);
}

/* An input that training never sets must not act through its random first weights. */
static void silence_unused_inputs(Trainer *t, const Examples *train)
{
    const Layer *first = &t->network.layers[0];

    for (size_t j = 0; j < t->width; j++) {
        int i = 0;

        check_cancel();
        while (i < train->count && train->inputs[i * t->width + j] == 0)
            i++;
        if (i == train->count) // NOLINTNEXTLINE(*NonNullParamChecker): there is always a layer
            memset(t->layers[0].best + j * first->stride, 0, first->stride * sizeof(float));
    }
}

static void start_dropout(const Fit *fit, Trainer *t, Random *random)
{
    t->kept_share = (float)(1 - recipe_number(fit->recipe, "dropout"));
    t->mask_seed = fit->seed;
    if (t->kept_share == 1)
        return;
    t->masks = NEW(fit->arena, float, MASK_STARTS + MAX_LAYER_WIDTH);
    for (int i = 0; i < MASK_STARTS + MAX_LAYER_WIDTH; i++)
        t->masks[i] = random_fraction(random) < t->kept_share ? 1 / t->kept_share : 0;
}

static void start_trainer(const Fit *fit, Trainer *t, int batch_size, Random *random)
{
    const Setting *hidden = recipe_setting(fit->recipe, "hidden_layer_sizes");
    int n_scores = label_n_scores(view_label(fit->view)), width = (int)t->width;
    size_t n_weights = 0;

    t->network.activation = recipe_is(fit->recipe, "activation", "relu")   ? ACTIVATION_RELU
                            : recipe_is(fit->recipe, "activation", "tanh") ? ACTIVATION_TANH
                                                                           : ACTIVATION_LOGISTIC;
    t->network.n_layers = hidden->n_items + 1;
    for (int l = 0; l < t->network.n_layers; l++) {
        t->network.layers[l] =
            layer_shaped(width, l < hidden->n_items ? (int)hidden->items[l] : n_scores);
        start_layer(fit->arena, t, l, batch_size, random);
        width = t->network.layers[l].n_outputs;
        n_weights += layer_size(&t->network.layers[l]);
    }
    t->n_parts =
        (int)CLAMP(n_weights * batch_size / WORK_WORTH_A_THREAD, 1, (size_t)pool_threads());
    t->deadline = fit->deadline;
    start_dropout(fit, t, random);
    t->inputs = NEW(fit->arena, float, batch_size * t->width);
    t->losses = NEW(fit->arena, float, batch_size);
    t->tiles = NEW(fit->arena, float, (size_t)t->n_parts * TILE * n_scores);
}

typedef struct Schedule {
    int batch_size;
    double rate, alpha, average_mix;
    double beta1_power, beta2_power, n_steps;
} Schedule;

static void advance(Trainer *t, Schedule *s)
{
    const float beta1 = 0.9f, beta2 = 0.999f;

    s->beta1_power *= s->beta1_power > 1e-20 ? beta1 : 1;
    s->beta2_power *= s->beta2_power > 1e-20 ? beta2 : 1;
    s->n_steps++;
    t->mask_seed = hash_scramble(t->mask_seed + 1);
    t->step = (AdamStep){(float)(s->rate * sqrt(1 - s->beta2_power) / (1 - s->beta1_power)),
                         beta1,
                         beta2,
                         1e-8f,
                         (float)(s->alpha / t->batch_rows),
                         (float)MAX(s->average_mix, 8 / (s->n_steps + 8))};
}

/* Returns the mean loss. */
static double run_epoch(Trainer *t, const Examples *examples, const int *order, Schedule *schedule,
                        bool learns)
{
    int most_parts = t->n_parts;
    double loss = 0;

    t->examples = examples;
    t->learns = learns;
    for (int first = 0; first < examples->count; first += schedule->batch_size) {
        t->order = order + first;
        t->batch_rows = MIN(schedule->batch_size, examples->count - first);
        t->n_parts = pool_has_idle_worker() ? most_parts : 1;
        parallel_for(t->n_parts, pass_rows, t);
        loss += kernels->sum(t->losses, t->batch_rows);
        if (learns) {
            advance(t, schedule);
            parallel_for(t->n_parts, update_weights, t);
            if (is_past(t->deadline))
                break;
        }
    }
    t->n_parts = most_parts;
    return loss / kernels->sum(examples->loss.weights, examples->count);
}

static void swap_in_averages(Trainer *t)
{
    for (int l = 0; l < t->network.n_layers; l++) {
        float *weights = t->network.layers[l].weights;

        t->network.layers[l].weights = t->layers[l].average;
        t->layers[l].average = weights;
    }
}

static void train(const Fit *fit, Trainer *t, const Examples *examples, const Examples *valid)
{
    const Recipe *recipe = fit->recipe;
    Random random = {fit->seed};
    Schedule schedule = {MIN(recipe_int(recipe, "batch_size"), examples->count),
                         recipe_number(recipe, "learning_rate_init"),
                         recipe_number(recipe, "alpha"), .beta1_power = 1, .beta2_power = 1};
    int *order = new_sequence(fit->arena, examples->count);
    const int *valid_order = new_sequence(fit->arena, valid->count);
    double least = INFINITY;

    schedule.average_mix = 1 / CLAMP(2.0 * examples->count / schedule.batch_size, 20, 1000);
    start_trainer(fit, t, schedule.batch_size, &random);
    for (int epoch = 0, n_stalled = 0; epoch < recipe_int(recipe, "max_iter") &&
                                       n_stalled <= recipe_int(recipe, "n_iter_no_change");
         epoch++) {
        random_shuffle(&random, order, examples->count);

        double loss = run_epoch(t, examples, order, &schedule, true);

        if (!isfinite(loss))
            fail_with(ERROR_DATA, nullptr, "Lower learning_rate_init, or leave scale on.",
                      "mlp diverged");
        swap_in_averages(t);
        loss = valid->count > 0 ? run_epoch(t, valid, valid_order, &schedule, false) : loss;
        for (int l = 0; l < t->network.n_layers && (loss < least || valid->count == 0); l++)
            memcpy(t->layers[l].best, t->network.layers[l].weights,
                   layer_size(&t->network.layers[l]) * sizeof(float));
        swap_in_averages(t);
        n_stalled = loss > least - recipe_number(recipe, "tol") ? n_stalled + 1 : 0;
        least = MIN(least, loss);
        progress_reach(fit->progress,
                       progress_of_steps(epoch + 1, recipe_int(recipe, "max_iter"), LIKELY_EPOCHS));
        if (is_past(fit->deadline))
            break;
    }
}

static void fit_mlp(const Fit *fit)
{
    Splits holdout = {};

    if (recipe_flag(fit->recipe, "early_stopping") && fit->view->n_rows >= MIN_ROWS_TO_STOP_EARLY)
        holdout = split_holdout(fit->arena, fit->view,
                                recipe_number(fit->recipe, "validation_fraction"), fit->seed);

    const View *view = holdout.count > 0 ? &holdout.items->train : fit->view;
    Trainer t = {{encoder_fit_dense(fit, view), .label = view_label_moments(view)}};

    encoder_add_ramps(fit->arena, &t.network.encoder, view, recipe_int(fit->recipe, "n_bins"));

    Examples examples = encode_examples(fit->arena, &t.network, view), valid = {};

    if (holdout.count > 0)
        valid = encode_examples(fit->arena, &t.network, &holdout.items->valid);
    t.width = encoder_width(&t.network.encoder);
    train(fit, &t, &examples, &valid);
    silence_unused_inputs(&t, &examples);
    for (int l = 0; l < t.network.n_layers; l++)
        t.network.layers[l].weights = t.layers[l].best;
    network_write(&t.network, fit->out);
}

static void resolve_mlp(Recipe *recipe, const Shape *shape)
{
    const Setting *hidden = recipe_setting(recipe, "hidden_layer_sizes");
    double n_weights = 0, width = shape->width + recipe_number(recipe, "n_bins") *
                                                     (shape->n_features - shape->n_categories);

    width += 2 * recipe_number(recipe, "category_pairs") * (shape->n_categories > 1) *
             (1 + recipe_number(recipe, "n_bins"));
    if (recipe_int(recipe, "max_levels") > MANY_LEVELS)
        width +=
            MIN(recipe_int(recipe, "max_levels"), shape->most_levels) * MIN(shape->n_categories, 3);
    if (hidden->n_items > MAX_HIDDEN_LAYERS)
        fail(ERROR_LIMIT, "mlp has %d hidden layers, and the limit is %d", hidden->n_items,
             MAX_HIDDEN_LAYERS);
    for (int l = 0; l < hidden->n_items; l++) {
        n_weights += (width + 1) * hidden->items[l];
        width = hidden->items[l];
    }
    expect_model_bytes(recipe, shape, 4 * n_weights);
    if (recipe_is(recipe, "batch_size", "auto"))
        recipe_set(recipe, "batch_size", CLAMP(shape->n_rows / 20, 16, 200));
    recipe->seconds = 1e-9 * MIN(recipe_int(recipe, "max_iter"), LIKELY_EPOCHS) * shape->n_rows *
                      n_weights * (0.06 + 1 / recipe_number(recipe, "batch_size"));
}

static const Parameter parameters[] = {
    {"hidden_layer_sizes", PARAMETER_INTEGERS, "[128, 64]", 1, MAX_LAYER_WIDTH, nullptr,
     "The width of each hidden layer.", "any([64], [128, 64], [128, 128, 128], [256, 128])"},
    {"activation", PARAMETER_WORD, "relu", .words = "relu, tanh, logistic",
     "The hidden layers' activation."},
    {"alpha", PARAMETER_REAL, "0.0001", 0, 1e6, nullptr, "The L2 penalty's strength.",
     "log_range(0.0001, 1)"},
    {"dropout", PARAMETER_REAL, "0", 0, 0.9, nullptr,
     "The share of hidden units left out of each step.", "any(0, 0.1, 0.3)"},
    {"n_bins", PARAMETER_INTEGER, "0", 0, 64, nullptr,
     "Also gives each number as this many ramps between its quantiles.", "any(0, 8, 16)"},
    PAIRS_PARAMETERS,
    {"batch_size", PARAMETER_INTEGER, "auto", 1, 65536, "auto",
     "The rows in each step. Auto is a twentieth of the rows, from 16 to 200."},
    {"learning_rate_init", PARAMETER_REAL, "0.001", 1e-9, 10, nullptr, "Adam's step size.",
     "log_range(0.001, 0.01)"},
    {"max_iter", PARAMETER_INTEGER, "200", 1, 1e6, nullptr, "The most passes over the rows."},
    {"early_stopping", PARAMETER_BOOLEAN, "true",
     .description = "Whether to hold out rows, and keep the pass that was best on them."},
    {"validation_fraction", PARAMETER_REAL, "0.1", 0.001, 0.9, nullptr,
     "The share of rows held out."},
    {"n_iter_no_change", PARAMETER_INTEGER, "10", 1, 1e6, nullptr,
     "Stop after this many passes that gain less than tol."},
    {"tol", PARAMETER_REAL, "0.0001", 0, 1e6, nullptr, "The least fall in loss that counts."},
    SCALE_PARAMETER,
    COMMON_PARAMETERS,
};

const Learner mlp = {"mlp", parameters, READS_DENSE, .resolve = resolve_mlp, .fit = fit_mlp};
