/* Recording a trace, one instruction at a time. */
#ifndef GRAFT_LUA_TRANSLATE_RECORD_H
#define GRAFT_LUA_TRANSLATE_RECORD_H

#include "hosts/lua/runtime/function.h"

/* Notes the instruction that L is about to run. Returns false when the trace is long enough. */
bool record_instruction(lua_State *L, function *running, int pc);

#endif
