/* Runs prepared code. Calls between interpreted functions take no C stack, and every access checks its
 * bounds, so nothing here depends on guard pages or signals. */
#include "hosts/wasm/vm/interpret.h"

#include "hosts/wasm/vm/bulk.h"
#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/operations.h"
#include "hosts/wasm/vm/trap.h"
#include "hosts/wasm/vm/vector.h"

#include <string.h>

bool wasm_function_prepare(wasm_function *function)
{
    if (function->code.instructions)
        return true;
    const wasm_module *module = function->instance->module;
    const wasm_tier *tier = function->instance->store->tier;
    bool marks = tier && module->functions[function->index].body.size >= tier->marked_size;
    return wasm_prepare(module, function->index, marks, &function->code);
}

void wasm_check_stack(wasm_store *store, const wasm_value *slots, uint32_t count)
{
    if (store->frame == store->last_frame || (ptrdiff_t)count > store->slots_end - slots)
        wasm_stop(store, WASM_TRAP_STACK);
}

/* The slow part of a call, taken when the countdown has run out, as it has at first.
 * True if the call is over; otherwise the function is ready to be interpreted. */
static bool call_elsewhere(wasm_function *function, wasm_value *slots)
{
    wasm_store *store = function->instance->store;
    function->countdown = 0;
    wasm_poll(store);
    if (function->host) {
        function->host(function, slots);
        return true;
    }
    if (!wasm_function_prepare(function))
        wasm_stop(store, WASM_TRAP_NO_MEMORY);
    function->countdown = WASM_LONGEST_COUNTDOWN;
    return store->tier && store->tier->run_call(store->tier, function, slots);
}

static inline void enter(wasm_store *store, wasm_function *function, wasm_value *slots)
{
    uint32_t parameters = function->signature->parameter_count;
    wasm_check_stack(store, slots, function->code.slot_count);
    if (function->code.local_count > parameters)
        memset(slots + parameters, 0, (function->code.local_count - parameters) * sizeof *slots);
}

void wasm_call(wasm_function *function, wasm_value *slots)
{
    if (--function->countdown < 0 && call_elsewhere(function, slots))
        return;
    enter(function->instance->store, function, slots);
    wasm_resume(function, function->code.instructions, slots);
}

wasm_function *wasm_indirect_callee(wasm_instance *instance, const wasm_instruction *call, uint32_t element)
{
    const wasm_table *table = instance->tables[call->to];
    if (element >= table->size)
        wasm_stop(instance->store, WASM_TRAP_UNDEFINED_ELEMENT);
    wasm_function *callee = table->elements[element];
    if (!callee)
        wasm_stop(instance->store, WASM_TRAP_NULL_ELEMENT);
    if (callee->key != instance->first_key + call->c &&
        !wasm_same_signature(callee->signature, &instance->module->signatures[call->c]))
        wasm_stop(instance->store, WASM_TRAP_SIGNATURE);
    return callee;
}

#define SLOT(field) wasm_slot(slots, at->field)
#define AS(type, field) (*(type *)SLOT(field))
#define GO(distance)                                         \
    do {                                                     \
        goto *handlers[(at += (int32_t)(distance))->opcode]; \
    } while (0)
#define BRANCH(condition) \
    if (condition) {      \
        at->to++;         \
        GO(at->c);        \
    }                     \
    at->b++;              \
    GO(1)
#define TRAP(name)                          \
    do {                                    \
        store->frame->at = at;              \
        wasm_stop(store, WASM_TRAP_##name); \
    } while (0)
#define TRAP_IF(condition, name)        \
    if (__builtin_expect(condition, 0)) \
    TRAP(name)

/* The forms of opcodes.def. */
#define RUN_UNARY(operation)            \
    source_lane a = AS(source_lane, a); \
    AS(lane, to) = (lane)DO_##operation(a)
#define RUN_CONVERT RUN_UNARY
#define RUN_SIGN_EXTEND RUN_UNARY
#define RUN_REINTERPRET(operation) AS(signed_lane, to) = AS(signed_lane, a)
#define RUN_TRUNCATE(operation)                                                                \
    TRAP_IF(!FITS_##operation(AS(source_lane, a)) && isnan(AS(source_lane, a)), NOT_A_NUMBER); \
    TRAP_IF(!FITS_##operation(AS(source_lane, a)), OVERFLOW);                                  \
    RUN_UNARY(operation)
#define APPLY(result, operation, second)      \
    lane a = AS(lane, a), b = (lane)(second); \
    AS(result, to) = (result)DO_##operation(a, b)
#define RUN_BINARY(operation) APPLY(lane, operation, AS(lane, b))
#define RUN_COMPARE(operation) APPLY(lane_I32, operation, AS(lane, b))
#define RUN_INT_BINARY RUN_BINARY
#define RUN_INT_COMPARE RUN_COMPARE
#define RUN_DIVIDE(operation)                                                       \
    TRAP_IF(!AS(lane, b), DIVIDE_BY_ZERO);                                          \
    TRAP_IF(OPERATION_##operation == OPERATION_DIV_S && AS(signed_lane, b) == -1 && \
                AS(signed_lane, a) == SIGNED_MIN,                                   \
            OVERFLOW);                                                              \
    RUN_BINARY(operation)
#define ADDRESS(size)                                  \
    uint64_t address = (uint64_t)SLOT(a)->i32 + at->c; \
    TRAP_IF(!wasm_in_bounds(memory, address, size), MEMORY_BOUNDS)
#define RUN_LOAD(operation)                       \
    source_lane a;                                \
    ADDRESS(sizeof a);                            \
    memcpy(&a, memory->base + address, sizeof a); \
    AS(lane, to) = (lane)DO_##operation(a)
#define RUN_STORE(operation) \
    ADDRESS(sizeof(lane));   \
    memcpy(memory->base + address, SLOT(b), sizeof(lane))

/* Two forms have a second handler, whose last operand is in the instruction. */
#define IMMEDIATE_INT_BINARY(use, opcode, shape, operation) use(opcode, lane, shape, operation)
#define IMMEDIATE_INT_COMPARE(use, opcode, shape, operation) use(opcode, lane_I32, shape, operation)
#define IMMEDIATE_UNARY(...)
#define IMMEDIATE_BINARY(...)
#define IMMEDIATE_COMPARE(...)
#define IMMEDIATE_DIVIDE(...)
#define IMMEDIATE_CONVERT(...)
#define IMMEDIATE_SIGN_EXTEND(...)
#define IMMEDIATE_REINTERPRET(...)
#define IMMEDIATE_TRUNCATE(...)
#define IMMEDIATE_LOAD(...)
#define IMMEDIATE_STORE(...)
#define IMMEDIATE_ENTRY(opcode, result, shape, operation) [WASM_IMMEDIATE + (opcode)] = &&immediate_##opcode,
#define IMMEDIATE_HANDLER(opcode, result, shape, operation) \
    immediate_##opcode:                                     \
    {                                                       \
        LANE_TYPES(shape, shape);                           \
        APPLY(result, operation, (int32_t)at->b);           \
        GO(1);                                              \
    }

void wasm_resume(wasm_function *function, wasm_instruction *at, wasm_value *slots)
{
    static const void *const handlers[WASM_PREPARED_COUNT] = {
        [WASM_UNREACHABLE] = &&unreachable,
        [WASM_LOOP] = &&loop,
        [WASM_MARK] = &&mark,
        [WASM_BR] = &&branch,
        [WASM_BR_IF] = &&branch_if,
        [WASM_BR_UNLESS] = &&branch_unless,
        [WASM_BR_TABLE] = &&branch_table,
        [WASM_RETURN] = &&return_results,
        [WASM_CALL] = &&call_direct,
        [WASM_CALL_INDIRECT] = &&call_indirect,
        [WASM_SELECT] = &&select,
        [WASM_COPY_32] = &&copy_32,
        [WASM_COPY_64] = &&copy_64,
        [WASM_COPY_128] = &&copy_128,
        [WASM_CONSTANT] = &&constant,
        [WASM_GLOBAL_GET] = &&global_get,
        [WASM_GLOBAL_SET] = &&global_set,
        [WASM_REF_IS_NULL] = &&is_null,
        [WASM_REF_FUNC] = &&function_reference,
        [WASM_TABLE_GET... WASM_TABLE_SET] = &&bulk,
        [WASM_MEMORY_SIZE... WASM_MEMORY_GROW] = &&bulk,
        [WASM_MEMORY_INIT... WASM_TABLE_FILL] = &&bulk,
#define WASM_SCALAR(opcode, form, shape, operation, source) \
    [opcode] = &&scalar_##opcode, IMMEDIATE_##form(IMMEDIATE_ENTRY, opcode, shape, operation)
#define WASM_VECTOR(opcode, ...) [opcode] = &&vector,
#include "hosts/wasm/vm/opcodes.def"
    };
    wasm_store *store = function->instance->store;
    const wasm_frame *const caller = store->frame;
    wasm_instance *instance;
    const wasm_memory *memory;

begin:
    *++store->frame = (wasm_frame){function, at, slots};
    instance = function->instance;
    memory = instance->memory;
    GO(0);

#define WASM_SCALAR(opcode, form, shape, operation, source) \
    scalar_##opcode:                                        \
    {                                                       \
        LANE_TYPES(shape, source);                          \
        RUN_##form(operation);                              \
        GO(1);                                              \
    }                                                       \
    IMMEDIATE_##form(IMMEDIATE_HANDLER, opcode, shape, operation)
#define WASM_VECTOR(...)
#include "hosts/wasm/vm/opcodes.def"

vector:
    TRAP_IF(!wasm_run_vector(instance, at, slots), MEMORY_BOUNDS);
    GO(1);
bulk:
    store->frame->at = at;
    wasm_poll(store);
    wasm_run_bulk(instance, at, SLOT(a));
    GO(1);
copy_32:
    SLOT(to)->i32 = SLOT(a)->i32;
    GO(1);
copy_64:
    SLOT(to)->i64 = SLOT(a)->i64;
    GO(1);
copy_128:
    *SLOT(to) = *SLOT(a);
    GO(1);
constant:
    SLOT(to)->i64 = (uint64_t)at->c << 32 | at->b;
    GO(1);
select:
    wasm_copy_value(SLOT(to), SLOT(c)->i32 ? SLOT(a) : SLOT(b), at->type);
    GO(1);
global_get:
    wasm_copy_value(SLOT(to), &instance->globals[at->c]->value, at->type);
    GO(1);
global_set:
    wasm_copy_value(&instance->globals[at->c]->value, SLOT(a), at->type);
    GO(1);
is_null:
    SLOT(to)->i32 = !SLOT(a)->reference;
    GO(1);
function_reference:
    SLOT(to)->reference = instance->functions[at->c];
    GO(1);
unreachable:
    TRAP(UNREACHABLE);
mark:
    function = store->frame->function;
    function->code.marks_reached += !at->was_reached;
    function->code.marks_run++;
    at->was_reached = true;
    GO(1);
branch:
    GO(at->c);
branch_if:
    BRANCH(SLOT(a)->i32);
branch_unless:
    BRANCH(!SLOT(a)->i32);
branch_table:
    at += 1 + (SLOT(a)->i32 < at->b ? SLOT(a)->i32 : at->b);
    GO(at->c);
loop:
    if (__builtin_expect((int32_t)--at->to >= 0, 1))
        GO(1);
    at->to = WASM_LONGEST_COUNTDOWN;
    store->frame->at = at;
    wasm_poll(store);
    /* The tier takes this frame's place while it runs. */
    function = store->frame->function;
    store->frame--;
    at = store->tier ? store->tier->run_loop(store->tier, function, at, slots) : at + 1;
    if (at)
        goto begin;
    goto returned;
call_indirect:
    store->frame->at = at;
    function = wasm_indirect_callee(instance, at, SLOT(b)->i32);
    goto call;
call_direct:
    store->frame->at = at;
    at->b++;
    function = instance->functions[at->c];
call:
    if (--function->countdown < 0 && call_elsewhere(function, SLOT(a)))
        GO(1);
    slots = SLOT(a);
    enter(store, function, slots);
    at = function->code.instructions;
    goto begin;
return_results:
    for (uint32_t i = 0; i < at->b; i++)
        wasm_copy_value(&slots[i], &SLOT(a)[i], store->frame->function->signature->results[i]);
    store->frame--;
returned:
    if (store->frame == caller)
        return;
    at = store->frame->at;
    slots = store->frame->slots;
    instance = store->frame->function->instance;
    memory = instance->memory;
    GO(1);
}
