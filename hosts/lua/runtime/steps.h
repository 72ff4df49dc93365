/* Counting for a count hook of the program's. Once a state has had one, its compiled code keeps a thread's
 * countdown as the interpreter would, and leaves the last steps before the hook to the interpreter.
 *
 * Graft's own hooks cannot take such a hook's place, which new threads inherit. They borrow its countdown:
 * that is set to 1, and the true one waits in the slot at the bottom of the stack, which Lua leaves nil. */
#ifndef GRAFT_LUA_RUNTIME_STEPS_H
#define GRAFT_LUA_RUNTIME_STEPS_H

#include "hosts/lua/runtime/function.h"
#include "hosts/lua/runtime/state.h"

/* Lua reads only the low byte of a hook's mask. lua_sethook clears the rest, and a new thread has a nil. */
enum { HOOK_EVENTS = 0xff, MASK_IS_BORROWED = 0x100 };

/* Takes so many steps off the countdown, or gives them back. */
void charge_steps(lua_State *L, int32_t count);

static inline bool is_borrowed(const lua_State *L)
{
    return L->hook_mask & MASK_IS_BORROWED && L->stack->tag == TAG_INTEGER;
}

/* No path through the function takes more steps without passing a loop's header or a call. */
static inline int longest_run(const function *running)
{
    return running->original.code_count + 4;
}

/* Whether the thread's hook, if it has one, lets it run the function's compiled code now. */
static inline bool hook_allows(const adapter *self, const lua_State *L, const function *running)
{
    return !L->hook_mask || (self->counts_steps && (L->hook_mask & HOOK_EVENTS) == LUA_MASKCOUNT &&
                             L->hook_countdown > longest_run(running));
}

#endif
