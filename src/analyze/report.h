/* One HTML page on a model, with no script and nothing to fetch. */
#pragma once

#include "analyze/drift.h"
#include "analyze/importance.h"
#include "analyze/roster.h"

typedef struct Findings {
    const char *title; /* or NULL */
    const char *source_name;
    const Predictor *predictor;
    const Roster *roster;
    const Outcomes *outcomes; /* by part */
    bool is_weighted;
    const ImportanceJob *importance; /* whose metric also ranks the members */
    const DriftTally *drift;
} Findings;

/* Returns terminated ASCII. */
const char *report_page(Arena *arena, const Findings *findings);
