/* Reads the source that a call names for the model that it names. */
#pragma once

#include "pg/arguments.h"
#include "pg/cache.h"
#include "pg/source.h"

typedef enum {
    READ_INPUTS, /* the source needs no label */
    READ_LABELS,
    PREDICT_WHOLE,
    PREDICT_MEMBERS, /* and the whole */
} EvaluationDepth;

/* A model's predictions, and those of its members if wanted, on the labelled rows of a source. */
typedef struct Evaluation {
    MemoryContext context; /* the caller deletes it */
    Arena *arena;
    Arguments arguments;
    const CachedModel *model;
    const Label *label;

    /* If set, hears of every row. A row that is not scored has a weight of 0. */
    void (*on_row)(void *listener, const Input *input, double truth, double weight);
    void *listener;

    EvaluationDepth depth;
    const char *source_name;
    int first_part;
    Bytes *predictions; /* by part */
    Bytes truths, weights;
    int n_rows, n_known;

    int *places; /* by the model's column */
    ValueType *types;
    int label_place, weight_place;
    ValueType label_type, weight_type;
    const char *weight_name;
} Evaluation;

Evaluation evaluation_start(FunctionCallInfo call);
void evaluation_run(Evaluation *e, EvaluationDepth depth);

/* The same, for a source that the caller has opened. */
void evaluation_scan(Evaluation *e, Source *source, EvaluationDepth depth);

Outcomes outcomes_of_part(const Evaluation *e, int part);
Metric metric_argument(const Evaluation *e);
