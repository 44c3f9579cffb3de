/*
 * Models are keyed by the digest in their header, but a digest is believed only once the body has
 * been checked against it. That check reads the whole value, so each verified value is remembered
 * by a sighting that is cheap to take:
 *
 *   a small value      all of its bytes
 *   a TOASTed value    its TOAST pointer and its first bytes, which hold the digest, since TOAST
 *                      ids are reused; within one call site, the pointer alone
 *   a large value      its call site, its address and its first bytes, since addresses are reused
 *   a registered name  its bytes and its call site, for as long as the site's viewpoint lasts
 */
#include "pg/cache.h"

#include "access/detoast.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/primnodes.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "kernel/kernel.h"

enum { SMALL_VALUE_BYTES = 4096, START_BYTES = 128, MAX_SIGHTINGS = 20000 };

typedef struct VerifiedValue {
    Sighting sighting;
    Digest digest;
} VerifiedValue;

static HTAB *models, *verified_values;
static dlist_head by_last_use = DLIST_STATIC_INIT(by_last_use);
static size_t cached_bytes;
static uint64 last_serial;

static HTAB *new_table(const char *name, size_t key_size, size_t entry_size)
{
    return hash_create(name, 16, &(HASHCTL){.keysize = key_size, .entrysize = entry_size},
                       HASH_ELEM | HASH_BLOBS);
}

static void evict_to_fit(void)
{
    dlist_mutable_iter iterator;

    dlist_foreach_modify(iterator, &by_last_use)
    {
        CachedModel *model = dlist_container(CachedModel, by_last_use, iterator.cur);

        if (cached_bytes <= (size_t)cache_size_kb * 1024)
            break;
        if (model->n_users == 0) { // NOLINT(*ArrayBound): the list's head is never a model
            cached_bytes -= arena_used(model->arena);
            arena_destroy(model->arena);
            dlist_delete(&model->by_last_use);
            hash_search(models, &model->key, HASH_REMOVE, nullptr);
        }
    }
}

static ModelKey key_for(Digest digest)
{
    return (ModelKey){digest, kernels, GetUserId()};
}

static CachedModel *find_model(Digest digest)
{
    ModelKey key = key_for(digest);

    return hash_search(models, &key, HASH_FIND, nullptr);
}

CachedModel model_uncached(Arena *arena, const char *bytes, size_t length)
{
    CachedModel model = {.serial = ++last_serial, arena, predictor_open(arena, bytes, length)};

    model.classes = class_index_new(arena, &model.predictor->schema.label);
    model.roster = roster_of(arena, model.predictor);
    return model;
}

static CachedModel *decode(const bytea *value, const ModelKey *key)
{
    Arena *arena = arena_root(max_memory_bytes());
    CachedModel *volatile model = nullptr;

    PG_TRY();
    {
        CachedModel decoded = model_uncached(arena, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));

        decoded.key = *key;
        elog(DEBUG1, "ensemble: decoded a model of %zu bytes", (size_t)VARSIZE_ANY_EXHDR(value));
        model = hash_search(models, &decoded.key, HASH_ENTER, nullptr);
        *model = decoded;
    }
    PG_CATCH();
    {
        arena_destroy(arena);
        PG_RE_THROW();
    }
    PG_END_TRY();
    cached_bytes += arena_used(arena);
    dlist_push_tail(&by_last_use, &model->by_last_use);
    return model;
}

static CachedModel *verify_and_find(struct varlena *value)
{
    bytea *plain = pg_detoast_datum_packed(value);
    Digest digest = predictor_verify(VARDATA_ANY(plain), VARSIZE_ANY_EXHDR(plain));
    ModelKey key = key_for(digest);
    CachedModel *model = find_model(digest);

    if (!model)
        model = decode(plain, &key);
    if (plain != value)
        pfree(plain);
    return model;
}

static CachedModel *recall(const Sighting *sighting)
{
    const VerifiedValue *known = hash_search(verified_values, sighting, HASH_FIND, nullptr);

    return known ? find_model(known->digest) : nullptr;
}

static void remember(const Sighting *sighting, const CachedModel *model)
{
    if (hash_get_num_entries(verified_values) >= MAX_SIGHTINGS) {
        HTAB *full = verified_values;

        verified_values = new_table("ensemble sightings", sizeof(Sighting), sizeof(VerifiedValue));
        hash_destroy(full);
    }
    ((VerifiedValue *)hash_search(verified_values, sighting, HASH_ENTER, nullptr))->digest =
        model->key.digest;
}

/* The stored bytes, compressed or not. A decompressed slice would fetch all of an lz4 value. */
static Digest digest_toast_start(const struct varlena *value)
{
    struct varatt_external pointer;

    VARATT_EXTERNAL_GET_POINTER(pointer, value);

    int32 size = (int32)VARATT_EXTERNAL_GET_EXTSIZE(pointer), length = Min(size, START_BYTES);
    struct varlena *start = palloc0(VARHDRSZ + length);
    Relation toast = table_open(pointer.va_toastrelid, AccessShareLock);

    SET_VARSIZE(start, VARHDRSZ + length);
    table_relation_fetch_toast_slice(toast, pointer.va_valueid, size, 0, length, start);
    table_close(toast, AccessShareLock);
    return digest_bytes(VARDATA(start), length);
}

static Sighting sight_pointer(uint64 site_serial, const struct varlena *value)
{
    struct varatt_external pointer;

    VARATT_EXTERNAL_GET_POINTER(pointer, value);
    return (Sighting){site_serial, (uint64)pointer.va_toastrelid << 32 | pointer.va_valueid,
                      (uint64)pointer.va_rawsize << 32 | pointer.va_extinfo};
}

/* One that holds at any call site. */
static Sighting sight_lasting(const struct varlena *value)
{
    if (!VARATT_IS_EXTERNAL_ONDISK(value))
        return (Sighting){0, 0, VARSIZE_ANY(value), digest_bytes(value, VARSIZE_ANY(value))};

    Sighting sighting = sight_pointer(0, value);

    sighting.start = digest_toast_start(value);
    return sighting;
}

static Sighting sight_value(const ModelSite *site, const struct varlena *value)
{
    if (VARATT_IS_EXTERNAL_ONDISK(value))
        return sight_pointer(site->serial, value);

    size_t size = VARSIZE_ANY(value);

    if (size <= SMALL_VALUE_BYTES || site->gets_fresh_copies)
        return sight_lasting(value);
    return (Sighting){site->serial, (uintptr_t)value, size, digest_bytes(value, START_BYTES)};
}

static Sighting sight_name(ModelSite *site, const text *name)
{
    size_t size = VARSIZE_ANY_EXHDR(name);

    if (viewpoint_update(&site->viewpoint))
        site->serial = ++last_serial;
    return (Sighting){site->serial, 0, size, digest_bytes(VARDATA_ANY(name), size)};
}

static CachedModel *look_up_lasting(struct varlena *value)
{
    Sighting sighting = sight_lasting(value);
    CachedModel *model = recall(&sighting);

    if (!model)
        remember(&sighting, model = verify_and_find(value));
    return model;
}

static CachedModel *look_up(const ModelSite *site, FunctionCallInfo call, struct varlena *value,
                            const Sighting *sighting)
{
    CachedModel *model = recall(sighting);

    if (model)
        return model;
    if (site->takes_name)
        model = look_up_lasting(registry_live_model(call, value));
    else
        model = VARATT_IS_EXTERNAL_ONDISK(value) ? look_up_lasting(value) : verify_and_find(value);
    remember(sighting, model);
    return model;
}

static void let_go(void *context)
{
    ModelSite *site = context;

    if (site->model)
        site->model->n_users--;
    site->model = nullptr;
    evict_to_fit();
}

static bool takes_name(Oid function)
{
    Oid *types;
    int count;

    get_func_signature(function, &types, &count);
    return types[0] == TEXTOID;
}

void model_site_init(ModelSite *site, FunctionCallInfo call)
{
    const Node *expression = call->flinfo->fn_expr;
    const Node *model = expression && IsA(expression, FuncExpr)
                            ? linitial(((FuncExpr *)expression)->args)
                            : nullptr;

    if (!models)
        models = new_table("ensemble models", sizeof(ModelKey), sizeof(CachedModel));
    if (!verified_values)
        verified_values = new_table("ensemble sightings", sizeof(Sighting), sizeof(VerifiedValue));

    /* What a function builds for each row costs as much to build as to check. */
    *site = (ModelSite){++last_serial, model && (IsA(model, FuncExpr) || IsA(model, OpExpr)),
                        takes_name(call->flinfo->fn_oid), .on_reset = {let_go, site}};
    MemoryContextRegisterResetCallback(call->flinfo->fn_mcxt, &site->on_reset);
}

CachedModel *model_site_get(ModelSite *site, FunctionCallInfo call)
{
    if (call->args[0].isnull)
        fail_sql(ERRCODE_NULL_VALUE_NOT_ALLOWED, "model is NULL", nullptr,
                 "If it comes from a subselect, check that the subselect finds a row.");

    struct varlena *value = (struct varlena *)DatumGetPointer(call->args[0].value);

    if (site->takes_name)
        value = pg_detoast_datum_packed(value);
    else if (VARATT_IS_EXTERNAL(value) && !VARATT_IS_EXTERNAL_ONDISK(value))
        value = detoast_external_attr(value);

    Sighting sighting = site->takes_name ? sight_name(site, value) : sight_value(site, value);

    if (site->model && memcmp(&sighting, &site->last, sizeof sighting) == 0 &&
        site->model->key.role == GetUserId())
        return site->model;

    CachedModel *model = look_up(site, call, value, &sighting);

    model->n_users++;
    dlist_move_tail(&by_last_use, &model->by_last_use);
    let_go(site);
    site->last = sighting;
    return site->model = model;
}

CachedModel *model_of_call(FunctionCallInfo call)
{
    if (!call->flinfo->fn_extra) {
        ModelSite *site = MemoryContextAlloc(call->flinfo->fn_mcxt, sizeof *site);

        model_site_init(site, call);
        call->flinfo->fn_extra = site;
    }
    return model_site_get(call->flinfo->fn_extra, call);
}
