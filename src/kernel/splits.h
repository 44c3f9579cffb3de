/* Finding a node's best split from integer sums. */
#pragma once

static void quantize(const float *gradients, float gradient_scale, const float *hessians,
                     float hessian_scale, int count, Packed *restrict packed)
{
    for (int i = 0; i < count; i++) {
        float gradient = gradients[i] * gradient_scale;
        int32_t hessian = (int32_t)(hessians[i] * hessian_scale + 0.5f);

        packed[i] = pack((int32_t)(gradient + copysignf(0.5f, gradient)), MAX(hessian, 1));
    }
}

static void subtract_sums(Packed *restrict from, const Packed *part, int count)
{
    for (int i = 0; i < count; i++)
        from[i] -= part[i];
}

static int partition(const uint8_t *column, const uint64_t *set, int *rows, int count,
                     int *restrict right)
{
    size_t n_right = 0;

#pragma GCC unroll 4
    for (size_t i = 0; i < (size_t)count; i++) {
        int row = rows[i];
        size_t bin = column[row];

        rows[i - n_right] = right[n_right] = row;
        n_right += set[bin / 64] >> bin % 64 & 1;
    }
    return count - (int)n_right;
}

/*
 * The gain's bits, with the position in the low byte, so that one integer maximum finds the first
 * of the best. Negative if the split breaks the rule.
 */
ALWAYS_INLINE int32_t split_key(const SplitRule *rule, int32_t left_gradient, int32_t left_hessian,
                                int32_t position)
{
    int32_t right_hessian = hessian_of(rule->total) - left_hessian;
    float gl = (float)left_gradient, gr = (float)(gradient_of(rule->total) - left_gradient);
    float hl = (float)left_hessian + rule->l2, hr = (float)right_hessian + rule->l2;
    float g = (float)gradient_of(rule->total), h = (float)hessian_of(rule->total) + rule->l2;
    float gain = (gl * gl * hr + gr * gr * hl) / MAX(hl * hr, 1.0f) - g * g / h;
    int32_t key = (MAX(bits_of(gain), 0) & ~255) | (255 - position);

    return key | -(MIN(left_hessian, right_hessian) < rule->min_hessian);
}

ALWAYS_INLINE Cut cut_of_key(int32_t key)
{
    return key < 0 ? (Cut){-1, 0} : (Cut){float_of(key & ~255), 255 - (key & 255)};
}

static Cut scan_histogram(const SplitRule *rule, const Packed *histogram, int n_bins, Packed left)
{
    const SplitRule local = *rule;
    Packed prefix[MAX_BINS];
    int padded = ROUND_UP(n_bins, SUM_LANES);
    int32_t best = -1;

#pragma GCC unroll 8
    for (int bin = 0; bin < n_bins; bin++)
        prefix[bin] = left += histogram[bin];
    for (int bin = n_bins; bin < padded; bin++)
        prefix[bin] = 0;
    for (int bin = 0; bin < padded; bin++) {
        int32_t key = split_key(&local, gradient_of(prefix[bin]), hessian_of(prefix[bin]), bin);

        best = MAX(best, key);
    }
    return cut_of_key(best);
}

/* Tries each row's own bin as the last on the left. Quadratic, but free of branches and clearing.
 */
static Cut scan_rows(const SplitRule *rule, const int32_t *bins, const int32_t *gradients,
                     const int32_t *hessians, int n_rows)
{
    const SplitRule local = *rule;
    int32_t left_gradients[SMALL_NODE_ROWS], left_hessians[SMALL_NODE_ROWS], best = -1;
    int padded = ROUND_UP(n_rows, FLOAT_LANES);

    for (int first = 0; first < n_rows; first += FLOAT_LANES) {
        Ints last = load_ints(bins + first), gradient = {0}, hessian = {0};

        for (int i = 0; i < n_rows; i++) {
            Ints is_left = last >= bins[i];

            gradient += is_left & gradients[i];
            hessian += is_left & hessians[i];
        }
        memcpy(left_gradients + first, &gradient, sizeof gradient);
        memcpy(left_hessians + first, &hessian, sizeof hessian);
    }
    for (int i = 0; i < padded; i++) {
        int32_t key = split_key(&local, left_gradients[i], left_hessians[i], bins[i]);

        key |= -(i >= n_rows);
        best = MAX(best, key);
    }
    return cut_of_key(best);
}
