/* Expressions of a loop's elements. The dice are rolled in statements of their own, since C leaves the order
 * of arguments open. */
#include "tests/loops/generator.h"

graft_value random_address(generator *g, const stream *s, int32_t channel, int32_t *offset)
{
    int32_t size = size_of(s->type), neighbour = percent(g, 12) ? (int32_t)below(g, 3) - 1 : 0;
    int32_t distance =
        s->displacement + ((g->copy + neighbour) * s->direction * s->channels + channel) * size;
    graft_value index =
        s->cursor ? graft->get(g->b, s->cursor)
                  : op2(g->b, GRAFT_ADD, s->start,
                        op2k(g->b, GRAFT_MUL, g->counter, (int64_t)s->direction * s->channels * size));
    *offset = percent(g, 50) && distance > 0 ? distance : 0;
    index = op2k(g->b, GRAFT_ADD, index, distance - *offset);
    return op2(g->b, GRAFT_ADD, g->memory, convert(g->b, GRAFT_ZEXT, GRAFT_PTR, index));
}

static graft_value converted(generator *g, graft_type type, graft_value value)
{
    graft_type from = graft->type_of(g->b, value);
    bool is_signed = percent(g, 50), keeps_bits = percent(g, 25);
    if (from == type)
        return value;
    if (from < GRAFT_F32 && type < GRAFT_F32)
        return convert(g->b, type < from ? GRAFT_TRUNC : is_signed ? GRAFT_SEXT : GRAFT_ZEXT, type, value);
    if (from >= GRAFT_F32 && type >= GRAFT_F32)
        return convert(g->b, GRAFT_FCONVERT, type, value);
    if (keeps_bits && size_of(from) == size_of(type))
        return convert(g->b, GRAFT_BITCAST, type, value);
    if (type >= GRAFT_F32)
        return convert(g->b, is_signed ? GRAFT_SINT_TO_FLOAT : GRAFT_UINT_TO_FLOAT, type,
                       converted(g, GRAFT_I32, value));
    return converted(
        g, type,
        convert(g->b, is_signed ? GRAFT_FLOAT_TO_SINT_SAT : GRAFT_FLOAT_TO_UINT_SAT, GRAFT_I32, value));
}

static graft_value random_constant(generator *g, graft_type type)
{
    int64_t number =
        ONE_OF(g, 0, 1, -1, 2, 3, 29, 77, 127, 128, -128, 255, 256, 32767, -32768, 65535, INT32_MAX);
    number += percent(g, 10) ? g->channel : 0;
    if (type >= GRAFT_F32)
        return converted(g, type, f64(g->b, (double)number / 4));
    return graft->integer(g->b, type, number);
}

static graft_value random_leaf(generator *g, graft_type type)
{
    uint32_t kind = below(g, 100);
    if (kind < 12)
        return random_constant(g, type);
    if (kind < 22)
        return converted(g, type,
                         converted(g, ONE_OF(g, GRAFT_I8, GRAFT_I16, GRAFT_I32, GRAFT_I64), g->invariant));
    if (kind < 26)
        return converted(g, type, op2k(g->b, GRAFT_ADD, g->counter, g->copy));
    if (kind < 32 && g->previous)
        return converted(g, type, g->previous);
    const stream *s = &g->streams[below(g, STREAMS)];
    int32_t offset, channel = percent(g, 75) ? g->channel : (int32_t)below(g, 4);
    graft_value address = random_address(g, s, channel % s->channels, &offset);
    return converted(g, type, graft->load(g->b, s->type, address, offset, GRAFT_ALIAS(0), g->flags));
}

static graft_type random_type(generator *g)
{
    return ONE_OF(g, GRAFT_I8, GRAFT_I8, GRAFT_I16, GRAFT_I16, GRAFT_I32, GRAFT_I32, GRAFT_I32, GRAFT_I32,
                  GRAFT_I64, GRAFT_F32, GRAFT_F64);
}

graft_value random_condition(generator *g, int depth)
{
    if (depth > 0 && percent(g, 20)) {
        graft_op op = ONE_OF(g, GRAFT_AND, GRAFT_OR, GRAFT_XOR);
        graft_value left = random_condition(g, depth - 1);
        return op2(g->b, op, left, random_condition(g, depth - 1));
    }
    graft_type type = percent(g, 70) ? GRAFT_I32 : random_type(g);
    graft_op op = type >= GRAFT_F32 ? GRAFT_FEQ + below(g, GRAFT_FUNORDERED - GRAFT_FEQ + 1)
                                    : GRAFT_EQ + below(g, GRAFT_UGT - GRAFT_EQ + 1);
    graft_value left = random_value(g, type, depth);
    if (type == GRAFT_I32 && percent(g, 10))
        return percent(g, 50) ? left
                              : op2k(g->b, GRAFT_AND, op2(g->b, GRAFT_SHL, i32(g->b, 1), left), 0x800203);
    return op2(g->b, op, left, percent(g, 50) ? random_constant(g, type) : random_value(g, type, depth));
}

static graft_value random_clamp(generator *g, graft_type type, graft_value value)
{
    int high = ONE_OF(g, 127, 255, 32767, 65535, 254);
    int low = percent(g, 90) ? (high == 127 || high == 32767 ? ~high : 0) : -1;
    for (int side = 0; side < 2; side++) {
        graft_value limit = graft->integer(g->b, type, side ? low : high);
        if (percent(g, 85))
            value = pick(g->b, op2(g->b, side ? GRAFT_SGT : GRAFT_SLT, value, limit), value, limit);
    }
    return value;
}

static graft_value integer_operation(generator *g, graft_type type, graft_value left, int depth)
{
    uint32_t kind = below(g, 100);
    if (kind < 8)
        return op1(g->b, ONE_OF(g, GRAFT_NEG, GRAFT_NOT, GRAFT_ABS, GRAFT_POPCOUNT), left);
    if (kind >= 92) {
        graft_op op = ONE_OF(g, GRAFT_UDIV, GRAFT_SDIV, GRAFT_UREM, GRAFT_SREM);
        return op2k(g->b, op, left, ONE_OF(g, 3, 7, 9, 26, 100, 127));
    }
    if (kind < 20)
        return random_clamp(g, type, left);
    if (kind < 40) {
        graft_op op =
            ONE_OF(g, GRAFT_SHL, GRAFT_SHR, GRAFT_SHR, GRAFT_SAR, GRAFT_SAR, GRAFT_ROTL, GRAFT_ROTR);
        return op2(g->b, op, left,
                   percent(g, 15) ? g->invariant
                                  : i32(g->b, ONE_OF(g, 1, 2, 4, 7, 8, 9, 15, 16, 17, 24, 31, 33)));
    }
    graft_op op = ONE_OF(g, GRAFT_ADD, GRAFT_ADD, GRAFT_SUB, GRAFT_MUL, GRAFT_MUL, GRAFT_AND, GRAFT_OR,
                         GRAFT_XOR, GRAFT_SMIN, GRAFT_SMAX, GRAFT_UMIN, GRAFT_UMAX);
    return op2(g->b, op, left, percent(g, 30) ? random_constant(g, type) : random_value(g, type, depth));
}

static graft_value float_operation(generator *g, graft_type type, graft_value left, int depth)
{
    if (percent(g, 25))
        return op1(g->b,
                   ONE_OF(g, GRAFT_FNEG, GRAFT_FABS, GRAFT_FSQRT, GRAFT_FFLOOR, GRAFT_FCEIL, GRAFT_FTRUNC,
                          GRAFT_FNEAREST),
                   left);
    graft_op op = ONE_OF(g, GRAFT_FADD, GRAFT_FSUB, GRAFT_FMUL, GRAFT_FDIV, GRAFT_FMIN, GRAFT_FMAX,
                         GRAFT_FLESSER, GRAFT_FGREATER);
    return op2(g->b, op, left, random_value(g, type, depth));
}

graft_value random_value(generator *g, graft_type type, int depth)
{
    uint32_t kind = below(g, 100);
    if (depth-- <= 0 || kind < 10)
        return random_leaf(g, type);
    if (kind < (type < GRAFT_I32 ? 85 : 16))
        return converted(g, type, random_value(g, percent(g, 70) ? GRAFT_I32 : random_type(g), depth + 1));
    if (kind >= 96)
        return converted(g, type, random_condition(g, depth));
    graft_value left = random_value(g, type, depth);
    if (kind >= 88) {
        graft_value condition = random_condition(g, depth);
        return pick(g->b, condition, left, random_value(g, type, depth));
    }
    if (type < GRAFT_F32)
        return integer_operation(g, type, left, depth);
    /* Which NaN comes of two is left open. */
    graft_value result = float_operation(g, type, left, depth);
    return pick(g->b, op2(g->b, GRAFT_FEQ, result, result), result, left);
}
