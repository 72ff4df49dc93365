/* An instruction's steps are added to REGISTER_STEPS as it ends, so its guards find it uncounted. They reach
 * the thread's countdown at each poll, and before other code can run. Whatever pays for an instruction ahead
 * of its end counts it out again. */
#include "hosts/lua/translate/counting.h"
#include "hosts/lua/runtime/steps.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"

bool shares_step_with_test(const vm_proto *proto, int pc)
{
    return LUA_VERSION_NUM == 503 && pc > 0 && decode(proto, pc).opcode == OP_CLOSE &&
           is_test(opcode_of(proto->code[pc - 1]));
}

/* Lua 5.3 starts a loop by a jump to its end. */
int steps_of(const translator *t)
{
    vm_opcode opcode = t->instruction.opcode;
    if (LUA_VERSION_NUM > 503)
        return 1;
    if (shares_step_with_test(t->proto, t->pc))
        return 0;
    return opcode == OP_FOR_PREPARE || opcode == OP_FOR_IN ? 2 : 1;
}

int steps_to_call(const translator *t)
{
    return t->instruction.opcode == OP_ARITHMETIC ? t->instruction.length : steps_of(t);
}

static void set_steps(const translator *t, graft_value steps)
{
    graft->set_register(t->builder, REGISTER_STEPS, 0, steps);
}

void count_steps(const translator *t, int count)
{
    if (t->owner->counts_steps)
        set_steps(t, op2k(t, GRAFT_ADD, region_register(t, REGISTER_STEPS), count));
}

static graft_value load_mask(const translator *t)
{
    return graft->load(t->builder, GRAFT_I32, region_register(t, REGISTER_THREAD),
                       offsetof(lua_State, hook_mask), ALIAS_FRAMES, GRAFT_VOLATILE);
}

/* A countdown of 1 may be borrowed, or that of a hook of Graft's. */
void pay_steps(const translator *t, int count)
{
    if (!t->owner->counts_steps)
        return;
    graft_value thread = region_register(t, REGISTER_THREAD);
    graft_value steps = op2k(t, GRAFT_ADD, region_register(t, REGISTER_STEPS), count);
    graft_block done = when(t, load_mask(t), GRAFT_LIKELY);
    graft_value countdown = GRAFT_LOAD(t, thread, lua_State, hook_countdown, ALIAS_FRAMES);
    graft_value left = op2(t, GRAFT_SUB, countdown, steps);
    graft_block plain = graft->block(t->builder, false), other = graft->block(t->builder, false);
    graft->branch(t->builder, op2k(t, GRAFT_SGT, op2(t, GRAFT_SMIN, countdown, left), 1), plain, other,
                  GRAFT_LIKELY);
    graft->begin(t->builder, other);
    CALL(t, charge_steps, thread, steps);
    graft->jump(t->builder, done);
    graft->begin(t->builder, plain);
    GRAFT_STORE(t, thread, lua_State, hook_countdown, left, ALIAS_FRAMES);
    end_when(t, done);
    set_steps(t, i32(t, 0));
}

/* Returning from an inlined function is no poll. */
static int steps_until_poll(const translator *t)
{
    int steps = 0;
    for (uint32_t depth = 0; depth <= graft->depth(t->builder); depth++)
        steps += longest_run(graft->frame(t->builder, depth)->user);
    return steps;
}

static const char why[] = "a sample or a debug hook was due";

/* Recursion has to notice a hook that was set from outside, and for that one look in each frame is enough. */
void poll_hook_before_call(const translator *t)
{
    if (t->owner->counts_steps)
        poll_hook(t, t->resume_pc);
    else
        expect(
            t,
            negation(t, GRAFT_LOAD(t, region_register(t, REGISTER_THREAD), lua_State, hook_mask, IMMUTABLE)),
            why);
}

void poll_hook(const translator *t, int pc)
{
    graft_value mask = load_mask(t), thread = region_register(t, REGISTER_THREAD);
    if (!t->owner->counts_steps) {
        graft->require(t->builder, negation(t, mask), (uint32_t)pc, GRAFT_EXPECTED, why);
        return;
    }
    graft_block done = when(t, mask, GRAFT_LIKELY);
    graft_value left = op2(t, GRAFT_SUB, GRAFT_LOAD(t, thread, lua_State, hook_countdown, ALIAS_FRAMES),
                           region_register(t, REGISTER_STEPS));
    graft_value only_counts = op2k(t, GRAFT_EQ, op2k(t, GRAFT_AND, mask, HOOK_EVENTS), LUA_MASKCOUNT);
    graft->require(t->builder, only_counts, (uint32_t)pc, GRAFT_EXPECTED, why);
    graft->require(t->builder, op2k(t, GRAFT_SGT, left, steps_until_poll(t)), (uint32_t)pc, GRAFT_EXPECTED,
                   why);
    GRAFT_STORE(t, thread, lua_State, hook_countdown, left, ALIAS_FRAMES);
    end_when(t, done);
    set_steps(t, i32(t, 0));
}
