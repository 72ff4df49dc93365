/* A thread's list of CallInfos. */
#ifndef GRAFT_LUA_RUNTIME_FRAMES_H
#define GRAFT_LUA_RUNTIME_FRAMES_H

#include "hosts/lua/runtime/state.h"

enum { SPARE_CALLS = 24 }; /* Enough for the deepest inlining, so that an exit needs no memory. */

/* Trampolines, hooks and exits need more stack than the bytecode does, which must not change where it
 * overflows. So the interpreter has the last slots to itself. */
enum { DEEPEST_SLOT = STACK_SLOT_LIMIT - 100000 };

static inline bool is_near_overflow(const lua_State *L)
{
    return L->top - L->stack > DEEPEST_SLOT;
}

/* Returns call->next, making it if need be, or NULL when memory is short. */
vm_call *add_call_after(lua_State *L, vm_call *call);
/* The same, but then takes one from the reserve, or else raises the error. */
vm_call *next_call(lua_State *L, vm_call *call);
/* Sets aside the CallInfos that an exit may need. */
bool reserve_calls(adapter *self);
void release_spare_calls(adapter *self);

static inline void insert_call(lua_State *L, vm_call *below, vm_call *call)
{
    call->previous = below;
    call->next = below->next;
    if (below->next)
        below->next->previous = call;
    below->next = call;
    L->call_count++;
}

static inline void remove_call(lua_State *L, vm_call *call)
{
    call->previous->next = call->next;
    if (call->next)
        call->next->previous = call->previous;
    L->call_count--;
}

#endif
