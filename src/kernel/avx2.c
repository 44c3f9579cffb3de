/* The primitives for AVX2 with FMA. */
#include "kernel/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS avx2_kernels
#define KERNELS_NAME "avx2"
#define FLOAT_LANES 8
#define TILE_ROWS 6
#define TILE_VECTORS 2
#define BYTE_LANES 32
#define SHUFFLE_REACH 16
#include "kernel/vectors.h"

ALWAYS_INLINE Floats fused_multiply_add(Floats a, Floats b, Floats c)
{
    return _mm256_fmadd_ps(a, b, c);
}

ALWAYS_INLINE Ints max_ints(Ints a, Ints b)
{
    return (Ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE Ints widen_bytes(const uint8_t *bytes)
{
    return (Ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
}

ALWAYS_INLINE Ints odd_from(Ints even, Ints odd)
{
    return (Ints)_mm256_blend_epi32((__m256i)even, (__m256i)odd, 0xAA);
}

/* For each mask, the numbers of its set bits, four bits to each. */
#define PLACED(mask, bit)                                                                          \
    (((mask) >> (bit) & 1u) * (bit) << 4 * __builtin_popcount((mask) & ((1 << (bit)) - 1)))
#define ORDER(m)                                                                                   \
    (PLACED(m, 1) | PLACED(m, 2) | PLACED(m, 3) | PLACED(m, 4) | PLACED(m, 5) | PLACED(m, 6) |     \
     PLACED(m, 7))
#define ORDERS_4(m) ORDER(m), ORDER((m) + 1), ORDER((m) + 2), ORDER((m) + 3)
#define ORDERS_16(m) ORDERS_4(m), ORDERS_4((m) + 4), ORDERS_4((m) + 8), ORDERS_4((m) + 12)
#define ORDERS_64(m) ORDERS_16(m), ORDERS_16((m) + 16), ORDERS_16((m) + 32), ORDERS_16((m) + 48)

static const uint32_t CHOSEN_LANES[256] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128),
                                           ORDERS_64(192)};

ALWAYS_INLINE void store_chosen(int32_t *to, Ints values, unsigned mask)
{
    __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)CHOSEN_LANES[mask]),
                                      _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));

    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32((__m256i)values, order));
}

ALWAYS_INLINE int count_below(const float *group, float value)
{
    return __builtin_popcount(_mm256_movemask_ps((__m256)(load_floats(group) < value)) |
                              _mm256_movemask_ps((__m256)(load_floats(group + 8) < value)) << 8);
}

ALWAYS_INLINE Lanes lanes_fetch(const uint8_t *row, int n_shuffles, Lanes slots)
{
    __m256i fetched = _mm256_setzero_si256();

    for (int part = 0; part < n_shuffles; part++) {
        __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)row + part));
        /* Slots of other parts end up with their top bit set, for which the shuffle gives zero. */
        __m256i index = _mm256_adds_epu8((__m256i)slots, _mm256_set1_epi8(0x70));

        fetched |= _mm256_shuffle_epi8(table, index);
        slots -= 16;
    }
    return (Lanes)fetched;
}

ALWAYS_INLINE Lanes lanes_step(Lanes current, Lanes node, Lanes bins, Lanes threshold,
                               uint64_t forced, Lanes left, Lanes right)
{
    Lanes goes_left = (Lanes)(bins <= threshold);

    if (!__builtin_constant_p(forced)) {
        const int64_t each_byte = 0x0101010101010101;
        Lanes spread = (Lanes)_mm256_shuffle_epi8(
            _mm256_set1_epi32((int)forced),
            _mm256_setr_epi64x(0, each_byte, 2 * each_byte, 3 * each_byte));

        goes_left &=
            (Lanes)((spread & (Lanes)_mm256_set1_epi64x((int64_t)0x8040201008040201)) == 0);
    }
    return (Lanes)_mm256_blendv_epi8((__m256i)current, (__m256i)(right + goes_left),
                                     (__m256i)(current == node));
}

#include "kernel/algorithms.h"
#endif
