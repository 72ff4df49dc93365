/* What each operation of opcodes.def does to one lane, for scalars and vectors alike.
 *
 * LANE_TYPES declares the names that the DO_ macros use: `lane` is the unsigned or floating type of the
 * shape, `signed_lane` the signed integer of its size, and `source_lane` and `signed_source` the same for the
 * source. */
#ifndef WASM_OPERATIONS_H
#define WASM_OPERATIONS_H

#include "graft_float.h"

#include <math.h>
#include <stdint.h>

#define ANY_SLOT __attribute__((may_alias))
#define DECLARE_SHAPE(scalar, vector, type, signed_type) \
    typedef ANY_SLOT type lane_##scalar, lane_##vector;  \
    typedef ANY_SLOT signed_type signed_##scalar, signed_##vector
DECLARE_SHAPE(I8, I8X16, uint8_t, int8_t);
DECLARE_SHAPE(I16, I16X8, uint16_t, int16_t);
DECLARE_SHAPE(I32, I32X4, uint32_t, int32_t);
DECLARE_SHAPE(I64, I64X2, uint64_t, int64_t);
DECLARE_SHAPE(F32, F32X4, float, int32_t);
DECLARE_SHAPE(F64, F64X2, double, int64_t);

#define LANE_TYPES(shape, source)                               \
    typedef lane_##shape lane __attribute__((unused));          \
    typedef signed_##shape signed_lane __attribute__((unused)); \
    typedef lane_##source source_lane __attribute__((unused));  \
    typedef signed_##source signed_source __attribute__((unused))

#define LANES(shape) (16 / sizeof(lane_##shape))
#define BITS (8 * sizeof(lane))
#define UNSIGNED_MAX (UINT64_MAX >> (64 - BITS))
#define SIGNED_MAX ((int64_t)(UNSIGNED_MAX >> 1))
#define SIGNED_MIN (-SIGNED_MAX - 1)
#define SIGNED(a) ((signed_lane)(a))

static inline int64_t wasm_clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : value > high ? high : value;
}
#define CLAMP_S(a) wasm_clamp(a, SIGNED_MIN, SIGNED_MAX)
#define CLAMP_U(a) wasm_clamp(a, 0, (int64_t)UNSIGNED_MAX)

#define DO_EQZ(a) ((a) == 0)
#define DO_EQ(a, b) ((a) == (b))
#define DO_NE(a, b) ((a) != (b))
#define DO_LT_U(a, b) ((a) < (b))
#define DO_GT_U(a, b) ((a) > (b))
#define DO_LE_U(a, b) ((a) <= (b))
#define DO_GE_U(a, b) ((a) >= (b))
#define DO_LT_S(a, b) (SIGNED(a) < SIGNED(b))
#define DO_GT_S(a, b) (SIGNED(a) > SIGNED(b))
#define DO_LE_S(a, b) (SIGNED(a) <= SIGNED(b))
#define DO_GE_S(a, b) (SIGNED(a) >= SIGNED(b))
#define DO_FEQ DO_EQ
#define DO_FNE DO_NE
#define DO_FLT DO_LT_U
#define DO_FGT DO_GT_U
#define DO_FLE DO_LE_U
#define DO_FGE DO_GE_U

#define DO_CLZ(a) ((a) ? __builtin_clzll(a) - (64 - BITS) : BITS)
#define DO_CTZ(a) ((a) ? (unsigned)__builtin_ctzll(a) : BITS)
#define DO_POPCNT(a) __builtin_popcountll(a)
#define DO_NOT(a) (~(a))
#define DO_NEG(a) (-(a))
#define DO_ABS(a) (SIGNED(a) < 0 ? -(a) : (a))
#define DO_ADD(a, b) ((a) + (b))
#define DO_SUB(a, b) ((a) - (b))
#define DO_MUL(a, b) (1u * (a) * (b)) /* narrow lanes would be promoted to a signed int */
#define DO_DIV_S(a, b) (SIGNED(a) / SIGNED(b))
#define DO_DIV_U(a, b) ((a) / (b))
#define DO_REM_S(a, b) (SIGNED(b) == -1 ? 0 : SIGNED(a) % SIGNED(b))
#define DO_REM_U(a, b) ((a) % (b))
#define DO_AND(a, b) ((a) & (b))
#define DO_ANDNOT(a, b) ((a) & ~(b))
#define DO_OR(a, b) ((a) | (b))
#define DO_XOR(a, b) ((a) ^ (b))
#define DO_SHL(a, b) ((a) << (b) % BITS)
#define DO_SHR_U(a, b) ((a) >> (b) % BITS)
#define DO_SHR_S(a, b) (SIGNED(a) >> (b) % BITS)
#define DO_ROTL(a, b) (DO_SHL(a, b) | DO_SHR_U(a, -(b)))
#define DO_ROTR(a, b) DO_ROTL(a, -(b))
#define DO_MIN_S(a, b) (DO_LT_S(a, b) ? (a) : (b))
#define DO_MIN_U(a, b) (DO_LT_U(a, b) ? (a) : (b))
#define DO_MAX_S(a, b) (DO_GT_S(a, b) ? (a) : (b))
#define DO_MAX_U(a, b) (DO_GT_U(a, b) ? (a) : (b))
#define DO_ADD_SAT_S(a, b) CLAMP_S(SIGNED(a) + SIGNED(b))
#define DO_ADD_SAT_U(a, b) CLAMP_U((a) + (b))
#define DO_SUB_SAT_S(a, b) CLAMP_S(SIGNED(a) - SIGNED(b))
#define DO_SUB_SAT_U(a, b) CLAMP_U((a) - (b))
#define DO_AVGR_U(a, b) (((a) + (b) + 1) >> 1)
#define DO_Q15MULR(a, b) CLAMP_S((SIGNED(a) * SIGNED(b) + 0x4000) >> 15)

#define MATH(name) _Generic((lane)0, float : name##f, default : (name))
/* The C library may hand a signalling NaN back as it is; adding makes it quiet. */
#define ROUND(name, a) (isnan(a) ? (a) + (a) : MATH(name)(a))
#define DO_CEIL(a) ROUND(ceil, a)
#define DO_FLOOR(a) ROUND(floor, a)
#define DO_TRUNC(a) ROUND(trunc, a)
#define DO_NEAREST(a) ROUND(rint, a)
#define DO_SQRT(a) MATH(sqrt)(a)
#define DO_FABS(a) MATH(fabs)(a)
#define DO_COPYSIGN(a, b) MATH(copysign)(a, b)
#define DO_FNEG DO_NEG
#define DO_FADD(a, b) _Generic(a, double : float_sum(a, b), default : (a) + (b))
#define DO_FSUB(a, b) _Generic(a, double : float_difference(a, b), default : (a) - (b))
#define DO_FMUL(a, b) ((a) * (b))
#define DO_FDIV DO_DIV_U
#define DO_FMIN(a, b) (isunordered(a, b) ? (a) + (b) : (a) < (b) || ((a) == (b) && signbit(a)) ? (a) : (b))
#define DO_FMAX(a, b) (isunordered(a, b) ? (a) + (b) : (a) > (b) || ((a) == (b) && signbit(b)) ? (a) : (b))
#define DO_PMIN(a, b) ((b) < (a) ? (b) : (a))
#define DO_PMAX(a, b) ((a) < (b) ? (b) : (a))

/* Conversions take a source lane; assigning to a lane does the rest. */
#define DO_MOVE(a) (a)
#define DO_WRAP DO_MOVE
#define DO_DEMOTE DO_MOVE
#define DO_PROMOTE DO_MOVE
#define DO_EXTEND_U DO_MOVE
#define DO_CONVERT_U DO_MOVE
#define DO_EXTEND_S(a) ((signed_source)(a))
#define DO_CONVERT_S DO_EXTEND_S
#define DO_NARROW_S(a) CLAMP_S((signed_source)(a))
#define DO_NARROW_U(a) CLAMP_U((signed_source)(a))

/* Whether a float's integer part fits the lane. The limits are powers of two, and so exact; the difference
 * is exact wherever it is near -1. */
#define FITS_TRUNC_SAT_S(a) ((a) - (double)SIGNED_MIN > -1.0 && (a) < -(double)SIGNED_MIN)
#define FITS_TRUNC_SAT_U(a) ((a) > -1.0 && (a) < -2.0 * (double)SIGNED_MIN)
#define DO_TRUNC_SAT_S(a) (FITS_TRUNC_SAT_S(a) ? SIGNED(a) : isnan(a) ? 0 : (a) < 0 ? SIGNED_MIN : SIGNED_MAX)
#define DO_TRUNC_SAT_U(a) (FITS_TRUNC_SAT_U(a) ? (lane)(a) : (a) > 0 ? UNSIGNED_MAX : 0)

#endif
