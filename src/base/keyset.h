/* A set of 64-bit hashes, each numbered in the order of its arrival. */
#pragma once

#include "base/bytes.h"

typedef struct KeySet {
    Arena *arena;
    int count;
    uint64_t *keys;
    uint32_t *slots; /* a key's number plus one, or zero */
    uint32_t mask;
} KeySet;

/* Returns the key's number, which is the old count if the key is new. */
int keyset_add(KeySet *set, uint64_t key);
void keyset_release(KeySet *set);

void keyset_write(const KeySet *set, Bytes *out);
KeySet keyset_read(Reader *reader, int max_count);

static inline uint32_t *keyset_slot(const KeySet *set, uint64_t key)
{
    uint32_t at = (uint32_t)key & set->mask;

    while (set->slots[at] && set->keys[set->slots[at] - 1] != key)
        at = (at + 1) & set->mask;
    return &set->slots[at];
}

/* The key's number, or -1. */
static inline int keyset_find(const KeySet *set, uint64_t key)
{
    return set->count > 0 ? (int)*keyset_slot(set, key) - 1 : -1;
}

/* Lets the cache misses of a batch of lookups overlap. */
static inline void keyset_prefetch(const KeySet *set, const uint64_t *keys, int count)
{
    for (int i = 0; i < count && set->count > 0; i++)
        __builtin_prefetch(&set->slots[(uint32_t)keys[i] & set->mask]);
    for (int i = 0; i < count && set->count > 0; i++)
        __builtin_prefetch(&set->keys[MAX(set->slots[(uint32_t)keys[i] & set->mask], 1) - 1]);
}
