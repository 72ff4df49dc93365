/* Notices compiled code that does little but pass control to the interpreter. */
#ifndef PLUGIN_TIERING_TRANSITIONS_H
#define PLUGIN_TIERING_TRANSITIONS_H

#include "graft.h"

/* Each may start a cooldown for the site of the code that is to blame. The first is for a call that returns
 * to `from`, and whose callee is far from being compiled; the second for an exit that compiling again will
 * not avoid. */
void transitions_note_call(graft_engine *engine, const void *from);
void transitions_note_exit(graft_code *code);

#endif
