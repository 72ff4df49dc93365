/* The quick paths of PHP's allocator, for small blocks. They leave the heap just as emalloc() and efree()
 * would, and call those for anything else: a custom allocator, or a build whose lists are not as expected. */
#ifndef GRAFT_PHP_VM_HEAP_H
#define GRAFT_PHP_VM_HEAP_H

#include "hosts/php/vm/host.h"

/* A free block ends in a scrambled copy of its link, and so holds at least two words. */
#define HEAP_HAS_SHADOWS (PHP_VERSION_ID >= 80400)

/* How a zend_mm_heap begins. */
typedef struct heap_layout {
    int is_custom;
    void *storage;
    size_t used, peak;
#if HEAP_HAS_SHADOWS
    uintptr_t shadow_key;
#endif
    void *free_lists[]; /* by bin */
} heap_layout;

extern PER_THREAD heap_layout *heap;

typedef struct heap_bin {
    uint16_t number, room;
} heap_bin;

/* By size, in steps of 8 bytes. */
extern heap_bin heap_bins[ZEND_MM_MAX_SMALL_SIZE / 8];

/* As each request starts. */
void heap_find(void);

/* Sizes go up in steps of 8 bytes as far as 64, and from there in four steps to each doubling. */
static zend_always_inline heap_bin heap_work_out_bin(uint32_t size)
{
    uint32_t last = size - 1, shift = 29 - (uint32_t)__builtin_clz(last | 32);
    return (heap_bin){(uint16_t)((last >> shift) + 4 * (shift - 3)),
                      (uint16_t)(((last >> shift) + 1) << shift)};
}

static zend_always_inline heap_bin heap_bin_of(size_t size)
{
    return __builtin_constant_p(size) ? heap_work_out_bin((uint32_t)size) : heap_bins[(size - 1) / 8];
}

static zend_always_inline bool heap_has_list_for(size_t size)
{
    return (!HEAP_HAS_SHADOWS || size > sizeof(void *)) && size <= ZEND_MM_MAX_SMALL_SIZE && !heap->is_custom;
}

#if HEAP_HAS_SHADOWS
static zend_always_inline uintptr_t *heap_shadow_of(void *block, heap_bin bin)
{
    return (uintptr_t *)((char *)block + bin.room) - 1;
}

static zend_always_inline uintptr_t heap_scramble(const heap_layout *own, const void *link)
{
    uintptr_t bits = (uintptr_t)link;
    return own->shadow_key ^
           (uintptr_t)(sizeof bits == 8 ? __builtin_bswap64(bits) : __builtin_bswap32(bits));
}
#endif

/* NULL if the list is empty or damaged, which PHP then deals with. */
static zend_always_inline void *heap_pop(heap_layout *own, heap_bin bin)
{
    void **block = own->free_lists[bin.number];
    if (UNEXPECTED(!block))
        return NULL;
#if HEAP_HAS_SHADOWS
    if (UNEXPECTED(*heap_shadow_of(block, bin) != heap_scramble(own, *block)))
        return NULL;
#endif
    own->free_lists[bin.number] = *block;
    return block;
}

static zend_always_inline void heap_push(heap_layout *own, heap_bin bin, void *block)
{
    *(void **)block = own->free_lists[bin.number];
#if HEAP_HAS_SHADOWS
    *heap_shadow_of(block, bin) = heap_scramble(own, *(void **)block);
#endif
    own->free_lists[bin.number] = block;
}

/* The size is not 0. */
static zend_always_inline void *heap_allocate(size_t size)
{
    if (UNEXPECTED(!heap_has_list_for(size)))
        return emalloc(size);
    heap_bin bin = heap_bin_of(size);
    heap_layout *own = heap;
    void *block = heap_pop(own, bin);
    if (UNEXPECTED(!block))
        return emalloc(size);
    own->used += bin.room;
    if (own->used > own->peak)
        own->peak = own->used;
    return block;
}

/* The size is the one that the block was allocated with, or has grown to. */
static zend_always_inline void heap_free(void *block, size_t size)
{
    if (UNEXPECTED(!heap_has_list_for(size))) {
        efree(block);
        return;
    }
    heap_bin bin = heap_bin_of(size);
    heap_layout *own = heap;
    heap_push(own, bin, block);
    own->used -= bin.room;
}

/* Whether a block that holds `size` bytes is sure to have room for `larger`. Large ones are whole pages. */
static zend_always_inline bool heap_has_room(size_t size, size_t larger)
{
    size_t room = size <= ZEND_MM_MAX_SMALL_SIZE ? heap_bin_of(size).room
                                                 : ZEND_MM_ALIGNED_SIZE_EX(size, ZEND_MM_PAGE_SIZE);
    return larger <= room && !heap->is_custom;
}

#endif
