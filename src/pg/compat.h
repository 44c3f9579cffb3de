/* Comes first in every file here, and holds every difference between PostgreSQL versions. */
#pragma once

/* We build with hidden symbols, which PostgreSQL 15 does not expect. */
#include "pg_config.h"
#if PG_VERSION_NUM < 160000
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

#include "postgres.h"

#include "fmgr.h"
#include "utils/datetime.h"
#include "utils/float.h"

#if PG_VERSION_NUM < 150001
#error "ensemble needs PostgreSQL 15.1 or later"
#endif

#if PG_VERSION_NUM >= 160000
#include "nodes/miscnodes.h"
#include "varatt.h"
#endif

#if PG_VERSION_NUM < 160000
#define pgstat_get_local_beentry_by_index pgstat_fetch_stat_local_beentry
#endif

/* Starts the definition of a function that SQL calls. */
#define SQL_FUNCTION(name)                                                                         \
    PGDLLEXPORT Datum name(PG_FUNCTION_ARGS);                                                      \
    PG_FUNCTION_INFO_V1(name);                                                                     \
    Datum name(PG_FUNCTION_ARGS)

static inline bool try_float8in(char *text, double *number)
{
#if PG_VERSION_NUM >= 160000
    ErrorSaveContext soft = {T_ErrorSaveContext};

    *number = float8in_internal(text, nullptr, "double precision", text, (Node *)&soft);
    return !soft.error_occurred;
#else
    bool failed = false;

    *number = float8in_internal_opt_error(text, nullptr, "double precision", text, &failed);
    return !failed;
#endif
}

static inline bool try_decode_date_time(char **fields, int *types, int n_fields, struct pg_tm *tm,
                                        fsec_t *microseconds, int *zone)
{
    int kind;
#if PG_VERSION_NUM >= 160000
    DateTimeErrorExtra extra;
    int error = DecodeDateTime(fields, types, n_fields, &kind, tm, microseconds, zone, &extra);
#else
    int error = DecodeDateTime(fields, types, n_fields, &kind, tm, microseconds, zone);
#endif

    return error == 0 && kind == DTK_DATE;
}

static inline bool try_decode_time(char **fields, int *types, int n_fields)
{
    struct pg_tm tm;
    fsec_t microseconds;
    int kind;
#if PG_VERSION_NUM >= 160000
    DateTimeErrorExtra extra;

    return DecodeTimeOnly(fields, types, n_fields, &kind, &tm, &microseconds, nullptr, &extra) == 0;
#else
    return DecodeTimeOnly(fields, types, n_fields, &kind, &tm, &microseconds, nullptr) == 0;
#endif
}
