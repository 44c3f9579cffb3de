#include "data/lineage.h"

#include "base/hash.h"

/* A byte for each key, so that about 2% of new keys pass for old. */
enum { MAX_COVERED_KEYS = 1 << 17, MIN_FILTER_BYTES = 16, N_PROBES = 5 };
enum { MAX_LEVEL = 63, MAX_KEY_COLUMNS = 1600 };

static bool is_covered(int level, uint64_t key)
{
    return key <= UINT64_MAX >> level;
}

void covered_keys_add(CoveredKeys *covered, uint64_t key)
{
    if (!is_covered(covered->level, key))
        return;
    keyset_add(&covered->keys, key);
    while (covered->keys.count == MAX_COVERED_KEYS) {
        KeySet all = covered->keys;

        covered->keys = (KeySet){all.arena};
        covered->level++;
        for (int i = 0; i < all.count; i++)
            if (is_covered(covered->level, all.keys[i]))
                keyset_add(&covered->keys, all.keys[i]);
        keyset_release(&all);
    }
}

static size_t probed_bit(int n_bytes, uint64_t key, int probe)
{
    return (hash_combine(key, probe) >> 32) * (8 * (uint64_t)n_bytes) >> 32;
}

KeyFilter key_filter_of(Arena *arena, const CoveredKeys *covered)
{
    int n_bytes = MAX(covered->keys.count, MIN_FILTER_BYTES);
    uint8_t *bits = NEW_ZEROED(arena, uint8_t, n_bytes);

    for (int i = 0; i < covered->keys.count; i++) {
        for (int probe = 0; probe < N_PROBES; probe++) {
            size_t bit = probed_bit(n_bytes, covered->keys.keys[i], probe);

            bits[bit / 8] |= 1 << bit % 8;
        }
    }
    return (KeyFilter){covered->level, n_bytes, bits};
}

bool key_is_new(const KeyFilter *filter, uint64_t key)
{
    if (filter->n_bytes == 0 || !is_covered(filter->level, key))
        return false;
    for (int probe = 0; probe < N_PROBES; probe++) {
        size_t bit = probed_bit(filter->n_bytes, key, probe);

        if (!(filter->bits[bit / 8] >> bit % 8 & 1))
            return true;
    }
    return false;
}

void lineage_write(const Lineage *lineage, Bytes *out)
{
    put_string(out, lineage->options ? lineage->options : "");
    PUT(out, int64_t, lineage->n_rows);
    PUT(out, uint64_t, lineage->rows_hash);
    put_int(out, lineage->novelty);
    PUT(out, double, lineage->latest_time);
    put_int(out, lineage->n_key_columns);
    for (int i = 0; i < lineage->n_key_columns; i++)
        put_string(out, lineage->key_columns[i]);
    PUT(out, uint64_t, lineage->key_types);
    put_int(out, lineage->filter.level);
    put_int(out, lineage->filter.n_bytes);
    put_bytes(out, lineage->filter.bits, lineage->filter.n_bytes);
}

Lineage lineage_read(Reader *reader)
{
    const char *options = get_string(reader);
    Lineage lineage = {*options ? options : nullptr};
    KeyFilter *filter = &lineage.filter;

    lineage.n_rows = GET(reader, int64_t);
    require(lineage.n_rows >= 0 && lineage.n_rows <= INT64_MAX / MAX_MEMBERS,
            "A count of rows is impossible");
    lineage.rows_hash = GET(reader, uint64_t);
    lineage.novelty = get_int(reader, 0, N_NOVELTIES - 1);
    lineage.latest_time = GET(reader, double);
    lineage.n_key_columns = get_count(reader, 0, MAX_KEY_COLUMNS);
    lineage.key_columns = NEW(reader->arena, const char *, lineage.n_key_columns);
    for (int i = 0; i < lineage.n_key_columns; i++)
        lineage.key_columns[i] = get_string(reader);
    lineage.key_types = GET(reader, uint64_t);
    filter->level = get_int(reader, 0, MAX_LEVEL);
    filter->n_bytes = get_int(reader, 0, MAX_COVERED_KEYS);
    filter->bits =
        NEW_COPY(reader->arena, uint8_t, get_bytes(reader, filter->n_bytes), filter->n_bytes);
    return lineage;
}
