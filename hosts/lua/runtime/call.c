/* The parts of a call whose counts are known only when it runs. */
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/heap.h"

void move_values(vm_value *to, const vm_value *from, int32_t count, int32_t wanted)
{
    for (int32_t index = 0; index < count; index++)
        copy_value(&to[index], &from[index]);
    for (; count < wanted; count++)
        to[count].tag = TAG_NIL;
}

int32_t copy_varargs(lua_State *L, const vm_call *call, vm_value *to, int32_t wanted)
{
    int32_t count = call->vararg_count;
    if (wanted == LUA_MULTRET && L->stack_end - to <= count)
        return DECLINED;
    move_values(to, call->function - count, wanted != LUA_MULTRET && wanted < count ? wanted : count, wanted);
    return count;
}

/* A vararg function runs above its extra arguments, on a copy of itself and of its parameters. */
graft_address open_frame(vm_call *call, int32_t argument_count)
{
    const vm_proto *proto = called_proto(call);
    vm_value *called = call->function;
    for (; argument_count < proto->parameter_count; argument_count++)
        called[1 + argument_count].tag = TAG_NIL;
    if (proto->is_vararg) {
        call->vararg_count = argument_count - proto->parameter_count;
        call->function += argument_count + 1;
        move_values(call->function, called, 1 + proto->parameter_count, 0);
        move_values(called + 1, called + 1, 0, proto->parameter_count);
    }
    call->top = call->function + 1 + proto->register_count;
    const function *callee = function_of(proto);
    return callee ? callee->sites[0].code : upcalls.idle_code;
}

/* A hook that the C function has set is owed its return. */
static void report_return(lua_State *L, vm_call *call, int count)
{
    ptrdiff_t top = L->top - L->stack;
    if (!lua_checkstack(L, LUA_MINSTACK))
        return;
    lua_Debug event = {.event = LUA_HOOKRET, .currentline = -1, .i_ci = (void *)call};
    call->first_transferred = (uint16_t)(L->top - count - call->function);
    call->transferred_count = (uint16_t)count;
    call->status |= CALL_IN_HOOK | CALL_TRANSFERS;
    L->hooks_allowed = false;
    L->hook(L, &event);
    L->hooks_allowed = true;
    L->top = L->stack + top;
}

int32_t mark_to_close(lua_State *L, vm_value *variable)
{
    if (is_false(variable))
        return 0;
    if (!find_handler(L->global, metatable_of(L->global, variable), EVENT_CLOSE) ||
        (size_t)(variable - L->last_to_close) > UINT16_MAX)
        return DECLINED;
    ((vm_closing_slot *)variable)->gap = (uint16_t)(variable - L->last_to_close);
    L->last_to_close = variable;
    return 0;
}

static int never_continued(lua_State *L, int status, lua_KContext context)
{
    (void)L;
    (void)status;
    return (int)context;
}

/* Up to 5.4.4 a break can leave a slot marked twice, after which the list ends below the stack. */
void close_in_frame(lua_State *L, int first)
{
    while (L->last_to_close > L->call->function + first) {
        vm_value *variable = L->last_to_close, *before = variable - ((vm_closing_slot *)variable)->gap;
        const vm_value *handler = find_handler(L->global, metatable_of(L->global, variable), EVENT_CLOSE);
        if (handler && (before <= L->stack || ((vm_closing_slot *)before)->gap)) {
            L->last_to_close = before;
            copy_value(L->top++, handler);
            copy_value(L->top++, variable);
            (L->top++)->tag = TAG_NIL;
            if (L->call->status & CALL_IS_CLOSING) { /* After a yield, Lua finishes the return by itself. */
                lua_callk(L, 2, 0, 0, never_continued);
            } else {
                call_back(adapter_of(L), L, L->top - 3);
                L->top--;
            }
            continue;
        }
        int index = (int)(variable - L->call->function);
        copy_value(L->top++, L->last_to_close);
        lua_closeslot(L, index); /* It clears the variable, which may be about to be returned. */
        copy_value(L->call->function + index, --L->top);
    }
}

static inline vm_call *push_c_frame(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                                    int32_t wanted)
{
    vm_call *call = caller->next ? caller->next : next_call(L, caller);
    call->function = called;
    call->top = called + 1 + argument_count + LUA_MINSTACK;
    call->wanted = (int16_t)wanted;
    call->status = CALL_IS_C;
    L->top = called + 1 + argument_count;
    return L->call = call;
}

void suspend_thread(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count, int32_t wanted)
{
    vm_call *call = push_c_frame(L, caller, called, argument_count, wanted);
    call->continuation = NULL;
    call->yielded_count = argument_count;
    L->status = LUA_YIELD;
}

int32_t call_c_function(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                        int32_t wanted)
{
    vm_call *call = push_c_frame(L, caller, called, argument_count, wanted);
    int count = (called->tag == TAG_C_FUNCTION ? called->as.function : called->as.c_closure->function)(L);
    if (call->wanted != wanted && lua_checkstack(L, 3)) {
        call->status |= CALL_IS_CLOSING;
        call->result_count = count;
        close_in_frame(L, 0);
        call->status &= (uint16_t)~CALL_IS_CLOSING;
    }
    if (L->hook_mask & LUA_MASKRET && L->hooks_allowed)
        report_return(L, call, count);
    move_values(call->function, L->top - count, wanted != LUA_MULTRET && wanted < count ? wanted : count,
                wanted);
    L->call = caller;
    return count;
}
