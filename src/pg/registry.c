/*
 * The registry is read through SQL, so that privileges, serializable transactions and Citus all
 * treat it as any other table. The functions that write it are in the install script.
 */
#include "pg/registry.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

enum { MAX_QUOTED_NAME_CHARACTERS = 200 };

/* Finds a model of the name $1. Nothing in it is looked up in the caller's search_path. */
typedef struct Lookup {
    const char *condition;
    char *schema;
    SPIPlanPtr plan;
} Lookup;

static Lookup live_version = {"live"}, given_version = {"version OPERATOR(pg_catalog.=) $2"},
              any_version = {"true"};

bool viewpoint_update(Viewpoint *viewpoint)
{
    if (!ActiveSnapshotSet())
        elog(ERROR, "cannot read the registry without a snapshot");

    /* Below one xmax, the set of running transactions only shrinks, so its size identifies it. */
    Snapshot snapshot = GetActiveSnapshot();
    Viewpoint current = {GetCurrentStatementStartTimestamp(),
                         snapshot->xmin,
                         snapshot->xmax,
                         snapshot->xcnt,
                         snapshot->subxcnt,
                         snapshot->curcid,
                         GetCurrentSubTransactionId(),
                         GetUserId()};

    if (memcmp(viewpoint, &current, sizeof current) == 0)
        return false;
    *viewpoint = current;
    return true;
}

static void prepare(Lookup *lookup, const char *schema)
{
    SPIPlanPtr plan = SPI_prepare_cursor(
        psprintf("SELECT model FROM %s.ens_versions WHERE name OPERATOR(pg_catalog.=) $1 AND %s",
                 quote_identifier(schema), lookup->condition),
        2, (Oid[]){TEXTOID, INT4OID}, CURSOR_OPT_GENERIC_PLAN);
    char *kept_schema = MemoryContextStrdup(TopMemoryContext, schema);

    if (!plan || SPI_keepplan(plan) != 0)
        elog(ERROR, "could not prepare to read the registry");
    if (lookup->plan) {
        SPI_freeplan(lookup->plan);
        pfree(lookup->schema);
    }
    lookup->plan = plan;
    lookup->schema = kept_schema;
}

/* NULL if there is none. */
static struct varlena *find(Lookup *lookup, const char *schema, const text *name, int version)
{
    Datum parameters[] = {PointerGetDatum(name), Int32GetDatum(version)}, model = 0;
    bool is_null = true;

    SPI_connect();
    if (!lookup->plan || strcmp(lookup->schema, schema) != 0)
        prepare(lookup, schema);
    if (SPI_execute_plan(lookup->plan, parameters, NULL, true, 1) != SPI_OK_SELECT ||
        SPI_gettypeid(SPI_tuptable->tupdesc, 1) != BYTEAOID)
        elog(ERROR, "table ens_versions is not as the extension made it");
    if (SPI_processed > 0)
        model = SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &is_null);
    model = is_null ? 0 : SPI_datumTransfer(model, false, -1);
    SPI_finish();
    return (struct varlena *)DatumGetPointer(model);
}

static struct varlena *require_model(FunctionCallInfo call, Lookup *lookup, const text *name,
                                     int version)
{
    const char *data = VARDATA_ANY(name);
    int length = (int)VARSIZE_ANY_EXHDR(name);

    if (length >= 2 && memcmp(data, "\\x", 2) == 0)
        fail_sql(ERRCODE_INVALID_NAME, "a model's name cannot start with \\x",
                 "A literal without a type is taken as the name of a registered model.",
                 "To pass the model itself, cast it: '\\x...'::bytea.");

    const char *schema = get_namespace_name(get_func_namespace(call->flinfo->fn_oid));

    if (!schema)
        elog(ERROR, "cache lookup failed for function %u", call->flinfo->fn_oid);

    struct varlena *model = find(lookup, schema, name, version);

    if (model)
        return model;

    const char *quoted = string_to_engine(
        pnstrdup(data, pg_mbcharcliplen(data, length, MAX_QUOTED_NAME_CHARACTERS)));

    if (!find(&any_version, schema, name, 0))
        fail_sql(ERRCODE_UNDEFINED_OBJECT, psprintf("model \"%s\" is not registered", quoted), NULL,
                 "The view ens_models lists the registered models.");
    if (lookup == &live_version)
        fail_sql(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                 psprintf("model \"%s\" has no live version", quoted), NULL,
                 "Choose one with ens_deploy(name, version).");
    fail_sql(ERRCODE_UNDEFINED_OBJECT, psprintf("model \"%s\" has no version %d", quoted, version),
             NULL, "The view ens_models lists its versions.");
}

struct varlena *registry_live_model(FunctionCallInfo call, const text *name)
{
    return require_model(call, &live_version, name, 0);
}

/* PostgreSQL calls ens_model('churn') anew for every row. */
typedef struct LastAnswer {
    MemoryContext context;
    Viewpoint viewpoint;
    text *name;
    int version;
    Datum model; /* 0 if there is none */
} LastAnswer;

SQL_FUNCTION(ens_model)
{
    bool has_version = PG_NARGS() > 1;

    if (PG_ARGISNULL(0) || (has_version && PG_ARGISNULL(1)))
        fail_sql(ERRCODE_NULL_VALUE_NOT_ALLOWED,
                 FORMAT("%s must not be NULL", PG_ARGISNULL(0) ? "name" : "version"), NULL, NULL);

    text *name = PG_GETARG_TEXT_PP(0);
    int version = has_version ? PG_GETARG_INT32(1) : 0;
    LastAnswer *last = fcinfo->flinfo->fn_extra;

    if (!last) {
        MemoryContext context = AllocSetContextCreate(
            fcinfo->flinfo->fn_mcxt, "ensemble registered model", ALLOCSET_SMALL_SIZES);

        fcinfo->flinfo->fn_extra = last =
            MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof *last);
        last->context = context;
    }
    if (viewpoint_update(&last->viewpoint) || !last->model || last->version != version ||
        !datumIsEqual(PointerGetDatum(last->name), PointerGetDatum(name), false, -1)) {
        last->model = 0;
        MemoryContextReset(last->context);

        MemoryContext outer = MemoryContextSwitchTo(last->context);

        last->name = (text *)DatumGetPointer(datumCopy(PointerGetDatum(name), false, -1));
        last->version = version;
        last->model = PointerGetDatum(
            require_model(fcinfo, has_version ? &given_version : &live_version, name, version));
        MemoryContextSwitchTo(outer);
    }
    return datumCopy(last->model, false, -1);
}
