/* Finds out what a text column really holds, from its distinct values. */
#pragma once

#include "pg/host.h"

#include "data/table.h"

/* Sets the column's kind and, if it holds numbers, reads them. Fails if they are ambiguous. */
void infer_column(RawColumn *raw, const Table *table, bool is_quiet);
