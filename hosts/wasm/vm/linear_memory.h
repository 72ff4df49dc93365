/* Linear memories and tables. Growing returns the old size, or WASM_CANNOT_GROW. */
#ifndef WASM_VM_LINEAR_MEMORY_H
#define WASM_VM_LINEAR_MEMORY_H

#include "hosts/wasm/vm/store.h"

#define WASM_CANNOT_GROW UINT64_MAX

/* If the memory is `reserved`, so are `room` bytes just below it, which the caller must unmap. */
bool wasm_memory_create(wasm_store *store, wasm_memory *memory, wasm_limits limits, size_t room);
void wasm_memory_destroy(wasm_memory *memory);
/* Asks for huge pages for a part that is about to be written, if it lies in the memory. */
void wasm_memory_expect_writes(const wasm_memory *memory, uint64_t start, uint64_t size);
uint64_t wasm_grow_memory(wasm_store *store, wasm_memory *memory, uint64_t pages);
uint64_t wasm_grow_table(wasm_store *store, wasm_table *table, uint64_t count, void *value);

/* The sum must not overflow. */
static inline bool wasm_in_bounds(const wasm_memory *memory, uint64_t address, uint64_t size)
{
    return address + size <= memory->size;
}

/* Whether a range lies within `size` items, for any numbers. */
static inline bool wasm_fits(uint64_t start, uint64_t count, uint64_t size)
{
    return start <= size && count <= size - start;
}

#define WASM_GUARD_SIZE (UINT32_C(16) << 20)

#endif
