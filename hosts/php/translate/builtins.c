/* Internal functions that are compiled in line, for arguments of exactly the types that they declare. */
#include "hosts/php/translate/builtins.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/numbers.h"
#include "hosts/php/translate/arithmetic.h"
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/compare.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/translate/roots.h"
#include "hosts/php/translate/strings.h"
#include "hosts/php/vm/releases.h"

#include <main/php_main.h>
#include <math.h>

typedef struct builtin {
    const char *name;
    const char *parameters; /* for arguments_fit() */
    value (*emit)(translation *t, const struct builtin *self, const value *arguments, uint32_t count);
    uintptr_t detail;
} builtin;

static value refusal(translation *t)
{
    return scalar(t, TYPE_UNDEFINED, 0);
}

#define BUILTIN(name)                                                                                      \
    static value name(translation *t, __attribute__((unused)) const builtin *self, const value *arguments, \
                      __attribute__((unused)) uint32_t count)

BUILTIN(emit_strlen)
{
    return scalar(t, TYPE_INTEGER, string_length(t, arguments[0]));
}

BUILTIN(emit_count)
{
    return scalar(t, TYPE_INTEGER, array_length(t, arguments[0]));
}

BUILTIN(emit_ord)
{
    if (PHP_VERSION_ID >= 80500)
        require(t, op2k(t, GRAFT_EQ, string_length(t, arguments[0]), 1), "ord() is not given one byte");
    return scalar(t, TYPE_INTEGER, widen(t, string_byte(t, arguments[0], word(t, 0))));
}

BUILTIN(emit_chr)
{
    if (PHP_VERSION_ID >= 80500)
        require(t, op2k(t, GRAFT_ULE, arguments[0].payload, UINT8_MAX), "chr() is not given a byte");
    return character(t,
                     op2k(t, GRAFT_AND, convert(t, GRAFT_TRUNC, GRAFT_I32, arguments[0].payload), UINT8_MAX));
}

BUILTIN(emit_substr)
{
    prepare_allocation(t);
    return new_string(t, CALL(t, SLICE, arguments[0].payload, arguments[1].payload,
                              count > 2 ? arguments[2].payload : word(t, ZEND_LONG_MAX)));
}

BUILTIN(emit_lower)
{
    prepare_allocation(t);
    return new_string(t, CALL(t, TO_LOWER, arguments[0].payload));
}

BUILTIN(emit_intdiv)
{
    require_safe_divisor(t, arguments[1].payload);
    return scalar(t, TYPE_INTEGER, op2(t, GRAFT_SDIV, arguments[0].payload, arguments[1].payload));
}

BUILTIN(emit_abs)
{
    if (arguments[0].type == TYPE_FLOAT)
        return scalar(t, TYPE_FLOAT, op1(t, GRAFT_FABS, arguments[0].payload));
    require(t, op2k(t, GRAFT_NE, arguments[0].payload, ZEND_LONG_MIN), "an int overflows into a float");
    return scalar(t, TYPE_INTEGER, op1(t, GRAFT_ABS, arguments[0].payload));
}

/* Versions differ in which of two equal floats they give, and on NAN; that shows only for zeros. */
static graft_value extreme_float(translation *t, graft_op op, graft_value one, graft_value other)
{
    graft_value same_bits = op2(t, GRAFT_EQ, convert(t, GRAFT_BITCAST, GRAFT_I64, one),
                                convert(t, GRAFT_BITCAST, GRAFT_I64, other));
    graft_block after = when(t, op2(t, GRAFT_FNLG, one, other), GRAFT_UNLIKELY);
    require(t, same_bits, "min() or max() meets NAN or -0");
    end_when(t, after);
    return op2(t, op, one, other);
}

/* An int and a float, which must differ. */
static value extreme_of_both(translation *t, bool wants_less, value integer, value real)
{
    graft_value is_less = op2(t, GRAFT_FLT, real.payload, as_float(t, integer));
    graft_value is_greater = op2(t, GRAFT_FGT, real.payload, as_float(t, integer));
    require(t, op2(t, GRAFT_OR, is_less, is_greater), "min() or max() meets an int and an equal float");
    return integer_or_float(t, wants_less ? is_less : is_greater, integer.payload, real.payload);
}

BUILTIN(emit_extreme)
{
    bool is_float_first = arguments[0].type == TYPE_FLOAT;
    if (count == 2 && arguments[0].type != arguments[1].type)
        return extreme_of_both(t, self->detail == GRAFT_SMIN, arguments[is_float_first],
                               arguments[!is_float_first]);
    value result = scalar(t, arguments[0].type, arguments[0].payload);
    for (uint32_t i = 1; i < count; i++) {
        if (arguments[i].type != result.type)
            return refusal(t);
        if (result.type == TYPE_INTEGER)
            result.payload = op2(t, self->detail, result.payload, arguments[i].payload);
        else
            result.payload = extreme_float(t, self->detail == GRAFT_SMIN ? GRAFT_FLESSER : GRAFT_FGREATER,
                                           result.payload, arguments[i].payload);
    }
    return result;
}

BUILTIN(emit_intval)
{
    return to_integer(t, arguments[0]);
}

BUILTIN(emit_floatval)
{
    return scalar(t, TYPE_FLOAT, as_float(t, arguments[0]));
}

BUILTIN(emit_float_operation)
{
    return scalar(t, TYPE_FLOAT, op1(t, self->detail, as_float(t, arguments[0])));
}

BUILTIN(emit_math_call)
{
    graft_value function = pointer(t, (void *)self->detail);
    return scalar(t, TYPE_FLOAT,
                  count == 1
                      ? CALL_AT(t, MATH_1, function, as_float(t, arguments[0]))
                      : CALL_AT(t, MATH_2, function, as_float(t, arguments[0]), as_float(t, arguments[1])));
}

BUILTIN(emit_pow)
{
    return calculate(t, ZEND_POW, arguments[0], arguments[1]);
}

BUILTIN(emit_type_test)
{
    return boolean(t, type_is_in(t, arguments[0], self->detail));
}

BUILTIN(emit_key_exists)
{
    graft_value element = arguments[0].type == TYPE_STRING
                              ? CALL(t, FIND_KEY, arguments[1].payload, arguments[0].payload)
                              : CALL(t, FIND_INDEX, arguments[1].payload, arguments[0].payload);
    return boolean(t, op2k(t, GRAFT_NE, load_tag(t, heap_place(element, 0, ELEMENTS)), IS_UNDEF));
}

static graft_value array_behind(translation *t, value reference)
{
    place holder = inside_reference(reference.payload, TARGET);
    require(t, has_type(t, load_tag(t, holder), TYPE_ARRAY), "a stack is no array");
    value array =
        counted(t, TYPE_ARRAY, load(t, GRAFT_PTR, holder.address, holder.offset, holder.aliases), BORROWED);
    return copy_if_shared(t, holder, array);
}

BUILTIN(emit_push)
{
    for (uint32_t i = 1; i < count; i++)
        if (!is_usable(arguments[i]))
            return refusal(t);
    graft_value array = array_behind(t, arguments[0]);
    require_room_to_append(t, array);
    for (uint32_t i = 1; i < count; i++) {
        store_value(t, append_element(t, array, false), arguments[i]);
        add_reference(t, arguments[i]);
    }
    return scalar(t, TYPE_INTEGER, array_length(t, counted(t, TYPE_ARRAY, array, BORROWED)));
}

/* Or shifts, if the detail says so. */
BUILTIN(emit_pop)
{
    graft_value array = array_behind(t, arguments[0]);
    graft_value used = array_field(t, array, offsetof(zend_array, nNumUsed)),
                left = op2k(t, GRAFT_SUB, used, 1);
    graft_value flags = op2k(t, GRAFT_AND, array_field(t, array, offsetof(zend_array, u.flags)),
                             HASH_FLAG_PACKED | ITERATOR_COUNT_MASK);
    require(t, op2k(t, GRAFT_EQ, flags, HASH_FLAG_PACKED), "a stack is no plain list");
    require(t, op2(t, GRAFT_EQ, array_field(t, array, offsetof(zend_array, nNumOfElements)), used),
            "a stack has holes");
    require(t,
            op2(t, GRAFT_EQ, array_field(t, array, offsetof(zend_array, nNextFreeElement)), widen(t, used)),
            "a stack has holes");
    require(t, op2k(t, GRAFT_NE, used, 0), "a stack is empty");
    graft_value position = self->detail ? word(t, 0) : widen(t, left);
    value last = read_place(t, heap_place(element_at(t, array_field(t, array, offsetof(zend_array, arData)),
                                                     position, sizeof(zval)),
                                          0, ELEMENTS));
    if (t->opline->result_type == IS_UNUSED && last.type != TYPE_STRING && may_be_counted(t, last)) {
        if (last.type != TYPE_ANY)
            return refusal(t);
        require(t,
                op2(t, GRAFT_OR, has_type(t, last.tag, TYPE_STRING),
                    negation(t, has_bits(t, last.tag, IS_TYPE_REFCOUNTED << Z_TYPE_FLAGS_SHIFT))),
                "an unused result has to be released");
    }
    if (self->detail ? this_release.shift_holds_element : this_release.pop_holds_element)
        note_as_root(t, last);
    if (self->detail)
        CALL(t, SHIFT_DOWN, array);
    set_length(t, array, left, left);
    store(t, array, offsetof(zend_array, nInternalPointer), i32(t, 0), TABLES);
    last.mark = OWNED;
    return last;
}

BUILTIN(emit_move)
{
    graft_value element =
        CALL(t, MOVE_POINTER, array_behind(t, arguments[0]), i32(t, (uint32_t)self->detail));
    return (value){.mark = BORROWED,
                   .payload = load(t, GRAFT_I64, element, 0, ELEMENTS),
                   .tag = load_tag(t, heap_place(element, 0, ELEMENTS))};
}

BUILTIN(emit_assert)
{
    require(t, op2k(t, GRAFT_EQ, arguments[0].tag, IS_TRUE), "an assertion fails");
    return boolean(t, i32(t, 1));
}

/* clang-format off */
static const builtin builtins[] = {
    {"strlen", "s", emit_strlen, 0},
    {"count", "a", emit_count, 0},
    {"ord", "s", emit_ord, 0},
    {"chr", "i", emit_chr, 0},
    {"substr", "si", emit_substr, 0},
    {"substr", "sii", emit_substr, 0},
    {"strtolower", "s", emit_lower, 0},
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
    {"fmod", "nn", emit_math_call, (uintptr_t)float_remainder},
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
    {"array_shift", "r", emit_pop, true},
    {"reset", "r", emit_move, TO_FIRST},
    {"next", "r", emit_move, TO_NEXT},
    {"end", "r", emit_move, TO_LAST},
    {"assert", "bs", emit_assert, 0},
};
/* clang-format on */

static bool fits(char parameter, value argument)
{
    switch (parameter) {
    case 'b': return argument.type == TYPE_BOOLEAN;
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

value call_builtin(translation *t, const zend_function *function, value *arguments, uint32_t count)
{
    const builtin *found = find_builtin(function, arguments, count);
    if (!found)
        return refusal(t);
    /* What is pushed gains a count before its argument is dropped. */
    for (uint32_t i = 0; i < (found->emit == emit_push ? 1 : count); i++)
        if (!outlives_temporary(t, arguments[i]))
            return refusal(t);
    value result = found->emit(t, found, arguments, count);
    for (uint32_t i = 0; i < count && result.type != TYPE_UNDEFINED; i++)
        drop(t, arguments[i]);
    return result;
}

#ifdef ZEND_JMP_FRAMELESS
/* Newer versions call some internal functions straight from operands, unless the namespace has its own. */
bool translate_frameless(translation *t)
{
    if (t->opcode == ZEND_JMP_FRAMELESS) {
        if (!ask(t, ASK_FUNCTION, NULL))
            return false;
        go_to(t, OP_JMP_ADDR(t->opline, t->opline->op2) - t->unit->opcodes);
        return true;
    }
    if (!opline_for_backtraces(t))
        return false;
    value arguments[DATA + 1];
    uint32_t count = ZEND_FLF_NUM_ARGS(t->opcode);
    for (channel which = FIRST; which < count; which++)
        arguments[which] = read_operand(t, which, MOVING);
    value result = call_builtin(t, ZEND_FLF_FUNC(t->opline), arguments, count);
    if (result.type == TYPE_UNDEFINED && !t->has_failed)
        result = call_quietly(t, ZEND_FLF_FUNC(t->opline), t->frameless_context, arguments, count);
    return result.type != TYPE_UNDEFINED && produce(t, result);
}
#endif
