/* A second C stack, on which recursion goes on in compiled code once that has used up its share of the first.
 * It is made when a request first needs it. Fibers and 32-bit builds have none. */
#ifndef GRAFT_PHP_RUNTIME_DEEP_STACK_H
#define GRAFT_PHP_RUNTIME_DEEP_STACK_H

#include "hosts/php/vm/host.h"

/* What compiled code may use of it. That is tens of thousands of calls. */
#define DEEP_STACK_WINDOW (32 << 20)

/* Returns false, having done nothing, if there is none or it is in use. */
bool deep_stack_run(void (*work)(void));
/* For graft->switch_stack(): the stack that the request is on while no fiber runs. */
const void *deep_stack_name(void);
void deep_stack_end_request(void);

#endif
