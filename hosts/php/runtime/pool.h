/* What a server's workers share: the units of scripts in opcache's memory, and their lookups. */
#ifndef GRAFT_PHP_RUNTIME_POOL_H
#define GRAFT_PHP_RUNTIME_POOL_H

#include "graft_pool.h"
#include "hosts/php/vm/opline_table.h"

#define POOL_TABLE_BITS 15

typedef struct pool_table {
    opline_entry *buckets[1 << POOL_TABLE_BITS];
} pool_table;

/* What marks the iterator of a generator. PHP exports neither, so the recorder notes them. */
typedef struct generator_marks {
    const zend_object_handlers *handlers;
    const zend_object_iterator_funcs *functions;
} generator_marks;

typedef struct pool_root {
    pool_table units, sites;
    struct lookup *lookups[1 << POOL_TABLE_BITS];
    generator_marks generators;
} pool_root;

/* NULL unless this request visits the pool. */
extern PER_THREAD pool_root *pool;
/* That of the last visit. */
extern PER_THREAD uint32_t pool_generation;

/* The pool's, once it has been joined. */
extern PER_THREAD char *local_area;

/* For the engine of the thread that starts PHP, and for the start of a request before anything is hooked. */
void pool_prepare(void);
void pool_join(void);
/* Comes after the request has loaded a script: from then on, opcache waits for it before it restarts. */
void pool_enter(void);
void pool_leave(void);

static inline bool pool_lock(void)
{
    return !pool || graft->pool->lock(engine);
}

static inline void pool_unlock(void)
{
    if (pool)
        graft->pool->unlock(engine);
}

/* Zeros: from the pool, with its lock held, or else for free(). */
void *allocate_zeros(bool is_persistent, size_t count, size_t size);

static inline opline_entry **pool_bucket(pool_table *table, const zend_op *opline,
                                         const zend_class_entry *scope)
{
    return &table->buckets[opline_hash(opline, scope) >> (32 - POOL_TABLE_BITS)];
}

static inline opline_entry *pool_table_find(pool_table *table, const zend_op *opline,
                                            const zend_class_entry *scope)
{
    return opline_chain_find(__atomic_load_n(pool_bucket(table, opline, scope), __ATOMIC_ACQUIRE), opline,
                             scope);
}

/* Needs the lock. Does nothing if the key is there. */
void pool_table_add(pool_table *table, opline_entry *entry, const zend_op *opline,
                    const zend_class_entry *scope);

generator_marks *known_generator_marks(void);

#endif
