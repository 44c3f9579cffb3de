#include "learn/encoding.h"

#include "base/pool.h"
#include "base/sort.h"

enum { ROWS_A_TASK = 16 * TILE, MEDIAN_SAMPLE_ROWS = 20000, QUANTILE_SAMPLE_ROWS = 5000 };

typedef struct EncoderFit {
    Arena *arena;
    const View *view;
    Encoder *encoder;
    Encoding encoding;
    double threshold;
    bool *has_nulls; /* by slot */
} EncoderFit;

static float clipped_value(const NumberInput *input, float value)
{
    return CLAMP(value, input->low, input->high);
}

/* Where most values equal the largest, the median would put them all on one side. */
static float binarizing_median(const EncoderFit *job, const float *values)
{
    const View *view = job->view;
    double *sample = NEW(job->arena, double, MIN(view->n_rows, MEDIAN_SAMPLE_ROWS));
    int count = 0, n_above = 0;

    for (int i = 0; i < view->n_rows && count < MEDIAN_SAMPLE_ROWS; i++) {
        sample[count] = values[view->rows[i]];
        count += !isnan(sample[count]);
    }

    float median = count > 0 ? (float)select_rank(sample, count, (count - 1) / 2) : 0;

    for (int i = 0; i < count; i++)
        n_above += sample[i] > median;
    arena_release(job->arena, sample);
    return n_above > 0 ? median : nextafterf(median, -INFINITY);
}

static void fit_number(void *context, int index)
{
    const EncoderFit *job = context;
    const View *view = job->view;
    const Schema *schema = &view->data->schema;
    NumberInput *input = &job->encoder->numbers[index];
    const Feature *feature = view->space.features[input->slot];
    double sum = 0, squares = 0, origin = 0;
    float least = 0;
    int count = 0, n_above = 0;

    *input = (NumberInput){input->slot, MAX(feature->low, -HUGE_FEATURE),
                           MIN(feature->high, HUGE_FEATURE), .scale = 1};
    if (job->encoder->is_binary)
        input->center = isnan(job->threshold) ? binarizing_median(job, feature->values)
                        : input->slot < schema->n_features
                            ? rescale_number(schema->rescales[input->slot], job->threshold)
                            : (float)job->threshold;
    for (int i = 0; i < view->n_rows && origin == 0; i++) /* near the mean, against cancellation */
        if (!isnan(feature->values[view->rows[i]]))
            origin = clipped_value(input, feature->values[view->rows[i]]) + 1e-300;
    for (int i = 0; i < view->n_rows; i++) {
        float raw = feature->values[view->rows[i]], value = clipped_value(input, raw);

        if (!isnan(raw)) {
            sum += value - origin;
            squares += (value - origin) * (value - origin);
            least = MIN(least, value);
            n_above += raw > input->center;
            count++;
        }
    }
    job->has_nulls[input->slot] = count < view->n_rows;
    count = MAX(count, 1);

    double mean = origin + sum / count, variance = squares / count - sum / count * (sum / count);

    if (job->encoder->is_binary) {
        input->fill = (float)n_above / (float)count;
    } else if (job->encoding == ENCODE_NONNEGATIVE) {
        input->low = input->center = least;
        input->fill = (float)(mean - least);
    } else {
        input->center = (float)mean;
        if (job->encoding == ENCODE_STANDARDIZED && variance > 1e-60)
            input->scale = (float)(1 / sqrt(variance));
    }
}

static bool has_null_level(const View *view, const Feature *feature)
{
    for (int i = 0; i < view->n_rows; i++)
        if (isnan(feature->values[view->rows[i]]))
            return true;
    return false;
}

/* Prose is a vector of length 1, so a long text's terms are small beside a level's 1. */
static float prose_scale(const View *view, const Feature *feature)
{
    double n_terms = 0;

    for (int i = 0; i < view->n_rows; i++)
        n_terms += feature->terms[view->rows[i]].count;
    return (float)CLAMP(sqrt(n_terms / view->n_rows) / 2.5, 1, 4);
}

static Encoder fit_encoder(Arena *arena, const View *view, Encoding encoding, bool is_binary,
                           double threshold)
{
    Encoder encoder = {is_binary, 0, 0, NEW(arena, NumberInput, view->n_features),
                       NEW(arena, SparseInput, view->n_features)};
    EncoderFit job = {arena,    view,      &encoder,
                      encoding, threshold, NEW_ZEROED(arena, bool, view->space.count)};

    for (int i = 0; i < view->n_features; i++)
        if (view_feature(view, i)->kind == FEATURE_NUMBER)
            encoder.numbers[encoder.n_numbers++].slot = view->slots[i];
    parallel_for(encoder.n_numbers, fit_number, &job);
    for (int i = 0; i < view->n_features; i++) {
        const Feature *feature = view_feature(view, i);
        bool has_nulls = feature->kind == FEATURE_CATEGORY ? has_null_level(view, feature)
                                                           : job.has_nulls[view->slots[i]];

        if (feature->kind != FEATURE_NUMBER || has_nulls)
            encoder.sparse_inputs[encoder.n_sparse_inputs++] = (SparseInput){
                view->slots[i], has_nulls, feature->is_prose ? prose_scale(view, feature) : 1};
    }
    encoder_lay_out(&encoder, view->space);
    return encoder;
}

Encoder encoder_fit(Arena *arena, const View *view, Encoding encoding)
{
    return fit_encoder(arena, view, encoding, false, 0);
}

Encoder encoder_fit_binary(Arena *arena, const View *view, double threshold)
{
    return fit_encoder(arena, view, ENCODE_CENTERED, true, threshold);
}

Encoder encoder_fit_dense(const Fit *fit, const View *view)
{
    return encoder_fit(fit->arena, view,
                       recipe_flag(fit->recipe, "scale") ? ENCODE_STANDARDIZED : ENCODE_CENTERED);
}

/* Returns how many ramps there are. Fewer than two would add nothing. */
static int fit_ramps(Arena *arena, const View *view, const NumberInput *number, int wanted,
                     NumberInput *ramps)
{
    const float *values = view->space.features[number->slot]->values;
    uint64_t *keys = NEW(arena, uint64_t, MIN(view->n_rows, QUANTILE_SAMPLE_ROWS));
    int count = 0, n_ramps = 0;

    for (int i = 0; i < view->n_rows && count < QUANTILE_SAMPLE_ROWS; i++)
        if (!isnan(values[view->rows[i]]))
            keys[count++] = key_of_float(clipped_value(number, values[view->rows[i]]));
    sort_keys(arena, keys, nullptr, count);

    /* Each ramp takes an even share of the rows that are left, so ties waste none. */
    for (int start = 0, end; start < count - 1 && n_ramps < wanted; start = end) {
        for (end = start; end < count - 1 && keys[end] == keys[start];)
            end++;
        end += (count - 1 - end) / (wanted - n_ramps);

        float low = float_of_key((uint32_t)keys[start]), high = float_of_key((uint32_t)keys[end]);

        if (high - low > 1e-30f)
            ramps[n_ramps++] =
                (NumberInput){number->slot, low, high, low / 2 + high / 2, 1 / (high - low)};
    }
    arena_release(arena, keys);
    return n_ramps > 1 ? n_ramps : 0;
}

void encoder_add_ramps(Arena *arena, Encoder *encoder, const View *view, int n_ramps)
{
    int n_plain = encoder->n_numbers;

    encoder->numbers =
        arena_resize(arena, encoder->numbers, n_plain * (n_ramps + 1), sizeof(NumberInput));
    for (int j = 0; j < n_plain && n_ramps > 1; j++) {
        check_cancel();
        encoder->n_numbers += fit_ramps(arena, view, &encoder->numbers[j], n_ramps,
                                        encoder->numbers + encoder->n_numbers);
    }
}

static void encode_tile_numbers(const Encoder *encoder, const View *view, int first, float *out,
                                size_t row_stride, size_t column_stride)
{
    int count = MIN(TILE, view->n_rows - first);
    float column[TILE];

    check_cancel();
    for (int j = 0; j < encoder->n_numbers; j++) {
        const NumberInput input = encoder->numbers[j];
        const float *values = view->space.features[input.slot]->values;

        for (int i = 0; i < count; i++)
            column[i] = values[view->rows[first + i]];
        for (int i = 0; i < count; i++)
            column[i] = encode_number(&input, encoder->is_binary, column[i]);
        for (int i = 0; i < count; i++)
            out[i * row_stride + j * column_stride] = column[i];
    }
}

void encode_rows(const Encoder *encoder, const View *view, float *out, size_t row_stride,
                 size_t column_stride)
{
    for (int first = 0; first < view->n_rows; first += TILE)
        encode_tile_numbers(encoder, view, first, out + first * row_stride, row_stride,
                            column_stride);
    for (int s = 0; s < encoder->n_sparse_inputs; s++) {
        const SparseInput *input = &encoder->sparse_inputs[s];
        const float *values = view->space.features[input->slot]->values;

        check_cancel();
        for (int i = 0; i < view->n_rows; i++) {
            int position = encode_level(input, values[view->rows[i]]);

            if (position >= 0)
                out[i * row_stride + (encoder->n_numbers + position) * column_stride] = 1;
        }
    }
}

Points encode_points(Arena *arena, const Encoder *encoder, const View *view)
{
    Points points = points_new(arena, view->n_rows, encoder_width(encoder));

    encode_rows(encoder, view, points.values, 1, points.stride);
    return points;
}

/* Only counts them if the design has no room yet. */
static size_t add_sparse_entries(const Encoder *encoder, const View *view, int row, Design *design,
                                 size_t at)
{
    for (int s = 0; s < encoder->n_sparse_inputs; s++) {
        const SparseInput *input = &encoder->sparse_inputs[s];
        const Feature *feature = view->space.features[input->slot];

        if (input->kind == FEATURE_TERMS) {
            const Terms *terms = &feature->terms[row];

            for (int t = 0; design->values && t < terms->count; t++) {
                design->positions[at + t] = encoder->n_numbers + input->offset + terms->ids[t];
                design->values[at + t] = encode_term(input, encoder->is_binary, terms->weights[t]);
            }
            at += terms->count;
        } else {
            int position = encode_level(input, feature->values[row]);

            if (design->values && position >= 0) {
                design->positions[at] = encoder->n_numbers + position;
                design->values[at] = 1;
            }
            at += position >= 0;
        }
    }
    return at;
}

typedef struct DesignBuild {
    const Encoder *encoder;
    const View *view;
    Design *design;
} DesignBuild;

static void fill_design(void *context, int task)
{
    const DesignBuild *job = context;
    Design *design = job->design;
    int end = MIN(design->n_rows, (task + 1) * ROWS_A_TASK);

    for (int first = task * ROWS_A_TASK; first < end; first += TILE) {
        float *tile = design_column(design, first / TILE, 0);

        if (end - first < TILE)
            memset(tile, 0, sizeof(float) * TILE * design->n_numbers);
        encode_tile_numbers(job->encoder, job->view, first, tile, 1, TILE);
    }
    for (int i = task * ROWS_A_TASK; i < end; i++)
        add_sparse_entries(job->encoder, job->view, job->view->rows[i], design, design->starts[i]);
}

Design design_build(Arena *arena, const Encoder *encoder, const View *view)
{
    Design design = {view->n_rows, DIVIDE_UP(view->n_rows, TILE), encoder->n_numbers,
                     encoder_width(encoder)};

    design.numbers = NEW(arena, float, (size_t)design.n_tiles * TILE * design.n_numbers);
    design.starts = NEW(arena, size_t, view->n_rows + 1);
    design.starts[0] = 0;
    for (int i = 0; i < view->n_rows; i++)
        design.starts[i + 1] =
            add_sparse_entries(encoder, view, view->rows[i], &design, design.starts[i]);
    design.positions = NEW(arena, int, design.starts[view->n_rows]);
    design.values = NEW(arena, float, design.starts[view->n_rows]);
    parallel_for(DIVIDE_UP(view->n_rows, ROWS_A_TASK), fill_design,
                 &(DesignBuild){encoder, view, &design});
    return design;
}
