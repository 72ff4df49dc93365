/* What differs between versions in how the interpreter is made to call the stub, and to go on wherever the
 * stub says. bridge_53.c and bridge_54.c explain. */
#ifndef GRAFT_LUA_ATTACH_BRIDGE_H
#define GRAFT_LUA_ATTACH_BRIDGE_H

#include "hosts/lua/attach/attachment.h"

/* A stub has so many CallInfos, and the interpreter takes so many steps on its way there and back. */
#if LUA_VERSION_NUM == 503
enum { STUB_CALLS = 2, STEPS_TO_STUB = 5, STEPS_FROM_STUB = 1, FRAMES_HOLD_THEIR_CODE = false };
#else
enum { STUB_CALLS = 1, STEPS_TO_STUB = 3, STEPS_FROM_STUB = 0, FRAMES_HOLD_THEIR_CODE = true };
#endif
enum { TRAMPOLINE_LENGTH = 4 };

void push_bridge(lua_State *L);
/* Gives the armed Proto arrays of its own, through which its trampolines reach the stub. */
bool link_to_stub(function *self);
void unlink_from_stub(function *self);
/* Writes the trampoline at that place in the armed code. It uses one register. */
void write_trampoline(function *self, int at, int spare, int site_pc);
/* How many of STEPS_TO_STUB have begun in L->call: 0 if it is the program's own, and at a real instruction.
 */
int steps_towards_stub(const attachment *self, const lua_State *L);

/* For L->call, a stub: takes its CallInfos off the list, and returns the frame that it was called from. */
vm_call *set_stub_aside(lua_State *L);
void put_stub_back(lua_State *L, vm_call *stub);
/* These two are what the stub returns. In the first, L->call is `frame` or a callee of it, and goes on. In
 * the second, `frame` has returned to L->call. */
int resume_interpreter(attachment *self, lua_State *L, vm_call *frame, vm_call *stub);
int resume_caller(attachment *self, lua_State *L, vm_call *frame, vm_call *stub);
/* From the stub as it was called: its frame goes on at that pc. */
int resume_at(attachment *self, lua_State *L, const vm_instruction *pc);
/* Pushes the bridge and its arguments, and returns their number. Calling it runs an interpreter on L->call.
 */
int push_crossing(attachment *self, lua_State *L, int64_t hook_state);
/* From a count hook: serves the requests, the running function's too, at once or as soon as the hook returns.
 * False when memory is short. */
bool adopt_after_hook(attachment *self, lua_State *L, bool is_sample);

static inline vm_call *frame_below(const vm_call *stub)
{
    return STUB_CALLS == 2 ? stub->previous->previous : stub->previous;
}

/* Whether the interpreter loop of the frame below `callee`, or of the top frame if that is NULL, has its pc
 * in a local. */
static inline bool holds_callers_pc(const vm_call *callee)
{
    return FRAMES_HOLD_THEIR_CODE && (!callee || !is_lua_call(callee) || callee->status & CALL_IS_FRESH);
}

/* No hook sees or counts a crossing. */
static inline int64_t hook_state(const lua_State *L)
{
    return (int64_t)L->hook_countdown * 2 + (L->hooks_allowed != 0);
}

static inline void restore_hook_state(lua_State *L, int64_t state)
{
    L->hooks_allowed = state & 1;
    if (state >> 1) /* Otherwise a countdown is that of a hook which was set meanwhile. */
        L->hook_countdown = (int)(state >> 1);
}

#endif
