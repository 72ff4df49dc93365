/* Closures and upvalues. */
#ifndef GRAFT_LUA_RUNTIME_CLOSURE_H
#define GRAFT_LUA_RUNTIME_CLOSURE_H

#include "hosts/lua/vm/layout.h"

vm_closure *new_closure(lua_State *L, vm_proto *proto, const vm_closure *enclosing, vm_value *base);
void close_upvalues(lua_State *L, const vm_value *level);

#endif
