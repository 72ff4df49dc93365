/* Short random expressions, in which each operation tends to use the one before, for the rules that look at
 * how their operands were made. No float arithmetic, whose NaNs may differ from target to target. */
#include "tests/vector/harness.h"

enum { MOST_STEPS = 4 };

typedef struct expression {
    uint64_t seed;
    unsigned steps;
} expression;

typedef struct generator {
    ir_builder *b;
    uint64_t state;
    ir_ref values[3 + MOST_STEPS];
    unsigned count;
    ir_type type; /* that most operations take */
} generator;

static unsigned below(generator *g, unsigned limit)
{
    g->state = g->state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(g->state >> 33) % limit;
}

static ir_ref as(generator *g, ir_type type, ir_ref value)
{
    return ir_convert(g->b, IR_BITCAST, type, value);
}

static ir_ref latest(generator *g, ir_type type)
{
    return as(g, type, g->values[g->count - 1]);
}

static ir_ref any(generator *g, ir_type type)
{
    static const int64_t constants[] = {0, -1, 1, 8, 15, 77};
    if (below(g, 4) == 0)
        return as(g, type, ir_integer(g->b, ir_integer_shape(type), constants[below(g, 6)]));
    return as(g, type, g->values[below(g, g->count)]);
}

static ir_ref index_in(generator *g, ir_type type)
{
    return ir_integer(g->b, GRAFT_I32, below(g, vector_lane_count(type)));
}

/* Bytes in runs, as in a shuffle of wider lanes, a broadcast, or the high half moved down. */
static ir_ref random_mask(generator *g, unsigned limit)
{
    graft_bits mask;
    unsigned size = below(g, 2) ? vector_lane_bytes(g->type) : 1u << below(g, 4), style = below(g, 4);
    unsigned start = below(g, limit / size) * size;
    for (unsigned i = 0; i < sizeof mask; i++) {
        if (i % size == 0 && style > 1)
            start = below(g, limit / size) * size;
        mask.bytes[i] = (uint8_t)(style == 0 && i < 8 ? 8 + i : start + i % size);
    }
    return ir_constant(g->b, GRAFT_I8X16, &mask);
}

static ir_ref shuffle(generator *g)
{
    ir_ref first = latest(g, g->type), second = below(g, 2) ? first : any(g, g->type);
    return ir_op3(g->b, IR_SHUFFLE, first, second, random_mask(g, below(g, 2) ? 16 : 32));
}

static ir_ref move_lane(generator *g)
{
    ir_type type = g->type >= GRAFT_I32X4 && below(g, 2) ? (ir_type)(g->type + 2) : g->type;
    ir_ref source = latest(g, type), lane = ir_op2(g->b, IR_EXTRACT_LANE, source, index_in(g, type));
    if (type == g->type && below(g, 2))
        lane = ir_op1(g->b, IR_NOT, lane);
    if (below(g, 3) == 0)
        return ir_convert(g->b, IR_SPLAT, type, lane);
    ir_ref vector = any(g, type);
    for (unsigned inserts = 1 + below(g, 2) * below(g, 4); inserts; inserts--)
        vector = ir_op3(g->b, IR_INSERT_LANE, vector, lane, index_in(g, type));
    return vector;
}

static ir_ref widen(generator *g)
{
    ir_type narrow = g->type == GRAFT_I64X2 ? GRAFT_I32X4 : g->type, wide = vector_wider(narrow);
    ir_op extend = (ir_op)(IR_SEXT + below(g, 4));
    if (narrow == GRAFT_I32X4 && below(g, 4) == 0)
        return ir_convert(g->b, below(g, 2) ? IR_SINT_TO_FLOAT : IR_UINT_TO_FLOAT, GRAFT_F64X2,
                          latest(g, narrow));
    ir_ref extended = ir_convert(g->b, extend, wide, latest(g, narrow));
    switch (below(g, 4)) {
    case 0: return extended;
    case 1: return wide == GRAFT_I64X2 ? extended : ir_convert(g->b, extend, vector_wider(wide), extended);
    case 2: return ir_op2(g->b, IR_MUL, extended, any(g, wide));
    default: return ir_op2(g->b, IR_MUL, extended, ir_convert(g->b, extend, wide, any(g, narrow)));
    }
}

static ir_ref choose(generator *g)
{
    bool on_floats = g->type >= GRAFT_I32X4 && below(g, 2);
    ir_type type = on_floats ? (ir_type)(g->type + 2) : g->type;
    ir_ref x = latest(g, type), y = any(g, type);
    ir_op comparison = (ir_op)(on_floats ? IR_FEQ + below(g, 14) : IR_EQ + below(g, 10));
    ir_ref mask = below(g, 4) ? ir_op2(g->b, comparison, x, y) : ir_integer(g->b, GRAFT_I64X2, UINT32_MAX);
    mask = as(g, g->type, below(g, 4) ? mask : ir_op1(g->b, IR_NOT, mask));
    if (below(g, 3) == 0)
        return mask;
    ir_ref arms[3] = {as(g, g->type, x), as(g, g->type, y), any(g, g->type)};
    unsigned first = below(g, 2);
    return ir_op3(g->b, IR_BIT_SELECT, mask, arms[first], arms[below(g, 4) ? !first : 2]);
}

static ir_ref compute(generator *g)
{
    static const ir_op ops[] = {IR_ADD, IR_MUL, IR_AND, IR_AND, IR_OR, IR_XOR, IR_UMIN, IR_USUB_SAT};
    ir_ref x = latest(g, g->type), y = any(g, g->type);
    switch (below(g, 6)) {
    case 0: return ir_op1(g->b, IR_NOT, x);
    case 1: return ir_op2k(g->b, IR_SAR, x, ir_lane_bits(g->type) - 1);
    case 2:
        return ir_op2(g->b, IR_SWIZZLE, as(g, GRAFT_I8X16, y),
                      below(g, 2) ? random_mask(g, 24) : as(g, GRAFT_I8X16, x));
    default: return ir_op2(g->b, ops[below(g, sizeof ops / sizeof *ops)], x, y);
    }
}

static ir_ref rotate(generator *g)
{
    unsigned width = ir_lane_bits(g->type), up = 4 * below(g, width / 4);
    ir_ref x = latest(g, g->type), left = ir_op2k(g->b, IR_SHL, x, up);
    return ir_op2(g->b, IR_OR, left, ir_op2k(g->b, IR_SHR, x, width - up + (below(g, 8) ? 0 : 8)));
}

/* 64-bit products of values that do, or just do not, fit 32 bits. */
static ir_ref multiply_longs(generator *g)
{
    ir_ref factors[2] = {latest(g, GRAFT_I64X2), any(g, GRAFT_I64X2)};
    for (unsigned i = 0; i < 2; i++) {
        unsigned bits = 31 + below(g, 3), style = below(g, 3);
        if (style)
            factors[i] = ir_op2k(g->b, style == 1 ? IR_SHR : IR_AND, factors[i],
                                 style == 1 ? bits : ((int64_t)1 << bits) - 1);
    }
    return ir_op2(g->b, IR_MUL, factors[0], factors[1]);
}

static ir_ref build_expression(ir_builder *b, const ir_ref operands[3], const void *user)
{
    static ir_ref (*const steps[])(generator * g) = {shuffle, shuffle, move_lane, widen,
                                                     choose,  compute, rotate,    multiply_longs};
    const expression *e = user;
    generator g = {
        b, e->seed, {operands[0], operands[1], operands[2]}, 3, ir_type_of(ir_building(b), operands[0])};
    for (unsigned i = 0; i < e->steps; i++) {
        if (below(&g, 4) == 0)
            g.type = (ir_type)(GRAFT_I8X16 + below(&g, 4));
        ir_ref value = steps[below(&g, sizeof steps / sizeof *steps)](&g);
        g.values[g.count++] = value;
    }
    ir_ref result = latest(&g, g.type);
    return below(&g, 8) ? result : ir_op1(b, (ir_op)(IR_ANY_TRUE + below(&g, 3)), result);
}

void test_expressions(unsigned effort)
{
    for (unsigned i = 0; i < 100 + 1900 * effort; i++) {
        expression e = {harness_random(), 2 + harness_below(MOST_STEPS - 1)};
        ir_type type = (ir_type)(GRAFT_I8X16 + harness_below(4));
        harness_test(&(subject){{type, type, type}, build_expression, .user = &e}, 8);
    }
}
