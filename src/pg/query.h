/* Small queries of our own, planned once for the connection. */
#pragma once

#include "pg/host.h"

#include "executor/spi.h"

enum { MAX_QUERY_PARAMETERS = 3 };

typedef struct SavedQuery {
    Oid result_type;
    int n_parameters;
    Oid parameter_types[MAX_QUERY_PARAMETERS];
    char *sql; /* which the plan is for */
    SPIPlanPtr plan;
} SavedQuery;

/*
 * The first column of the first row, still TOASTed, or 0 if there is none. It runs with the
 * caller's snapshot, privileges and search_path, so the SQL must qualify every table, function and
 * operator.
 */
Datum query_value(SavedQuery *query, const char *sql, Datum *parameters);
