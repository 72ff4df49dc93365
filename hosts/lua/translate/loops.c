/* Numeric and generic `for`. A generic loop's first call is made by its TFORPREP, so that the loop is entered
 * only at its top. */
#include "hosts/lua/translate/loops.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/values.h"

/* A numeric loop's hidden registers, then its variable. Preparing an integer loop turns its limit into the
 * number of turns left. */
enum { FOR_INDEX, FOR_LIMIT, FOR_STEP, FOR_VARIABLE };
enum { ITERATOR, ITERATED, CONTROL, CLOSING, FIRST_VARIABLE };

/* The step of the loop that the FORPREP at `pc` starts, if the source gives it as a small integer; else 0. */
static int constant_step(const translator *t, int pc)
{
    vm_instruction before = t->proto->code[pc - 1];
    bool is_step = opcode_of(before) == OP_LOADI && field_a(before) == field_a(t->proto->code[pc]) + FOR_STEP;
    return is_step && !is_jump_target(t->function, pc) ? field_signed_bx(before) : 0;
}

static graft_slot read_state(const translator *t, int which)
{
    operand source = register_operand(field_a(t->instruction) + which);
    return read_operand(t, &source, which, 2);
}

void translate_for_prepare(const translator *t)
{
    int a = field_a(t->instruction), step = constant_step(t, t->pc);
    graft_slot start = read_state(t, FOR_INDEX), limit = read_state(t, FOR_LIMIT);
    graft_value runs;
    graft_slot stride = step ? typed(TYPE_INTEGER, i64(t, step > 0 ? step : -step)) : read_state(t, FOR_STEP);
    if ((step || t->failures == 0) && start.type == TYPE_INTEGER && limit.type == TYPE_INTEGER &&
        stride.type == TYPE_INTEGER) {
        require(t, op2k(t, GRAFT_SGT, stride.payload, 0), "a loop's step is not positive");
        graft_value low = step >= 0 ? start.payload : limit.payload,
                    high = step >= 0 ? limit.payload : start.payload;
        graft_value turns = op2(t, GRAFT_UDIV, op2(t, GRAFT_SUB, high, low), stride.payload);
        write_register(t, a + FOR_LIMIT, typed(TYPE_INTEGER, turns));
        write_register(t, a + FOR_VARIABLE, start);
        runs = op2(t, GRAFT_SLE, low, high);
    } else {
        graft->write_slots(t->builder, slot_of(t, a), FOR_VARIABLE);
        runs = CALL(t, prepare_loop, slot_address(t, t->first_slot + a));
        require_done(t, runs, "a loop's bounds are no numbers, or its step is 0");
        graft->forget_slots(t->builder, slot_of(t, a), FOR_VARIABLE + 1);
    }
    proceed_either(t, runs, t->pc + 1, jump_target(t->instruction, t->pc));
}

/* The hidden registers all have the step's type. */
static graft_value state_as(const translator *t, int which, value_type type)
{
    uint32_t slot = slot_of(t, field_a(t->instruction) + which);
    if (graft->slot_type(t->builder, slot) == TYPE_ANY)
        graft->refine_slot(t->builder, slot, type);
    return assume_type(t, read_slot(t, (int)slot), type).payload;
}

static void finish_turn(const translator *t, value_type type, int known_step)
{
    int a = field_a(t->instruction);
    graft_value step = known_step && type == TYPE_INTEGER ? i64(t, known_step) : state_as(t, FOR_STEP, type);
    graft_value limit = state_as(t, FOR_LIMIT, type), goes_on;
    graft_value index =
        op2(t, type == TYPE_INTEGER ? GRAFT_ADD : GRAFT_FADD, state_as(t, FOR_INDEX, type), step);
    if (type == TYPE_INTEGER) {
        goes_on = op2k(t, GRAFT_NE, limit, 0);
        write_register(t, a + FOR_LIMIT, typed(type, op2k(t, GRAFT_SUB, limit, 1)));
    } else {
        graft_value rises = op2(t, GRAFT_FGT, step, f64(t, 0));
        goes_on = pick(t, rises, op2(t, GRAFT_FLE, index, limit), op2(t, GRAFT_FLE, limit, index));
    }
    write_register(t, a + FOR_INDEX, typed(type, index));
    write_register(t, a + FOR_VARIABLE, typed(type, index));
    proceed_either(t, goes_on, jump_target(t->instruction, t->pc), t->pc + 1);
}

void translate_for_loop(const translator *t)
{
    int known_step = constant_step(t, jump_target(t->instruction, t->pc) - 1);
    graft_slot step = read_state(t, FOR_STEP);
    if (step.type != TYPE_ANY) {
        finish_turn(t, step.type, known_step);
        return;
    }
    graft_path *of_floats = graft->split(t->builder, is_of_type(t, step, TYPE_INTEGER), GRAFT_EVEN);
    finish_turn(t, TYPE_INTEGER, known_step);
    graft->resume(t->builder, of_floats);
    finish_turn(t, TYPE_FLOAT, known_step);
}

void finish_iteration(const translator *t, int pc)
{
    int a = field_a(t->instruction);
    graft_slot first = read_slot(t, t->first_slot + a + FIRST_VARIABLE);
    write_slot(t, t->first_slot + a + CONTROL, first);
    proceed_either(t, negation(t, is_of_type(t, first, TYPE_NIL)), jump_target(t->proto->code[pc], pc),
                   pc + 1);
}

static graft_slot require_state(const translator *t, int which, value_type type)
{
    uint32_t slot = slot_of(t, field_a(t->instruction) + which);
    graft_slot value = require_type(t, read_slot(t, (int)slot), type);
    if (graft->slot_type(t->builder, slot) == TYPE_ANY)
        graft->refine_slot(t->builder, slot, type);
    return value;
}

static void finish_entry(const translator *t, call_shape shape, graft_slot key, graft_slot value)
{
    int first = t->first_slot + shape.called;
    write_slot(t, first - FIRST_VARIABLE + CONTROL, key);
    for (int index = 0; index < shape.wanted; index++)
        write_slot(t, first + index, index == 0 ? key : index == 1 ? value : typed(TYPE_NIL, 0));
    proceed(t, jump_target(t->proto->code[shape.next_pc], shape.next_pc));
}

/* Unless the list was seen to go on among the nodes, looking there happens only on the way out of
 * the loop. */
static void translate_ipairs(const translator *t, call_shape shape, unsigned routes)
{
    graft_value table = require_state(t, ITERATED, TYPE_TABLE).payload;
    graft_value key = op2k(t, GRAFT_ADD, require_state(t, CONTROL, TYPE_INTEGER).payload, 1);
    graft_path *ends[2] = {NULL, NULL};
    graft_value place;
    if (routes & ROUTE_BEYOND_ARRAY) {
        place = find_element(t, table, key, ~0u);
    } else {
        ends[1] = graft->split(t->builder, is_in_array(t, table, key), GRAFT_LIKELY - 100);
        place = array_place(t, table, key);
    }
    ends[0] = graft->split(t->builder, holds_value(t, place, FAMILY_ELEMENTS), GRAFT_LIKELY - 50);
    bool saw_nil, saw_other;
    finish_entry(t, shape, typed(TYPE_INTEGER, key),
                 load_as(t, place, FAMILY_ELEMENTS, recorded_type(t, CHANNEL_RESULT, &saw_nil, &saw_other)));
    if (ends[1]) {
        graft->resume(t->builder, ends[1]);
        graft_value is_hint =
            has_bits(t, GRAFT_LOAD(t, table, vm_table, flags, ALIAS_FLAGS), TABLE_LIMIT_IS_HINT);
        graft_value has_nodes = op2k(t, GRAFT_NE, GRAFT_LOAD(t, table, vm_table, last_free, ALIAS_NODES), 0);
        graft_block done = when(t, op2(t, GRAFT_OR, is_hint, has_nodes), 300);
        require(t, negation(t, holds_value(t, CALL(t, table_get_integer, table, key), FAMILY_ELEMENTS)),
                "a list goes on past its array");
        end_when(t, done);
    }
    graft->meet(t->builder, ends, 1);
    require(t, lacks_handler(t, table, EVENT_INDEX, routes), "a list may have __index");
    proceed(t, shape.next_pc + 1);
}

/* These two take the usual turns of a traversal, and leave the path for the others open. */
static void take_next_element(const translator *t, call_shape shape, graft_value table, graft_slot control)
{
    graft_value key = op2k(t, GRAFT_ADD, assume_type(t, control, TYPE_INTEGER).payload, 1);
    graft_value is_element =
        op2(t, GRAFT_AND, is_of_type(t, control, TYPE_INTEGER), op2k(t, GRAFT_NE, key, 1));
    graft_path *others[2] = {
        graft->split(t->builder, op2(t, GRAFT_AND, is_element, is_in_array(t, table, key)), 800)};
    graft_value place = array_place(t, table, key);
    others[1] = graft->split(t->builder, holds_value(t, place, FAMILY_ELEMENTS), 950);
    finish_entry(t, shape, typed(TYPE_INTEGER, key), load_as(t, place, FAMILY_ELEMENTS, TYPE_ANY));
    graft->meet(t->builder, others, 2);
}

/* The first node from `index` on that holds a value, or the one after the last. */
static graft_value skip_empty_nodes(const translator *t, graft_value nodes, graft_value index,
                                    graft_value count)
{
    graft_variable cursor = graft->variable(t->builder, GRAFT_I32);
    graft_block again = graft->block(t->builder, true);
    graft->set(t->builder, cursor, index);
    end_when(t, again);
    junction arms = {0};
    index = graft->get(t->builder, cursor);
    join_if(t, &arms, op2(t, GRAFT_UGE, index, count), index, 100);
    graft_block found = graft->block(t->builder, false);
    graft->set(t->builder, cursor, op2k(t, GRAFT_ADD, index, 1));
    graft_value node = element_address(t, nodes, index, sizeof(vm_node), false);
    graft->branch(t->builder, holds_value(t, node, FAMILY_ELEMENTS | FAMILY_FIELDS), found, again, 750);
    graft->begin(t->builder, found);
    return join_last(t, &arms, index);
}

/* Like step_pairs, keeps a guess at the key's node in the closing value's unused payload. */
static void take_next_node(const translator *t, call_shape shape, graft_value table, graft_slot control)
{
    int closing = t->first_slot + shape.called - FIRST_VARIABLE + CLOSING;
    graft->write_slots(t->builder, (uint32_t)closing, 1);
    graft_value nodes = GRAFT_LOAD(t, table, vm_table, nodes, ALIAS_NODES);
    graft_value count = op2(t, GRAFT_SHL, i32(t, 1), GRAFT_LOAD(t, table, vm_table, log_nodes, ALIAS_NODES));
    graft_value guess = load_integer(t, slot_address(t, closing), 0, sizeof(uint32_t), ALIAS_SLOTS);
    graft_value index = op2(t, GRAFT_AND, guess, op2k(t, GRAFT_SUB, count, 1));
    graft_value node = element_address(t, nodes, index, sizeof(vm_node), false);
    graft_value is_fit =
        op2(t, GRAFT_AND,
            op2(t, GRAFT_EQ, GRAFT_LOAD(t, node, vm_node, key.integer, ALIAS_NODES), bits_of(t, control)),
            op2(t, GRAFT_EQ, GRAFT_LOAD(t, node, vm_node, key_tag, ALIAS_NODES), tag_of(t, control)));
    graft_path *others[2] = {graft->split(t->builder, is_fit, 800)};
    is_fit = op2(t, GRAFT_AND, is_truthy(t, control), is_of_type(t, read_slot(t, closing), TYPE_NIL));
    others[1] = graft->split(t->builder, is_fit, GRAFT_LIKELY);

    index = skip_empty_nodes(t, nodes, op2k(t, GRAFT_ADD, index, 1), count);
    graft_path *ended = graft->split(t->builder, op2(t, GRAFT_ULT, index, count), 850);
    store(t, slot_address(t, closing), 0, index, ALIAS_SLOTS);
    node = element_address(t, nodes, index, sizeof(vm_node), false);
    graft_slot key = {.type = TYPE_ANY,
                      .payload = GRAFT_LOAD(t, node, vm_node, key.integer, ALIAS_NODES),
                      .tag = GRAFT_LOAD(t, node, vm_node, key_tag, ALIAS_NODES)};
    finish_entry(t, shape, key, load_as(t, node, FAMILY_ELEMENTS | FAMILY_FIELDS, TYPE_ANY));
    graft->resume(t->builder, ended);
    proceed(t, shape.next_pc + 1);
    graft->meet(t->builder, others, 2);
}

static void translate_pairs(const translator *t, call_shape shape, unsigned routes)
{
    int state = t->first_slot + field_a(t->instruction);
    graft_value table = require_state(t, ITERATED, TYPE_TABLE).payload;
    if (opcode_of(t->instruction) == OP_TFORCALL && !graft->is_thrifty(t->builder)) {
        if (routes & ROUTE_IN_ARRAY)
            take_next_element(t, shape, table, read_slot(t, state + CONTROL));
        if (routes & ROUTE_BEYOND_ARRAY)
            take_next_node(t, shape, table, read_slot(t, state + CONTROL));
    }
    graft->write_slots(t->builder, (uint32_t)state + ITERATED, FIRST_VARIABLE - ITERATED);
    graft->forget_slots(t->builder, (uint32_t)state + CONTROL, 1);
    graft->forget_slots(t->builder, (uint32_t)state + FIRST_VARIABLE, UINT32_MAX);
    graft_value outcome = CALL(t, step_pairs, slot_address(t, state), i32(t, shape.wanted));
    require_done(t, outcome, "a traversal has lost its key");
    proceed_either(t, outcome, jump_target(t->proto->code[shape.next_pc], shape.next_pc), shape.next_pc + 1);
}

/* Once the value is marked, the interpreter makes the first call, and the loop's own site takes over. */
static void mark_closing_value(const translator *t)
{
    graft_fact facts[GRAFT_FACTS];
    graft_value needs_closing = is_truthy(t, read_register(t, field_a(t->instruction) + CLOSING));
    if (read_facts(t, CHANNEL_OPERAND + CLOSING, facts) > 0) {
        graft_path *plain = graft->split(t->builder, needs_closing, GRAFT_EVEN);
        emit_slowly(t);
        graft->deoptimise(t->builder, (uint32_t)jump_target(t->instruction, t->pc), GRAFT_EXPECTED,
                          "a loop has a value to close");
        graft->resume(t->builder, plain);
    } else {
        require(t, negation(t, needs_closing), "a loop has a value to close");
    }
}

static bool splits_for(const translator *t, library_function which, uint32_t callee_count,
                       graft_path **others)
{
    graft_fact facts[GRAFT_FACTS];
    bool was_seen = false;
    for (uint32_t index = read_facts(t, CHANNEL_CALLEE, facts); index-- > 0;)
        was_seen |= index < GRAFT_FACTS &&
                    facts[index].value == (CALLEE_LIBRARY | (uint64_t)which << CALLEE_KIND_BITS);
    if (!was_seen || t->failures > 0)
        return false;
    graft_value function = pointer(t, (void *)(uintptr_t)stock.functions[which]);
    if (callee_count == 1) {
        require(t, op2(t, GRAFT_EQ, require_state(t, ITERATOR, TYPE_C_FUNCTION).payload, function),
                "a loop has another iterator");
    } else {
        graft_slot iterator = read_register(t, field_a(t->instruction) + ITERATOR);
        *others = graft->split(t->builder, is_c_function(t, iterator, which), GRAFT_EVEN);
    }
    return true;
}

void translate_iteration(const translator *t)
{
    graft_fact facts[GRAFT_FACTS];
    call_shape shape = decode_call(t->proto, t->pc);
    unsigned routes = recorded_routes(t);
    uint32_t callee_count = read_facts(t, CHANNEL_CALLEE, facts);
    if (opcode_of(t->instruction) == OP_TFORPREP)
        mark_closing_value(t);
    for (int turn = 0; turn < 2; turn++) {
        graft_path *others = NULL;
        bool is_pairs = turn == 0;
        if ((!is_pairs && routes & ROUTE_GENERAL) ||
            !splits_for(t, is_pairs ? LIBRARY_NEXT : LIBRARY_IPAIRS_STEP, callee_count, &others))
            continue;
        if (is_pairs)
            translate_pairs(t, shape, routes);
        else
            translate_ipairs(t, shape, routes);
        if (!resume_others(t, others))
            return;
    }
    int state = t->first_slot + field_a(t->instruction);
    for (int index = ITERATOR; index <= CONTROL; index++)
        write_slot(t, state + FIRST_VARIABLE + index, read_slot(t, state + index));
    translator forked = *t;
    forked.has_forked = true;
    translate_call(&forked, (value_list){state + FIRST_VARIABLE, CONTROL + 1, 0});
}
