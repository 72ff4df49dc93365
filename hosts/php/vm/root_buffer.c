/* Finds the cycle collector's globals. PHP does not export them, so they are known by their figures, and by
 * the flag that gc_protect() sets. */
#include "hosts/php/vm/root_buffer.h"

#include <link.h>

PER_THREAD root_buffer *roots;
static root_buffer unknown = {.is_enabled = true, .is_closed = true, .end = FIRST_FOLDED_INDEX};

static bool follows_protection(const volatile root_buffer *candidate)
{
    bool was_closed = gc_protect(true), follows = *(const volatile uint8_t *)&candidate->is_closed == 1;
    gc_protect(false);
    follows &= *(const volatile uint8_t *)&candidate->is_closed == 0;
    gc_protect(was_closed);
    return follows;
}

/* From the end, which they are near. */
static root_buffer *search(uintptr_t start, size_t size)
{
    zend_gc_status status;
    zend_gc_get_status(&status);
    for (uintptr_t address = (start + size - sizeof(root_buffer)) & -sizeof(void *); address >= start;
         address -= sizeof(void *)) {
        root_buffer *candidate = (root_buffer *)address;
        if (candidate->threshold == status.threshold && candidate->count == status.num_roots &&
            candidate->runs == status.runs && candidate->collected == status.collected &&
            candidate->capacity >= candidate->end && follows_protection(candidate))
            return candidate;
    }
    return NULL;
}

#ifdef ZTS
/* A thread's globals lie in one block, the collector's before the compiler's. */
static root_buffer *search_globals(void)
{
    return search((uintptr_t)TSRMLS_CACHE, compiler_globals_offset);
}
#else
static int search_segment(struct dl_phdr_info *module, size_t size, void *found)
{
    (void)size;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)&gc_collect_cycles - start < segment->p_memsz) {
            *(root_buffer **)found = search(start, segment->p_memsz);
            return 1;
        }
    }
    return 0;
}

static root_buffer *search_globals(void)
{
    root_buffer *found = NULL;
    dl_iterate_phdr(search_segment, (void *)&found);
    return found;
}
#endif

void root_buffer_find(void)
{
    if (!roots)
        roots = search_globals();
    if (!roots)
        roots = &unknown;
}

bool root_buffer_is_found(void)
{
    return roots != &unknown;
}

bool root_buffer_is_full(void)
{
    if (!gc_enabled())
        return false;
    zend_gc_status status;
    zend_gc_get_status(&status);
    return status.num_roots + 1 >= status.threshold;
}
