/* Arithmetic, bitwise operations and comparisons. */
#include "hosts/lua/translate/arithmetic.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/metamethods.h"
#include "hosts/lua/translate/values.h"
#include <float.h>
#include <math.h>

enum { INTEGER_BITS = 64, MOST_OPERAND_TYPES = 3, LEAST_SIGHTINGS = 3 };

static bool is_number_type(value_type type)
{
    return type == TYPE_INTEGER || type == TYPE_FLOAT;
}

static bool may_be_number(value_type type)
{
    return type == TYPE_ANY || is_number_type(type);
}

static graft_value is_number_value(const translator *t, graft_slot value)
{
    return op2k(t, GRAFT_EQ, op2k(t, GRAFT_AND, tag_of(t, value), TAG_TYPE_BITS), LUA_TNUMBER);
}

graft_value to_float(const translator *t, graft_slot number)
{
    if (number.type == TYPE_FLOAT)
        return number.payload;
    graft_value converted = convert(t, GRAFT_SINT_TO_FLOAT, GRAFT_F64, number.payload);
    if (number.type == TYPE_INTEGER)
        return converted;
    return pick(t, is_of_type(t, number, TYPE_INTEGER), converted,
                assume_type(t, number, TYPE_FLOAT).payload);
}

graft_value to_integer(const translator *t, graft_slot number)
{
    if (number.type == TYPE_INTEGER)
        return number.payload;
    graft_slot whole = typed(TYPE_INTEGER, convert(t, GRAFT_FLOAT_TO_SINT, GRAFT_I64, number.payload));
    require(t, op2(t, GRAFT_FEQ, to_float(t, whole), number.payload),
            "a float has no integer representation");
    return whole.payload;
}

/* A negative count shifts the other way, and one of 64 or more leaves nothing. */
static graft_value shift(const translator *t, graft_op op, graft_value bits, graft_value count)
{
    int64_t constant;
    graft_value is_usual = op2k(t, GRAFT_ULT, count, INTEGER_BITS);
    if (t->failures == 0 && !is_constant(t, count, &constant)) {
        require(t, is_usual, "a shift is negative, or by 64 or more");
        return op2(t, op, bits, count);
    }
    graft_value back = op1(t, GRAFT_NEG, count);
    graft_value reversed = op2(t, op == GRAFT_SHL ? GRAFT_SHR : GRAFT_SHL, bits, back);
    return pick(t, is_usual, op2(t, op, bits, count),
                pick(t, op2k(t, GRAFT_ULT, back, INTEGER_BITS), reversed, i64(t, 0)));
}

/* A divisor is often a variable that never changes, and dividing by a constant is several times quicker. */
static graft_value guess_divisor(const translator *t, graft_value divisor)
{
    graft_fact facts[GRAFT_FACTS];
    int64_t constant;
    if (t->failures > 0 || graft->is_thrifty(t->builder) || is_constant(t, divisor, &constant) ||
        read_facts(t, CHANNEL_DIVISOR, facts) != 1 || facts->count < LEAST_SIGHTINGS ||
        (int64_t)facts->value < 1)
        return divisor;
    require(t, op2k(t, GRAFT_EQ, divisor, (int64_t)facts->value), "a divisor has changed");
    return i64(t, (int64_t)facts->value);
}

static graft_value integer_result(const translator *t, int operation, graft_value a, graft_value b)
{
    static const graft_op ops[] = {
        [LUA_OPADD] = GRAFT_ADD,       [LUA_OPSUB] = GRAFT_SUB,        [LUA_OPMUL] = GRAFT_MUL,
        [LUA_OPMOD] = GRAFT_FLOOR_MOD, [LUA_OPIDIV] = GRAFT_FLOOR_DIV, [LUA_OPBAND] = GRAFT_AND,
        [LUA_OPBOR] = GRAFT_OR,        [LUA_OPBXOR] = GRAFT_XOR,       [LUA_OPSHL] = GRAFT_SHL,
        [LUA_OPSHR] = GRAFT_SHR,       [LUA_OPUNM] = GRAFT_NEG,        [LUA_OPBNOT] = GRAFT_NOT,
    };
    if (operation == LUA_OPSHL || operation == LUA_OPSHR)
        return shift(t, ops[operation], a, b);
    if (operation == LUA_OPMOD || operation == LUA_OPIDIV) {
        b = guess_divisor(t, b);
        require_or_run_slowly(t, op2k(t, GRAFT_UGT, op2k(t, GRAFT_ADD, b, 1), 1), t->failures > 0,
                              "a divisor is 0 or -1");
    }
    return operation >= LUA_OPUNM ? op1(t, ops[operation], a) : op2(t, ops[operation], a, b);
}

static bool is_constant_two(const translator *t, graft_value number)
{
    return SQUARES_BY_MULTIPLYING && number == f64(t, 2);
}

static graft_value float_bits(const translator *t, graft_value number)
{
    return convert(t, GRAFT_BITCAST, GRAFT_I64, number);
}

/* a - floor(a / b) * b is exact where the product is: below 2^52, or for a power of two. A quotient that was
 * rounded up to a whole number shows as a negative result. Compared by its bits, -0 is large. */
graft_value remainder_of(const translator *t, graft_value a, graft_value b, const graft_helper_row *others)
{
    if (graft->is_thrifty(t->builder))
        return GRAFT_CALL(t, others, a, b);
    graft_value large = f64(t, 0x1p52);
    graft_value is_whole =
        op2(t, GRAFT_AND, op2(t, GRAFT_FEQ, op1(t, GRAFT_FFLOOR, b), b),
            op2(t, GRAFT_AND, op2(t, GRAFT_FGE, b, f64(t, 1)), op2(t, GRAFT_FLE, b, large)));
    graft_value is_power =
        op2k(t, GRAFT_EQ, op2k(t, GRAFT_SHL, float_bits(t, b), 64 - (DBL_MANT_DIG - 1)), 0);
    graft_value limit = pick(
        t, is_whole, pick(t, is_power, float_bits(t, f64(t, INFINITY)), float_bits(t, large)), i64(t, 0));
    junction arms = {0};
    graft_block slowly = when(t, op2(t, GRAFT_ULT, float_bits(t, a), limit), 950);
    graft_value whole_part = op2(t, GRAFT_FMUL, op1(t, GRAFT_FFLOOR, op2(t, GRAFT_FDIV, a, b)), b);
    graft_value rest = op2(t, GRAFT_FSUB, a, whole_part);
    join_if(t, &arms, op2(t, GRAFT_FGE, rest, f64(t, 0)), rest, GRAFT_LIKELY);
    end_when(t, slowly);
    return join_last(t, &arms, GRAFT_CALL(t, others, a, b));
}

static graft_value float_result(const translator *t, int operation, graft_value a, graft_value b)
{
    if (t->instruction.adds_negation)
        return op2(t, GRAFT_FADD, a, f64(t, (double)-t->instruction.right.constant.as.integer));
    switch (operation) {
    case LUA_OPADD: return op2(t, GRAFT_FADD, a, b);
    case LUA_OPSUB: return op2(t, GRAFT_FSUB, a, b);
    case LUA_OPMUL: return op2(t, GRAFT_FMUL, a, b);
    case LUA_OPMOD: return remainder_of(t, a, b, HELPER(float_modulo));
    case LUA_OPPOW: return is_constant_two(t, b) ? op2(t, GRAFT_FMUL, a, a) : CALL(t, float_power, a, b);
    case LUA_OPDIV: return op2(t, GRAFT_FDIV, a, b);
    case LUA_OPIDIV: return op1(t, GRAFT_FFLOOR, op2(t, GRAFT_FDIV, a, b));
    default: return op1(t, GRAFT_FNEG, a);
    }
}

static bool is_bitwise(int operation)
{
    return (operation >= LUA_OPBAND && operation <= LUA_OPSHR) || operation == LUA_OPBNOT;
}

static void finish_numbers(const translator *t, int operation, graft_slot left, graft_slot right)
{
    bool stays_whole = left.type == TYPE_INTEGER && right.type == TYPE_INTEGER && operation != LUA_OPDIV &&
                       operation != LUA_OPPOW;
    if (stays_whole || is_bitwise(operation)) {
        graft_value a = to_integer(t, left), b = to_integer(t, right);
        finish_with(t, typed(TYPE_INTEGER, integer_result(t, operation, a, b)));
    } else {
        graft_value a = to_float(t, left), b = to_float(t, right);
        finish_with(t, typed(TYPE_FLOAT, float_result(t, operation, a, b)));
    }
}

static graft_value both_of_type(const translator *t, graft_slot left, graft_slot right, value_type type)
{
    return op2(t, GRAFT_AND, is_of_type(t, left, type), is_of_type(t, right, type));
}

static void translate_mixed_arithmetic(const translator *t, int operation, graft_slot left, graft_slot right)
{
    graft_path *other = graft->split(t->builder, both_of_type(t, left, right, TYPE_INTEGER), GRAFT_EVEN);
    finish_numbers(t, operation, assume_type(t, left, TYPE_INTEGER), assume_type(t, right, TYPE_INTEGER));
    graft->resume(t->builder, other);
    if (is_bitwise(operation)) {
        translate_slowly(t);
        return;
    }
    require_or_run_slowly(t, op2(t, GRAFT_AND, is_number_value(t, left), is_number_value(t, right)),
                          recorded_routes(t) & ROUTE_HANDLER, "an operand was a number, now something else");
    finish_numbers(t, operation, typed(TYPE_FLOAT, to_float(t, left)), typed(TYPE_FLOAT, to_float(t, right)));
}

void translate_operator_handler(const translator *t, vm_event event, graft_slot left, graft_slot right)
{
    bool skips_left = is_number_type(left.type) && !t->owner->global->type_metatables[LUA_TNUMBER];
    if (skips_left && has_plain_handlers(t))
        require(t,
                negation(t, GRAFT_LOAD(t, global_state(t), vm_global, type_metatables[LUA_TNUMBER],
                                       ALIAS_METATABLE)),
                "numbers have a metatable");
    if (!translate_handler_call(t, skips_left ? right : left, event, (graft_slot[]){left, right}, 2))
        translate_slowly(t);
}

/* Whether the operand's type is unknown, and it was both kinds of number and nothing else. */
static bool is_either_number(const translator *t, const operand *source, int position)
{
    graft_fact facts[GRAFT_FACTS];
    return source->place == IN_REGISTER && t->failures == 0 &&
           graft->slot_type(t->builder, slot_of(t, source->index)) == TYPE_ANY &&
           read_facts(t, CHANNEL_OPERAND + position, facts) == 2 &&
           is_number_type((value_type)facts[0].value) && is_number_type((value_type)facts[1].value);
}

/* Where it makes no difference which kind of number the operand is, the kinds need no paths of their own. */
static graft_slot read_for_float(const translator *t, const operand *source, int position, bool is_for_float)
{
    if (!is_for_float || !is_either_number(t, source, position))
        return read_operand(t, source, position, MOST_OPERAND_TYPES);
    graft_slot number = read_register(t, source->index);
    junction arms = {0};
    join_if(t, &arms, is_of_type(t, number, TYPE_FLOAT), assume_type(t, number, TYPE_FLOAT).payload,
            USUAL_ODDS);
    require(t, is_of_type(t, number, TYPE_INTEGER), "an operand was a number, now something else");
    return typed(TYPE_FLOAT, join_last(t, &arms, to_float(t, assume_type(t, number, TYPE_INTEGER))));
}

void translate_arithmetic(const translator *t)
{
    const instruction *sum = &t->instruction;
    const operand *sources[] = {&sum->left, &sum->right};
    graft_slot operands[2];
    bool is_plain = !is_bitwise(sum->operation) && !(recorded_routes(t) & ROUTE_HANDLER);
    bool divides = sum->operation == LUA_OPDIV || sum->operation == LUA_OPPOW;
    int first = is_either_number(t, &sum->left, 0), second = !first;
    operands[first] = read_for_float(t, sources[first], first, is_plain && divides);
    operands[second] = read_for_float(t, sources[second], second,
                                      is_plain && (divides || operands[first].type == TYPE_FLOAT));
    if (is_number_type(operands[0].type) && is_number_type(operands[1].type)) {
        finish_numbers(t, sum->operation, operands[0], operands[1]);
    } else if (may_be_number(operands[0].type) && may_be_number(operands[1].type)) {
        translate_mixed_arithmetic(t, sum->operation, operands[0], operands[1]);
    } else {
        translate_operator_handler(t, EVENT_ADD + sum->operation, operands[0], operands[1]);
    }
}

/* Converting an integer of up to 53 bits is exact. */
static graft_value compare_with_float(const translator *t, int operation, graft_slot left, graft_slot right)
{
    static const graft_op float_ops[] = {GRAFT_FEQ, GRAFT_FLT, GRAFT_FLE};
    bool is_left_whole = left.type == TYPE_INTEGER;
    if (left.type != right.type) {
        int64_t constant, exact_limit = (int64_t)1 << 53;
        graft_value whole = is_left_whole ? left.payload : right.payload;
        bool is_known = is_constant(t, whole, &constant);
        if (is_known ? constant > exact_limit || constant < -exact_limit : t->failures > 0) {
            graft_value order = CALL(t, compare_mixed, whole, is_left_whole ? right.payload : left.payload);
            graft_value is_equal = negation(t, order),
                        is_less = op2k(t, GRAFT_EQ, order, is_left_whole ? -1 : 1);
            return operation == LUA_OPEQ   ? is_equal
                   : operation == LUA_OPLT ? is_less
                                           : op2(t, GRAFT_OR, is_equal, is_less);
        }
        require(t, op2k(t, GRAFT_ULE, op2k(t, GRAFT_ADD, whole, exact_limit), 2 * exact_limit),
                "a float is compared with a huge integer");
    }
    graft_value a = to_float(t, left), b = to_float(t, right);
    return op2(t, float_ops[operation], a, b);
}

graft_value compare_numbers(const translator *t, int operation, graft_slot left, graft_slot right)
{
    static const graft_op integer_ops[] = {GRAFT_EQ, GRAFT_SLT, GRAFT_SLE};
    if (left.type == TYPE_INTEGER && right.type == TYPE_INTEGER)
        return op2(t, integer_ops[operation], left.payload, right.payload);
    return compare_with_float(t, operation, left, right);
}

/* Whether values of the type are equal just when their tags and payloads are. */
static bool is_equal_by_identity(value_type type)
{
    return type != TYPE_ANY && !is_number_type(type) && type != TYPE_STRING && type != TYPE_TABLE &&
           type != TYPE_USERDATA;
}

static graft_value are_identical(const translator *t, graft_slot left, graft_slot right)
{
    graft_value have_one_tag = op2(t, GRAFT_EQ, tag_of(t, left), tag_of(t, right));
    if (value_types[left.type].payload_type == GRAFT_VOID)
        return have_one_tag;
    if (left.type == TYPE_BOOLEAN)
        return op2(t, GRAFT_AND, have_one_tag,
                   op2(t, GRAFT_EQ, is_truthy(t, left), is_truthy(t, assume_type(t, right, TYPE_BOOLEAN))));
    if (is_string_type(left.type) && is_string_type(right.type))
        return op2(t, GRAFT_EQ, left.payload, right.payload);
    return op2(t, GRAFT_AND, have_one_tag,
               op2(t, GRAFT_EQ, left.payload, assume_type(t, right, left.type).payload));
}

/* `left` is equal by identity, but for a long string that is as short as it. */
static graft_value is_same_as(const translator *t, graft_slot left, graft_slot right)
{
    if (!LONG_STRINGS_ARE_INDIRECT || left.type != TYPE_SHORT_STRING ||
        (right.type != TYPE_ANY && right.type != TYPE_STRING))
        return are_identical(t, left, right);
    junction arms = {0};
    join_if(t, &arms, op2k(t, GRAFT_NE, right.tag, TAG_LONG_STRING), are_identical(t, left, right),
            GRAFT_LIKELY);
    return join_last(t, &arms,
                     CALL(t, strings_equal, left.payload, assume_type(t, right, TYPE_STRING).payload));
}

static bool have_different_types(value_type a, value_type b)
{
    return a != TYPE_ANY && b != TYPE_ANY && (value_types[a].tag ^ value_types[b].tag) & TAG_TYPE_BITS;
}

static graft_value are_equal(const translator *t, graft_slot left, graft_slot right)
{
    unsigned routes = recorded_routes(t);
    if (have_different_types(left.type, right.type))
        return i32(t, false);
    if (is_equal_by_identity(left.type) || is_equal_by_identity(right.type))
        return is_equal_by_identity(left.type) ? is_same_as(t, left, right) : is_same_as(t, right, left);
    if (left.type == TYPE_TABLE && right.type == TYPE_TABLE && !(routes & ROUTE_HANDLER)) {
        require(t, lacks_handler(t, left.payload, EVENT_EQ, routes), "a table may have __eq");
        require(t, lacks_handler(t, right.payload, EVENT_EQ, routes), "a table may have __eq");
        return op2(t, GRAFT_EQ, left.payload, right.payload);
    }
    junction arms = {0};
    if (right.type == TYPE_INTEGER) {
        graft_value is_same = op2(t, GRAFT_AND, is_of_type(t, left, TYPE_INTEGER),
                                  op2(t, GRAFT_EQ, bits_of(t, left), right.payload));
        join_if(t, &arms, negation(t, is_of_type(t, left, TYPE_FLOAT)), is_same, GRAFT_LIKELY);
    } else if (left.type != TYPE_FLOAT && right.type != TYPE_FLOAT) {
        graft_value is_same = are_identical(
            t, typed(TYPE_SHORT_STRING, assume_type(t, left, TYPE_SHORT_STRING).payload), right);
        graft_value is_short = is_of_type(t, left, TYPE_SHORT_STRING);
        if (LONG_STRINGS_ARE_INDIRECT)
            is_short = op2(t, GRAFT_AND, is_short, op2k(t, GRAFT_NE, tag_of(t, right), TAG_LONG_STRING));
        join_if(t, &arms, is_short, is_same, GRAFT_EVEN);
    }
    graft_value outcome = CALL(t, quick_equal, global_state(t), tag_of(t, left), bits_of(t, left),
                               tag_of(t, right), bits_of(t, right));
    outcome = join_last(t, &arms, outcome);
    require_or_run_slowly(t, op2k(t, GRAFT_NE, outcome, DECLINED), routes & ROUTE_HANDLER,
                          "a value has __eq");
    return outcome;
}

/* One arm for each pair of numeric types that the operands may have. */
static void translate_mixed_order(const translator *t, int operation, graft_slot left, graft_slot right)
{
    for (value_type a = TYPE_INTEGER; a <= TYPE_FLOAT; a++) {
        for (value_type b = TYPE_INTEGER; b <= TYPE_FLOAT; b++) {
            if ((left.type != TYPE_ANY && left.type != a) || (right.type != TYPE_ANY && right.type != b))
                continue;
            graft_value fits = op2(t, GRAFT_AND, is_of_type(t, left, a), is_of_type(t, right, b));
            graft_path *other = graft->split(t->builder, fits, GRAFT_EVEN);
            finish_test(t, compare_numbers(t, operation, assume_type(t, left, a), assume_type(t, right, b)));
            graft->resume(t->builder, other);
        }
    }
    translate_operator_handler(t, operation == LUA_OPLT ? EVENT_LT : EVENT_LE, left, right);
}

static void translate_table_equality(const translator *t, graft_slot left, graft_slot right)
{
    graft_path *distinct = graft->split(t->builder, op2(t, GRAFT_EQ, left.payload, right.payload), 200);
    finish_test(t, i32(t, true));
    graft->resume(t->builder, distinct);
    translate_operator_handler(t, EVENT_EQ, left, right);
}

void translate_comparison(const translator *t)
{
    const instruction *test = &t->instruction;
    bool needs_types = !is_plain_test(test) || is_number(&test->right.constant);
    graft_slot left = needs_types ? read_operand(t, &test->left, 0, 2) : read_register(t, test->left.index);
    graft_slot right = read_operand(t, &test->right, 1, 2);
    if (is_number_type(left.type) && is_number_type(right.type))
        finish_test(t, compare_numbers(t, test->operation, left, right));
    else if (test->operation == LUA_OPEQ && left.type == TYPE_TABLE && right.type == TYPE_TABLE &&
             has_plain_handlers(t))
        translate_table_equality(t, left, right);
    else if (test->operation == LUA_OPEQ)
        finish_test(t, are_equal(t, left, right));
    else if (is_string_type(left.type) && is_string_type(right.type))
        finish_test(t, op2k(t, test->operation == LUA_OPLT ? GRAFT_SLT : GRAFT_SLE,
                            CALL(t, compare_strings, left.payload, right.payload), 0));
    else
        translate_mixed_order(t, test->operation, left, right);
}
