/* Reads one value for one column. Training, rows, arrays and JSON all come through here. */
#pragma once

#include "pg/types.h"

#include "utils/array.h"
#include "utils/jsonb.h"

/* One value that is not NULL and not an array. */
typedef struct Cell {
    Form form;
    Notation notation;
    Datum datum;
    Text text; /* for FORM_TEXT: trimmed, and NULL if blank */
} Cell;

Cell cell_of_datum(ValueType *type, Datum value);
Cell cell_of_text(Text text);

/* NaN if it is missing. */
double cell_number(const Cell *cell, const Column *column);

/* The text that stands for it as a level or a tag, the same for equal values of any type. */
Text cell_key(const Cell *cell, const Column *column);

/* Each of these fills in the column's n_numbers numbers, and its text. */
void read_null(const Column *column, double *numbers, Text *text);
void read_cell(const Cell *cell, const Column *column, double *numbers, Text *text);
void read_any_datum(ValueType *type, Datum value, const Column *column, double *numbers,
                    Text *text);
void read_array(ValueType *type, ArrayType *array, const Column *column, double *numbers,
                Text *text);
void read_json(const JsonbValue *value, const Column *column, double *numbers, Text *text);

ArrayType *array_of_datum(ValueType *type, Datum value);

/* The type's form if its values need no conversion for the column; else one that is not a number.
 */
static inline Form plain_form(const ValueType *type, const Column *column)
{
    return column->kind == COLUMN_NUMBER && column->notation == type->notation ? type->form
                                                                               : FORM_TEXT;
}

/* read_any_datum(), with the commonest cases inline. `plain` is their plain_form(). */
static inline void read_datum(ValueType *type, Form plain, Datum value, bool is_null,
                              const Column *column, double *numbers, Text *text)
{
    if (is_null)
        read_null(column, numbers, text);
    else if (plain == FORM_FLOAT8)
        *numbers = DatumGetFloat8(value);
    else if (plain == FORM_FLOAT4)
        *numbers = DatumGetFloat4(value);
    else if (plain == FORM_INT4)
        *numbers = DatumGetInt32(value);
    else
        read_any_datum(type, value, column, numbers, text);
}
