/* One counter for each hash of a function. Those that have not reached FREQUENT start again now and then, so
 * a function needs a share of the samples, and not just a long run. */
#include "hosts/php/attach/sketch.h"

#include "hosts/php/vm/opline_table.h"

#include <stdatomic.h>

#define COUNTER_BITS 13
#define ADDITIONS_PER_AGE 2048

static atomic_uchar counters[1 << COUNTER_BITS];
static PER_THREAD uint32_t additions;

static atomic_uchar *counter_of(const zend_op *opcodes)
{
    return &counters[opline_hash(opcodes, NULL) >> (32 - COUNTER_BITS)];
}

/* Pages of counters that are all 0 stay shared with a server's master. */
static void clear_below(atomic_uchar *counter, uint32_t limit)
{
    uint32_t count = atomic_load_explicit(counter, memory_order_relaxed);
    if (count > 0 && count < limit)
        atomic_store_explicit(counter, 0, memory_order_relaxed);
}

bool sketch_add(const zend_op *opcodes, uint32_t samples)
{
    uint32_t before = atomic_load_explicit(counter_of(opcodes), memory_order_relaxed);
    if (++additions % ADDITIONS_PER_AGE == 0)
        for (size_t i = 0; i < 1 << COUNTER_BITS; i++)
            clear_below(&counters[i], FREQUENT);
    if (before < FREQUENT)
        atomic_store_explicit(counter_of(opcodes), MIN(before + samples, FREQUENT), memory_order_relaxed);
    return before == FREQUENT;
}

void sketch_forget(const zend_op *opcodes)
{
    clear_below(counter_of(opcodes), FREQUENT + 1);
}
