/* The quick paths of the cycle collector's buffer of possible roots. They leave it just as
 * gc_possible_root() and gc_remove_from_buffer() would. */
#ifndef GRAFT_PHP_VM_ROOT_BUFFER_H
#define GRAFT_PHP_VM_ROOT_BUFFER_H

#include "hosts/php/vm/host.h"

/* A root's header has its index and this colour. From this index on, the header has only part of it. */
#define ROOT_COLOUR 0x300000u
#define FIRST_FOLDED_INDEX (512u << 10)

/* How the collector's globals begin. A free entry has the offset of the next, with the low bit set. */
typedef struct root_buffer {
    uintptr_t *entries;
    bool is_enabled, is_running, is_closed, has_overflowed;
    uint32_t first_free; /* or 0 */
    uint32_t end, threshold, capacity, count;
    uint32_t runs, collected;
} root_buffer;

/* In a build whose globals are not as expected, one on which no quick path applies. */
extern PER_THREAD root_buffer *roots;

/* Before a thread uses it. */
void root_buffer_find(void);
bool root_buffer_is_found(void);
/* Whether one more root may start the collector. */
bool root_buffer_is_full(void);

/* Returns false, having done nothing, where that is for gc_possible_root(). */
static zend_always_inline bool root_buffer_add(zend_refcounted *counted)
{
    root_buffer *own = roots;
    uint32_t index = own->first_free;
    if (UNEXPECTED(own->is_closed || own->end >= FIRST_FOLDED_INDEX))
        return false;
    if (index)
        own->first_free = (uint32_t)own->entries[index] / sizeof *own->entries;
    else if (EXPECTED(own->end < (own->is_enabled ? own->threshold : own->capacity)))
        index = own->end++;
    else
        return false;
    own->entries[index] = (uintptr_t)counted;
    own->count++;
    GC_TYPE_INFO(counted) |= (index | ROOT_COLOUR) << GC_INFO_SHIFT;
    return true;
}

/* If it is there. */
static zend_always_inline void root_buffer_remove(zend_refcounted *counted)
{
    if (!GC_INFO(counted))
        return;
    root_buffer *own = roots;
    if (UNEXPECTED(own->end >= FIRST_FOLDED_INDEX)) {
        gc_remove_from_buffer(counted);
        return;
    }
    uint32_t index = GC_INFO(counted) & ~ROOT_COLOUR;
    GC_TYPE_INFO(counted) &= ~GC_INFO_MASK;
    own->entries[index] = own->first_free * sizeof *own->entries | 1;
    own->first_free = index;
    own->count--;
}

#endif
