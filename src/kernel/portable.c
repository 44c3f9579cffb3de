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

ALWAYS_INLINE int count_below(const float *group, float value)
{
    int count = 0;

    for (int i = 0; i < CUT_GROUP; i++)
        count += group[i] < value;
    return count;
}

#include "kernel/algorithms.h"
