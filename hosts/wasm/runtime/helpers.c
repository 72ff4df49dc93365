/* The C functions that compiled code calls for what is too long to do in line. */
#include "hosts/wasm/runtime/helpers.h"

#include "hosts/wasm/vm/bulk.h"
#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/trap.h"

/* Every operand and result of a bulk instruction is an i32 or a reference, and so fits a word. */
static void *run_bulk(wasm_instance *instance, const wasm_instruction *instruction, void *first, void *second,
                      void *third)
{
    wasm_value operands[] = {{.reference = first}, {.reference = second}, {.reference = third}};
    NOTE_CALLER(instance);
    wasm_run_bulk(instance, instruction, operands);
    return operands->reference;
}

static void copy_memory(wasm_instance *instance, uint32_t to, uint32_t from, uint32_t count)
{
    const wasm_memory *memory = instance->memory;
    NOTE_CALLER(instance);
    if (!wasm_in_bounds(memory, to > from ? to : from, count))
        wasm_stop(instance->store, WASM_TRAP_MEMORY_BOUNDS);
    memmove(memory->base + to, memory->base + from, count);
}

static void fill_memory(wasm_instance *instance, uint32_t to, uint32_t value, uint32_t count)
{
    NOTE_CALLER(instance);
    if (!wasm_in_bounds(instance->memory, to, count))
        wasm_stop(instance->store, WASM_TRAP_MEMORY_BOUNDS);
    memset(instance->memory->base + to, (uint8_t)value, count);
}

graft_helper *helpers_declare(adapter *a, graft_helper_info info, graft_aliases writes)
{
    info.reads = GRAFT_ALIAS_ALL;
    info.writes = writes;
    return a->api->helper_new(a->engine, &info);
}

bool helpers_start(adapter *a)
{
    a->bulk = helpers_declare(a,
                              (graft_helper_info){C_FUNCTION(run_bulk, GRAFT_PTR, GRAFT_PTR, GRAFT_PTR,
                                                             GRAFT_PTR, GRAFT_PTR, GRAFT_PTR)},
                              ALIAS_MEMORY | ALIAS_LAYOUT | ALIAS_ELEMENTS);
    a->copy = helpers_declare(
        a,
        (graft_helper_info){C_FUNCTION(copy_memory, GRAFT_VOID, GRAFT_PTR, GRAFT_I32, GRAFT_I32, GRAFT_I32)},
        ALIAS_MEMORY);
    a->fill = helpers_declare(
        a,
        (graft_helper_info){C_FUNCTION(fill_memory, GRAFT_VOID, GRAFT_PTR, GRAFT_I32, GRAFT_I32, GRAFT_I32)},
        ALIAS_MEMORY);
    return a->bulk && a->copy && a->fill;
}
