/* The arguments that favour some rows or classes. */
#pragma once

#include "pg/arguments.h"

#include "data/table.h"

void require_weight_type(const ValueType *type, const char *name);

/* Fails for a weight that is NULL, negative or not finite. */
double read_weight(ValueType *type, Datum value, bool is_null, const char *name);

/* Applies positive_class and class_weight to a table whose classes are known. */
void apply_class_arguments(const Arguments *arguments, Table *table);
