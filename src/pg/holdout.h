/* Sets aside half of the rows that are new to a model, to judge it against a newer one. */
#pragma once

#include "pg/row_reader.h"

typedef struct Holdout {
    const Lineage *lineage;
    const Arguments *arguments; /* of the fit */

    bool has_same_rows;
    bool can_tell_new; /* false if the source lacks the model's key, or its types changed */
    int64 n_rows, n_held;
    double first_time;      /* that is held out */
    uint64_t score_ceiling; /* of a hash, so that max_rows bounds the rows scored too */

    /* For the scan in progress. */
    RowReader *reader;
    Identity identity;
    bool gives_held;
    Bytes new_times;
    uint64_t rows_hash;
} Holdout;

/* Reads the source once. */
Holdout holdout_survey(Arena *arena, const Lineage *lineage, const Arguments *arguments);

/* Makes the scan of the same source give only the rows to score, or only those not held out. */
void holdout_restrict(Holdout *holdout, Source *source, bool gives_held);
