/* Linear memories and tables: their storage and growth. */
#include "hosts/wasm/vm/linear_memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#define FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define GIBIBYTE (UINT64_C(1) << 30)

/* A memory that may move maps one page more than it holds, so that an empty one has a mapping to grow. */
static size_t mapped_size(uint64_t reserved, uint64_t size)
{
    return (size_t)(reserved ? reserved + WASM_GUARD_SIZE : size + WASM_PAGE_SIZE);
}

/* With 64 bits, enough for any address plus any offset. With 32, what the memory can grow to, within a budget
 * that leaves address space for everything else; 0 when that is spent. */
static uint64_t reservation(const wasm_store *store, wasm_limits limits)
{
    if (sizeof(void *) == 8)
        return 8 * GIBIBYTE;
    uint64_t wanted = WASM_GUARD_SIZE;
    while (wanted < (uint64_t)limits.maximum * WASM_PAGE_SIZE && wanted < GIBIBYTE)
        wanted *= 2;
    bool fits = store->reserved + wanted <= GIBIBYTE + GIBIBYTE / 4 &&
                (uint64_t)limits.minimum * WASM_PAGE_SIZE <= wanted;
    return fits ? wanted : 0;
}

bool wasm_memory_create(wasm_store *store, wasm_memory *memory, wasm_limits limits)
{
    uint64_t reserved = reservation(store, limits);
    void *base = reserved ? mmap(NULL, mapped_size(reserved, 0), PROT_NONE, FLAGS, -1, 0) : MAP_FAILED;
    if (base == MAP_FAILED) {
        reserved = 0;
        base = mmap(NULL, mapped_size(reserved, 0), PROT_READ | PROT_WRITE, FLAGS, -1, 0);
    }
    if (base == MAP_FAILED)
        return false;
    store->reserved += reserved;
    *memory = (wasm_memory){base, 0, limits, reserved};
    if (wasm_grow_memory(store, memory, limits.minimum) != UINT32_MAX)
        return true;
    wasm_memory_destroy(memory);
    return false;
}

void wasm_memory_destroy(wasm_memory *memory)
{
    if (memory->base)
        munmap(memory->base, mapped_size(memory->reserved, memory->size));
    memory->base = NULL;
}

static bool extend(wasm_memory *memory, uint64_t size)
{
    if (memory->reserved)
        return size <= memory->reserved &&
               !mprotect(memory->base + memory->size, (size_t)(size - memory->size), PROT_READ | PROT_WRITE);
    if (size + WASM_PAGE_SIZE > PTRDIFF_MAX)
        return false;
    void *base = mremap(memory->base, mapped_size(0, memory->size), mapped_size(0, size), MREMAP_MAYMOVE);
    if (base != MAP_FAILED)
        memory->base = base;
    return base != MAP_FAILED;
}

uint32_t wasm_grow_memory(wasm_store *store, wasm_memory *memory, uint32_t pages)
{
    uint64_t old_pages = memory->size / WASM_PAGE_SIZE, new_pages = old_pages + pages;
    if (new_pages > memory->limits.maximum || new_pages > WASM_MAX_PAGES ||
        store->memory_bytes + (uint64_t)pages * WASM_PAGE_SIZE > store->limits.max_memory ||
        (pages && !extend(memory, new_pages * WASM_PAGE_SIZE)))
        return UINT32_MAX;
    store->memory_bytes += (uint64_t)pages * WASM_PAGE_SIZE;
    memory->size = new_pages * WASM_PAGE_SIZE;
    return (uint32_t)old_pages;
}

uint32_t wasm_grow_table(wasm_store *store, wasm_table *table, uint32_t count, void *value)
{
    uint32_t old_size = table->size;
    uint64_t size = (uint64_t)old_size + count;
    if (size > table->declared.limits.maximum || size > WASM_MAX_TABLE_SIZE ||
        store->table_bytes + (uint64_t)count * sizeof value > store->limits.max_memory)
        return UINT32_MAX;
    void **elements = table->elements ? realloc(table->elements, (size + 1) * sizeof *elements)
                                      : calloc(size + 1, sizeof *elements);
    if (!elements)
        return UINT32_MAX;
    for (uint32_t i = old_size; i < size && (value || table->elements); i++)
        elements[i] = value;
    store->table_bytes += (uint64_t)count * sizeof value;
    table->elements = elements;
    table->size = (uint32_t)size;
    return old_size;
}
