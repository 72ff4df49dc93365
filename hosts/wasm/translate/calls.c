#include "hosts/wasm/translate/calls.h"

#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/slots.h"
#include "hosts/wasm/translate/storage.h"
#include "hosts/wasm/translate/translate.h"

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
    if (callee->instance != t->instance || callee->host || !callee->code.instructions)
        return false;
    bool is_frequent = call->b >= (t->adapter->hot ? 1 : FREQUENT_CALLS);
    uint32_t depth = 0, limit = is_frequent ? SMALL : TINY;
    uint32_t copies = 0;
    for (const activation *frame = t->frame; frame; frame = frame->caller, depth++) {
        copies += frame->function == callee;
        if (frame->loop_end && is_frequent)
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
    activation frame = {.result_slot = call->a};
    if (!enter_frame(t, &frame, callee))
        return;
    for (uint32_t i = 0; i < callee->code.local_count; i++) {
        graft_type type = graft_type_of(callee->code.types[i]);
        bool is_parameter = i < callee->signature->parameter_count;
        write_slot(t, nth_slot(0, i), type,
                   is_parameter ? arguments[i] : t->api->constant(t->b, type, &(graft_bits){0}));
    }
    translate_range(t, 0, callee->code.count);
    leave_frame(t);
    if (frame.continuation) {
        t->api->begin(t->b, frame.continuation);
        t->is_open = true;
    }
}

/* The address to call for an element of a table. Unless that is a function of this instance with the right
 * signature, it is the stub, which traps or crosses to the other instance. */
static graft_value indirect_target(translator *t, const wasm_instruction *call, graft_address stub,
                                   graft_value *callee)
{
    *callee = load_element(t, call->to, read_slot(t, call->b, GRAFT_I32), WASM_TRAP_UNDEFINED_ELEMENT);
    trap_unless(t, OP2K(GRAFT_NE, *callee, 0), WASM_TRAP_NULL_ELEMENT);
    graft_value native =
        t->api->load(t->b, GRAFT_PTR, *callee, offsetof(wasm_function, native), ALIAS_CODE, 0);
    graft_value key =
        t->api->load(t->b, GRAFT_I32, *callee, offsetof(wasm_function, native_key), ALIAS_CODE, 0);
    return OP3(GRAFT_SELECT, OP2K(GRAFT_EQ, key, t->instance->first_key + call->c), native, POINTER(stub));
}

static void native_call(translator *t, const wasm_instruction *call, linkage *l, wasm_function *callee,
                        graft_value *arguments)
{
    graft_address stub = linkage_stub(t->adapter, l);
    bool is_own = callee && callee->instance == t->instance;
    if (!stub || (is_own && !linkage_open(t->adapter, callee))) {
        t->api->give_up(t->b, "there is no stub for a call");
        return;
    }
    graft_value target, *last = &arguments[l->native.parameter_count - 1], *results = last + 1;
    if (callee) {
        target = is_own ? load_data(t, GRAFT_PTR, &callee->native, ALIAS_CODE, 0) : POINTER(stub);
        *last = POINTER(callee);
    } else {
        target = indirect_target(t, call, stub, last);
    }
    t->api->call(t->b, l->callee, target, arguments, results);
    for (uint32_t i = 0; i < l->native.result_count; i++)
        write_slot(t, nth_slot(call->a, i), l->native.results[i], results[i]);
}

void translate_call(translator *t, const wasm_instruction *call)
{
    wasm_function *callee = call->opcode == WASM_CALL ? t->instance->functions[call->c] : NULL;
    linkage *l = linkage_for(t->adapter, t->instance,
                             callee ? t->instance->module->functions[call->c].signature : call->c);
    graft_value *arguments = l ? scratch_values(t, l->native.parameter_count + l->native.result_count) : NULL;
    if (!arguments) {
        t->api->give_up(t->b, "out of memory");
        return;
    }
    arguments[0] = t->anchor;
    for (uint32_t i = 0; i < l->signature->parameter_count; i++)
        arguments[i + 1] = read_slot(t, nth_slot(call->a, i), l->native.parameters[i + 1]);
    if (callee && should_inline(t, call, callee))
        inline_call(t, call, callee, arguments + 1);
    else
        native_call(t, call, l, callee, arguments);
}

static void return_to_inliner(translator *t, const wasm_instruction *instruction, const graft_value *results)
{
    activation *frame = t->frame;
    const wasm_function *function = frame->function;
    t->frame = frame->caller;
    for (uint32_t i = 0; i < instruction->b; i++)
        write_slot(t, nth_slot(frame->result_slot, i), graft_type_of(function->signature->results[i]),
                   results[i]);
    t->frame = frame;
    if (!frame->continuation && instruction == &function->code.instructions[function->code.count - 1])
        return;
    if (!frame->continuation)
        frame->continuation = t->api->block(t->b, false);
    t->api->jump(t->b, frame->continuation);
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
            t->api->store(t->b, t->api->parameter(t->b, 1), (int32_t)nth_slot(0, i), results[i], ALIAS_SLOTS,
                          0);
        results[0] = INTEGER(GRAFT_I32, 0);
    }
    t->api->ret(t->b, results);
    t->is_open = false;
}
