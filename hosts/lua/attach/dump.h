/* Overrides for string.dump and lua_dump. */
#ifndef GRAFT_LUA_ATTACH_DUMP_H
#define GRAFT_LUA_ATTACH_DUMP_H

#include "hosts/lua/vm/api.h"

int string_dump(lua_State *L);
int api_dump(lua_State *L, lua_Writer writer, void *data, int strip);

#endif
