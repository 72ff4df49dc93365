/* Calls of C functions: library functions as IR where their arguments are the usual ones, then through their
 * shortcuts, and otherwise for real. */
#include "hosts/lua/translate/builtins.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/arrays.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/counting.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/math.h"
#include "hosts/lua/translate/region.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/sinking.h"
#include "hosts/lua/translate/strings.h"
#include "hosts/lua/translate/tables.h"
#include "hosts/lua/translate/values.h"

bool give(const translator *t, graft_slot result)
{
    finish_call_with(t, &result, 1);
    return true;
}

bool has_argument(const arguments *given, int index, value_type type)
{
    return index < given->count &&
           (type == TYPE_STRING ? is_string_type(given->at[index].type) : given->at[index].type == type);
}

static bool translate_select(const translator *t, const arguments *given)
{
    int64_t first;
    if (has_argument(given, 0, TYPE_SHORT_STRING) &&
        given->at[0].payload == pointer(t, t->owner->names[NAME_HASH]))
        return give(t, typed(TYPE_INTEGER, i64(t, given->count - 1)));
    if (!has_argument(given, 0, TYPE_INTEGER) || !is_constant(t, given->at[0].payload, &first) || first < 1 ||
        first > given->count)
        return false;
    value_list chosen = {given->values.first + 1 + (int)first, given->count - (int)first, 0};
    finish_call(t, move_list(t, chosen, given->values.first), NOTHING_RAN);
    return true;
}

static bool translate_type(const translator *t, graft_slot value)
{
    if (value.type != TYPE_ANY)
        return give(t, typed(TYPE_SHORT_STRING,
                             pointer(t, t->owner->names[value_types[value.type].tag & TAG_TYPE_BITS])));
    graft_value entry =
        element_address(t, pointer(t, t->owner->names), op2k(t, GRAFT_AND, value.tag, TAG_TYPE_BITS),
                        sizeof(vm_string *), false);
    return give(t, typed(TYPE_SHORT_STRING, load_integer(t, entry, 0, sizeof(vm_string *), IMMUTABLE)));
}

static bool translate_set_metatable(const translator *t, const arguments *given)
{
    static const char why[] = "setmetatable replaces a metatable, or may bring __gc";
    graft_slot table = peek_slot(t, given->values.first + 1); /* The metatable may have held it. */
    if (!is_table_type(table.type) || !has_argument(given, 1, TYPE_TABLE))
        return false;
    graft_value metatable = given->at[1].payload;
    require(t, negation(t, metatable_of_table(t, table)), why);
    require(t, is_known_to_lack(t, metatable, EVENT_GC), why);
    if (is_virtual(table.type)) {
        set_virtual_metatable(t, table, metatable);
    } else {
        GRAFT_STORE(t, table.payload, vm_table, metatable, metatable, ALIAS_METATABLE);
        emit_forward_barrier(t, table.payload, given->at[1]);
    }
    return give(t, table);
}

/* Leaves the path open where a metatable has a substitute. */
static void translate_get_metatable(const translator *t, graft_slot table)
{
    const vm_string *name = t->owner->names[NAME_METATABLE];
    graft_value metatable = metatable_of_table(t, table);
    graft_path *others = graft->split(t->builder, negation(t, metatable), GRAFT_EVEN);
    give(t, typed(TYPE_NIL, 0));
    graft->resume(t->builder, others);
    value_place substitute = search_for_field(t, metatable, pointer(t, name), name);
    others = graft->split(t->builder, negation(t, holds_value(t, substitute, family_of_field(name))),
                          GRAFT_LIKELY);
    give(t, typed(TYPE_TABLE, metatable));
    graft->resume(t->builder, others);
}

/* The recording does not tell short strings from long ones. */
static bool translate_raw_get(const translator *t, graft_value table, graft_slot key)
{
    graft_path *others = NULL;
    if (key.type == TYPE_STRING) {
        others = graft->split(t->builder, is_of_type(t, key, TYPE_SHORT_STRING), GRAFT_LIKELY);
        key = assume_type(t, key, TYPE_SHORT_STRING);
    }
    graft_slot value;
    return read_raw(t, table, key, &value) && give(t, value) && !resume_others(t, others);
}

static bool give_iterator(const translator *t, library_function step, graft_slot iterated, graft_slot control)
{
    graft_slot results[] = {typed(TYPE_C_FUNCTION, pointer(t, (void *)(uintptr_t)stock.functions[step])),
                            iterated, control, typed(TYPE_NIL, 0)};
    finish_call_with(t, results, step == LIBRARY_NEXT ? PAIRS_RESULTS : 3);
    return true;
}

/* Without __pairs or __ipairs, which no flag tells of, these only name a function. */
static bool translate_pairs_call(const translator *t, library_function which, const arguments *given)
{
    if (which == LIBRARY_PAIRS || MAY_HEED_IPAIRS) {
        if (!has_argument(given, 0, TYPE_TABLE) || recorded_routes(t) & ROUTE_HAS_METATABLE)
            return false;
        require(t, lacks_handler(t, given->at[0].payload, EVENT_INDEX, 0),
                "a table may have __pairs or __ipairs");
    }
    return which == LIBRARY_PAIRS
               ? give_iterator(t, LIBRARY_NEXT, given->at[0], typed(TYPE_NIL, 0))
               : give_iterator(t, LIBRARY_IPAIRS_STEP, given->at[0], typed(TYPE_INTEGER, i64(t, 0)));
}

static bool is_math(library_function which)
{
    return which >= LIBRARY_ABS && which <= LIBRARY_TOINTEGER;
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

    case LIBRARY_SETMETATABLE: return translate_set_metatable(t, given);
    case LIBRARY_GETMETATABLE:
        if (has_argument(given, 0, TYPE_TABLE) && !graft->is_thrifty(t->builder))
            translate_get_metatable(t, given->at[0]);
        return false;
    case LIBRARY_RAWGET:
        return given->count == 2 && has_argument(given, 0, TYPE_TABLE) &&
               translate_raw_get(t, given->at[0].payload, given->at[1]);
    case LIBRARY_TONUMBER:
        return given->count == 1 &&
               (has_argument(given, 0, TYPE_INTEGER) || has_argument(given, 0, TYPE_FLOAT)) &&
               give(t, given->at[0]);
    case LIBRARY_CHAR: return translate_char(t, given);
    case LIBRARY_RANDOM: return translate_random(t, given);
    case LIBRARY_INSERT:
        if (given->count == 2 && has_argument(given, 0, TYPE_TABLE) && !graft->is_thrifty(t->builder))
            translate_push(t, given->at[0].payload, given->at[1]);
        return false;
    case LIBRARY_REMOVE:
        if (given->count == 1 && has_argument(given, 0, TYPE_TABLE) && !graft->is_thrifty(t->builder))
            translate_pop(t, given->at[0].payload);
        return false;
    default: return is_math(which) && translate_math(t, which, given);
    }
}

static bool translate_as_ir(const translator *t, library_function which, value_list values)
{
    arguments given = {values, values.count - 1, {{0}}};
    bool needs_types = is_math(which) || library_entries[which].traits & NEEDS_TYPES;
    if (given.count < 1 && which != LIBRARY_RANDOM)
        return false;
    for (int index = 0; index < given.count && index < PROFILED_OPERANDS; index++) {
        operand source = register_operand(values.first + 1 + index - t->first_slot);
        bool is_typed = needs_types && (which != LIBRARY_INSERT || index == 0);
        given.at[index] = is_typed ? peek_operand(t, &source, index, is_math(which) ? 2 : 1)
                                   : peek_register(t, source.index);
        if (index > 0 || (which != LIBRARY_SETMETATABLE && which != LIBRARY_TYPE))
            given.at[index] = materialise(t, given.at[index]);
    }
    switch (which) {
    case LIBRARY_IPAIRS:
    case LIBRARY_PAIRS: return translate_pairs_call(t, which, &given);
    case LIBRARY_SELECT: return translate_select(t, &given);
    case LIBRARY_TYPE: return translate_type(t, given.at[0]);
    case LIBRARY_LEN:
        return has_argument(&given, 0, TYPE_STRING) &&
               give(t, typed(TYPE_INTEGER, length_of_string(t, given.at[0])));
    case LIBRARY_BYTE: return translate_byte(t, &given);
    case LIBRARY_SUB: return translate_sub(t, &given);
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
    require_room(t, values.first + LUA_MINSTACK, count_of(t, values));
}

/* Calls a helper that makes the C function's frame. */
static graft_value call_with_frame(const translator *t, const graft_helper_row *helper, value_list *values,
                                   int wanted)
{
    if (t->instruction.closes)
        close_frame_variables(t, 0);
    drop_list(t);
    *values = move_to_call(t, *values);
    write_call(t, *values);
    before_real_call(t, values->first);
    pay_steps(t, steps_to_call(t));
    count_steps(t, -steps_of(t));
    graft_value inputs[] = {region_register(t, REGISTER_THREAD), frames_for_call(t, own_call(t).next_pc),
                            slot_address(t, values->first), op2k(t, GRAFT_SUB, count_of(t, *values), 1),
                            i32(t, wanted)};
    count_metamethods(t, nested_metamethods(t));
    graft_value count = GRAFT_EMIT(t, call, GRAFT_EMIT(t, helper_of, helper), 0, inputs, NULL);
    count_metamethods(t, -nested_metamethods(t));
    return count;
}

static void call_c(const translator *t, const graft_helper_row *helper, value_list values, bool is_known)
{
    int wanted = wanted_results(t);
    graft_value count = call_with_frame(t, helper, &values, wanted);
    after_real_call(t);
    if (!is_known) /* A module that was linked into the interpreter may have called lua_setlocal. */
        graft->forget_slots(t->builder, 0, UINT32_MAX);
    finish_call(t, (value_list){values.first, wanted == LUA_MULTRET ? COUNT_UNKNOWN : wanted, count}, C_RAN);
}

void prepare_c_call(const translator *t, value_list values)
{
    require_c_room(t, values);
    if (own_call(t).is_metamethod)
        require_c_depth(t);
}

void make_c_call(const translator *t, value_list values, bool is_known)
{
    call_c(t, HELPER(call_c_function), values, is_known);
}

void translate_c_call(const translator *t, value_list values, bool is_known)
{
    prepare_c_call(t, values);
    make_c_call(t, values, is_known);
}

void translate_c_handler_call(const translator *t, value_list values)
{
    require_c_room(t, (value_list){values.first + 1, values.count, values.counted});
    call_c(t, HELPER(call_c_handler), values, false);
}

static bool translate_yield(const translator *t, value_list values)
{
    require(t, may_yield(t), "a yield is not allowed");
    require_c_room(t, values);
    call_with_frame(t, HELPER(suspend_thread), &values, wanted_results(t));
    graft->ret(t->builder, (graft_value[]){i32(t, YIELDED)});
    return true;
}

static bool translate_shortcut(const translator *t, const library_entry *entry, value_list values)
{
    require_c_room(t, values);
    write_call(t, values);
    const graft_helper_row *helper =
        entry->traits & CHANGES_TABLES ? HELPER(changing_shortcut) : HELPER(reading_shortcut);
    graft_value count = GRAFT_CALL_AT(t, helper, pointer(t, (void *)(uintptr_t)entry->quick),
                                      region_register(t, REGISTER_THREAD), slot_address(t, values.first),
                                      op2k(t, GRAFT_SUB, count_of(t, values), 1));
    graft_path *declined = graft->split(t->builder, op2k(t, GRAFT_SGE, count, 0), GRAFT_LIKELY);
    graft->forget_slots(t->builder, (uint32_t)values.first, UINT32_MAX);
    finish_call(t, (value_list){values.first, COUNT_UNKNOWN, count}, NOTHING_RAN);
    graft->resume(t->builder, declined);
    if (t->failures > 0 || entry->traits & OFTEN_DECLINES)
        return false;
    expect(t, op2k(t, GRAFT_NE, count, WANTS_COLLECTION), "the collector is due");
    graft->deoptimise(t->builder, (uint32_t)t->resume_pc, 0, "a library function has unusual arguments");
    return true;
}

bool translate_library_call(const translator *t, library_function which, value_list values)
{
    const library_entry *entry = &library_entries[which];
    if (which == LIBRARY_OWN_INSERT)
        which = LIBRARY_INSERT;
    if (which == LIBRARY_OWN_REMOVE)
        which = LIBRARY_REMOVE;
    if (which == LIBRARY_YIELD)
        return translate_yield(t, values);
    return (values.count != COUNT_UNKNOWN && translate_as_ir(t, which, values)) ||
           (entry->quick && translate_shortcut(t, entry, values));
}
