/* Products and sums. Each result adds its terms in an order that no tile shape changes. */
#pragma once

enum { DEPTH_BLOCK = 256, ROW_VECTORS = 8, SUM_BLOCK = 1024 };

ALWAYS_INLINE void multiply_tile(const Product *p, int row, int column, int n_rows, int n_vectors)
{
    Floats sums[TILE_ROWS][ROW_VECTORS];
    const float *a = p->a + row * p->a_row, *b = p->b + column;
    float *c = p->c + row * p->c_row + column;
    const size_t a_row = p->a_row, a_column = p->a_column, b_row = p->b_row, c_row = p->c_row;

#pragma GCC unroll 8
    for (int r = 0; r < n_rows; r++)
#pragma GCC unroll 8
        for (int v = 0; v < n_vectors; v++)
            sums[r][v] = p->accumulate ? load_floats(c + r * c_row + v * FLOAT_LANES) : (Floats){};
    for (int left = p->k; left > 0; left--, a += a_column, b += b_row) {
#pragma GCC unroll 8
        for (int r = 0; r < n_rows; r++) {
            Floats factor = broadcast(a[r * a_row]);

#pragma GCC unroll 8
            for (int v = 0; v < n_vectors; v++)
                sums[r][v] =
                    fused_multiply_add(factor, load_floats(b + v * FLOAT_LANES), sums[r][v]);
        }
    }
#pragma GCC unroll 8
    for (int r = 0; r < n_rows; r++)
#pragma GCC unroll 8
        for (int v = 0; v < n_vectors; v++)
            store_floats(c + r * c_row + v * FLOAT_LANES, sums[r][v]);
}

/* Covers what it can with strips of that width, and returns the first column left. */
ALWAYS_INLINE int multiply_strips(const Product *p, int column, int n_vectors)
{
    for (; column + n_vectors * FLOAT_LANES <= p->n; column += n_vectors * FLOAT_LANES) {
        int row = 0;

        if (n_vectors <= TILE_VECTORS) {
            for (; row + TILE_ROWS <= p->m; row += TILE_ROWS)
                multiply_tile(p, row, column, TILE_ROWS, n_vectors);
            for (; row + 2 <= p->m; row += 2)
                multiply_tile(p, row, column, 2, n_vectors);
        }
        for (; row < p->m; row++)
            multiply_tile(p, row, column, 1, n_vectors);
    }
    return column;
}

static void multiply(const Product *product)
{
    Product part = *product;
    int done = 0;

    do {
        part.k = MIN(DEPTH_BLOCK, product->k - done);

        int column = part.m == 1 ? multiply_strips(&part, 0, ROW_VECTORS) : 0;

        column = multiply_strips(&part, column, TILE_VECTORS);
        column = multiply_strips(&part, column, 2);
        multiply_strips(&part, column, 1);
        done += part.k;
        part.a += part.k * part.a_column;
        part.b += part.k * part.b_row;
        part.accumulate = true;
    } while (done < product->k);
}

ALWAYS_INLINE int sparse_strips(const Product *p, const int32_t *depths, int count, int column,
                                int n_vectors)
{
    for (; column + n_vectors * FLOAT_LANES <= p->n; column += n_vectors * FLOAT_LANES) {
        Floats sums[ROW_VECTORS];

#pragma GCC unroll 8
        for (int v = 0; v < n_vectors; v++)
            sums[v] = load_floats(p->c + column + v * FLOAT_LANES);
        for (int i = 0; i < count; i++) {
            const float *b = p->b + depths[i] * p->b_row + column;

#pragma GCC unroll 8
            for (int v = 0; v < n_vectors; v++)
                sums[v] = fused_multiply_add(broadcast(p->a[depths[i]]),
                                             load_floats(b + v * FLOAT_LANES), sums[v]);
        }
#pragma GCC unroll 8
        for (int v = 0; v < n_vectors; v++)
            store_floats(p->c + column + v * FLOAT_LANES, sums[v]);
    }
    return column;
}

static void multiply_sparse(const Product *p)
{
    for (int first = 0; first < p->k; first += 64) {
        int32_t depths[64];
        uint64_t nonzero = 0;
        int count = 0;

        for (int i = MIN(64, p->k - first) - 1; i >= 0; i--)
            nonzero = 2 * nonzero + (bits_of(p->a[first + i]) != 0);
        for (; nonzero; nonzero &= nonzero - 1)
            depths[count++] = first + __builtin_ctzll(nonzero);

        int column = sparse_strips(p, depths, count, 0, ROW_VECTORS);

        sparse_strips(p, depths, count, sparse_strips(p, depths, count, column, 2), 1);
    }
}

ALWAYS_INLINE float add_lanes(const Floats vectors[SUM_VECTORS])
{
    typedef float Four __attribute__((vector_size(16)));
    Four parts[4];

    memcpy(parts, vectors, sizeof parts);

    Four total = (parts[0] + parts[2]) + (parts[1] + parts[3]);

    return (total[0] + total[2]) + (total[1] + total[3]);
}

/* Short runs are summed as floats, and the runs as doubles. Without b it sums a. */
ALWAYS_INLINE double sum_products(const float *a, const float *b, size_t count, bool drops_sign)
{
    size_t i = 0, whole = count - count % SUM_LANES;
    double total = 0;

    while (i < whole) {
        Floats sums[SUM_VECTORS] = {};

        for (size_t end = MIN(whole, i + SUM_BLOCK); i < end; i += SUM_LANES) {
            for (int v = 0; v < SUM_VECTORS; v++) {
                Floats term = load_floats(a + i + v * FLOAT_LANES);

                term = drops_sign ? (Floats)((Ints)term & INT32_MAX) : term;
                sums[v] += b ? term * load_floats(b + i + v * FLOAT_LANES) : term;
            }
        }
        total += add_lanes(sums);
    }
    for (; i < count; i++)
        total += b ? a[i] * b[i] : drops_sign ? fabsf(a[i]) : a[i];
    return total;
}

[[gnu::nonnull]] static double dot(const float *a, const float *b, size_t count)
{
    return sum_products(a, b, count, false);
}

static double sum(const float *values, size_t count)
{
    return sum_products(values, nullptr, count, false);
}

static double sum_magnitudes(const float *values, size_t count)
{
    return sum_products(values, nullptr, count, true);
}

ALWAYS_INLINE int distance_strips(const float *point, int n_dimensions, const float *others,
                                  size_t stride, int first, int count, float *distances,
                                  int n_vectors)
{
    for (; first + n_vectors * FLOAT_LANES <= count; first += n_vectors * FLOAT_LANES) {
        Floats sums[ROW_VECTORS];

        for (int v = 0; v < n_vectors; v++)
            sums[v] = (Floats){};
        for (int d = 0; d < n_dimensions; d++) {
            for (int v = 0; v < n_vectors; v++) {
                Floats gap = load_floats(others + d * stride + first + v * FLOAT_LANES) - point[d];

                sums[v] += gap * gap;
            }
        }
        for (int v = 0; v < n_vectors; v++)
            store_floats(distances + first + v * FLOAT_LANES, sums[v]);
    }
    return first;
}

/* Differences, not norms minus a product, which would cancel away the nearest distances. */
static void distances_to(const float *point, int n_dimensions, const float *others, size_t stride,
                         int count, float *distances)
{
    int first =
        distance_strips(point, n_dimensions, others, stride, 0, count, distances, ROW_VECTORS);

    distance_strips(point, n_dimensions, others, stride, first, count, distances, 1);
}

static int find_below(const float *values, int count, float limit)
{
    int at = 0;

    while (at + CUT_GROUP <= count && count_below(values + at, limit) == 0)
        at += CUT_GROUP;
    while (at < count && !(values[at] < limit))
        at++;
    return at;
}
