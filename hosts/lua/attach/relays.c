/* A hook of the program's is called through a relay, which keeps from it what happens in trampolines, and
 * lends its countdown to Graft's own hooks. Each hook function has its relay, since the function is all that
 * a new thread inherits. */
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/attach/bridge.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/races.h"
#include "hosts/lua/runtime/steps.h"
#include <stdatomic.h>

/* With a shorter period, entering and leaving compiled code would cost more than it saves. */
enum { RELAYS = 8, LEAST_PERIOD = 200 };

static _Atomic(lua_Hook) relayed[RELAYS];

static uint32_t *borrower_slot(const lua_State *L)
{
    return &((vm_padded_slot *)L->stack)->spare;
}

lua_Hook borrower(const lua_State *L)
{
    return is_borrowed(L) ? own_hooks[*borrower_slot(L)] : NULL;
}

void borrow_countdown(lua_State *L, lua_Hook own)
{
    if (!is_borrowed(L))
        set_integer(L->stack, L->hook_countdown);
    L->hook_mask |= MASK_IS_BORROWED;
    L->hook_countdown = 1;
    for (*borrower_slot(L) = 0; own_hooks[*borrower_slot(L)] != own;)
        ++*borrower_slot(L);
}

void repay_countdown(lua_State *L)
{
    if (is_borrowed(L))
        L->hook_countdown = (int)L->stack->as.integer;
    L->stack->tag = TAG_NIL;
    L->hook_mask &= HOOK_EVENTS;
}

/* Where hooks are not allowed, as in a finalizer, Lua starts the countdown again without a word. */
void refund_trampoline(lua_State *L)
{
    if (!is_borrowed(L)) {
        charge_steps(L, -STEPS_TO_STUB);
        if (L->hook_countdown > L->hook_period)
            L->hook_countdown -= L->hook_period;
    } else if (L->hook_countdown > 1) {
        charge_steps(L, L->hook_period - L->hook_countdown);
        repay_countdown(L);
    } else if (!borrower(L)) {
        repay_countdown(L);
    }
}

/* Returns whether the program's hook is due. If so it comes alone, since it may yield or raise an error. */
static bool take_borrowed_step(lua_State *L, lua_Debug *event)
{
    lua_Hook own = borrower(L);
    if (--L->stack->as.integer == 0) {
        L->stack->as.integer = L->hook_period;
        repay_countdown(L);
        give_way(L);
        return true;
    }
    L->hook_countdown = 1;
    if (own)
        own(L, event);
    else
        repay_countdown(L);
    return false;
}

static void relay(lua_Hook hook, lua_State *L, lua_Debug *event)
{
    attachment *self = attachment_of(L);
    int steps = self ? steps_towards_stub(self, L) : 0;
    bool is_count = event->event == LUA_HOOKCOUNT;
    if (steps > 0) {
        self->owes_line |= event->event == LUA_HOOKLINE;
        if (is_count && !is_borrowed(L)) {
            L->hook_countdown = steps;
            borrow_countdown(L, NULL);
        }
        L->hook_countdown = is_count ? 1 : L->hook_countdown;
    } else if (!is_count || !is_borrowed(L) || take_borrowed_step(L, event)) {
        hook(L, event);
        if (is_count && self && L->status == LUA_OK && L->hook_period >= LEAST_PERIOD && !tick(self, L))
            take_due_sample(self, L);
    }
}

#define DEFINE_RELAY(which)                                   \
    static void relay_##which(lua_State *L, lua_Debug *event) \
    {                                                         \
        relay(relayed[which], L, event);                      \
    }
DEFINE_RELAY(0)
DEFINE_RELAY(1)
DEFINE_RELAY(2)
DEFINE_RELAY(3)
DEFINE_RELAY(4)
DEFINE_RELAY(5)
DEFINE_RELAY(6)
DEFINE_RELAY(7)

static const lua_Hook relays[RELAYS] = {relay_0, relay_1, relay_2, relay_3,
                                        relay_4, relay_5, relay_6, relay_7};

/* NULL unless it is a relay. */
static lua_Hook relayed_by(lua_Hook hook)
{
    for (int which = 0; which < RELAYS; which++)
        if (hook == relays[which])
            return relayed[which];
    return NULL;
}

/* The hook itself if none is left. */
lua_Hook relay_for(lua_Hook hook)
{
    for (int which = 0; which < RELAYS && !is_own_hook(hook) && !relayed_by(hook); which++) {
        lua_Hook present = relayed[which];
        if (present == hook ||
            (!present &&
             (atomic_compare_exchange_strong(&relayed[which], &present, hook) || present == hook)))
            return relays[which];
    }
    return hook;
}

void relay_hook(lua_State *L)
{
    L->hook = relay_for(L->hook);
}

lua_Hook foreign_hook(const lua_State *L)
{
    lua_Hook hook = L->hook;
    return is_own_hook(hook) ? NULL : relayed_by(hook) ?: hook;
}

bool forbids_trampolines(const lua_State *L)
{
    return has_foreign_hook(L) && !((L->hook_mask & HOOK_EVENTS) == LUA_MASKCOUNT &&
                                    L->hook_period >= LEAST_PERIOD && relayed_by(L->hook));
}

/* Makes Lua take the next instruction for the target of a jump back, where it reports the line. */
static void force_line_event(lua_State *L)
{
#if LUA_VERSION_NUM == 503
    L->last_traced_pc = L->call->saved_pc;
#else
    L->last_traced_pc = called_proto(L->call)->code_count - 1;
#endif
}

static void reinstating_hook(lua_State *L, lua_Debug *event)
{
    attachment *self = attachment_of(L);
    const saved_hook *saved = &self->deferred;
    unsigned seen = begin_hook_change(L);
    if (L->hook != reinstating_hook || steps_towards_stub(self, L) > 0)
        return;
    L->hook = saved->hook;
    L->hook_period = saved->period;
    L->hook_countdown = saved->countdown;
    L->hook_mask = saved->mask;
    end_hook_change(L, seen);
    if (self->owes_line)
        force_line_event(L);
    self->owes_line = false;
    if (saved->mask & LUA_MASKCOUNT && --L->hook_countdown == 0) {
        L->hook_countdown = saved->period;
        saved->hook(L, event);
    }
}

/* The hook is held back until the stub is out of sight, because it may have no relay. */
void hide_way_back(attachment *self, lua_State *L, bool leaves_interpreter)
{
    unsigned seen = begin_hook_change(L);
    if (L->hook == reinstating_hook) /* The last way back led straight to a trampoline. */
        return;
    if (forbids_trampolines(L) && L->hooks_allowed && !leaves_interpreter) {
        self->deferred = (saved_hook){L->hook, L->hook_mask, L->hook_period, L->hook_countdown};
        set_hook(L, reinstating_hook, LUA_MASKCOUNT | (L->hook_mask & LUA_MASKLINE));
        end_hook_change(L, seen);
    } else if (!is_borrowed(L)) {
        charge_steps(L, -STEPS_FROM_STUB);
    }
}

saved_hook programs_hook(const lua_State *L)
{
    saved_hook set = {L->hook, L->hook_mask & HOOK_EVENTS, L->hook_period, L->hook_countdown};
    if (set.hook == reinstating_hook)
        set = attachment_of(L)->deferred;
    if (set.hook && is_own_hook(set.hook))
        return (saved_hook){0};
    set.hook = set.hook ? relayed_by(set.hook) ?: set.hook : NULL;
    return set;
}
