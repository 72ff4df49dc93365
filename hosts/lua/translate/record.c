/* Looks at an instruction's operands just before the interpreter runs it, and notes what it will do. Looking
 * changes nothing: not even a table's limit. */
#include "hosts/lua/translate/record.h"
#include "hosts/lua/library/library.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/closing.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/translate/arrays.h"
#include "hosts/lua/translate/profile.h"

typedef struct recorder {
    lua_State *L;
    function *function;
    const vm_proto *proto;
    vm_value *base;
    int pc;
    const instruction *instruction;
} recorder;

value_type type_of_tag(vm_tag tag)
{
    switch (tag) {
    case TAG_INTEGER: return TYPE_INTEGER;
    case TAG_FLOAT: return TYPE_FLOAT;
    case TAG_SHORT_STRING: return TYPE_SHORT_STRING;
    case TAG_LONG_STRING: return TYPE_STRING;
    case TAG_TABLE: return TYPE_TABLE;
    case TAG_CLOSURE: return TYPE_CLOSURE;
    case TAG_C_FUNCTION: return TYPE_C_FUNCTION;
    case TAG_C_CLOSURE: return TYPE_C_CLOSURE;
    case TAG_LIGHT_USERDATA: return TYPE_LIGHT_USERDATA;
    case TAG_USERDATA: return TYPE_USERDATA;
    case TAG_THREAD: return TYPE_THREAD;
    default: return is_nil_tag(tag) ? TYPE_NIL : TYPE_BOOLEAN;
    }
}

static void note(const recorder *r, int on, uint64_t fact)
{
    graft->observe(r->function->handle, (uint32_t)r->pc, (uint32_t)on, fact);
}

/* Whether a string is short is mostly chance, so only keys and comparands tell. */
static void note_type(const recorder *r, int on, const vm_value *value)
{
    note(r, on, is_string(value) ? TYPE_STRING : type_of_tag(value->tag));
}

static const vm_value *note_operand(const recorder *r, int position, const operand *source)
{
    const vm_value *value = operand_value(source, r->L->call);
    if (source->place != IS_CONSTANT)
        note_type(r, CHANNEL_OPERAND + position, value);
    return value;
}

static const vm_value *note_key(const recorder *r, int position, const operand *source)
{
    const vm_value *value = operand_value(source, r->L->call);
    if (source->place != IS_CONSTANT)
        note(r, CHANNEL_OPERAND + position, type_of_tag(value->tag));
    return value;
}

static vm_value peek(const vm_table *table, const vm_value *key)
{
    vm_table copy = *table;
    vm_value element;
    return *table_get(&copy, key, &element);
}

static bool lacks(const vm_table *table, const vm_value *key)
{
    return is_nil_tag(peek(table, key).tag);
}

static const vm_value *handler_of(const recorder *r, const vm_value *value, vm_event event)
{
    return find_handler(r->L->global, metatable_of(r->L->global, value), event);
}

static uint64_t place_fact(const vm_table *table, const vm_string *key)
{
    unsigned searched = 1, size = (unsigned)table->log_nodes << PLACE_LOG_SHIFT;
    for (const vm_node *node = first_node_for(table, key->hash);; node += node->link, searched++) {
        if (node->key.string == key) {
            if (node->key_tag != TAG_SHORT_STRING || is_nil(&node->value))
                return PLACE_IRREGULAR_MISS;
            return table->log_nodes >= PLACE_LOG_SHIFT ? PLACE_VARIES
                                                       : PLACE_FOUND | size | (unsigned)(node - table->nodes);
        }
        if (!node->link)
            return searched < PLACE_IRREGULAR_MISS ? size | searched : PLACE_IRREGULAR_MISS;
    }
}

static uint64_t callee_id(const recorder *r, const vm_value *callee)
{
    const function *adopted = upcalls.take_interest(r->L, callee->as.closure->proto);
    return adopted ? graft->function_id(adopted->handle) << CALLEE_KIND_BITS : 0;
}

/* Notes a metamethod that is about to be called, in case it can be inlined. */
static void note_handler(const recorder *r, const vm_value *holder, vm_event event, unsigned route)
{
    const vm_value *handler = handler_of(r, holder, event);
    bool is_lua = handler && handler->tag == TAG_CLOSURE && (event != EVENT_CALL || holder->tag == TAG_TABLE);
    bool is_c = handler && is_c_function_value(handler);
    note(r, CHANNEL_ROUTE, ROUTE_HANDLER | route);
    note(r, CHANNEL_CALLEE,
         is_lua ? CALLEE_LUA_HANDLER | callee_id(r, handler)
         : is_c ? CALLEE_C_HANDLER
                : CALLEE_C);
    if (is_lua || is_c)
        note(r, CHANNEL_HANDLER,
             place_fact(metatable_of(r->L->global, holder), r->L->global->event_names[event]));
}

/* Notes the function that a chain of __index or __newindex tables may end in. */
static void note_access_handler(const recorder *r, const vm_value *holder, vm_event event, unsigned route)
{
    const vm_value *handler;
    for (int left = CHAIN_LIMIT;
         left > 0 && (handler = handler_of(r, holder, event)) && handler->tag == TAG_TABLE; left--) {
        holder = handler;
        route |= ROUTE_INHERITS;
    }
    note_handler(r, holder, event, route);
}

static void note_key_place(const recorder *r, int level, const vm_table *table, const vm_string *key,
                           bool is_constant)
{
    uint64_t place = place_fact(table, key);
    note(r, CHANNEL_KEY_PLACE + level,
         is_constant           ? place
         : place & PLACE_FOUND ? PLACE_VARIES
                               : PLACE_IRREGULAR_MISS);
}

/* Returns the route. */
static unsigned note_chain(const recorder *r, const vm_value *object, const vm_string *key, bool is_constant)
{
    const vm_global *global = r->L->global;
    for (int level = 0; level < CHAIN_LEVELS; level++) {
        if (object->tag == TAG_TABLE) {
            note_key_place(r, level, object->as.table, key, is_constant);
            if (!is_nil(table_get_short(object->as.table, key)))
                return ROUTE_PLAIN;
        }
        const vm_table *metatable = metatable_of(global, object);
        if (!(object = handler_of(r, object, EVENT_INDEX))) {
            note(r, CHANNEL_INDEX_PLACE + level, metatable ? PLACE_NO_HANDLER : PLACE_NO_METATABLE);
            return ROUTE_PLAIN;
        }
        note(r, CHANNEL_INDEX_PLACE + level, place_fact(metatable, global->event_names[EVENT_INDEX]));
    }
    return ROUTE_GENERAL;
}

static unsigned element_route(const vm_table *table, int64_t key)
{
    if ((uint64_t)key - 1 < table->limit)
        return ROUTE_IN_ARRAY;
    return ROUTE_BEYOND_ARRAY | (table->flags & TABLE_LIMIT_IS_HINT ? ROUTE_HINTED : 0);
}

/* False if a function has to be called or an error raised. */
static bool foresee_get(const recorder *r, const vm_value *object, const vm_value *key, vm_value *result)
{
    for (int left = 4 * CHAIN_LEVELS; left > 0; left--) {
        bool is_table = object->tag == TAG_TABLE;
        *result = is_table ? peek(object->as.table, key) : (vm_value){.tag = TAG_NIL};
        if (!is_nil(result) || !(object = handler_of(r, object, EVENT_INDEX)))
            return is_table;
        if (object->tag != TAG_TABLE)
            break;
    }
    return false;
}

static void record_get(const recorder *r, const vm_value *object, const vm_value *key, bool is_constant)
{
    vm_value result;
    if (!foresee_get(r, object, key, &result)) {
        note_access_handler(r, object, EVENT_INDEX, 0);
        return;
    }
    unsigned route = ROUTE_GENERAL;
    if (key->tag == TAG_SHORT_STRING) {
        route = note_chain(r, object, key->as.string, is_constant);
    } else if ((key->tag == TAG_INTEGER || is_known_by_address(type_of_tag(key->tag))) &&
               object->tag == TAG_TABLE) {
        const vm_table *table = object->as.table;
        bool asks_metatable = table->metatable && lacks(table, key);
        if (!asks_metatable || !handler_of(r, object, EVENT_INDEX))
            route = (key->tag == TAG_INTEGER ? element_route(table, key->as.integer) : ROUTE_PLAIN) |
                    (asks_metatable ? ROUTE_HAS_METATABLE : 0);
    }
    note(r, CHANNEL_ROUTE, route);
    note_type(r, CHANNEL_RESULT, &result);
}

static unsigned store_route(const recorder *r, const vm_table *table, const vm_value *key,
                            const vm_value *value, bool is_constant)
{
    vm_value old = peek(table, key);
    unsigned kind = !is_nil(&old)      ? (old.tag == value->tag ? ROUTE_SAME_TYPE : ROUTE_OTHER_TYPE)
                    : table->metatable ? ROUTE_FILLS | ROUTE_HAS_METATABLE
                                       : ROUTE_FILLS;
    bool can_place = !is_nil(value) && !find_handler(r->L->global, table->metatable, EVENT_NEWINDEX);
    unsigned otherwise =
        !can_place ? ROUTE_GENERAL : ROUTE_PLACES | (table->metatable ? ROUTE_HAS_METATABLE : 0);
    if (key->tag == TAG_SHORT_STRING) {
        note_key_place(r, 0, table, key->as.string, is_constant);
        return table_get_short(table, key->as.string) == absent_value() ? otherwise : kind;
    }
    if (key->tag != TAG_INTEGER)
        return is_known_by_address(type_of_tag(key->tag)) && !is_nil(&old) ? kind : ROUTE_GENERAL;
    if ((uint64_t)key->as.integer - 1 < table->limit)
        return ROUTE_IN_ARRAY | kind;
    bool appends = key->as.integer == (int64_t)table->limit + 1 && table->limit < array_size(table);
    return appends ? ROUTE_APPENDS | (kind & ROUTE_HAS_METATABLE) : otherwise;
}

/* A table takes a whole float for the integer. */
static vm_value normalised(const vm_value *key)
{
    vm_value whole = {.tag = TAG_INTEGER};
    return key->tag == TAG_FLOAT && float_to_integer(key->as.number, &whole.as.integer) ? whole : *key;
}

static void record_access(const recorder *r)
{
    const instruction *access = r->instruction;
    const vm_value *object = note_operand(r, 0, &access->object);
    const vm_value normal_key = normalised(note_key(r, 1, &access->key)), *key = &normal_key;
    bool is_constant = access->key.place == IS_CONSTANT;
    if (access->opcode != OP_SET) {
        record_get(r, object, key, is_constant);
        return;
    }
    const vm_value *value = note_operand(r, 2, &access->value);
    const vm_value *handler = handler_of(r, object, EVENT_NEWINDEX);
    if (object->tag != TAG_TABLE || (handler && lacks(object->as.table, key)))
        note_access_handler(r, object, EVENT_NEWINDEX, ROUTE_GENERAL);
    else
        note(r, CHANNEL_ROUTE, store_route(r, object->as.table, key, value, is_constant));
}

static void record_length(const recorder *r)
{
    const vm_value *object = note_operand(r, 0, &r->instruction->source);
    if (object->tag != TAG_TABLE || handler_of(r, object, EVENT_LEN)) {
        if (!is_string(object))
            note_handler(r, object, EVENT_LEN, 0);
        return;
    }
    const vm_table *table = object->as.table;
    note(r, CHANNEL_ROUTE, length_route(table) | (table->metatable ? ROUTE_HAS_METATABLE : 0));
}

/* Only a number is passed over without a look at its metatable. */
static void note_operator_handler(const recorder *r, const vm_value *left, const vm_value *right,
                                  vm_event event)
{
    note_handler(r, is_number(left) ? right : left, event, 0);
}

static void record_arithmetic(const recorder *r)
{
    const instruction *sum = r->instruction;
    const vm_value *left = note_operand(r, 0, &sum->left);
    const vm_value *right = note_operand(r, 1, &sum->right);
    if ((sum->operation == LUA_OPMOD || sum->operation == LUA_OPIDIV) && right->tag == TAG_INTEGER &&
        sum->right.place != IS_CONSTANT)
        note(r, CHANNEL_DIVISOR, (uint64_t)right->as.integer);
    if (!is_number(left) || !is_number(right))
        note_operator_handler(r, left, right, EVENT_ADD + sum->operation);
}

static void record_comparison(const recorder *r)
{
    const instruction *test = r->instruction;
    const vm_value *left = note_key(r, 0, &test->left);
    const vm_value *right = note_key(r, 1, &test->right);
    bool may_ask = left->tag == right->tag && (left->tag == TAG_TABLE || left->tag == TAG_USERDATA);
    if (test->operation != LUA_OPEQ) {
        if (!(is_number(left) && is_number(right)) && !(is_string(left) && is_string(right)))
            note_operator_handler(r, left, right, test->operation == LUA_OPLT ? EVENT_LT : EVENT_LE);
    } else if (may_ask && (handler_of(r, left, EVENT_EQ) || handler_of(r, right, EVENT_EQ))) {
        note_handler(r, left, EVENT_EQ, 0);
    } else if (may_ask && (metatable_of(r->L->global, left) || metatable_of(r->L->global, right))) {
        note(r, CHANNEL_ROUTE, ROUTE_HAS_METATABLE);
    }
}

static unsigned list_route(const vm_table *table)
{
    return length_route(table) |
           (table->limit > 0 && !has_element(table, table->limit - 1) ? ROUTE_FILLS : 0);
}

static library_function record_callee(const recorder *r, const vm_value *called, int count)
{
    library_function which = identify_function(called);
    for (int index = 1; which < LIBRARY_COUNT && index <= count; index++) {
        if (library_entries[which].traits & TAKES_CALLBACK &&
            (called[index].tag & TAG_TYPE_BITS) == LUA_TFUNCTION)
            which = LIBRARY_COUNT;
        else if (index <= PROFILED_OPERANDS)
            note_type(r, CHANNEL_OPERAND + index - 1, &called[index]);
    }
    if ((which == LIBRARY_PAIRS || which == LIBRARY_IPAIRS) && count > 0 &&
        metatable_of(r->L->global, &called[1]))
        note(r, CHANNEL_ROUTE, ROUTE_HAS_METATABLE);
    if (which < LIBRARY_COUNT && library_entries[which].traits & MEASURES_LIST && count > 0 &&
        called[1].tag == TAG_TABLE)
        note(r, CHANNEL_ROUTE, list_route(called[1].as.table));
    const vm_closure *own = r->L->call->function->as.closure;
    if (called->tag == TAG_CLOSURE && called->as.closure->proto == own->proto && called->as.closure != own)
        note(r, CHANNEL_ROUTE, ROUTE_CALLS_COPY);
    if (which < LIBRARY_COUNT)
        note(r, CHANNEL_CALLEE, CALLEE_LIBRARY | (uint64_t)which << CALLEE_KIND_BITS);
    else if (called->tag == TAG_CLOSURE)
        note(r, CHANNEL_CALLEE, CALLEE_LUA | callee_id(r, called));
    else if (called->tag == TAG_TABLE || called->tag == TAG_USERDATA)
        note_handler(r, called, EVENT_CALL, 0);
    else
        note(r, CHANNEL_CALLEE, CALLEE_C);
    return which;
}

/* Negative if the trace began too late to tell. */
static int open_list_length(const recorder *r)
{
    instruction before = decode(r->proto, r->pc - 1);
    if (LUA_VERSION_NUM == 503) /* Later versions do not show a count hook where the list ends. */
        return (int)(r->L->top - r->base) - before.a;
    if (before.opcode == OP_VARARG)
        return has_varargs(r->proto) ? vararg_count(r->L->call) : -1;
    return r->function->adapter->last_result_count;
}

static void record_call(const recorder *r)
{
    const instruction *call = r->instruction;
    int count =
        takes_open_list(call) ? decode(r->proto, r->pc - 1).a + open_list_length(r) - call->a : call->count;
    record_callee(r, &r->base[call->a], count - 1);
}

static void record_iteration(const recorder *r)
{
    const vm_value *given = &r->base[r->instruction->a];
    bool is_start = r->instruction->opcode == OP_FOR_IN;
    const vm_value state[] = {given[ITERATION_FUNCTION], given[ITERATION_STATE],
                              given[is_start ? GIVEN_CONTROL : ITERATION_CONTROL]};
    if (CLOSES_VARIABLES && is_start && !is_false(&given[GIVEN_CLOSING]))
        note(r, CHANNEL_OPERAND + GIVEN_CLOSING, type_of_tag(given[GIVEN_CLOSING].tag));
    library_function which = record_callee(r, state, 2);
    if (which == LIBRARY_NEXT && state[1].tag == TAG_TABLE)
        note(r, CHANNEL_ROUTE,
             (state[1].as.table->limit ? ROUTE_IN_ARRAY : 0) |
                 (has_nodes(state[1].as.table) ? ROUTE_BEYOND_ARRAY : 0));
    if (which != LIBRARY_IPAIRS_STEP || state[1].tag != TAG_TABLE || state[2].tag != TAG_INTEGER)
        return;
    vm_value key = {.as.integer = (int64_t)((uint64_t)state[2].as.integer + 1), .tag = TAG_INTEGER};
    const vm_table *table = state[1].as.table;
    vm_value element = peek(table, &key);
    if (!is_nil(&element)) {
        note(r, CHANNEL_ROUTE, element_route(table, key.as.integer));
        note_type(r, CHANNEL_RESULT, &element);
    } else if (table->metatable) {
        note(r, CHANNEL_ROUTE, handler_of(r, &state[1], EVENT_INDEX) ? ROUTE_GENERAL : ROUTE_HAS_METATABLE);
    }
}

static void record_concatenation(const recorder *r)
{
    const vm_value *pieces = &r->base[r->instruction->index];
    note_type(r, CHANNEL_OPERAND, pieces);
    for (int index = 0; index < r->instruction->count; index++) {
        if (!is_string(&pieces[index]) && !is_number(&pieces[index])) {
            note_handler(r, pieces, EVENT_CONCAT, 0);
            lua_checkstack(r->L, CONCAT_ROOM);
            return;
        }
    }
}

static void record_facts(const recorder *r)
{
    const instruction *step = r->instruction;
    operand upvalue = upvalue_operand(step->index);
    switch (step->opcode) {
    case OP_MOVE:
    case OP_TEST_SET: note_operand(r, 0, &step->source); break;
    case OP_SET_UPVALUE:
        note(r, CHANNEL_ROUTE,
             operand_value(&upvalue, r->L->call)->tag == note_operand(r, 0, &step->source)->tag
                 ? ROUTE_SAME_TYPE
                 : ROUTE_OTHER_TYPE);
        break;
    case OP_GET:
    case OP_GET_METHOD:
    case OP_SET: record_access(r); break;
    case OP_ARITHMETIC: record_arithmetic(r); break;
    case OP_COMPARE: record_comparison(r); break;
    case OP_LENGTH: record_length(r); break;
    case OP_CONCAT: record_concatenation(r); break;
    case OP_FOR_PREPARE:
        for (int index = GIVEN_START; index <= GIVEN_STEP; index++)
            note_type(r, CHANNEL_OPERAND + index, &r->base[step->a + index]);
        break;
    case OP_FOR_LOOP: note_type(r, CHANNEL_OPERAND + FOR_STEP, &r->base[step->a + FOR_STEP]); break;
    case OP_CALL:
    case OP_TAIL_CALL: record_call(r); break;
    case OP_FOR_IN:
    case OP_ITERATE: record_iteration(r); break;
    case OP_RETURN:
    case OP_CLOSE:
        if (has_variables_to_close(r->L, &r->base[step->opcode == OP_CLOSE ? step->a : 0]))
            note(r, CHANNEL_ROUTE, ROUTE_HANDLER);
        break;
    default: break;
    }
}

/* Lua 5.3 stops at the end of a loop that has only just started, and does not at a test's jump. Returns the
 * pc to record before this one, NOWHERE for none, or `pc` itself if that is to be left out. */
static int correct_course(function *running, int pc)
{
    adapter *self = running->adapter;
    int last = self->last_recorded == running ? self->last_recorded_pc : NOWHERE;
    self->last_recorded = running;
    self->last_recorded_pc = pc;
    if (LUA_VERSION_NUM > 503 || last == NOWHERE || last >= running->original.code_count)
        return NOWHERE;
    instruction before = decode(&running->original, last);
    if ((before.opcode == OP_FOR_PREPARE && pc == before.target - 1) ||
        (before.opcode == OP_FOR_IN && pc == before.next))
        return pc;
    return is_test(before.opcode) && before.length == 1 && pc != before.next ? before.target : NOWHERE;
}

bool record_instruction(lua_State *L, function *running, int pc)
{
    int missed = correct_course(running, pc);
    if (missed == pc)
        return true;
    if ((missed != NOWHERE && !graft->record(running->handle, (uint32_t)missed)) ||
        !graft->record(running->handle, (uint32_t)pc))
        return false;
    instruction step;
    decode_into(&step, &running->original, pc);
    recorder r = {L, running, &running->original, frame_base(L->call), pc, &step};
    if (takes_open_list(&step) && open_list_length(&r) >= 0)
        note(&r, CHANNEL_LIST_LENGTH, (uint64_t)open_list_length(&r));
    record_facts(&r);
    return true;
}
