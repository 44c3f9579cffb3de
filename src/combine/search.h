/* The ranges that tune draws its trials from: any(a, b), range(low, high), log_range(low, high). */
#pragma once

#include "base/parameter.h"
#include "base/random.h"

typedef struct Search {
    Random random;
    bool uses_own_ranges; /* those of the parameter tables, for parameters that are not given */
} Search;

bool syntax_has_ranges(const Syntax *syntax);

/*
 * A value from the range, or the syntax itself if it is none. The parameter is NULL for a model.
 * Without a search, a range is an error.
 */
const Syntax *search_draw(Arena *arena, Search *search, const Parameter *parameter,
                          const Syntax *syntax);
