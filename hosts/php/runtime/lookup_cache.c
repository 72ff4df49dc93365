/* Filling, growing and emptying inline caches. */
#include "hosts/php/runtime/lookup_cache.h"

#include "hosts/php/vm/names.h"

#define MAX_CACHE_BITS 12

static lookup_cache *filled_caches; /* of the persistent ones */

static bool is_same_query(const query *one, const query *other)
{
    return one->opline == other->opline && one->what == other->what && one->subject == other->subject &&
           one->scope == other->scope;
}

lookup_cache *lookup_cache_for(lookup_cache **list, const query *asked, bool is_persistent)
{
    lookup_cache *cache = *list;
    while (cache && !is_same_query(&cache->asked, asked))
        cache = cache->next;
    if (!cache && (cache = malloc(sizeof *cache))) {
        *cache = (lookup_cache){.entries = cache->first_entries,
                                .shift = 32 - FIRST_CACHE_BITS,
                                .next = *list,
                                .is_persistent = is_persistent,
                                .asked = *asked};
        *list = cache;
    }
    return cache;
}

static uint32_t way_count(const lookup_cache *cache)
{
    return 1u << (32 - cache->shift);
}

static uint32_t way_of(const lookup_cache *cache, const zend_class_entry *type)
{
    return (uint32_t)(uintptr_t)type * CACHE_MULTIPLIER >> cache->shift;
}

static void free_entries(lookup_cache *cache)
{
    if (cache->entries != cache->first_entries)
        free(cache->entries);
}

/* The answers so far are dropped, and asked for again. */
static void grow(lookup_cache *cache)
{
    cache_entry *larger = calloc((size_t)way_count(cache) * 4, sizeof *larger);
    cache->evictions = 0;
    if (!larger)
        return;
    free_entries(cache);
    cache->entries = larger;
    cache->shift -= 2;
}

/* An evicted class moves next door, where compiled code does not look. */
uintptr_t lookup_cache_fill(lookup_cache *cache, zend_class_entry *type)
{
    const cache_entry *neighbour = &cache->entries[way_of(cache, type) ^ 1];
    bool is_next_door = type && neighbour->type == type;
    uintptr_t answer = is_next_door ? neighbour->answer : request_answer(&cache->asked, type);
    /* Nothing is an instance of a class that is not loaded, for as long as it is not. */
    if (!answer)
        return cache->asked.what == ASK_INSTANCE ? IS_NO_INSTANCE : 0;
    if (way_count(cache) < 1 << MAX_CACHE_BITS && cache->entries[way_of(cache, type)].type &&
        ++cache->evictions > 2 * way_count(cache))
        grow(cache);
    else if (is_next_door)
        return answer;

    uint32_t way = way_of(cache, type);
    if (cache->entries[way].type)
        cache->entries[way ^ 1] = cache->entries[way];
    cache->entries[way] = (cache_entry){type, answer};
    if (cache->is_persistent && !cache->is_filled) {
        cache->is_filled = true;
        cache->next_filled = filled_caches;
        filled_caches = cache;
    }
    return answer;
}

uintptr_t lookup_cache_fill_unqualified(lookup_cache *cache, zend_op_array *running)
{
    uintptr_t answer = lookup_cache_fill(cache, NULL);
    if (answer)
        name_keep_in_vm(&cache->asked, running, answer);
    return answer;
}

void lookup_caches_end_request(void)
{
    for (; filled_caches; filled_caches = filled_caches->next_filled) {
        filled_caches->is_filled = false;
        memset(filled_caches->entries, 0, way_count(filled_caches) * sizeof(cache_entry));
    }
}

void lookup_caches_free(lookup_cache *list)
{
    if (list && list->is_persistent)
        lookup_caches_end_request();
    for (lookup_cache *next; list; list = next) {
        next = list->next;
        free_entries(list);
        free(list);
    }
}
