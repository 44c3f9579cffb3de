/*
 * A text known only by its hashes, which is all that a model keeps. It can go wherever a row's text
 * can. It is a byte that UTF-8 never holds, the hash of its level, and the hashes of its terms.
 */
#pragma once

#include "base/hash.h"
#include "data/schema.h"

enum { HASHED_TEXT_MARK = 0xFF, HASHED_TEXT_START = 1 + sizeof(uint64_t) };

/* The terms' hashes may follow. */
static inline void hashed_text_start(Bytes *text, uint64_t level)
{
    PUT(text, uint8_t, HASHED_TEXT_MARK);
    PUT(text, uint64_t, level);
}

static inline bool text_is_hashed(Text text)
{
    return text.length >= HASHED_TEXT_START && (uint8_t)*text.data == HASHED_TEXT_MARK;
}

/* For any text but NULL. */
static inline uint64_t text_level_hash(Text text)
{
    uint64_t hash;

    if (!text_is_hashed(text))
        return hash_bytes(text.data, text.length);
    memcpy(&hash, text.data + 1, sizeof hash);
    return hash;
}

/* Copies out at most `room` terms, and returns how many. */
static inline int hashed_text_terms(Text text, uint64_t *terms, int room)
{
    size_t count = MIN((text.length - HASHED_TEXT_START) / sizeof *terms, (size_t)room);

    memcpy(terms, text.data + HASHED_TEXT_START, count * sizeof *terms);
    return (int)count;
}
