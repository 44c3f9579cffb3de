/* How differently two members predict (Kuncheva and Whitaker, 2003). An undefined measure is NaN.
 */
#pragma once

#include "data/metrics.h"

typedef struct Diversity {
    double correlation;       /* of the probabilities, averaged over classes; or of the values */
    double error_correlation; /* of being wrong; or of the residuals */

    /* For classes only. */
    double disagreement; /* the share of rows given different classes */
    double double_fault; /* the share that both get wrong */
    double q_statistic;  /* Yule's, of being right */
    double kappa;        /* Cohen's, of the classes given */
} Diversity;

/* For the same rows. */
Diversity diversity_of(const Outcomes *a, const Outcomes *b);
