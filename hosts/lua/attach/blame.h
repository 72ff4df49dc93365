/* The line that Lua before 5.4.5 names for a division by zero. */
#ifndef GRAFT_LUA_ATTACH_BLAME_H
#define GRAFT_LUA_ATTACH_BLAME_H

#include "hosts/lua/vm/layout.h"

bool may_divide_by_zero(const vm_proto *proto, int pc);
/* What a frame's saved pc should be while it goes on from `next`; NULL if that does not matter. */
const vm_instruction *pc_to_blame(const vm_proto *proto, const vm_instruction *next);

#endif
