/* Reading, writing and measuring tables, in three tiers: guarded inline code for what was recorded, a quick
 * helper for the rest, and the slow path where a metamethod was seen. */
#include "hosts/lua/translate/tables.h"
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/arithmetic.h"
#include "hosts/lua/translate/arrays.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/constructors.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/metamethods.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/values.h"

enum { MOST_OBJECT_TYPES = 2, MOST_KEY_TYPES = 2 };

static const char has_handler[] = "a table has a metamethod that it lacked";

bool may_be_collectable(value_type type)
{
    return type == TYPE_ANY || is_string_type(type) || value_types[type].tag & TAG_COLLECTABLE;
}

/* Runs the helper when the holder may be black, and comes to hold a white object. */
static void emit_barrier(const translator *t, const graft_helper_row *barrier, graft_value holder,
                         graft_slot value)
{
    if (!may_be_collectable(value.type))
        return;
    graft_value held = convert(t, GRAFT_TRUNC, GRAFT_PTR, value.payload);
    bool has_colour = LUA_VERSION_NUM > 503 || barrier != HELPER(upvalue_barrier);
    graft_value may_be_black =
        has_colour ? has_bits(t, GRAFT_LOAD(t, holder, vm_object, marks, ALIAS_COLLECTOR), MARK_BLACK)
                   : op2k(t, GRAFT_ULE, GRAFT_LOAD(t, global_state(t), vm_global, phase, ALIAS_COLLECTOR),
                          LAST_MARKING_PHASE);
    graft_block done = when(t, may_be_black, GRAFT_UNLIKELY);
    if (value.type == TYPE_ANY)
        unless_jump(t, has_bits(t, value.tag, TAG_COLLECTABLE), done, GRAFT_EVEN);
    unless_jump(t, has_bits(t, GRAFT_LOAD(t, held, vm_object, marks, ALIAS_COLLECTOR), MARK_WHITE), done,
                GRAFT_EVEN);
    GRAFT_CALL(t, barrier, global_state(t), holder, held);
    end_when(t, done);
}

void emit_table_barrier(const translator *t, graft_value table, graft_slot value)
{
    emit_barrier(t, HELPER(table_barrier), table, value);
}

void emit_forward_barrier(const translator *t, graft_value holder, graft_slot value)
{
    emit_barrier(t, HELPER(forward_barrier), holder, value);
}

void emit_upvalue_barrier(const translator *t, graft_value upvalue, graft_slot value)
{
    emit_barrier(t, HELPER(upvalue_barrier), upvalue, value);
}

static const vm_string *constant_name(const operand *key)
{
    return key->place == IS_CONSTANT && key->constant.tag == TAG_SHORT_STRING ? key->constant.as.string
                                                                              : NULL;
}

static graft_aliases family_of_key(graft_slot key, const vm_string *name)
{
    return key.type == TYPE_SHORT_STRING ? family_of_field(name) : FAMILY_ELEMENTS;
}

/* A float that was always whole becomes the integer, unless a metamethod may be shown it. */
static graft_slot read_key(const translator *t)
{
    graft_slot key = read_operand(t, &t->instruction.key, 1, MOST_KEY_TYPES);
    bool is_whole = key.type == TYPE_FLOAT && !(recorded_routes(t) & (ROUTE_GENERAL | ROUTE_HANDLER));
    return is_whole ? typed(TYPE_INTEGER, to_integer(t, key)) : key;
}

static void finish_get(const translator *t, graft_slot object, graft_slot result)
{
    if (t->instruction.opcode == OP_GET_METHOD)
        write_register(t, t->instruction.a + 1, object);
    finish_with(t, result);
}

static bool result_is_tested(const translator *t)
{
    instruction next = decode(t->proto, t->instruction.next);
    return is_plain_test(&next) && next.source.index == t->instruction.a && !is_number(&next.right.constant);
}

static graft_slot value_or_nil(const translator *t, value_place place, graft_aliases families)
{
    graft_slot value = load_as(t, place, families, TYPE_ANY);
    if (!EMPTY_IS_NIL)
        value.tag = pick(t, holds_value(t, place, families), value.tag, i32(t, TAG_NIL));
    return value;
}

bool read_raw(const translator *t, graft_value table, graft_slot key, graft_slot *value)
{
    if (key.type == TYPE_SHORT_STRING)
        *value = value_or_nil(t, search_for_field(t, table, key.payload, NULL), FAMILY_FIELDS);
    else if (key.type == TYPE_INTEGER)
        *value = value_or_nil(t, find_element(t, table, key.payload, ~0u), FAMILY_ELEMENTS);
    else if (is_known_by_address(key.type))
        *value = value_or_nil(t, find_by_address(t, table, key), FAMILY_ELEMENTS);
    else
        return false;
    return true;
}

/* If `routes` is not 0, a nil stands only if the table has no __index. */
static void read_found(const translator *t, graft_slot object, value_place place, graft_aliases families,
                       unsigned routes)
{
    bool saw_nil, saw_other;
    value_type type = recorded_type(t, CHANNEL_RESULT, &saw_nil, &saw_other);
    if (!saw_nil) {
        if (type == TYPE_ANY)
            require(t, holds_value(t, place, families), "a value was there, now nil");
        finish_get(t, object, load_as(t, place, families, type));
        return;
    }
    graft_value is_there =
        place.payload == pointer(t, absent_value()) ? i32(t, false) : holds_value(t, place, families);
    graft_path *absent = NULL;
    if (!saw_other) {
        require(t, negation(t, is_there), "a value was nil, now something else");
    } else if (result_is_tested(t)) {
        absent = graft->split(t->builder, is_there, GRAFT_EVEN);
        finish_get(t, object, load_as(t, place, families, type));
        graft->resume(t->builder, absent);
    } else {
        if (routes)
            require(t, op2(t, GRAFT_OR, is_there, lacks_handler(t, object.payload, EVENT_INDEX, routes)),
                    has_handler);
        finish_get(t, object, value_or_nil(t, place, families));
        return;
    }
    if (routes)
        require(t, lacks_handler(t, object.payload, EVENT_INDEX, routes), has_handler);
    finish_get(t, object, typed(TYPE_NIL, 0));
}

static bool has_own_handlers(const translator *t)
{
    return has_plain_handlers(t) && !(recorded_routes(t) & ROUTE_INHERITS);
}

/* Where quick_get or quick_set has declined, calls the metamethod that it came to. The first of the operands
 * becomes its holder. */
static void call_handler_if_declined(const translator *t, graft_value is_declined, graft_slot *operands,
                                     bool is_store)
{
    graft_path *done = graft->split(t->builder, is_declined, GRAFT_EVEN);
    operands[0] = load_as(t, whole(pointer(t, &t->owner->found)), ALIAS_FOUND, TYPE_TABLE);
    translate_handler_call(t, operands[0], is_store ? EVENT_NEWINDEX : EVENT_INDEX, operands, 2 + is_store);
    graft->resume(t->builder, done);
}

/* Calls the metamethod where the table lacks the key. Returns the key's place, on the path where it has it,
 * or none if this is no case for a plain metamethod. */
static value_place call_handler_if_absent(const translator *t, const graft_slot *operands, bool is_store,
                                          const vm_string *name)
{
    graft_slot object = operands[0], key = operands[1];
    if (object.type != TYPE_TABLE || !has_own_handlers(t) ||
        (key.type != TYPE_INTEGER && key.type != TYPE_SHORT_STRING))
        return whole(0);
    value_place place = key.type == TYPE_INTEGER ? find_element(t, object.payload, key.payload, ~0u)
                                                 : find_field(t, object.payload, key.payload, name,
                                                              CHANNEL_KEY_PLACE + CHAIN_LEVELS - 1, TYPE_ANY);
    graft_value is_absent = negation(t, holds_value(t, place, family_of_key(key, name)));
    graft_path *present = graft->split(t->builder, is_absent, GRAFT_EVEN);
    translate_handler_call(t, object, is_store ? EVENT_NEWINDEX : EVENT_INDEX, operands, 2 + is_store);
    graft->resume(t->builder, present);
    return place;
}

bool translate_inherited_get(const translator *t, graft_slot table, const vm_string *name)
{
    if (recorded_routes(t) != ROUTE_PLAIN)
        return false;
    read_found(t, table, find_through_chain(t, table, pointer(t, name), name), family_of_field(name), 0);
    return true;
}

/* Leaves the path open where the array has no value for the key. */
static void take_element(const translator *t, graft_slot table, graft_value key)
{
    graft_path *others[2] = {graft->split(t->builder, is_in_array(t, table.payload, key), USUAL_ODDS)};
    value_place place = array_place(t, table.payload, key);
    others[1] = graft->split(t->builder, holds_value(t, place, FAMILY_ELEMENTS), GRAFT_LIKELY - 100);
    bool saw_nil, saw_other;
    value_type type = recorded_type(t, CHANNEL_RESULT, &saw_nil, &saw_other);
    finish_get(t, table,
               load_as(t, place, FAMILY_ELEMENTS, recorded_routes(t) & ROUTE_HANDLER ? TYPE_ANY : type));
    graft->meet(t->builder, others, 2);
}

void translate_get(const translator *t)
{
    const instruction *access = &t->instruction;
    graft_slot object = read_operand(t, &access->object, 0, MOST_OBJECT_TYPES);
    graft_slot key = read_key(t);
    const vm_string *name = constant_name(&access->key);
    unsigned routes = recorded_routes(t);
    value_place own = call_handler_if_absent(t, (graft_slot[]){object, key}, false, name);
    if (own.payload) {
        finish_get(t, object, load_as(t, own, family_of_key(key, name), TYPE_ANY));
        return;
    }
    if (object.type == TYPE_USERDATA && routes == ROUTE_HANDLER) {
        if (!translate_handler_call(t, object, EVENT_INDEX, (graft_slot[]){object, key}, 2))
            translate_slowly(t);
        return;
    }
    bool is_special = !(routes & (ROUTE_GENERAL | ROUTE_HANDLER));
    bool has_chain = object.type == TYPE_TABLE || object.type == TYPE_USERDATA || is_string_type(object.type);
    if (is_special && has_chain && key.type == TYPE_SHORT_STRING) {
        read_found(t, object, find_through_chain(t, object, key.payload, name), family_of_field(name), 0);
    } else if (is_special && object.type == TYPE_TABLE && key.type == TYPE_INTEGER) {
        read_found(t, object, find_element(t, object.payload, key.payload, routes), FAMILY_ELEMENTS,
                   routes | ROUTE_PLAIN);
    } else if (is_special && object.type == TYPE_TABLE && is_known_by_address(key.type)) {
        read_found(t, object, find_by_address(t, object.payload, key), FAMILY_ELEMENTS, routes | ROUTE_PLAIN);
    } else {
        if (object.type == TYPE_TABLE && key.type == TYPE_INTEGER && routes & ROUTE_IN_ARRAY)
            take_element(t, object, key.payload);
        graft_value place = CALL(t, quick_get, global_state(t), tag_of(t, object), bits_of(t, object),
                                 tag_of(t, key), bits_of(t, key));
        if (has_plain_handlers(t) && (object.type == TYPE_TABLE || routes & ROUTE_INHERITS))
            call_handler_if_declined(t, negation(t, place), (graft_slot[]){object, key}, false);
        else
            require_or_run_slowly(t, op2k(t, GRAFT_NE, place, 0), routes & ROUTE_HANDLER, has_handler);
        read_found(t, object, whole(place), FAMILY_ELEMENTS | FAMILY_FIELDS | ALIAS_FOUND, 0);
    }
}

typedef struct table_store {
    graft_value table;
    graft_slot key, value;
    unsigned routes;
} table_store;

static void finish_store(const translator *t, const table_store *write, value_place place,
                         graft_aliases families, bool keeps_tag)
{
    if (keeps_tag)
        store_payload(t, place, families, write->value);
    else
        store_value(t, place, families, write->value);
    emit_table_barrier(t, write->table, write->value);
    proceed(t, t->pc + 1);
}

static bool keeps_type(const table_store *write)
{
    return !(write->routes & ROUTE_OTHER_TYPE) && write->value.type != TYPE_ANY &&
           write->value.type != TYPE_NIL;
}

/* Each of these returns whether a path is left open for other routes. */
static bool replace_value(const translator *t, const table_store *write, value_place place,
                          graft_aliases families, bool may_fill, bool saw_others)
{
    bool keeps_tag = keeps_type(write) && !may_fill && !saw_others;
    graft_value is_fit = keeps_tag ? op2(t, GRAFT_EQ, load_tag(t, place, families), tag_of(t, write->value))
                         : may_fill && !(write->routes & (ROUTE_SAME_TYPE | ROUTE_OTHER_TYPE))
                             ? i32(t, false)
                             : holds_value(t, place, families);
    if (may_fill)
        is_fit = op2(t, GRAFT_OR, is_fit, lacks_handler(t, write->table, EVENT_NEWINDEX, write->routes));
    graft_path *others =
        take_arm(t, is_fit, saw_others, USUAL_ODDS, "a store adds a key, or changes a value's type");
    finish_store(t, write, place, families, keeps_tag);
    return resume_others(t, others);
}

/* A field that was set to nil keeps its node until the collector comes by, so there is always another route.
 */
static void fill_field(const translator *t, const table_store *write, const vm_string *name)
{
    graft_aliases family = family_of_field(name);
    value_place place = find_field(t, write->table, write->key.payload, name, CHANNEL_KEY_PLACE, TYPE_ANY);
    graft_value is_raw = lacks_handler(t, write->table, EVENT_NEWINDEX, write->routes);
    graft_value has_node = op2(t, GRAFT_NE, place.payload, pointer(t, absent_value()));
    graft_path *others = graft->split(
        t->builder, op2(t, GRAFT_AND, has_node, op2(t, GRAFT_OR, is_raw, holds_value(t, place, family))),
        GRAFT_LIKELY - 100);
    if (!name || string_bytes(name)[0] == '_') { /* The table may be gaining a metamethod. */
        graft_value flags = GRAFT_LOAD(t, write->table, vm_table, flags, ALIAS_FLAGS);
        GRAFT_STORE(t, write->table, vm_table, flags, op2k(t, GRAFT_AND, flags, ~TABLE_ABSENCE_BITS),
                    ALIAS_FLAGS);
    }
    finish_store(t, write, place, family, false);
    graft->resume(t->builder, others);
}

static bool store_element(const translator *t, const table_store *write)
{
    graft_value key = write->key.payload;
    graft_path *others = take_arm(t, is_in_array(t, write->table, key),
                                  write->routes & (ROUTE_APPENDS | ROUTE_PLACES | ROUTE_GENERAL), USUAL_ODDS,
                                  "an index is outside the table's array");
    if (replace_value(t, write, array_place(t, write->table, key), FAMILY_ELEMENTS,
                      write->routes & ROUTE_FILLS, write->routes & ROUTE_HANDLER))
        translate_slowly(t);
    return resume_others(t, others);
}

static bool append_element(const translator *t, const table_store *write)
{
    graft_value key = write->key.payload;
    graft_value limit = GRAFT_LOAD(t, write->table, vm_table, limit, ALIAS_LIMIT);
    graft_value is_next =
        op2(t, GRAFT_EQ, op2k(t, GRAFT_SUB, key, 1), convert(t, GRAFT_ZEXT, GRAFT_I64, limit));
    graft_value fits = op2(t, GRAFT_AND, is_next, has_room_after_limit(t, write->table, limit));
    fits = op2(t, GRAFT_AND, fits, lacks_handler(t, write->table, EVENT_NEWINDEX, write->routes));
    graft_path *others = take_arm(t, fits, true, USUAL_ODDS, NULL);
    GRAFT_STORE(t, write->table, vm_table, limit, key, ALIAS_LIMIT);
    finish_store(t, write, array_place(t, write->table, key), FAMILY_ELEMENTS, false);
    return resume_others(t, others);
}

static void place_value(const translator *t, const table_store *write, graft_aliases families)
{
    require(t, lacks_handler(t, write->table, EVENT_NEWINDEX, write->routes), has_handler);
    require(t, negation(t, is_of_type(t, write->value, TYPE_NIL)), "a store removes a key");
    bool is_element = write->key.type == TYPE_INTEGER;
    graft_value outcome = is_element
                              ? CALL(t, put_element, global_state(t), write->table, write->key.payload,
                                     tag_of(t, write->value), bits_of(t, write->value))
                              : CALL(t, place_field, global_state(t), write->table, write->key.payload);
    graft->require(t->builder, op2k(t, GRAFT_NE, outcome, 0), (uint32_t)t->pc, GRAFT_FATAL,
                   "memory is short");
    if (is_element)
        proceed(t, t->pc + 1);
    else
        finish_store(t, write, whole(outcome), families, false);
}

void translate_set(const translator *t)
{
    if (translate_constructor_field(t))
        return;
    const instruction *access = &t->instruction;
    graft_slot object = read_operand(t, &access->object, 0, MOST_OBJECT_TYPES);
    table_store write = {.key = read_key(t), .routes = recorded_routes(t)};
    write.value = read_stored(t, &access->value);
    if (object.type == TYPE_USERDATA && has_own_handlers(t) &&
        translate_handler_call(t, object, EVENT_NEWINDEX, (graft_slot[]){object, write.key, write.value}, 3))
        return;
    require_or_run_slowly(t, is_of_type(t, object, TYPE_TABLE), write.routes & ROUTE_HANDLER,
                          "a value was a table, now something else");
    write.table = assume_type(t, object, TYPE_TABLE).payload;

    const vm_string *name = constant_name(&access->key);
    value_place own = call_handler_if_absent(t, (graft_slot[]){object, write.key, write.value}, true, name);
    if (own.payload) {
        finish_store(t, &write, own, family_of_key(write.key, name), false);
        return;
    }
    if (write.key.type == TYPE_SHORT_STRING && write.routes & ROUTE_FILLS && t->failures == 0) {
        fill_field(t, &write, name);
    } else if (write.key.type == TYPE_SHORT_STRING && write.routes & (ROUTE_SAME_TYPE | ROUTE_OTHER_TYPE)) {
        bool saw_others = write.routes & (ROUTE_PLACES | ROUTE_GENERAL);
        value_place place = find_field(t, write.table, write.key.payload, name, CHANNEL_KEY_PLACE,
                                       !saw_others && keeps_type(&write) ? write.value.type : TYPE_ANY);
        if (!replace_value(t, &write, place, family_of_field(name), false, saw_others))
            return;
    } else if (is_known_by_address(write.key.type) && write.routes & (ROUTE_SAME_TYPE | ROUTE_OTHER_TYPE)) {
        replace_value(t, &write, find_by_address(t, write.table, write.key), FAMILY_ELEMENTS, false, true);
    } else if (write.key.type == TYPE_INTEGER) {
        if ((write.routes & ROUTE_IN_ARRAY && !store_element(t, &write)) ||
            (write.routes & ROUTE_APPENDS && TABLE_LIMIT_IS_HINT != 0 && !append_element(t, &write)))
            return;
    }
    bool has_usual_key = write.key.type == TYPE_SHORT_STRING || write.key.type == TYPE_INTEGER;
    if (has_usual_key && !(write.routes & ROUTE_GENERAL) && write.routes & ROUTE_PLACES) {
        place_value(t, &write, family_of_key(write.key, name));
        return;
    }
    graft_value outcome = CALL(t, quick_set, global_state(t), write.table, tag_of(t, write.key),
                               bits_of(t, write.key), tag_of(t, write.value), bits_of(t, write.value));
    /* Where this holds the store is done, so the instruction must not be run again. */
    if (has_plain_handlers(t) && object.type == TYPE_TABLE)
        call_handler_if_declined(t, outcome, (graft_slot[]){object, write.key, write.value}, true);
    else if (write.routes & ROUTE_HANDLER)
        require_or_run_slowly(t, negation(t, outcome), true, has_handler);
    else
        require_done(t, outcome, has_handler);
    proceed(t, t->pc + 1);
}

graft_value length_of_string(const translator *t, graft_slot string)
{
    graft_value short_length =
        convert(t, GRAFT_ZEXT, GRAFT_I64, GRAFT_LOAD(t, string.payload, vm_string, short_length, IMMUTABLE));
    if (string.type == TYPE_SHORT_STRING)
        return short_length;
    graft_value long_length =
        convert(t, GRAFT_ZEXT, GRAFT_I64, GRAFT_LOAD(t, string.payload, vm_string, long_length, IMMUTABLE));
    return pick(t, is_of_type(t, string, TYPE_SHORT_STRING), short_length, long_length);
}

void translate_length(const translator *t)
{
    graft_slot object = read_operand(t, &t->instruction.source, 0, MOST_OBJECT_TYPES);
    unsigned routes = recorded_routes(t);
    if (is_string_type(object.type)) {
        finish_with(t, typed(TYPE_INTEGER, length_of_string(t, object)));
        return;
    }
    if (routes == ROUTE_HANDLER &&
        translate_handler_call(t, object, EVENT_LEN, (graft_slot[]){object, object}, 2))
        return;
    require_or_run_slowly(t, is_of_type(t, object, TYPE_TABLE), object.type != TYPE_TABLE,
                          "a value is no table");
    graft_value table = assume_type(t, object, TYPE_TABLE).payload;
    require_or_run_slowly(t, lacks_handler(t, table, EVENT_LEN, routes), routes & ROUTE_HANDLER, has_handler);
    finish_with(t, typed(TYPE_INTEGER, length_of_table(t, table, routes)));
}
