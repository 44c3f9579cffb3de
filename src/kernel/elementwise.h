/* Loops whose items are independent, which the compiler vectorizes without changing a bit. */
#pragma once

static void add_scaled(float *restrict total, float scale, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        total[i] += scale * values[i];
}

/* The result stays far enough above zero that products with it are not subnormal, and slow. */
static void exp_in_place(float *values, size_t count)
{
    const float rounder = 0x1.8p23f;

    for (size_t i = 0; i < count; i++) {
        float x = CLAMP(values[i], -50.0f, 50.0f);
        float shifted = x * (float)M_LOG2E + rounder, k = shifted - rounder;
        float r = x - k * 0x1.63p-1f + k * 0x1.bd0106p-13f, r2 = r * r;
        float tail = (1.0f / 24 + r * (1.0f / 120)) + r2 * (1.0f / 720 + r * (1.0f / 5040));
        float series = 1 + (r + r2 * ((0.5f + r * (1.0f / 6)) + r2 * tail));

        values[i] = series * float_of((int32_t)((uint32_t)(bits_of(shifted) + 127) << 23));
    }
}

static void log_in_place(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int32_t exponent = (bits_of(values[i]) - bits_of((float)M_SQRT1_2)) >> 23;
        float mantissa = float_of(bits_of(values[i]) - exponent * (1 << 23));
        float s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
        float series = 1 + s2 * (1.0f / 3 + s2 * (1.0f / 5 + s2 * (1.0f / 7 + s2 * (1.0f / 9))));

        values[i] = (float)exponent * (float)M_LN2 + 2 * s * series;
    }
}

/* Decaying values would become subnormal, which is slow on many CPUs. */
ALWAYS_INLINE float flush_tiny(float value)
{
    return fabsf(value) < 1e-15f ? 0 : value;
}

static void adam(const AdamStep *step, const float *gradient, float *restrict weights,
                 float *restrict mean, float *restrict variance, float *restrict average,
                 size_t count)
{
    const AdamStep s = *step;

    for (size_t i = 0; i < count; i++) {
        float slope = flush_tiny(gradient[i] + s.l2 * weights[i]);

        mean[i] = flush_tiny(s.beta1 * mean[i] + (1 - s.beta1) * slope);
        variance[i] = s.beta2 * variance[i] + (1 - s.beta2) * (slope * slope + 1e-30f);
        weights[i] = flush_tiny(weights[i] - s.rate * mean[i] / (sqrtf(variance[i]) + s.epsilon));
        average[i] = flush_tiny(average[i] + s.average_mix * (weights[i] - average[i]));
    }
}

static void merge_bits(uint64_t *either, const uint64_t *a, const uint64_t *b, size_t count)
{
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (size_t i = 0; i < count; i++)
        either[i] = a[i] | b[i];
}
