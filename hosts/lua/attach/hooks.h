/* Graft's own debug hooks. */
#ifndef GRAFT_LUA_ATTACH_HOOKS_H
#define GRAFT_LUA_ATTACH_HOOKS_H

#include "hosts/lua/attach/attachment.h"

/* Counts a few hundred cheap events. If a sample is due, returns true and has `running` take it, or whichever
 * thread seems to run if that is NULL. Allocates nothing. */
bool tick(attachment *self, lua_State *running);
/* Likewise allocates nothing. */
void expect_new_chunk(attachment *self);
/* Once the C function that L is in has returned. */
void watch_running_code(attachment *self, lua_State *L);
/* Before a stub is left out because of a hook of ours. */
void count_hooked_hit(attachment *self, lua_State *L);
void start_recording(lua_State *L);
void stop_recording(attachment *self);
/* Has the thread take a sample that no other has taken yet. */
void take_due_sample(attachment *self, lua_State *L);
/* A hook of the program's has taken back its countdown. */
void give_way(lua_State *L);
/* Unlike lua_sethook, takes no longer in a deep recursion. The hook comes at every step. */
void set_hook(lua_State *L, lua_Hook hook, int mask);

enum { OWN_HOOKS = 5 };
extern const lua_Hook own_hooks[OWN_HOOKS]; /* NULL is the first. */

static inline bool is_own_hook(lua_Hook hook)
{
    for (int which = 0; which < OWN_HOOKS; which++)
        if (hook == own_hooks[which])
            return true;
    return false;
}

/* For L->call, which is about to resume. */
void arrange_blame(lua_State *L);

/* 5.4.3 leaves a coroutine's old status while it closes its variables, and takes a hook then to
 * have yielded. */
static inline void note_running(lua_State *L)
{
    L->status = LUA_OK;
}

#endif
