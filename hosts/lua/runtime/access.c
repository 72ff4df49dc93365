/* Indexing and equality for any operands, as far as they go without calling a metamethod. */
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"

vm_table *metatable_of(const vm_global *global, const vm_value *value)
{
    if (value->tag == TAG_TABLE)
        return value->as.table->metatable;
    if (value->tag == TAG_USERDATA)
        return value->as.userdata->metatable;
    return global->type_metatables[value->tag & TAG_TYPE_BITS];
}

const vm_value *search_for_handler(const vm_global *global, vm_table *metatable, vm_event event)
{
    const vm_value *handler = table_get_short(metatable, global->event_names[event]);
    if (!is_nil(handler))
        return handler;
    metatable->flags |= absence_bit(event);
    return NULL;
}

const vm_value *quick_get(vm_global *global, int32_t tag, int64_t payload, int32_t key_tag,
                          int64_t key_payload)
{
    vm_value first = make_value(tag, payload);
    vm_value key = make_value(key_tag, key_payload);
    const vm_value *object = &first;
    for (int left = CHAIN_LIMIT;; left--) {
        const vm_value *found = NULL;
        if (object->tag == TAG_TABLE) {
            found = key_tag == TAG_SHORT_STRING
                        ? table_get_short(object->as.table, key.as.string)
                        : table_get(object->as.table, &key, &adapter_in(global)->found);
            if (!is_nil(found))
                return found;
        }
        const vm_value *handler = find_handler(global, metatable_of(global, object), EVENT_INDEX);
        if (!handler && found)
            return found;
        if (!handler || handler->tag != TAG_TABLE || left == 0)
            break;
        object = handler;
    }
    copy_value(&adapter_in(global)->found, object);
    return NULL;
}

int32_t quick_set(vm_global *global, vm_table *table, int32_t key_tag, int64_t key_payload, int32_t tag,
                  int64_t payload)
{
    vm_value key = make_value(key_tag, key_payload);
    vm_value value = make_value(tag, payload);
    for (int left = CHAIN_LIMIT;; left--) {
        const vm_value *handler = find_handler(global, table->metatable, EVENT_NEWINDEX);
        if (!handler || table_has(table, &key)) {
            if (table_set(global, table, &key, &value))
                return 0;
            adapter_in(global)->found.tag = TAG_NIL;
            return DECLINED;
        }
        if (handler->tag != TAG_TABLE || left == 0)
            break;
        table = handler->as.table;
    }
    set_object(&adapter_in(global)->found, table);
    return DECLINED;
}

bool raw_equal(const vm_value *a, const vm_value *b)
{
    if (a->tag != b->tag) {
        if (LONG_STRINGS_ARE_INDIRECT && is_string(a) && is_string(b))
            return strings_equal(a->as.string, b->as.string);
        if (!is_number(a) || !is_number(b))
            return is_nil(a) && is_nil(b);
        return (a->tag == TAG_INTEGER ? compare_mixed(a->as.integer, b->as.number)
                                      : compare_mixed(b->as.integer, a->as.number)) == 0;
    }
    switch (a->tag) {
    case TAG_INTEGER: return a->as.integer == b->as.integer;
    case TAG_FLOAT: return a->as.number == b->as.number;
    case TAG_LONG_STRING: return strings_equal(a->as.string, b->as.string);
    default:
        return (a->tag & TAG_TYPE_BITS) <= LUA_TBOOLEAN ? is_false(a) == is_false(b)
                                                        : a->as.pointer == b->as.pointer;
    }
}

int32_t quick_equal(vm_global *global, int32_t a_tag, int64_t a_payload, int32_t b_tag, int64_t b_payload)
{
    vm_value a = make_value(a_tag, a_payload);
    vm_value b = make_value(b_tag, b_payload);
    if (raw_equal(&a, &b))
        return 1;
    bool may_ask = a_tag == b_tag && (a_tag == TAG_TABLE || a_tag == TAG_USERDATA);
    return may_ask && (find_handler(global, metatable_of(global, &a), EVENT_EQ) ||
                       find_handler(global, metatable_of(global, &b), EVENT_EQ))
               ? DECLINED
               : 0;
}

int32_t step_pairs(vm_value *state, int32_t variable_count)
{
    vm_value *control = &state[ITERATION_CONTROL], *variables = &state[ITERATION_VARIABLES];
    uint32_t position = ((vm_padded_slot *)state)->spare;
    int outcome = table_next(state[ITERATION_STATE].as.table, control, &variables[1], &position);
    if (outcome == 1) {
        ((vm_padded_slot *)state)->spare = position;
        copy_value(&variables[0], control);
        for (int index = 2; index < variable_count; index++)
            variables[index].tag = TAG_NIL;
    }
    return outcome;
}
