/* News of the collector's cycles. */
#ifndef GRAFT_LUA_ATTACH_CYCLES_H
#define GRAFT_LUA_ATTACH_CYCLES_H

#include "hosts/lua/attach/attachment.h"

/* The finalizer of a table that nothing refers to. Each cycle gets a new one, which is young. */
int end_cycle(lua_State *L);
/* For good. It allocates nothing, so the allocator may call it. */
void ignore_cycles(attachment *self);

#endif
