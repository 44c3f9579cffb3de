#include "base/maths.h"

static constexpr double LN2_HIGH = 0x1.62e42feep-1;
static constexpr double LN2_LOW = 0x1.a39ef35793c76p-33;

double stable_exp(double x)
{
    const double rounder = 0x1.8p52;

    x = x < -700 ? -700 : x > 700 ? 700 : x;

    /* Adding the rounder leaves the nearest whole number in the low bits. */
    double shifted = x * M_LOG2E + rounder, k = shifted - rounder;
    double r = x - k * LN2_HIGH - k * LN2_LOW, r2 = r * r, r4 = r2 * r2;
    double low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    double high = (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800));
    uint64_t bits;
    double power_of_two;

    memcpy(&bits, &shifted, sizeof bits);
    bits = (bits + 1023) << 52;
    memcpy(&power_of_two, &bits, sizeof bits);
    return (low + r4 * (middle + r4 * (high + r4 * (1.0 / 479001600)))) * power_of_two;
}

double stable_log(double x)
{
    int exponent;
    double mantissa = frexp(x, &exponent);

    if (mantissa < M_SQRT1_2) {
        mantissa *= 2;
        exponent--;
    }

    /* log(m) = 2 atanh(s), whose series is short for m near 1. */
    double s = (mantissa - 1) / (mantissa + 1), s2 = s * s, s4 = s2 * s2;
    double even = 1 + s4 * (1.0 / 5 + s4 * (1.0 / 9 + s4 * (1.0 / 13 + s4 * (1.0 / 17))));
    double odd = 1.0 / 3 + s4 * (1.0 / 7 + s4 * (1.0 / 11 + s4 * (1.0 / 15 + s4 * (1.0 / 19))));

    return exponent * M_LN2 + 2 * s * (even + s2 * odd);
}

void softmax(double *scores, int count)
{
    double top = scores[argmax(scores, count)], total = 0;

    for (int i = 0; i < count; i++)
        total += scores[i] = stable_exp(scores[i] - top);
    for (int i = 0; i < count; i++)
        scores[i] /= total;
}

int argmax(const double *values, int count)
{
    int best = 0;

    for (int i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

double mean_of_defined(const double *values, int count)
{
    double sum = 0, n_defined = 0;

    for (int i = 0; i < count; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        n_defined += !isnan(values[i]);
    }
    return sum / n_defined;
}
