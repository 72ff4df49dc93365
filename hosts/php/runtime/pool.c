/* Joins the plugin's pool, and visits it for each request. */
#include "hosts/php/runtime/pool.h"
#include "hosts/php/vm/environment.h"
#include "hosts/php/vm/originals.h"

#include <pthread.h>

PER_THREAD pool_root *pool;
PER_THREAD uint32_t pool_generation;
PER_THREAD char *local_area;

static graft_engine *prepared; /* NULL unless there is a pool */
static PER_THREAD const graft_engine *joined;
static uint64_t handlers_digest;

void pool_prepare(void)
{
    prepared = environment_is_server() && graft->pool->prepare(engine, true) ? engine : NULL;
    joined = NULL;
}

static uint64_t mix(uint64_t digest, const void *address)
{
    return ((digest ^ digest >> 29) + (uintptr_t)address) * 0x9e3779b97f4a7c15u;
}

/* Before Graft overrides any, which it does for all threads at once. */
static void digest_handlers(void)
{
    const zend_function *function;
    ZEND_HASH_MAP_FOREACH_PTR(CG(function_table), function)
    {
        if (function->type == ZEND_INTERNAL_FUNCTION)
            handlers_digest = mix(handlers_digest, (const void *)function->internal_function.handler);
    }
    ZEND_HASH_FOREACH_END();
}

/* Code embeds the addresses of all these. An FPM pool may load extensions and disable functions or classes
 * after the fork. */
static uint64_t digest_of_built_ins(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, digest_handlers);
    uint64_t digest = handlers_digest;
    const zend_function *function;
    const zend_class_entry *type;
    ZEND_HASH_MAP_FOREACH_PTR(CG(function_table), function)
    {
        if (function->type == ZEND_INTERNAL_FUNCTION)
            digest = mix(digest, original_of(function));
    }
    ZEND_HASH_FOREACH_END();
    ZEND_HASH_MAP_FOREACH_PTR(CG(class_table), type)
    {
        if (type->type == ZEND_INTERNAL_CLASS)
            digest = mix(mix(digest, type), (const void *)type->create_object);
    }
    ZEND_HASH_FOREACH_END();
    return digest;
}

void pool_join(void)
{
    if (!prepared || joined == engine)
        return;
    joined = engine;
    if (engine == prepared)
        graft->pool->join(engine, digest_of_built_ins());
    else
        graft->pool->join_beside(engine, prepared, digest_of_built_ins());
    local_area = graft->pool->local_area(engine);
}

void pool_enter(void)
{
    uint32_t generation = environment_generation();
    pool = generation ? graft->pool->enter(engine, generation, sizeof *pool) : NULL;
    if (pool)
        pool_generation = generation;
}

void pool_leave(void)
{
    if (pool)
        graft->pool->leave(engine);
    pool = NULL;
}

void *allocate_zeros(bool is_persistent, size_t count, size_t size)
{
    return is_persistent ? graft->pool->allocate(engine, count * size) : calloc(count, size);
}

void pool_table_add(pool_table *table, opline_entry *entry, const zend_op *opline,
                    const zend_class_entry *scope)
{
    opline_entry **bucket = pool_bucket(table, opline, scope);
    if (opline_chain_find(*bucket, opline, scope))
        return;
    *entry = (opline_entry){.opline = opline, .scope = scope, .next = *bucket};
    __atomic_store_n(bucket, entry, __ATOMIC_RELEASE);
}

generator_marks *known_generator_marks(void)
{
    static PER_THREAD generator_marks own;
    return pool ? &pool->generators : &own;
}
