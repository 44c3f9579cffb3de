/* Tells codes, whose order means nothing, from quantities, when both are whole numbers in text. */
#pragma once

#include "data/table.h"

/* Whether the label clearly jumps about from each of the column's numbers to the next. */
bool numbers_act_as_codes(const RawColumn *raw, const Table *table);
