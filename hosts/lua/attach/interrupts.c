/* The interpreter's handler sets a hook, by a call that no override reaches. So one of ours calls that
 * handler, and then puts the hook behind a relay. */
#include "hosts/lua/attach/interrupts.h"
#include "hosts/lua/attach/races.h"
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/attach/standalone.h"
#include <signal.h>

static void (*interpreters_handler)(int);
static lua_State *interpreters_state;

static void interrupt(int number)
{
    lua_State *L = interpreters_state;
    interpreters_handler(number);
    if (attachment_of(L))
        set_programs_hook(attachment_of(L), L, relay_for(L->hook), L->hook_mask, L->hook_period);
}

void relay_interrupts(const attachment *self)
{
    struct sigaction action;
    lua_State *L = self->base.main_thread;
    if (!is_standalone(L))
        return;
    interpreters_state = L;
    if (sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == interrupt ||
        action.sa_flags & SA_SIGINFO ||
        (interpreters_handler ? action.sa_handler != interpreters_handler
                              : !is_in_interpreter((const void *)action.sa_handler)))
        return;
    interpreters_handler = action.sa_handler;
    action.sa_handler = interrupt;
    sigaction(SIGINT, &action, NULL);
}
