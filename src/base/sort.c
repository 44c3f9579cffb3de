#include "base/sort.h"

#include "base/pool.h"

static void scatter_by_byte(const uint64_t *keys, const int *items, int count, int shift,
                            uint64_t *sorted_keys, int *sorted_items)
{
    int next[256] = {0};

    for (int i = 0; i < count; i++)
        next[keys[i] >> shift & 255]++;
    for (int digit = 0, start = 0; digit < 256; digit++) {
        int size = next[digit];

        next[digit] = start;
        start += size;
    }
    for (int i = 0; i < count; i++) {
        int place = next[keys[i] >> shift & 255]++;

        sorted_keys[place] = keys[i];
        if (items)
            sorted_items[place] = items[i];
    }
}

void sort_keys(Arena *arena, uint64_t *keys, int *items, int count)
{
    uint64_t *key_buffers[2] = {keys, NEW(arena, uint64_t, count)};
    int *item_buffers[2] = {items, items ? NEW(arena, int, count) : NULL};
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
