#include "base/arena.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/pool.h"

enum { HUGE_BLOCK = 4 << 20, BYTES_BETWEEN_CHECKS = 16 << 20 };

#ifdef EXACT_BLOCKS /* for a sanitizer, from which padding would hide an overrun */
enum { ALIGNMENT = 1 };
#else
enum { ALIGNMENT = 64 };
#endif

typedef struct Link {
    struct Link *previous, *next;
} Link;

/* Sits just before the memory that it describes. */
typedef struct Header {
    Link link;
    size_t charged;
    size_t offset; /* of that memory from what malloc returned */
} Header;

struct Arena {
    Link siblings;
    Link children;
    Link blocks;
    Arena *root;

    /* In the root only. */
    pthread_mutex_t lock; /* guards the tree's lists */
    atomic_size_t used;
    size_t limit;
};

static void link_into(Arena *root, Link *list, Link *link)
{
    pthread_mutex_lock(&root->lock);
    *link = (Link){list, list->next};
    list->next->previous = link;
    list->next = link;
    pthread_mutex_unlock(&root->lock);
}

static void unlink_from(Arena *root, Link *link)
{
    pthread_mutex_lock(&root->lock);
    link->previous->next = link->next;
    link->next->previous = link->previous;
    pthread_mutex_unlock(&root->lock);
}

[[noreturn]] static void fail_over_limit(const Arena *root, double needed)
{
    fail_with(ERROR_MEMORY,
              FORMAT("It needs at least %.0f MB, and the limit is %.0f MB.", ceil(needed / 1048576),
                     floor((double)root->limit / 1048576)),
              "Raise ensemble.max_memory, or use fewer rows, features or models.",
              "the call needs more memory than ensemble.max_memory allows");
}

[[noreturn]] static void fail_out_of_memory(size_t bytes)
{
    fail_with(ERROR_MEMORY, FORMAT("The system refused %zu bytes.", bytes), nullptr,
              "out of memory");
}

void arena_expect(const Arena *arena, double bytes)
{
    double needed = (double)arena_used(arena) + bytes;

    if (needed > (double)arena->root->limit)
        fail_over_limit(arena->root, needed);
}

static Arena *arena_new(Arena *root)
{
    Arena *arena = calloc(1, sizeof(Arena));

    if (!arena)
        fail_out_of_memory(sizeof(Arena));
    arena->children = (Link){&arena->children, &arena->children};
    arena->blocks = (Link){&arena->blocks, &arena->blocks};
    arena->root = root ? root : arena;
    return arena;
}

Arena *arena_root(size_t limit)
{
    Arena *root = arena_new(nullptr);

    pthread_mutex_init(&root->lock, nullptr);
    root->limit = limit;
    return root;
}

Arena *arena_child(Arena *parent)
{
    Arena *child = arena_new(parent->root);

    link_into(parent->root, &parent->children, &child->siblings);
    return child;
}

static void free_block(Arena *root, Header *header)
{
    root->used -= header->charged;
    free((char *)(header + 1) - header->offset);
}

static void free_tree(Arena *arena)
{
    Link *next;

    for (Link *child = arena->children.next; child != &arena->children; child = next) {
        next = child->next;
        free_tree((Arena *)child);
    }
    for (Link *block = arena->blocks.next; block != &arena->blocks; block = next) {
        next = block->next;
        free_block(arena->root, (Header *)block);
    }
    free(arena);
}

void arena_destroy(Arena *arena)
{
    if (arena == arena->root)
        pthread_mutex_destroy(&arena->lock);
    else
        unlink_from(arena->root, &arena->siblings);
    free_tree(arena);
}

/* Page faults and TLB misses are a good share of the time spent on large arrays. */
static void prefer_huge_pages(char *start, size_t size)
{
#ifdef MADV_HUGEPAGE
    if (size >= HUGE_BLOCK) {
        size_t into_page = (uintptr_t)start % (size_t)getpagesize();

        madvise(start - into_page, size + into_page, MADV_HUGEPAGE);
    }
#endif
}

void *arena_resize(Arena *arena, void *block, size_t count, size_t size)
{
    Arena *root = arena->root;
    Header old = block ? ((Header *)block)[-1] : (Header){};

    arena_expect(root, (double)count * (double)size - (double)old.charged);

    size_t charged = count * size + sizeof(Header) + ALIGNMENT - 1;
    size_t growth = charged - old.charged; /* wraps when shrinking, and so subtracts */
    size_t total = atomic_fetch_add(&root->used, growth) + growth;

    if (total > root->limit) {
        root->used -= growth;
        fail_over_limit(root, (double)total);
    }
    if (block)
        unlink_from(root, &((Header *)block)[-1].link);

    char *start = realloc(block ? (char *)block - old.offset : nullptr, charged);

    if (!start) {
        root->used -= growth;
        if (block)
            link_into(root, &arena->blocks, &((Header *)block)[-1].link);
        fail_out_of_memory(charged);
    }
    prefer_huge_pages(start, charged);

    /* A new block starts on a cache line. That is for speed only, so a resized one need not. */
    size_t offset =
        block ? old.offset : sizeof(Header) + -((uintptr_t)start + sizeof(Header)) % ALIGNMENT;
    Header *header = (Header *)(start + offset) - 1;

    header->charged = charged;
    header->offset = offset;
    link_into(root, &arena->blocks, &header->link);
    return header + 1;
}

void *arena_alloc(Arena *arena, size_t count, size_t size)
{
    return arena_resize(arena, nullptr, count, size);
}

/* The first touch of a gigabyte takes longer than a cancel may wait. */
void *arena_zeroed(Arena *arena, size_t count, size_t size)
{
    char *block = arena_alloc(arena, count, size);

    for (size_t done = 0; done < count * size; done += BYTES_BETWEEN_CHECKS) {
        if (done > 0)
            check_cancel();
        memset(block + done, 0, MIN(count * size - done, BYTES_BETWEEN_CHECKS));
    }
    return block;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);

    return count > 0 ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1, 1);

    copy[length] = '\0';
    return length > 0 ? memcpy(copy, text, length) : copy;
}

void arena_release(Arena *arena, void *block)
{
    if (block) {
        Header *header = (Header *)block - 1;

        unlink_from(arena->root, &header->link);
        free_block(arena->root, header);
    }
}

size_t arena_used(const Arena *arena)
{
    return arena->root->used;
}
