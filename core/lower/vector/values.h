/* What can be told of a vector value by looking at the instruction that makes it. */
#ifndef CORE_LOWER_VECTOR_VALUES_H
#define CORE_LOWER_VECTOR_VALUES_H

#include "core/lower/vector/vector.h"

static inline unsigned vector_lane_count(ir_type type)
{
    return ir_types[type].lanes;
}

static inline unsigned vector_lane_bytes(ir_type type)
{
    return ir_lane_bits(type) / 8;
}

/* The integer type whose lanes are twice, or half, as wide. */
static inline ir_type vector_wider(ir_type type)
{
    return (ir_type)(type + 1);
}

static inline ir_type vector_narrower(ir_type type)
{
    return (ir_type)(type - 1);
}

static inline ir_type vector_with_lane_bytes(unsigned bytes)
{
    return (ir_type)(GRAFT_I8X16 + __builtin_ctz(bytes));
}

static inline uint64_t vector_lane(const graft_bits *bits, ir_type type, unsigned index)
{
    uint64_t lane = 0;
    memcpy(&lane, bits->bytes + index * vector_lane_bytes(type), vector_lane_bytes(type));
    return lane;
}

static inline void vector_set_lane(graft_bits *bits, ir_type type, unsigned index, uint64_t lane)
{
    memcpy(bits->bytes + index * vector_lane_bytes(type), &lane, vector_lane_bytes(type));
}

/* The instruction under any bitcasts between vector types. */
static inline ir_instruction vector_source(const ir_function *function, ir_ref value)
{
    return *ir_at(function, vector_uncast(function, value));
}

static inline bool vector_same(const ir_function *function, ir_ref x, ir_ref y)
{
    return vector_uncast(function, x) == vector_uncast(function, y);
}

bool vector_constant(const ir_function *function, ir_ref value, graft_bits *bits);
/* Whether the value is a scalar constant or a constant splat; if so, gives its lane sign-extended. */
bool vector_uniform(const ir_function *function, ir_ref value, int64_t *lane);
bool vector_is_ones(const ir_function *function, ir_ref value);
/* x if the value is ~x, else 0. */
ir_ref vector_inverse(const ir_function *function, ir_ref value);
/* Whether each byte is known to be all zeros or all ones. */
bool vector_is_mask(const ir_function *function, ir_ref value);

#endif
