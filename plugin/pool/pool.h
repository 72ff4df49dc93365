/* The memory that a server's workers share, and its lock. abi/graft_pool.h has the rules.
 *
 * One range of addresses is reserved before the fork. It holds, in order: the totals, which outlast emptying;
 * the data, which begins with a pool_header; and the code. Each engine has a local area besides. */
#ifndef PLUGIN_POOL_POOL_H
#define PLUGIN_POOL_POOL_H

#include "core/code/compiled.h"
#include "plugin/base/engine.h"
#include "plugin/pool/files.h"

#include <pthread.h>

typedef struct pool_totals {
    atomic_uintptr_t counts[COUNTERS], workers, visits, emptied;
    atomic_uint generation; /* 0 while the data is not fit to use */
    atomic_uint latest_generation;
} pool_totals;

/* Only the lock's holder writes what is not atomic. */
typedef struct pool_header {
    pthread_mutex_t lock;
    graft_site *changing; /* whose fields may disagree, should the holder die */
    void *root;
    graft_site *sites;
    graft_site *first_deferred;
    atomic_uint busy_visits; /* in a row that have left some of those waiting */
    graft_code **codes;      /* by rising address */
    atomic_uint code_count;
    atomic_size_t data_used, code_used, local_used;
    atomic_bool is_full;
    uint32_t refuting;   /* assumptions that new code may not make */
    atomic_uint refuted; /* and that no code makes any more */

    atomic_uint ticks; /* of all workers */
} pool_header;

/* How a local area begins. This part outlasts a visit. */
typedef struct pool_local {
    int32_t fuel;       /* for pooled baseline code */
    counters *counters; /* the engine's */
} pool_local;

/* What the engines of one process have in common, since mappings and the file's locks are the process's. */
typedef struct pool_process {
    pthread_mutex_t lock;
    uint64_t kind; /* that it has joined */
    uint32_t engines, visitors;
    uint32_t generation; /* of the last visit */
} pool_process;

/* An engine's view. */
struct pool {
    pool_process *process;
    pool_totals *totals; /* the start of the range */
    pool_header *header;
    char *code;
    pool_local *local;
    size_t data_size, code_size, local_size;
    pool_files files;
    pool_file file; /* none if the pool is this process's alone; its code then goes in the code cache */
    uid_t user;
    bool has_joined, is_usable, is_visiting;
    bool is_counted;  /* among the workers */
    bool is_thread;   /* it has joined beside another engine */
    bool defers;      /* compiling, to between requests */
    bool is_building; /* the code of a pooled site */
    uint32_t lock_depth;
    uint32_t generation;       /* of the last visit */
    uintptr_t added[COUNTERS]; /* the engine's counters, when they were last added to the totals */
};

/* NULL if there is no room. */
pool *pool_new(bool may_share);
void pool_free(pool *self);
/* Later calls do nothing. */
void pool_join(pool *self, uint64_t kind);
/* Another view of a shared pool that was joined. NULL if there is no room. */
pool *pool_new_beside(const pool *first);
bool pool_enter(pool *self, uint32_t generation, size_t root_size);
void pool_leave(pool *self);

static inline bool pool_is_shared(const pool *self)
{
    return self->file.descriptor >= 0;
}

/* Of pool_header.codes, which has room for the most that there could be. */
static inline size_t pool_index_size(const pool *self)
{
    return self->code_size / CODE_ALIGNMENT * sizeof(graft_code *);
}

/* The engine's pool during a visit, else NULL. */
static inline pool *pool_visited(const graft_engine *engine)
{
    return engine->pool && engine->pool->is_visiting ? engine->pool : NULL;
}

/* These two are as in the ABI. */
bool pool_lock(graft_engine *engine);
void pool_unlock(graft_engine *engine);
bool pool_wait_for_lock(graft_engine *engine);

/* All need the lock, and give NULL when the pool is full. What is allocated is zeros, at a multiple of
 * `alignment` from the header. */
void *pool_allocate_aligned(pool *self, size_t size, size_t alignment);
void *pool_allocate(pool *self, size_t size);
size_t pool_allocate_local(pool *self, size_t size); /* an offset, or 0 */
void *pool_copy(pool *self, const void *bytes, size_t size);
void *pool_publish_code(pool *self, const compiled_code *compiled);

#endif
