/* The state of the standalone interpreter, which is the one that its main() makes. */
#ifndef GRAFT_LUA_ATTACH_STANDALONE_H
#define GRAFT_LUA_ATTACH_STANDALONE_H

#include "hosts/lua/attach/attachment.h"

bool is_in_interpreter(const void *address);
/* Whether this is its main thread. That can be found out only while a script runs, and is then remembered. */
bool is_standalone(const lua_State *L);
/* No other code runs beneath a closed region, so that may have half of the interpreter's stack. */
void widen_closed_window(attachment *self);
/* For the finalizer that hears of lua_close. If the process is about to end, spares it the freeing of a large
 * heap, object by object, and returns true. */
bool abandon_objects(const attachment *self);

#endif
