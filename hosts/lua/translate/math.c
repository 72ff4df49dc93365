/* The math library as IR, for arguments that are numbers. */
#include "hosts/lua/translate/math.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/arithmetic.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/values.h"
#include <math.h>

static bool is_numeric(const arguments *given, int index)
{
    return has_argument(given, index, TYPE_INTEGER) || has_argument(given, index, TYPE_FLOAT);
}

static graft_slot require_whole(const translator *t, graft_value rounded)
{
    graft_value integer = convert(t, GRAFT_FLOAT_TO_SINT, GRAFT_I64, rounded);
    require(t, op2k(t, GRAFT_NE, integer, INT64_MIN), "a float is too large for an integer");
    return typed(TYPE_INTEGER, integer);
}

static bool translate_rounding(const translator *t, graft_op round, graft_slot number)
{
    return give(t, number.type == TYPE_INTEGER ? number : require_whole(t, op1(t, round, number.payload)));
}

static bool translate_parts(const translator *t, graft_slot number)
{
    graft_slot parts[] = {number, typed(TYPE_FLOAT, f64(t, 0))};
    if (number.type == TYPE_FLOAT) {
        graft_value whole = op1(t, GRAFT_FTRUNC, number.payload);
        parts[0] = require_whole(t, whole);
        parts[1].payload = op2(t, GRAFT_FSUB, number.payload, whole);
    }
    finish_call_with(t, parts, 2);
    return true;
}

static bool translate_scaling(const translator *t, graft_slot number, double factor)
{
    return give(t, typed(TYPE_FLOAT, op2(t, GRAFT_FMUL, to_float(t, number), f64(t, factor))));
}

/* The first of equal arguments wins, and none is converted. */
static bool translate_extreme(const translator *t, bool is_maximum, const arguments *given)
{
    graft_slot best = given->at[0];
    for (int index = 1; index < given->count; index++)
        if (index == PROFILED_OPERANDS || !is_numeric(given, index))
            return false;
    for (int index = 1; index < given->count; index++) {
        graft_slot next = given->at[index];
        if (best.type == TYPE_INTEGER && next.type == TYPE_INTEGER) {
            best.payload = op2(t, is_maximum ? GRAFT_SMAX : GRAFT_SMIN, best.payload, next.payload);
        } else if (best.type == TYPE_FLOAT && next.type == TYPE_FLOAT) {
            best.payload = op2(t, is_maximum ? GRAFT_FGREATER : GRAFT_FLESSER, best.payload, next.payload);
        } else if (index + 1 == given->count) {
            graft_value wins =
                compare_numbers(t, LUA_OPLT, is_maximum ? best : next, is_maximum ? next : best);
            best = (graft_slot){.type = TYPE_ANY,
                                .payload = pick(t, wins, bits_of(t, next), bits_of(t, best)),
                                .tag = pick(t, wins, tag_of(t, next), tag_of(t, best))};
        } else {
            return false;
        }
    }
    return give(t, best);
}

static bool translate_remainder(const translator *t, graft_slot a, graft_slot b)
{
    if (a.type != TYPE_INTEGER || b.type != TYPE_INTEGER)
        return give(
            t, typed(TYPE_FLOAT, remainder_of(t, to_float(t, a), to_float(t, b), HELPER(float_remainder))));
    require(t, op2k(t, GRAFT_SGT, b.payload, 0), "a divisor is not positive");
    return give(t, typed(TYPE_INTEGER, op2(t, GRAFT_SREM, a.payload, b.payload)));
}

bool translate_random(const translator *t, const arguments *given)
{
    for (int index = 0; index < given->count; index++)
        if (index == 2 || !has_argument(given, index, TYPE_INTEGER))
            return false;
    vm_userdata model = {0};
    graft_value closure = assume_type(t, read_slot(t, given->values.first), TYPE_C_CLOSURE).payload;
    graft_value holder = GRAFT_LOAD(t, closure, vm_c_closure, upvalues[0].as.userdata, ALIAS_UPVALUES);
    graft_value state = op2k(t, GRAFT_ADD, holder, (char *)userdata_memory(&model) - (char *)&model);
    if (given->count == 0) {
        graft_value bits = op2k(t, GRAFT_SHR, CALL(t, random_up_to, state, i64(t, -1)), 11);
        return give(t, typed(TYPE_FLOAT,
                             op2(t, GRAFT_FMUL, to_float(t, typed(TYPE_INTEGER, bits)), f64(t, 0x1p-53))));
    }
    graft_value low = given->count == 2 ? given->at[0].payload : i64(t, 1),
                high = given->at[given->count - 1].payload;
    require(t, op2(t, GRAFT_SLE, low, high), "an interval is empty");
    return give(t, typed(TYPE_INTEGER,
                         op2(t, GRAFT_ADD, low, CALL(t, random_up_to, state, op2(t, GRAFT_SUB, high, low)))));
}

static bool call_c_library(const translator *t, const graft_helper_row *which, graft_slot number)
{
    return give(t, typed(TYPE_FLOAT, GRAFT_CALL(t, which, to_float(t, number))));
}

bool translate_math(const translator *t, library_function which, const arguments *given)
{
    graft_slot number = given->at[0];
    bool is_whole = number.type == TYPE_INTEGER;
    if (!is_numeric(given, 0))
        return false;
    switch (which) {
    case LIBRARY_ABS:
        return give(t, typed(number.type, op1(t, is_whole ? GRAFT_ABS : GRAFT_FABS, number.payload)));
    case LIBRARY_ACOS: return call_c_library(t, HELPER(acos), number);
    case LIBRARY_ASIN: return call_c_library(t, HELPER(asin), number);
    case LIBRARY_ATAN:
        return (given->count == 1 || is_numeric(given, 1)) &&
               give(t, typed(TYPE_FLOAT, CALL(t, atan2, to_float(t, number),
                                              given->count == 1 ? f64(t, 1) : to_float(t, given->at[1]))));
    case LIBRARY_CEIL: return translate_rounding(t, GRAFT_FCEIL, number);
    case LIBRARY_COS: return call_c_library(t, HELPER(cos), number);
    case LIBRARY_DEG: return translate_scaling(t, number, 180 / M_PI);
    case LIBRARY_EXP: return call_c_library(t, HELPER(exp), number);
    case LIBRARY_FLOOR: return translate_rounding(t, GRAFT_FFLOOR, number);
    case LIBRARY_FMOD: return is_numeric(given, 1) && translate_remainder(t, number, given->at[1]);
    case LIBRARY_LOG: return given->count == 1 && call_c_library(t, HELPER(log), number);
    case LIBRARY_LOG10: return call_c_library(t, HELPER(log10), number);
    case LIBRARY_MATH_TYPE:
        return give(
            t, typed(TYPE_SHORT_STRING, pointer(t, t->owner->names[is_whole ? NAME_INTEGER : NAME_FLOAT])));
    case LIBRARY_MAX:
    case LIBRARY_MIN: return translate_extreme(t, which == LIBRARY_MAX, given);
    case LIBRARY_MODF: return translate_parts(t, number);
    case LIBRARY_POW:
        return is_numeric(given, 1) &&
               give(t, typed(TYPE_FLOAT, CALL(t, quick_pow, to_float(t, number), to_float(t, given->at[1]))));
    case LIBRARY_RAD: return translate_scaling(t, number, M_PI / 180);
    case LIBRARY_SIN: return call_c_library(t, HELPER(sin), number);
    case LIBRARY_SQRT: return give(t, typed(TYPE_FLOAT, op1(t, GRAFT_FSQRT, to_float(t, number))));
    case LIBRARY_TAN: return call_c_library(t, HELPER(tan), number);
    default: return give(t, typed(TYPE_INTEGER, to_integer(t, number)));
    }
}
