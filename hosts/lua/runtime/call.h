/* Calls and returns whose counts are known only when they run. */
#ifndef GRAFT_LUA_RUNTIME_CALL_H
#define GRAFT_LUA_RUNTIME_CALL_H

#include "graft.h"
#include "hosts/lua/vm/layout.h"

/* Moves `count` values down, then adds nils up to `wanted`. */
void move_values(vm_value *to, const vm_value *from, int32_t count, int32_t wanted);
/* By one slot, to make way for a __call metamethod. */
void move_values_up(vm_value *first, int32_t count);
/* Leaves the thread suspended in a call of coroutine.yield. */
void suspend_thread(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count, int32_t wanted);
/* These two return how many there were, or decline if the stack lacks room or the table has no proper `n`. */
int32_t copy_varargs(lua_State *L, const vm_call *call, vm_value *to, int32_t wanted);
int32_t unpack_varargs(lua_State *L, vm_table *table, vm_value *to, int32_t wanted);
/* Replaces the key by what it names among the `count` extra arguments before `end`. */
void pick_vararg(vm_value *key, const vm_value *end, int32_t count);
/* Completes the frame of a Lua callee that stands at call->function, and returns its code. The caller
 * has checked the stack's room. */
graft_address open_frame(lua_State *L, vm_call *call, int32_t argument_count);

static inline void push_values(lua_State *L, const vm_value *values, int count)
{
    for (int index = 0; index < count; index++)
        copy_value(L->top++, &values[index]);
}

/* Returns from `call` with these results. */
static inline void pop_call(lua_State *L, const vm_call *call, const vm_value *results, int count)
{
    int wanted = wanted_by(call) == LUA_MULTRET ? count : wanted_by(call);
    L->top = call->function;
    push_values(L, results, count < wanted ? count : wanted);
    for (; count < wanted; count++)
        (L->top++)->tag = TAG_NIL;
    L->call = call->previous;
}

/* May do anything that Lua does. Returns the number of results, which it leaves from the function's slot on.
 */
int32_t call_c_function(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                        int32_t wanted);
/* Whether the value is no function, and has a C function for __call. */
int32_t has_c_call_handler(vm_global *global, int32_t tag, int64_t payload);
/* Like call_c_function, for such a value. It takes one more slot. */
int32_t call_c_handler(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                       int32_t wanted);

#endif
