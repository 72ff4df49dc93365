/* Filling and emptying an OS thread's cache of blocks. */
#include "hosts/lua/runtime/block_cache.h"
#include "hosts/lua/runtime/huge_pages.h"
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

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

/* A huge page is resident as a whole, so only the first thread's heap gets any, and only as it grows by
 * blocks that are sure to be filled. */
enum { LARGEST_FILLED_BLOCK = 16 << 10, BYTES_BEFORE_ROOM = 2 << 20, BYTES_PER_ROOM = HUGE_ROOM / 2 };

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
            cache->before_room += (ptrdiff_t)bytes;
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
    cache->before_room = cache->size == FIRST_CACHE_BYTES ? BYTES_BEFORE_ROOM : PTRDIFF_MAX / 2;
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
        cache->before_room -= (ptrdiff_t)bytes;
    }
    *link = NULL;
}

static bool holds_too_much(const block_cache *cache)
{
    size_t held = cache->size - cache->room, idle = cache->size / IDLE_SHARE;
    idle = idle > cache->least_size ? idle : cache->least_size;
    return cache->missed > cache->least_size / 2 + (held < idle ? held : idle);
}

static ptrdiff_t filled_bytes(size_t bytes)
{
    return bytes <= LARGEST_FILLED_BLOCK ? (ptrdiff_t)bytes : 0;
}

static void note_miss(block_cache *cache, size_t old_bytes, size_t bytes)
{
    cache->missed += bytes > old_bytes ? bytes - old_bytes : 0;
    if (holds_too_much(cache))
        empty_block_cache();
    cache->before_room -= filled_bytes(bytes) - filled_bytes(old_bytes);
    if (cache->before_room < 0) {
        cache->before_room = BYTES_PER_ROOM;
        make_huge_room();
    }
}

void *reallocate_past_cache(void *block, size_t old_bytes, size_t bytes)
{
    if (thread_cache != &no_cache || open_cache())
        note_miss(thread_cache, old_bytes, bytes);
    void *resized = block ? realloc(block, bytes) : malloc(bytes);
    if (!resized) {
        empty_block_cache();
        return realloc(block, bytes);
    }
    if (bytes >= LEAST_HUGE_BLOCK)
        make_block_huge(resized);
    if (!block && bytes <= LARGEST_BLOCK_IN_RUN && bytes % sizeof(void *) == 0 && thread_cache != &no_cache)
        take_run(thread_cache, bytes);
    return resized;
}

void *free_past_cache(void *block, size_t bytes)
{
    block_cache *cache = thread_cache;
    if (bytes > CACHED_BLOCK_LIMIT && cache->missed)
        cache->missed -= bytes < cache->missed ? bytes : cache->missed;
    if (cache != &no_cache)
        cache->before_room += filled_bytes(bytes);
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
