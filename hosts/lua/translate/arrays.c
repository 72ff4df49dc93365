/* The IR that depends on how a version lays out its arrays, and on what it remembers of their lengths. */
#include "hosts/lua/translate/arrays.h"
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/tables.h"

static graft_value load_limit(const translator *t, graft_value table)
{
    return GRAFT_LOAD(t, table, vm_table, limit, ALIAS_LIMIT);
}

static graft_value as_key(const translator *t, graft_value count)
{
    return convert(t, GRAFT_ZEXT, GRAFT_I64, count);
}

static graft_value has_flag(const translator *t, graft_value table, int flag)
{
    return flag ? has_bits(t, GRAFT_LOAD(t, table, vm_table, flags, ALIAS_FLAGS), flag) : i32(t, false);
}

graft_value is_in_array(const translator *t, graft_value table, graft_value key)
{
    return op2(t, GRAFT_ULT, op2k(t, GRAFT_SUB, key, 1), as_key(t, load_limit(t, table)));
}

#if ARRAYS_ARE_SPLIT
/* The flag that tells has an alias class that every lookup may write. */
static graft_value lacks_nodes(const translator *t, graft_value table)
{
    return op2(t, GRAFT_EQ, GRAFT_LOAD(t, table, vm_table, nodes, ALIAS_NODES),
               pointer(t, this_build.empty_node));
}

value_place array_place(const translator *t, graft_value table, graft_value key)
{
    graft_value array = GRAFT_LOAD(t, table, vm_table, array, ALIAS_ARRAY);
    return (value_place){.payload =
                             element_address(t, array, op1(t, GRAFT_NEG, key), sizeof(vm_payload), true),
                         .tag = op2k(t, GRAFT_ADD, element_address(t, array, key, sizeof(vm_tag), true),
                                     offsetof(vm_array, tags) - 1)};
}
#else
static graft_value lacks_nodes(const translator *t, graft_value table)
{
    return negation(t, GRAFT_LOAD(t, table, vm_table, last_free, ALIAS_NODES));
}

value_place array_place(const translator *t, graft_value table, graft_value key)
{
    graft_value after =
        element_address(t, GRAFT_LOAD(t, table, vm_table, array, ALIAS_ARRAY), key, sizeof(vm_value), true);
    return whole(op2k(t, GRAFT_SUB, after, sizeof(vm_value)));
}
#endif

static graft_value holds_element(const translator *t, graft_value table, graft_value key)
{
    return holds_value(t, array_place(t, table, key), FAMILY_ELEMENTS);
}

graft_value goes_beyond_limit(const translator *t, graft_value table)
{
    return op2(t, GRAFT_OR, has_flag(t, table, TABLE_LIMIT_IS_HINT), negation(t, lacks_nodes(t, table)));
}

/* A limit that is a hint has room after it, unless it is a power of two. */
graft_value has_room_after_limit(const translator *t, graft_value table, graft_value limit)
{
    return op2(t, GRAFT_AND, has_flag(t, table, TABLE_LIMIT_IS_HINT),
               op2k(t, GRAFT_NE, op2(t, GRAFT_AND, limit, op2k(t, GRAFT_SUB, limit, 1)), 0));
}

static graft_value find_beyond_limit(const translator *t, junction *arms, graft_value table, graft_value key,
                                     unsigned routes)
{
    if (routes & ROUTE_HINTED && TABLE_LIMIT_IS_HINT != 0)
        return join_last(t, arms, CALL(t, get_beyond_limit, table, key));
    require(t, negation(t, has_flag(t, table, TABLE_LIMIT_IS_HINT)),
            "an index is past the end of a growing list");
    join_if(t, arms, lacks_nodes(t, table), pointer(t, absent_value()), GRAFT_EVEN);
    return join_last(t, arms, CALL(t, hash_get_integer, table, key));
}

value_place find_element(const translator *t, graft_value table, graft_value key, unsigned routes)
{
    if (!(routes & ROUTE_BEYOND_ARRAY)) {
        require(t, is_in_array(t, table, key), "an index is outside the table's array");
        return array_place(t, table, key);
    }
    junction arms = {0};
    value_place element = array_place(t, table, key);
    graft_variable tag = element.tag ? graft->variable(t->builder, GRAFT_PTR) : 0;
    if (element.tag)
        graft->set(t->builder, tag, element.tag);
    join_if(t, &arms, is_in_array(t, table, key), element.payload,
            routes & ROUTE_IN_ARRAY ? 800 : GRAFT_UNLIKELY);
    if (!element.tag)
        return whole(find_beyond_limit(t, &arms, table, key, routes));
    graft_value node = find_beyond_limit(t, &(junction){0}, table, key, routes);
    graft->set(t->builder, tag, op2k(t, GRAFT_ADD, node, offsetof(vm_value, tag)));
    graft_value payload = join_last(t, &arms, node);
    return (value_place){.payload = payload, .tag = graft->get(t->builder, tag)};
}

static const char has_to_search[] = "a table's length has to be searched for";

#if ARRAYS_ARE_SPLIT
/* The length is the hint, or the one after it while a list grows, if a nil follows in the array. */
unsigned length_route(const vm_table *table)
{
    uint32_t hint = table->limit ? table->array->border_hint : 0;
    if (hint == 0 || !has_element(table, hint - 1))
        return ROUTE_GENERAL;
    return hint < table->limit ? ROUTE_HINTED : has_nodes(table) ? ROUTE_GENERAL : ROUTE_IN_ARRAY;
}

graft_value length_of_table(const translator *t, graft_value table, unsigned routes)
{
    junction arms = {0};
    graft_value limit = load_limit(t, table), array = GRAFT_LOAD(t, table, vm_table, array, ALIAS_ARRAY);
    if ((routes & ~ROUTE_HAS_METATABLE) == ROUTE_IN_ARRAY) {
        require(t, limit, has_to_search);
        require(t, op2(t, GRAFT_EQ, GRAFT_LOAD(t, array, vm_array, border_hint, ALIAS_HINT), limit),
                has_to_search);
        require(t, lacks_nodes(t, table), has_to_search);
        require(t, holds_element(t, table, as_key(t, limit)), has_to_search);
        return as_key(t, limit);
    }
    if (routes & (ROUTE_IN_ARRAY | ROUTE_HINTED)) {
        graft_block is_empty = when(t, limit, GRAFT_LIKELY - 100);
        graft_value hint = as_key(t, GRAFT_LOAD(t, array, vm_array, border_hint, ALIAS_HINT));
        graft_block is_unknown = when(t, op2k(t, GRAFT_NE, hint, 0), GRAFT_LIKELY - 50);
        graft_block has_shrunk = when(t, holds_element(t, table, hint), GRAFT_LIKELY - 100);
        graft_value is_last = op2(t, GRAFT_EQ, hint, as_key(t, limit)), next = op2k(t, GRAFT_ADD, hint, 1);
        join_if(t, &arms, op2(t, GRAFT_AND, is_last, lacks_nodes(t, table)), hint,
                routes & ROUTE_HINTED ? 200 : GRAFT_LIKELY - 100);
        graft_block is_full = when(t, op2(t, GRAFT_ULT, next, as_key(t, limit)), GRAFT_LIKELY - 100);
        join_if(t, &arms, negation(t, holds_element(t, table, next)), hint, GRAFT_EVEN);
        graft_block is_longer =
            when(t, negation(t, holds_element(t, table, op2k(t, GRAFT_ADD, next, 1))), GRAFT_LIKELY - 50);
        GRAFT_STORE(t, array, vm_array, border_hint, next, ALIAS_HINT);
        join_if(t, &arms, i32(t, true), next, GRAFT_LIKELY);
        end_when(t, is_longer);
        end_when(t, is_full);
        end_when(t, has_shrunk);
        end_when(t, is_unknown);
        end_when(t, is_empty);
    }
    return join_last(t, &arms, CALL(t, table_length, global_state(t), table));
}
#else
/* The limit is the length if it is the last element, in an array that is full and has no nodes beside it, or
 * that goes on with a nil. */
unsigned length_route(const vm_table *table)
{
    if (table->limit == 0 || !has_element(table, table->limit - 1))
        return ROUTE_GENERAL;
    if (table->limit < array_size(table))
        return has_element(table, table->limit) ? ROUTE_GENERAL : ROUTE_HINTED;
    return has_nodes(table) || table->flags & TABLE_LIMIT_IS_HINT ? ROUTE_GENERAL : ROUTE_IN_ARRAY;
}

graft_value length_of_table(const translator *t, graft_value table, unsigned routes)
{
    junction arms = {0};
    graft_value limit = load_limit(t, table), length = as_key(t, limit);
    graft_value is_whole = negation(t, goes_beyond_limit(t, table));
    if ((routes & ~ROUTE_HAS_METATABLE) == ROUTE_IN_ARRAY) {
        require(t, limit, has_to_search);
        require(t, is_whole, has_to_search);
        require(t, holds_element(t, table, length), has_to_search);
        return length;
    }
    if (routes & (ROUTE_IN_ARRAY | ROUTE_HINTED)) {
        graft_block is_empty = when(t, limit, GRAFT_LIKELY - 100);
        graft_block is_short = when(t, holds_element(t, table, length), GRAFT_LIKELY - 100);
        join_if(t, &arms, is_whole, length, routes & ROUTE_HINTED ? 300 : GRAFT_LIKELY - 100);
        graft_block is_full = when(t, has_room_after_limit(t, table, limit), GRAFT_LIKELY - 100);
        join_if(t, &arms, negation(t, holds_element(t, table, op2k(t, GRAFT_ADD, length, 1))), length,
                GRAFT_LIKELY - 100);
        end_when(t, is_full);
        end_when(t, is_short);
        end_when(t, is_empty);
    }
    return join_last(t, &arms, CALL(t, table_length, global_state(t), table));
}
#endif

/* These two give the key after the table's length, on the path where its array has room for that. */
static graft_value move_limit_on(const translator *t, graft_value table, graft_path *others[2])
{
    graft_value limit = load_limit(t, table), key = op2k(t, GRAFT_ADD, as_key(t, limit), 1);
    graft_value is_plain =
        op2(t, GRAFT_AND, has_room_after_limit(t, table, limit), lacks_handler(t, table, EVENT_LEN, 0));
    others[0] = graft->split(t->builder, is_plain, 800);
    graft_value is_border = op2(t, GRAFT_AND, holds_element(t, table, as_key(t, limit)),
                                negation(t, holds_element(t, table, key)));
    others[1] = graft->split(t->builder, is_border, 900);
    GRAFT_STORE(t, table, vm_table, limit, op2k(t, GRAFT_ADD, limit, 1), ALIAS_LIMIT);
    return key;
}

static graft_value find_end(const translator *t, graft_value table, graft_path *others[2])
{
    others[0] = graft->split(t->builder, lacks_handler(t, table, EVENT_LEN, 0), 900);
    graft_value key =
        op2k(t, GRAFT_ADD, length_of_table(t, table, ARRAYS_ARE_SPLIT ? ROUTE_HINTED : ROUTE_GENERAL), 1);
    others[1] = graft->split(t->builder, is_in_array(t, table, key), 800);
    return key;
}

typedef graft_value end_finder(const translator *t, graft_value table, graft_path *others[2]);

static void push_by(const translator *t, end_finder *find, graft_value table, graft_slot value)
{
    graft_path *others[2];
    store_value(t, array_place(t, table, find(t, table, others)), FAMILY_ELEMENTS, value);
    emit_table_barrier(t, table, value);
    finish_call_with(t, NULL, 0);
    graft->meet(t->builder, others, 2);
}

/* A limit that is a hint does not follow a list that has shrunk to half its array. */
void translate_push(const translator *t, graft_value table, graft_slot value)
{
    if (TABLE_LIMIT_IS_HINT != 0)
        push_by(t, move_limit_on, table, value);
    if (TABLE_LIMIT_IS_HINT == 0 || recorded_routes(t) & ROUTE_FILLS)
        push_by(t, find_end, table, value);
}

void translate_pop(const translator *t, graft_value table)
{
    graft_path *others[2] = {graft->split(t->builder, lacks_handler(t, table, EVENT_LEN, 0), 900)};
    graft_value key = length_of_table(t, table, recorded_routes(t) | ROUTE_GENERAL);
    others[1] = graft->split(t->builder, is_in_array(t, table, key), 900);
    value_place last = array_place(t, table, key);
    graft_slot removed = load_as(t, last, FAMILY_ELEMENTS, TYPE_ANY);
    store_value(t, last, FAMILY_ELEMENTS, typed(TYPE_NIL, 0));
    finish_call_with(t, &removed, 1);
    graft->meet(t->builder, others, 2);
}
