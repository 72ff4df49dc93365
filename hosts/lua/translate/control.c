/* Hands each instruction to its translation, does the simplest ones, and has the ways in which one ends. */
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/arithmetic.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/constructors.h"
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
            store_value(t, slot_address(t, slot), FAMILY_CELLS | ALIAS_SLOTS, read_slot(t, slot));
            graft->forget_slots(t->builder, (uint32_t)slot, 1);
        }
    }
}

void proceed(const translator *t, int pc)
{
    surrender_captured(t, captured_at(t->function, t->pc), pc);
    review_virtual_tables(t, pc, pc);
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
        graft->choose(t->builder, condition, (uint32_t)if_true, (uint32_t)if_false);
        return;
    }
    graft_path *otherwise = graft->split(t->builder, condition, GRAFT_ODDS_UNKNOWN);
    proceed(t, if_true);
    graft->resume(t->builder, otherwise);
    proceed(t, if_false);
}

static int next_pc(const translator *t)
{
    int next[2];
    return next[successors(t->proto->code, t->pc, next) - 1];
}

void finish_with(const translator *t, graft_slot value)
{
    write_register(t, field_a(t->instruction), value);
    proceed(t, next_pc(t));
}

/* Where a test goes on, given its outcome. */
static int pc_after_test(const translator *t, bool outcome)
{
    return outcome == field_k(t->instruction) ? jump_target(t->proto->code[t->pc + 1], t->pc + 1) : t->pc + 2;
}

void finish_test(const translator *t, graft_value condition)
{
    proceed_either(t, condition, pc_after_test(t, true), pc_after_test(t, false));
}

void poll_hook(const translator *t, int pc)
{
    graft_value mask = graft->load(t->builder, GRAFT_I32, region_register(t, REGISTER_THREAD),
                                   offsetof(lua_State, hook_mask), ALIAS_FRAMES, GRAFT_VOLATILE);
    graft->require(t->builder, negation(t, mask), (uint32_t)pc, GRAFT_EXPECTED,
                   "a sample or a debug hook was due");
}

void before_real_call(const translator *t, int dead_slot)
{
    graft->forget_slots(t->builder, (uint32_t)dead_slot, UINT32_MAX);
    graft->unload_slots(t->builder, 0, (uint32_t)dead_slot);
    uint32_t end = t->owner->has_sunk ? GRAFT_REGISTERS : REGISTER_VIRTUAL;
    for (uint32_t index = REGISTER_FRESH; index < end; index++)
        graft->set_register(t->builder, index, 0, 0);
}

/* The stack may have moved. */
void after_real_call(const translator *t)
{
    graft_value called = GRAFT_LOAD(t, region_register(t, REGISTER_CALL), vm_call, function, ALIAS_FRAMES);
    graft_value base = op2k(t, GRAFT_ADD, called, sizeof(vm_value));
    graft->set_register(t->builder, REGISTER_BASE, 0, base);
    graft->map_slots(t->builder, 0, base);
    if (this_build.is_linked_with_embedder) /* No override tells of its calls of lua_setlocal. */
        graft->forget_slots(t->builder, 0, UINT32_MAX);
}

void check_after_real_call(const translator *t, int pc, bool may_have_hooked)
{
    if (may_have_hooked)
        poll_hook(t, pc);
    graft->require(t->builder, graft->still_valid(t->builder), (uint32_t)pc, GRAFT_EXPECTED,
                   "a function was collected, or a local was set through the debug library");
}

/* Steps are few and long, so the interpreter may as well take them: that keeps them out of every loop. */
void require_no_collection(const translator *t)
{
    graft_value debt = GRAFT_LOAD(t, global_state(t), vm_global, debt, ALIAS_COLLECTOR);
    graft_block after = when(t, op2k(t, GRAFT_SGT, debt, 0), GRAFT_UNLIKELY);
    graft_value state = GRAFT_LOAD(t, global_state(t), vm_global, collector_switch, ALIAS_COLLECTOR);
    expect(t, op2k(t, GRAFT_NE, state, this_build.collector_running), "the collector is due");
    end_when(t, after);
}

graft_value emit_slowly(const translator *t)
{
    graft_value thread = region_register(t, REGISTER_THREAD);
    before_real_call(t, t->first_slot + live_bound(t->function, t->pc));
    GRAFT_STORE(t, thread, lua_State, call, materialise_frames(t, t->pc + 1), ALIAS_FRAMES);
    count_metamethods(t, inlined_metamethods(t));
    graft_value outcome = CALL(t, run_slowly, thread, i32(t, t->pc));
    count_metamethods(t, -inlined_metamethods(t));
    after_real_call(t);
    require_done(t, outcome, "an error is raised, or a coroutine closes a variable");
    return outcome;
}

/* The guard resumes at `pc`, so captured registers must be as they are there. */
static void proceed_after_slow_path(const translator *t, int pc)
{
    surrender_captured(t, captured_at(t->function, t->pc), pc);
    check_after_real_call(t, pc, true);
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
    vm_opcode opcode = opcode_of(t->instruction);
    if (is_test(opcode)) {
        (was_inlined ? finish_test : finish_slow_test)(t, is_truthy(t, result));
        return;
    }
    if (!is_table_store(opcode))
        write_register(t, field_a(t->instruction), result);
    (was_inlined ? proceed : proceed_after_slow_path)(t, next_pc(t));
}

void translate_slowly(const translator *t)
{
    vm_opcode opcode = opcode_of(t->instruction);
    graft_value outcome = emit_slowly(t);
    if (is_test(opcode)) {
        finish_slow_test(t, outcome);
        return;
    }
    bool has_result = opcode < OP_SETTABUP || (opcode > OP_SETFIELD && opcode <= OP_CONCAT);
    if (has_result)
        graft->forget_slots(t->builder, slot_of(t, field_a(t->instruction)),
                            opcode == OP_CONCAT ? UINT32_MAX
                            : opcode == OP_SELF ? 2
                                                : 1);
    proceed_after_slow_path(t, next_pc(t));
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

static graft_slot read_b(const translator *t)
{
    operand source = register_operand(field_b(t->instruction));
    /* A copy needs no type; guessing one only helps a loop that goes on to use it. */
    return graft->is_thrifty(t->builder) ? read_register(t, source.index) : peek_operand(t, &source, 0, 1);
}

static void translate_test_and_set(const translator *t)
{
    graft_slot value = read_b(t);
    graft_value is_set = field_k(t->instruction) ? is_truthy(t, value) : negation(t, is_truthy(t, value));
    graft_path *unset = graft->split(t->builder, is_set, GRAFT_ODDS_UNKNOWN);
    write_register(t, field_a(t->instruction), value);
    proceed(t, pc_after_test(t, field_k(t->instruction)));
    graft->resume(t->builder, unset);
    proceed(t, t->pc + 2);
}

static void translate_set_upvalue(const translator *t)
{
    operand source = register_operand(field_a(t->instruction));
    graft_slot value = read_operand(t, &source, 0, 1);
    graft_value upvalue = upvalue_at(t, field_b(t->instruction));
    graft_value cell = GRAFT_LOAD(t, upvalue, vm_upvalue, cell, ALIAS_UPVALUES);
    if (recorded_routes(t) == ROUTE_SAME_TYPE && value.type != TYPE_ANY) {
        require(t, op2(t, GRAFT_EQ, load_tag(t, cell, FAMILY_CELLS), tag_of(t, value)),
                "an upvalue changes its type");
        store_payload(t, cell, FAMILY_CELLS, value);
    } else {
        store_value(t, cell, FAMILY_CELLS, value);
    }
    emit_forward_barrier(t, upvalue, value);
    proceed(t, t->pc + 1);
}

static void translate_to_be_closed(const translator *t)
{
    uint32_t slot = slot_of(t, field_a(t->instruction));
    graft->write_slots(t->builder, slot, 1);
    require_done(t, CALL(t, mark_to_close, region_register(t, REGISTER_THREAD), slot_address(t, (int)slot)),
                 "a variable cannot be closed");
    proceed(t, t->pc + 1);
}

static graft_slot loaded_value(const translator *t)
{
    vm_instruction instruction = t->instruction;
    switch (opcode_of(instruction)) {
    case OP_MOVE: return read_b(t);
    case OP_LOADI: return typed(TYPE_INTEGER, i64(t, field_signed_bx(instruction)));
    case OP_LOADF: return typed(TYPE_FLOAT, f64(t, field_signed_bx(instruction)));
    case OP_LOADK: return constant_value(t, &t->proto->constants[field_bx(instruction)]);
    case OP_LOADKX: return constant_value(t, &t->proto->constants[field_ax(t->proto->code[t->pc + 1])]);
    case OP_LOADTRUE: return typed(TYPE_TRUE, 0);
    case OP_GETUPVAL:
        return read_operand(t, &(operand){.place = IN_UPVALUE, .index = field_b(instruction)}, 0, 1);
    case OP_LOADNIL:
        for (int index = 1; index <= field_b(instruction); index++)
            write_register(t, field_a(instruction) + index, typed(TYPE_NIL, 0));
        return typed(TYPE_NIL, 0);
    default: return typed(TYPE_FALSE, 0);
    }
}

static void translate_other(const translator *t)
{
    int a = field_a(t->instruction), b = field_b(t->instruction);
    switch (opcode_of(t->instruction)) {
    case OP_SETUPVAL: translate_set_upvalue(t); break;
    case OP_NEWTABLE: translate_new_table(t); break;
    case OP_NOT: finish_with(t, boolean_value(t, negation(t, is_truthy(t, read_register(t, b))))); break;
    case OP_LEN: translate_length(t); break;
    case OP_CONCAT: translate_concatenation(t); break;
    case OP_CLOSE:
        close_frame_variables(t, a);
        proceed(t, t->pc + 1);
        break;
    case OP_TBC: translate_to_be_closed(t); break;
    case OP_JMP: proceed(t, jump_target(t->instruction, t->pc)); break;
    case OP_TEST: finish_test(t, is_truthy(t, read_register(t, a))); break;
    case OP_TESTSET: translate_test_and_set(t); break;
    case OP_CALL:
    case OP_TAILCALL: translate_call(t, take_list(t, a, b)); break;
    case OP_RETURN:
    case OP_RETURN0:
    case OP_RETURN1: translate_return(t); break;
    case OP_FORPREP: translate_for_prepare(t); break;
    case OP_FORLOOP: translate_for_loop(t); break;
    case OP_TFORPREP:
    case OP_TFORCALL: translate_iteration(t); break;
    case OP_TFORLOOP: finish_iteration(t, t->pc); break;
    case OP_SETLIST: translate_set_list(t); break;
    case OP_CLOSURE: translate_closure(t); break;
    case OP_VARARG: translate_vararg(t); break;
    default:
        graft->give_up(t->builder, "the bytecode is malformed"); /* The rest belong to another instruction. */
    }
}

void translate_instruction(const translator *t)
{
    vm_opcode opcode = opcode_of(t->instruction);
    if (is_loop_header(t->function, t->pc))
        poll_hook(t, t->pc);
    if (translate_virtually(t))
        return;
    if (opcode <= OP_GETUPVAL)
        finish_with(t, loaded_value(t));
    else if (is_table_store(opcode))
        translate_set(t);
    else if (is_table_access(opcode))
        translate_get(t);
    else if (is_binary_arithmetic(opcode) || opcode == OP_UNM || opcode == OP_BNOT)
        translate_arithmetic(t);
    else if (opcode >= OP_EQ && opcode <= OP_GEI)
        translate_comparison(t);
    else
        translate_other(t);
}
