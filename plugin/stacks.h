/* Which C stacks may have compiled code on them, and how deep it may go. */
#ifndef PLUGIN_STACKS_H
#define PLUGIN_STACKS_H

#include "graft.h"

#include <pthread.h>

enum { STACK_BUCKETS = 64 };

typedef struct parked_stack parked_stack;

typedef struct stacks {
    uintptr_t limit;
    uintptr_t outermost; /* the frame of the running stack's outermost entry, or 0 */
    const void *name;    /* of the running stack */
    pthread_t thread;    /* that made the outermost entry */
    parked_stack *parked[STACK_BUCKETS];
    parked_stack *spare; /* saves an allocation at each switch */
    bool has_lost_track; /* a stack could not be noted, so any code may be running */
} stacks;

void stacks_enter(graft_engine *engine, const void *frame);
void stacks_leave(graft_engine *engine, const void *frame);
void stacks_switch(graft_engine *engine, const void *name);
void stacks_drop(graft_engine *engine, const void *name);
void stacks_free(stacks *all);

/* Sets is_running on the code that any stack may return to. Returns the engine's clock up to which code must
 * be taken to be running whatever that flag says. */
uint64_t stacks_mark_running(graft_engine *engine);

#endif
