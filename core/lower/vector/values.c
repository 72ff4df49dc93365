/* Recognises constants, inverses and masks among vector values. */
#include "core/lower/vector/values.h"

enum { MASK_SEARCH_DEPTH = 4 };

ir_ref vector_uncast(const ir_function *function, ir_ref value)
{
    while (ir_at(function, value)->op == IR_BITCAST && ir_is_vector(ir_type_of(function, value)))
        value = ir_at(function, value)->a;
    return value;
}

bool vector_constant(const ir_function *function, ir_ref value, graft_bits *bits)
{
    value = vector_uncast(function, value);
    const ir_instruction *source = ir_at(function, value);
    if (source->op == IR_CONST)
        *bits = ir_constant_bits(function, value);
    if (source->op != IR_PARTS)
        return source->op == IR_CONST;
    for (unsigned i = 0; i < ir_list_count(function, source->a); i++) {
        ir_ref word = ir_list_items(function, source->a)[i];
        if (!ir_is_constant(function, word))
            return false;
        vector_set_lane(bits, GRAFT_I32X4, i, (uint64_t)ir_constant_value(function, word));
    }
    return true;
}

bool vector_is_splat(const ir_function *function, ir_ref value, ir_type type, uint64_t *lane)
{
    graft_bits bits;
    if (!vector_constant(function, value, &bits))
        return false;
    *lane = vector_lane(&bits, type, 0);
    for (unsigned i = 1; i < vector_lane_count(type); i++)
        if (vector_lane(&bits, type, i) != *lane)
            return false;
    return true;
}

bool vector_uniform(const ir_function *function, ir_ref value, int64_t *lane)
{
    ir_type type = ir_type_of(function, value);
    uint64_t bits;
    if (!vector_is_splat(function, value, type, &bits))
        return false;
    *lane = ir_sign_extend(type, bits);
    return true;
}

bool vector_is_zero(const ir_function *function, ir_ref value)
{
    int64_t lane;
    return vector_uniform(function, value, &lane) && lane == 0;
}

bool vector_is_ones(const ir_function *function, ir_ref value)
{
    int64_t lane;
    return vector_uniform(function, value, &lane) && lane == -1;
}

ir_ref vector_inverse(const ir_function *function, ir_ref value)
{
    ir_instruction source = vector_source(function, value);
    if (source.op == IR_NOT || (source.op == IR_XOR && vector_is_ones(function, source.b)))
        return source.a;
    return source.op == IR_XOR && vector_is_ones(function, source.a) ? source.b : 0;
}

static bool is_mask(const ir_function *function, ir_ref value, unsigned depth)
{
    ir_instruction source = vector_source(function, value);
    graft_bits bits;
    switch (source.op) {
    case IR_CONST:
        vector_constant(function, value, &bits);
        for (unsigned i = 0; i < sizeof bits; i++)
            if (bits.bytes[i] != 0 && bits.bytes[i] != UINT8_MAX)
                return false;
        return true;
    case IR_SAR:
        return ir_is_constant(function, source.b) &&
               ir_constant_value(function, source.b) == ir_lane_bits((ir_type)source.type) - 1;
    case IR_NOT:
    case IR_SEXT:
    case IR_ZEXT:
    case IR_SEXT_HIGH:
    case IR_ZEXT_HIGH: return depth && is_mask(function, source.a, depth - 1);
    case IR_AND:
    case IR_AND_NOT:
    case IR_OR:
    case IR_XOR:
    case IR_SHUFFLE:
        return depth && is_mask(function, source.a, depth - 1) && is_mask(function, source.b, depth - 1);
    default: return ir_is_comparison(source.op);
    }
}

bool vector_is_mask(const ir_function *function, ir_ref value)
{
    return is_mask(function, value, MASK_SEARCH_DEPTH);
}
