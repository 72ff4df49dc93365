/* Reads and writes the lanes of a value. A scalar is its own single lane. */
#ifndef CORE_EVAL_LANES_H
#define CORE_EVAL_LANES_H

#include "core/ir/ir.h"

/* The lane's bits, zero-extended. */
static inline uint64_t eval_lane(const graft_bits *value, ir_type type, unsigned lane)
{
    unsigned first = lane * ir_lane_bits(type);
    return value->halves[first / 64] >> first % 64 & ir_lane_mask(type);
}

static inline int64_t eval_signed_lane(const graft_bits *value, ir_type type, unsigned lane)
{
    return ir_sign_extend(type, eval_lane(value, type, lane));
}

/* Keeps as many low bits of `bits` as fit. */
static inline void eval_set_lane(graft_bits *value, ir_type type, unsigned lane, uint64_t bits)
{
    unsigned first = lane * ir_lane_bits(type);
    uint64_t mask = ir_lane_mask(type) << first % 64;
    value->halves[first / 64] = (value->halves[first / 64] & ~mask) | (bits << first % 64 & mask);
}

/* Whether the bits of a float lane are a NaN. */
static inline bool eval_is_nan(ir_type type, uint64_t bits)
{
    uint64_t infinity = ir_lane_bits(type) == 32 ? 0x7f800000 : 0x7ff0000000000000;
    return (bits & (uint64_t)ir_signed_max(type)) > infinity;
}

#endif
