/* A call's arguments by name, so that functions can share code whatever their order. */
#pragma once

#include "pg/cell.h"

#include "funcapi.h"

typedef struct Argument {
    bool is_given; /* false if it is NULL, or the function has no such argument */
    Datum value;
    Oid type;
} Argument;

typedef struct Arguments {
    int count;
    const char **names;
    Argument *values;
} Arguments;

typedef struct Names {
    bool is_given;
    int count;
    const char **items;
} Names;

Arguments arguments_of(FunctionCallInfo call);

/* A copy in which that argument has another value. The string is UTF-8, and may be NULL. */
Arguments arguments_with(const Arguments *arguments, const char *name, Argument value);
Arguments arguments_with_string(const Arguments *arguments, const char *name, const char *string);

Argument argument(const Arguments *arguments, const char *name);
Datum required_argument(const Arguments *arguments, const char *name);

/* In UTF-8. NULL if it is not given. */
const char *string_argument(const Arguments *arguments, const char *name);
const char *required_string(const Arguments *arguments, const char *name);
Names names_argument(const Arguments *arguments, const char *name);

/* Rows for a function that returns a set. NULL text and NaN become NULL. */
typedef struct ResultRow {
    int count;
    Datum values[8];
    bool nulls[8];
} ResultRow;

void row_add(ResultRow *row, Datum value, bool is_null);
void row_add_text(ResultRow *row, const char *text);
void row_add_number(ResultRow *row, double number);
void row_add_int(ResultRow *row, int number);
void row_return(FunctionCallInfo call, ResultRow *row);
