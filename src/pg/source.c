#include "pg/source.h"

#include "access/relation.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "base/syntax.h"

typedef struct RowReceiver {
    DestReceiver base;
    const Source *source;
    MemoryContext row_context;
    void (*on_row)(void *context, const Datum *values, const bool *nulls);
    void *context;
} RowReceiver;

Source source_open(Oid oid)
{
    Relation relation = try_relation_open(oid, AccessShareLock);

    if (!relation)
        fail_sql(ERRCODE_UNDEFINED_TABLE, FORMAT("relation with OID %u does not exist", oid),
                 nullptr, nullptr);

    const char *name = string_to_engine(RelationGetRelationName(relation));
    char kind = relation->rd_rel->relkind;

    if (kind != RELKIND_RELATION && kind != RELKIND_VIEW && kind != RELKIND_MATVIEW &&
        kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_FOREIGN_TABLE)
        fail_sql(ERRCODE_WRONG_OBJECT_TYPE, FORMAT("\"%s\" is not a table or a view", name),
                 nullptr, nullptr);
    return (Source){relation, CreateTupleDescCopyConstr(RelationGetDescr(relation)),
                    psprintf("%s \"%s\"", kind == RELKIND_VIEW ? "view" : "table", name), 0,
                    palloc(sizeof(int) * (RelationGetNumberOfAttributes(relation) + 1))};
}

Source source_of_rows(Oid type, int32 typmod)
{
    TupleDesc descriptor = lookup_rowtype_tupdesc_copy(type, typmod);
    Oid table = get_typ_typrelid(type);
    Relation relation = OidIsValid(table) ? relation_open(table, AccessShareLock) : nullptr;

    return (Source){relation,
                    relation ? CreateTupleDescCopyConstr(RelationGetDescr(relation)) : descriptor,
                    "row", 0, palloc(sizeof(int) * (descriptor->natts + 1))};
}

void source_close(Source *source)
{
    if (source->relation)
        relation_close(source->relation, NoLock);
    source->relation = nullptr;
}

int readable_column(const Source *source, const char *name)
{
    Oid table = RelationGetRelid(source->relation);
    AttrNumber number = get_attnum(table, string_to_server(name));

    return number > 0 &&
                   (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
                    pg_attribute_aclcheck(table, number, GetUserId(), ACL_SELECT) == ACLCHECK_OK)
               ? number - 1
               : -1;
}

const char *column_name(TupleDesc descriptor, int position)
{
    return string_to_engine(NameStr(TupleDescAttr(descriptor, position)->attname));
}

static bool is_nameless(TupleDesc descriptor)
{
    for (int i = 0; i < descriptor->natts; i++)
        if (strcmp(column_name(descriptor, i), FORMAT("f%d", i + 1)) != 0)
            return false;
    return descriptor->tdtypeid == RECORDOID;
}

static const char *hint_for_missing(TupleDesc descriptor, const char *name, const char *holder)
{
    Suggestion suggestion = {name};

    if (is_nameless(descriptor))
        return "ROW(a, b) has no column names. Name them in a subquery: "
               "SELECT ens_predict(model, r) FROM (SELECT a, b FROM t) r.";
    for (int i = 0; i < descriptor->natts; i++) {
        if (pg_strcasecmp(column_name(descriptor, i), name) == 0)
            return psprintf("The %s has a column \"%s\". Column names are case-sensitive.", holder,
                            column_name(descriptor, i));
        if (!TupleDescAttr(descriptor, i)->attisdropped && strlen(name) < NAMEDATALEN * 4)
            suggestion_consider(&suggestion, column_name(descriptor, i));
    }
    return suggestion.nearest && 3 * (size_t)suggestion.distance <= strlen(name)
               ? psprintf("Did you mean \"%s\"?", suggestion.nearest)
               : nullptr;
}

int find_column(TupleDesc descriptor, const char *name, const char *holder, const char *purpose)
{
    const char *wanted = string_to_server(name);
    int found = -1;

    for (int i = 0; i < descriptor->natts; i++) {
        Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

        if (attribute->attisdropped || strcmp(NameStr(attribute->attname), wanted) != 0)
            continue;
        if (found >= 0)
            fail_sql(ERRCODE_AMBIGUOUS_COLUMN,
                     FORMAT("%s has more than one column \"%s\", %s", holder, name, purpose),
                     nullptr, nullptr);
        found = i;
    }
    if (found < 0)
        fail_sql(ERRCODE_UNDEFINED_COLUMN,
                 FORMAT("%s has no column \"%s\", %s", holder, name, purpose), nullptr,
                 hint_for_missing(descriptor, name, holder));
    return found;
}

int source_select(Source *source, int position)
{
    for (int place = 0; place < source->n_selected; place++)
        if (source->selected[place] == position)
            return place;
    source->selected[source->n_selected] = position;
    return source->n_selected++;
}

static bool receive_row(TupleTableSlot *slot, DestReceiver *base)
{
    const RowReceiver *self = (RowReceiver *)base;

    slot_getallattrs(slot);

    MemoryContext outer = MemoryContextSwitchTo(self->row_context);

    if (!self->source->filter ||
        self->source->filter(self->source->filter_context, slot->tts_values, slot->tts_isnull))
        self->on_row(self->context, slot->tts_values, slot->tts_isnull);
    MemoryContextSwitchTo(outer);
    MemoryContextReset(self->row_context);
    return true;
}

/* The lock does not stop a schema's renaming, and values of other types would be misread. */
static void start_receiving(DestReceiver *base, int operation, TupleDesc descriptor)
{
    const Source *source = ((RowReceiver *)base)->source;

    for (int place = 0; place < source->n_selected; place++)
        if (TupleDescAttr(descriptor, place)->atttypid !=
            source_type(source, source->selected[place]))
            fail_sql(ERRCODE_OBJECT_IN_USE, FORMAT("%s changed while it was read", source->name),
                     nullptr, nullptr);
}

static void stop_receiving(DestReceiver *self)
{
}

void source_scan(Source *source,
                 void (*on_row)(void *context, const Datum *values, const bool *nulls),
                 void *context)
{
    RowReceiver receiver = {
        {receive_row, start_receiving, stop_receiving, stop_receiving, DestTuplestore},
        source,
        AllocSetContextCreate(CurrentMemoryContext, "ensemble row", ALLOCSET_DEFAULT_SIZES),
        on_row,
        context};
    StringInfoData query;

    initStringInfo(&query);
    for (int place = 0; place < source->n_selected; place++)
        appendStringInfo(&query, "%s %s", place == 0 ? "SELECT" : ",",
                         quote_identifier(NameStr(
                             TupleDescAttr(source->descriptor, source->selected[place])->attname)));
    appendStringInfo(
        &query, " FROM %s",
        quote_qualified_identifier(get_namespace_name(RelationGetNamespace(source->relation)),
                                   RelationGetRelationName(source->relation)));

    SPI_connect();
    SPI_execute_extended(query.data,
                         &(SPIExecuteOptions){.read_only = true, .dest = &receiver.base});
    SPI_finish();
    MemoryContextDelete(receiver.row_context);
    source_close(source);
}
