/* Where a number's values lie, and what that means for holding them as floats. */
#pragma once

#include "data/table.h"

/* The distances are from the median, among values that differ from it. Zero if none does. */
typedef struct Spread {
    double median;
    double least_distance, short_distance, typical_distance;
} Spread;

/* From the first finite values in that order of rows. */
Spread spread_of_column(const RawColumn *raw, int element, const int *order, int n_rows);

Rescale spread_rescale(const Spread *spread);

/* Finds wild values, such as 1e300 among ages, which would flatten the rest once standardized. */
void spread_set_limits(const Spread *spread, Feature *feature, int n_rows);

/* No label may be clipped, so its scale follows the largest value. */
Rescale rescale_of_label(const double *values, int count);
