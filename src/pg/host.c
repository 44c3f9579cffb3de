#include "pg/host.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "base/pool.h"
#include "base/syntax.h"
#include "kernel/kernel.h"
#include "pg/watch.h"

PG_MODULE_MAGIC;

enum { MAX_DEFAULT_THREADS = 8, MAX_THREADS = 256, POLL_MILLISECONDS = 10 };

int cache_size_kb;
static int n_threads, max_memory_kb, simd;

static const struct config_enum_entry simd_choices[] = {
    {"auto", SIMD_AUTO}, {"avx512", SIMD_AVX512}, {"avx2", SIMD_AVX2}, {"portable", SIMD_PORTABLE},
    {nullptr},
};

size_t max_memory_bytes(void)
{
    return (size_t)max_memory_kb * 1024;
}

static void destroy_arena(void *arena)
{
    arena_destroy(arena);
}

Arena *arena_in_context(MemoryContext context)
{
    MemoryContextCallback *callback = MemoryContextAlloc(context, sizeof *callback);

    *callback = (MemoryContextCallback){destroy_arena, arena_root(max_memory_bytes())};
    MemoryContextRegisterResetCallback(context, callback);
    return callback->arg;
}

static void stop_pool(int code, Datum pool)
{
    if (*(Pool **)DatumGetPointer(pool))
        pool_stop(*(Pool **)DatumGetPointer(pool));
}

void run_on_workers(Arena *arena, void (*body)(void *context), void *context)
{
    Pool **pool = NEW_ZEROED(arena, Pool *, 1);
    Watch watch = watch_start();

    /* Unlike PG_CATCH, this also runs when the backend is terminated. */
    PG_ENSURE_ERROR_CLEANUP(stop_pool, PointerGetDatum(pool));
    {
        *pool = pool_start(arena, n_threads, body, context);
        while (!pool_wait(*pool, POLL_MILLISECONDS)) {
            CHECK_FOR_INTERRUPTS();
            watch_update(&watch);
        }
    }
    PG_END_ENSURE_ERROR_CLEANUP(stop_pool, PointerGetDatum(pool));

    const Error *error = pool_stop(*pool);

    watch_end();
    if (error)
        error_raise(error);
}

Text text_to_engine(const char *data, size_t length)
{
    if (GetDatabaseEncoding() == PG_UTF8)
        return (Text){data, length};

    const char *converted = pg_server_to_any(data, (int)length, PG_UTF8);

    return (Text){converted, converted == data ? length : strlen(converted)};
}

const char *string_to_engine(const char *string)
{
    return text_to_engine(string, strlen(string)).data;
}

const char *string_to_server(const char *string)
{
    return pg_any_to_server(string, (int)strlen(string), PG_UTF8);
}

/* A message that was cut to fit may hold part of a character. */
static const char *message_to_server(const char *message)
{
    char *whole = pstrdup(message), *end = whole + strlen(whole);

    for (char *at = whole; (at += pg_encoding_verifymbstr(PG_UTF8, at, (int)(end - at))) < end;)
        *at = '?';
    return string_to_server(whole);
}

void report(int level, int sqlstate, const char *message, const char *detail, const char *hint)
{
    message = message_to_server(message);
    detail = detail && *detail ? message_to_server(detail) : nullptr;
    hint = hint && *hint ? message_to_server(hint) : nullptr;
    ereport(level, errcode(sqlstate), errmsg("%s", message), detail ? errdetail("%s", detail) : 0,
            hint ? errhint("%s", hint) : 0);
}

void notice(const char *message)
{
    report(NOTICE, ERRCODE_SUCCESSFUL_COMPLETION, message, nullptr, nullptr);
}

void fail_sql(int sqlstate, const char *message, const char *detail, const char *hint)
{
    report(ERROR, sqlstate, message, detail, hint);
    pg_unreachable();
}

static void raise_engine_error(const Error *error)
{
    static const int sqlstates[] = {
        [ERROR_ARGUMENT] = ERRCODE_INVALID_PARAMETER_VALUE,
        [ERROR_SYNTAX] = ERRCODE_SYNTAX_ERROR,
        [ERROR_DATA] = ERRCODE_DATA_EXCEPTION,
        [ERROR_LIMIT] = ERRCODE_PROGRAM_LIMIT_EXCEEDED,
        [ERROR_MEMORY] = ERRCODE_OUT_OF_MEMORY,
        /* Not DATA_CORRUPTED: any user can pass a bad bytea, and that code pages a DBA. */
        [ERROR_CORRUPT] = ERRCODE_INVALID_BINARY_REPRESENTATION,
        [ERROR_UNSUPPORTED] = ERRCODE_FEATURE_NOT_SUPPORTED,
        [ERROR_CANCELLED] = ERRCODE_QUERY_CANCELED,
        [ERROR_INTERNAL] = ERRCODE_INTERNAL_ERROR,
    };

    fail_sql(sqlstates[error->kind], error->message, error->detail, error->hint);
}

static void check_for_interrupts(void)
{
    CHECK_FOR_INTERRUPTS();
}

static int spelling_distance(const char *a, const char *b)
{
    a = message_to_server(a);
    b = message_to_server(b);
    return varstr_levenshtein(a, (int)strlen(a), b, (int)strlen(b), 1, 1, 1, true);
}

static bool check_simd(int *choice, void **extra, GucSource source)
{
    if (!kernels_for(*choice))
        GUC_check_errdetail("This CPU lacks those instructions.");
    return kernels_for(*choice) != nullptr;
}

static void assign_simd(int choice, void *extra)
{
    kernels = kernels_for(choice);
}

static int available_cpus(void)
{
#ifdef CPU_COUNT
    cpu_set_t cpus;

    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        return CPU_COUNT(&cpus);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

PGDLLEXPORT void _PG_init(void);

void _PG_init(void)
{
    int n_cpus = available_cpus();

    error_set_handler(raise_engine_error);
    pool_set_host_check(check_for_interrupts);
    suggestion_set_distance(spelling_distance);

    DefineCustomIntVariable("ensemble.threads", "Threads that one fit may use.", nullptr,
                            &n_threads, CLAMP(n_cpus, 1, MAX_DEFAULT_THREADS), 1, MAX_THREADS,
                            PGC_SUSET, 0, nullptr, nullptr, nullptr);
    DefineCustomIntVariable("ensemble.max_memory", "Memory that one call may use.", nullptr,
                            &max_memory_kb, 2 * 1024 * 1024, 1024, MAX_KILOBYTES, PGC_SUSET,
                            GUC_UNIT_KB, nullptr, nullptr, nullptr);
    DefineCustomIntVariable("ensemble.cache_size",
                            "Memory that a connection keeps decoded models in.", nullptr,
                            &cache_size_kb, 256 * 1024, 0, MAX_KILOBYTES, PGC_USERSET, GUC_UNIT_KB,
                            nullptr, nullptr, nullptr);
    DefineCustomEnumVariable("ensemble.simd", "Instruction set of the vector kernels.",
                             "All of them give the same results.", &simd, SIMD_AUTO, simd_choices,
                             PGC_USERSET, 0, check_simd, assign_simd, nullptr);
    watch_define_setting();
    MarkGUCPrefixReserved("ensemble");
}
