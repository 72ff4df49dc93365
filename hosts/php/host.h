/* What every part of the PHP adapter shares: the plugin, the engine and the protocol of regions. */
#ifndef GRAFT_PHP_HOST_H
#define GRAFT_PHP_HOST_H

#include "graft.h"

#include <php.h>

extern const graft_api *graft;
extern graft_engine *engine;

/* True inside a request in which Graft runs. */
extern bool host_is_active;

/* A region takes a frame that is EG(current_execute_data), and returns one of these. */
typedef enum region_status {
    /* The result is stored and the variables are released. The rest of leaving is the caller's. */
    REGION_RETURNED,
    /* The interpreter is to go on from EG(current_execute_data), perhaps with an exception. */
    REGION_EXITED,
    /* A generator has its next value, and its frame is ready to be resumed. */
    REGION_YIELDED
} region_status;

/* Later versions keep a suspended generator's place in another way, so there the interpreter yields. */
#define KNOWS_GENERATORS (PHP_VERSION_ID < 80400)

typedef uint32_t region_function(zend_execute_data *frame);

/* The plugin's: compiled code must keep the stack pointer above it. */
extern const uintptr_t *stack_limit;

static zend_always_inline bool stack_has_room(void)
{
    return (uintptr_t)__builtin_frame_address(0) > *stack_limit;
}

#endif
