/* Filling and emptying an OS thread's cache of blocks. */
#include "hosts/lua/runtime/block_cache.h"
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each further thread's cache is a quarter of the size of the one before. */
enum { FIRST_CACHE_BYTES = 4 << 20, LAST_CACHE_BYTES = 256 << 10 };
/* A large heap's cache. More would keep its blocks from malloc for so long that their order became random. */
enum { HEAPS_HELD = 2 };
/* The share of that by which blocks that nobody asks for may raise the peak of memory. */
enum { IDLE_SHARE = 16 };
/* A run is a share of what has been missed, so that a small heap stays small. */
enum { LARGEST_BLOCK_IN_RUN = 256, LONGEST_RUN_BYTES = 16 << 10, RUN_SHARE = 16 };
/* A state that takes less gains nothing from runs, and would leave most of each unused. */
enum { BYTES_BEFORE_RUNS = 256 << 10 };

static block_cache no_cache;
FAST_THREAD_LOCAL block_cache *thread_cache = &no_cache;

static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;
static atomic_uint open_count;

static void empty_block_cache(void)
{
    block_cache *cache = thread_cache;
    if (cache == &no_cache)
        return;
    cache->missed = 0;
    for (size_t bytes = 0; cache->room < cache->size; bytes++) {
        for (cached_block *block; (block = cache->lists[bytes]); free(block)) {
            cache->lists[bytes] = block->next;
            cache->room += bytes;
        }
    }
}

void fit_block_cache(size_t heap_bytes)
{
    block_cache *cache = thread_cache;
    size_t size = heap_bytes > cache->least_size / HEAPS_HELD ? heap_bytes * HEAPS_HELD : cache->least_size;
    if (cache == &no_cache)
        return;
    if (cache->size - cache->room > size)
        empty_block_cache();
    cache->room += size - cache->size;
    cache->size = size;
}

void restart_block_cache(void)
{
    empty_block_cache();
    fit_block_cache(0);
    if (thread_cache != &no_cache)
        thread_cache->before_runs = BYTES_BEFORE_RUNS;
}

static void close_cache(void *cache)
{
    empty_block_cache();
    thread_cache = &no_cache;
    open_count--;
    free(cache);
}

static void make_exit_key(void)
{
    has_exit_key = pthread_key_create(&exit_key, close_cache) == 0;
}

static bool open_cache(void)
{
    pthread_once(&exit_key_once, make_exit_key);
    block_cache *cache = has_exit_key ? calloc(1, sizeof *cache) : NULL;
    if (!cache || pthread_setspecific(exit_key, cache) != 0) {
        free(cache);
        return false;
    }
    cache->size = FIRST_CACHE_BYTES;
    for (unsigned others = open_count++; others > 0 && cache->size > LAST_CACHE_BYTES; others--)
        cache->size /= 4;
    cache->room = cache->least_size = cache->size;
    cache->before_runs = BYTES_BEFORE_RUNS;
    thread_cache = cache;
    return true;
}

/* Blocks that malloc gives one after another mostly lie side by side. Taking a run of one size keeps the
 * objects apart from their arrays, so the collector walks its lists through memory in order. */
static void take_run(block_cache *cache, size_t bytes)
{
    size_t wanted =
        cache->missed / RUN_SHARE < LONGEST_RUN_BYTES ? cache->missed / RUN_SHARE : LONGEST_RUN_BYTES;
    if (cache->before_runs) {
        cache->before_runs -= bytes < cache->before_runs ? bytes : cache->before_runs;
        return;
    }
    cached_block **link = &cache->lists[bytes];
    for (; wanted >= bytes && cache->room >= bytes && (*link = malloc(bytes)); wanted -= bytes) {
        link = &(*link)->next;
        cache->room -= bytes;
        cache->missed += bytes;
    }
    *link = NULL;
}

/* Lua fills its large arrays and strings at once, which takes a page fault for every 256 elements. The advice
 * covers whole pages, since realloc cannot move a mapping that it has split. */
static void ask_for_huge_pages(void *block)
{
    size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}

static bool holds_too_much(const block_cache *cache)
{
    size_t held = cache->size - cache->room, idle = cache->size / IDLE_SHARE;
    idle = idle > cache->least_size ? idle : cache->least_size;
    return cache->missed > cache->least_size / 2 + (held < idle ? held : idle);
}

void *reallocate_past_cache(void *block, size_t old_bytes, size_t bytes)
{
    if (thread_cache != &no_cache || open_cache()) {
        thread_cache->missed += bytes > old_bytes ? bytes - old_bytes : 0;
        if (holds_too_much(thread_cache))
            empty_block_cache();
    }
    void *resized = block ? realloc(block, bytes) : malloc(bytes);
    if (!resized) {
        empty_block_cache();
        return realloc(block, bytes);
    }
    if (bytes >= LEAST_HUGE_BLOCK)
        ask_for_huge_pages(resized);
    if (!block && bytes <= LARGEST_BLOCK_IN_RUN && bytes % sizeof(void *) == 0 && thread_cache != &no_cache)
        take_run(thread_cache, bytes);
    return resized;
}

void *free_past_cache(void *block, size_t bytes)
{
    block_cache *cache = thread_cache;
    if (bytes > CACHED_BLOCK_LIMIT && cache->missed)
        cache->missed -= bytes < cache->missed ? bytes : cache->missed;
    free(block);
    return NULL;
}

void *resize_cached(void *block, size_t old_bytes, size_t new_bytes)
{
    if (old_bytes == 0 || old_bytes > CACHED_BLOCK_LIMIT || new_bytes > CACHED_BLOCK_LIMIT)
        return reallocate_past_cache(block, old_bytes, new_bytes);
    void *moved = take_cached(thread_cache, new_bytes);
    if (!moved)
        return realloc(block, new_bytes);
    /* A memcpy of a size that is known to be small would become a string instruction, which starts slowly. */
    size_t kept = old_bytes < new_bytes ? old_bytes : new_bytes;
    __asm__("" : "+r"(kept));
    memcpy(moved, block, kept);
    give_cached(thread_cache, block, old_bytes);
    return moved;
}
