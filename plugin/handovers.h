/* Notices compiled code that does little but pass control to the interpreter. */
#ifndef PLUGIN_HANDOVERS_H
#define PLUGIN_HANDOVERS_H

#include "graft.h"

/* Of one piece of code. */
typedef struct handovers {
    uint32_t excess;    /* those that the engine's gains have not covered */
    uint32_t allowance; /* the engine's, when `excess` was last brought up to date */
} handovers;

/* Each may put the site of the code that is to blame to rest. The first is for a call that returns to `from`,
 * and whose callee is far from being compiled; the second for an exit that compiling again will not avoid. */
void handovers_note_call(graft_engine *engine, const void *from);
void handovers_note_exit(graft_code *code);

#endif
