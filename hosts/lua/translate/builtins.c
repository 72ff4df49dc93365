/* Calls of C functions: library functions as IR where their arguments are the usual ones, then through their
 * shortcuts, and otherwise for real. */
#include "hosts/lua/translate/translate.h"

/* A call's arguments, of which the first few have been narrowed by the recording. */
typedef struct arguments {
    value_list values;
    int count;
    graft_slot at[PROFILED_OPERANDS];
} arguments;

static bool give(const translator *t, graft_slot result)
{
    finish_call_with(t, &result, 1);
    return true;
}

static bool is_numeric(const arguments *given, int index)
{
    return index < given->count &&
           (given->at[index].type == TYPE_INTEGER || given->at[index].type == TYPE_FLOAT);
}

static bool has_type(const arguments *given, int index, value_type type)
{
    return index < given->count &&
           (type == TYPE_STRING ? is_string_type(given->at[index].type) : given->at[index].type == type);
}

static bool translate_rounding(const translator *t, graft_op round, graft_slot number)
{
    if (number.type == TYPE_INTEGER)
        return give(t, number);
    graft_value whole = convert(t, GRAFT_FLOAT_TO_SINT, GRAFT_I64, op1(t, round, number.payload));
    require(t, op2k(t, GRAFT_NE, whole, INT64_MIN), "a float is too large for an integer");
    return give(t, typed(TYPE_INTEGER, whole));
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

static bool translate_math(const translator *t, library_function which, const arguments *given)
{
    graft_slot number = given->at[0];
    if (!is_numeric(given, 0))
        return false;
    switch (which) {
    case LIBRARY_ABS:
        return give(t, typed(number.type,
                             op1(t, number.type == TYPE_INTEGER ? GRAFT_ABS : GRAFT_FABS, number.payload)));
    case LIBRARY_CEIL: return translate_rounding(t, GRAFT_FCEIL, number);
    case LIBRARY_FLOOR: return translate_rounding(t, GRAFT_FFLOOR, number);
    case LIBRARY_MAX:
    case LIBRARY_MIN: return translate_extreme(t, which == LIBRARY_MAX, given);
    case LIBRARY_SQRT: return give(t, typed(TYPE_FLOAT, op1(t, GRAFT_FSQRT, to_float(t, number))));
    case LIBRARY_COS: return give(t, typed(TYPE_FLOAT, CALL(t, cos, to_float(t, number))));
    case LIBRARY_EXP: return give(t, typed(TYPE_FLOAT, CALL(t, exp, to_float(t, number))));
    case LIBRARY_SIN: return give(t, typed(TYPE_FLOAT, CALL(t, sin, to_float(t, number))));
    default: return given->count == 1 && give(t, typed(TYPE_FLOAT, CALL(t, log, to_float(t, number))));
    }
}

static graft_value byte_at(const translator *t, graft_slot string, graft_value position)
{
    graft_value place = element_address(t, string.payload, position, 1, true);
    return load_member(t, place, offsetof(vm_string, bytes) - 1, 1, IMMUTABLE);
}

static graft_slot character(const translator *t, graft_value byte)
{
    graft_value entry =
        element_address(t, address(t, t->owner->characters), byte, sizeof(vm_string *), false);
    return typed(TYPE_SHORT_STRING, load_member(t, entry, 0, sizeof(vm_string *), IMMUTABLE));
}

/* One byte from inside a string. Returns false with the path open for any other position. */
static bool translate_one_byte(const translator *t, library_function which, const arguments *given)
{
    bool has_start = has_type(given, 1, TYPE_INTEGER), has_end = has_type(given, 2, TYPE_INTEGER);
    if (!has_type(given, 0, TYPE_STRING) || given->count != 1 + has_start + has_end ||
        (has_end && !has_start) || (which == LIBRARY_SUB && !has_end))
        return false;
    graft_value position = has_start ? given->at[1].payload : i64(t, 1);
    graft_value fits = op2(t, GRAFT_ULT, op2k(t, GRAFT_SUB, position, 1), length_of_string(t, given->at[0]));
    if (has_end)
        fits = op2(t, GRAFT_AND, fits, op2(t, GRAFT_EQ, position, given->at[2].payload));
    graft_path *others = NULL;
    if (which == LIBRARY_BYTE && t->failures == 0 && (!has_end || position == given->at[2].payload))
        require(t, fits, "a position is outside the string");
    else
        others = graft->split(t->builder, fits, 800);
    graft_value byte = byte_at(t, given->at[0], position);
    give(t, which == LIBRARY_SUB ? character(t, byte)
                                 : typed(TYPE_INTEGER, convert(t, GRAFT_ZEXT, GRAFT_I64, byte)));
    if (others)
        graft->resume(t->builder, others);
    return !others;
}

static bool translate_select(const translator *t, const arguments *given)
{
    int64_t first;
    if (has_type(given, 0, TYPE_SHORT_STRING) &&
        given->at[0].payload == address(t, t->owner->characters['#']))
        return give(t, typed(TYPE_INTEGER, i64(t, given->count - 1)));
    if (!has_type(given, 0, TYPE_INTEGER) || !graft->is_constant(t->builder, given->at[0].payload, &first) ||
        first < 1 || first > given->count)
        return false;
    value_list chosen = {given->values.first + 1 + (int)first, given->count - (int)first, 0};
    finish_call(t, move_list(t, chosen, given->values.first), NOTHING_RAN);
    return true;
}

static bool translate_type(const translator *t, graft_slot value)
{
    if (value.type != TYPE_ANY)
        return give(t, typed(TYPE_SHORT_STRING,
                             address(t, t->owner->names[value_types[value.type].tag & TAG_TYPE_BITS])));
    graft_value entry =
        element_address(t, address(t, t->owner->names), op2k(t, GRAFT_AND, value.tag, TAG_TYPE_BITS),
                        sizeof(vm_string *), false);
    return give(t, typed(TYPE_SHORT_STRING, load_member(t, entry, 0, sizeof(vm_string *), IMMUTABLE)));
}

static bool translate_set_metatable(const translator *t, const arguments *given)
{
    static const char why[] = "setmetatable replaces a metatable, or may bring __gc";
    if (!has_type(given, 0, TYPE_TABLE) || !has_type(given, 1, TYPE_TABLE))
        return false;
    graft_value table = given->at[0].payload, metatable = given->at[1].payload;
    require(t, negate(t, LOAD(t, table, vm_table, metatable, ALIAS_METATABLE)), why);
    require(t, any_bit(t, LOAD(t, metatable, vm_table, flags, ALIAS_FLAGS), 1 << EVENT_GC), why);
    STORE(t, table, vm_table, metatable, metatable, ALIAS_METATABLE);
    emit_forward_barrier(t, table, given->at[1]);
    return give(t, given->at[0]);
}

static bool give_iterator(const translator *t, library_function step, graft_slot iterated, graft_slot control)
{
    graft_slot results[] = {typed(TYPE_C_FUNCTION, address(t, (void *)(uintptr_t)stock.functions[step])),
                            iterated, control};
    finish_call_with(t, results, 3);
    return true;
}

/* Without __pairs, which no flag tells of, pairs only names `next`. */
static bool translate_pairs_call(const translator *t, const arguments *given)
{
    if (!has_type(given, 0, TYPE_TABLE))
        return false;
    require(t, lacks_handler(t, given->at[0].payload, EVENT_INDEX, 0), "a table may have __pairs");
    return give_iterator(t, LIBRARY_NEXT, given->at[0], typed(TYPE_NIL, 0));
}

static bool translate_guessing(const translator *t, library_function which, const arguments *given)
{
    switch (which) {
    case LIBRARY_ASSERT:
        require(t, is_truthy(t, given->at[0]), "an assertion fails");
        finish_call(t,
                    move_list(t, (value_list){given->values.first + 1, given->count, 0}, given->values.first),
                    NOTHING_RAN);
        return true;
    case LIBRARY_PAIRS: return translate_pairs_call(t, given);
    case LIBRARY_SETMETATABLE: return translate_set_metatable(t, given);
    case LIBRARY_CHAR:
        if (given->count != 1 || !has_type(given, 0, TYPE_INTEGER))
            return false;
        require(t, op2k(t, GRAFT_ULE, given->at[0].payload, UINT8_MAX), "a character's code is out of range");
        return give(t, character(t, given->at[0].payload));
    default: return which >= LIBRARY_ABS && which <= LIBRARY_SQRT && translate_math(t, which, given);
    }
}

static bool translate_as_ir(const translator *t, library_function which, value_list values)
{
    arguments given = {values, values.count - 1, {{0}}};
    bool is_math = which >= LIBRARY_ABS && which <= LIBRARY_SQRT;
    bool needs_types = is_math || which == LIBRARY_BYTE || which == LIBRARY_SUB || which == LIBRARY_LEN ||
                       which == LIBRARY_CHAR || which == LIBRARY_SETMETATABLE || which == LIBRARY_PAIRS;
    if (given.count < 1)
        return false;
    for (int index = 0; index < given.count && index < PROFILED_OPERANDS; index++) {
        operand source = register_operand(values.first + 1 + index - t->first_slot);
        given.at[index] =
            needs_types ? read_operand(t, &source, index, is_math ? 2 : 1) : read_register(t, source.index);
    }
    switch (which) {
    case LIBRARY_IPAIRS:
        return give_iterator(t, LIBRARY_IPAIRS_STEP, given.at[0], typed(TYPE_INTEGER, i64(t, 0)));
    case LIBRARY_SELECT: return translate_select(t, &given);
    case LIBRARY_TYPE: return translate_type(t, given.at[0]);
    case LIBRARY_LEN:
        return has_type(&given, 0, TYPE_STRING) &&
               give(t, typed(TYPE_INTEGER, length_of_string(t, given.at[0])));
    case LIBRARY_BYTE:
    case LIBRARY_SUB: return translate_one_byte(t, which, &given);
    default: return t->failures == 0 && translate_guessing(t, which, &given);
    }
}

static void write_call(const translator *t, value_list values)
{
    graft->write_slots(t->builder, (uint32_t)values.first,
                       values.count == COUNT_UNKNOWN ? 0 : (uint32_t)values.count);
}

static void require_c_room(const translator *t, value_list values)
{
    require_room(t, element_address(t, slot_address(t, values.first + LUA_MINSTACK), count_of(t, values),
                                    sizeof(vm_value), false));
}

void translate_c_call(const translator *t, value_list values)
{
    int wanted = wanted_results(t);
    require_c_room(t, values);
    if (opcode_of(t->instruction) == OP_TAILCALL && field_k(t->instruction))
        close_frame_variables(t, 0);
    drop_list(t);
    write_call(t, values);
    before_real_call(t, values.first);
    graft_value caller = make_frames_real(t, decode_call(t->proto, t->pc).next_pc);
    graft_value count =
        CALL(t, call_c_function, region_register(t, REGISTER_THREAD), caller, slot_address(t, values.first),
             op2k(t, GRAFT_SUB, count_of(t, values), 1), i32(t, wanted));
    after_real_call(t);
    finish_call(t, (value_list){values.first, wanted == LUA_MULTRET ? COUNT_UNKNOWN : wanted, count}, C_RAN);
}

static bool translate_shortcut(const translator *t, const library_entry *entry, value_list values)
{
    require_c_room(t, values);
    write_call(t, values);
    graft_value inputs[] = {region_register(t, REGISTER_THREAD), slot_address(t, values.first),
                            op2k(t, GRAFT_SUB, count_of(t, values), 1)};
    graft_value count =
        call_helper(t, entry->traits & CHANGES_TABLES ? HELPER_changing_shortcut : HELPER_reading_shortcut,
                    address(t, (void *)(uintptr_t)entry->quick), inputs);
    graft_path *declined = graft->split(t->builder, op2k(t, GRAFT_SGE, count, 0), GRAFT_LIKELY);
    graft->forget_slots(t->builder, (uint32_t)values.first, UINT32_MAX);
    finish_call(t, (value_list){values.first, COUNT_UNKNOWN, count}, NOTHING_RAN);
    graft->resume(t->builder, declined);
    if (t->failures > 0)
        return false;
    expect(t, op2k(t, GRAFT_NE, count, WANTS_COLLECTION), "the collector is due");
    graft->deoptimise(t->builder, (uint32_t)t->pc, 0, "a library function has unusual arguments");
    return true;
}

bool translate_library_call(const translator *t, library_function which, value_list values)
{
    const library_entry *entry = &library_entries[which];
    return (values.count != COUNT_UNKNOWN && translate_as_ir(t, which, values)) ||
           (entry->quick && translate_shortcut(t, entry, values));
}
