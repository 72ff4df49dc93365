/* Linear memories and tables. Growing returns the old size, or UINT32_MAX. */
#ifndef WASM_VM_LINEAR_MEMORY_H
#define WASM_VM_LINEAR_MEMORY_H

#include "hosts/wasm/vm/store.h"

bool wasm_memory_create(wasm_store *store, wasm_memory *memory, wasm_limits limits);
void wasm_memory_destroy(wasm_memory *memory);
uint32_t wasm_grow_memory(wasm_store *store, wasm_memory *memory, uint32_t pages);
uint32_t wasm_grow_table(wasm_store *store, wasm_table *table, uint32_t count, void *value);

static inline bool wasm_in_bounds(const wasm_memory *memory, uint64_t address, uint64_t size)
{
    return address + size <= memory->size;
}

#define WASM_GUARD_SIZE (UINT32_C(16) << 20)

#endif
