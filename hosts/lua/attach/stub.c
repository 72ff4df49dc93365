/* Passing control between the interpreter and compiled code.
 *
 * A trampoline tail-calls enter_site. When that returns, the interpreter pops two CallInfos whose addresses
 * it has kept, the stub's and the trampoline's frame's, and reloads everything from the one below. So the
 * stub moves those two structs above whichever frame is to go on, giving the frame's contents to another
 * struct if it is still live. While compiled code runs, the stub's CallInfo is off the list ("lent"), so that
 * the code runs as the Lua frame itself. An error or a yield jumps past the stub, which leaves it to be
 * reclaimed.
 *
 * The same return starts a new interpreter on frames that exist already: lua_call runs the "bridge", a Lua
 * function that is nothing but a trampoline, whose stub makes it return to the frame below. */
#include "hosts/lua/attach/stub.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/lending.h"
#include "hosts/lua/attach/watch.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/slow_path.h"
#include <stdlib.h>

/* Trampolines need more stack than the bytecode does, which must not change where it overflows. */
enum { STACK_MARGIN = 100000 };

static void become_empty_frame(vm_call *call, vm_value *top, uint16_t status)
{
    call->function = call->top = top;
    call->wanted = 0;
    call->status = CALL_IS_C | status;
}

/* Returns from the stub to L->call. `frame` is the first CallInfo above that, and `stub` is off the list. */
static int leave_stub(attachment *self, lua_State *L, vm_call *frame, vm_call *stub, uint16_t fresh)
{
    if (L->hook_mask && is_lua_call(L->call))
        L->call->trap = 1;
    insert_call(L, frame, stub);
    become_empty_frame(frame, L->top, fresh);
    become_empty_frame(stub, L->top, 0);
    frame->trap = L->hook_mask != 0;
    L->call = stub;
    if (has_foreign_hook(L) && L->hook_mask & LUA_MASKRET && L->hooks_allowed && !fresh)
        defer_foreign_hook(self, L);
    return 0;
}

static int cross_bridge(lua_State *L)
{
    vm_call *stub = L->call, *frame = stub->previous;
    L->hooks_allowed = stub->function[1].as.integer & 1;
    L->hook_countdown = (int)(stub->function[1].as.integer >> 1);
    L->top = frame->function;
    L->call = frame->previous;
    remove_call(L, stub);
    return leave_stub(attachment_of(L), L, frame, stub, 0);
}

void push_bridge(lua_State *L)
{
    static const char source[] =
        "return function(cross, hook_state) local _ = 0.5 return cross(hook_state) end";
    if (luaL_loadbuffer(L, source, sizeof source - 1, "=graft") != LUA_OK)
        lua_error(L);
    lua_call(L, 0, 1);
}

/* Runs an interpreter from L->call until a fresh frame returns. No hook sees or counts the bridge, and what
 * could yield before still can. */
static void interpret(attachment *self, lua_State *L)
{
    arrange_blame(L);
    set_object(L->top++, self->bridge);
    L->top->as.function = cross_bridge;
    (L->top++)->tag = TAG_C_FUNCTION;
    set_integer(L->top++, (int64_t)L->hook_countdown * 2 + (L->hooks_allowed != 0));
    L->hooks_allowed = false;
    L->c_calls -= FORBIDS_YIELD;
    lua_call(L, 2, 0);
    L->c_calls += FORBIDS_YIELD;
}

/* After RESUME_INTERPRETER from the region of `frame`: readies the frames from there up for one interpreter.
 * A metamethod's frame is fresh: it needs an interpreter of its own, and counts as a C call. */
static void deoptimise_frames(attachment *self, lua_State *L, const vm_call *frame)
{
    uint32_t handlers = 0;
    for (const vm_call *call = L->call; call != frame->previous; call = call->previous) {
        const function *running = function_of(called_proto(call));
        if (running && running->templates)
            settle_constructors(running, call);
        handlers += call != frame && call->status & CALL_IS_FRESH;
    }
    while (handlers-- > 0) {
        L->c_calls += handlers;
        interpret(self, L);
        L->c_calls -= handlers;
        finish_metamethod(L);
    }
}

void finish_frame(lua_State *L, const vm_call *frame)
{
    attachment *self = attachment_of(L);
    deoptimise_frames(self, L, frame);
    L->c_calls--; /* The interpreter takes the level of C calls that was counted for the region. */
    interpret(self, L);
    L->c_calls++;
}

/* Resumes L->call, which is `frame` or a callee of it. */
static int resume_interpreter(attachment *self, lua_State *L, vm_call *frame, vm_call *stub)
{
    vm_call *heir = L->call->next;
    arrange_blame(L);
    remove_call(L, heir);
    *heir = *frame;
    heir->previous->next = heir;
    if (heir->next)
        heir->next->previous = heir;
    if (L->call == frame)
        L->call = heir;
    insert_call(L, L->call, frame);
    return leave_stub(self, L, frame, stub, 0);
}

static int return_results(attachment *self, lua_State *L, vm_call *frame, vm_call *stub, int count)
{
    pop_call(L, frame, frame->function, count);
    return leave_stub(self, L, frame, stub, frame->status & CALL_IS_FRESH);
}

static int do_nothing(lua_State *L)
{
    (void)L;
    return 0;
}

/* Leaves it to Lua to find the memory, since it can collect, or else raise the error. */
static void reserve_next_call(lua_State *L)
{
    if (!L->call->next) {
        lua_pushcfunction(L, do_nothing);
        L->c_calls--; /* The program has not nested another call. */
        lua_call(L, 0, 0);
        L->c_calls++;
    }
}

static int resume_at(attachment *self, lua_State *L, const vm_instruction *pc)
{
    vm_call *stub = L->call;
    vm_call *frame = stub->previous;
    frame->saved_pc = pc;
    reserve_next_call(L);
    remove_call(L, stub);
    L->call = frame;
    L->top = frame->top;
    return resume_interpreter(self, L, frame, stub);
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
    vm_call *stub = L->call;
    vm_call *frame = stub->previous;
    function *running = function_of(called_proto(frame));
    remove_call(L, stub);
    size_t index = lend(self, L, stub);
    L->call = frame;

    graft->enter(self->base.engine, __builtin_frame_address(0));
    int32_t outcome = ((region_code *)place->code)(L, frame, frame->function + 1);
    graft->leave(self->base.engine, __builtin_frame_address(0));

    if (outcome == RESUME_INTERPRETER) {
        deoptimise_frames(self, L, frame);
        next_call(L, L->call);
    }
    take_back(self, stub, index);
    if (outcome == YIELDED) {
        insert_call(L, L->call, stub);
        return lua_yield(L, L->call->yielded_count);
    }
    if (outcome != RESUME_INTERPRETER)
        return return_results(self, L, frame, stub, outcome);
    if (L->call == frame && function_of(called_proto(frame)) == running)
        continue_at_outer_site(running, place, frame);
    return resume_interpreter(self, L, frame, stub);
}

int enter_site(lua_State *L)
{
    vm_call *frame = L->call->previous;
    function *running = function_of(called_proto(frame));
    attachment *self = owner_of(running);
    site *place = site_of_trampoline(running, frame->saved_pc - 1);
    frame->saved_pc = running->body + place->pc;
    note_running(L);

    if (frame->status & CALL_IS_FRESH && is_lua_call(frame->previous) &&
        opcode_of(frame->previous->saved_pc[-1]) == OP_CONCAT)
        switch_site_off(running, running->sites);
    if (has_foreign_hook(L) || L->top - L->stack > STACK_SLOT_LIMIT - STACK_MARGIN) {
        hide_functions(self);
    } else if (L->hook_mask) {
        count_hooked_hit(self, L);
    } else {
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
    call->saved_pc = (callee ? callee->body : proto->code) + (proto->is_vararg ? 1 : 0);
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

static int adopt_caller(lua_State *L)
{
    attachment *self = attachment_of(L);
    vm_call *frame = L->call->previous;
    frame->saved_pc--;
    *(vm_instruction *)frame->saved_pc = self->displaced;
    vm_proto *proto = called_proto(frame);
    adopt_requested(self, frame);
    function *adopted = function_of(proto);
    if (!adopted)
        stop_recording(self);
    else if (self->is_displaced_by_sample && adopted->is_wanted)
        note_sample(adopted, (int)(frame->saved_pc - adopted->body));
    bool is_at_entry = adopted && adopted->is_armed &&
                       frame->saved_pc == adopted->body + adopted->sites[0].pc &&
                       !loop_site_at(adopted, adopted->sites[0].pc);
    return resume_at(self, L, is_at_entry ? trampoline_of(adopted, adopted->sites) : frame->saved_pc);
}

/* A hook cannot move the pc, so the next instruction gives way to a tail call, which puts it back. Stack and
 * CallInfos are reserved first, so that nothing can run or fail in between. */
bool adopt_after_hook(attachment *self, lua_State *L, bool is_sample)
{
    vm_call *frame = L->call;
    int spare = called_proto(frame)->register_count;
    if (!lua_checkstack(L, 2 * LUA_MINSTACK) || !add_call_after(L, frame) || !add_call_after(L, frame->next))
        return false;
    self->is_displaced_by_sample = is_sample;
    vm_instruction *next = (vm_instruction *)frame->saved_pc - 1;
    self->displaced = *next;
    *next = encode_ab(OP_TAILCALL, spare, 1);
    frame->function[1 + spare].as.function = adopt_caller;
    frame->function[1 + spare].tag = TAG_C_FUNCTION;
    return true;
}
