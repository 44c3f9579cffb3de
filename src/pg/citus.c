/*
 * Citus refuses to plan a query for a function that runs on a shard or in a parallel worker. But
 * every node has a whole copy of a reference table, which is a plain table with the same grants.
 *
 * Reading that behind Citus's back has one danger. One transaction may use several connections to a
 * node, and only the one that wrote to the copy sees the writes.
 */
#include "pg/citus.h"

#include "access/parallel.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/backend_status.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "pg/query.h"

/* The number that follows names the client's session, and its last ten digits are a process id. */
#define DELEGATE_NAME "citus_internal gpid="
#define EQUALS " OPERATOR(pg_catalog.=) "

bool citus_is_delegate(void)
{
    return strncmp(application_name, DELEGATE_NAME, strlen(DELEGATE_NAME)) == 0;
}

/* 0 unless the table has one shard, and this node has a copy of it. */
static int64 local_shard_id(Oid table)
{
    static const char sql[] =
        "SELECT s.shardid FROM pg_catalog.pg_dist_partition t"
        " JOIN pg_catalog.pg_dist_shard s ON s.logicalrelid" EQUALS "t.logicalrelid"
        " JOIN pg_catalog.pg_dist_placement p ON p.shardid" EQUALS "s.shardid"
        " JOIN pg_catalog.pg_dist_local_group g ON g.groupid" EQUALS "p.groupid"
        " WHERE t.logicalrelid" EQUALS "$1 AND t.partmethod" EQUALS "'n'"
        " AND p.shardstate" EQUALS "1";
    static SavedQuery query = {INT8OID, 1, {OIDOID}};
    Datum id = query_value(&query, sql, (Datum[]){ObjectIdGetDatum(table)});

    return id ? DatumGetInt64(id) : 0;
}

static bool has_other_writers(Oid table)
{
    LOCKTAG tag;
    int count;

    SET_LOCKTAG_RELATION(tag, MyDatabaseId, table);
    GetLockConflicts(&tag, ShareLock, &count);
    return count > 0;
}

static bool is_written_by_sibling(Oid table)
{
    static const char sql[] =
        "SELECT true FROM pg_catalog.pg_locks l"
        " JOIN pg_catalog.pg_stat_activity a ON a.pid" EQUALS "l.pid"
        " WHERE l.relation" EQUALS "$1 AND l.mode" EQUALS "'RowExclusiveLock'"
        " AND a.pid OPERATOR(pg_catalog.<>) $2 AND a.application_name OPERATOR(pg_catalog.~~) $3";
    static SavedQuery query = {BOOLOID, 3, {OIDOID, INT4OID, TEXTOID}};

    /* That is much the cheaper test. */
    if (!has_other_writers(table))
        return false;

    int leader = IsParallelWorker() ? MyProc->lockGroupLeader->pid : MyProcPid;
    const char *sibling =
        citus_is_delegate() ? application_name : psprintf(DELEGATE_NAME "%%%010d", leader);

    pgstat_clear_backend_activity_snapshot();
    return DatumGetBool(query_value(
        &query, sql,
        (Datum[]){ObjectIdGetDatum(table), Int32GetDatum(leader), CStringGetTextDatum(sibling)}));
}

const char *citus_readable_name(Oid schema, const char *table)
{
    if (!OidIsValid(get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE)))
        return table;

    int64 shard = local_shard_id(get_relname_relid(table, schema));
    const char *copy = psprintf("%s_" INT64_FORMAT, table, shard);
    Oid copy_oid = shard ? get_relname_relid(copy, schema) : InvalidOid;

    if (!OidIsValid(copy_oid))
        return table;
    if (!is_written_by_sibling(copy_oid))
        return copy;
    if (citus_is_delegate() || IsParallelWorker())
        fail_sql(ERRCODE_FEATURE_NOT_SUPPORTED,
                 "cannot score by name on Citus workers in a transaction that changed the registry",
                 nullptr, "Commit first, or pass the model as (SELECT ens_model(name)).");
    return table;
}
