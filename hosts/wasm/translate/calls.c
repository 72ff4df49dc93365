#include "hosts/wasm/translate/calls.h"

#include "hosts/wasm/runtime/helpers.h"
#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/profile.h"
#include "hosts/wasm/translate/slots.h"
#include "hosts/wasm/translate/storage.h"
#include "hosts/wasm/translate/translate.h"
#include "hosts/wasm/vm/reader.h"

/* Sizes of callees, in prepared instructions. A call and its prologue are worth about TINY. */
enum { TINY = 16, SMALL = 40, SMALL_IN_LOOP = 120, MAX_INLINE_DEPTH = 4 };

/* In bytes, of a callee that has run only in compiled code, or in an earlier process. */
enum { LARGEST_UNPREPARED = 10 * SMALL_IN_LOOP };

static uint32_t nth_slot(uint32_t first, uint32_t n)
{
    return first + n * sizeof(wasm_value);
}

static bool should_inline(translator *t, const wasm_instruction *call, wasm_function *callee)
{
    /* A callee that has never run is not worth the time. */
    if (callee->instance != t->instance || callee->host)
        return false;
    if (call->b && t->instance->module->functions[callee->index].body.size < LARGEST_UNPREPARED)
        site_prepare(callee);
    if (!callee->code.instructions || callee->code.has_tail_calls)
        return false;
    bool is_frequent = call->b >= (t->adapter->hot ? 1 : FREQUENT_CALLS);
    uint32_t depth = 0, limit = is_frequent ? SMALL : TINY;
    uint32_t copies = 0;
    for (const activation *frame = t->frame; frame; frame = frame->caller, depth++) {
        copies += frame->function == callee;
        if (frame->loop_end && is_frequent && !t->is_thrifty)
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

/* Where an exception from a call of the innermost frame goes, or 0 if it leaves the code. */
static graft_block handler_of(translator *t, const wasm_instruction *call)
{
    for (activation *frame = t->frame; frame; call = frame->call, frame = frame->caller)
        if (call && call[1].opcode == WASM_BR_THROWN)
            return block_in(t, frame, (uint32_t)(call + 1 - frame->function->code.instructions) + call[1].c);
    return 0;
}

void translate_unwind(translator *t)
{
    graft_block handler = handler_of(t, NULL);
    if (!handler && !t->unwinding)
        t->unwinding = GRAFT_EMIT(t, block, false);
    GRAFT_EMIT(t, jump, handler ? handler : t->unwinding);
    t->is_open = false;
}

static graft_value stub_of(translator *t, const linkage *l)
{
    return load_data(t, GRAFT_PTR, linkage_stub_slot(l), ALIAS_CODE, 0);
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
    graft_value type =
        op2(t, GRAFT_SUB, key, load_data(t, GRAFT_I32, &t->instance->first_key, ALIAS_CODE, 0));
    graft_value matches = call->type == TYPE_REF ? op2k(t, GRAFT_ULT, type, t->instance->module->types.count)
                                                 : op2k(t, GRAFT_EQ, type, call->c);
    if (call->opcode == WASM_RETURN_CALL_INDIRECT) {
        /* The stub would trap only once this frame had gone from the backtrace. */
        graft_block after = when(t, negation(t, matches), GRAFT_UNLIKELY);
        GRAFT_CALL(t, &helper_check_callee, callee, pointer(t, l->type));
        end_when(t, after);
    }
    return pick(t, matches, native, stub_of(t, l));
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
    *last = callee ? convert(t, GRAFT_ZEXT, GRAFT_PTR, immediate(t, GRAFT_I32, CALLEE_BY_INDEX(call->c)))
                   : find_callee(t, call);
    graft_value target = !callee  ? indirect_target(t, call, l, *last)
                         : is_own ? load_data(t, GRAFT_PTR, &callee->native, ALIAS_CODE, 0)
                                  : stub_of(t, l);
    if (wasm_is_tail_call(call->opcode)) {
        GRAFT_EMIT(t, tail_call, l->callee, target, arguments);
        t->is_open = false;
        return;
    }
    graft_block handler = handler_of(t, call);
    keep_references(t, call);
    GRAFT_EMIT(t, call, l->callee, target, arguments, results);
    if (handler)
        unless_jump(t, negation(t, t->api->was_unwound(t->b)), handler, GRAFT_LIKELY);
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
        arguments[i + 1] = read_slot(t, nth_slot(call->a, i), l->native.parameters[i + 1]);
    if (t->site->loop && wasm_is_tail_call(call->opcode))
        hand_back_call(t, call, l, arguments + 1);
    else if (call->opcode == WASM_CALL && !t->stencil &&
             should_inline(t, call, t->instance->functions[call->c]))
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
    GRAFT_CALL(t, &helper_unwind, pointer(t, t->adapter->store));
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
