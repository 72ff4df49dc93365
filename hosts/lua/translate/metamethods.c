/* Finds a metamethod where the recording did, and calls it like any function. As in calls.c, all guards come
 * before any slot changes. */
#include "hosts/lua/translate/metamethods.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/builtins.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/sinking.h"
#include "hosts/lua/translate/values.h"

bool has_lua_handlers(const translator *t)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = read_facts(t, CHANNEL_CALLEE, facts);
    for (uint32_t index = 0; index < count && index < GRAFT_FACTS; index++)
        if (facts[index].value % (1 << CALLEE_KIND_BITS) != CALLEE_LUA_HANDLER)
            return false;
    return count > 0 && t->failures == 0;
}

static bool has_c_handlers(const translator *t)
{
    graft_fact facts[GRAFT_FACTS];
    return t->failures == 0 && read_facts(t, CHANNEL_CALLEE, facts) == 1 && facts->value == CALLEE_C_HANDLER;
}

bool has_plain_handlers(const translator *t)
{
    return has_lua_handlers(t) || has_c_handlers(t);
}

static graft_slot load_handler(const translator *t, graft_slot holder, vm_event event, value_type type)
{
    const vm_string *name = t->owner->global->event_names[event];
    graft_value metatable = metatable_at(t, holder);
    require(t, op2k(t, GRAFT_NE, metatable, 0), "a value has lost its metatable");
    value_place place = find_field(t, metatable, pointer(t, name), name, CHANNEL_HANDLER, type);
    return load_as(t, place, family_of_field(name), type);
}

static lua_callee prepare_lua_handler(const translator *t, graft_slot holder, vm_event event,
                                      value_list values)
{
    graft_fact facts[GRAFT_FACTS];
    bool is_single = has_lua_handlers(t) && read_facts(t, CHANNEL_CALLEE, facts) == 1;
    function *known = is_single ? function_in(t, facts->value) : NULL;
    graft_value closure = load_handler(t, holder, event, TYPE_CLOSURE).payload;
    if (known)
        require(t, has_proto(t, closure, known), "a metamethod has changed");
    return prepare_lua_call(t, known, closure, values);
}

static void place_call(const translator *t, value_list values, graft_slot handler,
                       const graft_slot *arguments)
{
    if (t->instruction.opcode == OP_GET_METHOD)
        write_register(t, t->instruction.a + 1, read_register(t, t->instruction.object.index));
    write_slot(t, values.first, handler);
    for (int index = 1; index < values.count; index++)
        write_slot(t, values.first + index, arguments[index - 1]);
}

static void call_lua_handler(const translator *t, graft_slot holder, vm_event event, value_list values,
                             const graft_slot *arguments)
{
    lua_callee callee = prepare_lua_handler(t, holder, event, values);
    place_call(t, values, typed(TYPE_CLOSURE, callee.closure), arguments);
    make_lua_call(t, callee, values, event == EVENT_CALL);
}

static void call_c_metamethod(const translator *t, graft_slot holder, vm_event event, value_list values,
                              const graft_slot *arguments)
{
    graft_slot handler = load_handler(t, holder, event, TYPE_ANY);
    require(t, is_any_c_function(t, handler), "a metamethod has changed");
    prepare_c_call(t, values);
    place_call(t, values, handler, arguments);
    make_c_call(t, values, false);
}

/* Since 5.4, a string takes part in arithmetic through its metamethods. Other operators convert it, or have
 * a meaning of their own for it. */
static bool is_asked_for(value_type holder, vm_event event)
{
    bool is_arithmetic =
        (event >= EVENT_ADD && event <= EVENT_ADD + LUA_OPIDIV) || event == EVENT_ADD + LUA_OPUNM;
    return is_table_type(holder) || holder == TYPE_USERDATA ||
           (LUA_VERSION_NUM > 503 && is_string_type(holder) && is_arithmetic);
}

bool translate_handler_call(const translator *t, graft_slot holder, vm_event event,
                            const graft_slot *arguments, int count)
{
    if (!is_asked_for(holder.type, event) || !has_plain_handlers(t))
        return false;
    value_list values = {t->first_slot + own_call(t).called, 1 + count, 0};
    (has_c_handlers(t) ? call_c_metamethod : call_lua_handler)(t, holder, event, values, arguments);
    return true;
}

static void call_table_with_open_list(const translator *t, graft_slot table, value_list values)
{
    graft_value given = count_of(t, values);
    graft->write_slots(t->builder, (uint32_t)values.first, UINT32_MAX);
    values = (value_list){values.first, COUNT_UNKNOWN, op2k(t, GRAFT_ADD, given, 1)};
    lua_callee callee = prepare_lua_handler(t, table, EVENT_CALL, values);
    graft->forget_slots(t->builder, (uint32_t)values.first, UINT32_MAX);
    CALL(t, move_values_up, slot_address(t, values.first), given);
    store_value(t, whole(slot_address(t, values.first)), ALIAS_SLOTS, typed(TYPE_CLOSURE, callee.closure));
    make_lua_call(t, callee, values, true);
}

void translate_table_call(const translator *t, graft_slot table, value_list values)
{
    if (values.count == COUNT_UNKNOWN || values.count == KNOWN_COUNT_LIMIT) {
        call_table_with_open_list(t, table, values);
        return;
    }
    graft_slot arguments[KNOWN_COUNT_LIMIT];
    for (int index = 0; index < values.count; index++)
        arguments[index] = (values.first + values.count < VIRTUAL_SLOT_LIMIT ? peek_slot : read_slot)(
            t, values.first + index);
    values.count++;
    call_lua_handler(t, table, EVENT_CALL, values, arguments);
}
