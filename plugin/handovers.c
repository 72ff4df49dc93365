/* A call from compiled code to the interpreter costs more than the interpreter's own. That is soon over for a
 * few callees, which get compiled. A dispatcher over a thousand small functions would pay it for long, and
 * then pay to compile them all, so it is better off interpreted. So is code that does little but throw. */
#include "plugin/handovers.h"
#include "plugin/code.h"
#include "plugin/engine.h"
#include "plugin/sites.h"

enum {
    ONE_IN = 61, /* calls are traced to their caller; a prime, so as not to keep step with the program */
    ALLOWED_PER_TICK = 4000,
    MOST_EXCESS = 48000, /* about what 400 callees cause before they look promising */
};

static void charge(graft_code *code, uint32_t count, const char *why)
{
    const ledger *account = &code->engine->ledger;
    if (!code->site || !ledger_is_kept(account))
        return;
    handovers *own = &code->handovers;
    uint32_t allowance = account->all_ticks * ALLOWED_PER_TICK;
    uint32_t earned = allowance - own->allowance;
    own->excess = count + (own->excess > earned ? own->excess - earned : 0);
    own->allowance = allowance;
    if (own->excess >= MOST_EXCESS)
        site_rest(code->site, why);
}

void handovers_note_call(graft_engine *engine, const void *from)
{
    if (!from || ++engine->handover_calls % ONE_IN)
        return;
    graft_code *caller = code_containing(engine, (uintptr_t)from - 1);
    if (caller)
        charge(caller, ONE_IN, "it mostly calls functions that are not worth compiling");
}

void handovers_note_exit(graft_code *code)
{
    charge(code, 1, "it is left too often to gain anything");
}
