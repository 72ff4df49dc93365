/* CallInfos, and a reserve of them for when memory is short. */
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/heap.h"

static void keep_spare(adapter *self, vm_call *call)
{
    call->next = self->spare_calls;
    self->spare_calls = call;
    self->spare_count++;
}

static vm_call *take_spare(adapter *self)
{
    vm_call *call = self->spare_calls;
    self->spare_calls = call->next;
    self->spare_count--;
    return call;
}

void release_spare_calls(adapter *self)
{
    while (self->spare_count > 0)
        release_block(self->global, take_spare(self), sizeof(vm_call));
}

bool reserve_calls(adapter *self)
{
    if (self->spare_count >= SPARE_CALLS)
        return true;
    ptrdiff_t before = heap_bytes(self->global);
    for (vm_call *spare; self->spare_count < SPARE_CALLS; keep_spare(self, spare))
        if (!(spare = allocate_block(self->global, sizeof *spare)))
            return false;
    excuse_growth(self->global, before);
    return true;
}

static void append_call(lua_State *L, vm_call *last, vm_call *made)
{
    set_trap(made, false);
    insert_call(L, last, made);
}

vm_call *add_call_after(lua_State *L, vm_call *call)
{
    vm_call *made = call->next ? NULL : allocate_block(L->global, sizeof *made);
    if (made)
        append_call(L, call, made);
    return call->next;
}

vm_call *next_call(lua_State *L, vm_call *call)
{
    if (call->next || add_call_after(L, call))
        return call->next;
    if (adapter_of(L)->spare_count == 0)
        raise_memory_error(L, call);
    graft->assumption_break(adapter_of(L)->reserve_untouched);
    append_call(L, call, take_spare(adapter_of(L)));
    return call->next;
}
