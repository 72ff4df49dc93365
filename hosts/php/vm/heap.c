/* Finds the heap, and lists its bins. */
#include "hosts/php/vm/heap.h"

PER_THREAD heap_layout *heap;
heap_bin heap_bins[ZEND_MM_MAX_SMALL_SIZE / 8];

__attribute__((constructor)) static void list_bins(void)
{
    for (uint32_t i = 0; i < sizeof heap_bins / sizeof *heap_bins; i++)
        heap_bins[i] = heap_work_out_bin(8 * i + 1);
}

void heap_find(void)
{
    heap = (heap_layout *)zend_mm_get_heap();
}
