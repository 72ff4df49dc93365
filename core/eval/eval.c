/* Frames are on the heap, so the depth of the program's recursion costs no C stack.
 * Values cross calls whole: each side splits or joins them as its own function needs. */
#include "core/eval/eval.h"

#include "core/eval/lanes.h"
#include "core/eval/operation.h"
#include "core/ir/verify.h"

#include <stdio.h>
#include <stdlib.h>

enum { SLOT_ALIGNMENT = 16, MOST_FRAME_BYTES = 1 << 28 };
enum slot_state { OUTSIDE_SLOTS, UNWRITTEN, WRITTEN };

typedef struct frame {
    struct frame *caller;
    const ir_function *function;
    ir_ref next;
    size_t stack_top, stack_bottom; /* offsets into the machine's stack, which grows down */
    graft_bits values[];
} frame;

typedef struct evaluation {
    eval_machine *machine;
    arena *arena;
    frame *frame;
    size_t frame_bytes;
    graft_bits *final_results;
    ARENA_ARRAY(graft_bits) passed; /* on their way to a block, a callee, a caller or the exit hook */
    ARENA_ARRAY(uint8_t) held_types;
} evaluation;

static _Noreturn void stop(const evaluation *e, eval_status status, const char *cause)
{
    e->machine->status = status;
    if (!e->frame)
        arena_fail(e->arena, GRAFT_ERROR_LIMIT, "%s", cause);
    const ir_function *function = e->frame->function;
    arena_fail(e->arena, GRAFT_ERROR_LIMIT, "%s (%s in @%.40s)", cause,
               ir_ops[ir_at(function, e->frame->next)->op].name, function->name);
}

static uint64_t marked_nan(ir_type type)
{
    return ir_lane_bits(type) == 32 ? 0x7fc5a5a5 : 0x7ff8a5a5a5a5a5a5;
}

static bool is_marked(ir_type type, const graft_bits *value, unsigned lane)
{
    return ir_is_float(ir_lane_type(type)) &&
           (eval_lane(value, type, lane) & (uint64_t)ir_signed_max(type)) == marked_nan(type);
}

void eval_mark_nans(ir_type type, graft_bits *value)
{
    for (unsigned lane = 0; ir_is_float(ir_lane_type(type)) && lane < ir_types[type].lanes; lane++)
        if (eval_is_nan(type, eval_lane(value, type, lane)))
            eval_set_lane(value, type, lane, marked_nan(type));
}

bool eval_agrees(ir_type type, const graft_bits *wanted, const graft_bits *found)
{
    for (unsigned lane = 0; lane < ir_types[type].lanes; lane++) {
        uint64_t bits = eval_lane(found, type, lane);
        if (is_marked(type, wanted, lane) ? !eval_is_nan(type, bits) : bits != eval_lane(wanted, type, lane))
            return false;
    }
    return true;
}

/* Notes that the value's bits matter, and not only the number that they stand for. */
static void expose(const evaluation *e, ir_ref ref)
{
    ir_type type = ir_type_of(e->frame->function, ref);
    for (unsigned lane = 0; lane < ir_types[type].lanes; lane++)
        e->machine->is_loose |= is_marked(type, &e->frame->values[ref], lane);
}

bool eval_may_access(eval_machine *machine, uint64_t address, size_t size, bool is_write)
{
    uint64_t offset = address - (uintptr_t)machine->stack;
    bool is_in_stack = offset < machine->stack_size;
    bool is_valid = is_in_stack ? size <= machine->stack_size - offset &&
                                      !memchr(machine->stack_states + offset, OUTSIDE_SLOTS, size)
                                : machine->owns(machine->user, address, size);
    if (!is_valid)
        machine->status = EVAL_UNDEFINED;
    else if (is_in_stack && is_write)
        memset(machine->stack_states + offset, WRITTEN, size);
    else if (is_in_stack && memchr(machine->stack_states + offset, UNWRITTEN, size))
        machine->is_loose = true;
    return is_valid;
}

static void *accessed(const evaluation *e, const ir_instruction *access, ir_type type)
{
    uint64_t address = (e->frame->values[access->a].halves[0] + (uint64_t)(int32_t)access->c) &
                       ir_lane_mask(e->frame->function->pointer_type);
    if (!eval_may_access(e->machine, address, ir_types[type].size, access->op == IR_STORE))
        stop(e, EVAL_UNDEFINED, "an access outside all data and stack slots");
    if (!ir_is_vector(type) && !(ir_access_flags(access) & GRAFT_UNALIGNED) && address % ir_types[type].size)
        stop(e, EVAL_UNDEFINED, "an unaligned access that is not marked so");
    return (void *)(uintptr_t)address;
}

static graft_bits *make_room(evaluation *e, uint32_t count)
{
    e->passed.count = 0;
    ARENA_RESERVE(e->arena, e->passed, count + 1);
    return memset(e->passed.items, 0, (count + 1) * sizeof(graft_bits));
}

/* Moves values of a signature's types between `wholes` and the current frame, where they may be in parts. */
static void transfer(const evaluation *e, const uint8_t *types, uint32_t type_count, graft_bits *wholes,
                     const ir_ref *refs, uint32_t ref_count, bool is_into_frame)
{
    for (uint32_t i = 0, used = 0; i < type_count; i++) {
        uint32_t parts = ir_part_count(e->frame->function, types[i], refs + used, ref_count - used);
        for (uint32_t part = 0; part < parts; part++) {
            unsigned size = ir_types[types[i]].size / parts;
            graft_bits *value = &e->frame->values[refs[used++]];
            if (is_into_frame) {
                *value = (graft_bits){0};
                memcpy(value, wholes[i].bytes + part * size, size);
            } else {
                memcpy(wholes[i].bytes + part * size, value, size);
            }
        }
    }
}

static void transfer_list(const evaluation *e, const uint8_t *types, uint32_t count, ir_list list,
                          bool is_into_frame)
{
    const ir_function *function = e->frame->function;
    transfer(e, types, count, e->passed.items, ir_list_items(function, list), ir_list_count(function, list),
             is_into_frame);
}

/* Leaves a gap above the bytes, so that an access past a slot is outside all. */
static uint64_t take_stack(const evaluation *e, uint32_t size)
{
    uint64_t room = ((uint64_t)size + 2 * SLOT_ALIGNMENT - 1) / SLOT_ALIGNMENT * SLOT_ALIGNMENT;
    if (room > e->frame->stack_bottom)
        stop(e, EVAL_GAVE_UP, "the stack is full");
    e->frame->stack_bottom -= room;
    memset(e->machine->stack_states + e->frame->stack_bottom, UNWRITTEN, size);
    return (uintptr_t)e->machine->stack + e->frame->stack_bottom;
}

static size_t frame_size(const ir_function *function)
{
    return sizeof(frame) + function->count * sizeof(graft_bits);
}

/* Takes the arguments from `passed`. */
static void push_frame(evaluation *e, const ir_function *function)
{
    frame *callee = e->frame_bytes < MOST_FRAME_BYTES ? calloc(1, frame_size(function)) : NULL;
    if (!callee)
        stop(e, EVAL_GAVE_UP, "no memory is left for another call");
    const ir_block *entry = ir_block_at(function, IR_ENTRY);
    callee->caller = e->frame;
    callee->function = function;
    callee->next = entry->first;
    callee->stack_top = callee->stack_bottom = e->frame ? e->frame->stack_bottom : e->machine->stack_size;
    e->frame = callee;
    e->frame_bytes += frame_size(function);
    take_stack(e, 0);
    for (ir_ref ref = 1; ref < function->count; ref++) {
        if (ir_is_constant(function, ref))
            callee->values[ref] = ir_constant_bits(function, ref);
        else if (ir_at(function, ref)->op == IR_STACK_SLOT)
            callee->values[ref].halves[0] = take_stack(e, ir_at(function, ref)->a);
    }
    transfer_list(e, function->signature.parameters, function->signature.parameter_count, entry->parameters,
                  true);
}

static void pop_frame(evaluation *e)
{
    frame *done = e->frame;
    memset(e->machine->stack_states + done->stack_bottom, OUTSIDE_SLOTS,
           done->stack_top - done->stack_bottom);
    e->frame = done->caller;
    e->frame_bytes -= frame_size(done->function);
    free(done);
}

/* Gives `passed` to the call that the current frame waits at, or with no frame left, to our own caller. */
static void deliver(evaluation *e, uint32_t result_count)
{
    if (!e->frame) {
        for (uint32_t i = 0; i < result_count; i++)
            e->final_results[i] = e->passed.items[i];
        return;
    }
    const ir_instruction *call = ir_at(e->frame->function, e->frame->next);
    const graft_signature *signature = &ir_helper_of(e->frame->function, call)->signature;
    ir_ref results[call->aux + 1];
    for (uint32_t i = 0; i < call->aux; i++)
        results[i] = e->frame->next + 1 + i;
    transfer(e, signature->results, signature->result_count, e->passed.items, results, call->aux, true);
    e->frame->next += 1 + call->aux;
}

static bool are_same_types(const uint8_t *a, uint32_t a_count, const uint8_t *b, uint32_t b_count)
{
    return a_count == b_count && (!a_count || !memcmp(a, b, a_count));
}

bool eval_is_same_signature(const graft_signature *a, const graft_signature *b)
{
    return a->convention == b->convention && a->pinned == b->pinned &&
           are_same_types(a->parameters, a->parameter_count, b->parameters, b->parameter_count) &&
           are_same_types(a->results, a->result_count, b->results, b->result_count);
}

static void call(evaluation *e, const ir_instruction *instruction)
{
    eval_machine *machine = e->machine;
    const graft_helper_info *helper = ir_helper_of(e->frame->function, instruction);
    const graft_signature *signature = &helper->signature;
    uint64_t address =
        instruction->b ? e->frame->values[instruction->b].halves[0] : (uintptr_t)helper->address;
    const ir_function *callee = machine->resolve(machine->user, helper, &address);
    graft_bits *passed = make_room(e, signature->parameter_count);
    transfer_list(e, signature->parameters, signature->parameter_count, instruction->a, false);
    if (callee && !eval_is_same_signature(signature, &callee->signature))
        stop(e, EVAL_UNDEFINED, "the callee has another signature");
    if (!callee) {
        if (!address || !eval_call_c((graft_address)(uintptr_t)address, signature, passed, passed))
            stop(e, EVAL_GAVE_UP, "the callee has no code to run");
        if (machine->status != EVAL_RETURNED)
            stop(e, EVAL_UNDEFINED, "a helper's access outside all data and stack slots");
        if (machine->marks_nans && signature->result_count)
            eval_mark_nans(signature->results[0], passed);
    }
    if (instruction->op == IR_TAIL_CALL)
        pop_frame(e);
    if (callee)
        push_frame(e, callee);
    else
        deliver(e, signature->result_count);
}

static graft_bits held_value(const frame *frame, ir_ref ref)
{
    const ir_instruction *held = ir_at(frame->function, ref);
    if (held->op != IR_PARTS)
        return frame->values[ref];
    graft_bits whole = {0};
    uint32_t parts = ir_list_count(frame->function, held->a);
    for (uint32_t i = 0; i < parts; i++) {
        unsigned size = ir_types[held->type].size / parts;
        graft_bits part = held_value(frame, ir_list_items(frame->function, held->a)[i]);
        memcpy(whole.bytes + i * size, &part, size);
    }
    return whole;
}

static void take_exit(evaluation *e, const ir_instruction *instruction)
{
    const ir_function *function = e->frame->function;
    const ir_instruction *snapshot = ir_at(function, ir_snapshot_of(instruction));
    uint32_t count = ir_list_count(function, snapshot->a), result_count = function->signature.result_count;
    graft_bits *results = make_room(e, result_count + count), *values = results + result_count;
    e->held_types.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        ir_ref held = ir_list_items(function, snapshot->a)[i];
        values[i] = held_value(e->frame, held);
        ARENA_PUSH(e->arena, e->held_types, ir_type_of(function, held));
    }
    e->machine->exit(e->machine->user,
                     &(eval_exit){ir_resume_point(snapshot), instruction->aux, count, e->held_types.items,
                                  values, &function->signature, results});
    pop_frame(e);
    deliver(e, result_count);
}

static void go(evaluation *e, ir_block_id target, ir_list values)
{
    const ir_function *function = e->frame->function;
    const ir_block *block = ir_block_at(function, target);
    uint32_t count = ir_list_count(function, values);
    graft_bits *passed = make_room(e, count);
    for (uint32_t i = 0; i < count; i++)
        passed[i] = e->frame->values[ir_list_items(function, values)[i]];
    for (uint32_t i = 0; i < count; i++)
        e->frame->values[ir_list_items(function, block->parameters)[i]] = passed[i];
    e->frame->next = block->first;
}

static bool keeps_nan_bits(unsigned op)
{
    bool is_arithmetic = (op >= IR_FADD && op <= IR_FNEAREST) || op == IR_FCONVERT;
    return !is_arithmetic || op == IR_FNEG || op == IR_FABS || op == IR_FCOPYSIGN || op == IR_FLESSER ||
           op == IR_FGREATER;
}

static graft_bits compute(const evaluation *e, ir_instruction instruction)
{
    const ir_function *function = e->frame->function;
    graft_bits operands[3] = {0}, result;
    for (uint32_t i = 0; i < ir_operand_count(function, &instruction); i++)
        operands[i] = e->frame->values[*ir_operand(function, &instruction, i)];
    if (!eval_operation(&instruction, ir_type_of(function, instruction.a), operands, &result))
        stop(e, EVAL_UNDEFINED, "the operation is undefined for its operands");
    if (instruction.op == IR_BITCAST || instruction.op == IR_SHUFFLE)
        expose(e, instruction.a);
    if (instruction.op == IR_FCOPYSIGN || instruction.op == IR_SHUFFLE)
        expose(e, instruction.b);
    if (instruction.op == IR_SHUFFLE && memchr(operands[2].bytes, 255, 16))
        e->machine->is_loose = true;
    if (e->machine->marks_nans && !keeps_nan_bits(instruction.op))
        eval_mark_nans(instruction.type, &result);
    return result;
}

/* Returns false if the instruction exits. */
static bool compute_checked(const evaluation *e, const ir_instruction *instruction)
{
    unsigned kind = instruction->op - IR_ADD_CHECKED;
    ir_instruction test = {IR_SADD_OVERFLOWS + kind, GRAFT_I32, 0, instruction->a, instruction->b, 0};
    ir_instruction wrapping = {IR_ADD + kind, instruction->type, 0, instruction->a, instruction->b, 0};
    if (compute(e, test).i32)
        return false;
    e->frame->values[e->frame->next] = compute(e, wrapping);
    return true;
}

static void step(evaluation *e)
{
    frame *frame = e->frame;
    const ir_function *function = frame->function;
    const ir_instruction *instruction = ir_at(function, frame->next);
    graft_bits *values = frame->values, *result = &values[frame->next];
    bool goes_on = true;
    switch (ir_ops[instruction->op].form) {
    case IR_FORM_NONE:
        if (instruction->op == IR_UNREACHABLE)
            stop(e, EVAL_UNDEFINED, "reached what is marked as never reached");
        if (instruction->op == IR_STACK_POINTER) {
            result->halves[0] = (uintptr_t)e->machine->stack + frame->stack_bottom;
            e->machine->is_loose = true;
        }
        break;
    case IR_FORM_LOAD:
        memcpy(result, accessed(e, instruction, instruction->type), ir_types[instruction->type].size);
        break;
    case IR_FORM_STORE: {
        ir_type type = ir_type_of(function, instruction->b);
        expose(e, instruction->b);
        memcpy(accessed(e, instruction, type), &values[instruction->b], ir_types[type].size);
        break;
    }
    case IR_FORM_CHECKED: goes_on = compute_checked(e, instruction); break;
    case IR_FORM_GUARD: goes_on = values[instruction->a].i32; break;
    case IR_FORM_EXIT: goes_on = false; break;
    case IR_FORM_CALL: call(e, instruction); return;
    case IR_FORM_JUMP: go(e, instruction->b, instruction->a); return;
    case IR_FORM_BRANCH: go(e, values[instruction->a].i32 ? instruction->b : instruction->c, 0); return;
    case IR_FORM_SWITCH: {
        uint32_t index = (uint32_t)values[instruction->a].i32;
        go(e,
           index < ir_list_count(function, instruction->b) ? ir_list_items(function, instruction->b)[index]
                                                           : instruction->c,
           0);
        return;
    }
    case IR_FORM_RETURN:
        make_room(e, function->signature.result_count);
        transfer_list(e, function->signature.results, function->signature.result_count, instruction->a,
                      false);
        pop_frame(e);
        deliver(e, function->signature.result_count);
        return;
    default:
        if (!ir_has(instruction->op, IR_UNPINNED))
            *result = compute(e, *instruction);
    }
    if (goes_on)
        frame->next++;
    else
        take_exit(e, instruction);
}

static void run(evaluation *e, const ir_function *function, const graft_bits *arguments)
{
    jmp_buf escape;
    if (!ARENA_TRY(e->arena, escape)) {
        if (e->machine->status == EVAL_RETURNED)
            e->machine->status = EVAL_GAVE_UP;
        (void)snprintf(e->machine->cause, sizeof e->machine->cause, "%.119s", e->arena->message);
        return;
    }
    make_room(e, function->signature.parameter_count);
    for (uint32_t i = 0; i < function->signature.parameter_count; i++)
        e->passed.items[i] = arguments[i];
    for (push_frame(e, function); e->frame; e->machine->steps--) {
        if (!e->machine->steps)
            stop(e, EVAL_GAVE_UP, "ran for too many steps");
        step(e);
    }
}

eval_status eval_function(eval_machine *machine, const ir_function *function, const graft_bits *arguments,
                          graft_bits *results)
{
    arena scratch = {0};
    evaluation e = {.machine = machine, .arena = &scratch, .final_results = results};
    machine->status = EVAL_RETURNED;
    machine->is_loose = false;
    run(&e, function, arguments);
    while (e.frame)
        pop_frame(&e);
    arena_free(&scratch);
    return machine->status;
}
