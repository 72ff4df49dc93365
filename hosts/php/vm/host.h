/* What every part of the PHP adapter shares: the plugin and the engine. */
#ifndef GRAFT_PHP_VM_HOST_H
#define GRAFT_PHP_VM_HOST_H

#include "graft.h"

#define ZEND_ENABLE_STATIC_TSRMLS_CACHE 1
#include <php.h>

/* In a thread-safe PHP each thread has an engine, and all that goes with it, to itself. The system has room
 * for only some hundred bytes of such variables, so what is large is allocated. */
#ifdef ZTS
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#define IS_THREAD_SAFE 1
ZEND_TSRMLS_CACHE_EXTERN()
#else
#define IS_THREAD_SAFE 0
#define PER_THREAD
#endif

extern const graft_api *graft;
extern PER_THREAD graft_engine *engine;

/* Each PER_THREAD variable lies at the same distance from this in every thread. */
#define THREAD_ANCHOR (IS_THREAD_SAFE ? (void *)&engine : NULL)

/* True inside a request in which Graft runs. */
extern PER_THREAD bool host_is_active;

/* False after graft_disable(). */
extern PER_THREAD bool host_is_enabled;

/* About that of the largest region. */
#define LARGEST_FRAME ((size_t)4096)

/* The plugin's: compiled code must keep the stack pointer above it. */
extern PER_THREAD const uintptr_t *stack_limit;

static zend_always_inline bool stack_has_room_for(size_t bytes)
{
    return (uintptr_t)__builtin_frame_address(0) - bytes > *stack_limit;
}

static zend_always_inline bool stack_has_room(void)
{
    return stack_has_room_for(0);
}

#endif
