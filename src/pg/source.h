/* A table or view that the caller named, read once with the caller's privileges. */
#pragma once

#include "pg/host.h"

#include "utils/rel.h"

typedef struct Source {
    Relation relation; /* NULL for rows of no table */
    TupleDesc descriptor;
    const char *name; /* as `table "t"`, for messages */
    int n_selected;
    int *selected; /* positions in the descriptor */

    /* If set, the scan gives only the rows that it accepts. */
    bool (*filter)(void *context, const Datum *values, const bool *nulls);
    void *filter_context;
} Source;

Source source_open(Oid oid);

/* Describes rows that the caller will supply. It has their table open, if any, until closed. */
Source source_of_rows(Oid type, int32 typmod);

/* For one that is not scanned. */
void source_close(Source *source);

/* The position of the one column of that name, or an error that says what `holder` lacks. */
int find_column(TupleDesc descriptor, const char *name, const char *holder, const char *purpose);

/* Its position, or -1 if there is no such column or the caller may not read it. */
int readable_column(const Source *source, const char *name);

const char *column_name(TupleDesc descriptor, int position);

static inline Oid source_type(const Source *source, int position)
{
    return TupleDescAttr(source->descriptor, position)->atttypid;
}

/* Adds a column to the scan. Returns its place in the rows that the scan gives. */
int source_select(Source *source, int position);

/* Streams the rows, then closes the source. What `on_row` pallocs is freed after each row. */
void source_scan(Source *source,
                 void (*on_row)(void *context, const Datum *values, const bool *nulls),
                 void *context);
