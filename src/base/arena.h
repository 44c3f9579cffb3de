/*
 * The one allocator. Arenas form a tree whose root counts every byte against a limit, and
 * destroying an arena frees all below it. Any thread may use any arena.
 */
#pragma once

#include "base/common.h"

typedef struct Arena Arena;

Arena *arena_root(size_t limit);
Arena *arena_child(Arena *parent);
void arena_destroy(Arena *arena);

/* These fail rather than return NULL. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_zeroed(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);
void *arena_resize(Arena *arena, void *block, size_t count, size_t size);
char *arena_string(Arena *arena, const char *text, size_t length);

/* Frees one block early. NULL is allowed. */
void arena_release(Arena *arena, void *block);

/* The bytes that the whole tree holds. */
size_t arena_used(const Arena *arena);

/* Fails now if that many more bytes would not fit. */
void arena_expect(const Arena *arena, double bytes);

#define NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
#define NEW_ZEROED(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))
#define NEW_COPY(arena, type, items, count) ((type *)arena_copy(arena, items, count, sizeof(type)))

/* Makes room for `needed` items in an array that has room for `capacity`. */
#define RESERVE(arena, array, capacity, needed)                                                    \
    do {                                                                                           \
        if (!(array) || (size_t)(needed) > (capacity)) {                                           \
            size_t grown = MAX((size_t)(needed), (capacity) + (capacity) / 2 + 16);                \
            (array) = arena_resize(arena, array, grown, sizeof *(array));                          \
            (capacity) = grown;                                                                    \
        }                                                                                          \
    } while (0)
