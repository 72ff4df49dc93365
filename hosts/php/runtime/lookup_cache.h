/* Inline caches of lookups: where compiled code finds the answers that vary with the request or with an
 * object's class. The answers are each worker's own, even for code that a pool shares. */
#ifndef GRAFT_PHP_RUNTIME_LOOKUP_CACHE_H
#define GRAFT_PHP_RUNTIME_LOOKUP_CACHE_H

#include "hosts/php/vm/members.h"

/* A query, for all the oplines that ask the same. */
typedef struct lookup {
    query asked;
    uintptr_t key; /* no other lookup has it, even once this one is freed */
    /* A cell holds what a name stands for in this request, or 0. A persistent lookup's is in the local area.
     */
    size_t local_cell;
    uintptr_t own_cell;
    struct lookup *next;
    bool is_persistent;
} lookup;

/* Finds the query's lookup in the list, or in the pool if that is NULL, or adds it. NULL when out of memory.
 */
lookup *lookup_for(lookup **list, const query *asked);
void lookups_free(lookup *list);

/* One table has the answers about classes. An entry's index is the top bits of a 32-bit product: the class's
 * address plus lookup_salt(), times the multiplier. */
#define CLASS_CACHE_BITS 14
#define CLASS_CACHE_MULTIPLIER 0x9e3779b1u

typedef struct cache_entry {
    const zend_class_entry *type;
    uintptr_t key, answer;
} cache_entry;

extern PER_THREAD cache_entry *class_cache;

/* For a thread that gets an engine, and loses it. The first returns false when out of memory. */
bool class_cache_make(void);
void class_cache_free(void);

static inline uint32_t lookup_salt(const lookup *of)
{
    return (uint32_t)of->key * 0x85ebca6bu;
}

/* These forget the answers that held only for a request, and those that held until opcache restarted. */
void class_cache_end_request(void);
void class_cache_empty(void);

/* For compiled code: these return the answer, or 0. `running` is the function that the opline runs in. */
uintptr_t lookup_class(const lookup *wanted, zend_class_entry *type);
uintptr_t lookup_name(lookup *wanted);
uintptr_t lookup_unqualified_name(lookup *wanted, zend_op_array *running);

#endif
