/* A call from compiled code to the interpreter costs more than the interpreter's own. That is soon over for a
 * few callees, which get compiled. A dispatcher over a thousand small functions would pay it for long, and
 * then pay to compile them all, so it is better off interpreted. So is code that does little but throw. */
#include "plugin/tiering/transitions.h"
#include "plugin/pool/pool.h"
#include "plugin/run/code.h"
#include "plugin/tiering/sites.h"
#include "plugin/tiering/tiering.h"

static void charge(graft_code *code, uint32_t count, const char *why)
{
    const budget *account = &code_engine(code)->tiering->budget;
    graft_site *own = budget_is_kept(account) ? site_lock(code) : NULL;
    if (!own)
        return;
    uint32_t allowance = budget_ticks(own->info.function) * TRANSITIONS_PER_TICK;
    uint32_t earned = allowance - own->transitions_allowed;
    own->excess_transitions =
        count + (own->excess_transitions > earned ? own->excess_transitions - earned : 0);
    own->transitions_allowed = allowance;
    if (own->excess_transitions >= MOST_EXCESS_TRANSITIONS)
        site_cool_down(own, why);
    pool_unlock(code_engine(code));
}

void transitions_note_call(graft_engine *engine, const void *from)
{
    if (!from || ++engine->tiering->transition_calls % CALLS_PER_BLAME)
        return;
    graft_code *caller = code_containing(engine, (uintptr_t)from - 1);
    if (caller)
        charge(caller, CALLS_PER_BLAME, "it mostly calls functions that are not worth compiling");
}

void transitions_note_exit(graft_code *code)
{
    charge(code, 1, "it is left too often to gain anything");
}
