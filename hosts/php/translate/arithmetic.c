/* Arithmetic on integers and floats, and casts between scalars. */
#include "hosts/php/translate/arithmetic.h"

#include "hosts/php/translate/compare.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/strings.h"

#include <math.h>

#define INTEGER_BITS (8 * SIZEOF_ZEND_LONG)

bool is_number(value tested)
{
    return tested.type == TYPE_INTEGER || tested.type == TYPE_FLOAT;
}

graft_value as_float(translation *t, value number)
{
    return number.type == TYPE_FLOAT ? number.payload
                                     : convert(t, GRAFT_SINT_TO_FLOAT, GRAFT_F64, number.payload);
}

value float_to_integer(translation *t, graft_value number)
{
    graft_value truncated = convert(t, GRAFT_FLOAT_TO_SINT, GRAFT_PTR, number);
    require(t, op2k(t, GRAFT_NE, truncated, ZEND_LONG_MIN), "a float does not fit in an int");
    return scalar(t, TYPE_INTEGER, truncated);
}

value integer_if_whole(translation *t, value number)
{
    if (number.type != TYPE_FLOAT)
        return number;
    value whole = float_to_integer(t, number.payload);
    require(t, op2(t, GRAFT_FEQ, as_float(t, whole), number.payload),
            "a float that stands for an int has a fraction");
    whole.temporary = number.temporary;
    return whole;
}

static bool takes_integers(uint8_t opcode)
{
    return opcode == ZEND_MOD || opcode == ZEND_SL || opcode == ZEND_SR ||
           (opcode >= ZEND_BW_OR && opcode <= ZEND_BW_XOR);
}

value number_if_plain(translation *t, value operand, uint8_t opcode)
{
    if (operand.type != TYPE_STRING)
        return operand;
    graft_value number = CALL(t, PLAIN_INTEGER, operand.payload);
    if (decide(t, op2k(t, GRAFT_NE, number, ZEND_LONG_MIN), true, true, NULL))
        return scalar(t, TYPE_INTEGER, number);
    if (takes_integers(opcode))
        return operand;
    number = CALL(t, PLAIN_FLOAT, operand.payload);
    return decide(t, op2(t, GRAFT_FORDERED, number, number), true, true, NULL) ? scalar(t, TYPE_FLOAT, number)
                                                                               : operand;
}

value integer_or_float(translation *t, graft_value is_float, graft_value integer, graft_value real)
{
    value one = scalar(t, TYPE_INTEGER, integer), other = scalar(t, TYPE_FLOAT, real);
    return (value){.payload = pick(t, is_float, bits_of(t, other), bits_of(t, one)),
                   .tag = pick(t, is_float, other.tag, one.tag)};
}

/* The three operations whose integer result may overflow into a float. */
typedef struct operation {
    graft_op wrapping, checked, overflows, real;
} operation;

static value overflowing(translation *t, operation op, value left, value right)
{
    if (left.type == TYPE_FLOAT || right.type == TYPE_FLOAT)
        return scalar(t, TYPE_FLOAT, op2(t, op.real, as_float(t, left), as_float(t, right)));
    /* A float result means overflow only if no float went in. */
    bool saw_floats = saw_type(t, FIRST, TYPE_FLOAT) || saw_type(t, SECOND, TYPE_FLOAT) ||
                      saw_type(t, INNER + FIRST, TYPE_FLOAT) || saw_type(t, INNER + SECOND, TYPE_FLOAT);
    if (saw(t, SAW_FLOAT_RESULT) && !saw_floats)
        return integer_or_float(t, op2(t, op.overflows, left.payload, right.payload),
                                op2(t, op.wrapping, left.payload, right.payload),
                                op2(t, op.real, as_float(t, left), as_float(t, right)));
    graft_value overflow = graft->resume_point(t->builder, t->pc, "an int overflows into a float");
    return scalar(t, TYPE_INTEGER, graft->op3(t->builder, op.checked, left.payload, right.payload, overflow));
}

void require_safe_divisor(translation *t, graft_value divisor)
{
    require(t, op2k(t, GRAFT_UGT, op2k(t, GRAFT_ADD, divisor, 1), 1), "a divisor is 0 or -1");
}

static value divide(translation *t, value left, value right)
{
    if (left.type == TYPE_FLOAT || right.type == TYPE_FLOAT) {
        require(t, op2(t, GRAFT_FNE, as_float(t, right), f64(t, 0)), "a divisor is 0");
        return scalar(t, TYPE_FLOAT, op2(t, GRAFT_FDIV, as_float(t, left), as_float(t, right)));
    }
    require_safe_divisor(t, right.payload);
    graft_value quotient = op2(t, GRAFT_SDIV, left.payload, right.payload);
    graft_value is_inexact = op2(t, GRAFT_NE, op2(t, GRAFT_MUL, quotient, right.payload), left.payload);
    graft_value real = op2(t, GRAFT_FDIV, as_float(t, left), as_float(t, right));
    if (saw(t, SAW_FLOAT_RESULT) == saw(t, SAW_INTEGER_RESULT))
        return integer_or_float(t, is_inexact, quotient, real);
    require(t, saw(t, SAW_FLOAT_RESULT) ? is_inexact : negation(t, is_inexact),
            "a quotient has another type now");
    return saw(t, SAW_FLOAT_RESULT) ? scalar(t, TYPE_FLOAT, real) : scalar(t, TYPE_INTEGER, quotient);
}

static const operation multiplication = {GRAFT_MUL, GRAFT_MUL_CHECKED, GRAFT_SMUL_OVERFLOWS, GRAFT_FMUL};

static value power(translation *t, value base, value exponent)
{
    int64_t known;
    if (base.type == TYPE_INTEGER && exponent.type == TYPE_INTEGER) {
        if (is_constant(t, exponent.payload, &known) && known == 2)
            return overflowing(t, multiplication, base, base);
        graft_value result = CALL(t, INTEGER_POWER, base.payload, exponent.payload);
        require(t, op2k(t, GRAFT_NE, result, ZEND_LONG_MIN), "a power is a float");
        return scalar(t, TYPE_INTEGER, result);
    }
    if (PHP_VERSION_ID >= 80400)
        require(t,
                op2(t, GRAFT_OR, op2(t, GRAFT_FNE, as_float(t, base), f64(t, 0)),
                    op2(t, GRAFT_FGE, as_float(t, exponent), f64(t, 0))),
                "0 is raised to a negative power");
    return scalar(t, TYPE_FLOAT,
                  CALL_AT(t, MATH_2, pointer(t, (void *)pow), as_float(t, base), as_float(t, exponent)));
}

static graft_value on_integers(translation *t, uint8_t opcode, graft_value left, graft_value right)
{
    switch (opcode) {
    case ZEND_MOD: require_safe_divisor(t, right); return op2(t, GRAFT_SREM, left, right);
    case ZEND_SL:
    case ZEND_SR:
        require(t, op2k(t, GRAFT_ULT, right, INTEGER_BITS), "a shift is negative or too long");
        return op2(t, opcode == ZEND_SL ? GRAFT_SHL : GRAFT_SAR, left, right);
    case ZEND_BW_OR: return op2(t, GRAFT_OR, left, right);
    case ZEND_BW_AND: return op2(t, GRAFT_AND, left, right);
    default: return op2(t, GRAFT_XOR, left, right);
    }
}

static value count_truth(translation *t, value operand)
{
    return operand.type == TYPE_NULL || operand.type == TYPE_BOOLEAN ? to_integer(t, operand) : operand;
}

/* Only the right side may be null or a bool, since ++ and -- treat those in their own way. */
value calculate(translation *t, uint8_t opcode, value left, value right)
{
    right = count_truth(t, right);
    if (!is_number(left) || !is_number(right))
        return scalar(t, TYPE_UNDEFINED, 0);
    switch (opcode) {
    case ZEND_ADD:
        return overflowing(t, (operation){GRAFT_ADD, GRAFT_ADD_CHECKED, GRAFT_SADD_OVERFLOWS, GRAFT_FADD},
                           left, right);
    case ZEND_SUB:
        return overflowing(t, (operation){GRAFT_SUB, GRAFT_SUB_CHECKED, GRAFT_SSUB_OVERFLOWS, GRAFT_FSUB},
                           left, right);
    case ZEND_MUL: return overflowing(t, multiplication, left, right);
    case ZEND_DIV: return divide(t, left, right);
    case ZEND_POW: return power(t, left, right);
    default:
        left = integer_if_whole(t, left);
        return scalar(t, TYPE_INTEGER,
                      on_integers(t, opcode, left.payload, integer_if_whole(t, right).payload));
    }
}

bool translate_arithmetic(translation *t)
{
    value left = read_operand(t, FIRST, EXACTLY), right = read_operand(t, SECOND, EXACTLY);
    /* Bitwise operators take two strings as bytes. */
    bool converts = left.type != right.type || t->opcode < ZEND_BW_OR || t->opcode > ZEND_BW_XOR;
    value first = converts ? number_if_plain(t, left, t->opcode) : left;
    value result = calculate(t, t->opcode, count_truth(t, first),
                             converts ? number_if_plain(t, right, t->opcode) : right);
    if (!is_usable(result))
        return false;
    drop(t, left);
    drop(t, right);
    return produce(t, result);
}

bool translate_complement(translation *t)
{
    value operand = read_operand(t, FIRST, EXACTLY);
    return operand.type == TYPE_INTEGER &&
           produce(t, scalar(t, TYPE_INTEGER, op1(t, GRAFT_NOT, take(t, operand).payload)));
}

value to_integer(translation *t, value from)
{
    switch (from.type) {
    case TYPE_NULL:
    case TYPE_BOOLEAN: return scalar(t, TYPE_INTEGER, widen(t, truth_of(t, from)));
    case TYPE_INTEGER: return scalar(t, TYPE_INTEGER, from.payload);
    case TYPE_FLOAT: return float_to_integer(t, from.payload);
    case TYPE_STRING:
        /* Newer versions warn of a numeric string that is out of range. */
        if (PHP_VERSION_ID < 80500)
            return scalar(t, TYPE_INTEGER, CALL(t, STRING_TO_INTEGER, from.payload));
        return scalar(t, TYPE_UNDEFINED, 0);
    default: return scalar(t, TYPE_UNDEFINED, 0);
    }
}

bool translate_cast(translation *t)
{
    uint32_t wanted = t->opline->extended_value;
    value from = read_operand(t, FIRST, EXACTLY | MOVING), result = scalar(t, TYPE_UNDEFINED, 0);
    if (wanted == IS_ARRAY && from.type == TYPE_ARRAY)
        return produce(t, from);
    if (wanted == IS_ARRAY && from.type == TYPE_NULL) {
        take(t, from);
        return produce(t, scalar(t, TYPE_ARRAY, pointer(t, &zend_empty_array)));
    }
    if (wanted == IS_STRING && is_printable(from)) {
        if (from.type != TYPE_STRING)
            prepare_allocation(t);
        return produce(t, as_string(t, from));
    }
    if (wanted == IS_LONG)
        result = to_integer(t, from);
    else if (wanted == IS_DOUBLE && is_number(from))
        result = scalar(t, TYPE_FLOAT, as_float(t, from));
    else if (wanted == IS_DOUBLE && from.type == TYPE_STRING)
        result = scalar(t, TYPE_FLOAT, CALL(t, STRING_TO_FLOAT, from.payload));
    if (!is_usable(result))
        return false;
    drop(t, from);
    return produce(t, result);
}
