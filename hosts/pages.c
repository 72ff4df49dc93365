/* A huge page can also take several times as long as its small pages: when the kernel has to compact memory
 * for it, or when a hypervisor has taken the free ones back and returns them 4 KB at a time. The quick ones
 * are handed out first. So each request is preceded by timing one, and a slow one begins a pause. */
#include "hosts/pages.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum { SLOW_FAULT_NS = 1000000, PAUSE_BYTES = 512 << 20 };

static atomic_size_t bytes_to_pass; /* of requests, before the pause ends */

char *map_aligned(size_t size, size_t offset, size_t alignment, int protection, int flags)
{
    size_t slack = alignment - small_page_size();
    if (size > SIZE_MAX - slack)
        return MAP_FAILED;
    char *mapped = mmap(NULL, size + slack, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (mapped == MAP_FAILED)
        return MAP_FAILED;
    size_t before = -((uintptr_t)mapped + offset) % alignment;
    if (before)
        munmap(mapped, before);
    if (before < slack)
        munmap(mapped + before + size, slack - before);
    return mapped + before;
}

/* Nothing else reads this clock, so tests can set its pace. */
static int64_t nanoseconds(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static bool comes_quickly(void)
{
    char *page = map_aligned(HUGE_PAGE, 0, HUGE_PAGE, PROT_READ | PROT_WRITE, 0);
    if (page == MAP_FAILED)
        return false;
    madvise(page, HUGE_PAGE, MADV_HUGEPAGE);
    int64_t start = nanoseconds();
    *(volatile char *)page = 1;
    bool is_quick = nanoseconds() - start < SLOW_FAULT_NS;
    munmap(page, HUGE_PAGE);
    return is_quick;
}

/* Threads that race only move the end of a pause. */
void ask_for_huge_pages(void *bytes, size_t size)
{
    size_t left = bytes_to_pass, before = (uintptr_t)bytes % small_page_size();
    if (left > 0)
        bytes_to_pass = left > size ? left - size : 0;
    else if (comes_quickly())
        madvise((char *)bytes - before, before + size, MADV_HUGEPAGE);
    else
        bytes_to_pass = PAUSE_BYTES;
}
