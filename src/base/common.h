/* What every file of the engine needs, and the limits that the docs state. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__clang__) ? __clang_major__ < 22 : __GNUC__ < 16
#error "ensemble needs GCC 16 or Clang 22"
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "ensemble needs a little-endian machine"
#endif

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define CLAMP(x, low, high) MIN(MAX(x, low), high)
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define DIVIDE_UP(n, step) (((n) + (step) - 1) / (step))
#define ROUND_UP(n, step) (DIVIDE_UP(n, step) * (step))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define ALWAYS_INLINE [[gnu::always_inline]] static inline

/*
 * Many virtual machines let no load pass a store whose address is still unknown. So a loop whose
 * stores depend on its loads runs `step(first, count, ...)` in batches, which load before they
 * store.
 */
enum { BATCH = 8 };
#define IN_BATCHES(total, step, ...)                                                               \
    do {                                                                                           \
        size_t first_ = 0, total_ = (total);                                                       \
        for (; first_ + BATCH <= total_; first_ += BATCH)                                          \
            step(first_, BATCH, __VA_ARGS__);                                                      \
        if (total_ & BATCH / 2) {                                                                  \
            step(first_, BATCH / 2, __VA_ARGS__);                                                  \
            first_ += BATCH / 2;                                                                   \
        }                                                                                          \
        for (; first_ < total_; first_++)                                                          \
            step(first_, 1, __VA_ARGS__);                                                          \
    } while (0)
#define FOR_BATCH(i, count) _Pragma("GCC unroll 8") for (int i = 0; (i) < (count); (i)++)

#define PRINTF_LIKE(position) __attribute__((format(__printf__, position, (position) + 1)))

enum {
    MAX_CLASSES = 1000,
    MAX_INPUT_FEATURES = 20000,
    MAX_FEATURES = 32767, /* with those that ensembles derive; a tree node has 15 bits for one */
    MAX_ROWS = 500'000'000,
    MAX_MEMBERS = 256,
    MAX_FOLDS = 100,
    MAX_RECIPE_BYTES = 65536,
    MAX_RECIPE_DEPTH = 8,
    MAX_MODEL_BYTES = 480 * 1024 * 1024,
};
