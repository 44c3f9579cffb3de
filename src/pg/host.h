/* What the engine gets from the server: settings, memory, threads, and errors. */
#pragma once

#include "pg/compat.h"

#include "base/error.h"
#include "data/schema.h"

extern int cache_size_kb;

size_t max_memory_bytes(void);

/* Counted against ensemble.max_memory, and freed with the context, however the call ends. */
Arena *arena_in_context(MemoryContext context);

/* Runs the body on worker threads, while this one watches for interrupts. */
void run_on_workers(Arena *arena, void (*body)(void *context), void *context);

/* The engine's text is UTF-8. These return their argument when no conversion is needed. */
Text text_to_engine(const char *data, size_t length);
const char *string_to_engine(const char *string);
const char *string_to_server(const char *string);

static inline Text text_of_string(const char *string)
{
    return (Text){string, strlen(string)};
}

/* Each takes UTF-8. The detail and the hint may be NULL. */
void report(int level, int sqlstate, const char *message, const char *detail, const char *hint);
void notice(const char *message);
[[noreturn]] void fail_sql(int sqlstate, const char *message, const char *detail, const char *hint);
