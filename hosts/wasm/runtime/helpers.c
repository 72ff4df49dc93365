#include "hosts/wasm/runtime/helpers.h"

#include "hosts/wasm/vm/bulk.h"
#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/trap.h"

static void run_bulk(wasm_instance *instance, const wasm_instruction *instruction, wasm_value *operands)
{
    NOTE_CALLER(instance->store);
    wasm_run_bulk(instance, instruction, operands);
}

static void copy_memory(wasm_instance *instance, uint32_t to, uint32_t from, uint32_t count)
{
    const wasm_memory *memory = instance->memory;
    NOTE_CALLER(instance->store);
    if (!wasm_in_bounds(memory, to > from ? to : from, count))
        wasm_stop(instance->store, WASM_TRAP_MEMORY_BOUNDS);
    memmove(memory->base + to, memory->base + from, count);
}

static void fill_memory(wasm_instance *instance, uint32_t to, uint32_t value, uint32_t count)
{
    NOTE_CALLER(instance->store);
    if (!wasm_in_bounds(instance->memory, to, count))
        wasm_stop(instance->store, WASM_TRAP_MEMORY_BOUNDS);
    memset(instance->memory->base + to, (uint8_t)value, count);
}

static void *allocate(wasm_store *store, size_t size)
{
    NOTE_CALLER(store);
    return wasm_allocate(store, size);
}

static void trap(wasm_store *store, wasm_outcome outcome)
{
    NOTE_CALLER(store);
    wasm_stop(store, outcome);
}

static void resume(const wasm_store *store, wasm_value *frame, uint32_t size)
{
    memcpy(frame, store->frame->slots, size);
}

static void unwind(wasm_store *store)
{
    const adapter *a = (adapter *)store->tier;
    NOTE_CALLER(store);
    a->api->unwind_callers(a->engine, &a->run->innermost);
}

static uint32_t has_type(const void *reference, wasm_value_type type)
{
    return wasm_has_type(reference, type);
}

static void check_callee(const wasm_function *callee, const wasm_heap_type *type)
{
    NOTE_CALLER(callee->instance->store);
    if (!wasm_is_heap_subtype(callee->type, type))
        wasm_stop(callee->instance->store, WASM_TRAP_SIGNATURE);
}

#define ROW(function, signature, ...)                                                 \
    {                                                                                 \
#function, (graft_address)(function), signature, GRAFT_ALIAS_ALL, __VA_ARGS__ \
    }

const graft_helper_row helper_bulk = ROW(run_bulk, "v:ppp", GRAFT_ALIAS_ALL & ~ALIAS_GLOBALS, 0);
const graft_helper_row helper_copy = ROW(copy_memory, "v:piii", ALIAS_MEMORY, 0);
const graft_helper_row helper_fill = ROW(fill_memory, "v:piii", ALIAS_MEMORY, 0);
/* A collection changes no object that is in use. */
const graft_helper_row helper_allocate = ROW(allocate, "p:pp", ALIAS_STORE, GRAFT_COLD);
const graft_helper_row helper_has_type = ROW(has_type, "i:pp", 0, GRAFT_REMOVABLE);
const graft_helper_row helper_check_callee = ROW(check_callee, "v:pp", 0, GRAFT_COLD);
const graft_helper_row helper_unwind = ROW(unwind, "v:p", 0, GRAFT_COLD);
const graft_helper_row helper_trap = ROW(trap, "v:pi", 0, GRAFT_COLD);
const graft_helper_row helper_resume = ROW(resume, "v:ppi", ALIAS_SLOTS, GRAFT_COLD);
