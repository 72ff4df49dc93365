/* The program's own hooks. */
#ifndef GRAFT_LUA_ATTACH_RELAYS_H
#define GRAFT_LUA_ATTACH_RELAYS_H

#include "hosts/lua/attach/attachment.h"

/* What is to be set in the place of that hook. Safe in a signal handler. */
lua_Hook relay_for(lua_Hook hook);
/* Does so for the one that the thread has. */
void relay_hook(lua_State *L);
/* The hook that the program has set, or NULL. */
lua_Hook foreign_hook(const lua_State *L);
/* Likewise, with its mask and period, also while it is held back. */
saved_hook programs_hook(const lua_State *L);
/* Whether it has one that needs the interpreter alone. */
bool forbids_trampolines(const lua_State *L);

/* For a thread whose hook allows trampolines: has `own` called before each instruction, until
 * repay_countdown. */
void borrow_countdown(lua_State *L, lua_Hook own);
void repay_countdown(lua_State *L);
/* What borrow_countdown was given, or NULL. */
lua_Hook borrower(const lua_State *L);

/* The stub of a thread with any hook calls the first when it starts, and the second when it is about to
 * return. */
void refund_trampoline(lua_State *L);
void hide_way_back(attachment *self, lua_State *L, bool leaves_interpreter);

static inline bool has_foreign_hook(const lua_State *L)
{
    return L->hook && foreign_hook(L);
}

#endif
