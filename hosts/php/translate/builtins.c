/* Internal functions that are compiled in line, for arguments of exactly the types that they declare. */
#include "hosts/php/translate/translate.h"

#include <math.h>

typedef struct builtin {
    const char *name;
    const char *parameters; /* for arguments_fit() */
    value (*emit)(const struct builtin *self, const value *arguments, uint32_t count);
    uintptr_t detail;
} builtin;

static value refusal(void)
{
    return scalar(TYPE_UNDEFINED, 0);
}

#define BUILTIN(name)                                                                      \
    static value name(__attribute__((unused)) const builtin *self, const value *arguments, \
                      __attribute__((unused)) uint32_t count)

BUILTIN(emit_strlen)
{
    return scalar(TYPE_INTEGER, string_length(arguments[0]));
}

BUILTIN(emit_count)
{
    return scalar(TYPE_INTEGER, array_length(arguments[0]));
}

BUILTIN(emit_ord)
{
    if (PHP_VERSION_ID >= 80500)
        require(op2k(GRAFT_EQ, string_length(arguments[0]), 1), "ord() is not given one byte");
    return scalar(TYPE_INTEGER, widen(string_byte(arguments[0], word(0))));
}

BUILTIN(emit_chr)
{
    if (PHP_VERSION_ID >= 80500)
        require(op2k(GRAFT_ULE, arguments[0].payload, UINT8_MAX), "chr() is not given a byte");
    return character(op2k(GRAFT_AND, convert(GRAFT_TRUNC, GRAFT_I32, arguments[0].payload), UINT8_MAX));
}

BUILTIN(emit_substr)
{
    prepare_allocation();
    return new_string(CALL(SLICE, arguments[0].payload, arguments[1].payload,
                           count > 2 ? arguments[2].payload : word(ZEND_LONG_MAX)));
}

BUILTIN(emit_intdiv)
{
    require_safe_divisor(arguments[1].payload);
    return scalar(TYPE_INTEGER, op2(GRAFT_SDIV, arguments[0].payload, arguments[1].payload));
}

BUILTIN(emit_abs)
{
    if (arguments[0].type == TYPE_FLOAT)
        return scalar(TYPE_FLOAT, op1(GRAFT_FABS, arguments[0].payload));
    require(op2k(GRAFT_NE, arguments[0].payload, ZEND_LONG_MIN), "an int overflows into a float");
    return scalar(TYPE_INTEGER, op1(GRAFT_ABS, arguments[0].payload));
}

/* Versions differ in which of two equal floats they give, and on NAN; that shows only for zeros. */
static graft_value extreme_float(graft_op op, graft_value one, graft_value other)
{
    graft_value same_bits =
        op2(GRAFT_EQ, convert(GRAFT_BITCAST, GRAFT_I64, one), convert(GRAFT_BITCAST, GRAFT_I64, other));
    graft_block after = when(op2(GRAFT_FNLG, one, other), GRAFT_UNLIKELY);
    require(same_bits, "min() or max() meets NAN or -0");
    end_when(after);
    return op2(op, one, other);
}

/* An int and a float, which must differ. */
static value extreme_of_both(bool wants_less, value integer, value real)
{
    graft_value is_less = op2(GRAFT_FLT, real.payload, as_float(integer));
    graft_value is_greater = op2(GRAFT_FGT, real.payload, as_float(integer));
    require(op2(GRAFT_OR, is_less, is_greater), "min() or max() meets an int and an equal float");
    return integer_or_float(wants_less ? is_less : is_greater, integer.payload, real.payload);
}

BUILTIN(emit_extreme)
{
    bool is_float_first = arguments[0].type == TYPE_FLOAT;
    if (count == 2 && arguments[0].type != arguments[1].type)
        return extreme_of_both(self->detail == GRAFT_SMIN, arguments[is_float_first],
                               arguments[!is_float_first]);
    value result = scalar(arguments[0].type, arguments[0].payload);
    for (uint32_t i = 1; i < count; i++) {
        if (arguments[i].type != result.type)
            return refusal();
        if (result.type == TYPE_INTEGER)
            result.payload = op2(self->detail, result.payload, arguments[i].payload);
        else
            result.payload = extreme_float(self->detail == GRAFT_SMIN ? GRAFT_FLESSER : GRAFT_FGREATER,
                                           result.payload, arguments[i].payload);
    }
    return result;
}

BUILTIN(emit_intval)
{
    return to_integer(arguments[0]);
}

BUILTIN(emit_floatval)
{
    return scalar(TYPE_FLOAT, as_float(arguments[0]));
}

BUILTIN(emit_float_operation)
{
    return scalar(TYPE_FLOAT, op1(self->detail, as_float(arguments[0])));
}

BUILTIN(emit_math_call)
{
    graft_value function = pointer((void *)self->detail);
    return scalar(TYPE_FLOAT,
                  count == 1 ? CALL_AT(MATH_1, function, as_float(arguments[0]))
                             : CALL_AT(MATH_2, function, as_float(arguments[0]), as_float(arguments[1])));
}

BUILTIN(emit_pow)
{
    return calculate(ZEND_POW, arguments[0], arguments[1]);
}

BUILTIN(emit_type_test)
{
    return boolean(type_is_in(arguments[0], self->detail));
}

BUILTIN(emit_key_exists)
{
    graft_value element = arguments[0].type == TYPE_STRING
                              ? CALL(FIND_KEY, arguments[1].payload, arguments[0].payload)
                              : CALL(FIND_INDEX, arguments[1].payload, arguments[0].payload);
    return boolean(op2k(GRAFT_NE, load_tag(heap_place(element, 0, ELEMENTS)), IS_UNDEF));
}

static graft_value array_behind(value reference)
{
    place holder = inside_reference(reference.payload, TARGET);
    require(has_type(load_tag(holder), TYPE_ARRAY), "a stack is no array");
    value array =
        counted(TYPE_ARRAY, load(GRAFT_PTR, holder.address, holder.offset, holder.aliases), BORROWED);
    return copy_if_shared(holder, array);
}

BUILTIN(emit_push)
{
    for (uint32_t i = 1; i < count; i++)
        if (!is_usable(arguments[i]))
            return refusal();
    graft_value array = array_behind(arguments[0]);
    require_room_to_append(array);
    for (uint32_t i = 1; i < count; i++) {
        store_value(append_element(array, false), arguments[i]);
        add_reference(arguments[i]);
    }
    return scalar(TYPE_INTEGER, array_length(counted(TYPE_ARRAY, array, BORROWED)));
}

BUILTIN(emit_pop)
{
    graft_value array = array_behind(arguments[0]);
    graft_value used = array_field(array, offsetof(zend_array, nNumUsed)), left = op2k(GRAFT_SUB, used, 1);
    graft_value flags = op2k(GRAFT_AND, array_field(array, offsetof(zend_array, u.flags)),
                             HASH_FLAG_PACKED | ITERATOR_COUNT_MASK);
    require(op2k(GRAFT_EQ, flags, HASH_FLAG_PACKED), "a stack is no plain list");
    require(op2(GRAFT_EQ, array_field(array, offsetof(zend_array, nNumOfElements)), used),
            "a stack has holes");
    require(op2(GRAFT_EQ, array_field(array, offsetof(zend_array, nNextFreeElement)), widen(used)),
            "a stack has holes");
    require(op2k(GRAFT_NE, used, 0), "a stack is empty");
    value last = read_place(
        heap_place(element_at(array_field(array, offsetof(zend_array, arData)), widen(left), sizeof(zval)), 0,
                   ELEMENTS));
    if (here.opline->result_type == IS_UNUSED && last.type != TYPE_STRING && may_be_counted(last)) {
        if (last.type != TYPE_ANY)
            return refusal();
        require(op2(GRAFT_OR, has_type(last.tag, TYPE_STRING),
                    negation(has_bits(last.tag, IS_TYPE_REFCOUNTED << Z_TYPE_FLAGS_SHIFT))),
                "an unused result has to be released");
    }
    /* Older versions copy the element and release it. */
    if (PHP_VERSION_ID < 80500 && may_be_collectable(last)) {
        graft_block after = when(is_collectable(last), 700);
        note_if_shared(pointer_of(last));
        end_when(after);
    }
    set_length(array, left, left);
    store(array, offsetof(zend_array, nInternalPointer), i32(0), TABLES);
    last.mark = OWNED;
    return last;
}

/* clang-format off */
static const builtin builtins[] = {
    {"strlen", "s", emit_strlen, 0},
    {"count", "a", emit_count, 0},
    {"ord", "s", emit_ord, 0},
    {"chr", "i", emit_chr, 0},
    {"substr", "si", emit_substr, 0},
    {"substr", "sii", emit_substr, 0},
    {"intdiv", "ii", emit_intdiv, 0},
    {"intval", "?", emit_intval, 0},
    {"floatval", "n", emit_floatval, 0},
    {"abs", "n", emit_abs, 0},
    {"min", "nn", emit_extreme, GRAFT_SMIN},
    {"min", "nnn", emit_extreme, GRAFT_SMIN},
    {"max", "nn", emit_extreme, GRAFT_SMAX},
    {"max", "nnn", emit_extreme, GRAFT_SMAX},
    {"sqrt", "n", emit_float_operation, GRAFT_FSQRT},
    {"floor", "n", emit_float_operation, GRAFT_FFLOOR},
    {"ceil", "n", emit_float_operation, GRAFT_FCEIL},
    {"sin", "n", emit_math_call, (uintptr_t)sin},
    {"cos", "n", emit_math_call, (uintptr_t)cos},
    {"tan", "n", emit_math_call, (uintptr_t)tan},
    {"atan", "n", emit_math_call, (uintptr_t)atan},
    {"asin", "n", emit_math_call, (uintptr_t)asin},
    {"acos", "n", emit_math_call, (uintptr_t)acos},
    {"log10", "n", emit_math_call, (uintptr_t)log10},
    {"tanh", "n", emit_math_call, (uintptr_t)tanh},
    {"exp", "n", emit_math_call, (uintptr_t)exp},
    {"log", "n", emit_math_call, (uintptr_t)log},
    {"atan2", "nn", emit_math_call, (uintptr_t)atan2},
    {"fmod", "nn", emit_math_call, (uintptr_t)fmod},
    {"hypot", "nn", emit_math_call, (uintptr_t)hypot},
    {"pow", "nn", emit_pow, 0},
    {"is_null", "?", emit_type_test, MAY_BE_NULL},
    {"is_bool", "?", emit_type_test, MAY_BE_BOOL},
    {"is_int", "?", emit_type_test, MAY_BE_LONG},
    {"is_float", "?", emit_type_test, MAY_BE_DOUBLE},
    {"is_string", "?", emit_type_test, MAY_BE_STRING},
    {"is_array", "?", emit_type_test, MAY_BE_ARRAY},
    {"is_object", "?", emit_type_test, MAY_BE_OBJECT},
    {"is_scalar", "?", emit_type_test, MAY_BE_BOOL | MAY_BE_LONG | MAY_BE_DOUBLE | MAY_BE_STRING},
    {"array_key_exists", "sa", emit_key_exists, 0},
    {"array_key_exists", "ia", emit_key_exists, 0},
    {"array_push", "r?", emit_push, 0},
    {"array_push", "r??", emit_push, 0},
    {"array_push", "r???", emit_push, 0},
    {"array_pop", "r", emit_pop, 0},
};
/* clang-format on */

static bool fits(char parameter, value argument)
{
    switch (parameter) {
    case 'i': return argument.type == TYPE_INTEGER;
    case 'n': return argument.type == TYPE_INTEGER || argument.type == TYPE_FLOAT;
    case 's': return argument.type == TYPE_STRING;
    case 'a': return argument.type == TYPE_ARRAY;
    case 'o': return argument.type == TYPE_OBJECT;
    case 'r': return argument.type == TYPE_REFERENCE;
    default: return is_usable(argument);
    }
}

bool arguments_fit(const char *letters, const value *arguments, uint32_t count)
{
    bool all_fit = strlen(letters) == count;
    for (uint32_t i = 0; all_fit && i < count; i++)
        all_fit = fits(letters[i], arguments[i]);
    return all_fit;
}

static const builtin *find_builtin(const zend_function *function, const value *arguments, uint32_t count)
{
    for (const builtin *entry = builtins; entry < builtins + sizeof builtins / sizeof *builtins; entry++)
        if (strcmp(entry->name, ZSTR_VAL(function->common.function_name)) == 0 &&
            arguments_fit(entry->parameters, arguments, count))
            return entry;
    return NULL;
}

value call_builtin(const zend_function *function, value *arguments, uint32_t count)
{
    const builtin *found = find_builtin(function, arguments, count);
    if (!found)
        return refusal();
    /* What is pushed gains a count before its argument is dropped. */
    for (uint32_t i = 0; i < (found->emit == emit_push ? 1 : count); i++)
        if (!outlives_temporary(arguments[i]))
            return refusal();
    value result = found->emit(found, arguments, count);
    for (uint32_t i = 0; i < count && result.type != TYPE_UNDEFINED; i++)
        drop(arguments[i]);
    return result;
}

#ifdef ZEND_JMP_FRAMELESS
/* Newer versions call some internal functions straight from operands, unless the namespace has its own. */
bool translate_frameless(void)
{
    if (here.opcode == ZEND_JMP_FRAMELESS) {
        if (here.root->is_lasting ||
            zend_hash_exists(EG(function_table), Z_STR_P(RT_CONSTANT(here.opline, here.opline->op1))))
            return false;
        go_to(OP_JMP_ADDR(here.opline, here.opline->op2) - here.unit->opcodes);
        return true;
    }
    value arguments[DATA + 1];
    uint32_t count = ZEND_FLF_NUM_ARGS(here.opcode);
    for (channel which = FIRST; which < count; which++)
        arguments[which] = read_operand(which, MOVING);
    value result = call_builtin(ZEND_FLF_FUNC(here.opline), arguments, count);
    return result.type != TYPE_UNDEFINED && produce(result);
}
#endif
