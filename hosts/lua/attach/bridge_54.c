/* In and out of the interpreter of Lua 5.4 and 5.5. A trampoline is
 *
 *     LOADK R, enter_site;  TEST R;  JMP site;  TAILCALL R
 *
 * The test is for a lua_dump that we could not override: there the constant becomes nil.
 *
 * When the stub returns, the interpreter pops two CallInfos whose addresses it has kept, the stub's and the
 * trampoline's frame's, and reloads everything from the one below. So the stub moves those two structs above
 * whichever frame is to go on, giving the frame's contents to another struct if it is still live.
 *
 * The same return starts a new interpreter on frames that exist already: lua_call runs the "bridge", a Lua
 * function that is nothing but a trampoline, whose stub makes it return to the frame below. */
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/bridge.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/attach/stub.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/steps.h"
#include "hosts/lua/vm/encoding.h"
#include <stdlib.h>

void push_bridge(lua_State *L)
{
    if (luaL_loadstring(L, "return function(cross, hook_state) return cross(hook_state) end") != LUA_OK)
        lua_error(L);
    lua_call(L, 0, 1);
}

bool link_to_stub(function *self)
{
    int count = self->original.constant_count;
    vm_value *constants = malloc((size_t)(count + 1) * sizeof *constants);
    if (!constants)
        return false;
    for (int index = 0; index < count; index++)
        constants[index] = self->original.constants[index];
    set_c_function(&constants[count], enter_site);
    self->armed.constants = constants;
    self->armed.constant_count = count + 1;
    self->armed.children = self->original.children;
    self->armed.child_count = self->original.child_count;
    return true;
}

void unlink_from_stub(function *self)
{
    free(self->armed.constants);
}

void write_trampoline(function *self, int at, int spare, int site_pc)
{
    vm_instruction *code = self->armed.code + at;
    code[0] = encode_constant(spare, self->original.constant_count);
    code[1] = encode_test(spare);
    code[2] = encode_jump(at + 2, site_pc);
    code[3] = encode_tail_call(spare);
}

static int adopt_caller(lua_State *L);

static int do_nothing(lua_State *L)
{
    (void)L;
    return 0;
}

int steps_towards_stub(const attachment *self, const lua_State *L)
{
    (void)self;
    const vm_call *call = L->call;
    if (is_lua_call(call)) {
        int words = words_into_trampoline(call);
        return words < STEPS_TO_STUB ? words : STEPS_TO_STUB;
    }
    lua_CFunction called = call->function->tag == TAG_C_FUNCTION ? call->function->as.function : NULL;
    bool is_empty = call->function == L->top;
    return is_empty || called == enter_site || called == adopt_caller || called == do_nothing ? STEPS_TO_STUB
                                                                                              : 0;
}

vm_call *set_stub_aside(lua_State *L)
{
    remove_call(L, L->call);
    return L->call = L->call->previous;
}

void put_stub_back(lua_State *L, vm_call *stub)
{
    insert_call(L, L->call, stub);
}

static void become_empty_frame(vm_call *call, vm_value *top, uint32_t status)
{
    call->function = call->top = top;
    call->kind = call_kind(0, CALL_IS_C | status);
}

/* Returns from the stub to L->call. `frame` is the first CallInfo above that. */
static int leave_stub(attachment *self, lua_State *L, vm_call *frame, vm_call *stub, uint32_t fresh)
{
    if (L->hook_mask && is_lua_call(L->call))
        L->call->trap = 1;
    insert_call(L, frame, stub);
    become_empty_frame(frame, L->top, fresh);
    become_empty_frame(stub, L->top, 0);
    frame->trap = L->hook_mask != 0;
    L->call = stub;
    if (L->hook_mask)
        hide_way_back(self, L, fresh);
    return 0;
}

int resume_caller(attachment *self, lua_State *L, vm_call *frame, vm_call *stub)
{
    return leave_stub(self, L, frame, stub, frame->status & CALL_IS_FRESH);
}

static int cross_bridge(lua_State *L)
{
    vm_call *stub = L->call, *frame = set_stub_aside(L);
    restore_hook_state(L, stub->function[1].as.integer);
    L->top = frame->function;
    L->call = frame->previous;
    return leave_stub(attachment_of(L), L, frame, stub, 0);
}

int push_crossing(attachment *self, lua_State *L, int64_t hook_state)
{
    set_object(L->top++, self->bridge);
    set_c_function(L->top++, cross_bridge);
    set_integer(L->top++, hook_state);
    return 2;
}

/* Field by field, since a wider load would have to wait for the stores that were just made to some. */
static void copy_call(vm_call *to, const volatile vm_call *from)
{
    to->function = from->function;
    to->top = from->top;
    to->previous = from->previous;
    to->next = from->next;
    to->saved_pc = from->saved_pc;
    to->trap = from->trap;
    to->vararg_count = from->vararg_count;
    to->result_count = from->result_count;
    to->kind = from->kind;
}

int resume_interpreter(attachment *self, lua_State *L, vm_call *frame, vm_call *stub)
{
    vm_call *heir = L->call->next;
    if (self->has_divider)
        arrange_blame(L);
    remove_call(L, heir);
    copy_call(heir, frame);
    heir->previous->next = heir;
    if (heir->next)
        heir->next->previous = heir;
    if (L->call == frame)
        L->call = heir;
    insert_call(L, L->call, frame);
    return leave_stub(self, L, frame, stub, 0);
}

/* Leaves it to Lua to find the memory, since it can collect, or else raise the error. */
static void reserve_next_call(lua_State *L)
{
    if (!L->call->next) {
        lua_pushcfunction(L, do_nothing);
        add_c_calls(L, -1); /* The program has not nested another call. */
        lua_call(L, 0, 0);
        add_c_calls(L, 1);
    }
}

int resume_at(attachment *self, lua_State *L, const vm_instruction *pc)
{
    vm_call *stub = L->call;
    vm_call *frame = stub->previous;
    frame->saved_pc = pc;
    reserve_next_call(L);
    set_stub_aside(L);
    L->top = frame->top;
    return resume_interpreter(self, L, frame, stub);
}

static int adopt_caller(lua_State *L)
{
    attachment *self = attachment_of(L);
    vm_call *frame = L->call->previous;
    charge_steps(L, -1);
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
    *next = encode_tail_call(spare);
    set_c_function(&frame->function[1 + spare], adopt_caller);
    return true;
}
