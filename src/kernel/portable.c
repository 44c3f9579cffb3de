/* The primitives in plain C. It has no byte shuffle, so trees are always walked. */
#include "kernel/kernel.h"

#define KERNELS portable_kernels
#define KERNELS_NAME "portable"
#define FLOAT_LANES 4
#define TILE_ROWS 4
#define TILE_VECTORS 4
#include "kernel/vectors.h"

ALWAYS_INLINE Floats fused_multiply_add(Floats a, Floats b, Floats c)
{
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        c[lane] = fmaf(a[lane], b[lane], c[lane]);
    return c;
}

ALWAYS_INLINE Ints max_ints(Ints a, Ints b)
{
    return (a & (a > b)) | (b & ~(a > b));
}

ALWAYS_INLINE Ints widen_bytes(const uint8_t *bytes)
{
    return (Ints){bytes[0], bytes[1], bytes[2], bytes[3]};
}

ALWAYS_INLINE Ints odd_from(Ints even, Ints odd)
{
    return (Ints){even[0], odd[1], even[2], odd[3]};
}

/* Stores the lanes in the mask side by side. The rest of a whole vector may be overwritten. */
ALWAYS_INLINE void store_chosen(int32_t *to, Ints values, unsigned mask)
{
    for (int lane = 0; lane < FLOAT_LANES; to += mask >> lane++ & 1)
        *to = values[lane];
}

ALWAYS_INLINE int count_below(const float *group, float value)
{
    int count = 0;

    for (int i = 0; i < CUT_GROUP; i++)
        count += group[i] < value;
    return count;
}

#include "kernel/algorithms.h"
