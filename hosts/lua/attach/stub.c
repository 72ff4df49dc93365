/* Passing control between the interpreter and compiled code. A trampoline leads to the stub, enter_site.
 * While compiled code runs, the stub's CallInfos are off the list ("lent"), so that the code runs as the Lua
 * frame itself. An error or a yield jumps past the stub, which leaves them to be reclaimed. */
#include "hosts/lua/attach/stub.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/cycles.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/lending.h"
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/attach/watch.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/slow_path.h"
#include <stdlib.h>

/* Runs an interpreter from L->call until a fresh frame returns. What could yield before still can. */
static void interpret(attachment *self, lua_State *L)
{
    arrange_blame(L);
    int count = push_crossing(self, L, hook_state(L));
    L->hooks_allowed = false;
    add_yield_bars(L, -1);
    lua_call(L, count, 0);
    add_yield_bars(L, 1);
}

/* After RESUME_INTERPRETER from the region of `frame`: readies the frames from there up for one interpreter.
 * A metamethod's frame is fresh: it needs an interpreter of its own, and counts as a C call. */
static void deoptimise_frames(attachment *self, lua_State *L, const vm_call *frame)
{
    int handlers = 0;
    for (const vm_call *call = L->call; call != frame->previous; call = call->previous) {
        const function *running = function_of(called_proto(call));
        if (running && running->templates)
            settle_constructors(running, call);
        handlers += call != frame && call->status & CALL_IS_FRESH;
    }
    while (handlers-- > 0) {
        add_c_calls(L, handlers);
        interpret(self, L);
        add_c_calls(L, -handlers);
        finish_metamethod(L);
    }
}

void finish_frame(lua_State *L, const vm_call *frame)
{
    attachment *self = attachment_of(L);
    deoptimise_frames(self, L, frame);
    add_c_calls(L, -1); /* The interpreter takes the level of C calls that was counted for the region. */
    interpret(self, L);
    add_c_calls(L, 1);
}

/* An inner loop may end by jumping straight to the outer loop's header, whose site has to hear of it. */
static void continue_at_outer_site(function *running, const site *entered, vm_call *frame)
{
    int pc = (int)(frame->saved_pc - running->body);
    const site *outer = entered->is_loop && pc < entered->pc ? loop_site_at(running, pc) : NULL;
    if (outer && is_live(outer) && running->is_armed)
        frame->saved_pc = trampoline_of(running, outer);
}

static int run_site(attachment *self, lua_State *L, const site *place)
{
    vm_call *stub = L->call, *frame = set_stub_aside(L);
    function *running = function_of(called_proto(frame));
    size_t index = lend(self, L, stub);

    graft->enter(self->base.engine, __builtin_frame_address(0));
    int32_t outcome = ((region_code *)place->code)(L, frame, frame_base(frame));
    graft->leave(self->base.engine, __builtin_frame_address(0));

    if (outcome == RESUME_INTERPRETER) {
        deoptimise_frames(self, L, frame);
        next_call(L, L->call);
    }
    take_back(self, stub, index);
    if (outcome == YIELDED) {
        put_stub_back(L, stub);
        return lua_yield(L, yielded_count(L));
    }
    if (outcome != RESUME_INTERPRETER) {
        pop_call(L, frame, frame->function, outcome);
        return resume_caller(self, L, frame, stub);
    }
    if (L->call == frame && function_of(called_proto(frame)) == running)
        continue_at_outer_site(running, place, frame);
    return resume_interpreter(self, L, frame, stub);
}

/* Compiled code that does not count has to go, and no trampoline may take steps that the stub cannot give
 * back. */
static void start_counting(attachment *self)
{
    self->base.counts_steps = true;
    graft->assumption_break(self->base.locals_untouched);
    size_t position = 0;
    for (function *adopted; (adopted = next_function(self, &position));)
        update_trampolines(adopted);
}

/* Whether the thread's hook leaves the site to the plugin. */
static bool is_free_of_hook(attachment *self, lua_State *L, const function *running)
{
    if (forbids_trampolines(L)) {
        hide_functions(self);
        return false;
    }
    if (!has_foreign_hook(L))
        count_hooked_hit(self, L);
    else if (!self->base.counts_steps)
        start_counting(self);
    return has_foreign_hook(L) && hook_allows(&self->base, L, running);
}

int enter_site(lua_State *L)
{
    vm_call *frame = frame_below(L->call);
    function *running = function_of(called_proto(frame));
    attachment *self = owner_of(running);
    site *place = site_of_trampoline(running, frame->saved_pc - 1);
    frame->saved_pc = running->body + place->pc;
    note_running(L);

    if (L->hook_mask)
        refund_trampoline(L);
    if (LUA_VERSION_NUM == 504 && frame->status & CALL_IS_FRESH && is_lua_call(frame->previous) &&
        opcode_of(frame->previous->saved_pc[-1]) == OP_CONCAT)
        switch_site_off(running, running->sites);
    if (is_near_overflow(L)) {
        ignore_cycles(self);
        hide_functions(self);
    } else if ((!L->hook_mask || is_free_of_hook(self, L, running)) && is_live(place)) {
        switch (hit_site(L, running, place, frame)) {
        case GRAFT_ENTER:
            if (may_nest(&self->base, L) && make_room_to_lend(self, L) && reserve_calls(&self->base))
                return run_site(self, L, place);
            break;
        case GRAFT_RECORD: start_recording(L); break;
        case GRAFT_DISARM: switch_site_off(running, place); break;
        case GRAFT_PAUSE: pause_site(running, place); break;
        case GRAFT_INTERPRET: break;
        }
    }
    return resume_at(self, L, frame->saved_pc);
}

/* The caller has left a vararg callee's arguments adjusted, as its entry site expects. */
int32_t call_idle_function(lua_State *L, vm_call *call, vm_value *base)
{
    vm_proto *proto = called_proto(call);
    function *callee = function_of(proto);
    attachment *self = attachment_of(L);
    const void *from = __builtin_return_address(0);
    L->call = call;
    call->saved_pc = (callee ? callee->body : proto->code) + entry_pc(proto);
    if (!callee || !callee->is_wanted)
        callee = graft->stranger_called(self->base.engine, from) ? take_interest(self, proto, call) : NULL;
    L->top = call->top;
    graft_action action = callee ? graft->site_called(callee->sites[0].handle, from) : GRAFT_INTERPRET;
    if (action == GRAFT_RECORD)
        start_recording(L);
    else if (callee && callee->sites[0].code != (graft_address)call_idle_function)
        return ((region_code *)callee->sites[0].code)(L, call, base);
    return RESUME_INTERPRETER;
}
