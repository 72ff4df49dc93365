/* When functions are adopted, hidden and given up.
 *
 * Adopting moves a function's bytecode, and with it the pc of its frames on every thread. Looking through the
 * threads is held to a share of the time, so requests wait in a set, and one look serves them all.
 *
 * Lua must never free a Proto that has our arrays, and nothing says when it is about to. So adopted Protos
 * are anchored, and are given up once no closure leads to them. */
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/census.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/table.h"

enum { IS_HELD = 4 }; /* Beside a request's `interest`. */

/* A search for dead functions costs about as much as a sweep of the whole heap. */
enum { CREDIT_PER_SEARCH = 128, CREDIT_PER_CYCLE = 8, CREDIT_PER_MINOR_CYCLE = 1, LEAST_GROWTH = 64 * 1024 };
enum { MOST_REQUESTS = 4096, WOKEN_PER_TICK = 2, TRIED_PER_TICK = 16, TOKENS_TO_ARM = 16 };

function *next_function(const attachment *self, size_t *position)
{
    const vm_node *member = next_in_set(self->adopted, position);
    return member ? function_of(member->key.pointer) : NULL;
}

static vm_value *request_for(const attachment *self, const vm_proto *proto)
{
    vm_value key = {.as.pointer = (void *)proto, .tag = TAG_PROTO};
    vm_value *request = (vm_value *)table_get(self->requests, &key, NULL);
    return is_nil(request) ? NULL : request;
}

bool is_requested(const attachment *self, const vm_proto *proto)
{
    return self->request_count > 0 && request_for(self, proto);
}

void request_adoption(attachment *self, vm_proto *proto, interest reason)
{
    function *adopted = function_of(proto);
    vm_value *request = adopted ? NULL : request_for(self, proto);
    if (adopted && reason == TO_COMPILE)
        want_function(adopted);
    else if (request)
        request->as.integer |= reason;
    else if (!adopted && proto != self->bridge->proto && fits_trampolines(proto) &&
             (self->request_count < MOST_REQUESTS || self->is_eager))
        self->request_count += add_to_set(self->base.global, self->requests, proto, reason);
}

static vm_proto *proto_of_frame(const lua_State *thread, const vm_call *call)
{
    return function_slot(thread, call)->as.closure->proto;
}

/* Since 5.4, an interpreter loop keeps its top frame's pc in a local, and reloads it only when a Lua callee
 * returns. So such a frame's function cannot move. Returns whether a requested function has other frames. */
static bool refuse_held_functions(attachment *self, const vm_call *except)
{
    bool has_frames = false;
    size_t position = 0, visits = 0;
    for (const lua_State *thread; (thread = next_thread(self, &position)); visits++) {
        const vm_call *callee = NULL;
        for (const vm_call *call = thread->call; call; callee = call, call = call->previous, visits++) {
            vm_value *request = is_lua_call(call) ? request_for(self, proto_of_frame(thread, call)) : NULL;
            if (request && thread->status == LUA_OK && call != except && holds_callers_pc(callee))
                request->as.integer |= IS_HELD;
            else if (request)
                has_frames = true;
        }
    }
    charge_scan(self, (visits + position / 4) * (1 + has_frames));
    return has_frames;
}

static void for_frames_of(const lua_State *thread, void (*move)(function *owner, vm_call *call))
{
    for (vm_call *call = thread->call; call; call = call->previous) {
        function *owner = is_lua_call(call) ? function_of(proto_of_frame(thread, call)) : NULL;
        if (owner)
            move(owner, call);
    }
}

/* Roughly; strings that others share count too. */
static size_t bytes_kept_by(const vm_proto *proto)
{
    size_t bytes = sizeof *proto + (size_t)proto->code_count * (sizeof *proto->code + 1);
    for (const vm_value *value = proto->constants; value < proto->constants + proto->constant_count; value++)
        bytes += sizeof *value + (is_string(value) ? sizeof(vm_string) + string_length(value->as.string) : 0);
    for (int child = 0; child < proto->child_count; child++)
        bytes += function_of(proto->children[child]) ? 0 : bytes_kept_by(proto->children[child]);
    return bytes + (proto->source && proto->first_line == 0 ? string_length(proto->source) : 0);
}

static void adopt(attachment *self, vm_proto *proto, bool is_wanted)
{
    function *adopted = new_function(self, proto);
    if (!adopted)
        return;
    if (!add_to_set(self->base.global, self->adopted, proto, 1)) {
        release_function(adopted);
        return;
    }
    self->has_divider |= adopted->divides;
    self->bytes_adopted += bytes_kept_by(proto);
    if (is_wanted)
        want_function(adopted);
}

void adopt_requested(attachment *self, const vm_call *except)
{
    if (self->request_count == 0 || !may_scan(self) || !take_census(self))
        return;
    bool has_frames = refuse_held_functions(self, except);
    size_t position = 0;
    for (vm_node *request; (request = next_in_set(self->requests, &position)); request->tag = TAG_EMPTY)
        if (!(request->payload.integer & IS_HELD))
            adopt(self, request->key.pointer, request->payload.integer & TO_COMPILE);
    table_resize(self->base.global, self->requests, 0, 0);
    self->request_count = 0;
    position = 0;
    for (const lua_State *thread; has_frames && (thread = next_thread(self, &position));)
        for_frames_of(thread, move_frame_in);
}

function *take_interest(attachment *self, vm_proto *proto, const vm_call *except)
{
    request_adoption(self, proto, TO_COMPILE);
    if (!function_of(proto))
        adopt_requested(self, except);
    return wanted_function_of(proto);
}

static void set_hidden(attachment *self, bool is_hidden)
{
    size_t position = 0;
    self->is_hidden = is_hidden;
    for (function *adopted; (adopted = next_function(self, &position));)
        update_trampolines(adopted);
    charge_scan(self, position * TOKENS_TO_ARM);
}

void hide_functions(attachment *self)
{
    if (!self->is_hidden)
        set_hidden(self, true);
}

static bool may_hear(const attachment *self, const lua_State *thread)
{
    bool has_ended = thread->call == &thread->base_call && thread->top == thread->stack + 1 &&
                     thread != self->base.main_thread;
    return forbids_trampolines(thread) && thread->status <= LUA_YIELD && !has_ended;
}

/* A thread with a hook of most kinds must not meet a trampoline, and any thread may run any function. */
bool show_functions(attachment *self)
{
    if (!self->is_hidden)
        return true;
    if (!self->is_on || !may_scan(self) ||
        (is_counted_thread(self, self->hooked_thread) && may_hear(self, self->hooked_thread)) ||
        !take_census(self))
        return false;
    size_t position = 0;
    do
        self->hooked_thread = next_thread(self, &position);
    while (self->hooked_thread && !may_hear(self, self->hooked_thread));
    charge_scan(self, position);
    if (!self->hooked_thread)
        set_hidden(self, false);
    return !self->is_hidden;
}

void wake_some_functions(attachment *self)
{
    for (int tried = 0, woken = 0; tried < TRIED_PER_TICK && woken < WOKEN_PER_TICK; tried++) {
        function *adopted = next_function(self, &self->next_to_wake);
        if (!adopted) {
            self->next_to_wake = 0;
            return;
        }
        woken += wake_function(adopted);
    }
}

static size_t release_dead_functions(attachment *self)
{
    size_t position = 0, bytes = 0;
    find_reachable_functions(self);
    for (vm_node *member; (member = next_in_set(self->adopted, &position));) {
        function *adopted = function_of(member->key.pointer);
        if (!adopted->is_reachable) {
            release_function(adopted);
            member->tag = TAG_EMPTY;
            bytes += bytes_kept_by(member->key.pointer);
        }
    }
    self->bytes_adopted = 0;
    return bytes;
}

/* In mid-cycle the heap holds garbage, and is looked at only in case the news of cycles has stopped, as it
 * does once Lua has lacked the stack or the memory to call a finalizer. The collector paces itself by what
 * survived, which must not include what only our anchors kept. */
void review_functions(attachment *self, bool has_cycle_ended)
{
    vm_global *global = self->base.global;
    size_t heap = (size_t)heap_bytes(global);
    self->least_heap = heap < self->least_heap ? heap : self->least_heap;
    bool is_late =
        !self->is_told_of_cycles && !has_cycle_ended && global->current_white != self->white_at_review;
    has_cycle_ended |= is_late;
    self->white_at_review = global->current_white;
    if (has_cycle_ended)
        self->search_credit += makes_minor_collections(global) ? CREDIT_PER_MINOR_CYCLE : CREDIT_PER_CYCLE;
    size_t growth = (heap - self->least_heap) / (has_cycle_ended ? 1 : 8);
    if (self->search_credit < CREDIT_PER_SEARCH &&
        (self->bytes_adopted < self->least_heap / 8 || growth < self->least_heap / 2 + LEAST_GROWTH))
        return;
    size_t released = release_dead_functions(self);
    size_t most = global->estimate - global->estimate / 8;
    global->estimate -= released < most ? released : most;
    if (is_late) /* The next cycle may have been set by the old estimate. */
        postpone_collector(global, -(ptrdiff_t)released);
    self->least_heap = heap - (released < heap ? released : heap);
    self->search_credit = 0;
}

/* Finalizers that run after this may still resume a coroutine. */
void release_all_functions(attachment *self)
{
    size_t position = 0;
    if (!next_function(self, &position))
        return;
    vm_object *uncounted = self->base.global->objects;
    position = 0;
    for (const lua_State *thread;
         (thread = next_thread(self, &position)) || (thread = next_uncounted_thread(self, &uncounted));)
        for_frames_of(thread, move_frame_out);
    position = 0;
    for (function *adopted; (adopted = next_function(self, &position));)
        release_function(adopted);
}
