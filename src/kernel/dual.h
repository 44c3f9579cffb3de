/* The two passes of each step of a kernel machine's solver. Integer keys let a maximum vectorize.
 */
#pragma once

ALWAYS_INLINE int32_t ordered_key(float value)
{
    return bits_of(value) ^ (bits_of(value) >> 31 & INT32_MAX);
}

ALWAYS_INLINE int find_key(const int32_t *keys, int32_t key)
{
    for (int at = 0;; at += SUM_LANES) {
        int found = 0;

#pragma GCC unroll 1
        for (int i = 0; i < SUM_LANES; i++)
            found |= keys[at + i] == key;
        for (int i = 0; found; i++)
            if (keys[at + i] == key)
                return at + i;
    }
}

static int dual_move(const Dual *dual, float step, const float *a, const float *b)
{
    float *restrict slopes = dual->slopes;
    int32_t *restrict keys = dual->keys, best = INT32_MIN;
    const float *rise = dual->rise;

    for (int i = 0, count = dual->count; i < count; i++) {
        slopes[i] -= step * (a[i] - b[i]);
        keys[i] = ordered_key(slopes[i] + rise[i]);
        best = MAX(best, keys[i]);
    }
    return find_key(keys, best);
}

/* Second-order selection (Fan, Chen and Lin, 2005). */
static int dual_partner(const Dual *dual, int rising, const float *row, float tolerance)
{
    const float *slopes = dual->slopes, *fall = dual->fall, *diagonal = dual->diagonal;
    const float top = slopes[rising] + dual->rise[rising], own = diagonal[rising];
    int32_t *restrict keys = dual->keys, best = 0, widest = 0;

    for (int i = 0, count = dual->count; i < count; i++) {
        float gap = top - (slopes[i] + fall[i]), curvature = own + diagonal[i] - 2 * row[i];

        gap = gap > 0 ? gap : 0;
        keys[i] = bits_of(gap * gap / MAX(curvature, 1e-9f));
        best = MAX(best, keys[i]);
        widest = MAX(widest, bits_of(gap));
    }
    return float_of(widest) > tolerance && best > 0 ? find_key(keys, best) : -1;
}
