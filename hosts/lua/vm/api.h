/* Lua's public headers. What other versions of Lua lack is imported weakly, so that the module loads into any
 * of them and can say that it does not run there. */
#ifndef GRAFT_LUA_API_H
#define GRAFT_LUA_API_H

#include <lauxlib.h>
#include <lua.h>

#pragma weak luaL_loadbufferx
#pragma weak luaL_requiref
#pragma weak luaL_setfuncs
#pragma weak lua_absindex
#pragma weak lua_arith
#pragma weak lua_callk
#pragma weak lua_compare
#pragma weak lua_getglobal
#pragma weak lua_geti
#pragma weak lua_ident
#pragma weak lua_isyieldable
#pragma weak lua_len
#pragma weak lua_pcallk
#pragma weak lua_rawgetp
#pragma weak lua_rawlen
#pragma weak lua_rawsetp
#pragma weak lua_rotate
#pragma weak lua_seti
#pragma weak lua_stringtonumber
#pragma weak lua_tointegerx
#pragma weak lua_yieldk
#if LUA_VERSION_NUM == 503
#pragma weak lua_newuserdata
#define LUA_NUMTYPES LUA_NUMTAGS
#else
#pragma weak lua_closeslot
#pragma weak lua_newuserdatauv
#endif

#endif
