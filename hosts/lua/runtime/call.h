/* Calls and returns whose counts are known only when they run. */
#ifndef GRAFT_LUA_RUNTIME_CALL_H
#define GRAFT_LUA_RUNTIME_CALL_H

#include "graft.h"
#include "hosts/lua/vm/layout.h"

/* Moves `count` values down, then adds nils up to `wanted`. */
void move_values(vm_value *to, const vm_value *from, int32_t count, int32_t wanted);
/* Leaves the thread suspended in a call of coroutine.yield. */
void suspend_thread(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count, int32_t wanted);
int32_t mark_to_close(lua_State *L, vm_value *variable);
/* Returns how many there were, or declines if the stack lacks room. */
int32_t copy_varargs(lua_State *L, const vm_call *call, vm_value *to, int32_t wanted);
/* Completes the frame of a Lua callee that stands at call->function, and returns its code. The caller
 * has checked the stack's room. */
graft_address open_frame(vm_call *call, int32_t argument_count);

static inline void push_values(lua_State *L, const vm_value *values, int count)
{
    for (int index = 0; index < count; index++)
        copy_value(L->top++, &values[index]);
}

/* Returns from `call` with these results. */
static inline void pop_call(lua_State *L, const vm_call *call, const vm_value *results, int count)
{
    int wanted = call->wanted == LUA_MULTRET ? count : call->wanted;
    L->top = call->function;
    push_values(L, results, count < wanted ? count : wanted);
    for (; count < wanted; count++)
        (L->top++)->tag = TAG_NIL;
    L->call = call->previous;
}

/* Goes on with a throw that was caught, without calling the message handler again. */
static inline _Noreturn void throw_status(lua_State *L, int status)
{
    L->catcher->status = status;
    _longjmp(L->catcher->place, 1);
}

/* These two may do anything that Lua does. The first closes the variables of L->call from register `first`
 * on; only those of a returning C function may yield. The second returns the number of results, which it
 * leaves from the function's slot on. */
void close_in_frame(lua_State *L, int first);
int32_t call_c_function(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                        int32_t wanted);

#endif
