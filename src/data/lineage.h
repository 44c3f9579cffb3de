/* What a model remembers of its fit, so that the fit can be repeated and new rows told from old. */
#pragma once

#include "base/keyset.h"

/* What makes a row new. Stored: never renumber. */
typedef enum {
    NEW_BY_FEATURES,
    NEW_BY_KEY,
    NEW_BY_GROUP,
    NEW_BY_TIME,
    N_NOVELTIES,
} Novelty;

/*
 * A Bloom filter that stays small by covering only the keys that begin with `level` zero bits. It
 * may fail to recognize a new key, but never takes an old one for new.
 */
typedef struct KeyFilter {
    int level, n_bytes;
    const uint8_t *bits;
} KeyFilter;

/* The keys that a filter will cover. The same for any order of arrival. */
typedef struct CoveredKeys {
    KeySet keys;
    int level;
} CoveredKeys;

void covered_keys_add(CoveredKeys *covered, uint64_t key);
KeyFilter key_filter_of(Arena *arena, const CoveredKeys *covered);
bool key_is_new(const KeyFilter *filter, uint64_t key);

typedef struct Lineage {
    const char *options; /* the fit's arguments, as JSON; NULL if it cannot be repeated */
    int64_t n_rows;      /* before any sampling */
    uint64_t rows_hash;  /* the sum of the rows' hashes */

    Novelty novelty;
    double latest_time;
    int n_key_columns;
    const char **key_columns; /* of the primary key */
    uint64_t key_types;       /* a hash; keys of other types would all look new */
    KeyFilter filter;
} Lineage;

void lineage_write(const Lineage *lineage, Bytes *out);
Lineage lineage_read(Reader *reader);
