/* Inline caches of lookups: where compiled code keeps the answers that vary with an object's class or with
 * the request. They are emptied when the request ends. */
#ifndef GRAFT_PHP_RUNTIME_LOOKUP_CACHE_H
#define GRAFT_PHP_RUNTIME_LOOKUP_CACHE_H

#include "hosts/php/vm/members.h"

#define FIRST_CACHE_BITS 2
#define CACHE_MULTIPLIER 0x9e3779b1u

typedef struct cache_entry {
    const zend_class_entry *type;
    uintptr_t answer;
} cache_entry;

/* A cache grows when its classes keep evicting each other. */
typedef struct lookup_cache {
    cache_entry *entries; /* by the class's address times CACHE_MULTIPLIER, shifted */
    uint32_t shift, evictions;
    cache_entry first_entries[1 << FIRST_CACHE_BITS]; /* without a class, the answer is in the first */
    struct lookup_cache *next, *next_filled;
    bool is_persistent, is_filled;
    query asked;
} lookup_cache;

/* Finds the query's cache in the list, or adds it. NULL when out of memory. */
lookup_cache *lookup_cache_for(lookup_cache **list, const query *asked, bool is_persistent);
void lookup_caches_free(lookup_cache *list);
void lookup_caches_end_request(void);

/* For compiled code: these return the answer, or 0. `running` is the function that the opline runs in. */
uintptr_t lookup_cache_fill(lookup_cache *cache, zend_class_entry *type);
uintptr_t lookup_cache_fill_unqualified(lookup_cache *cache, zend_op_array *running);

#endif
