/* The statements of a loop that is written with vectors. Its streams are of bytes. */
#include "tests/loops/generator.h"

static graft_value random_vector(generator *g, graft_type type, int depth);

static graft_value as(generator *g, graft_type type, graft_value vector)
{
    return graft->type_of(g->b, vector) == type ? vector : convert(g->b, GRAFT_BITCAST, type, vector);
}

static graft_type lane_of(graft_type type)
{
    return type - (GRAFT_I8X16 - GRAFT_I8);
}

static graft_type random_integers(generator *g)
{
    return GRAFT_I8X16 + below(g, 4);
}

static graft_value any_address(generator *g, const stream *s, int32_t *offset)
{
    return random_address(g, s, ONE_OF(g, 0, 0, 0, 0, 0, 4, 16), offset);
}

static graft_value random_constant(generator *g)
{
    graft_bits bits = {0};
    for (int i = percent(g, 30) ? 2 : 0; i < 2; i++)
        bits.halves[i] = dice_roll(&g->dice);
    return graft->constant(g->b, GRAFT_I8X16, &bits);
}

static graft_value random_leaf(generator *g)
{
    uint32_t kind = below(g, 100);
    graft_type type = random_integers(g);
    if (kind < 12)
        return random_constant(g);
    if (kind < 24)
        return convert(g->b, GRAFT_SPLAT, type, random_value(g, lane_of(type), 0));
    if (kind < 30 && g->previous_vector)
        return g->previous_vector;
    int32_t offset;
    graft_value address = any_address(g, &g->streams[below(g, STREAMS)], &offset);
    if (kind >= 36)
        return graft->load(g->b, GRAFT_I8X16, address, offset, GRAFT_ALIAS(0), g->flags);
    graft_value half = graft->load(g->b, GRAFT_I64, address, offset, GRAFT_ALIAS(0), g->flags);
    return graft->op3(g->b, GRAFT_INSERT_LANE, graft->integer(g->b, GRAFT_I64X2, 0), half, i32(g->b, 0));
}

/* Interleaves, blends, shifts, extensions and picks of whole lanes each have instructions of their own. */
static graft_value random_mask(generator *g)
{
    graft_bits mask;
    uint32_t size = 1u << below(g, 4), count = 16 / size, kind = below(g, 6), amount = below(g, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t lanes[] = {below(g, 2 * count),     i / 2 + i % 2 * count + amount % 2 * count / 2,
                                  i + below(g, 2) * count, i + amount,
                                  i % 4 ? count : i / 4,   amount};
        for (uint32_t k = 0; k < size; k++)
            mask.bytes[i * size + k] = (uint8_t)(lanes[kind] * size + k);
    }
    return graft->constant(g->b, GRAFT_I8X16, &mask);
}

static graft_value float_operation(generator *g, graft_value operand, int depth)
{
    graft_type type = ONE_OF(g, GRAFT_F32X4, GRAFT_F64X2), other = GRAFT_F32X4 + GRAFT_F64X2 - type;
    graft_value left = as(g, type, operand), right = random_vector(g, type, depth), result;
    switch (below(g, 6)) {
    case 0: return op2(g->b, GRAFT_FEQ + below(g, GRAFT_FUNORDERED - GRAFT_FEQ + 1), left, right);
    case 1:
        return convert(g->b, ONE_OF(g, GRAFT_FLOAT_TO_SINT_SAT, GRAFT_FLOAT_TO_UINT_SAT), GRAFT_I32X4, left);
    case 2:
        return convert(g->b, ONE_OF(g, GRAFT_SINT_TO_FLOAT, GRAFT_UINT_TO_FLOAT), type,
                       as(g, GRAFT_I32X4, left));
    case 3: result = convert(g->b, GRAFT_FCONVERT, other, left); break;
    case 4: result = op1(g->b, ONE_OF(g, GRAFT_FNEG, GRAFT_FSQRT, GRAFT_FFLOOR, GRAFT_FNEAREST), left); break;
    default:
        result =
            op2(g->b, ONE_OF(g, GRAFT_FADD, GRAFT_FMUL, GRAFT_FDIV, GRAFT_FMIN, GRAFT_FGREATER), left, right);
    }
    /* Which NaN comes of two is left open. */
    graft_value is_number = op2(g->b, GRAFT_FEQ, result, result);
    return op2(g->b, GRAFT_AND, is_number, as(g, graft->type_of(g->b, is_number), result));
}

static graft_value change_width(generator *g, graft_value operand, int depth)
{
    graft_type narrow = GRAFT_I8X16 + below(g, 3);
    graft_op op =
        ONE_OF(g, GRAFT_SEXT, GRAFT_ZEXT, GRAFT_SEXT_HIGH, GRAFT_ZEXT_HIGH, GRAFT_SADD_PAIRS,
               GRAFT_UADD_PAIRS, GRAFT_SNARROW_SAT, GRAFT_UNARROW_SAT, GRAFT_SUNARROW_SAT, GRAFT_DOT);
    if (op == GRAFT_DOT || (op >= GRAFT_SNARROW_SAT && op <= GRAFT_SUNARROW_SAT)) {
        graft_type wide = op == GRAFT_DOT ? GRAFT_I16X8 : narrow + 1;
        return op2(g->b, op, as(g, wide, operand), random_vector(g, wide, depth));
    }
    return convert(g->b, op, narrow + 1, as(g, narrow, operand));
}

static graft_value random_operation(generator *g, graft_value operand, int depth)
{
    uint32_t kind = below(g, 100);
    graft_type type = kind < 25 ? GRAFT_I8X16 : random_integers(g);
    graft_value left = as(g, type, operand), right = random_vector(g, type, percent(g, 50) ? depth : 0);
    if (kind < 22)
        return graft->op3(g->b, GRAFT_SHUFFLE, left, right, random_mask(g));
    if (kind < 25)
        return op2(g->b, GRAFT_SWIZZLE, left, right);
    if (kind < 38)
        return change_width(g, operand, depth);
    if (kind < 50)
        return float_operation(g, operand, depth);
    if (kind < 60) {
        graft_value count = percent(g, 30) ? random_value(g, GRAFT_I32, 0) : i32(g->b, below(g, 20));
        return op2(g->b, ONE_OF(g, GRAFT_SHL, GRAFT_SHR, GRAFT_SAR), left, count);
    }
    if (kind < 63)
        return convert(g->b, GRAFT_SPLAT, GRAFT_I32X4,
                       op1(g->b, ONE_OF(g, GRAFT_BITMASK, GRAFT_ANY_TRUE), left));
    if (kind < 72) {
        graft_value mask = op2(g->b, GRAFT_EQ + below(g, GRAFT_UGT - GRAFT_EQ + 1), left, right);
        return graft->op3(g->b, GRAFT_BIT_SELECT, mask, left, random_vector(g, type, 0));
    }
    return op2(g->b,
               ONE_OF(g, GRAFT_ADD, GRAFT_SUB, GRAFT_MUL, GRAFT_SMIN, GRAFT_UMAX, GRAFT_AND, GRAFT_OR,
                      GRAFT_XOR, GRAFT_SADD_SAT, GRAFT_USUB_SAT, GRAFT_UAVERAGE),
               left, right);
}

static graft_value random_vector(generator *g, graft_type type, int depth)
{
    return as(g, type,
              depth > 0 ? random_operation(g, random_vector(g, type, depth - 1), depth - 1) : random_leaf(g));
}

void store_vector(generator *g)
{
    int32_t offset;
    graft_value stored = random_vector(g, GRAFT_I8X16, (int)below(g, 5));
    if (percent(g, 8))
        stored = op2(g->b, GRAFT_EXTRACT_LANE, as(g, GRAFT_I32X4, stored), i32(g->b, below(g, 4)));
    graft_value address = any_address(g, &g->streams[percent(g, 70) ? 0 : below(g, STREAMS)], &offset);
    graft->store(g->b, address, offset, stored, GRAFT_ALIAS(0), g->flags);
}

void update_vector(generator *g, graft_variable carried)
{
    graft_type type = random_integers(g);
    graft_op op = ONE_OF(g, GRAFT_ADD, GRAFT_ADD, GRAFT_SUB, GRAFT_SMIN, GRAFT_SMAX, GRAFT_UMIN, GRAFT_UMAX,
                         GRAFT_AND, GRAFT_OR, GRAFT_XOR, GRAFT_MUL, GRAFT_SADD_SAT, GRAFT_NOP);
    graft_value before = as(g, type, graft->get(g->b, carried)),
                term = random_vector(g, type, (int)below(g, 4));
    graft_value result = !op              ? term
                         : percent(g, 70) ? op2(g->b, op, before, term)
                                          : op2(g->b, op, term, before);
    graft->set(g->b, carried, as(g, GRAFT_I8X16, result));
}
