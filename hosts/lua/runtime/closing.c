/* Marking variables, and closing them when a block or a function ends. */
#include "hosts/lua/runtime/closing.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/heap.h"

#if CLOSES_VARIABLES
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
            vm_value *called = L->top;
            copy_value(L->top++, handler);
            copy_value(L->top++, variable);
            if (LUA_VERSION_NUM < 505) /* Later versions pass an error only if there is one. */
                (L->top++)->tag = TAG_NIL;
            if (L->call->status & CALL_IS_CLOSING) { /* After a yield, Lua finishes the return by itself. */
                lua_callk(L, (int)(L->top - called) - 1, 0, 0, never_continued);
            } else {
                call_back(adapter_of(L), L, called);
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
#else
int32_t mark_to_close(lua_State *L, vm_value *variable)
{
    (void)L, (void)variable;
    return DECLINED;
}

void close_in_frame(lua_State *L, int first)
{
    (void)L, (void)first;
}
#endif

static void order_registers(vm_value *state)
{
    vm_value control = state[GIVEN_CONTROL];
    copy_value(&state[GIVEN_CONTROL], &state[ITERATION_CONTROL]);
    copy_value(&state[ITERATION_CONTROL], &control);
}

int32_t mark_closing_value(lua_State *L, vm_value *state)
{
    order_registers(state);
    int32_t outcome = mark_to_close(L, &state[ITERATION_CLOSING]);
    if (outcome == DECLINED)
        order_registers(state);
    return outcome;
}
