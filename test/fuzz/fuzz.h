/* What the fuzz targets share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct FuzzInput {
    Arena *arena;
    const char *data;
    size_t size;
} FuzzInput;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void insist(bool holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "%s\n", complaint);
        abort();
    }
}

/* Any error may come of it, unless it blames the engine itself. */
static inline int run_target(void (*body)(void *input), const uint8_t *data, size_t size)
{
    FuzzInput input = {arena_root(64 << 20), (const char *)data, size};
    Error error;

    if (!attempt(body, &input, &error))
        insist(error.kind != ERROR_INTERNAL, error.message);
    arena_destroy(input.arena);
    return 0;
}
