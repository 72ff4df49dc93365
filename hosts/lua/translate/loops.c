/* Numeric and generic `for`. A generic loop's first call is made by its OP_FOR_IN, so that the loop is
 * entered only at its top. */
#include "hosts/lua/translate/loops.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/arithmetic.h"
#include "hosts/lua/translate/arrays.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/values.h"

/* The step of the loop that starts at `pc`, if the source gives it as a small integer; else 0. */
static int constant_step(const translator *t, int pc)
{
    instruction before = decode(t->proto, pc - 1);
    const vm_value *step = &before.source.constant;
    bool is_step = before.opcode == OP_MOVE && before.a == t->instruction.a + GIVEN_STEP &&
                   step->tag == TAG_INTEGER && step->as.integer >= -INT16_MAX &&
                   step->as.integer <= INT16_MAX;
    return is_step && !is_jump_target(t->function, pc) ? (int)step->as.integer : 0;
}

static graft_slot read_state(const translator *t, int which)
{
    operand source = register_operand(t->instruction.a + which);
    return read_operand(t, &source, which, 2);
}

void translate_for_prepare(const translator *t)
{
    int a = t->instruction.a, step = constant_step(t, t->pc);
    graft_slot start = read_state(t, GIVEN_START), limit = read_state(t, GIVEN_LIMIT);
    graft_value runs;
    graft_slot stride =
        step ? typed(TYPE_INTEGER, i64(t, step > 0 ? step : -step)) : read_state(t, GIVEN_STEP);
    bool has_usual_limit = limit.type == TYPE_INTEGER || (limit.type == TYPE_FLOAT && t->failures == 0);
    if ((step || t->failures == 0) && start.type == TYPE_INTEGER && has_usual_limit &&
        stride.type == TYPE_INTEGER) {
        require(t, op2k(t, GRAFT_SGT, stride.payload, 0), "a loop's step is not positive");
        if (limit.type == TYPE_FLOAT) {
            limit.payload = op1(t, step >= 0 ? GRAFT_FFLOOR : GRAFT_FCEIL, limit.payload);
            limit = typed(TYPE_INTEGER, to_integer(t, limit));
        }
        graft_value low = step >= 0 ? start.payload : limit.payload,
                    high = step >= 0 ? limit.payload : start.payload;
        if (FOR_COUNTS_TURNS)
            limit.payload = op2(t, GRAFT_UDIV, op2(t, GRAFT_SUB, high, low), stride.payload);
        write_register(t, a + FOR_LIMIT, limit);
        if (FOR_STEP != (int)GIVEN_STEP)
            write_register(t, a + FOR_STEP, step ? typed(TYPE_INTEGER, i64(t, step)) : stride);
        write_register(t, a + FOR_VARIABLE, start);
        runs = op2(t, GRAFT_SLE, low, high);
    } else {
        graft->write_slots(t->builder, slot_of(t, a), GIVEN_STEP + 1);
        runs = CALL(t, prepare_loop, slot_address(t, t->first_slot + a));
        require_done(t, runs, "a loop's bounds are no numbers, or its step is 0");
        graft->forget_slots(t->builder, slot_of(t, a), FOR_VARIABLE + 1);
    }
    proceed_either(t, runs, t->instruction.next, t->instruction.target);
}

/* The hidden registers all have the step's type. */
static graft_value state_as(const translator *t, int which, value_type type)
{
    uint32_t slot = slot_of(t, t->instruction.a + which);
    if (graft->slot_type(t->builder, slot) == TYPE_ANY)
        graft->refine_slot(t->builder, slot, type);
    return assume_type(t, read_slot(t, (int)slot), type).payload;
}

static void finish_turn(const translator *t, value_type type, int known_step)
{
    int a = t->instruction.a;
    graft_value step = known_step && type == TYPE_INTEGER ? i64(t, known_step) : state_as(t, FOR_STEP, type);
    graft_value limit = state_as(t, FOR_LIMIT, type), goes_on;
    graft_value index =
        op2(t, type == TYPE_INTEGER ? GRAFT_ADD : GRAFT_FADD, state_as(t, FOR_INDEX, type), step);
    if (type == TYPE_INTEGER && FOR_COUNTS_TURNS) {
        goes_on = op2k(t, GRAFT_NE, limit, 0);
        write_register(t, a + FOR_LIMIT, typed(type, op2k(t, GRAFT_SUB, limit, 1)));
    } else if (type == TYPE_INTEGER) {
        goes_on = pick(t, op2k(t, GRAFT_SGT, step, 0), op2(t, GRAFT_SLE, index, limit),
                       op2(t, GRAFT_SLE, limit, index));
    } else {
        graft_value rises = op2(t, GRAFT_FGT, step, f64(t, 0));
        goes_on = pick(t, rises, op2(t, GRAFT_FLE, index, limit), op2(t, GRAFT_FLE, limit, index));
    }
    write_register(t, a + FOR_INDEX, typed(type, index));
    write_register(t, a + FOR_VARIABLE, typed(type, index));
    proceed_either(t, goes_on, t->instruction.target, t->instruction.next);
}

void translate_for_loop(const translator *t)
{
    int known_step = constant_step(t, t->instruction.target - 1);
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
    int a = t->instruction.a;
    graft_slot first = read_slot(t, t->first_slot + a + ITERATION_VARIABLES);
    write_slot(t, t->first_slot + a + ITERATION_CONTROL, first);
    proceed_either(t, negation(t, is_of_type(t, first, TYPE_NIL)), loop_target(t->proto->code[pc], pc),
                   pc + 1);
}

static graft_slot require_state(const translator *t, int which, value_type type)
{
    uint32_t slot = slot_of(t, t->instruction.a + which);
    graft_slot value = require_type(t, read_slot(t, (int)slot), type);
    if (graft->slot_type(t->builder, slot) == TYPE_ANY)
        graft->refine_slot(t->builder, slot, type);
    return value;
}

static void finish_entry(const translator *t, call_shape shape, graft_slot key, graft_slot value)
{
    int first = t->first_slot + shape.called;
    write_slot(t, first - ITERATION_VARIABLES + ITERATION_CONTROL, key);
    for (int index = 0; index < shape.wanted; index++)
        write_slot(t, first + index, index == 0 ? key : index == 1 ? value : typed(TYPE_NIL, 0));
    proceed(t, loop_target(t->proto->code[shape.next_pc], shape.next_pc));
}

/* Unless the list was seen to go on among the nodes, looking there happens only on the way out of
 * the loop. */
static void translate_ipairs(const translator *t, call_shape shape, unsigned routes)
{
    graft_value table = require_state(t, ITERATION_STATE, TYPE_TABLE).payload;
    graft_value key = op2k(t, GRAFT_ADD, require_state(t, ITERATION_CONTROL, TYPE_INTEGER).payload, 1);
    graft_path *ends[2] = {NULL, NULL};
    value_place place;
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
        graft_block done = when(t, goes_beyond_limit(t, table), 300);
        require(t, negation(t, holds_value(t, whole(CALL(t, get_beyond_limit, table, key)), FAMILY_ELEMENTS)),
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
    value_place place = array_place(t, table, key);
    others[1] = graft->split(t->builder, holds_value(t, place, FAMILY_ELEMENTS), 950);
    finish_entry(t, shape, typed(TYPE_INTEGER, key), load_as(t, place, FAMILY_ELEMENTS, TYPE_ANY));
    graft->meet(t->builder, others, 2);
}

/* The first node from `index` on that holds a value, or the one after the last. */
static graft_value skip_empty_nodes(const translator *t, graft_value nodes, graft_value index,
                                    graft_value count)
{
    graft_variable cursor = variable_of(t, index);
    graft_block again = graft->begin_search(t->builder);
    junction arms = {0};
    index = graft->get(t->builder, cursor);
    join_if(t, &arms, op2(t, GRAFT_UGE, index, count), index, 100);
    graft_block found = graft->block(t->builder, false);
    graft->set(t->builder, cursor, op2k(t, GRAFT_ADD, index, 1));
    graft_value node = element_address(t, nodes, index, sizeof(vm_node), false);
    graft->branch(t->builder, holds_value(t, whole(node), FAMILY_ELEMENTS | FAMILY_FIELDS), found, again,
                  750);
    graft->begin(t->builder, found);
    return join_last(t, &arms, index);
}

/* Like step_pairs, keeps a guess at the key's node in the spare bytes of the loop's first slot. */
static void take_next_node(const translator *t, call_shape shape, graft_value table, graft_slot control)
{
    graft_value memo = slot_address(t, t->first_slot + t->instruction.a);
    graft_value nodes = GRAFT_LOAD(t, table, vm_table, nodes, ALIAS_NODES);
    graft_value count = op2(t, GRAFT_SHL, i32(t, 1), GRAFT_LOAD(t, table, vm_table, log_nodes, ALIAS_NODES));
    graft_value guess = GRAFT_LOAD(t, memo, vm_padded_slot, spare, ALIAS_SLOTS);
    graft_value index = op2(t, GRAFT_AND, guess, op2k(t, GRAFT_SUB, count, 1));
    graft_value node = element_address(t, nodes, index, sizeof(vm_node), false);
    graft_value is_fit =
        op2(t, GRAFT_AND,
            op2(t, GRAFT_EQ, GRAFT_LOAD(t, node, vm_node, key.integer, ALIAS_NODES), bits_of(t, control)),
            op2(t, GRAFT_EQ, GRAFT_LOAD(t, node, vm_node, key_tag, ALIAS_NODES), tag_of(t, control)));
    graft_path *others[2] = {graft->split(t->builder, is_fit, 800)};
    others[1] = graft->split(t->builder, is_truthy(t, control), GRAFT_LIKELY);

    index = skip_empty_nodes(t, nodes, op2k(t, GRAFT_ADD, index, 1), count);
    graft_path *ended = graft->split(t->builder, op2(t, GRAFT_ULT, index, count), 850);
    GRAFT_STORE(t, memo, vm_padded_slot, spare, index, ALIAS_SLOTS);
    node = element_address(t, nodes, index, sizeof(vm_node), false);
    graft_slot key = {.type = TYPE_ANY,
                      .payload = GRAFT_LOAD(t, node, vm_node, key.integer, ALIAS_NODES),
                      .tag = GRAFT_LOAD(t, node, vm_node, key_tag, ALIAS_NODES)};
    finish_entry(t, shape, key, load_as(t, whole(node), FAMILY_ELEMENTS | FAMILY_FIELDS, TYPE_ANY));
    graft->resume(t->builder, ended);
    proceed(t, shape.next_pc + 1);
    graft->meet(t->builder, others, 2);
}

static void translate_pairs(const translator *t, call_shape shape, unsigned routes)
{
    int state = t->first_slot + t->instruction.a;
    graft_value table = require_state(t, ITERATION_STATE, TYPE_TABLE).payload;
    if (t->instruction.opcode == OP_ITERATE && !graft->is_thrifty(t->builder)) {
        if (routes & ROUTE_IN_ARRAY)
            take_next_element(t, shape, table, read_slot(t, state + ITERATION_CONTROL));
        if (routes & ROUTE_BEYOND_ARRAY)
            take_next_node(t, shape, table, read_slot(t, state + ITERATION_CONTROL));
    }
    graft->write_slots(t->builder, (uint32_t)state + ITERATION_STATE,
                       ITERATION_CONTROL + 1 - ITERATION_STATE);
    graft->forget_slots(t->builder, (uint32_t)state + ITERATION_CONTROL, 1);
    graft->forget_slots(t->builder, (uint32_t)state + ITERATION_VARIABLES, UINT32_MAX);
    graft_value outcome = CALL(t, step_pairs, slot_address(t, state), i32(t, shape.wanted));
    require_done(t, outcome, "a traversal has lost its key");
    proceed_either(t, outcome, loop_target(t->proto->code[shape.next_pc], shape.next_pc), shape.next_pc + 1);
}

/* Since 5.5 a loop starts by swapping two registers, after which its guards resume at its OP_ITERATE. */
static void order_registers(translator *t)
{
    if (ITERATION_CONTROL == (int)GIVEN_CONTROL)
        return;
    int a = t->instruction.a;
    graft_slot control = read_register(t, a + GIVEN_CONTROL), closing = read_register(t, a + GIVEN_CLOSING);
    write_register(t, a + ITERATION_CONTROL, control);
    write_register(t, a + ITERATION_CLOSING, closing);
    t->resume_pc = t->instruction.next;
    t->failures += graft->failures(t->function->handle, (uint32_t)t->resume_pc);
}

/* Once the value is marked, the interpreter makes the first call, and the loop's own site takes over. */
static void start_iteration(translator *t)
{
    static const char why[] = "a loop has a value to close";
    graft_fact facts[GRAFT_FACTS];
    int closing = t->first_slot + t->instruction.a + GIVEN_CLOSING;
    graft_value needs_closing = is_truthy(t, read_slot(t, closing));
    if (read_facts(t, CHANNEL_OPERAND + GIVEN_CLOSING, facts) > 0) {
        graft_path *plain = graft->split(t->builder, needs_closing, GRAFT_EVEN);
        graft->write_slots(t->builder, slot_of(t, t->instruction.a), GIVEN_CLOSING + 1);
        require_done(t,
                     CALL(t, mark_closing_value, region_register(t, REGISTER_THREAD),
                          slot_address(t, t->first_slot + t->instruction.a)),
                     "a loop's value cannot be closed");
        graft->forget_slots(t->builder, slot_of(t, t->instruction.a + GIVEN_CONTROL), 2);
        graft->deoptimise(t->builder, (uint32_t)t->instruction.next, GRAFT_EXPECTED, why);
        graft->resume(t->builder, plain);
    } else {
        require(t, negation(t, needs_closing), why);
    }
    order_registers(t);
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
        require(t, op2(t, GRAFT_EQ, require_state(t, ITERATION_FUNCTION, TYPE_C_FUNCTION).payload, function),
                "a loop has another iterator");
    } else {
        graft_slot iterator = read_register(t, t->instruction.a + ITERATION_FUNCTION);
        *others = graft->split(t->builder, is_c_function(t, iterator, which), GRAFT_EVEN);
    }
    return true;
}

void translate_iteration(const translator *from)
{
    translator own = *from, *t = &own;
    if (t->instruction.opcode == OP_FOR_IN && CLOSES_VARIABLES)
        start_iteration(t);
    graft_fact facts[GRAFT_FACTS];
    call_shape shape = own_call(t);
    unsigned routes = recorded_routes(t);
    uint32_t callee_count = read_facts(t, CHANNEL_CALLEE, facts);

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
    /* Where the call would overwrite the control, it waits one slot higher. */
    int state = t->first_slot + t->instruction.a;
    int first = state + ITERATION_VARIABLES + (ITERATION_CONTROL == ITERATION_VARIABLES);
    static const int passed[] = {ITERATION_FUNCTION, ITERATION_STATE, ITERATION_CONTROL};
    for (int index = 0; index < 3; index++)
        write_slot(t, first + index, read_slot(t, state + passed[index]));
    t->has_forked = true;
    translate_call(t, (value_list){first, 3, 0});
}
