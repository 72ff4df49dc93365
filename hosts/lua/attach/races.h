/* A signal handler or another OS thread may call lua_sethook between Graft's reading of a thread's hook and
 * its writing. So each such change is bracketed, and a call that it may have overwritten is made again. */
#ifndef GRAFT_LUA_ATTACH_RACES_H
#define GRAFT_LUA_ATTACH_RACES_H

#include "hosts/lua/attach/attachment.h"

/* lua_sethook, for the program. */
static inline void set_programs_hook(attachment *self, lua_State *L, lua_Hook hook, int mask, int count)
{
    self->last_sethook = (saved_hook){.hook = hook, .mask = mask, .period = count};
    self->last_hooked = L;
    self->sethooks_begun++;
    lua_sethook(L, hook, mask, count);
    self->sethooks_ended++;
}

/* Returns what end_hook_change takes. */
static inline unsigned begin_hook_change(const lua_State *L)
{
    const attachment *self = attachment_of(L);
    return self ? self->sethooks_ended : 0;
}

static inline void end_hook_change(lua_State *L, unsigned seen)
{
    const attachment *self = attachment_of(L);
    atomic_thread_fence(memory_order_seq_cst);
    while (self && self->sethooks_begun != seen && self->last_hooked == L) {
        seen = self->sethooks_begun;
        lua_sethook(L, self->last_sethook.hook, self->last_sethook.mask, self->last_sethook.period);
    }
}

#endif
