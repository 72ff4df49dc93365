/* Calling regions from C, for library functions that would otherwise start an interpreter for each call of a
 * Lua function, only to have it stop at the function's trampoline. */
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/call.h"

bool make_ready(adapter *self, lua_State *L, const site *place)
{
    if (place->code == upcalls.idle_code && graft->site_called(place->handle, NULL) == GRAFT_RECORD)
        upcalls.start_recording(L);
    return place->code != upcalls.idle_code && reserve_calls(self);
}

inline bool can_call_directly(adapter *self, lua_State *L, const vm_value *called, int count)
{
    const function *callee =
        self && called->tag == TAG_CLOSURE ? wanted_function_of(called->as.closure->proto) : NULL;
    return callee && L->stack_end - called > count + 2 * (1 + callee->armed.register_count) &&
           !is_near_overflow(L) && may_nest(self, L) && is_ready(self, L, callee, callee->sites);
}

inline int32_t run_frame(adapter *self, lua_State *L, vm_call *call, graft_address code)
{
    self->is_called_from_c = true;
    graft->enter(self->engine, __builtin_frame_address(0));
    int32_t outcome = ((region_code *)code)(L, call, frame_base(call));
    graft->leave(self->engine, __builtin_frame_address(0));
    if (outcome >= 0) {
        pop_call(L, call, call->function, outcome);
    } else if (outcome == RESUME_INTERPRETER) {
        upcalls.finish_frame(L, call);
    }
    return outcome;
}

/* Near the window's end, the callers are better given up, which frees it for deeper calls. */
static bool has_half_the_window(const adapter *self)
{
    uintptr_t room = (uintptr_t)__builtin_frame_address(0) - self->stack_window[0];
    return room <= self->stack_window[1] && room > self->stack_window[1] / 2;
}

int32_t finish_callee(lua_State *L, vm_call *caller, int32_t called, int32_t outcome)
{
    if (outcome != RESUME_INTERPRETER || L->hook_mask || !has_half_the_window(adapter_of(L)))
        return outcome;
    vm_call *call = caller->next;
    bool wants_all = wanted_by(call) == LUA_MULTRET;
    call->status |= CALL_IS_FRESH;
    upcalls.finish_frame(L, call);
    int32_t count = (int32_t)(L->top - frame_base(caller)) - called;
    if (!wants_all)
        L->top = caller->top;
    return L->hook_mask ? RESUME_INTERPRETER : count;
}

inline int32_t call_directly(adapter *self, lua_State *L, vm_value *called, int wanted)
{
    vm_call *call = L->call->next ? L->call->next : next_call(L, L->call);
    call->function = called;
    call->kind = call_kind(wanted, CALL_IS_LUA | CALL_IS_FRESH);
    return run_frame(self, L, call, open_frame(L, call, (int32_t)(L->top - called - 1)));
}

void call_yieldably(adapter *self, lua_State *L, vm_value *called, int wanted)
{
    add_c_calls(L, 1);
    if (call_directly(self, L, called, wanted) == YIELDED)
        lua_yield(L, yielded_count(L));
    add_c_calls(L, -1);
}

void call_back(adapter *self, lua_State *L, vm_value *called)
{
    int count = (int)(L->top - called - 1);
    if (!can_call_directly(self, L, called, count)) {
        upcalls.count_event(L);
        lua_call(L, count, 1);
        return;
    }
    L->c_calls += ONE_C_CALL | 1u << YIELD_BARS_SHIFT;
    call_directly(self, L, called, 1);
    L->c_calls -= ONE_C_CALL | 1u << YIELD_BARS_SHIFT;
}
