/* Compiling once for a server's forked workers. Since 1.1, as graft_api.pool.
 *
 * Workers that were forked from one process have the host, the plugin and the engine at the same addresses. A
 * pool adds memory that they share, also at one address. Functions that are made in it, with their sites,
 * profiles and code, belong to all its workers. So such a function, and what its code embeds, may point only
 * into the pool, to what was there before the fork, and to what the host itself shares.
 *
 * A worker may also be a thread, with an engine of its own (join_beside). Then pooled code may embed nothing
 * that is one thread's, and has to find such things through a parameter.
 *
 * A worker may be killed at any moment. So nothing in a pool is freed or moved until all of it is emptied,
 * whoever adds to it holds its lock, and each addition is complete before the one store that lets others find
 * it. The host keeps to that too.
 *
 * Another worker may change a pooled site's slot at any time, even after GRAFT_ENTER, so read it once and
 * compare that with `idle`. Code that it holds may be entered without site_hit. engine_enable leaves such
 * slots alone. */
#ifndef GRAFT_POOL_H
#define GRAFT_POOL_H

#include "graft.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GRAFT_POOL_ASSUMPTIONS 32

typedef struct graft_pool_status {
    uint32_t size;
    uint32_t is_shared; /* 0 if this worker has a pool to itself */
    uint32_t is_full;   /* nothing more is compiled until it is emptied */
    uint64_t workers;   /* that have ever joined */
    uint64_t visits, emptied;
    uint64_t code_bytes, data_bytes; /* in use now */
    graft_statistics totals;         /* of all workers, each up to its last leave() */
} graft_pool_status;

typedef struct graft_pool_api {
    uint32_t size;

    /* Before the first fork, for an engine with `bytecode` and without `uses_run`. Returns false if there is
     * no address space. Without `may_fork`, the pool will be the engine's alone. */
    bool (*prepare)(graft_engine *engine, bool may_fork);
    /* In each worker, once it has its user's identity and before it runs any program, even if it will not use
     * Graft: it takes the pool of its user and `kind`, and loses the means to reach any other. `kind` stands
     * for whatever else must be the same in workers that share code. A worker has a pool to itself if too
     * many others exist, if the system has no shared memory to run code from, or if a report, perf or gdb is
     * to hear of its code. Later calls do nothing. */
    void (*join)(graft_engine *engine, uint64_t kind);
    /* In place of prepare and join, for the engine of another thread. `first` is the process's prepared
     * engine, which has the same graft_host but for its `user`; it may be in use meanwhile, and may be freed
     * sooner. A process has one kind, the first that it was given. A thread of another has a pool to itself,
     * as has each under GRAFT_STRESS. */
    void (*join_beside)(graft_engine *engine, graft_engine *first, uint64_t kind);

    /* A visit, such as one request. It stays on one thread, which makes no other meanwhile. All that follows,
     * and any use of what is in the pool, needs one. A higher `generation` than the pool has seen empties it;
     * the host raises it when what pooled code points to is gone. Returns the host's root: `root_size` bytes,
     * which begin as zeros. Returns NULL if there is no pool, or if its generation is another and cannot be
     * changed now. Before leave(), release the functions of this process whose code or facts may refer to
     * pooled ones. */
    void *(*enter)(graft_engine *engine, uint32_t generation, size_t root_size);
    void (*leave)(graft_engine *engine);

    /* Never waits: false means that another worker has the lock, so do without. It nests, and is true outside
     * a visit. Hold it to make functions and sites, to allocate and to record, but never while a program
     * runs. Translation callbacks have it, and so see profiles that stand still. */
    bool (*lock)(graft_engine *engine);
    void (*unlock)(graft_engine *engine);

    /* Both give zeros, aligned for any scalar, or 0 when the pool is full. allocate_local gives an offset in
     * each worker's local area, whose contents are that worker's own, and are zeros again at each enter(). */
    void *(*allocate)(graft_engine *engine, size_t size);
    size_t (*allocate_local)(graft_engine *engine, size_t size);
    /* It never moves, and forked workers have it at one address. Threads do not, so a host that has them
     * tells where code finds the running thread's, in the `begin` of each pooled region. */
    void *(*local_area)(graft_engine *engine);
    void (*set_local_area)(graft_builder *builder, graft_value area);
    /* Such a function is never released. Its sites' slots and users must lie in the pool. */
    graft_function *(*function_new)(graft_engine *engine, const graft_function_info *info);

    /* Moves what flow_new gave, for a function of `length`, into the pool. It is freed even on failure. */
    const graft_flow *(*keep_flow)(graft_engine *engine, graft_flow *flow, uint32_t length);

    /* site_hit for a host that stops at only one in `times` of the sites that its interpreter reaches.
     * That is the cheapest way to find what is hot in a large program. */
    graft_action (*site_sampled)(graft_site *site, uint32_t times);

    /* Pooled code can have no graft_assumption and no object(). It has assumptions by number, below
     * GRAFT_POOL_ASSUMPTIONS, which hold until some worker refutes them or the pool is emptied. assume
     * returns whether one still does. refute gives up the code that assumed it, and may wait for the lock. */
    bool (*assume)(graft_builder *builder, uint32_t which);
    void (*refute)(graft_engine *engine, uint32_t which);

    /* The caller sets `size`. Needs no visit. Returns false if this process has joined no pool. */
    bool (*status)(graft_engine *engine, graft_pool_status *status);

    /* For a host that can compile between requests. From now on a pooled site that is due for compiling, for
     * the first time or again, joins a queue of the pool's, unless the visit has already run for long. So
     * translating it must need nothing but its profile. */
    void (*defer_compiling)(graft_engine *engine);
    bool (*has_deferred)(graft_engine *engine);
    /* Compiles the hottest site of the queue, gives its user and what site_hit would now answer, and returns
     * true. Call it until it returns false, before leave(). Unless `is_idle`, it does so only if several
     * visits in a row have left sites waiting, and within a visit's budget. */
    bool (*compile_deferred)(graft_engine *engine, bool is_idle, void **site_user, graft_action *action);
} graft_pool_api;

#ifdef __cplusplus
}
#endif

#endif
