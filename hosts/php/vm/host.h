/* What every part of the PHP adapter shares: the plugin and the engine. */
#ifndef GRAFT_PHP_VM_HOST_H
#define GRAFT_PHP_VM_HOST_H

#include "graft.h"

#include <php.h>

extern const graft_api *graft;
extern graft_engine *engine;

/* True inside a request in which Graft runs. */
extern bool host_is_active;

/* False after graft_disable(). */
extern bool host_is_enabled;
/* PHP's own heap does, to 8 bytes. With USE_ZEND_ALLOC=0 a string may end just where its block does. */
extern bool heap_rounds_sizes_up;

/* The plugin's: compiled code must keep the stack pointer above it. */
extern const uintptr_t *stack_limit;

static zend_always_inline bool stack_has_room(void)
{
    return (uintptr_t)__builtin_frame_address(0) > *stack_limit;
}

#endif
