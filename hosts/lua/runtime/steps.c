/* Counting for a count hook of the program's. */
#include "hosts/lua/runtime/steps.h"

/* Graft's own hooks come at every step. The interpreter would miss a countdown that had passed 0. */
void charge_steps(lua_State *L, int32_t count)
{
    if (!(L->hook_mask & LUA_MASKCOUNT) || L->hook_period <= 1)
        return;
    int64_t left = (is_borrowed(L) ? L->stack->as.integer : L->hook_countdown) - count;
    left = left < 1 ? 1 : left > INT32_MAX ? INT32_MAX : left;
    if (is_borrowed(L))
        L->stack->as.integer = left;
    else
        L->hook_countdown = (int)left;
}
