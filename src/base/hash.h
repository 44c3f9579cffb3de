/* Hashes. Their values are stored in models, so they must never change. */
#pragma once

#include "base/common.h"

typedef struct Digest {
    uint64_t low, high;
} Digest;

uint64_t hash_bytes(const void *bytes, size_t length);
Digest digest_bytes(const void *bytes, size_t length);

static inline bool digests_equal(Digest a, Digest b)
{
    return a.low == b.low && a.high == b.high;
}

/* SplitMix64's finalizer (Steele, Lea and Flood, 2014). */
static inline uint64_t hash_scramble(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

/* Order matters. Also derives a child's seed from its parent's and its place. */
static inline uint64_t hash_combine(uint64_t hash, uint64_t value)
{
    return hash_scramble((hash + 1) * 0x9e3779b97f4a7c15 + value);
}
