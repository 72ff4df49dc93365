/* In and out of the interpreter of Lua 5.3. It keeps a frame's pc in the CallInfo, but its constants and its
 * closure in locals, which it reloads only when a Lua function is called or returns. So a trampoline calls
 * the "bridge", a Lua function that calls the stub; and it finds that among its function's children, which no
 * frame holds on to:
 *
 *     CLOSURE R, bridge;  CALL R;  JMP site
 *
 * The stub moves the bridge's CallInfo above whichever frame is to go on, and the bridge returns to that.
 * Called by lua_call, it starts a new interpreter on frames that exist already. */
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/bridge.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/attach/relays.h"
#include "hosts/lua/attach/stub.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/vm/encoding.h"
#include <stdlib.h>

enum { STEPS_TO_BRIDGE = 2 };

static int leave_stub(attachment *self, lua_State *L, vm_call *stub, uint32_t fresh)
{
    vm_call *bridge = stub->previous;
    put_stub_back(L, stub);
    set_object(bridge->function = L->top, self->bridge);
    bridge->base = stub->function = L->top = bridge->function + 1;
    bridge->top = stub->top = L->top;
    bridge->kind = call_kind(LUA_MULTRET, CALL_IS_LUA | fresh); /* So that the top stays as it was. */
    L->call = stub;
    if (L->hook_mask)
        hide_way_back(self, L, fresh);
    return 0;
}

static int cross_bridge(lua_State *L)
{
    vm_call *stub = L->call, *bridge = stub->previous;
    if (is_nil(bridge->base))
        return enter_site(L);
    restore_hook_state(L, bridge->base->as.integer);
    set_stub_aside(L);
    L->top = bridge->function;
    return leave_stub(attachment_of(L), L, stub, 0);
}

/* The interpreter reads the bridge's closure when the stub returns, but no frame holds that while compiled
 * code runs. So trampolines must all get one that the collector neither frees nor makes its Proto forget. */
static void fix_closure(lua_State *L, vm_proto *proto)
{
    vm_global *global = L->global;
    vm_closure *closure = allocate_block(global, sizeof *closure);
    if (!closure)
        raise_memory_error(L, L->call);
    *closure =
        (vm_closure){.next = global->fixed_objects, .kind = TAG_CLOSURE & ~TAG_COLLECTABLE, .proto = proto};
    global->fixed_objects = (vm_object *)closure;
    proto->last_closure = closure;
}

/* The test is for a lua_dump that we could not override: there the constant becomes nil. */
void push_bridge(lua_State *L)
{
    enum { CROSS = 1, COPY = 3 };
    if (luaL_loadstring(L, "return function(hook_state) local cross = 0.5 if cross then cross() end end") !=
        LUA_OK)
        lua_error(L);
    lua_call(L, 0, 1);
    vm_proto *proto = L->top[-1].as.closure->proto;
    set_c_function(proto->constants, cross_bridge);
    proto->code[COPY] = encode_call(CROSS);
    proto->code[COPY + 1] = proto->code[COPY + 2];
    fix_closure(L, proto);
}

int push_crossing(attachment *self, lua_State *L, int64_t hook_state)
{
    set_object(L->top++, self->bridge);
    set_integer(L->top++, hook_state);
    return 1;
}

bool link_to_stub(function *self)
{
    int count = self->original.child_count;
    vm_proto **children = malloc((size_t)(count + 1) * sizeof(vm_proto *));
    if (!children)
        return false;
    for (int index = 0; index < count; index++)
        children[index] = self->original.children[index];
    children[count] = owner_of(self)->bridge->proto;
    self->armed.children = children;
    self->armed.child_count = count + 1;
    self->armed.constants = self->original.constants;
    self->armed.constant_count = self->original.constant_count;
    return true;
}

void unlink_from_stub(function *self)
{
    free(self->armed.children);
}

void write_trampoline(function *self, int at, int spare, int site_pc)
{
    vm_instruction *code = self->armed.code + at;
    code[0] = encode_closure(spare, self->original.child_count);
    code[1] = encode_call(spare);
    code[2] = encode_jump(at + 2, site_pc);
    code[3] = encode_jump(at + 3, site_pc);
}

int steps_towards_stub(const attachment *self, const lua_State *L)
{
    const vm_call *call = L->call;
    if (!is_lua_call(call) && call->function == L->top) /* The empty frame of library/coroutines.c. */
        return STEPS_TO_STUB;
    if (!is_lua_call(call))
        return is_lua_call(call->previous) && called_proto(call->previous) == self->bridge->proto
                   ? STEPS_TO_STUB
                   : 0;
    if (called_proto(call) != self->bridge->proto)
        return words_into_trampoline(call);
    int steps = STEPS_TO_BRIDGE + (int)(call->saved_pc - self->bridge->proto->code);
    return steps < STEPS_TO_STUB ? steps : STEPS_TO_STUB;
}

/* The two stay linked to each other. */
vm_call *set_stub_aside(lua_State *L)
{
    vm_call *stub = L->call, *bridge = stub->previous;
    remove_call(L, stub);
    remove_call(L, bridge);
    return L->call = bridge->previous;
}

void put_stub_back(lua_State *L, vm_call *stub)
{
    vm_call *bridge = stub->previous;
    insert_call(L, L->call, bridge);
    insert_call(L, bridge, stub);
}

int resume_interpreter(attachment *self, lua_State *L, vm_call *frame, vm_call *stub)
{
    (void)frame;
    return leave_stub(self, L, stub, 0);
}

int resume_caller(attachment *self, lua_State *L, vm_call *frame, vm_call *stub)
{
    if (!(frame->status & CALL_IS_FRESH) && wanted_by(frame) != LUA_MULTRET)
        L->top = L->call->top;
    return leave_stub(self, L, stub, frame->status & CALL_IS_FRESH);
}

int resume_at(attachment *self, lua_State *L, const vm_instruction *pc)
{
    frame_below(L->call)->saved_pc = pc;
    if (L->hook_mask)
        hide_way_back(self, L, false);
    return 0;
}

bool adopt_after_hook(attachment *self, lua_State *L, bool is_sample)
{
    adopt_requested(self, L->call);
    function *adopted = wanted_function_of(called_proto(L->call));
    if (adopted && is_sample)
        note_sample(adopted, (int)(L->call->saved_pc - 1 - adopted->body));
    return adopted != NULL;
}
