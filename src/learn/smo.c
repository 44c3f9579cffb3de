#include "learn/smo.h"

#include "base/pool.h"
#include "kernel/kernel.h"

enum { CACHE_BYTES = 192 << 20 };

/* Rows of the kernel matrix. A hand sweeps the places, and spares those used since it last came. */
typedef struct RowCache {
    const Machine *machine;
    int n_places, hand;
    float *rows, *point;
    int *owners, *places; /* each plus one */
    bool *was_used;
} RowCache;

static RowCache cache_new(Arena *arena, const Machine *machine)
{
    const Points *points = machine->points;
    size_t n_places = CLAMP(CACHE_BYTES / (points->stride * sizeof(float)), 2, points->stride);

    return (RowCache){machine,
                      (int)n_places,
                      0,
                      NEW(arena, float, n_places * points->stride),
                      NEW(arena, float, points->n_dimensions),
                      NEW_ZEROED(arena, int, n_places),
                      NEW_ZEROED(arena, int, points->count),
                      NEW_ZEROED(arena, bool, n_places)};
}

/* Never evicts the row of the point `in_use`. */
static const float *cache_row(RowCache *cache, int point, int in_use)
{
    const Points *points = cache->machine->points;

    if (!cache->places[point]) {
        int *hand = &cache->hand;

        for (; cache->was_used[*hand] || cache->owners[*hand] == in_use + 1;
             *hand = (*hand + 1) % cache->n_places)
            cache->was_used[*hand] = false;
        if (cache->owners[*hand])
            cache->places[cache->owners[*hand] - 1] = 0;
        cache->owners[*hand] = point + 1;
        cache->places[point] = *hand + 1;
        points_get(points, point, cache->point);
        similarity_row(cache->machine->similarity, points, cache->point,
                       cache->rows + *hand * points->stride);
        *hand = (*hand + 1) % cache->n_places;
    }
    cache->was_used[cache->places[point] - 1] = true;
    return cache->rows + (cache->places[point] - 1) * points->stride;
}

static void set_moves(const Machine *machine, Dual *dual, int i, float coefficient)
{
    float epsilon = machine->epsilon;

    dual->rise[i] = coefficient >= machine->highs[i] ? -INFINITY
                    : coefficient < 0                ? epsilon
                                                     : -epsilon;
    dual->fall[i] = coefficient <= machine->lows[i] ? INFINITY
                    : coefficient > 0               ? -epsilon
                                                    : epsilon;
}

static Dual dual_new(Arena *arena, const Machine *machine)
{
    const Points *points = machine->points;
    int count = (int)points->stride;
    Dual dual = {count,
                 NEW_ZEROED(arena, float, count),
                 NEW(arena, float, count),
                 NEW(arena, float, count),
                 NEW_ZEROED(arena, float, count),
                 NEW(arena, int32_t, count)};
    Points alone = points_new(arena, 1, points->n_dimensions);
    float *point = NEW(arena, float, points->n_dimensions), row[SUM_LANES];

    for (int i = 0; i < count; i++) {
        dual.rise[i] = -INFINITY;
        dual.fall[i] = INFINITY;
    }
    for (int i = 0; i < points->count; i++) {
        points_get(points, i, point);
        for (int d = 0; d < points->n_dimensions; d++)
            alone.values[d * alone.stride] = point[d];
        similarity_row(machine->similarity, &alone, point, row);
        dual.diagonal[i] = row[0];
        dual.slopes[i] = machine->targets[i];
        set_moves(machine, &dual, i, 0);
    }
    return dual;
}

/* The mean slope of the free coefficients or, with none, the middle of what the others allow. */
static double find_bias(const Dual *dual, const float *coefficients, int count)
{
    double sum = 0, above = -INFINITY, below = INFINITY;
    int n_free = 0;

    for (int i = 0; i < count; i++) {
        above = MAX(above, dual->slopes[i] + dual->rise[i]);
        below = MIN(below, dual->slopes[i] + dual->fall[i]);
        if (coefficients[i] != 0 && dual->rise[i] == dual->fall[i]) {
            sum += dual->slopes[i] + dual->rise[i];
            n_free++;
        }
    }
    if (n_free > 0)
        return sum / n_free;
    return isfinite(above) && isfinite(below) ? (above + below) / 2
           : isfinite(above)                  ? above
           : isfinite(below)                  ? below
                                              : 0;
}

double smo_solve(Arena *parent, const Machine *machine, float *coefficients)
{
    Arena *arena = arena_child(parent);
    RowCache cache = cache_new(arena, machine);
    Dual dual = dual_new(arena, machine);
    int i = kernels->dual_move(&dual, 0, dual.diagonal, dual.diagonal);

    memset(coefficients, 0, machine->points->count * sizeof *coefficients);
    for (int64_t n_steps = 0;
         n_steps < machine->max_steps && i < machine->points->count && isfinite(dual.rise[i]);
         n_steps++) {
        const float *row_i = cache_row(&cache, i, i);
        int j = kernels->dual_partner(&dual, i, row_i, machine->tolerance);

        check_cancel();
        if (j < 0)
            break;

        /* A move also stops at zero, where the slope jumps. */
        float top = coefficients[i] < 0 ? 0 : machine->highs[i],
              bottom = coefficients[j] > 0 ? 0 : machine->lows[j];
        float gap = (dual.slopes[i] + dual.rise[i]) - (dual.slopes[j] + dual.fall[j]);
        float step = gap / MAX(dual.diagonal[i] + dual.diagonal[j] - 2 * row_i[j], 1e-9f);

        step = MIN(step, MIN(top - coefficients[i], coefficients[j] - bottom));
        coefficients[i] = step == top - coefficients[i] ? top : coefficients[i] + step;
        coefficients[j] = step == coefficients[j] - bottom ? bottom : coefficients[j] - step;
        set_moves(machine, &dual, i, coefficients[i]);
        set_moves(machine, &dual, j, coefficients[j]);
        i = kernels->dual_move(&dual, step, row_i, cache_row(&cache, j, i));
    }

    double bias = find_bias(&dual, coefficients, machine->points->count);

    arena_destroy(arena);
    return bias;
}
