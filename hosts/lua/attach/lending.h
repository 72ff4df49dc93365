/* The CallInfos of stubs under which compiled code was entered; see stub.c. */
#ifndef GRAFT_LUA_ATTACH_LENDING_H
#define GRAFT_LUA_ATTACH_LENDING_H

#include "hosts/lua/attach/attachment.h"

/* False when memory is short. */
bool make_room_to_lend(attachment *self, const lua_State *L);
/* `index` is what lend gave. */
void take_back(attachment *self, const vm_call *stub, size_t index);
void release_lent_calls(attachment *self);

static inline size_t lend(attachment *self, const lua_State *L, vm_call *stub)
{
    self->lent[self->lent_count] = (lent_call){L, stub, c_depth(L)};
    return self->lent_count++;
}

#endif
