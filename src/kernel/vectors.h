/* Vector types of the width that the including instruction set has chosen. */
#pragma once

typedef float Floats __attribute__((vector_size(4 * FLOAT_LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * FLOAT_LANES)));

enum { SUM_VECTORS = SUM_LANES / FLOAT_LANES };

ALWAYS_INLINE Floats load_floats(const float *from)
{
    Floats vector;

    memcpy(&vector, from, sizeof vector);
    return vector;
}

ALWAYS_INLINE Ints load_ints(const int32_t *from)
{
    Ints vector;

    memcpy(&vector, from, sizeof vector);
    return vector;
}

ALWAYS_INLINE void store_floats(float *to, Floats vector)
{
    memcpy(to, &vector, sizeof vector);
}

ALWAYS_INLINE Floats broadcast(float value)
{
    return value - (Floats){};
}

ALWAYS_INLINE int32_t bits_of(float value)
{
    int32_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

ALWAYS_INLINE float float_of(int32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

#ifdef BYTE_LANES
typedef uint8_t Lanes __attribute__((vector_size(BYTE_LANES)));

ALWAYS_INLINE Lanes load_lanes(const uint8_t *from)
{
    Lanes vector;

    memcpy(&vector, from, sizeof vector);
    return vector;
}
#endif
