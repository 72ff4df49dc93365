/* Graft's debug hooks, none of which stays on: one takes a sample, one single-steps a recording, one waits
 * for a new chunk to be called, one serves blame.c, and one holds a hook of the program's back until the stub
 * is out of sight. */
#include "hosts/lua/translate/profile.h"

enum {
    SLOTS_PER_TICK = 1024, /* Of the thread set. */
    SAMPLED_CALLERS = 12,
    CALLS_TO_WATCH = 64,
};

static void sample_hook(lua_State *L, lua_Debug *event);
static void record_hook(lua_State *L, lua_Debug *event);
static void chunk_hook(lua_State *L, lua_Debug *event);
static void blame_hook(lua_State *L, lua_Debug *event);

/* Unlike lua_sethook, takes no longer in a deep recursion. */
static void set_hook(lua_State *L, lua_Hook hook, int mask)
{
    L->hook = hook;
    L->hook_period = L->hook_countdown = 1;
    L->hook_mask = mask;
    for (vm_call *call = L->call; call; call = call->previous) {
        if (is_lua_call(call)) {
            call->trap = 1;
            break;
        }
    }
}

static void clear_hook(lua_State *L)
{
    L->hook_mask = L->hook_period = L->hook_countdown = 0;
    L->hook = NULL;
}

bool is_being_recorded(const lua_State *L)
{
    return L->hook == record_hook;
}

bool has_foreign_hook(const lua_State *L)
{
    lua_Hook hook = L->hook;
    return hook && hook != sample_hook && hook != record_hook && hook != chunk_hook && hook != blame_hook;
}

void drop_sample(lua_State *L)
{
    if (L->hook == sample_hook)
        clear_hook(L);
}

static bool is_running(const lua_State *thread)
{
    return thread->status == LUA_OK && thread->call != &thread->base_call;
}

static void arm_if_unhooked(lua_State *thread, lua_Hook hook, int mask)
{
    if (!thread->hook && !thread->hook_mask)
        set_hook(thread, hook, mask);
}

/* Nothing says which thread runs. Among very many, a window of them is armed whether running or not, so that
 * they give their sample when they are next resumed. */
void tick(void *data)
{
    adapter *self = data;
    thread_set *set = &self->threads;
    if (self->hold_ticks || !self->is_on ||
        atomic_flag_test_and_set_explicit(&set->in_use, memory_order_acquire))
        return;
    if (is_running(self->global->main_thread))
        arm_if_unhooked(self->global->main_thread, sample_hook, LUA_MASKCOUNT);
    bool sees_all = set->capacity <= SLOTS_PER_TICK;
    for (size_t left = sees_all ? set->capacity : SLOTS_PER_TICK; left > 0; left--) {
        lua_State *thread = set->slots[set->cursor++ & (set->capacity - 1)];
        if (thread && thread->call && (is_running(thread) || (!sees_all && left % 64 == 0)))
            arm_if_unhooked(thread, sample_hook, LUA_MASKCOUNT);
    }
    atomic_flag_clear_explicit(&set->in_use, memory_order_release);
}

/* A hooked thread must not meet a trampoline, and any thread may run any function. */
bool may_arm(adapter *self)
{
    size_t position = 0;
    for (const lua_State *thread; self->may_be_hooked && (thread = next_thread(self, &position));) {
        bool is_dead = thread->status > LUA_YIELD || (thread->call == &thread->base_call &&
                                                      thread->top == thread->stack + 1 && position > 1);
        if (has_foreign_hook(thread) && !is_dead)
            return false;
    }
    self->may_be_hooked = false;
    return self->is_on;
}

static bool names_concat(const adapter *self, const vm_proto *proto, vm_instruction instruction)
{
    return opcode_of(instruction) == OP_SETFIELD &&
           proto->constants[field_b(instruction)].as.string == self->global->event_names[EVENT_CONCAT];
}

function *take_interest(adapter *self, vm_proto *proto, const vm_call *except)
{
    bool is_new = !function_of(proto);
    function *adopted = adopt(self, proto, except);
    if (adopted && (!adopted->is_armed || adopted->has_paused_sites) && may_arm(self))
        arm_function(adopted);
    for (int pc = 0; is_new && self->is_eager && pc < proto->code_count; pc++) {
        vm_instruction instruction = proto->code[pc];
        function *inner = opcode_of(instruction) == OP_CLOSURE
                              ? take_interest(self, proto->children[field_bx(instruction)], NULL)
                              : NULL;
        if (inner && names_concat(self, proto, proto->code[pc + 1]))
            switch_site_off(inner, inner->sites);
    }
    return adopted;
}

static void restore_blame(lua_State *L)
{
    function *running = function_of(called_proto(L->call));
    const vm_instruction *blamed =
        running && running->divides ? pc_to_blame(running, L->call->saved_pc - 1) : NULL;
    if (blamed)
        L->call->saved_pc = blamed;
}

static void blame_hook(lua_State *L, lua_Debug *event)
{
    (void)event;
    clear_hook(L);
    restore_blame(L);
}

void arrange_blame(lua_State *L)
{
    function *running = function_of(called_proto(L->call));
    if (running && running->divides && L->hooks_allowed && pc_to_blame(running, L->call->saved_pc))
        arm_if_unhooked(L, blame_hook, LUA_MASKCOUNT);
}

static void sample_hook(lua_State *L, lua_Debug *event)
{
    (void)event;
    adapter *self = adapter_of(L);
    vm_proto *proto = called_proto(L->call);
    note_running(L);
    if (!function_of(proto) && takes_open_list(L->call->saved_pc[-1]))
        return;
    clear_hook(L);
    start_pool(self);
    if (!may_arm(self))
        return;
    const vm_call *caller = L->call->previous;
    for (int left = SAMPLED_CALLERS; caller && left > 0; left--, caller = caller->previous)
        if (is_lua_call(caller))
            take_interest(self, called_proto(caller), NULL);

    function *running = function_of(proto);
    if (running) {
        ptrdiff_t pc = L->call->saved_pc - 1 - running->body;
        graft->sampled(running->handle, pc < 0 ? 0 : (uint32_t)pc);
        arm_function(running);
        restore_blame(L);
    } else if (can_adopt(self, proto, L->call)) {
        adopt_after_hook(self, L);
    }
}

static void chunk_hook(lua_State *L, lua_Debug *event)
{
    (void)event;
    if (is_lua_call(L->call) && !function_of(called_proto(L->call)))
        set_hook(L, sample_hook, LUA_MASKCOUNT);
    else if (--adapter_of(L)->calls_to_watch <= 0)
        clear_hook(L);
}

void watch_for_new_chunk(adapter *self)
{
    stop_recording(self);
    self->calls_to_watch = CALLS_TO_WATCH;
    size_t position = 0;
    for (lua_State *thread; (thread = next_thread(self, &position));)
        if (is_running(thread) || thread == self->global->main_thread)
            arm_if_unhooked(thread, chunk_hook, LUA_MASKCALL);
}

void stop_recording(adapter *self)
{
    lua_State *thread = self->recorded_thread;
    if (!thread)
        return;
    if (is_being_recorded(thread))
        clear_hook(thread);
    self->recorded_thread = NULL;
    graft->record_end(self->engine);
}

/* The plugin has already ended any earlier trace. */
void start_recording(adapter *self, lua_State *L)
{
    if (self->recorded_thread && is_being_recorded(self->recorded_thread))
        clear_hook(self->recorded_thread);
    self->recorded_thread = L;
    self->last_result_count = -1;
    self->hold_ticks++;
    if (has_foreign_hook(L) || !L->hooks_allowed)
        stop_recording(self);
    else
        set_hook(L, record_hook, LUA_MASKCOUNT | LUA_MASKRET);
    self->hold_ticks--;
}

static void record_hook(lua_State *L, lua_Debug *event)
{
    adapter *self = adapter_of(L);
    if (event->event == LUA_HOOKRET) { /* A count hook is not shown where an open list ends. */
        self->last_result_count = L->call->status & CALL_TRANSFERS ? L->call->transferred_count : 0;
        return;
    }
    vm_proto *proto = called_proto(L->call);
    function *running = function_of(proto);
    note_running(L);
    if (L != self->recorded_thread) {
        clear_hook(L); /* A new coroutine inherited it. */
    } else if (running) {
        ptrdiff_t pc = L->call->saved_pc - 1 - running->body;
        if (pc >= 0 && !record_instruction(L, running, (int)pc))
            stop_recording(self);
        restore_blame(L);
    } else if (!can_adopt(self, proto, L->call)) {
        stop_recording(self);
    } else if (!takes_open_list(L->call->saved_pc[-1])) {
        adopt_after_hook(self, L);
    }
}

static void reinstating_hook(lua_State *L, lua_Debug *event)
{
    const saved_hook *saved = &adapter_of(L)->deferred;
    L->hook = saved->hook;
    L->hook_period = saved->period;
    L->hook_countdown = saved->countdown;
    L->hook_mask = saved->mask;
    if (saved->mask & LUA_MASKCOUNT && --L->hook_countdown == 0) {
        L->hook_countdown = saved->period;
        saved->hook(L, event);
    }
}

/* Otherwise it would hear the stub return twice. */
void defer_foreign_hook(adapter *self, lua_State *L)
{
    self->deferred = (saved_hook){L->hook, L->hook_mask, L->hook_period, L->hook_countdown};
    set_hook(L, reinstating_hook, LUA_MASKCOUNT | (L->hook_mask & LUA_MASKLINE));
}
