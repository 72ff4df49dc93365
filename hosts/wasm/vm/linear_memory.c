/* Linear memories and tables: their storage and growth. */
#include "hosts/wasm/vm/linear_memory.h"

#include "hosts/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

#define FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define GIBIBYTE (UINT64_C(1) << 30)

/* A memory that may move maps one page more than it holds, so that an empty one has a mapping to grow. */
static size_t mapped_size(uint64_t reserved, uint64_t size)
{
    return (size_t)(reserved ? reserved + WASM_GUARD_SIZE : size + WASM_PAGE_SIZE);
}

static uint64_t most_pages(wasm_limits limits)
{
    uint64_t limit = limits.address_type == TYPE_I32 ? WASM_MAX_PAGES : WASM_MAX_PAGES_64;
    return limits.maximum < limit ? limits.maximum : limit;
}

/* On a 64-bit processor, enough for any 32-bit address plus any offset. Otherwise what the memory can grow
 * to; on a 32-bit one within a budget that leaves address space for everything else; 0 when that is spent. */
static uint64_t reservation(const wasm_store *store, wasm_limits limits)
{
    uint64_t wanted = WASM_GUARD_SIZE, largest = most_pages(limits) * WASM_PAGE_SIZE;
    if (sizeof(void *) == 8)
        return limits.address_type == TYPE_I32 ? 8 * GIBIBYTE : largest > wanted ? largest : wanted;
    while (wanted < largest && wanted < GIBIBYTE)
        wanted *= 2;
    bool fits =
        store->reserved + wanted <= GIBIBYTE + GIBIBYTE / 4 && limits.minimum <= wanted / WASM_PAGE_SIZE;
    return fits ? wanted : 0;
}

/* What follows `room` starts a huge page, so that steps of growth are made of whole ones. */
bool wasm_memory_create(wasm_store *store, wasm_memory *memory, wasm_limits limits, size_t room)
{
    uint64_t reserved = reservation(store, limits);
    char *base = reserved ? map_aligned(room + mapped_size(reserved, 0), room, HUGE_PAGE, PROT_NONE, FLAGS)
                          : MAP_FAILED;
    if (base == MAP_FAILED) {
        reserved = room = 0;
        base = mmap(NULL, mapped_size(reserved, 0), PROT_READ | PROT_WRITE, FLAGS, -1, 0);
    }
    if (base == MAP_FAILED)
        return false;
    store->reserved += reserved;
    *memory = (wasm_memory){(uint8_t *)base + room, 0, limits, reserved};
    if (wasm_grow_memory(store, memory, limits.minimum) != WASM_CANNOT_GROW)
        return true;
    munmap(base, room + mapped_size(reserved, 0));
    memory->base = NULL;
    return false;
}

void wasm_memory_destroy(wasm_memory *memory)
{
    if (memory->base)
        munmap(memory->base, mapped_size(memory->reserved, memory->size));
    memory->base = NULL;
}

void wasm_memory_expect_writes(const wasm_memory *memory, uint64_t start, uint64_t size)
{
    if (memory->reserved && size >= HUGE_PAGE && wasm_fits(start, size, memory->size))
        ask_for_huge_pages(memory->base + start, (size_t)size);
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

/* A heap grows by what it is about to fill. A memory's first size and a very long step may be mostly left
 * untouched. */
uint64_t wasm_grow_memory(wasm_store *store, wasm_memory *memory, uint64_t pages)
{
    enum { LONGEST_FILLED_STEP = 64 << 20 };
    uint64_t old_pages = memory->size / WASM_PAGE_SIZE, new_pages = old_pages + pages;
    if (pages > most_pages(memory->limits) - old_pages ||
        store->memory_bytes + pages * WASM_PAGE_SIZE > store->limits.max_memory ||
        (pages && !extend(memory, new_pages * WASM_PAGE_SIZE)))
        return WASM_CANNOT_GROW;
    store->memory_bytes += pages * WASM_PAGE_SIZE;
    memory->size = new_pages * WASM_PAGE_SIZE;
    if (old_pages && pages * WASM_PAGE_SIZE <= LONGEST_FILLED_STEP)
        wasm_memory_expect_writes(memory, old_pages * WASM_PAGE_SIZE, pages * WASM_PAGE_SIZE);
    return old_pages;
}

uint64_t wasm_grow_table(wasm_store *store, wasm_table *table, uint64_t count, void *value)
{
    uint32_t old_size = table->size;
    uint64_t size = old_size + count;
    if (count > WASM_MAX_TABLE_SIZE || size > table->declared.limits.maximum || size > WASM_MAX_TABLE_SIZE ||
        store->table_bytes + count * sizeof value > store->limits.max_memory)
        return WASM_CANNOT_GROW;
    void **elements = table->elements ? realloc(table->elements, ((size_t)size + 1) * sizeof *elements)
                                      : calloc((size_t)size + 1, sizeof *elements);
    if (!elements)
        return WASM_CANNOT_GROW;
    for (uint32_t i = old_size; i < size && (value || table->elements); i++)
        elements[i] = value;
    store->table_bytes += count * sizeof value;
    table->elements = elements;
    table->size = (uint32_t)size;
    return old_size;
}
