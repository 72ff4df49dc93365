/* Overrides for coroutine.resume and coroutine.wrap, and a shortcut for coroutine.status. A compiled yield is
 * a return, with the frames left on the coroutine's stack; these go on from there, one frame at a time,
 * through sites after the frames' calls. Whatever else comes up is left to the stock function, which finds
 * the coroutine suspended in an empty frame. */
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/overrides.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/callback.h"

/* The code that takes up a frame after its call, if there is any yet. */
static inline graft_address code_to_go_on(adapter *self, lua_State *thread, const vm_call *call)
{
    function *running = is_lua_call(call) ? wanted_function_of(called_proto(call)) : NULL;
    int pc = running ? (int)(call->saved_pc - running->body) : 0;
    if (pc < 1)
        return NULL;
    const site *place = running->site_after && running->site_after[pc] ? running->site_after[pc]
                                                                       : add_site_after_call(running, pc);
    return place && is_ready(self, thread, running, place) ? place->code : NULL;
}

static bool can_resume(adapter *self, const lua_State *L, lua_State *thread, int count)
{
    const vm_call *call = thread->call;
    if (!self || !this_build.throws_by_longjmp || !may_nest(self, L) ||
        thread->stack_end - thread->top <= count)
        return false;
    if (thread->status == LUA_YIELD)
        return call->kind == call_kind(wanted_by(call), CALL_IS_C) && !call->continuation &&
               wanted_by(call) >= LUA_MULTRET && code_to_go_on(self, thread, call->previous);
    return thread->status == LUA_OK && call == &thread->base_call && thread->top > call->function + 1 &&
           can_call_directly(self, thread, thread->top - 1, count);
}

/* Stops at a yield, at a frame without code, or when a frame has returned to anything but a
 * call instruction or a protected call. */
static __attribute__((noinline)) void run_thread(adapter *self, lua_State *thread, int count)
{
    if (thread->status == LUA_OK) {
        call_directly(self, thread, thread->top - count - 1, LUA_MULTRET);
        return;
    }
    thread->call->function = function_slot(thread, thread->call);
    thread->status = LUA_OK;
    pop_call(thread, thread->call, thread->top - count, count);
    for (graft_address code; (code = code_to_go_on(self, thread, thread->call));) {
        vm_call *call = thread->call;
        if (run_frame(self, thread, call, code) < 0 ||
            (call->status & CALL_IS_FRESH && !finish_resumed_protection(thread)))
            return;
    }
}

/* Returns the status that lua_resume would see before it looks for a pcall to recover in. */
static int run_protected(adapter *self, const lua_State *L, lua_State *thread, int count)
{
    vm_catcher catcher;
    catcher.previous = thread->catcher;
    catcher.status = LUA_OK;
    thread->catcher = &catcher;
    uint32_t resting_bars = LUA_VERSION_NUM == 503 ? thread->c_calls & YIELD_BAR_BITS : 0;
    thread->c_calls = (c_depth(L) + 1) * ONE_C_CALL;
    if (_setjmp(catcher.place) == 0)
        run_thread(self, thread, count);
    thread->catcher = catcher.previous;
    thread->c_calls = (c_depth(L) + 1) * ONE_C_CALL | resting_bars;
    return catcher.status == LUA_OK ? thread->status : catcher.status;
}

static int throw_again(lua_State *thread, int status, lua_KContext thrown)
{
    (void)status;
    thread->call = thread->call->previous;
    if (thrown == LUA_YIELD)
        thread->status = LUA_YIELD;
    throw_status(thread, (int)thrown);
}

static void suspend_in_empty_frame(lua_State *thread, int status)
{
    vm_call *call = thread->call = next_call(thread, thread->call);
    call->function = call->top = thread->top;
    call->kind = call_kind(0, CALL_IS_C);
    call->continuation = status == LUA_OK ? NULL : throw_again;
    call->context = status;
    note_yield(thread);
}

/* Passes on the arguments after the first `kept`, and puts what comes back in their place. Returns its count,
 * or DECLINED if the stock function is to take over, with the arguments that are still there. */
static int resume_directly(lua_State *L, lua_State *thread, int kept)
{
    adapter *self = adapter_of(L);
    int count = (int)(L->top - L->call->function) - 1 - kept;
    if (!can_resume(self, L, thread, count))
        return DECLINED;
    L->top -= count;
    push_values(thread, L->top, count);
    int status = run_protected(self, L, thread, count);
    bool has_ended = status == LUA_OK && thread->call == &thread->base_call;
    count = has_ended ? (int)(thread->top - thread->call->function) - 1 : yielded_count(thread);
    if ((!has_ended && status != LUA_YIELD) || count >= L->call->top - L->top) {
        suspend_in_empty_frame(thread, status);
        return DECLINED;
    }
    thread->top -= count;
    push_values(L, thread->top, count);
    return count;
}

int override_resume(lua_State *L)
{
    const vm_value *first = L->call->function + 1;
    int count =
        L->top > first && first->tag == TAG_THREAD ? resume_directly(L, first->as.pointer, 1) : DECLINED;
    if (count == DECLINED)
        return stock.functions[LIBRARY_RESUME](L);
    set_boolean(&L->call->function[1], true);
    return 1 + count;
}

static int resume_wrapped(lua_State *L)
{
    const vm_value *thread = L->call->function->as.c_closure->upvalues;
    int count = thread->tag == TAG_THREAD ? resume_directly(L, thread->as.pointer, 0) : DECLINED;
    return count == DECLINED ? stock.functions[LIBRARY_WRAP_STEP](L) : count;
}

int override_wrap(lua_State *L)
{
    stock.functions[LIBRARY_WRAP](L);
    L->top[-1].as.c_closure->function = resume_wrapped;
    return 1;
}

int32_t shortcut_status(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 1 || called[1].tag != TAG_THREAD)
        return DECLINED;
    const lua_State *thread = called[1].as.pointer;
    int name = NAME_DEAD;
    if (thread == L)
        name = NAME_RUNNING;
    else if (thread->status == LUA_OK && thread->call != &thread->base_call)
        name = NAME_NORMAL;
    else if (thread->status == LUA_YIELD ||
             (thread->status == LUA_OK && thread->top > thread->call->function + 1))
        name = NAME_SUSPENDED;
    return give_string(called, adapter_of(L)->names[name]);
}
