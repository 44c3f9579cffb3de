/* Chooses the levels and the terms that a column knows. */
#pragma once

#include "data/table.h"

/* Fills in the column's levels, terms and idf. */
void dictionary_build(Arena *arena, const RawColumn *raw, int n_rows, int max_terms,
                      Column *column);
