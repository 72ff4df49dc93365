/* Correctly rounded sums of doubles, for the core and for interpreters that must round as compiled code does.
 *
 * On ARM without hard floats, libgcc's sum can be off by one in its last bit. It loses a bit that decides the
 * rounding when the exponents differ by 32 or 33 and the result crosses a power of two. */
#ifndef GRAFT_FLOAT_H
#define GRAFT_FLOAT_H

#ifdef __SOFTFP__
#include <stdint.h>

typedef union float_bits {
    double value;
    uint64_t bits;
} float_bits;

static inline int float_exponent_field(double value)
{
    return (int)((float_bits){value}.bits >> 52 & 0x7ff);
}

/* With its leading one in bit 61, and so nine bits to round by. */
static inline uint64_t float_significand(double value)
{
    return ((float_bits){value}.bits << 12 >> 3) | (uint64_t)(float_exponent_field(value) != 0) << 61;
}

/* For exponents that are 31 to 34 apart, so that the result is normal and within one of the larger. */
static __attribute__((cold, noinline, unused)) double float_sum_of_distant(double large, double small)
{
    const uint64_t sign = (float_bits){large}.bits >> 63 << 63, infinity = (uint64_t)0x7ff << 52;
    int exponent = float_exponent_field(large), lower = float_exponent_field(small);
    if (exponent == 0x7ff)
        return large + small;
    int gap = exponent - (lower ? lower : 1);
    uint64_t addend = float_significand(small) >> gap | (float_significand(small) << (64 - gap) != 0);
    uint64_t sum = float_significand(large) + (((float_bits){small}.bits ^ sign) >> 63 ? -addend : addend);
    int shift = __builtin_clzll(sum) - 1;
    sum <<= shift;
    uint64_t rounded = (sum + 0x1ff + (sum >> 10 & 1)) >> 10;
    uint64_t bits = ((uint64_t)(exponent - shift) << 52) + rounded;
    return (float_bits){.bits = sign | (bits < infinity ? bits : infinity)}.value;
}

/* A denormal's field is one too low. */
static inline double float_sum(double a, double b)
{
    int gap = float_exponent_field(a) - float_exponent_field(b);
    if (gap >= 32 && gap <= 34)
        return float_sum_of_distant(a, b);
    return gap <= -32 && gap >= -34 ? float_sum_of_distant(b, a) : a + b;
}

static inline double float_difference(double a, double b)
{
    return float_sum(a, -b);
}
#else
static inline double float_sum(double a, double b)
{
    return a + b;
}

static inline double float_difference(double a, double b)
{
    return a - b;
}
#endif

#endif
