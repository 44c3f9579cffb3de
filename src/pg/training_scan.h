/* Gathers the rows of a fit, and makes a data set of them. */
#pragma once

#include "pg/labels.h"
#include "pg/sampler.h"

#include "data/dataset.h"

/* One fit: its memory, its arguments, and the ways in which fits differ. */
typedef struct Training {
    MemoryContext context; /* owns the arena */
    Arena *arena;
    Arguments arguments;
    bool is_quiet;
    double started_at; /* or zero, if a time limit starts after the scan */

    /* Optional, in place of run_on_workers() and of settle_label(). */
    void (*run)(Arena *arena, void (*body)(void *context), void *context);
    void (*settle_label)(LabelScan *label, const Arguments *arguments, Arena *arena, Table *table);
} Training;

typedef struct TrainingScan {
    Training *training;
    RowReader *reader;
    Table table;
    LabelScan label;
    Bytes weights, groups, times;
    Sampler *sampler; /* or NULL */
    int64 max_rows, n_unlabelled;
    double measured_bytes; /* of the features of the first rows */
    int n_outputs;         /* once the label is settled */
    Lineage lineage;
    CoveredKeys keys;
} TrainingScan;

/* Takes the arguments that all fitting functions share. */
void training_scan_start(TrainingScan *scan, Training *training, RowReader *reader);

/* The values are by place. What it pallocs may be freed after each row. */
void training_scan_add(void *context, const Datum *values, const bool *nulls);

/* Fails if there are no rows. Warns of columns that look like leaks. */
Dataset *training_scan_finish(TrainingScan *scan);

/* As far as the rows so far can tell: the bytes of a row's features, and the model's outputs. */
double training_scan_row_width(const TrainingScan *scan);
int training_scan_outputs(const TrainingScan *scan);

/* For a scan that may not be finished. Not needed after an error. */
void training_scan_abandon(TrainingScan *scan);

/* Decides the task and the classes, and applies the arguments that name classes. */
void settle_label(LabelScan *label, const Arguments *arguments, Arena *arena, Table *table);

void training_run(const Training *training, void (*body)(void *context), void *context);
uint64_t seed_argument(const Arguments *arguments);
