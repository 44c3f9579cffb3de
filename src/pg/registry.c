/*
 * The registry is read through SQL, so that privileges and serializable transactions treat it as
 * any other table. The functions that write it are in the install script.
 */
#include "pg/registry.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/citus.h"
#include "pg/query.h"

enum { MAX_QUOTED_NAME_CHARACTERS = 200 };

typedef enum { LIVE_VERSION, GIVEN_VERSION, ANY_VERSION, N_CHOICES } Choice;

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

/* NULL if there is none. */
static struct varlena *find(Oid schema, const text *name, Choice choice, int version)
{
    static const char *const conditions[] = {"live", "version OPERATOR(pg_catalog.=) $2", "true"};
    static SavedQuery queries[N_CHOICES] = {{BYTEAOID, 2, {TEXTOID, INT4OID}},
                                            {BYTEAOID, 2, {TEXTOID, INT4OID}},
                                            {BYTEAOID, 2, {TEXTOID, INT4OID}}};
    const char *table = quote_qualified_identifier(get_namespace_name(schema),
                                                   citus_readable_name(schema, "ens_versions"));

    return (struct varlena *)DatumGetPointer(
        query_value(&queries[choice],
                    psprintf("SELECT model FROM %s WHERE name OPERATOR(pg_catalog.=) $1 AND %s",
                             table, conditions[choice]),
                    (Datum[]){PointerGetDatum(name), Int32GetDatum(version)}));
}

static struct varlena *require_model(FunctionCallInfo call, const text *name, Choice choice,
                                     int version)
{
    const char *data = VARDATA_ANY(name);
    int length = (int)VARSIZE_ANY_EXHDR(name);

    if (length >= 2 && memcmp(data, "\\x", 2) == 0)
        fail_sql(ERRCODE_INVALID_NAME, "a model's name cannot start with \\x",
                 "A literal without a type is taken as the name of a registered model.",
                 "To pass the model itself, cast it: '\\x...'::bytea.");

    Oid schema = get_func_namespace(call->flinfo->fn_oid);
    struct varlena *model = find(schema, name, choice, version);

    if (model)
        return model;

    const char *quoted = string_to_engine(
        pnstrdup(data, pg_mbcharcliplen(data, length, MAX_QUOTED_NAME_CHARACTERS)));

    if (!find(schema, name, ANY_VERSION, 0))
        fail_sql(ERRCODE_UNDEFINED_OBJECT, psprintf("model \"%s\" is not registered", quoted),
                 nullptr,
                 citus_is_delegate()
                     ? "Citus workers see the registry only if its tables are reference tables."
                     : "The view ens_models lists the registered models.");
    if (choice == LIVE_VERSION)
        fail_sql(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                 psprintf("model \"%s\" has no live version", quoted), nullptr,
                 "Choose one with ens_deploy(name, version).");
    fail_sql(ERRCODE_UNDEFINED_OBJECT, psprintf("model \"%s\" has no version %d", quoted, version),
             nullptr, "The view ens_models lists its versions.");
}

struct varlena *registry_live_model(FunctionCallInfo call, const text *name)
{
    return require_model(call, name, LIVE_VERSION, 0);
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
                 FORMAT("%s must not be NULL", PG_ARGISNULL(0) ? "name" : "version"), nullptr,
                 nullptr);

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
            require_model(fcinfo, name, has_version ? GIVEN_VERSION : LIVE_VERSION, version));
        MemoryContextSwitchTo(outer);
    }
    return datumCopy(last->model, false, -1);
}
