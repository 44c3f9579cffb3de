#include "data/spread.h"

#include <float.h>

#include "base/sort.h"

enum { SAMPLE_SIZE = 127 };

static constexpr double WILD_DISTANCES = 1e7;

Spread spread_of_column(const RawColumn *raw, int element, const int *order, int n_rows)
{
    double sample[SAMPLE_SIZE];
    Spread spread = {};
    int count = 0;

    for (int i = 0; i < n_rows && count < SAMPLE_SIZE; i++) {
        sample[count] = raw_number(raw, order ? order[i] : i, element);
        count += isfinite(sample[count]) != 0;
    }
    if (count == 0)
        return spread;
    spread.median = select_rank(sample, count, (count - 1) / 2) + 0.0;
    count = 0;
    for (int i = 0; i < n_rows && count < SAMPLE_SIZE; i++) {
        sample[count] = fabs(raw_number(raw, order ? order[i] : i, element) - spread.median);
        count += sample[count] > 0 && sample[count] <= DBL_MAX;
    }
    if (count > 0) {
        spread.typical_distance = select_rank(sample, count, (count - 1) / 2);
        spread.short_distance = select_rank(sample, (count + 1) / 2, (count - 1) / 4);
        spread.least_distance = select_rank(sample, (count + 3) / 4, 0);
    }
    return spread;
}

/* A power of two, which loses no bits. */
static double scale_for(double distance)
{
    bool is_moderate = distance == 0 || (distance > 1e-10 && distance < 1e10);

    return is_moderate ? 1 : ldexp(1, -CLAMP(ilogb(distance), -1000, 1000));
}

Rescale spread_rescale(const Spread *spread)
{
    bool is_crowded = spread->least_distance < fabs(spread->median) * 0x1p-16;

    return (Rescale){is_crowded ? spread->median : 0, scale_for(spread->short_distance)};
}

void spread_set_limits(const Spread *spread, Feature *feature, int n_rows)
{
    Rescale rescale = spread_rescale(spread);
    float median = rescale_number(rescale, spread->median);
    float reach =
        (float)MIN(WILD_DISTANCES * spread->typical_distance * rescale.scale, HUGE_FEATURE / 2);
    int n_wild = 0;

    for (int row = 0; row < n_rows; row++)
        n_wild += fabsf(feature->values[row] - median) > reach;
    if (n_wild == 0)
        return;

    float least = median, most = median;
    bool is_wild_below = false, is_wild_above = false;

    for (int row = 0; row < n_rows; row++) {
        float value = feature->values[row];

        is_wild_below |= value - median < -reach;
        is_wild_above |= value - median > reach;
        if (fabsf(value - median) <= reach) {
            least = MIN(least, value);
            most = MAX(most, value);
        }
    }
    feature->low = is_wild_below ? least : -INFINITY;
    feature->high = is_wild_above ? most : INFINITY;
}

Rescale rescale_of_label(const double *values, int count)
{
    RawColumn raw = {.column.n_numbers = 1, .numbers.data = (char *)values, .has_doubles = true};
    Spread spread = spread_of_column(&raw, 0, nullptr, count);
    double center = spread_rescale(&spread).center, farthest = 0;

    for (int i = 0; i < count; i++)
        farthest = MAX(farthest, fabs(values[i] - center));
    return (Rescale){center, scale_for(farthest)};
}
