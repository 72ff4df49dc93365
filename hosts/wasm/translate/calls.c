#include "hosts/wasm/translate/calls.h"

#include "hosts/wasm/runtime/helpers.h"
#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/slots.h"
#include "hosts/wasm/translate/storage.h"
#include "hosts/wasm/translate/translate.h"
#include "hosts/wasm/vm/reader.h"

/* Sizes of callees, in prepared instructions. A call and its prologue are worth about TINY. */
enum { TINY = 16, SMALL = 40, SMALL_IN_LOOP = 120, MAX_INLINE_DEPTH = 4 };

enum { FREQUENT_CALLS = 50 };

static uint32_t nth_slot(uint32_t first, uint32_t n)
{
    return first + n * sizeof(wasm_value);
}

static bool should_inline(translator *t, const wasm_instruction *call, wasm_function *callee)
{
    /* A callee that has never run is not worth the time. */
    if (callee->instance != t->instance || callee->host || !callee->code.instructions ||
        callee->code.has_tail_calls)
        return false;
    bool is_frequent = call->b >= (t->adapter->hot ? 1 : FREQUENT_CALLS);
    uint32_t depth = 0, limit = is_frequent ? SMALL : TINY;
    uint32_t copies = 0;
    for (const activation *frame = t->frame; frame; frame = frame->caller, depth++) {
        copies += frame->function == callee;
        if (frame->loop_end && is_frequent && !t->is_baseline)
            limit = SMALL_IN_LOOP;
    }
    /* Recursion is unrolled once, which spares the leaves of the call tree their calls. */
    if (copies > is_frequent)
        return false;
    uint32_t size = callee->code.count + callee->code.local_count / 4;
    if (depth > MAX_INLINE_DEPTH || size > limit || size > t->inline_budget)
        return false;
    t->inline_budget -= size;
    return true;
}

static void inline_call(translator *t, const wasm_instruction *call, wasm_function *callee,
                        const graft_value *arguments)
{
    activation frame = {.call = call};
    if (!enter_frame(t, &frame, callee))
        return;
    for (uint32_t i = 0; i < callee->code.local_count; i++) {
        graft_type type = graft_type_of(callee->code.types[i]);
        bool is_parameter = i < callee->signature->parameter_count;
        write_slot(t, nth_slot(0, i), type,
                   is_parameter ? arguments[i] : GRAFT_EMIT(t, constant, type, &(graft_bits){0}));
    }
    translate_range(t, 0, callee->code.count);
    leave_frame(t);
    if (frame.continuation) {
        GRAFT_EMIT(t, begin, frame.continuation);
        t->is_open = true;
    }
}

graft_block handler_of(translator *t, const wasm_instruction *call)
{
    for (activation *frame = t->frame; frame; call = frame->call, frame = frame->caller)
        if (call && call[1].opcode == WASM_BR_THROWN)
            return block_in(t, frame, (uint32_t)(call + 1 - frame->function->code.instructions) + call[1].c);
    if (!t->unwinding)
        t->unwinding = GRAFT_EMIT(t, block, false);
    return t->unwinding;
}

static graft_value find_callee(translator *t, const wasm_instruction *call)
{
    graft_value callee = read_slot(t, call->b, graft_type_of(call->type));
    if (call->type != TYPE_REF)
        callee = load_element(t, call->to, callee, WASM_TRAP_UNDEFINED_ELEMENT);
    trap_unless(t, op2k(t, GRAFT_NE, callee, 0),
                call->type == TYPE_REF ? WASM_TRAP_NULL_FUNCTION : WASM_TRAP_NULL_ELEMENT);
    return callee;
}

/* The address to call for a callee that is a value. Unless that is a function of this instance and known to
 * have the right type, it is the stub, which traps or crosses to the other instance. */
static graft_value indirect_target(translator *t, const wasm_instruction *call, const linkage *l,
                                   graft_value callee)
{
    graft_value native = GRAFT_LOAD(t, callee, wasm_function, native, ALIAS_CODE);
    graft_value key = GRAFT_LOAD(t, callee, wasm_function, native_key, ALIAS_CODE);
    graft_value matches = call->type == TYPE_REF
                              ? op2k(t, GRAFT_ULT, op2k(t, GRAFT_SUB, key, t->instance->first_key),
                                     t->instance->module->types.count)
                              : op2k(t, GRAFT_EQ, key, t->instance->first_key + call->c);
    if (call->opcode == WASM_RETURN_CALL_INDIRECT) {
        /* The stub would trap only once this frame had gone from the backtrace. */
        graft_block after = when(t, negation(t, matches), GRAFT_UNLIKELY);
        GRAFT_CALL(t, &helper_check_callee, callee, pointer(t, l->type));
        end_when(t, after);
    }
    return pick(t, matches, native, pointer(t, (const void *)l->stub));
}

static void native_call(translator *t, const wasm_instruction *call, linkage *l, wasm_function *callee,
                        graft_value *arguments)
{
    bool is_own = callee && callee->instance == t->instance;
    if (!linkage_stub(t->adapter, l) || (is_own && !linkage_open(t->adapter, callee))) {
        GRAFT_EMIT(t, give_up, "there is no stub for a call");
        return;
    }
    graft_value *last = &arguments[l->signature->parameter_count + 1], *results = last + 1;
    *last = callee ? pointer(t, callee) : find_callee(t, call);
    graft_value target = !callee  ? indirect_target(t, call, l, *last)
                         : is_own ? load_data(t, GRAFT_PTR, &callee->native, ALIAS_CODE, 0)
                                  : pointer(t, (const void *)l->stub);
    linkage_pass(t->api, t->b, l, arguments);
    if (wasm_is_tail_call(call->opcode)) {
        GRAFT_EMIT(t, tail_call, l->callee, target, arguments);
        t->is_open = false;
        return;
    }
    GRAFT_EMIT(t, call, l->callee, target, arguments, results);
    if (t->instance->module->uses_exceptions && !(callee && callee->host)) {
        graft_value pending = load_data(t, GRAFT_PTR, &t->adapter->store->exception, ALIAS_STORE, 0);
        unless_jump(t, negation(t, pending), handler_of(t, call), GRAFT_LIKELY);
    }
    for (uint32_t i = 0; i < l->native.result_count; i++)
        write_slot(t, nth_slot(call->a, i), l->native.results[i], results[i]);
}

/* A loop's code has a signature of its own, so it leaves a tail call to the interpreter. */
static void hand_back_call(translator *t, const wasm_instruction *call, const linkage *l,
                           const graft_value *arguments)
{
    graft_value frame = GRAFT_EMIT(t, parameter, 1);
    for (uint32_t i = 0; i < l->signature->parameter_count; i++)
        store(t, frame, nth_slot(call->a, i), arguments[i], ALIAS_SLOTS);
    if (call->opcode != WASM_RETURN_CALL)
        store(t, frame, call->b, read_slot(t, call->b, graft_type_of(call->type)), ALIAS_SLOTS);
    GRAFT_EMIT(t, ret, (graft_value[]){i32(t, call - t->frame->function->code.instructions + 1)});
    t->is_open = false;
}

void translate_call(translator *t, const wasm_instruction *call)
{
    bool is_direct = call->opcode == WASM_CALL || call->opcode == WASM_RETURN_CALL;
    wasm_function *callee = is_direct ? t->instance->functions[call->c] : NULL;
    linkage *l = linkage_for(t->adapter, t->instance,
                             is_direct ? t->instance->module->functions[call->c].type : call->c);
    graft_value *arguments =
        l ? scratch_values(t, l->signature->parameter_count + 2 + l->native.result_count) : NULL;
    if (!arguments) {
        GRAFT_EMIT(t, give_up, "out of memory");
        return;
    }
    arguments[0] = t->anchor;
    for (uint32_t i = 0; i < l->signature->parameter_count; i++)
        arguments[i + 1] = read_slot(t, nth_slot(call->a, i), l->types[i]);
    if (t->site->loop && wasm_is_tail_call(call->opcode))
        hand_back_call(t, call, l, arguments + 1);
    else if (call->opcode == WASM_CALL && should_inline(t, call, t->instance->functions[call->c]))
        inline_call(t, call, t->instance->functions[call->c], arguments + 1);
    else
        native_call(t, call, l, callee, arguments);
}

void translate_unwinding(translator *t)
{
    const wasm_signature *signature =
        t->site->loop ? wasm_signature_yielding(TYPE_I32) : t->site->function->signature;
    graft_value *results = t->unwinding ? scratch_values(t, signature->result_count) : NULL;
    if (!results)
        return;
    GRAFT_EMIT(t, begin, t->unwinding);
    for (uint32_t i = 0; i < signature->result_count; i++)
        results[i] = GRAFT_EMIT(t, constant, graft_type_of(signature->results[i]), &(graft_bits){0});
    GRAFT_EMIT(t, ret, results);
}

static void return_to_inliner(translator *t, const wasm_instruction *instruction, const graft_value *results)
{
    activation *frame = t->frame;
    const wasm_function *function = frame->function;
    t->frame = frame->caller;
    for (uint32_t i = 0; i < instruction->b; i++)
        write_slot(t, nth_slot(frame->call->a, i), graft_type_of(function->signature->results[i]),
                   results[i]);
    t->frame = frame;
    if (!frame->continuation && instruction == &function->code.instructions[function->code.count - 1])
        return;
    if (!frame->continuation)
        frame->continuation = GRAFT_EMIT(t, block, false);
    GRAFT_EMIT(t, jump, frame->continuation);
    t->is_open = false;
}

void translate_return(translator *t, const wasm_instruction *instruction)
{
    graft_value *results = scratch_values(t, instruction->b);
    if (!results)
        return;
    for (uint32_t i = 0; i < instruction->b; i++)
        results[i] = read_slot(t, nth_slot(instruction->a, i),
                               graft_type_of(t->frame->function->signature->results[i]));
    if (t->frame->caller) {
        return_to_inliner(t, instruction, results);
        return;
    }
    if (t->site->loop) {
        for (uint32_t i = 0; i < instruction->b; i++)
            GRAFT_EMIT(t, store, GRAFT_EMIT(t, parameter, 1), (int32_t)nth_slot(0, i), results[i],
                       ALIAS_SLOTS, 0);
        results[0] = i32(t, 0);
    }
    GRAFT_EMIT(t, ret, results);
    t->is_open = false;
}
