/* The functions that split code calls. Under ARM's soft-float ABI, most arithmetic goes straight to the
 * run-time library's routines. Comparisons and conversions to integers work on the bits, which is several
 * times shorter than those routines. */
#include "core/lower/split/splitter.h"
#include "graft_float.h"

#include <math.h>

#if defined(__ARM_EABI__) && defined(__SOFTFP__)
#define ROUTINE(symbol, type, name, value, ...) type split_##name(__VA_ARGS__) __asm__("__aeabi_" symbol);
#else
#define ROUTINE(symbol, type, name, value, ...) \
    static type split_##name(__VA_ARGS__)       \
    {                                           \
        return value;                           \
    }
#endif

static double split_f64_add(double a, double b)
{
    return float_sum(a, b);
}

static double split_f64_subtract(double a, double b)
{
    return float_difference(a, b);
}

ROUTINE("dmul", double, f64_multiply, (a * b), double a, double b)
ROUTINE("ddiv", double, f64_divide, (a / b), double a, double b)
ROUTINE("fadd", float, f32_add, (a + b), float a, float b)
ROUTINE("fsub", float, f32_subtract, (a - b), float a, float b)
ROUTINE("fmul", float, f32_multiply, (a * b), float a, float b)
ROUTINE("fdiv", float, f32_divide, (a / b), float a, float b)
ROUTINE("f2d", double, f32_to_f64, a, float a)
ROUTINE("d2f", float, f64_to_f32, (float)a, double a)
ROUTINE("i2d", double, i32_to_f64, a, int32_t a)
ROUTINE("ui2d", double, u32_to_f64, a, uint32_t a)
ROUTINE("l2d", double, i64_to_f64, (double)a, int64_t a)
ROUTINE("ul2d", double, u64_to_f64, (double)a, uint64_t a)
ROUTINE("i2f", float, i32_to_f32, (float)a, int32_t a)
ROUTINE("ui2f", float, u32_to_f32, (float)a, uint32_t a)
ROUTINE("l2f", float, i64_to_f32, (float)a, int64_t a)
ROUTINE("ul2f", float, u64_to_f32, (float)a, uint64_t a)

/* Division. */

#define DIVISION(name, type, operator)       \
    static type split_##name(type a, type b) \
    {                                        \
        return a operator b;                 \
    }
DIVISION(i32_divide, int32_t, /)
DIVISION(u32_divide, uint32_t, /)
DIVISION(i32_remainder, int32_t, %)
DIVISION(u32_remainder, uint32_t, %)

#define LONG_DIVISION(name, type, operator)              \
    static type split_##name(type a, type b)             \
    {                                                    \
        if ((uint64_t)(a | b) >> 32)                     \
            return a operator b;                         \
        return (type)((uint32_t)a operator(uint32_t) b); \
    }
LONG_DIVISION(i64_divide, int64_t, /)
LONG_DIVISION(u64_divide, uint64_t, /)
LONG_DIVISION(i64_remainder, int64_t, %)
LONG_DIVISION(u64_remainder, uint64_t, %)

/* Comparisons. */

static uint64_t bits_of(double value)
{
    return (graft_bits){.f64 = value}.halves[0];
}

/* Apart from NaNs and zeros, floats are ordered as their sign and magnitude are. */
#define ORDER(name, type, word, field, infinity)                                    \
    static int32_t split_##name(type a, type b)                                     \
    {                                                                               \
        word x = (word)(graft_bits){.field = a}.halves[0];                          \
        word y = (word)(graft_bits){.field = b}.halves[0], sign = ~((word)-1 >> 1); \
        if ((x & ~sign) > (infinity) || (y & ~sign) > (infinity))                   \
            return SPLIT_UNORDERED;                                                 \
        if (!((x | y) & sign))                                                      \
            return x < y ? SPLIT_LESS : x == y ? SPLIT_EQUAL : SPLIT_GREATER;       \
        if (x == y || !((x | y) & ~sign))                                           \
            return SPLIT_EQUAL;                                                     \
        return x > y ? SPLIT_LESS : SPLIT_GREATER;                                  \
    }
ORDER(f64_order, double, uint64_t, f64, 0x7ff0000000000000u)
ORDER(f32_order, float, uint32_t, f32, 0x7f800000u)

static double split_f64_minimum(double a, double b)
{
    int32_t order = split_f64_order(a, b);
    if (order == SPLIT_UNORDERED)
        return a + b;
    return order == SPLIT_LESS || (order == SPLIT_EQUAL && signbit(a)) ? a : b;
}

static double split_f64_maximum(double a, double b)
{
    return -split_f64_minimum(-a, -b);
}

static float split_f32_minimum(float a, float b)
{
    return (float)split_f64_minimum(a, b);
}

static float split_f32_maximum(float a, float b)
{
    return (float)split_f64_maximum(a, b);
}

/* Conversions to integers. */

static int exponent_of(uint64_t bits)
{
    return (int)(bits >> 52 & 0x7ff) - 1023;
}

/* The whole part of the magnitude, or UINT64_MAX if that is too large or no number. */
static inline uint64_t whole_part(uint64_t bits)
{
    int exponent = exponent_of(bits);
    if (exponent < 0)
        return 0;
    return exponent > 63 ? UINT64_MAX : (bits << 11 | (uint64_t)1 << 63) >> (63 - exponent);
}

static bool is_nan(uint64_t bits)
{
    return bits << 1 > (uint64_t)0x7ff << 53;
}

static int64_t split_f64_to_i64(double a)
{
    uint64_t bits = bits_of(a), whole = whole_part(bits);
    if (whole > INT64_MAX)
        return INT64_MIN;
    return bits >> 63 ? -(int64_t)whole : (int64_t)whole;
}

static int32_t split_f64_to_i32(double a)
{
    int64_t whole = split_f64_to_i64(a);
    return whole == (int32_t)whole ? (int32_t)whole : INT32_MIN;
}

static int64_t split_f64_clamp_i64(double a)
{
    int64_t whole = split_f64_to_i64(a);
    if (whole != INT64_MIN)
        return whole;
    return is_nan(bits_of(a)) ? 0 : signbit(a) ? INT64_MIN : INT64_MAX;
}

static int32_t split_f64_clamp_i32(double a)
{
    int64_t whole = split_f64_clamp_i64(a);
    return whole < INT32_MIN ? INT32_MIN : whole > INT32_MAX ? INT32_MAX : (int32_t)whole;
}

static uint64_t split_f64_clamp_u64(double a)
{
    return signbit(a) || is_nan(bits_of(a)) ? 0 : whole_part(bits_of(a));
}

static uint32_t split_f64_clamp_u32(double a)
{
    uint64_t whole = split_f64_clamp_u64(a);
    return whole > UINT32_MAX ? UINT32_MAX : (uint32_t)whole;
}

static int32_t split_f64_is_whole(double a)
{
    uint64_t bits = bits_of(a);
    int exponent = exponent_of(bits);
    if (exponent < 0)
        return bits << 1 == 0;
    if (exponent >= 63)
        return bits == bits_of(-0x1p63);
    return exponent >= 52 || bits << (12 + exponent) == 0;
}

/* The table. */

#define INFO(text, function, result, operand, count)                                 \
    {                                                                                \
        .size = sizeof(graft_helper_info), .flags = GRAFT_REMOVABLE, .name = (text), \
        .address = (graft_address)(function), .signature = {                         \
            .convention = GRAFT_C,                                                   \
            .parameter_count = (count),                                              \
            .result_count = 1,                                                       \
            .parameters = (const uint8_t[]){GRAFT_##operand, GRAFT_##operand},       \
            .results = (const uint8_t[]){GRAFT_##result}                             \
        }                                                                            \
    }

/* clang-format off */
#define OWN(op, name, result, operand, count) {IR_##op, INFO(#name, split_##name, result, operand, count)}
#define LIBRARY(op, name, type) {IR_##op, INFO(#name, name, type, type, 1)}

const graft_helper_info split_is_whole_helper = INFO("f64_is_whole", split_f64_is_whole, I32, F64, 1);

static const struct {
    ir_op op;
    graft_helper_info info;
} helpers[] = {
    OWN(FADD, f64_add, F64, F64, 2),                 OWN(FADD, f32_add, F32, F32, 2),
    OWN(FSUB, f64_subtract, F64, F64, 2),            OWN(FSUB, f32_subtract, F32, F32, 2),
    OWN(FMUL, f64_multiply, F64, F64, 2),            OWN(FMUL, f32_multiply, F32, F32, 2),
    OWN(FDIV, f64_divide, F64, F64, 2),              OWN(FDIV, f32_divide, F32, F32, 2),
    OWN(FEQ, f64_order, I32, F64, 2),                OWN(FEQ, f32_order, I32, F32, 2),
    OWN(FMIN, f64_minimum, F64, F64, 2),             OWN(FMIN, f32_minimum, F32, F32, 2),
    OWN(FMAX, f64_maximum, F64, F64, 2),             OWN(FMAX, f32_maximum, F32, F32, 2),
    LIBRARY(FSQRT, sqrt, F64),                       LIBRARY(FSQRT, sqrtf, F32),
    LIBRARY(FFLOOR, floor, F64),                     LIBRARY(FFLOOR, floorf, F32),
    LIBRARY(FCEIL, ceil, F64),                       LIBRARY(FCEIL, ceilf, F32),
    LIBRARY(FTRUNC, trunc, F64),                     LIBRARY(FTRUNC, truncf, F32),
    LIBRARY(FNEAREST, rint, F64),                    LIBRARY(FNEAREST, rintf, F32),
    OWN(FCONVERT, f32_to_f64, F64, F32, 1),          OWN(FCONVERT, f64_to_f32, F32, F64, 1),
    OWN(SINT_TO_FLOAT, i32_to_f64, F64, I32, 1),     OWN(SINT_TO_FLOAT, i32_to_f32, F32, I32, 1),
    OWN(UINT_TO_FLOAT, u32_to_f64, F64, I32, 1),     OWN(UINT_TO_FLOAT, u32_to_f32, F32, I32, 1),
    OWN(SINT_TO_FLOAT, i64_to_f64, F64, I64, 1),     OWN(SINT_TO_FLOAT, i64_to_f32, F32, I64, 1),
    OWN(UINT_TO_FLOAT, u64_to_f64, F64, I64, 1),     OWN(UINT_TO_FLOAT, u64_to_f32, F32, I64, 1),
    OWN(FLOAT_TO_SINT, f64_to_i64, I64, F64, 1),     OWN(FLOAT_TO_SINT, f64_to_i32, I32, F64, 1),
    OWN(FLOAT_TO_SINT_SAT, f64_clamp_i64, I64, F64, 1), OWN(FLOAT_TO_SINT_SAT, f64_clamp_i32, I32, F64, 1),
    OWN(FLOAT_TO_UINT_SAT, f64_clamp_u64, I64, F64, 1), OWN(FLOAT_TO_UINT_SAT, f64_clamp_u32, I32, F64, 1),
    OWN(SDIV, i64_divide, I64, I64, 2),              OWN(SDIV, i32_divide, I32, I32, 2),
    OWN(UDIV, u64_divide, I64, I64, 2),              OWN(UDIV, u32_divide, I32, I32, 2),
    OWN(SREM, i64_remainder, I64, I64, 2),           OWN(SREM, i32_remainder, I32, I32, 2),
    OWN(UREM, u64_remainder, I64, I64, 2),           OWN(UREM, u32_remainder, I32, I32, 2),
};
/* clang-format on */

const graft_helper_info *split_helper(unsigned op, ir_type result, ir_type operand)
{
    for (size_t i = 0; i < sizeof helpers / sizeof *helpers; i++) {
        const graft_signature *signature = &helpers[i].info.signature;
        if (helpers[i].op == op && signature->results[0] == result && signature->parameters[0] == operand)
            return &helpers[i].info;
    }
    return NULL;
}
