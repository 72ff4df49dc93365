/* Range analysis, done while building.
 * Each integer gets a signed interval when it is made, from those of its operands. A guard or branch narrows
 * the intervals of what it compares, for the code that it dominates, and enters its outcome in the value
 * table. One forward pass is enough for masks, remainders, tags and loop counters tested against a limit;
 * only opt/induction.c infers anything round a back edge. */
#include "core/builder/range.h"

enum { MAX_BOUNDS_SEARCHED = 8 };

static int64_t least(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static int64_t greatest(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

ir_range range_narrowed(const ir_builder *b, ir_ref value)
{
    const builder_value *known = &b->values.items[value];
    uint32_t index = known->bounds;
    for (int searched = 0; index && searched < MAX_BOUNDS_SEARCHED; searched++) {
        const builder_bounds *bounds = &b->bounds.items[index];
        if (builder_dominates(b, bounds->block))
            return bounds->range;
        index = bounds->earlier;
    }
    return known->range;
}

static bool fits(ir_range range, ir_type type)
{
    return range.low >= ir_signed_min(type) && range.high <= ir_signed_max(type);
}

static bool multiply(ir_range x, ir_range y, ir_range *product)
{
    const int64_t corners[4][2] = {{x.low, y.low}, {x.low, y.high}, {x.high, y.low}, {x.high, y.high}};
    *product = (ir_range){INT64_MAX, INT64_MIN};
    for (int i = 0; i < 4; i++) {
        int64_t corner;
        if (__builtin_mul_overflow(corners[i][0], corners[i][1], &corner))
            return false;
        *product = range_union(*product, (ir_range){corner, corner});
    }
    return true;
}

static bool compute_exactly(ir_op op, ir_type type, ir_range x, ir_range y, ir_range *result)
{
    bool overflows;
    if (op == IR_ADD)
        overflows = __builtin_add_overflow(x.low, y.low, &result->low) ||
                    __builtin_add_overflow(x.high, y.high, &result->high);
    else if (op == IR_SUB)
        overflows = __builtin_sub_overflow(x.low, y.high, &result->low) ||
                    __builtin_sub_overflow(x.high, y.low, &result->high);
    else
        overflows = !multiply(x, y, result);
    return !overflows && fits(*result, type);
}

bool range_is_exact(const ir_builder *b, ir_op op, ir_ref x, ir_ref y, ir_range *result)
{
    return compute_exactly(op, ir_type_of(b->function, x), range_of(b, x), range_of(b, y), result);
}

static int decide_less(ir_range x, ir_range y)
{
    return x.high < y.low ? 1 : x.low >= y.high ? 0 : -1;
}

/* The same values, arranged so that signed order is their unsigned order. */
static ir_range in_unsigned_order(ir_range range)
{
    if (range.low < 0 && range.high >= 0)
        return (ir_range){INT64_MIN, INT64_MAX};
    return (ir_range){range.low ^ INT64_MIN, range.high ^ INT64_MIN};
}

static int negate(int truth)
{
    return truth < 0 ? truth : !truth;
}

static int decide(unsigned op, ir_range x, ir_range y)
{
    switch (op) {
    case IR_EQ: return x.high < y.low || y.high < x.low ? 0 : x.low == y.high && x.high == y.low ? 1 : -1;
    case IR_SLT: return decide_less(x, y);
    case IR_SLE: return negate(decide_less(y, x));
    case IR_ULT: return decide_less(in_unsigned_order(x), in_unsigned_order(y));
    case IR_ULE: return negate(decide_less(in_unsigned_order(y), in_unsigned_order(x)));
    default: return negate(decide(ir_negated(op), x, y));
    }
}

static bool compares_integers(unsigned op)
{
    return op >= IR_EQ && op <= IR_UGT;
}

static int recalled_truth(ir_builder *b, unsigned op, ir_ref x, ir_ref y)
{
    ir_ref known = builder_recall(b, (ir_instruction){op, GRAFT_I32, 0, x, y, 0});
    return ir_is_constant(b->function, known) ? ir_constant_value(b->function, known) != 0 : -1;
}

static int decide_comparison(ir_builder *b, unsigned op, ir_ref x, ir_ref y)
{
    ir_range left = range_of(b, x), right = range_of(b, y);
    int truth = decide(op, left, right);
    /* Between values that are not negative, a signed test settles the unsigned one. */
    if (truth < 0 && op >= IR_ULT && left.low >= 0 && right.low >= 0 && right.low != right.high)
        truth = recalled_truth(b, op - (IR_ULT - IR_SLT), x, y);
    return truth;
}

/* All ones, up to the highest bit of a value that is not negative. */
static int64_t covering_mask(int64_t value)
{
    return value ? (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)value)) : 0;
}

static ir_range range_of_shift(unsigned op, ir_type type, ir_range x, ir_range count)
{
    ir_range result = range_of_type(type);
    if (count.low != count.high)
        return op == IR_SAR || (op == IR_SHR && x.low >= 0) ? range_union(x, (ir_range){0, 0}) : result;
    unsigned places = (unsigned)count.low & (ir_lane_bits(type) - 1);
    if (op == IR_SHL) {
        ir_range factor = {(int64_t)((uint64_t)1 << places), (int64_t)((uint64_t)1 << places)};
        return places < 63 && compute_exactly(IR_MUL, type, x, factor, &result) ? result
                                                                                : range_of_type(type);
    }
    if (op == IR_SAR || x.low >= 0 || !places)
        return (ir_range){x.low >> places, x.high >> places};
    return (ir_range){0, (int64_t)(ir_lane_mask(type) >> places)};
}

static ir_range range_of_division(unsigned op, ir_type type, ir_range x, ir_range y)
{
    if (y.low <= 0)
        return range_of_type(type);
    bool is_unsigned = op == IR_UDIV || op == IR_UREM;
    if (op == IR_SDIV || op == IR_UDIV || op == IR_FLOOR_DIV) {
        if (x.low >= 0)
            return (ir_range){x.low / y.high, x.high / y.low};
        return is_unsigned ? range_of_type(type) : (ir_range){x.low, greatest(x.high, 0) / y.low};
    }
    if (x.low >= 0)
        return (ir_range){0, least(x.high, y.high - 1)};
    return (ir_range){op == IR_SREM ? 1 - y.high : 0, y.high - 1};
}

/* The sum of a checked addition did not wrap, so each end that cannot overflow still bounds it. */
static ir_range range_of_checked_sum(ir_type type, ir_range x, ir_range y)
{
    ir_range result = range_of_type(type), end;
    if (compute_exactly(IR_ADD, type, (ir_range){x.low, x.low}, (ir_range){y.low, y.low}, &end))
        result.low = end.low;
    if (compute_exactly(IR_ADD, type, (ir_range){x.high, x.high}, (ir_range){y.high, y.high}, &end))
        result.high = end.high;
    return result;
}

ir_range range_of_result(ir_builder *b, const ir_instruction *instruction)
{
    ir_type type = instruction->type, operand_type = ir_type_of(b->function, instruction->a);
    unsigned op = instruction->op;
    ir_range any = range_of_type(type), result;
    if (op >= IR_VARIABLE)
        return any;
    if (ir_ops[op].form == IR_FORM_COMPARE) {
        int truth = compares_integers(op) ? decide_comparison(b, op, instruction->a, instruction->b) : -1;
        return (ir_range){truth == 1, truth != 0};
    }
    if (!ir_is_integer(operand_type))
        return op == IR_ANY_TRUE || op == IR_ALL_TRUE ? (ir_range){0, 1} : any;
    ir_range x = range_of(b, instruction->a), y = range_of(b, instruction->b);
    switch (op) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL: return compute_exactly(op, type, x, y, &result) ? result : any;
    case IR_NEG: return compute_exactly(IR_SUB, type, (ir_range){0, 0}, x, &result) ? result : any;
    case IR_NOT: return (ir_range){~x.high, ~x.low};
    case IR_ABS: return x.low > any.low ? (ir_range){0, greatest(-x.low, x.high)} : any;
    case IR_ADD_CHECKED: return range_of_checked_sum(type, x, y);
    case IR_MUL_CHECKED: return x.low >= 0 && y.low >= 0 ? (ir_range){0, any.high} : any;
    case IR_SDIV:
    case IR_UDIV:
    case IR_SREM:
    case IR_UREM:
    case IR_FLOOR_DIV:
    case IR_FLOOR_MOD: return range_of_division(op, type, x, y);
    case IR_SMIN: return (ir_range){least(x.low, y.low), least(x.high, y.high)};
    case IR_SMAX: return (ir_range){greatest(x.low, y.low), greatest(x.high, y.high)};
    case IR_AND:
    case IR_UMIN:
        if (x.low < 0 && y.low < 0)
            return any;
        return (ir_range){0, least(x.low < 0 ? any.high : x.high, y.low < 0 ? any.high : y.high)};
    case IR_OR:
    case IR_XOR: return x.low >= 0 && y.low >= 0 ? (ir_range){0, covering_mask(x.high | y.high)} : any;
    case IR_SHL:
    case IR_SHR:
    case IR_SAR: return range_of_shift(op, type, x, y);
    case IR_CLZ:
    case IR_CTZ:
    case IR_POPCOUNT: return (ir_range){0, ir_lane_bits(type)};
    case IR_SELECT: return range_union(y, range_of(b, instruction->c));
    case IR_SEXT: return x;
    case IR_ZEXT: return x.low >= 0 ? x : (ir_range){0, (int64_t)ir_lane_mask(operand_type)};
    case IR_TRUNC: return fits(x, type) ? x : any;
    default: return any;
    }
}

void range_narrow(ir_builder *b, ir_ref value, ir_range range)
{
    ir_range before = range_of(b, value);
    range = (ir_range){greatest(range.low, before.low), least(range.high, before.high)};
    /* An empty range means that this code is never reached, which is of no use. */
    if (range.low > range.high || (range.low == before.low && range.high == before.high))
        return;
    b->undecided = 0;
    ARENA_PUSH(b->scratch, b->bounds, ((builder_bounds){range, b->current, b->values.items[value].bounds}));
    b->values.items[value].bounds = b->bounds.count - 1;

    /* Pass it back through steps that can be undone. */
    ir_instruction made = *ir_at(b->function, value);
    ir_range source;
    if (made.op == IR_SEXT)
        range_narrow(b, made.a, range);
    else if (made.op == IR_ZEXT && fits(range, ir_type_of(b->function, made.a)) && range.low >= 0)
        range_narrow(b, made.a, range);
    else if (made.op == IR_ADD && ir_is_constant(b->function, made.b) &&
             ir_at(b->function, made.a)->op != IR_ADD &&
             compute_exactly(IR_SUB, made.type, range, range_of(b, made.b), &source))
        range_narrow(b, made.a, source);
}

/* Narrows x, given that `x op y` holds. */
static void narrow_left(ir_builder *b, unsigned op, ir_ref value, ir_range y)
{
    ir_range x = range_of(b, value);
    switch (op) {
    case IR_EQ: x = y; break;
    case IR_NE:
        if (y.low == y.high && x.low < x.high)
            x = (ir_range){x.low + (x.low == y.low), x.high - (x.high == y.low)};
        break;
    case IR_SLT: x.high = y.high - (y.high > INT64_MIN); break;
    case IR_SLE: x.high = y.high; break;
    case IR_SGT: x.low = y.low + (y.low < INT64_MAX); break;
    case IR_SGE: x.low = y.low; break;
    case IR_ULT:
    case IR_ULE:
        if (y.low >= 0)
            x = (ir_range){0, y.high - (op == IR_ULT)};
        break;
    default:
        if (x.low >= 0 && y.low >= 0)
            x.low = y.low + (op == IR_UGT && y.low < INT64_MAX);
    }
    range_narrow(b, value, x);
}

static double float_constant(const ir_function *function, ir_ref constant)
{
    graft_bits bits = ir_constant_bits(function, constant);
    return ir_type_of(function, constant) == GRAFT_F32 ? bits.f32 : bits.f64;
}

/* The table's key for a constant that a float's magnitude is below. C compilers test that before a
 * conversion. */
static ir_instruction magnitude_key(ir_ref value)
{
    return (ir_instruction){IR_FABS, GRAFT_VOID, 0, value, 0, 0};
}

static bool holds_by_magnitude(ir_builder *b, const ir_instruction *test)
{
    ir_ref bound = builder_recall(b, magnitude_key(test->a));
    if (!bound || !ir_is_constant(b->function, test->b))
        return bound && test->op == IR_FORDERED && test->a == test->b;
    double magnitude = float_constant(b->function, bound), limit = float_constant(b->function, test->b);
    return test->op == IR_FLT || test->op == IR_FLE
               ? limit >= magnitude
               : (test->op == IR_FGT || test->op == IR_FGE) && limit <= -magnitude;
}

static int find_truth(ir_builder *b, ir_ref condition)
{
    ir_range range = range_of(b, condition);
    int truth = range.low > 0 || range.high < 0 ? 1 : range.low == range.high ? 0 : -1;
    const ir_instruction *test = ir_at(b->function, condition);
    if (truth >= 0 || !(b->flags & IR_BUILD_RANGES))
        return truth;
    if (!ir_is_comparison(test->op))
        return recalled_truth(b, IR_NE, condition, ir_integer(b, GRAFT_I32, 0));
    if (compares_integers(test->op))
        truth = decide_comparison(b, test->op, test->a, test->b);
    else if (holds_by_magnitude(b, test))
        return 1;
    return truth >= 0 ? truth : recalled_truth(b, test->op, test->a, test->b);
}

int range_truth(ir_builder *b, ir_ref condition)
{
    int truth = condition == b->undecided ? -1 : find_truth(b, condition);
    if (truth < 0)
        b->undecided = condition;
    return truth;
}

void range_learn(ir_builder *b, ir_ref condition, bool outcome)
{
    b->undecided = 0;
    if (!(b->flags & IR_BUILD_RANGES))
        return;
    ir_instruction test = *ir_at(b->function, condition);
    if (test.op == IR_AND && outcome && ir_is_comparison(ir_at(b->function, test.a)->op) &&
        ir_is_comparison(ir_at(b->function, test.b)->op)) {
        range_learn(b, test.a, true);
        range_learn(b, test.b, true);
    }
    if (!ir_is_comparison(test.op))
        test = (ir_instruction){IR_NE, GRAFT_I32, 0, condition, ir_integer(b, GRAFT_I32, 0), 0};
    unsigned op = outcome ? test.op : ir_negated(test.op);
    if (op == IR_FLT && ir_at(b->function, test.a)->op == IR_FABS && ir_is_constant(b->function, test.b))
        builder_remember(b, magnitude_key(ir_at(b->function, test.a)->a), test.b);
    if (compares_integers(op)) {
        narrow_left(b, op, test.a, range_of(b, test.b));
        if (!ir_is_constant(b->function, test.b))
            narrow_left(b, ir_swapped(op), test.b, range_of(b, test.a));
        if (decide(op, range_of(b, test.a), range_of(b, test.b)) == 1)
            return;
    }
    builder_remember(b, (ir_instruction){op, GRAFT_I32, 0, test.a, test.b, 0}, ir_integer(b, GRAFT_I32, 1));
    builder_remember(b, (ir_instruction){ir_negated(op), GRAFT_I32, 0, test.a, test.b, 0},
                     ir_integer(b, GRAFT_I32, 0));
}
