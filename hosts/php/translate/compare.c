/* Comparisons, truth and type tests. */
#include "hosts/php/translate/translate.h"

static graft_value string_is_true(value string)
{
    graft_value length = string_length(string);
    graft_value is_not_zero = op2k(GRAFT_NE, string_byte(string, word(0)), '0');
    return op2(GRAFT_OR, op2k(GRAFT_UGT, length, 1), op2(GRAFT_AND, op2k(GRAFT_EQ, length, 1), is_not_zero));
}

static graft_value object_is_true(value object)
{
    graft_value handlers = load_fixed(GRAFT_PTR, object.payload, offsetof(zend_object, handlers));
    require(op2(GRAFT_EQ, load_fixed(GRAFT_PTR, handlers, offsetof(zend_object_handlers, cast_object)),
                pointer((void *)zend_std_cast_object_tostring)),
            "an object has its own idea of truth");
    return i32(1);
}

graft_value truth_of(value tested)
{
    switch (tested.type) {
    case TYPE_NULL: return i32(0);
    case TYPE_BOOLEAN: return op2k(GRAFT_NE, op2k(GRAFT_SUB, tested.tag, IS_FALSE), 0);
    case TYPE_INTEGER: return op2k(GRAFT_NE, tested.payload, 0);
    case TYPE_FLOAT:
        if (PHP_VERSION_ID >= 80500)
            require(op2(GRAFT_FORDERED, tested.payload, tested.payload), "NAN is taken for a bool");
        return op2(GRAFT_FNE, tested.payload, f64(0));
    case TYPE_STRING: return string_is_true(tested);
    case TYPE_ARRAY: return op2k(GRAFT_NE, array_length(tested), 0);
    case TYPE_OBJECT: return object_is_true(tested);
    default: return 0;
    }
}

graft_value type_is_in(value tested, uint32_t mask)
{
    uint32_t possible = tested.type == TYPE_ANY       ? MAY_BE_ANY
                        : tested.type == TYPE_BOOLEAN ? MAY_BE_BOOL
                                                      : 1u << (value_types[tested.type].tag & Z_TYPE_MASK);
    mask &= possible;
    if (mask == 0 || mask == possible)
        return i32(mask != 0);
    graft_value code = tested.type == TYPE_ANY ? op2k(GRAFT_AND, tested.tag, Z_TYPE_MASK) : tested.tag;
    if (__builtin_popcount(mask) == 1)
        return op2k(GRAFT_EQ, code, __builtin_ctz(mask));
    if (__builtin_popcount(possible & ~mask) == 1)
        return op2k(GRAFT_NE, code, __builtin_ctz(possible & ~mask));
    return has_bits(op2(GRAFT_SHR, i32(mask), code), 1);
}

static graft_value is_character(value string, graft_value code)
{
    graft_value own_code = origin_of(string.payload).character;
    if (own_code)
        return op2(GRAFT_EQ, own_code, code);
    return op2(GRAFT_AND, op2k(GRAFT_EQ, string_length(string), 1),
               op2(GRAFT_EQ, string_byte(string, word(0)), code));
}

static graft_value strings_are_identical(value left, value right)
{
    const zend_string *known = constant_pointer(right.payload);
    if (origin_of(right.payload).character)
        return is_character(left, origin_of(right.payload).character);
    if (origin_of(left.payload).character)
        return is_character(right, origin_of(left.payload).character);
    graft_value same_length = op2(GRAFT_EQ, string_length(left), string_length(right));
    if (known && ZSTR_LEN(known) == 0)
        return same_length;
    /* Even an empty string has a first byte. */
    graft_variable same = variable_of(op2(GRAFT_EQ, left.payload, right.payload));
    graft_block after = when(op2(GRAFT_NE, left.payload, right.payload), 700);
    unless_jump(same_length, after, 300);
    unless_jump(op2(GRAFT_EQ, string_byte(left, word(0)), string_byte(right, word(0))), after, GRAFT_EVEN);
    set(same, CALL(STRINGS_IDENTICAL, left.payload, right.payload));
    end_when(after);
    return get(same);
}

static graft_value arrays_match(value left, value right)
{
    const zend_array *known = constant_pointer(right.payload);
    return known && zend_hash_num_elements(known) == 0 ? op2k(GRAFT_EQ, array_length(left), 0) : 0;
}

static graft_value identical(value left, value right)
{
    bool is_all_tag = right.type == TYPE_NULL || right.type == TYPE_BOOLEAN;
    if (left.type == TYPE_ANY || right.type == TYPE_ANY)
        return is_all_tag ? op2(GRAFT_EQ, left.tag, right.tag) : 0;
    if (left.type != right.type)
        return i32(0);
    switch (left.type) {
    case TYPE_NULL:
    case TYPE_BOOLEAN: return op2(GRAFT_EQ, left.tag, right.tag);
    case TYPE_FLOAT: return op2(GRAFT_FEQ, left.payload, right.payload);
    case TYPE_STRING: return strings_are_identical(left, right);
    case TYPE_ARRAY: return arrays_match(left, right);
    default: return op2(GRAFT_EQ, left.payload, right.payload);
    }
}

static graft_value compare_numbers(value left, value right, graft_op on_integers, graft_op on_floats)
{
    if ((left.type != TYPE_INTEGER && left.type != TYPE_FLOAT) ||
        (right.type != TYPE_INTEGER && right.type != TYPE_FLOAT))
        return 0;
    if (left.type == TYPE_INTEGER && right.type == TYPE_INTEGER)
        return op2(on_integers, left.payload, right.payload);
    return op2(on_floats, as_float(left), as_float(right));
}

static bool is_known_not_numeric(value string)
{
    const zend_string *known = constant_pointer(string.payload);
    return known && !is_numeric_string(ZSTR_VAL(known), ZSTR_LEN(known), NULL, NULL, false);
}

static graft_value is_enum(value object)
{
    graft_value type = class_of(object);
    return has_bits(load_fixed(GRAFT_I32, type, offsetof(zend_class_entry, ce_flags)), ZEND_ACC_ENUM);
}

static graft_value equal(value left, value right)
{
    if (left.type == TYPE_STRING && right.type == TYPE_STRING)
        return is_known_not_numeric(right) ? strings_are_identical(left, right)
                                           : CALL(STRINGS_EQUAL, left.payload, right.payload);
    if (left.type == TYPE_STRING && right.type == TYPE_NULL)
        return op2k(GRAFT_EQ, string_length(left), 0);
    if (left.type == TYPE_ARRAY && right.type == TYPE_ARRAY)
        return arrays_match(left, right);
    if (left.type == TYPE_OBJECT && right.type == TYPE_OBJECT) {
        graft_value same = op2(GRAFT_EQ, left.payload, right.payload);
        if (is_false(negation(is_enum(right))))
            require(op2(GRAFT_EQ, class_of(left), class_of(right)),
                    "objects of different classes are compared");
        else
            require(op2(GRAFT_OR, same, op2(GRAFT_AND, is_enum(left), is_enum(right))),
                    "objects are compared by their properties");
        return same;
    }
    if ((right.type == TYPE_BOOLEAN || right.type == TYPE_NULL) && left.type != TYPE_OBJECT)
        return truth_of(left) ? op2(GRAFT_EQ, truth_of(left), truth_of(right)) : 0;
    return compare_numbers(left, right, GRAFT_EQ, GRAFT_FEQ);
}

static graft_value ordered(value left, value right, graft_op on_integers, graft_op on_floats)
{
    if (left.type != TYPE_STRING || right.type != TYPE_STRING)
        return compare_numbers(left, right, on_integers, on_floats);
    /* Single digits are in the same order as numbers and as text. */
    graft_value left_code = origin_of(left.payload).character,
                right_code = origin_of(right.payload).character;
    if (left_code && right_code)
        return op2(on_integers, left_code, right_code);
    return op2k(on_integers, CALL(COMPARE_STRINGS, left.payload, right.payload), 0);
}

static bool translate_spaceship(value left, value right)
{
    graft_value less = ordered(left, right, GRAFT_SLT, GRAFT_FLT);
    if (!less)
        return false;
    if (left.type == TYPE_FLOAT || right.type == TYPE_FLOAT)
        require(op2(GRAFT_FORDERED, as_float(left), as_float(right)), "NAN is compared");
    graft_value order = op2(GRAFT_SUB, widen(ordered(left, right, GRAFT_SGT, GRAFT_FGT)), widen(less));
    drop(left);
    drop(right);
    return produce(scalar(TYPE_INTEGER, order));
}

static bool is_tested_for_tag(void)
{
    bool is_strict = here.opcode == ZEND_IS_IDENTICAL || here.opcode == ZEND_IS_NOT_IDENTICAL;
    return is_strict && operand_kind(SECOND) == IS_CONST &&
           Z_TYPE_P(RT_CONSTANT(here.opline, here.opline->op2)) <= IS_TRUE;
}

bool translate_comparison(void)
{
    bool keeps_left = here.opcode == ZEND_CASE || here.opcode == ZEND_CASE_STRICT;
    value left = read_operand(FIRST, (is_tested_for_tag() ? 0 : EXACTLY) | (keeps_left ? MOVING : 0));
    value right = read_operand(SECOND, EXACTLY);
    if (!is_usable(left) || !is_usable(right))
        return false;
    graft_value holds;
    switch (here.opcode) {
    case ZEND_SPACESHIP: return translate_spaceship(left, right);
    case ZEND_IS_IDENTICAL:
    case ZEND_IS_NOT_IDENTICAL:
    case ZEND_CASE_STRICT: holds = identical(left, right); break;
    case ZEND_IS_SMALLER: holds = ordered(left, right, GRAFT_SLT, GRAFT_FLT); break;
    case ZEND_IS_SMALLER_OR_EQUAL: holds = ordered(left, right, GRAFT_SLE, GRAFT_FLE); break;
    default: holds = equal(left, right);
    }
    if (!holds)
        return false;
    if (!keeps_left)
        drop(left);
    drop(right);
    return conclude(here.opcode == ZEND_IS_NOT_IDENTICAL || here.opcode == ZEND_IS_NOT_EQUAL ? negation(holds)
                                                                                             : holds);
}

bool translate_type_check(void)
{
    value tested = read_operand(FIRST, 0);
    if (!is_usable(tested) || here.opline->extended_value == MAY_BE_RESOURCE)
        return false;
    drop(tested);
    return conclude(type_is_in(tested, here.opline->extended_value));
}

bool translate_truth(void)
{
    value tested = read_operand(FIRST, EXACTLY);
    graft_value truth = truth_of(tested);
    if (!truth)
        return false;
    drop(tested);
    return produce(boolean(here.opcode == ZEND_BOOL_NOT ? negation(truth) : truth));
}
