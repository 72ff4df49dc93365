/* Hands each instruction to its translation, does the simplest ones, and has the ways in which one ends. */
#include "hosts/lua/translate/control.h"
#include "hosts/lua/runtime/slow_path.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/arithmetic.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/constructors.h"
#include "hosts/lua/translate/counting.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/loops.h"
#include "hosts/lua/translate/region.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/sinking.h"
#include "hosts/lua/translate/tables.h"
#include "hosts/lua/translate/values.h"

void surrender_captured(const translator *t, const register_set *already, int pc)
{
    const register_set *captured = captured_at(t->function, pc);
    for (int index = register_bound(captured); index-- > 0;) {
        if (has_register(captured, index) && !has_register(already, index)) {
            int slot = t->first_slot + index;
            store_value(t, whole(slot_address(t, slot)), FAMILY_CELLS | ALIAS_SLOTS, read_slot(t, slot));
            graft->forget_slots(t->builder, (uint32_t)slot, 1);
        }
    }
}

void proceed(const translator *t, int pc)
{
    surrender_captured(t, captured_at(t->function, t->pc), pc);
    review_virtual_tables(t, pc, pc);
    count_steps(t, steps_of(t));
    graft->go(t->builder, (uint32_t)pc);
}

static bool captures_more(const translator *t, int pc)
{
    const register_set *there = captured_at(t->function, pc), *here = captured_at(t->function, t->pc);
    for (int word = 0; word < REGISTER_WORDS; word++)
        if (there->words[word] & ~here->words[word])
            return true;
    return false;
}

void proceed_either(const translator *t, graft_value condition, int if_true, int if_false)
{
    if (!captures_more(t, if_true) && !captures_more(t, if_false)) {
        review_virtual_tables(t, if_true, if_false);
        count_steps(t, steps_of(t));
        graft->choose(t->builder, condition, (uint32_t)if_true, (uint32_t)if_false);
        return;
    }
    graft_path *otherwise = graft->split(t->builder, condition, GRAFT_ODDS_UNKNOWN);
    proceed(t, if_true);
    graft->resume(t->builder, otherwise);
    proceed(t, if_false);
}

void finish_with(const translator *t, graft_slot value)
{
    write_register(t, t->instruction.a, value);
    proceed(t, t->instruction.next);
}

/* Where a test goes on, given its outcome. */
static int pc_after_test(const translator *t, bool outcome)
{
    return outcome == t->instruction.sense ? t->instruction.target : t->instruction.next;
}

void finish_test(const translator *t, graft_value condition)
{
    proceed_either(t, condition, pc_after_test(t, true), pc_after_test(t, false));
}

void before_real_call(const translator *t, int dead_slot)
{
    graft->forget_slots(t->builder, (uint32_t)dead_slot, UINT32_MAX);
    graft->unload_slots(t->builder, 0, (uint32_t)dead_slot);
    uint32_t end = t->owner->sinking.has_sunk ? GRAFT_REGISTERS : REGISTER_VIRTUAL;
    for (uint32_t index = REGISTER_FRESH; index < end; index++)
        graft->set_register(t->builder, index, 0, 0);
}

/* The stack may have moved. */
void after_real_call(const translator *t)
{
    graft_value base = load_base(t, region_register(t, REGISTER_CALL));
    graft->set_register(t->builder, REGISTER_BASE, 0, base);
    graft->map_slots(t->builder, 0, base);
    if (this_build.hides_setlocal)
        graft->forget_slots(t->builder, 0, UINT32_MAX);
}

void check_after_real_call(const translator *t, int pc, int steps, bool may_have_hooked)
{
    count_steps(t, steps);
    if (may_have_hooked || t->owner->counts_steps)
        poll_hook(t, pc);
    graft->require(t->builder, graft->still_valid(t->builder), (uint32_t)pc, GRAFT_EXPECTED,
                   "a function was collected, or a local was set through the debug library");
    count_steps(t, -steps);
}

/* Steps are few and long, so the interpreter may as well take them: that keeps them out of every loop. They
 * are too many to unwind a recursion for, and making a sunk table may start a collection. */
void require_no_collection(const translator *t)
{
    graft->set_open(t->builder);
    graft_value debt = GRAFT_LOAD(t, global_state(t), vm_global, debt, ALIAS_COLLECTOR);
    graft_block after = when(t, op2k(t, DEBT_PER_BYTE > 0 ? GRAFT_SGT : GRAFT_SLE, debt, 0), GRAFT_UNLIKELY);
    graft_value state = GRAFT_LOAD(t, global_state(t), vm_global, collector_switch, ALIAS_COLLECTOR);
    expect(t, op2k(t, GRAFT_NE, state, this_build.collector_running), "the collector is due");
    end_when(t, after);
}

graft_value emit_slowly(const translator *t)
{
    graft_value thread = region_register(t, REGISTER_THREAD);
    const instruction *step = keep_slow_step(t->function, t->pc);
    if (!step)
        graft->give_up(t->builder, "out of memory");
    before_real_call(t, t->first_slot + live_bound(t->function, t->pc));
    pay_steps(t, steps_of(t));
    count_steps(t, -steps_of(t));
    GRAFT_STORE(t, thread, lua_State, call, frames_for_call(t, t->pc + 1), ALIAS_FRAMES);
    count_metamethods(t, inlined_metamethods(t));
    graft_value outcome = CALL(t, run_slowly, thread, pointer(t, step));
    count_metamethods(t, -inlined_metamethods(t));
    after_real_call(t);
    require_done(t, outcome, "an error is raised, or a coroutine closes a variable");
    return outcome;
}

/* The guard resumes at `pc`, so captured registers must be as they are there. */
static void proceed_after_slow_path(const translator *t, int pc)
{
    surrender_captured(t, captured_at(t->function, t->pc), pc);
    check_after_real_call(t, pc, steps_of(t), true);
    count_steps(t, steps_of(t));
    graft->go(t->builder, (uint32_t)pc);
}

static void finish_slow_test(const translator *t, graft_value outcome)
{
    graft_path *otherwise = graft->split(t->builder, outcome, GRAFT_EVEN);
    proceed_after_slow_path(t, pc_after_test(t, true));
    graft->resume(t->builder, otherwise);
    proceed_after_slow_path(t, pc_after_test(t, false));
}

void finish_with_handler(const translator *t, graft_slot result, bool was_inlined)
{
    vm_opcode opcode = t->instruction.opcode;
    if (is_test(opcode)) {
        (was_inlined ? finish_test : finish_slow_test)(t, is_truthy(t, result));
        return;
    }
    if (opcode != OP_SET)
        write_register(t, t->instruction.a, result);
    (was_inlined ? proceed : proceed_after_slow_path)(t, t->instruction.next);
}

void translate_slowly(const translator *t)
{
    vm_opcode opcode = t->instruction.opcode;
    graft_value outcome = emit_slowly(t);
    if (is_test(opcode)) {
        finish_slow_test(t, outcome);
        return;
    }
    if (opcode != OP_SET)
        graft->forget_slots(t->builder, slot_of(t, t->instruction.a), 1 + (opcode == OP_GET_METHOD));
    if (opcode == OP_CONCAT)
        graft->forget_slots(t->builder, slot_of(t, t->instruction.index), UINT32_MAX);
    proceed_after_slow_path(t, t->instruction.next);
}

void require_or_run_slowly(const translator *t, graft_value condition, bool is_foreseen, const char *why)
{
    int64_t holds;
    if (!is_foreseen || (is_constant(t, condition, &holds) && holds)) {
        require(t, condition, why);
        return;
    }
    graft_path *quick = graft->split(t->builder, negation(t, condition), GRAFT_UNLIKELY + 100);
    translate_slowly(t);
    graft->resume(t->builder, quick);
}

static graft_slot read_copied(const translator *t)
{
    const operand *source = &t->instruction.source;
    /* A copy needs no type; guessing one only helps a loop that goes on to use it. */
    return source->place == IN_REGISTER && graft->is_thrifty(t->builder) ? read_register(t, source->index)
                                                                         : peek_operand(t, source, 0, 1);
}

static graft_value source_is_truthy(const translator *t)
{
    return is_truthy(t, read_register(t, t->instruction.source.index));
}

static void translate_nil(const translator *t)
{
    for (int index = 1; index < t->instruction.count; index++)
        write_register(t, t->instruction.a + index, typed(TYPE_NIL, 0));
    finish_with(t, typed(TYPE_NIL, 0));
}

static void translate_test_and_set(const translator *t)
{
    graft_slot value = read_copied(t);
    graft_value is_set = t->instruction.sense ? is_truthy(t, value) : negation(t, is_truthy(t, value));
    graft_path *unset = graft->split(t->builder, is_set, GRAFT_ODDS_UNKNOWN);
    write_register(t, t->instruction.a, value);
    proceed(t, t->instruction.target);
    graft->resume(t->builder, unset);
    proceed(t, t->instruction.next);
}

static void translate_set_upvalue(const translator *t)
{
    graft_slot value = materialise(t, read_copied(t));
    graft_value upvalue = upvalue_at(t, t->instruction.index);
    value_place cell = whole(GRAFT_LOAD(t, upvalue, vm_upvalue, cell, ALIAS_UPVALUES));
    if (recorded_routes(t) == ROUTE_SAME_TYPE && value.type != TYPE_ANY && !graft->is_thrifty(t->builder)) {
        require(t, op2(t, GRAFT_EQ, load_tag(t, cell, FAMILY_CELLS), tag_of(t, value)),
                "an upvalue changes its type");
        store_payload(t, cell, FAMILY_CELLS, value);
    } else {
        store_value(t, cell, FAMILY_CELLS, value);
    }
    emit_upvalue_barrier(t, upvalue, value);
    proceed(t, t->pc + 1);
}

static void translate_to_be_closed(const translator *t)
{
    uint32_t slot = slot_of(t, t->instruction.a);
    graft->write_slots(t->builder, slot, 1);
    require_done(t, CALL(t, mark_to_close, region_register(t, REGISTER_THREAD), slot_address(t, (int)slot)),
                 "a variable cannot be closed");
    proceed(t, t->pc + 1);
}

static void translate_plainly(const translator *t)
{
    const instruction *step = &t->instruction;
    switch (step->opcode) {
    case OP_MOVE: finish_with(t, read_copied(t)); break;
    case OP_NIL: translate_nil(t); break;
    case OP_SET_UPVALUE: translate_set_upvalue(t); break;
    case OP_GET:
    case OP_GET_METHOD: translate_get(t); break;
    case OP_SET: translate_set(t); break;
    case OP_NEW_TABLE: translate_new_table(t); break;
    case OP_SET_LIST: translate_set_list(t); break;
    case OP_ARITHMETIC: translate_arithmetic(t); break;
    case OP_NOT: finish_with(t, boolean_value(t, negation(t, source_is_truthy(t)))); break;
    case OP_LENGTH: translate_length(t); break;
    case OP_CONCAT: translate_concatenation(t); break;
    case OP_CLOSURE: translate_closure(t); break;
    case OP_CLOSE: close_frame_variables(t, step->a); /* fall through */
    case OP_JUMP: proceed(t, step->next); break;
    case OP_TO_CLOSE: translate_to_be_closed(t); break;
    case OP_COMPARE: translate_comparison(t); break;
    case OP_TEST: finish_test(t, source_is_truthy(t)); break;
    case OP_TEST_SET: translate_test_and_set(t); break;
    case OP_CALL:
    case OP_TAIL_CALL: translate_call(t, take_list(t, step->a, step->count)); break;
    case OP_RETURN: translate_return(t); break;
    case OP_FOR_PREPARE: translate_for_prepare(t); break;
    case OP_FOR_LOOP: translate_for_loop(t); break;
    case OP_FOR_IN:
    case OP_ITERATE: translate_iteration(t); break;
    case OP_ITERATED: finish_iteration(t, t->pc); break;
    case OP_VARARG: translate_vararg(t); break;
    case OP_GET_VARARG: translate_get_vararg(t); break;
    case OP_REQUIRE_NIL:
        require(t, is_of_type(t, read_register(t, step->source.index), TYPE_NIL),
                "a global is declared again");
        proceed(t, step->next);
        break;
    case OP_PLACE_VARARGS:
    case OP_SECOND_WORD: graft->give_up(t->builder, "the bytecode is malformed"); break;
    }
}

void translate_instruction(const translator *t)
{
    if (is_loop_header(t->function, t->pc) || (t->owner->counts_steps && t->pc == entry_pc(t->proto)))
        poll_hook(t, t->pc);
    if (!translate_virtually(t))
        translate_plainly(t);
}
