/* Comparisons, truth and type tests. */
#include "hosts/php/translate/compare.h"

#include "hosts/php/runtime/numbers.h"
#include "hosts/php/translate/arithmetic.h"
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ordering.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/strings.h"

static graft_value string_is_true(translation *t, value string)
{
    graft_value length = string_length(t, string);
    graft_value is_not_zero = op2k(t, GRAFT_NE, string_byte(t, string, word(t, 0)), '0');
    return op2(t, GRAFT_OR, op2k(t, GRAFT_UGT, length, 1),
               op2(t, GRAFT_AND, op2k(t, GRAFT_EQ, length, 1), is_not_zero));
}

static graft_value object_is_true(translation *t, value object)
{
    graft_value handlers = load_fixed(t, GRAFT_PTR, object.payload, offsetof(zend_object, handlers));
    require(t,
            op2(t, GRAFT_EQ, load_fixed(t, GRAFT_PTR, handlers, offsetof(zend_object_handlers, cast_object)),
                pointer(t, (void *)zend_std_cast_object_tostring)),
            "an object has its own idea of truth");
    return i32(t, 1);
}

static graft_value any_is_true(translation *t, value tested)
{
    graft_variable truth = variable_of(t, op2k(t, GRAFT_EQ, tested.tag, IS_TRUE));
    graft_block after = when(t, op2k(t, GRAFT_UGT, tested.tag, IS_TRUE), GRAFT_EVEN);
    set(t, truth, CALL(t, TRUTH, tested.tag, tested.payload));
    require(t, op2k(t, GRAFT_NE, get(t, truth), TRUTH_UNKNOWN), "a value has its own idea of truth");
    end_when(t, after);
    return get(t, truth);
}

graft_value truth_of(translation *t, value tested)
{
    switch (tested.type) {
    case TYPE_ANY: return any_is_true(t, tested);
    case TYPE_NULL: return i32(t, 0);
    case TYPE_BOOLEAN: return op2k(t, GRAFT_NE, op2k(t, GRAFT_SUB, tested.tag, IS_FALSE), 0);
    case TYPE_INTEGER: return op2k(t, GRAFT_NE, tested.payload, 0);
    case TYPE_FLOAT:
        if (PHP_VERSION_ID >= 80500)
            require(t, op2(t, GRAFT_FORDERED, tested.payload, tested.payload), "NAN is taken for a bool");
        return op2(t, GRAFT_FNE, tested.payload, f64(t, 0));
    case TYPE_STRING: return string_is_true(t, tested);
    case TYPE_ARRAY: return op2k(t, GRAFT_NE, array_length(t, tested), 0);
    case TYPE_OBJECT: return object_is_true(t, tested);
    default: return 0;
    }
}

graft_value type_is_in(translation *t, value tested, uint32_t mask)
{
    uint32_t possible = tested.type == TYPE_ANY       ? MAY_BE_ANY
                        : tested.type == TYPE_BOOLEAN ? MAY_BE_BOOL
                                                      : 1u << (value_types[tested.type].tag & Z_TYPE_MASK);
    mask &= possible;
    if (mask == 0 || mask == possible)
        return i32(t, mask != 0);
    graft_value code = tested.type == TYPE_ANY ? op2k(t, GRAFT_AND, tested.tag, Z_TYPE_MASK) : tested.tag;
    if (__builtin_popcount(mask) == 1)
        return op2k(t, GRAFT_EQ, code, __builtin_ctz(mask));
    if (__builtin_popcount(possible & ~mask) == 1)
        return op2k(t, GRAFT_NE, code, __builtin_ctz(possible & ~mask));
    return has_bits(t, op2(t, GRAFT_SHR, i32(t, mask), code), 1);
}

static graft_value is_character(translation *t, value string, graft_value code)
{
    graft_value own_code = origin_of(t, string.payload).character;
    if (own_code)
        return op2(t, GRAFT_EQ, own_code, code);
    return op2(t, GRAFT_AND, op2k(t, GRAFT_EQ, string_length(t, string), 1),
               op2(t, GRAFT_EQ, string_byte(t, string, word(t, 0)), code));
}

static graft_value strings_are_identical(translation *t, value left, value right)
{
    const zend_string *known = constant_pointer(t, right.payload);
    if (origin_of(t, right.payload).character)
        return is_character(t, left, origin_of(t, right.payload).character);
    if (origin_of(t, left.payload).character)
        return is_character(t, right, origin_of(t, left.payload).character);
    graft_value same_length = op2(t, GRAFT_EQ, string_length(t, left), string_length(t, right));
    if (known && ZSTR_LEN(known) == 0)
        return same_length;
    /* Even an empty string has a first byte. */
    graft_variable same = variable_of(t, op2(t, GRAFT_EQ, left.payload, right.payload));
    graft_block after = when(t, op2(t, GRAFT_NE, left.payload, right.payload), 700);
    unless_jump(t, same_length, after, 300);
    unless_jump(t, op2(t, GRAFT_EQ, string_byte(t, left, word(t, 0)), string_byte(t, right, word(t, 0))),
                after, GRAFT_EVEN);
    set(t, same, CALL(t, STRINGS_IDENTICAL, left.payload, right.payload));
    end_when(t, after);
    return get(t, same);
}

static bool is_empty_literal(translation *t, value array)
{
    const zend_array *known = constant_pointer(t, array.payload);
    return known && zend_hash_num_elements(known) == 0;
}

/* An array gets here only to be compared with the empty literal. */
static graft_value is_empty(translation *t, value array)
{
    return op2k(t, GRAFT_EQ, array_length(t, array), 0);
}

static value taken_as(translation *t, value wide, value_type type)
{
    graft_type layout = value_types[type].payload_type;
    wide.payload = layout == GRAFT_VOID
                       ? 0
                       : convert(t, layout == GRAFT_F64 ? GRAFT_BITCAST : GRAFT_TRUNC, layout, wide.payload);
    wide.type = type;
    return wide;
}

static graft_value identical_in_type(translation *t, value left, value right)
{
    switch (left.type) {
    case TYPE_NULL:
    case TYPE_BOOLEAN: return op2(t, GRAFT_EQ, left.tag, right.tag);
    case TYPE_FLOAT: return op2(t, GRAFT_FEQ, left.payload, right.payload);
    case TYPE_STRING: return strings_are_identical(t, left, right);
    case TYPE_ARRAY: return is_empty(t, left);
    default: return op2(t, GRAFT_EQ, left.payload, right.payload);
    }
}

static graft_value identical_to_any(translation *t, value any, value known)
{
    if (known.type == TYPE_NULL || known.type == TYPE_BOOLEAN)
        return op2(t, GRAFT_EQ, any.tag, known.tag);
    if (known.type == TYPE_ANY || (known.type == TYPE_ARRAY && !is_empty_literal(t, known)))
        return 0;
    graft_variable same = variable_of(t, i32(t, 0));
    graft_block after = when(t, has_type(t, any.tag, known.type), GRAFT_EVEN);
    set(t, same, identical_in_type(t, taken_as(t, any, known.type), known));
    end_when(t, after);
    return get(t, same);
}

static graft_value identical(translation *t, value left, value right)
{
    if (left.type == TYPE_ANY || right.type == TYPE_ANY)
        return left.type == TYPE_ANY ? identical_to_any(t, left, right) : identical_to_any(t, right, left);
    return left.type == right.type ? identical_in_type(t, left, right) : i32(t, 0);
}

static graft_value compare_numbers(translation *t, value left, value right, graft_op on_integers,
                                   graft_op on_floats)
{
    if (left.type == TYPE_STRING && is_number(right))
        left = number_if_plain(t, left, t->opcode);
    else if (is_number(left) && right.type == TYPE_STRING)
        right = number_if_plain(t, right, t->opcode);
    if (!is_number(left) || !is_number(right))
        return 0;
    if (left.type == TYPE_INTEGER && right.type == TYPE_INTEGER)
        return op2(t, on_integers, left.payload, right.payload);
    return op2(t, on_floats, as_float(t, left), as_float(t, right));
}

static bool is_known_not_numeric(translation *t, value string)
{
    const zend_string *known = constant_pointer(t, string.payload);
    return known && !is_numeric_string(ZSTR_VAL(known), ZSTR_LEN(known), NULL, NULL, false);
}

static graft_value is_enum(translation *t, value object)
{
    graft_value type = class_of(t, object);
    return has_bits(t, load_fixed(t, GRAFT_I32, type, offsetof(zend_class_entry, ce_flags)), ZEND_ACC_ENUM);
}

static graft_value equal(translation *t, value left, value right)
{
    if (left.type == TYPE_STRING && right.type == TYPE_STRING)
        return is_known_not_numeric(t, right) ? strings_are_identical(t, left, right)
                                              : CALL(t, STRINGS_EQUAL, left.payload, right.payload);
    if (left.type == TYPE_STRING && right.type == TYPE_NULL)
        return op2k(t, GRAFT_EQ, string_length(t, left), 0);
    if (left.type == TYPE_ARRAY && right.type == TYPE_ARRAY) {
        note_compared_arrays(t, left, right);
        return is_empty(t, left);
    }
    if (left.type == TYPE_OBJECT && right.type == TYPE_OBJECT) {
        graft_value same = op2(t, GRAFT_EQ, left.payload, right.payload);
        if (is_false(t, negation(t, is_enum(t, right))))
            require(t, op2(t, GRAFT_EQ, class_of(t, left), class_of(t, right)),
                    "objects of different classes are compared");
        else
            require(t, op2(t, GRAFT_OR, same, op2(t, GRAFT_AND, is_enum(t, left), is_enum(t, right))),
                    "objects are compared by their properties");
        return same;
    }
    if ((right.type == TYPE_BOOLEAN || right.type == TYPE_NULL) && left.type != TYPE_OBJECT &&
        left.type != TYPE_ANY)
        return truth_of(t, left) ? op2(t, GRAFT_EQ, truth_of(t, left), truth_of(t, right)) : 0;
    return compare_numbers(t, left, right, GRAFT_EQ, GRAFT_FEQ);
}

static graft_value ordered(translation *t, value left, value right, graft_op on_integers, graft_op on_floats)
{
    if (left.type != TYPE_STRING || right.type != TYPE_STRING)
        return compare_numbers(t, left, right, on_integers, on_floats);
    /* Single digits are in the same order as numbers and as text. */
    graft_value left_code = origin_of(t, left.payload).character,
                right_code = origin_of(t, right.payload).character;
    if (left_code && right_code)
        return op2(t, on_integers, left_code, right_code);
    return op2k(t, on_integers, CALL(t, COMPARE_STRINGS, left.payload, right.payload), 0);
}

static bool translate_spaceship(translation *t, value left, value right)
{
    if ((left.type == TYPE_STRING) != (right.type == TYPE_STRING))
        return false;
    graft_value less = ordered(t, left, right, GRAFT_SLT, GRAFT_FLT);
    if (!less)
        return false;
    if (left.type == TYPE_FLOAT || right.type == TYPE_FLOAT)
        require(t, op2(t, GRAFT_FORDERED, as_float(t, left), as_float(t, right)), "NAN is compared");
    graft_value order =
        op2(t, GRAFT_SUB, widen(t, ordered(t, left, right, GRAFT_SGT, GRAFT_FGT)), widen(t, less));
    drop(t, left);
    drop(t, right);
    return produce(t, scalar(t, TYPE_INTEGER, order));
}

static bool is_strict(translation *t)
{
    return t->opcode == ZEND_IS_IDENTICAL || t->opcode == ZEND_IS_NOT_IDENTICAL ||
           t->opcode == ZEND_CASE_STRICT;
}

static bool compare_arrays(translation *t, value left, value right, bool keeps_left)
{
    graft_value order = order_arrays(t, left, right, is_strict(t), keeps_left);
    if (!order)
        return false;
    switch (t->opcode) {
    case ZEND_SPACESHIP: return produce(t, scalar(t, TYPE_INTEGER, convert(t, GRAFT_SEXT, GRAFT_PTR, order)));
    case ZEND_IS_SMALLER: return conclude(t, op2k(t, GRAFT_SLT, order, 0));
    case ZEND_IS_SMALLER_OR_EQUAL: return conclude(t, op2k(t, GRAFT_SLE, order, 0));
    case ZEND_IS_NOT_IDENTICAL:
    case ZEND_IS_NOT_EQUAL: return conclude(t, op2k(t, GRAFT_NE, order, 0));
    default: return conclude(t, op2k(t, GRAFT_EQ, order, 0));
    }
}

bool translate_comparison(translation *t)
{
    bool keeps_left = t->opcode == ZEND_CASE || t->opcode == ZEND_CASE_STRICT;
    /* Then one translation does for whatever the other operand is. */
    bool is_tested_for_literal = is_strict(t) && operand_kind(t, SECOND) == IS_CONST;
    value left = read_operand(t, FIRST, (is_tested_for_literal ? 0 : EXACTLY) | MOVING);
    value right = read_operand(t, SECOND, EXACTLY | MOVING);
    if (left.type == TYPE_ARRAY && right.type == TYPE_ARRAY && !is_empty_literal(t, right))
        return compare_arrays(t, left, right, keeps_left);
    if (!is_usable(left) || !is_usable(right) || (!keeps_left && !outlives_temporary(t, left)) ||
        !outlives_temporary(t, right))
        return false;
    graft_value holds;
    switch (t->opcode) {
    case ZEND_SPACESHIP: return translate_spaceship(t, left, right);
    case ZEND_IS_IDENTICAL:
    case ZEND_IS_NOT_IDENTICAL:
    case ZEND_CASE_STRICT: holds = identical(t, left, right); break;
    case ZEND_IS_SMALLER: holds = ordered(t, left, right, GRAFT_SLT, GRAFT_FLT); break;
    case ZEND_IS_SMALLER_OR_EQUAL: holds = ordered(t, left, right, GRAFT_SLE, GRAFT_FLE); break;
    default: holds = equal(t, left, right);
    }
    if (!holds)
        return false;
    if (!keeps_left)
        drop(t, left);
    drop(t, right);
    return conclude(
        t, t->opcode == ZEND_IS_NOT_IDENTICAL || t->opcode == ZEND_IS_NOT_EQUAL ? negation(t, holds) : holds);
}

bool translate_type_check(translation *t)
{
    value tested = read_operand(t, FIRST, 0);
    if (!is_usable(tested) || t->opline->extended_value == MAY_BE_RESOURCE)
        return false;
    drop(t, tested);
    return conclude(t, type_is_in(t, tested, t->opline->extended_value));
}

bool translate_truth(translation *t)
{
    value tested = read_operand(t, FIRST, EXACTLY);
    graft_value truth = truth_of(t, tested);
    if (!truth)
        return false;
    drop(t, tested);
    return produce(t, boolean(t, t->opcode == ZEND_BOOL_NOT ? negation(t, truth) : truth));
}
