/* Finding where a table keeps a key. Each search gives an address, that of the empty node if the key is
 * absent, and leaves the reading to its caller. */
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/sinking.h"
#include "hosts/lua/translate/values.h"
#include <limits.h>

enum { UNROLLED_SEARCH_LIMIT = 4 };

typedef struct place_profile {
    uint32_t found, missed; /* How often. */
    bool is_fixed;          /* Always in node `index`, of at least 2^least_log. */
    unsigned index, least_log;
    unsigned longest_miss;
    uint32_t missed_logs; /* A bit for each size of table that lacked the key. */
    bool saw_no_metatable, saw_no_handler;
} place_profile;

static place_profile recorded_places(const translator *t, int on)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = read_facts(t, on, facts);
    place_profile seen = {.is_fixed = true, .least_log = PLACE_LOG_SHIFT};
    if (count > GRAFT_FACTS)
        return (place_profile){1, 1, .longest_miss = PLACE_IRREGULAR_MISS, .saw_no_metatable = true,
                               .saw_no_handler = true};
    for (const graft_fact *fact = facts; fact < facts + count; fact++) {
        unsigned place = (unsigned)fact->value;
        unsigned log = (place & ~PLACE_FOUND) >> PLACE_LOG_SHIFT;
        if (place & PLACE_FOUND) {
            seen.is_fixed &=
                place != PLACE_VARIES && (!seen.found || seen.index == (place & PLACE_INDEX_BITS));
            seen.index = place & PLACE_INDEX_BITS;
            seen.least_log = log < seen.least_log ? log : seen.least_log;
            seen.found += fact->count;
        } else {
            seen.saw_no_metatable |= place == PLACE_NO_METATABLE;
            seen.saw_no_handler |= place == PLACE_NO_HANDLER;
            place &= PLACE_INDEX_BITS;
            seen.longest_miss = place > seen.longest_miss ? place : seen.longest_miss;
            seen.missed_logs |= 1u << log;
            seen.missed += fact->count;
        }
    }
    return seen;
}

graft_aliases family_of_field(const vm_string *name)
{
    return name ? FAMILY(2 + hash_bytes(string_bytes(name), name->short_length, 0) % FIELD_GROUPS)
                : FAMILY_FIELDS;
}

static graft_value nothing(const translator *t)
{
    return pointer(t, absent_value());
}

graft_value holds_value(const translator *t, value_place place, graft_aliases families)
{
    return has_bits(t, load_tag(t, place, families), EMPTY_IS_NIL ? -1 : TAG_TYPE_BITS);
}

graft_value is_known_to_lack(const translator *t, graft_value metatable, vm_event event)
{
    return has_bits(t, GRAFT_LOAD(t, metatable, vm_table, flags, ALIAS_FLAGS), 1 << event);
}

static graft_value has_key_bits(const translator *t, graft_value node, graft_value key)
{
    return op2(t, GRAFT_EQ, GRAFT_LOAD(t, node, vm_node, key.string, ALIAS_NODES), key);
}

static graft_value has_string_key(const translator *t, graft_value node)
{
    return op2k(t, GRAFT_EQ, GRAFT_LOAD(t, node, vm_node, key_tag, ALIAS_NODES), TAG_SHORT_STRING);
}

static graft_value hash_of(const translator *t, graft_value key, const vm_string *name)
{
    return name ? i32(t, (int32_t)name->hash) : GRAFT_LOAD(t, key, vm_string, hash, IMMUTABLE);
}

static graft_value first_node(const translator *t, graft_value table, graft_value log, graft_value key,
                              const vm_string *name)
{
    graft_value size = op2(t, GRAFT_SHL, i32(t, 1), log);
    graft_value index = op2(t, GRAFT_AND, op2k(t, GRAFT_SUB, size, 1), hash_of(t, key, name));
    return element_address(t, GRAFT_LOAD(t, table, vm_table, nodes, ALIAS_NODES), index, sizeof(vm_node),
                           false);
}

/* In line, a search is eight blocks, which baseline code does not run often enough to repay. */
static graft_value search_chain(const translator *t, graft_value table, graft_value key,
                                const vm_string *name)
{
    if (graft->is_thrifty(t->builder))
        return CALL(t, hash_get_name, table, key, hash_of(t, key, name));
    graft_value log = GRAFT_LOAD(t, table, vm_table, log_nodes, ALIAS_NODES);
    graft_variable cursor = variable_of(t, first_node(t, table, log, key, name));
    graft_block again = graft->begin_search(t->builder), done = graft->block(t->builder, false);
    graft_value node = graft->get(t->builder, cursor);
    graft_block onwards = when(t, has_key_bits(t, node, key), GRAFT_EVEN);
    graft->branch(t->builder, has_string_key(t, node), done, onwards, GRAFT_LIKELY);
    graft->begin(t->builder, onwards);
    graft_value link = GRAFT_LOAD(t, node, vm_node, link, ALIAS_NODES);
    graft_block ended = when(t, link, GRAFT_EVEN);
    graft->set(t->builder, cursor, element_address(t, node, link, sizeof(vm_node), true));
    graft->jump(t->builder, again);
    graft->begin(t->builder, ended);
    graft->set(t->builder, cursor, nothing(t));
    end_when(t, done);
    return graft->get(t->builder, cursor);
}

/* Where a node's two tags are neighbouring bytes, one comparison checks both. */
static value_place known_node(const translator *t, graft_value table, const vm_string *name,
                              const place_profile *seen, value_type expected)
{
    static const char why[] = "a table has its fields in other places";
    if (seen->index > 0)
        require(t,
                op2k(t, GRAFT_UGE, GRAFT_LOAD(t, table, vm_table, log_nodes, ALIAS_NODES), seen->least_log),
                why);
    graft_value node = op2k(t, GRAFT_ADD, GRAFT_LOAD(t, table, vm_table, nodes, ALIAS_NODES),
                            seen->index * (int64_t)sizeof(vm_node));
    require(t, has_key_bits(t, node, pointer(t, name)), why);
    if (offsetof(vm_node, key_tag) != offsetof(vm_value, tag) + 1 || !has_exact_tag(expected)) {
        require(t, has_string_key(t, node), why);
        return whole(node);
    }
    graft_value tags =
        load_integer(t, node, offsetof(vm_value, tag), sizeof(uint16_t), ALIAS_NODES | family_of_field(name));
    require(t, op2k(t, GRAFT_EQ, tags, TAG_SHORT_STRING << CHAR_BIT | value_types[expected].tag),
            "a field has another type");
    return (value_place){.payload = node, .held = expected};
}

/* The last node of a chain links to itself, so a shorter chain passes too, and no step needs a branch. */
static void require_absent(const translator *t, graft_value table, graft_value key, const vm_string *name,
                           const place_profile *seen)
{
    static const char why[] = "a table may have a field that it lacked";
    graft_value log = GRAFT_LOAD(t, table, vm_table, log_nodes, ALIAS_NODES);
    if (name && !(seen->missed_logs & (seen->missed_logs - 1)) && !graft->is_thrifty(t->builder)) {
        graft_value usual = i32(t, __builtin_ctz(seen->missed_logs));
        require(t, op2(t, GRAFT_EQ, log, usual), "a table has another size");
        log = usual;
    }
    graft_value node = first_node(t, table, log, key, name);
    for (unsigned length = seen->longest_miss;;) {
        require(t, negation(t, has_key_bits(t, node, key)), why);
        graft_value link = GRAFT_LOAD(t, node, vm_node, link, ALIAS_NODES);
        if (--length == 0) {
            require(t, negation(t, link), why);
            return;
        }
        node = element_address(t, node, link, sizeof(vm_node), true);
    }
}

static value_place locate(const translator *t, graft_value table, graft_value key, const vm_string *name,
                          const place_profile *seen, value_type expected)
{
    const graft_question where = {.reads = ALIAS_NODES, .a = table, .b = key};
    value_place place = whole(graft->recall(t->builder, &where));
    if (seen->found && !seen->missed && seen->is_fixed && name) {
        place = known_node(t, table, name, seen, expected);
    } else if (place.payload) {
        return place;
    } else if (seen->found || !seen->missed || seen->longest_miss > UNROLLED_SEARCH_LIMIT) {
        place = whole(search_chain(t, table, key, name));
    } else {
        require_absent(t, table, key, name, seen);
        place = whole(nothing(t));
    }
    graft->remember(t->builder, &where, place.payload);
    return place;
}

value_place find_field(const translator *t, graft_value table, graft_value key, const vm_string *name, int on,
                       value_type expected)
{
    place_profile seen = t->failures > 0 ? (place_profile){0} : recorded_places(t, on);
    return locate(t, table, key, name, &seen, expected);
}

value_place search_for_field(const translator *t, graft_value table, graft_value key, const vm_string *name)
{
    return locate(t, table, key, name, &(place_profile){0}, TYPE_ANY);
}

value_place find_by_address(const translator *t, graft_value table, graft_slot key)
{
    const graft_question where = {.reads = ALIAS_NODES, .a = table, .b = key.payload, .topic = key.type};
    graft_value node = graft->recall(t->builder, &where);
    if (!node)
        graft->remember(t->builder, &where,
                        node = CALL(t, hash_get_object, table, tag_of(t, key), key.payload));
    return whole(node);
}

static uint32_t odds_of(uint32_t times, uint32_t other_times)
{
    return (uint32_t)((uint64_t)times * GRAFT_LIKELY / ((uint64_t)times + other_times + 1));
}

/* Ends the search, with no value, where the condition holds. Returns whether it may go on. */
static bool give_up_if(const translator *t, junction *arms, graft_value condition, bool was_seen,
                       bool goes_on)
{
    if (was_seen && goes_on)
        join_if(t, arms, condition, nothing(t), GRAFT_EVEN);
    else
        require(t, was_seen ? condition : negation(t, condition), "a metatable has come, gone or changed");
    return !was_seen || goes_on;
}

graft_value metatable_at(const translator *t, graft_slot object)
{
    if (is_table_type(object.type))
        return metatable_of_table(t, object);
    if (object.type == TYPE_USERDATA)
        return GRAFT_LOAD(t, object.payload, vm_userdata, metatable, ALIAS_METATABLE);
    return GRAFT_LOAD(t, global_state(t), vm_global, type_metatables[LUA_TSTRING], ALIAS_METATABLE);
}

/* The object's __index table, or 0 if the search is over. */
static graft_value follow_index(const translator *t, junction *arms, graft_slot object, int level)
{
    place_profile seen = recorded_places(t, CHANNEL_INDEX_PLACE + level);
    bool is_table = is_table_type(object.type); /* Indexing anything else to no avail is an error. */
    bool goes_on = seen.found || !is_table;
    if (level + 1 == CHAIN_LEVELS || (!goes_on && !seen.missed))
        seen = (place_profile){.saw_no_metatable = true, .saw_no_handler = true}, goes_on = false;
    graft_value metatable = metatable_at(t, object);
    if (!give_up_if(t, arms, negation(t, metatable), is_table && seen.saw_no_metatable,
                    goes_on || seen.saw_no_handler))
        return 0;
    if (is_table && seen.saw_no_handler) {
        if (!give_up_if(t, arms, is_known_to_lack(t, metatable, EVENT_INDEX), true, goes_on))
            return 0;
    }
    const vm_string *name = t->owner->global->event_names[EVENT_INDEX];
    seen.missed = 0;
    value_place handler = locate(t, metatable, pointer(t, name), name, &seen, TYPE_TABLE);
    return load_as(t, handler, family_of_field(name), TYPE_TABLE).payload;
}

value_place find_through_chain(const translator *t, graft_slot object, graft_value key, const vm_string *name)
{
    junction arms = {0};
    bool saw_nil, saw_other;
    value_type result = recorded_type(t, CHANNEL_RESULT, &saw_nil, &saw_other);
    for (int level = 0; level == 0 || object.payload; level++) {
        if (object.type == TYPE_TABLE) {
            place_profile seen = recorded_places(t, CHANNEL_KEY_PLACE + level);
            value_place place =
                locate(t, object.payload, key, name, &seen, saw_nil || arms.block ? TYPE_ANY : result);
            if (!seen.missed) {
                if (saw_nil) /* Otherwise reading the result will tell. */
                    require(t, holds_value(t, place, family_of_field(name)), "a table has lost a field");
                return arms.block ? whole(join_last(t, &arms, place.payload)) : place;
            }
            graft_value is_there =
                place.payload == nothing(t) ? i32(t, false) : holds_value(t, place, family_of_field(name));
            if (seen.found)
                join_if(t, &arms, is_there, place.payload, odds_of(seen.found, seen.missed));
            else
                require(t, negation(t, is_there), "a table has a field that it lacked");
        }
        object = typed(TYPE_TABLE, follow_index(t, &arms, object, level));
    }
    return whole(join_last(t, &arms, nothing(t)));
}

graft_value lacks_handler(const translator *t, graft_value table, vm_event event, unsigned routes)
{
    static const vm_table without_handlers = {.flags = TABLE_ABSENCE_BITS};
    graft_value metatable = GRAFT_LOAD(t, table, vm_table, metatable, ALIAS_METATABLE);
    if (!(routes & ROUTE_HAS_METATABLE))
        return negation(t, metatable);
    metatable = pick(t, negation(t, metatable), pointer(t, &without_handlers), metatable);
    return is_known_to_lack(t, metatable, event);
}
