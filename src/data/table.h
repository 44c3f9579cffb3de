/* The rows of a scan, in the order that they came, before anything is learnt from them. */
#pragma once

#include "data/schema.h"

/* Distinct strings, numbered in the order of their arrival. */
typedef struct Strings {
    KeySet hashes;
    Bytes bytes;
    size_t *ends, ends_capacity;
    int *counts; /* how often each was added */
    size_t counts_capacity;
} Strings;

Strings strings_new(Arena *arena);
int strings_add(Strings *strings, Text text);

static inline int strings_count(const Strings *strings)
{
    return strings->hashes.count;
}

static inline Text strings_get(const Strings *strings, int index)
{
    size_t start = index > 0 ? strings->ends[index - 1] : 0;

    return (Text){strings->bytes.data + start, strings->ends[index] - start};
}

/* Holds numbers, strings, or both. */
typedef struct RawColumn {
    Arena *arena;
    Column column;
    Bytes numbers; /* row by row: floats, until a value needs a double */
    bool has_doubles;
    Strings strings;
    Bytes string_ids; /* an int for each row; -1 is NULL */
} RawColumn;

typedef struct Table {
    Arena *arena;
    int n_rows, n_columns;
    RawColumn *columns;
    Label label;
    double *labels; /* values, or the numbers of classes */

    /* Each may be NULL. */
    double *weights, *class_weights;
    uint64_t *groups; /* hashes; zero is a row on its own */
    double *times;
} Table;

RawColumn raw_column_new(Arena *table_arena, Column column);
void raw_add_numbers(RawColumn *raw, const double *numbers, int count);

/* raw_add_numbers() for one, with the usual cases inline. */
static inline void raw_add_number(RawColumn *raw, double number)
{
    if (raw->has_doubles)
        PUT(&raw->numbers, double, number);
    else if (!(fabs((float)number - number) > 0))
        PUT(&raw->numbers, float, number);
    else
        raw_add_numbers(raw, &number, 1);
}

static inline void raw_add_text(RawColumn *raw, Text text)
{
    PUT(&raw->string_ids, int, text.data ? strings_add(&raw->strings, text) : -1);
}

static inline double raw_number(const RawColumn *raw, size_t row, int element)
{
    size_t at = row * raw->column.n_numbers + element;

    return raw->has_doubles ? ((const double *)raw->numbers.data)[at]
                            : ((const float *)raw->numbers.data)[at];
}

static inline int raw_string_id(const RawColumn *raw, size_t row)
{
    return ((const int *)raw->string_ids.data)[row];
}

/* Whether free text is a category, prose or both. */
ColumnKind raw_text_kind(const RawColumn *raw);

/* The rows in an order that depends on their values and the seed alone, and looks random. */
int *table_shuffle(Arena *arena, const Table *table, uint64_t seed);
