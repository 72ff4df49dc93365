/* Calling regions from C. */
#ifndef GRAFT_LUA_RUNTIME_CALLBACK_H
#define GRAFT_LUA_RUNTIME_CALLBACK_H

#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/steps.h"

bool make_ready(adapter *self, lua_State *L, const site *place);

/* Each level of nested C calls takes more C stack with compiled code in it, so only the first few may lie
 * outside the plugin's window. */
static inline bool may_nest(const adapter *self, const lua_State *L)
{
    enum { FREE_C_DEPTH = 8 };
    return c_depth(L) <= FREE_C_DEPTH || (c_depth(L) < NATIVE_C_DEPTH_LIMIT &&
                                          (uintptr_t)__builtin_frame_address(0) >= *self->stack_window);
}

/* Counts a call of the site, and tells whether L may run its code. */
static inline bool is_ready(adapter *self, lua_State *L, const function *running, const site *place)
{
    bool lacks_nothing = place->code != upcalls.idle_code && self->spare_count >= SPARE_CALLS;
    return hook_allows(self, L, running) && (lacks_nothing || make_ready(self, L, place));
}

bool can_call_directly(adapter *self, lua_State *L, const vm_value *called, int count);
/* Both give the region's outcome, and the caller has counted a C call for them. After RESUME_INTERPRETER they
 * have interpreted until a fresh frame returned. The arguments end at L->top, as the results will. */
int32_t run_frame(adapter *self, lua_State *L, vm_call *call, graft_address code);
int32_t call_directly(adapter *self, lua_State *L, vm_value *called, int wanted);
/* Likewise, but counts the C call itself, and throws a yield. */
void call_yieldably(adapter *self, lua_State *L, vm_value *called, int wanted);
/* For compiled code whose callee, called from that register, gave no count of results. Rather than leave
 * every compiled frame to the interpreter, this tries to run one for the callee alone. Gives an outcome in
 * its place. */
int32_t finish_callee(lua_State *L, vm_call *caller, int32_t called, int32_t outcome);
/* Like lua_call, for one result. */
void call_back(adapter *self, lua_State *L, vm_value *called);

#endif
