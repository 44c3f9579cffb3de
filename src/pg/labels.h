/* Collects a label during the scan, and then decides the task and the classes. */
#pragma once

#include "pg/arguments.h"

#include "data/table.h"

typedef struct LabelScan {
    Arena *arena;
    ValueType type;
    Label label;
    Bytes numbers;     /* for each row, if the type is a number */
    Strings spellings; /* the distinct values, as their bytes */
    Bytes spelling_ids;
    bool has_too_many; /* to be classes, so spellings are no longer kept */
    bool may_have_one_class;
} LabelScan;

void label_scan_init(LabelScan *scan, Arena *arena, const char *name, Oid type);

/* Blank text counts as NULL. So do NA and the like in a regression, where they can be no class. */
bool label_is_missing(ValueType *type, Datum value, bool is_null, bool is_regression);

void label_scan_add(LabelScan *scan, Datum value);

/* Fills in the table's label and labels. Names go into `arena`. */
void label_scan_finish(LabelScan *scan, const Arguments *arguments, Arena *arena, Table *table);

/* Fails for NaN and infinity. */
double require_finite_label(const Label *label, double value);
