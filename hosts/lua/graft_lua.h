/* Graft, for a program that links it in: pkg-config --cflags --libs graft-lua5.4, or 5.3 or 5.5. */
#ifndef GRAFT_LUA_H
#define GRAFT_LUA_H

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

/* Has the state's hot code compiled from now on, until lua_close. May be called at any time after
 * lua_newstate, and again. Raises no error, leaves the stack as it is, and adds nothing that a script can
 * name.
 *
 * Returns 0 if Graft is attached. Otherwise the state runs interpreted, and the first such call has said why
 * on stderr, unless the cause is GRAFT=off. */
int graft_lua_attach(lua_State *L);

/* Gives scripts the `graft` module. For luaL_requiref or package.preload, after graft_lua_attach. */
int luaopen_graft(lua_State *L);

/* The rest lets Graft see that the linker has wrapped the caller's calls of Lua's API. */
int graft_lua_attach_checked(lua_State *L, lua_Hook (*gethook)(lua_State *));

static inline lua_Hook graft_lua_call_gethook(lua_State *L)
{
    return lua_gethook(L);
}

#define graft_lua_attach(L) graft_lua_attach_checked(L, graft_lua_call_gethook)

#ifdef __cplusplus
}
#endif

#endif
