/* To-be-closed variables. A version that lacks them never has one to close. */
#ifndef GRAFT_LUA_RUNTIME_CLOSING_H
#define GRAFT_LUA_RUNTIME_CLOSING_H

#include "hosts/lua/vm/layout.h"

int32_t mark_to_close(lua_State *L, vm_value *variable);
/* OP_FOR_IN on the registers from `state` on, up to its first call. */
int32_t mark_closing_value(lua_State *L, vm_value *state);
/* Closes the variables of L->call from register `first` on, and so may do anything that Lua does. Only those
 * of a returning C function may yield. */
void close_in_frame(lua_State *L, int first);

#if CLOSES_VARIABLES
static inline bool has_variables_to_close(const lua_State *L, const vm_value *first)
{
    return L->last_to_close >= first;
}

/* For a C function that was called for `wanted` results, and has returned `count`. */
static inline void close_after_return(lua_State *L, int wanted, int count)
{
    vm_call *call = L->call;
    if (has_marked_variable(call, wanted) && lua_checkstack(L, 3)) {
        call->status |= CALL_IS_CLOSING;
        call->result_count = count;
        close_in_frame(L, 0);
        call->status ^= CALL_IS_CLOSING;
    }
}
#else
static inline bool has_variables_to_close(const lua_State *L, const vm_value *first)
{
    (void)L, (void)first;
    return false;
}

static inline void close_after_return(lua_State *L, int wanted, int count)
{
    (void)L, (void)wanted, (void)count;
}
#endif

#endif
