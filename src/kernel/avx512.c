/* The primitives for AVX-512 with VBMI. */
#include "kernel/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS avx512_kernels
#define KERNELS_NAME "avx512"
#define FLOAT_LANES 16
#define TILE_ROWS 6
#define TILE_VECTORS 4
#define BYTE_LANES 64
#define SHUFFLE_REACH 64
#include "kernel/vectors.h"

ALWAYS_INLINE Floats fused_multiply_add(Floats a, Floats b, Floats c)
{
    return _mm512_fmadd_ps(a, b, c);
}

ALWAYS_INLINE Ints max_ints(Ints a, Ints b)
{
    return (Ints)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

ALWAYS_INLINE Ints widen_bytes(const uint8_t *bytes)
{
    return (Ints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
}

ALWAYS_INLINE Ints odd_from(Ints even, Ints odd)
{
    return (Ints)_mm512_mask_blend_epi32(0xAAAA, (__m512i)even, (__m512i)odd);
}

ALWAYS_INLINE void store_chosen(int32_t *to, Ints values, unsigned mask)
{
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32((__mmask16)mask, (__m512i)values));
}

ALWAYS_INLINE int count_below(const float *group, float value)
{
    return __builtin_popcount(
        _mm512_cmp_ps_mask(_mm512_loadu_ps(group), _mm512_set1_ps(value), _CMP_LT_OQ));
}

ALWAYS_INLINE Lanes lanes_fetch(const uint8_t *row, int n_shuffles, Lanes slots)
{
    __m512i index = (__m512i)slots,
            fetched = _mm512_permutexvar_epi8(index, _mm512_loadu_si512(row));

    for (int part = 1; part < n_shuffles; part++) {
        __mmask64 beyond = _mm512_cmpge_epu8_mask(index, _mm512_set1_epi8((char)(part * 64)));

        fetched = _mm512_mask_permutexvar_epi8(fetched, beyond, index,
                                               _mm512_loadu_si512(row + part * 64));
    }
    return (Lanes)fetched;
}

ALWAYS_INLINE Lanes lanes_step(Lanes current, Lanes node, Lanes bins, Lanes threshold,
                               uint64_t forced, Lanes left, Lanes right)
{
    __mmask64 goes_right = _mm512_cmpgt_epu8_mask((__m512i)bins, (__m512i)threshold) | forced;
    __m512i child = _mm512_mask_blend_epi8(goes_right, (__m512i)left, (__m512i)right);

    return (Lanes)_mm512_mask_blend_epi8(_mm512_cmpeq_epi8_mask((__m512i)current, (__m512i)node),
                                         (__m512i)current, child);
}

#include "kernel/algorithms.h"
#endif
