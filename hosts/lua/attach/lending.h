/* The CallInfos of stubs under which compiled code was entered; see stub.c. */
#ifndef GRAFT_LUA_ATTACH_LENDING_H
#define GRAFT_LUA_ATTACH_LENDING_H

#include "hosts/lua/attach/attachment.h"

/* For L->call, a stub. False when memory is short. */
bool make_room_to_lend(attachment *self, const lua_State *L);
/* `index` is what lend gave. */
void take_back(attachment *self, const vm_call *stub, size_t index);
void release_lent_calls(attachment *self);

/* Of two entries of one thread, the inner has more C calls below it, or else its caller's frame is higher. */
static inline uint64_t nesting_of(const lua_State *L, const vm_call *frame)
{
    return (uint64_t)c_depth(L) << 32 | (uint32_t)(frame->previous->function - L->stack);
}

static inline size_t lend(attachment *self, const lua_State *L, vm_call *stub)
{
    self->lent[self->lent_count] = (lent_call){L, stub, nesting_of(L, L->call)};
    return self->lent_count++;
}

#endif
