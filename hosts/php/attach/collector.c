/* Follows each run of the cycle collector, which is where programs free most at once. */
#include "hosts/php/attach/overrides.h"
#include "hosts/php/vm/free_lists.h"

static int (*next_collector)(void);

static int collect(void)
{
    size_t before = zend_memory_usage(false);
    int count = next_collector();
    size_t after = zend_memory_usage(false);
    if (host_is_active && after < before)
        free_lists_sort(before - after);
    return count;
}

void override_collector(bool on)
{
    if (on && !next_collector) {
        next_collector = gc_collect_cycles;
        gc_collect_cycles = collect;
    } else if (!on && gc_collect_cycles == collect) {
        gc_collect_cycles = next_collector;
        next_collector = NULL;
    }
}
