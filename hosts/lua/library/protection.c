/* Overrides for pcall and xpcall. Their frames are as Lua's own: what they were given (for xpcall), `true`,
 * and the function with its arguments. */
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/overrides.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/callback.h"

static int finish_protected(lua_State *L, int status, lua_KContext kept)
{
    if (status == LUA_OK || status == LUA_YIELD)
        return (int)(L->top - L->call->function - 1 - kept);
    set_boolean(&L->top[-2], false);
    return 2;
}

/* In a coroutine that may yield, lua_resume catches the error, and finds here where to recover. */
static void call_recoverably(adapter *self, lua_State *L, int kept, ptrdiff_t old_handler)
{
    vm_call *call = L->call;
    vm_value *called = call->function + kept + 2;
    call->continuation = finish_protected;
    call->context = kept;
    call->old_error_handler = old_handler;
    call->called_offset = (int)((char *)called - (char *)L->stack);
    call->status =
        (call->status & ~CALL_ALLOWED_HOOKS) | CALL_RECOVERS | (L->hooks_allowed ? CALL_ALLOWED_HOOKS : 0);
    call_yieldably(self, L, called, LUA_MULTRET);
    call->status ^= CALL_RECOVERS;
}

/* A frame that is recovering from an error has more in its status. */
bool finish_resumed_protection(lua_State *thread)
{
    vm_call *call = thread->call;
    int32_t usual = call_kind(wanted_by(call), CALL_IS_C | CALL_ALLOWED_HOOKS | CALL_RECOVERS);
    if (call->kind != usual || call->continuation != finish_protected ||
        thread->hook_mask & (LUA_MASKRET | LUA_MASKLINE))
        return false;
    thread->error_handler = call->old_error_handler;
    int count = finish_protected(thread, LUA_YIELD, call->context);
    pop_call(thread, call, thread->top - count, count);
    return true;
}

static int throw_last_argument(lua_State *L)
{
    throw_status(L, (int)(--L->top)->as.integer);
}

/* After an error, it takes a lua_pcall to close variables and tidy the stack, so one is given the error
 * again. */
static int call_and_catch(adapter *self, lua_State *L, int kept)
{
    vm_call *call = L->call;
    uint32_t c_calls = L->c_calls;
    uint8_t hooks_allowed = L->hooks_allowed;
    vm_catcher catcher;
    catcher.previous = L->catcher;
    catcher.status = LUA_OK;
    L->catcher = &catcher;
    add_c_calls(L, 1);
    if (_setjmp(catcher.place) == 0)
        call_directly(self, L, call->function + kept + 2, LUA_MULTRET);
    L->catcher = catcher.previous;
    L->c_calls = c_calls;
    if (catcher.status == LUA_OK)
        return LUA_OK;
    L->call = call;
    L->hooks_allowed = hooks_allowed;
    vm_value *called = call->function + kept + 2;
    set_c_function(called, throw_last_argument);
    set_integer(L->top++, catcher.status);
    return lua_pcall(L, (int)(L->top - called - 1), 0, kept);
}

static inline int protect(lua_State *L, library_function which, int kept)
{
    adapter *self = adapter_of(L);
    vm_value *given = L->call->function + 1;
    int count = (int)(L->top - given);
    bool has_handler = !kept || (count >= kept && (given[1].tag & TAG_TYPE_BITS) == LUA_TFUNCTION);
    if (count < 1 || !has_handler || !this_build.throws_by_longjmp ||
        !can_call_directly(self, L, given, count + 1))
        return stock.functions[which](L);
    int added = kept ? 2 : 1;
    for (int index = count - 1; index >= kept; index--)
        copy_value(&given[index + added], &given[index]);
    copy_value(&given[kept + 1], given);
    set_boolean(&given[kept], true);
    L->top += added;

    int status = LUA_OK;
    ptrdiff_t old_handler = L->error_handler;
    L->error_handler = kept ? (char *)&given[1] - (char *)L->stack : 0;
    if (is_yieldable(L))
        call_recoverably(self, L, kept, old_handler);
    else
        status = call_and_catch(self, L, kept);
    L->error_handler = old_handler;
    if (L->call->top < L->top)
        L->call->top = L->top;
    return finish_protected(L, status, kept);
}

int override_pcall(lua_State *L)
{
    return protect(L, LIBRARY_PCALL, 0);
}

int override_xpcall(lua_State *L)
{
    return protect(L, LIBRARY_XPCALL, 2);
}
