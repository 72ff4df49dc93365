/* The allocator hands blocks out again in the order in which they were freed. After a few rounds of freeing
 * large structures that order is random, and each new object, and each later visit to it, misses the cache.
 */
#include "hosts/php/vm/free_lists.h"

#include "hosts/php/vm/heap.h"

enum {
    LEAST_FREED = 256 << 10, /* less stays in the cache */
    FREED_PER_BLOCK = 32,    /* under the usual size, to take in what was freed before */
    MOST_BLOCKS = 1 << 19,
    BIN_BITS = 5,
    LINE_BITS = 6, /* order within a cache line does not matter */
    DIGIT_BITS = 10,
    PREFETCH_DISTANCE = 16
};

#define LIST_BIN(number, room, ...) {number, room},
static const heap_bin bins[] = {ZEND_MM_BINS_INFO(LIST_BIN, , )};

/* A block's address, above the number of its bin. */
typedef uint64_t entry;

static void *block_of(entry listed)
{
    return (void *)(uintptr_t)(listed >> BIN_BITS);
}

/* The lists are walked side by side, so that their cache misses overlap. */
static size_t take_blocks(entry *taken, size_t most)
{
    heap_bin open[sizeof bins / sizeof *bins];
    size_t count = 0;
    memcpy(open, bins, sizeof open);
    for (uint32_t open_count = sizeof bins / sizeof *bins; open_count && count + open_count <= most;) {
        for (uint32_t i = open_count; i-- > 0;) {
            void *block = heap_pop(heap, open[i]);
            if (!block) {
                open[i] = open[--open_count];
                continue;
            }
            __builtin_prefetch(heap->free_lists[open[i].number]);
            taken[count++] = (entry)(uintptr_t)block << BIN_BITS | open[i].number;
        }
    }
    return count;
}

/* A radix sort, which returns whichever array it ends in. */
static entry *sort(entry *from, entry *to, size_t count)
{
    entry lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, from[i]);
        highest = MAX(highest, from[i]);
    }
    for (uint32_t shift = BIN_BITS + LINE_BITS; count && shift < 64 && (highest - lowest) >> shift;
         shift += DIGIT_BITS) {
        uint32_t starts[(1 << DIGIT_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++)
            starts[((from[i] - lowest) >> shift) % (1 << DIGIT_BITS) + 1]++;
        for (uint32_t digit = 1; digit < 1 << DIGIT_BITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[((from[i] - lowest) >> shift) % (1 << DIGIT_BITS)]++] = from[i];
        entry *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

void free_lists_sort(size_t freed)
{
    size_t most = MIN(freed / FREED_PER_BLOCK, MOST_BLOCKS);
    entry *room = freed < LEAST_FREED || heap->is_custom ? NULL : malloc(2 * most * sizeof *room);
    if (!room)
        return;
    size_t count = take_blocks(room, most);
    const entry *sorted = sort(room, room + count, count);
    for (size_t i = count; i-- > 0;) {
        if (i >= PREFETCH_DISTANCE)
            __builtin_prefetch(block_of(sorted[i - PREFETCH_DISTANCE]), 1);
        heap_push(heap, bins[sorted[i] % (1 << BIN_BITS)], block_of(sorted[i]));
    }
    free(room);
}
