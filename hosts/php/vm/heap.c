/* Finds the heap, and lists its bins. */
#include "hosts/php/vm/heap.h"

PER_THREAD heap_layout *heap;
heap_bin heap_bins[ZEND_MM_MAX_SMALL_SIZE / 8];

__attribute__((constructor)) static void list_bins(void)
{
    for (uint32_t i = 0; i < sizeof heap_bins / sizeof *heap_bins; i++)
        heap_bins[i] = heap_work_out_bin(8 * i + 1);
}

/* A build may leave the shadows out. */
static bool has_expected_lists(const heap_layout *found)
{
    heap_bin bin = heap_bin_of(sizeof(zend_array));
    void **block = emalloc(sizeof(zend_array));
    efree(block);
    if (found->free_lists[bin.number] != block)
        return false;
#if HEAP_HAS_SHADOWS
    return *heap_shadow_of(block, bin) == heap_scramble(found, *block);
#else
    return true;
#endif
}

void heap_find(void)
{
    static heap_layout unknown = {.is_custom = true};
    heap_layout *found = (heap_layout *)zend_mm_get_heap();
    heap = found->is_custom || has_expected_lists(found) ? found : &unknown;
}
