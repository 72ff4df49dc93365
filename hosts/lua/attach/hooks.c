/* Graft's debug hooks, none of which stays on: one takes a sample and adopts what was asked for, one
 * single-steps a recording, one waits for a return to a function that was running when Graft was loaded, and
 * one serves blame.c. The first two also run on the countdown of a count hook of the program's. */
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/allocator.h"
#include "hosts/lua/attach/blame.h"
#include "hosts/lua/attach/census.h"
#include "hosts/lua/attach/interrupts.h"
#include "hosts/lua/attach/overrides.h"
#include "hosts/lua/attach/races.h"
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/attach/standalone.h"
#include "hosts/lua/attach/stub.h"
#include "hosts/lua/attach/watch.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/translate/record.h"

enum { THREADS_PER_TICK = 256, SAMPLED_CALLERS = 12, EVENTS_TO_WAIT = 20000 };

static void sample_hook(lua_State *L, lua_Debug *event);
static void record_hook(lua_State *L, lua_Debug *event);
static void return_hook(lua_State *L, lua_Debug *event);
static void blame_hook(lua_State *L, lua_Debug *event);

const lua_Hook own_hooks[OWN_HOOKS] = {NULL, sample_hook, record_hook, return_hook, blame_hook};

void set_hook(lua_State *L, lua_Hook hook, int mask)
{
    L->hook = hook;
    L->hook_period = L->hook_countdown = 1;
    L->hook_mask = mask;
    for (vm_call *call = L->call; call; call = call->previous) {
        if (is_lua_call(call)) {
            set_trap(call, true);
            break;
        }
    }
}

static void clear_hook(lua_State *L)
{
    unsigned seen = begin_hook_change(L);
    if (has_foreign_hook(L)) {
        repay_countdown(L);
    } else {
        L->hook_mask = L->hook_period = L->hook_countdown = 0;
        L->hook = NULL;
    }
    end_hook_change(L, seen);
}

/* Does nothing if the program has just set a hook that forbids trampolines. */
static void arm(lua_State *L, lua_Hook hook, int mask)
{
    unsigned seen = begin_hook_change(L);
    if (!has_foreign_hook(L))
        set_hook(L, hook, mask);
    else if (!forbids_trampolines(L))
        borrow_countdown(L, hook);
    end_hook_change(L, seen);
}

/* Lua 5.3 runs Lua code on its way back from the stub. */
static bool is_on_bridge(const attachment *self, const lua_State *L)
{
    return STEPS_FROM_STUB > 0 && self && steps_towards_stub(self, L) > 0;
}

/* Whether the instruction that the hook has come before takes an open list, and so cannot give way to
 * another. */
static bool is_in_open_list(const lua_State *L)
{
    const vm_proto *proto = called_proto(L->call);
    instruction next = decode(proto, (int)(L->call->saved_pc - 1 - proto->code));
    return FRAMES_HOLD_THEIR_CODE && takes_open_list(&next);
}

/* A thread that is loading a chunk has a catcher, even with no call. */
static bool is_running(const lua_State *thread)
{
    return thread->status == LUA_OK && (thread->call != &thread->base_call || thread->catcher);
}

static void arm_if_unhooked(lua_State *thread, lua_Hook hook, int mask)
{
    if (hook == sample_hook && is_near_overflow(thread))
        return;
    unsigned seen = begin_hook_change(thread);
    if ((!thread->hook && !thread->hook_mask) || (thread->hook == return_hook && hook == sample_hook))
        set_hook(thread, hook, mask);
    else if (hook == sample_hook && has_foreign_hook(thread) && !forbids_trampolines(thread) &&
             !borrower(thread) && thread->hooks_allowed)
        borrow_countdown(thread, hook);
    end_hook_change(thread, seen);
}

void take_due_sample(attachment *self, lua_State *L)
{
    if (self->is_on && (self->is_sample_due || self->has_new_chunk) && !forbids_trampolines(L) &&
        !borrower(L))
        arm(L, sample_hook, LUA_MASKCOUNT);
}

void give_way(lua_State *L)
{
    attachment *self = attachment_of(L);
    if (self && L == self->recorded_thread)
        stop_recording(self);
}

/* The coroutine that the thread is resuming through coroutine.resume or wrap, or NULL. */
static lua_State *resumed_by(const lua_State *thread)
{
    const vm_value *called = thread->call->function;
    if (is_lua_call(thread->call) || thread->call == &thread->base_call)
        return NULL;
    const vm_value *first = called->tag == TAG_C_CLOSURE ? called->as.c_closure->upvalues : called + 1;
    lua_State *resumed =
        first->tag == TAG_THREAD && thread->top > called + (first == called + 1) ? first->as.pointer : NULL;
    return resumed && is_running(resumed) && c_depth(resumed) > c_depth(thread) ? resumed : NULL;
}

/* Nothing says which thread runs. One that was resumed from C is looked for among a few of the known ones. */
static void interrupt_running_threads(attachment *self)
{
    lua_State *thread = self->base.main_thread;
    for (lua_State *resumed; (resumed = resumed_by(thread));)
        thread = resumed;
    arm_if_unhooked(thread, sample_hook, LUA_MASKCOUNT);
    for (int left = THREADS_PER_TICK; left > 0 && !is_lua_call(thread->call); left--) {
        lua_State *other = next_thread(self, &self->next_to_sample);
        if (!other) {
            self->next_to_sample = 0;
            return;
        }
        if (is_running(other))
            arm_if_unhooked(other, sample_hook, LUA_MASKCOUNT);
    }
}

bool tick(attachment *self, lua_State *running)
{
    if (!self->is_on || (self->is_eager ? !self->is_hidden : !graft->tick(self->base.engine)))
        return false;
    self->is_sample_due = true;
    if (running)
        arm_if_unhooked(running, sample_hook, LUA_MASKCOUNT);
    else
        interrupt_running_threads(self);
    return true;
}

/* A trace would keep the hook from being set. */
void expect_new_chunk(attachment *self)
{
    if (!self->is_on || self->awaits_chunk || !may_watch(self))
        return;
    self->has_new_chunk = self->awaits_chunk = true;
    stop_recording(self);
    interrupt_running_threads(self);
}

void watch_running_code(attachment *self, lua_State *L)
{
    self->has_new_chunk = true;
    self->events_to_wait = EVENTS_TO_WAIT;
    arm_if_unhooked(L, sample_hook, LUA_MASKCOUNT);
}

/* With a count hook, Lua saves the pc at every step. */
static void restore_blame(lua_State *L)
{
    const vm_instruction *blamed =
        has_foreign_hook(L) ? NULL : pc_to_blame(called_proto(L->call), L->call->saved_pc - 1);
    if (blamed)
        L->call->saved_pc = blamed;
}

static void blame_hook(lua_State *L, lua_Debug *event)
{
    (void)event;
    clear_hook(L);
    restore_blame(L);
}

/* A function that called Graft's loader through a C function cannot be adopted until that has returned. */
static void await_held_frame(attachment *self, lua_State *L)
{
    for (const vm_call *callee = L->call, *call; (call = callee->previous); callee = call) {
        if (is_lua_call(call) && holds_callers_pc(callee) && !function_of(called_proto(call)) &&
            has_loop(called_proto(call))) {
            self->awaited_frame = call;
            arm_if_unhooked(L, return_hook, LUA_MASKRET);
            return;
        }
    }
    self->events_to_wait = 0;
}

void count_hooked_hit(attachment *self, lua_State *L)
{
    if (L->hook == return_hook && --self->events_to_wait <= 0)
        clear_hook(L);
}

static void return_hook(lua_State *L, lua_Debug *event)
{
    (void)event;
    attachment *self = attachment_of(L);
    const vm_call *caller = L->call->previous;
    if (!self) {
        clear_hook(L);
    } else if (caller == self->awaited_frame && is_lua_call(caller)) {
        watch_functions(self, called_proto(caller));
        arm_if_unhooked(L, sample_hook, LUA_MASKCOUNT);
    } else {
        count_hooked_hit(self, L);
    }
}

void arrange_blame(lua_State *L)
{
    const vm_proto *proto = called_proto(L->call);
    const function *running = function_of(proto);
    if (running && running->divides && L->hooks_allowed && pc_to_blame(proto, L->call->saved_pc))
        arm_if_unhooked(L, blame_hook, LUA_MASKCOUNT);
}

static void sample_caller(const vm_call *frame)
{
    const vm_proto *proto = called_proto(frame);
    const function *running = function_of(proto);
    function *caller =
        is_lua_call(frame->previous) ? wanted_function_of(called_proto(frame->previous)) : NULL;
    if (caller)
        graft->sampled_caller(caller->handle,
                              (uint32_t)(running ? running->original.code_count : proto->code_count));
}

static void take_sample(attachment *self, lua_State *L)
{
    vm_proto *proto = called_proto(L->call);
    const vm_call *callee = L->call;
    wake_some_functions(self);
    for (int left = SAMPLED_CALLERS; callee->previous && left > 0; left--, callee = callee->previous) {
        vm_proto *caller = is_lua_call(callee->previous) ? called_proto(callee->previous) : NULL;
        if (caller && (function_of(caller) || !holds_callers_pc(callee)))
            request_adoption(self, caller, TO_COMPILE);
    }
    sample_caller(L->call);
    request_adoption(self, proto, TO_COMPILE);
    function *running = wanted_function_of(proto);
    if (running)
        note_sample(running, (int)(L->call->saved_pc - 1 - running->body));
}

static int override_in_protected_call(lua_State *L)
{
    override_library(L);
    return 0;
}

static void override_late_libraries(lua_State *L)
{
    lua_pushcfunction(L, override_in_protected_call);
    if (lua_pcall(L, 0, 0, 0) != LUA_OK)
        lua_pop(L, 1);
}

static void sample_hook(lua_State *L, lua_Debug *event)
{
    (void)event;
    attachment *self = attachment_of(L);
    const vm_proto *proto = called_proto(L->call);
    note_running(L);
    if (is_on_bridge(self, L) || (self && !function_of(proto) && is_in_open_list(L)))
        return;
    clear_hook(L);
    if (self)
        self->awaits_chunk = false;
    /* Where adopted code is running, the program has loaded the chunk, and not the interpreter. */
    if (self && ((self->has_new_chunk && !function_of(proto)) || self->is_sample_due)) {
        relay_interrupts(self);
        widen_closed_window(self);
    }
    if (self && !self->is_told_of_cycles) /* Then nothing else tells of code that has no site. */
        follow_allocator(self);
    if (self && self->has_new_chunk && self->awaits_libraries)
        override_late_libraries(L);
    if (self && show_functions(self)) {
        bool is_sample = self->is_sample_due;
        self->is_sample_due = false;
        review_functions(self, false);
        if (self->has_new_chunk && may_scan(self))
            take_census(self);
        if (is_sample)
            take_sample(self, L);
        if (self->events_to_wait > 0)
            await_held_frame(self, L);
        if (is_requested(self, proto) && may_scan(self) && adopt_after_hook(self, L, is_sample))
            return;
        adopt_requested(self, NULL);
    }
    restore_blame(L);
}

/* The thread's hook goes when it is next called. */
void stop_recording(attachment *self)
{
    if (self->recorded_thread)
        graft->record_end(self->base.engine);
    self->recorded_thread = NULL;
}

/* The plugin has already ended any earlier trace. */
void start_recording(lua_State *L)
{
    attachment *self = attachment_of(L);
    self->recorded_thread = L;
    self->base.last_result_count = -1;
    self->base.last_recorded = NULL;
    if (forbids_trampolines(L) || !L->hooks_allowed)
        stop_recording(self);
    else
        arm(L, record_hook, LUA_MASKCOUNT | (LUA_VERSION_NUM > 503 ? LUA_MASKRET : 0));
}

/* The sample hook does what could not be asked for meanwhile. */
static void end_trace(attachment *self, lua_State *L, lua_Debug *event)
{
    if (self && L == self->recorded_thread)
        stop_recording(self);
    if (L->hook != record_hook && borrower(L) != record_hook) /* A signal handler has just set one. */
        return;
    arm(L, sample_hook, LUA_MASKCOUNT);
    if (event->event == LUA_HOOKCOUNT)
        sample_hook(L, event);
}

static void record_hook(lua_State *L, lua_Debug *event)
{
    attachment *self = attachment_of(L);
    if (!self || L != self->recorded_thread) {
        end_trace(self, L, event);
        return;
    }
#if LUA_VERSION_NUM > 503
    if (event->event == LUA_HOOKRET) { /* A count hook is not shown where an open list ends. */
        self->base.last_result_count = transferred_count(L);
        return;
    }
#endif
    if (is_on_bridge(self, L))
        return;
    vm_proto *proto = called_proto(L->call);
    function *running = function_of(proto);
    note_running(L);
    if (running) {
        ptrdiff_t pc = L->call->saved_pc - 1 - running->body;
        if (!(running->is_wanted || want_function(running)) ||
            (pc >= 0 && !record_instruction(L, running, (int)pc)))
            end_trace(self, L, event);
        else
            restore_blame(L);
    } else if (!is_in_open_list(L)) {
        request_adoption(self, proto, TO_COMPILE);
        if (!is_requested(self, proto) || !may_scan(self) || !adopt_after_hook(self, L, false))
            end_trace(self, L, event);
        else if (function_of(proto))
            record_hook(L, event);
    }
}
