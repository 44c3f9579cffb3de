#include "pg/query.h"

#include "utils/memutils.h"

static void prepare(SavedQuery *query, const char *sql)
{
    SPIPlanPtr plan = SPI_prepare_cursor(sql, query->n_parameters, query->parameter_types,
                                         CURSOR_OPT_GENERIC_PLAN);
    char *kept_sql = MemoryContextStrdup(TopMemoryContext, sql);

    if (!plan || SPI_keepplan(plan) != 0)
        elog(ERROR, "could not prepare: %s", sql);
    if (query->plan) {
        SPI_freeplan(query->plan);
        pfree(query->sql);
    }
    query->plan = plan;
    query->sql = kept_sql;
}

Datum query_value(SavedQuery *query, const char *sql, Datum *parameters)
{
    Datum value = 0;
    bool is_null = true;

    SPI_connect();
    if (!query->plan || strcmp(query->sql, sql) != 0)
        prepare(query, sql);
    if (SPI_execute_plan(query->plan, parameters, nullptr, true, 1) != SPI_OK_SELECT ||
        SPI_gettypeid(SPI_tuptable->tupdesc, 1) != query->result_type)
        elog(ERROR, "unexpected result of: %s", sql);

    Form_pg_attribute column = TupleDescAttr(SPI_tuptable->tupdesc, 0);

    if (SPI_processed > 0)
        value = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null);
    value = is_null ? 0 : SPI_datumTransfer(value, column->attbyval, column->attlen);
    SPI_finish();
    return value;
}
