/* Boosting's copy of the bins, and the histograms made from it. */
#pragma once

#include "model/tree.h"

enum {
    PANEL_WIDTH = 16,          /* so that a panel's histograms stay in the first-level cache */
    BIN_STRIDE = MAX_BINS + 8, /* so that features do not share cache sets */
};

/* Some features' bins, row by row. */
typedef struct Panel {
    int first, count;
    uint8_t *bins;
} Panel;

/* Rows are numbered by position: the training rows, then the validation rows. */
typedef struct BinTable {
    const View *view;
    int n_train, n_rows;
    const uint8_t **columns; /* for partitioning */
    int n_panels;
    Panel *panels; /* for histograms, so of the training rows only */
} BinTable;

BinTable bin_table_build(Arena *arena, const View *train, const View *valid);

/* A histogram has BIN_STRIDE sums for each feature. These touch only the panel's. */
void histogram_build(const BinTable *table, const Panel *panel, const int *rows, int count,
                     const Packed *packed, Packed *histogram);
void histogram_subtract(const BinTable *table, const Panel *panel, Packed *from,
                        const Packed *part);
