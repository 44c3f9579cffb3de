#include "base/sort.h"

#include "base/pool.h"

ALWAYS_INLINE void count_digits(size_t first, int count, const uint8_t *digits, int *sizes)
{
    size_t batch[BATCH];

    FOR_BATCH (i, count)
        batch[i] = digits[(first + i) * sizeof(uint64_t)];
    FOR_BATCH (i, count)
        sizes[batch[i]]++;
}

ALWAYS_INLINE void place_keys(size_t first, int count, const uint64_t *keys, const int *items,
                              int shift, int *next, uint64_t *sorted_keys, int *sorted_items)
{
    uint64_t batch[BATCH];
    int places[BATCH];

    FOR_BATCH (i, count)
        batch[i] = keys[first + i];
    FOR_BATCH (i, count)
        places[i] = next[batch[i] >> shift & 255]++;
    FOR_BATCH (i, count)
        sorted_keys[places[i]] = batch[i];
    if (!items)
        return;
    FOR_BATCH (i, count)
        sorted_items[places[i]] = items[first + i];
}

static void scatter_by_byte(const uint64_t *keys, const int *items, int count, int shift,
                            uint64_t *sorted_keys, int *sorted_items)
{
    int next[256] = {};

    IN_BATCHES(count, count_digits, (const uint8_t *)keys + shift / 8, next);
    for (int digit = 0, start = 0; digit < 256; digit++) {
        int size = next[digit];

        next[digit] = start;
        start += size;
    }
    IN_BATCHES(count, place_keys, keys, items, shift, next, sorted_keys, sorted_items);
}

void sort_keys(Arena *arena, uint64_t *keys, int *items, int count)
{
    uint64_t *key_buffers[2] = {keys, NEW(arena, uint64_t, count)};
    int *item_buffers[2] = {items, items ? NEW(arena, int, count) : nullptr};
    uint64_t varying = 0;
    int from = 0;

    for (int i = 0; i < count; i++)
        varying |= keys[i] ^ keys[0];
    for (int shift = 0; shift < 64; shift += 8) {
        if ((varying >> shift & 255) == 0)
            continue;
        check_cancel();
        scatter_by_byte(key_buffers[from], item_buffers[from], count, shift, key_buffers[!from],
                        item_buffers[!from]);
        from = !from;
    }
    if (from) {
        memcpy(keys, key_buffers[1], count * sizeof *keys);
        if (items)
            memcpy(items, item_buffers[1], count * sizeof *items);
    }
    arena_release(arena, key_buffers[1]);
    arena_release(arena, item_buffers[1]);
}

int *new_sequence(Arena *arena, int count)
{
    int *items = NEW(arena, int, count);

    for (int i = 0; i < count; i++)
        items[i] = i;
    return items;
}

int *sort_order(Arena *arena, uint64_t *keys, int count)
{
    int *order = new_sequence(arena, count);

    sort_keys(arena, keys, order, count);
    return order;
}

double select_rank(double *values, int count, int rank)
{
    for (int low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        int left = low, right = high;

        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double swapped = values[left];

                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        if (right < rank)
            low = left;
        if (rank < left)
            high = right;
    }
    return values[rank];
}
