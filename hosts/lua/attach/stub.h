/* Passing control between the interpreter and compiled code. */
#ifndef GRAFT_LUA_ATTACH_STUB_H
#define GRAFT_LUA_ATTACH_STUB_H

#include "hosts/lua/attach/attachment.h"

int enter_site(lua_State *L);
region_code call_idle_function;
/* See upcall_table. */
void finish_frame(lua_State *L, const vm_call *frame);

#endif
