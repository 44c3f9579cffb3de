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
    const uint64_t ones = 0x0101010101010101;
    uint64_t spread[MAX_BINS / 8];
    const uint8_t *sides = (uint8_t *)spread; /* a byte for each bin */
    size_t n_right = 0, i = 0;

    for (int word = 0; word < MAX_BINS / 8; word++)
        spread[word] =
            ((((const uint8_t *)set)[word] * ones & 0x8040201008040201) + 0x7F * ones) >> 7 & ones;
    for (; i + FLOAT_LANES <= (size_t)count; i += FLOAT_LANES) {
        Ints batch = load_ints(rows + i);
        unsigned goes_right = 0;

#pragma GCC unroll 16
        for (int lane = FLOAT_LANES - 1; lane >= 0; lane--)
            goes_right = 2 * goes_right + sides[column[(uint32_t)rows[i + lane]]];
        store_chosen(rows + i - n_right, batch, goes_right ^ ((1 << FLOAT_LANES) - 1));
        store_chosen(right + n_right, batch, goes_right);
        n_right += __builtin_popcount(goes_right);
    }
    for (; i < (size_t)count; i++) {
        int row = rows[i];

        rows[i - n_right] = right[n_right] = row;
        n_right += sides[column[row]];
    }
    return count - (int)n_right;
}

/*
 * Each gain's bits, with the position in the low byte, so that one integer maximum finds the first
 * of the best. Negative where the slack is, which means that a side is too light.
 */
ALWAYS_INLINE Ints keys_of_gains(Floats gain, Ints position, Ints slack)
{
    return (max_ints((Ints)gain, (Ints){}) & ~255) | (255 - position) | (slack & INT32_MIN);
}

ALWAYS_INLINE Ints split_keys(const SplitRule *rule, Ints left_gradient, Ints left_hessian,
                              Ints position)
{
    Ints right_hessian = hessian_of(rule->total) - left_hessian;
    Floats gl = __builtin_convertvector(left_gradient, Floats);
    Floats gr = __builtin_convertvector(gradient_of(rule->total) - left_gradient, Floats);
    Floats hl = __builtin_convertvector(left_hessian, Floats) + rule->l2;
    Floats hr = __builtin_convertvector(right_hessian, Floats) + rule->l2;
    float g = (float)gradient_of(rule->total), h = (float)hessian_of(rule->total) + rule->l2;
    Floats gain = (gl * gl * hr + gr * gr * hl) / (hl * hr) - g * g / h;
    Ints slack = (left_hessian - rule->min_hessian) | (right_hessian - rule->min_hessian);

    return keys_of_gains(gain, position, slack);
}

ALWAYS_INLINE Cut best_cut(Ints keys)
{
    int32_t lanes[FLOAT_LANES], key = -1;

    memcpy(lanes, &keys, sizeof lanes);
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        key = MAX(key, lanes[lane]);
    return key < 0 ? (Cut){-1, 0} : (Cut){float_of(key & ~255), 255 - (key & 255)};
}

static const int32_t LANE_NUMBERS[SUM_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                8, 9, 10, 11, 12, 13, 14, 15};

/* Overlapping loads part the halves of the sums: even lanes get the first bins, and odd the rest.
 */
static Cut scan_histogram(const SplitRule *rule, const Packed *histogram, int n_bins, Packed left)
{
    const SplitRule local = *rule;
    const Ints lanes = load_ints(LANE_NUMBERS), is_odd = -(lanes & 1);
    Ints position = (lanes >> 1) + (is_odd & FLOAT_LANES / 2), best = (Ints){} - 1;
    Packed prefix[MAX_BINS + FLOAT_LANES];

#pragma GCC unroll 8
    for (int bin = 0; bin < n_bins; bin++)
        prefix[bin] = left += histogram[bin];
    memset(prefix + n_bins, 0, FLOAT_LANES * sizeof *prefix);
    for (int bin = 0; bin < n_bins; bin += FLOAT_LANES, position += FLOAT_LANES) {
        const int32_t *halves = (const int32_t *)(prefix + bin);
        Ints hessians = odd_from(load_ints(halves), load_ints(halves + FLOAT_LANES - 1));
        Ints gradients = odd_from(load_ints(halves + 1), load_ints(halves + FLOAT_LANES));

        best = max_ints(best, split_keys(&local, gradients, hessians, position));
    }
    return best_cut(best);
}

/* Tries each row's own bin as the last on the left. Quadratic, but with no branch or clearing. */
static Cut scan_rows(const SplitRule *rule, const int32_t *bins, const int32_t *gradients,
                     const int32_t *hessians, int n_rows)
{
    const SplitRule local = *rule;
    Ints best = (Ints){} - 1;

    for (int first = 0; first < n_rows; first += FLOAT_LANES) {
        Ints last = load_ints(bins + first), gradient = {}, hessian = {};

        for (int i = 0; i < n_rows; i++) {
            Ints is_right = bins[i] > last;

            gradient += ~is_right & gradients[i];
            hessian += ~is_right & hessians[i];
        }
        best = max_ints(best, split_keys(&local, gradient, hessian, last) |
                                  (load_ints(LANE_NUMBERS) >= n_rows - first));
    }
    return best_cut(best);
}
