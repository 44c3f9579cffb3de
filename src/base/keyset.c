#include "base/keyset.h"

#include "base/pool.h"

static void make_room(KeySet *set, size_t count)
{
    size_t n_slots = 16;

    while (n_slots < 2 * count)
        n_slots *= 2;
    if (n_slots > INT32_MAX)
        fail(ERROR_LIMIT, "a column has too many distinct values");
    set->keys = arena_resize(set->arena, set->keys, n_slots / 2, sizeof *set->keys);
    arena_release(set->arena, set->slots);
    set->slots = NEW_ZEROED(set->arena, uint32_t, n_slots);
    set->mask = (uint32_t)n_slots - 1;
    for (int i = 0; i < set->count; i++) {
        if (i % 65536 == 0)
            check_cancel();
        *keyset_slot(set, set->keys[i]) = i + 1;
    }
}

int keyset_add(KeySet *set, uint64_t key)
{
    if (2 * (size_t)set->count >= set->mask)
        make_room(set, set->count + 1);

    uint32_t *slot = keyset_slot(set, key);

    if (!*slot) {
        set->keys[set->count] = key;
        *slot = ++set->count;
    }
    return (int)*slot - 1;
}

void keyset_release(KeySet *set)
{
    arena_release(set->arena, set->keys);
    arena_release(set->arena, set->slots);
    *set = (KeySet){set->arena};
}

void keyset_write(const KeySet *set, Bytes *out)
{
    put_int(out, set->count);
    PUT_ARRAY(out, set->keys, set->count);
}

KeySet keyset_read(Reader *reader, int max_count)
{
    KeySet set = {reader->arena};
    int count = get_count(reader, 0, max_count);

    if (count > 0)
        make_room(&set, count);
    for (int i = 0; i < count; i++) {
        check_cancel(); /* every time, since forged keys may all collide */
        require(keyset_add(&set, GET(reader, uint64_t)) == i, "A dictionary repeats a key");
    }
    return set;
}
