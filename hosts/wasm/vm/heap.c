/* Allocation, and a mark-and-sweep collector.
 *
 * Objects, globals, tables and segments are traced by their types, and frames by their maps. Nothing moves,
 * so compiled code needs no barriers. Sweeping only swaps bitmaps: cells are cleared when they are next
 * handed out. */
#include "hosts/wasm/vm/heap.h"

#include "hosts/wasm/vm/trap.h"

#include <sys/mman.h>

enum {
    BLOCK_SIZE = 1 << 16, /* a multiple of any page size */
    CHUNK_SIZE = 1 << 20,
    SMALLEST_CELL = 16,
    BITMAP_WORDS = BLOCK_SIZE / SMALLEST_CELL / 64,
    LEAST_BETWEEN_COLLECTIONS = 4 << 20,
    LARGEST_OBJECT = INT32_MAX,
};

/* A block is aligned to its size. A free one has no cell size. */
struct wasm_block {
    wasm_block *next;
    uint32_t cell_size, cell_count, size_class;
    uint32_t reciprocal; /* 2^32 / cell_size, rounded up; 0 once the block's pages are given back */
    uint32_t cursor;     /* no cell before it is free */
    uint64_t allocated[BITMAP_WORDS], marked[BITMAP_WORDS];
    _Alignas(16) char cells[];
};

struct wasm_large_object {
    size_t size;
    bool is_marked;
    _Alignas(8) char object[];
};

/* Classes are 8 bytes apart up to 256, and then four to each doubling. */
uint32_t wasm_size_class(size_t *size)
{
    if (*size <= 256) {
        *size = *size < SMALLEST_CELL ? SMALLEST_CELL : (*size + 7) & ~(size_t)7;
        return (uint32_t)*size / 8;
    }
    uint32_t shift = 29 - (uint32_t)__builtin_clz((uint32_t)*size - 1),
             steps = ((uint32_t)(*size - 1) >> shift) + 1;
    *size = (size_t)steps << shift;
    return 32 + 4 * (shift - 6) + steps - 4;
}

static wasm_block *block_of(const void *object)
{
    return (wasm_block *)((uintptr_t)object & -(uintptr_t)BLOCK_SIZE);
}

static uint32_t cell_of(const wasm_block *block, const void *inside)
{
    return (uint32_t)((uint64_t)((const char *)inside - block->cells) * block->reciprocal >> 32);
}

static bool has_bit(const uint64_t *bits, uint32_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

/* The header of an object that is no cell, and otherwise NULL. */
static wasm_large_object *as_large(wasm_object *object)
{
    const wasm_heap_type *type = object->type;
    size_t size = type->form == HEAP_ARRAY
                      ? sizeof(wasm_array) + (size_t)((wasm_array *)object)->length * type->size
                      : type->size;
    return size > WASM_LARGEST_CELL
               ? (wasm_large_object *)((char *)object - offsetof(wasm_large_object, object))
               : NULL;
}

static inline void mark(wasm_heap *heap, wasm_object *object)
{
    if (!object || (uintptr_t)object & 1)
        return;
    wasm_large_object *large = as_large(object);
    if (large) {
        if (large->is_marked)
            return;
        large->is_marked = true;
    } else {
        wasm_block *block = block_of(object);
        uint32_t cell = cell_of(block, object);
        if (has_bit(block->marked, cell))
            return;
        block->marked[cell / 64] |= UINT64_C(1) << cell % 64;
    }
    if (WASM_RESERVE(heap->gray, 1))
        heap->gray.items[heap->gray.count++] = object;
    else
        heap->has_lost_gray = true;
}

void wasm_mark(wasm_heap *heap, void *reference)
{
    mark(heap, reference);
}

static void mark_all(wasm_heap *heap, void *const *references, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mark(heap, references[i]);
}

static void trace_gray(wasm_heap *heap)
{
    while (heap->gray.count) {
        wasm_object *object = heap->gray.items[--heap->gray.count];
        const wasm_heap_type *type = object->type;
        if (type->form != HEAP_ARRAY) {
            for (const wasm_field *field = type->fields; field != type->fields + type->field_count; field++)
                if (field->is_traced)
                    mark(heap, *(void **)((char *)object + field->offset));
        } else if (type->fields->is_traced) {
            mark_all(heap, (void **)((wasm_array *)object)->elements, ((wasm_array *)object)->length);
        }
    }
}

static int compare_addresses(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t) * (void *const *)left, b = (uintptr_t) * (void *const *)right;
    return (a > b) - (a < b);
}

/* The last of the sorted addresses that is not above `word`, or NULL. */
static void *find_start(const void *addresses, uint32_t count, uintptr_t word)
{
    void *const *starts = addresses;
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if ((uintptr_t)starts[middle] <= word)
            low = middle + 1;
        else
            count = middle;
    }
    return low ? starts[low - 1] : NULL;
}

void wasm_mark_if_object(wasm_heap *heap, const void *reference)
{
    uintptr_t word = (uintptr_t)reference;
    if (!word || word & 1)
        return;
    const char *chunk = find_start(heap->chunks.items, heap->chunks.count, word);
    wasm_object *object = NULL;
    if (chunk && word - (uintptr_t)chunk < CHUNK_SIZE) {
        wasm_block *block = block_of((void *)word);
        uint32_t cell =
            word >= (uintptr_t)block->cells && block->cell_size ? cell_of(block, (void *)word) : UINT32_MAX;
        if (cell < block->cell_count && has_bit(block->allocated, cell))
            object = (wasm_object *)(block->cells + (size_t)cell * block->cell_size);
    } else {
        wasm_large_object *large = find_start(heap->large_objects.items, heap->large_objects.count, word);
        if (large && word - (uintptr_t)large->object < large->size)
            object = (wasm_object *)large->object;
    }
    if (object && object->type)
        mark(heap, object);
}

size_t wasm_mark_locals(wasm_heap *heap, const wasm_code *code, const wasm_value *slots)
{
    uint32_t count = code->has_reference_locals ? code->local_count : 0;
    for (uint32_t i = 0; i < count; i++)
        if (code->types[i] == TYPE_REF)
            wasm_mark_if_object(heap, slots[i].reference);
    return count;
}

size_t wasm_mark_frame(wasm_heap *heap, const wasm_frame *frame)
{
    const wasm_code *code = &frame->function->code;
    size_t count = 1 + wasm_mark_locals(heap, code, frame->slots);
    for (uint32_t link = wasm_references_at(code, (uint32_t)(frame->at - code->instructions)); link;
         count++) {
        wasm_mark_if_object(heap, wasm_slot(frame->slots, code->reference_links[link - 1].slot)->reference);
        link = code->reference_links[link - 1].below;
    }
    return count;
}

/* These return the bytes that they looked at. */
static size_t mark_stacks(wasm_store *store)
{
    size_t count = store->tier ? store->tier->mark(store->tier) : 0;
    for (const wasm_frame *frame = store->frame; frame > store->frames; frame--)
        count += frame->function ? wasm_mark_frame(&store->heap, frame) : 0;
    for (const wasm_value *slot = store->first_imported; slot && slot < store->first_free; slot++)
        wasm_mark_if_object(&store->heap, slot->reference);
    return count * sizeof(wasm_value);
}

static size_t mark_instance(wasm_heap *heap, const wasm_instance *instance)
{
    const wasm_module *module = instance->module;
    size_t count = module->counts[WASM_KIND_GLOBAL];
    for (uint32_t i = module->imported[WASM_KIND_GLOBAL]; i < module->counts[WASM_KIND_GLOBAL]; i++)
        if (wasm_is_traced(module->globals[i].type))
            mark(heap, instance->globals[i]->value.reference);
    for (uint32_t i = module->imported[WASM_KIND_TABLE]; i < module->counts[WASM_KIND_TABLE]; i++) {
        uint32_t size = wasm_is_traced(module->tables[i].type) ? instance->tables[i]->size : 0;
        mark_all(heap, instance->tables[i]->elements, size);
        count += size;
    }
    for (uint32_t i = 0; i < module->element_count; i++)
        if (wasm_is_traced(module->elements[i].type))
            mark_all(heap, instance->elements[i].items, instance->elements[i].count);
    return count * sizeof(void *);
}

#define EACH_BLOCK(heap, block)                                                                          \
    for (size_t n = 0;                                                                                   \
         n < (size_t)(heap)->chunks.count * (CHUNK_SIZE / BLOCK_SIZE) && ((block) = nth_block(heap, n)); \
         n++)

static wasm_block *nth_block(const wasm_heap *heap, size_t n)
{
    return (wasm_block *)(heap->chunks.items[n / (CHUNK_SIZE / BLOCK_SIZE)] +
                          n % (CHUNK_SIZE / BLOCK_SIZE) * BLOCK_SIZE);
}

static void sweep_block(wasm_heap *heap, wasm_block *block)
{
    uint32_t live = 0;
    for (int i = 0; i < BITMAP_WORDS; i++)
        live += block->marked[i] ? (uint32_t)__builtin_popcountll(block->marked[i]) : 0;
    memcpy(block->allocated, block->marked, sizeof block->allocated);
    block->cursor = 0;
    heap->used += (uint64_t)live * block->cell_size;
    if (!live) {
        block->cell_size = 0;
        heap->free_blocks.items[heap->free_blocks.count++] = block;
    } else if (live < block->cell_count) {
        block->next = heap->with_room[block->size_class];
        heap->with_room[block->size_class] = block;
    }
}

static void sweep(wasm_heap *heap)
{
    wasm_block *block;
    uint32_t kept = 0;
    heap->used = 0;
    memset(heap->runs, 0, sizeof heap->runs);
    memset(heap->with_room, 0, sizeof heap->with_room);
    EACH_BLOCK(heap, block)
    {
        if (block->cell_size)
            sweep_block(heap, block);
    }
    for (uint32_t i = 0; i < heap->large_objects.count; i++) {
        wasm_large_object *large = heap->large_objects.items[i];
        if (large->is_marked) {
            heap->used += large->size;
            heap->large_objects.items[kept++] = large;
        } else {
            free(large);
        }
    }
    heap->large_objects.count = kept;
}

/* Finalizes the host objects that are not marked; with `all`, every one. */
static void finalize(wasm_heap *heap, bool all)
{
    for (wasm_host_object **link = &heap->host_objects, *object; (object = *link);) {
        if (!all && has_bit(block_of(object)->marked, cell_of(block_of(object), object))) {
            link = &object->next;
        } else {
            *link = object->next;
            object->finalize(object->data);
        }
    }
}

/* Gives back the pages of the free blocks that the program cannot fill before the next collection. */
static void release_surplus(wasm_heap *heap)
{
    uint64_t needed = 2 * (heap->next_collection - heap->used) / BLOCK_SIZE;
    for (uint32_t i = 0; i + needed < heap->free_blocks.count; i++)
        if (heap->free_blocks.items[i]->reciprocal)
            madvise(heap->free_blocks.items[i], BLOCK_SIZE, MADV_DONTNEED);
}

__attribute__((noinline)) static void collect(wasm_store *store)
{
    wasm_heap *heap = &store->heap;
    wasm_block *block;
    EACH_BLOCK(heap, block)
    {
        if (block->cell_size)
            memset(block->marked, 0, sizeof block->marked);
    }
    for (uint32_t i = 0; i < heap->large_objects.count; i++)
        heap->large_objects.items[i]->is_marked = false;
    if (heap->large_objects.count)
        qsort(heap->large_objects.items, heap->large_objects.count, sizeof(void *), compare_addresses);
    heap->has_lost_gray = false;
    uint64_t work = mark_stacks(store);
    for (const wasm_instance *instance = store->instances; instance; instance = instance->next)
        work += mark_instance(heap, instance);
    if (heap->mark_embedder_roots)
        heap->mark_embedder_roots(store);
    trace_gray(heap);
    if (heap->has_lost_gray)
        wasm_stop(store, WASM_TRAP_NO_MEMORY);
    finalize(heap, false);
    sweep(heap);
    work += heap->used;
    heap->next_collection =
        heap->used + (work > LEAST_BETWEEN_COLLECTIONS ? work : LEAST_BETWEEN_COLLECTIONS);
    release_surplus(heap);
}

static bool add_chunk(wasm_heap *heap)
{
    enum { BLOCKS = CHUNK_SIZE / BLOCK_SIZE };
    /* Sweeping must find room for every block among the free ones. */
    if (!WASM_RESERVE(heap->chunks, 1) || !WASM_RESERVE(heap->free_blocks, (heap->chunks.count + 1) * BLOCKS))
        return false;
    char *start =
        mmap(NULL, CHUNK_SIZE + BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    char *chunk = (char *)block_of(start + BLOCK_SIZE);
    munmap(start, (size_t)(chunk - start));
    if (chunk < start + BLOCK_SIZE)
        munmap(chunk + CHUNK_SIZE, (size_t)(start + BLOCK_SIZE - chunk));
    uint32_t place = heap->chunks.count++;
    for (; place && (uintptr_t)heap->chunks.items[place - 1] > (uintptr_t)chunk; place--)
        heap->chunks.items[place] = heap->chunks.items[place - 1];
    heap->chunks.items[place] = chunk;
    for (size_t i = BLOCKS; i--;)
        heap->free_blocks.items[heap->free_blocks.count++] = (wasm_block *)(chunk + i * BLOCK_SIZE);
    return true;
}

static bool add_block(wasm_heap *heap, uint32_t size_class, uint32_t size)
{
    if (!heap->free_blocks.count && !add_chunk(heap))
        return false;
    wasm_block *block = heap->with_room[size_class] = heap->free_blocks.items[--heap->free_blocks.count];
    *block = (wasm_block){NULL, size, (BLOCK_SIZE - sizeof *block) / size, size_class,
                          .reciprocal = UINT32_MAX / size + 1};
    return true;
}

/* The first cell from `cell` on whose bit is `wanted`, or else the count of cells. */
static uint32_t find_cell(const wasm_block *block, uint32_t cell, bool wanted)
{
    for (; cell < block->cell_count; cell = (cell | 63) + 1) {
        uint64_t bits = (wanted ? block->allocated[cell / 64] : ~block->allocated[cell / 64]) >> cell % 64;
        if (bits) {
            cell += (uint32_t)__builtin_ctzll(bits);
            break;
        }
    }
    return cell < block->cell_count ? cell : block->cell_count;
}

/* Gives the class its next run of free cells. */
static bool refill(wasm_heap *heap, uint32_t size_class, uint32_t size)
{
    enum { LONGEST_RUN = 8192 }; /* in bytes, so that it is still in the cache when it is filled */
    uint32_t longest = heap->is_stressed ? 2 : LONGEST_RUN / size;
    for (;;) {
        if (!heap->with_room[size_class] && !add_block(heap, size_class, size))
            return false;
        wasm_block *block = heap->with_room[size_class];
        uint32_t first = find_cell(block, block->cursor, false), end = find_cell(block, first, true);
        if (first == end) {
            heap->with_room[size_class] = block->next;
            continue;
        }
        block->cursor = end = end - first > longest ? first + longest : end;
        for (uint32_t cell = first; cell < end; cell = (cell | 63) + 1)
            block->allocated[cell / 64] |= (end - cell < 64 ? (UINT64_C(1) << (end - cell)) - 1 : UINT64_MAX)
                                           << cell % 64;
        size_t bytes = (size_t)(end - first) * size;
        char *cells = memset(block->cells + (size_t)first * size, 0, bytes);
        heap->runs[size_class] = (wasm_run){cells, cells + bytes};
        heap->used += bytes;
        return true;
    }
}

static void *allocate_cell(wasm_heap *heap, size_t size, bool may_refill)
{
    uint32_t size_class = wasm_size_class(&size);
    wasm_run *run = &heap->runs[size_class];
    if (run->next == run->end && !(may_refill && refill(heap, size_class, (uint32_t)size)))
        return NULL;
    run->next += size;
    return run->next - size;
}

static void *allocate_large(wasm_heap *heap, size_t size)
{
    wasm_large_object *large = WASM_RESERVE(heap->large_objects, 1) ? calloc(1, sizeof *large + size) : NULL;
    if (!large)
        return NULL;
    heap->used += large->size = size;
    heap->large_objects.items[heap->large_objects.count++] = large;
    return large->object;
}

/* NULL if the heap would pass `limit`. */
static void *allocate_within(wasm_heap *heap, size_t size, uint64_t limit)
{
    if (heap->used + size > limit)
        return NULL;
    return size > WASM_LARGEST_CELL ? allocate_large(heap, size) : allocate_cell(heap, size, true);
}

void *wasm_allocate(wasm_store *store, uint64_t size)
{
    wasm_heap *heap = &store->heap;
    void *object = size <= WASM_LARGEST_CELL ? allocate_cell(heap, (size_t)size, false) : NULL;
    if (object)
        return object;
    if (size > LARGEST_OBJECT)
        wasm_stop_because(store, WASM_TRAP_NO_MEMORY, "an array must be smaller than 2 GiB");
    uint64_t limit = store->limits.max_memory,
             due = heap->next_collection ? heap->next_collection : LEAST_BETWEEN_COLLECTIONS;
    object = allocate_within(heap, (size_t)size, heap->is_stressed ? 0 : due < limit ? due : limit);
    if (object)
        return object;
    collect(store);
    object = allocate_within(heap, (size_t)size, limit);
    if (!object)
        wasm_stop(store, WASM_TRAP_NO_MEMORY);
    return object;
}

wasm_host_object *wasm_new_host_object(wasm_store *store, void *data, void (*finalizer)(void *data))
{
    wasm_host_object *object = wasm_allocate(store, sizeof *object);
    *object = (wasm_host_object){WASM_ABSTRACT(ANY), data, finalizer, store->heap.host_objects};
    if (finalizer)
        store->heap.host_objects = object;
    return object;
}

void wasm_heap_free(wasm_heap *heap)
{
    finalize(heap, true);
    for (uint32_t i = 0; i < heap->chunks.count; i++)
        munmap(heap->chunks.items[i], CHUNK_SIZE);
    for (uint32_t i = 0; i < heap->large_objects.count; i++)
        free(heap->large_objects.items[i]);
    free(heap->chunks.items);
    free(heap->free_blocks.items);
    free(heap->large_objects.items);
    free(heap->gray.items);
}
