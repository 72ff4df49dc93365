/* Arithmetic on integers and floats, and casts between scalars. */
#include "hosts/php/translate/translate.h"

#include <math.h>

#define INTEGER_BITS (8 * SIZEOF_ZEND_LONG)

static bool is_number(value tested)
{
    return tested.type == TYPE_INTEGER || tested.type == TYPE_FLOAT;
}

graft_value as_float(value number)
{
    return number.type == TYPE_FLOAT ? number.payload
                                     : convert(GRAFT_SINT_TO_FLOAT, GRAFT_F64, number.payload);
}

value float_to_integer(graft_value number)
{
    graft_value truncated = convert(GRAFT_FLOAT_TO_SINT, GRAFT_PTR, number);
    require(op2k(GRAFT_NE, truncated, ZEND_LONG_MIN), "a float does not fit in an int");
    return scalar(TYPE_INTEGER, truncated);
}

value integer_if_whole(value number)
{
    if (number.type != TYPE_FLOAT)
        return number;
    value whole = float_to_integer(number.payload);
    require(op2(GRAFT_FEQ, as_float(whole), number.payload), "a float that stands for an int has a fraction");
    whole.temporary = number.temporary;
    return whole;
}

value integer_or_float(graft_value is_float, graft_value integer, graft_value real)
{
    value one = scalar(TYPE_INTEGER, integer), other = scalar(TYPE_FLOAT, real);
    return (value){.payload = pick(is_float, bits_of(other), bits_of(one)),
                   .tag = pick(is_float, other.tag, one.tag)};
}

/* The three operations whose integer result may overflow into a float. */
typedef struct operation {
    graft_op wrapping, checked, overflows, real;
} operation;

static value overflowing(operation op, value left, value right)
{
    if (left.type == TYPE_FLOAT || right.type == TYPE_FLOAT)
        return scalar(TYPE_FLOAT, op2(op.real, as_float(left), as_float(right)));
    /* A float result means overflow only if no float went in. */
    bool saw_floats = saw_type(FIRST, TYPE_FLOAT) || saw_type(SECOND, TYPE_FLOAT) ||
                      saw_type(INNER + FIRST, TYPE_FLOAT) || saw_type(INNER + SECOND, TYPE_FLOAT);
    if (saw(SAW_FLOAT_RESULT) && !saw_floats)
        return integer_or_float(op2(op.overflows, left.payload, right.payload),
                                op2(op.wrapping, left.payload, right.payload),
                                op2(op.real, as_float(left), as_float(right)));
    graft_value overflow = graft->resume_point(here.builder, here.pc, "an int overflows into a float");
    return scalar(TYPE_INTEGER, graft->op3(here.builder, op.checked, left.payload, right.payload, overflow));
}

void require_safe_divisor(graft_value divisor)
{
    require(op2k(GRAFT_UGT, op2k(GRAFT_ADD, divisor, 1), 1), "a divisor is 0 or -1");
}

static value divide(value left, value right)
{
    if (left.type == TYPE_FLOAT || right.type == TYPE_FLOAT) {
        require(op2(GRAFT_FNE, as_float(right), f64(0)), "a divisor is 0");
        return scalar(TYPE_FLOAT, op2(GRAFT_FDIV, as_float(left), as_float(right)));
    }
    require_safe_divisor(right.payload);
    graft_value quotient = op2(GRAFT_SDIV, left.payload, right.payload);
    graft_value is_inexact = op2(GRAFT_NE, op2(GRAFT_MUL, quotient, right.payload), left.payload);
    graft_value real = op2(GRAFT_FDIV, as_float(left), as_float(right));
    if (saw(SAW_FLOAT_RESULT) == saw(SAW_INTEGER_RESULT))
        return integer_or_float(is_inexact, quotient, real);
    require(saw(SAW_FLOAT_RESULT) ? is_inexact : negation(is_inexact), "a quotient has another type now");
    return saw(SAW_FLOAT_RESULT) ? scalar(TYPE_FLOAT, real) : scalar(TYPE_INTEGER, quotient);
}

static const operation multiplication = {GRAFT_MUL, GRAFT_MUL_CHECKED, GRAFT_SMUL_OVERFLOWS, GRAFT_FMUL};

static value power(value base, value exponent)
{
    int64_t known;
    if (base.type == TYPE_INTEGER && exponent.type == TYPE_INTEGER) {
        if (is_constant(exponent.payload, &known) && known == 2)
            return overflowing(multiplication, base, base);
        graft_value result = CALL(INTEGER_POWER, base.payload, exponent.payload);
        require(op2k(GRAFT_NE, result, ZEND_LONG_MIN), "a power is a float");
        return scalar(TYPE_INTEGER, result);
    }
    if (PHP_VERSION_ID >= 80400)
        require(
            op2(GRAFT_OR, op2(GRAFT_FNE, as_float(base), f64(0)), op2(GRAFT_FGE, as_float(exponent), f64(0))),
            "0 is raised to a negative power");
    return scalar(TYPE_FLOAT, CALL_AT(MATH_2, pointer((void *)pow), as_float(base), as_float(exponent)));
}

static graft_value on_integers(uint8_t opcode, graft_value left, graft_value right)
{
    switch (opcode) {
    case ZEND_MOD: require_safe_divisor(right); return op2(GRAFT_SREM, left, right);
    case ZEND_SL:
    case ZEND_SR:
        require(op2k(GRAFT_ULT, right, INTEGER_BITS), "a shift is negative or too long");
        return op2(opcode == ZEND_SL ? GRAFT_SHL : GRAFT_SAR, left, right);
    case ZEND_BW_OR: return op2(GRAFT_OR, left, right);
    case ZEND_BW_AND: return op2(GRAFT_AND, left, right);
    default: return op2(GRAFT_XOR, left, right);
    }
}

static value count_truth(value operand)
{
    return operand.type == TYPE_NULL || operand.type == TYPE_BOOLEAN ? to_integer(operand) : operand;
}

/* Only the right side may be null or a bool, since ++ and -- treat those in their own way. */
value calculate(uint8_t opcode, value left, value right)
{
    right = count_truth(right);
    if (!is_number(left) || !is_number(right))
        return scalar(TYPE_UNDEFINED, 0);
    switch (opcode) {
    case ZEND_ADD:
        return overflowing((operation){GRAFT_ADD, GRAFT_ADD_CHECKED, GRAFT_SADD_OVERFLOWS, GRAFT_FADD}, left,
                           right);
    case ZEND_SUB:
        return overflowing((operation){GRAFT_SUB, GRAFT_SUB_CHECKED, GRAFT_SSUB_OVERFLOWS, GRAFT_FSUB}, left,
                           right);
    case ZEND_MUL: return overflowing(multiplication, left, right);
    case ZEND_DIV: return divide(left, right);
    case ZEND_POW: return power(left, right);
    default:
        left = integer_if_whole(left);
        return scalar(TYPE_INTEGER, on_integers(opcode, left.payload, integer_if_whole(right).payload));
    }
}

bool translate_arithmetic(void)
{
    value left = read_operand(FIRST, EXACTLY), right = read_operand(SECOND, EXACTLY);
    value result = calculate(here.opcode, count_truth(left), right);
    if (!is_usable(result))
        return false;
    drop(left);
    drop(right);
    return produce(result);
}

bool translate_complement(void)
{
    value operand = read_operand(FIRST, EXACTLY);
    return operand.type == TYPE_INTEGER &&
           produce(scalar(TYPE_INTEGER, op1(GRAFT_NOT, take(operand).payload)));
}

value to_integer(value from)
{
    switch (from.type) {
    case TYPE_NULL:
    case TYPE_BOOLEAN: return scalar(TYPE_INTEGER, widen(truth_of(from)));
    case TYPE_INTEGER: return scalar(TYPE_INTEGER, from.payload);
    case TYPE_FLOAT: return float_to_integer(from.payload);
    case TYPE_STRING:
        /* Newer versions warn of a numeric string that is out of range. */
        if (PHP_VERSION_ID < 80500)
            return scalar(TYPE_INTEGER, CALL(STRING_TO_INTEGER, from.payload));
        return scalar(TYPE_UNDEFINED, 0);
    default: return scalar(TYPE_UNDEFINED, 0);
    }
}

bool translate_cast(void)
{
    uint32_t wanted = here.opline->extended_value;
    value from = read_operand(FIRST, EXACTLY | MOVING), result = scalar(TYPE_UNDEFINED, 0);
    if (wanted == IS_ARRAY && from.type == TYPE_ARRAY)
        return produce(from);
    if (wanted == IS_STRING && is_printable(from)) {
        if (from.type != TYPE_STRING)
            prepare_allocation();
        return produce(as_string(from));
    }
    if (wanted == IS_LONG)
        result = to_integer(from);
    else if (wanted == IS_DOUBLE && is_number(from))
        result = scalar(TYPE_FLOAT, as_float(from));
    if (!is_usable(result))
        return false;
    drop(from);
    return produce(result);
}
