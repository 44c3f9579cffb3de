#include "kernel/kernel.h"

const Kernels *kernels = &portable_kernels;

const Kernels *kernels_for(Simd simd)
{
#ifdef __x86_64__
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2");
    bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512vbmi");

    if (has_avx512 && (simd == SIMD_AUTO || simd == SIMD_AVX512))
        return &avx512_kernels;
    if (has_avx2 && (simd == SIMD_AUTO || simd == SIMD_AVX2))
        return &avx2_kernels;
#endif
    return simd == SIMD_AUTO || simd == SIMD_PORTABLE ? &portable_kernels : nullptr;
}
