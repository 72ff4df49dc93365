/* Closures, and the open upvalues of a thread, which are listed from the top of its stack down. */
#include "hosts/lua/runtime/closure.h"
#include "hosts/lua/runtime/heap.h"

static vm_upvalue *open_upvalue(lua_State *L, vm_value *slot)
{
    vm_upvalue **link = &L->open_upvalues;
    while (*link && (*link)->cell > slot)
        link = &(*link)->next_open;
    if (*link && (*link)->cell == slot)
        return *link;
    vm_upvalue *upvalue = allocate_object(L->global, sizeof *upvalue, KIND_UPVALUE);
    if (!upvalue)
        return NULL;
    upvalue->cell = slot;
    upvalue->next_open = *link;
    upvalue->previous_open = link;
    if (*link)
        (*link)->previous_open = &upvalue->next_open;
    *link = upvalue;
    if (L->next_with_upvalues == L) {
        L->next_with_upvalues = L->global->threads_with_upvalues;
        L->global->threads_with_upvalues = L;
    }
    return upvalue;
}

/* A closure that could not be completed is never reached, so the collector only frees it. */
vm_closure *new_closure(lua_State *L, vm_proto *proto, const vm_closure *enclosing, vm_value *base)
{
    size_t bytes = offsetof(vm_closure, upvalues) + (size_t)proto->capture_count * sizeof(vm_upvalue *);
    vm_closure *closure = allocate_object(L->global, bytes, TAG_CLOSURE);
    if (!closure)
        return NULL;
    closure->proto = proto;
    closure->upvalue_count = (uint8_t)proto->capture_count;
    for (int index = 0; index < proto->capture_count; index++) {
        const vm_capture *capture = &proto->captures[index];
        closure->upvalues[index] =
            capture->in_stack ? open_upvalue(L, base + capture->index) : enclosing->upvalues[capture->index];
        if (!closure->upvalues[index])
            return NULL;
    }
    return closure;
}

void close_upvalues(lua_State *L, const vm_value *level)
{
    for (vm_upvalue *upvalue; (upvalue = L->open_upvalues) && upvalue->cell >= level;) {
        L->open_upvalues = upvalue->next_open;
        if (upvalue->next_open)
            upvalue->next_open->previous_open = &L->open_upvalues;
        copy_value(&upvalue->closed, upvalue->cell);
        upvalue->cell = &upvalue->closed;
        if (!(upvalue->marks & MARK_WHITE)) { /* Open upvalues stay gray; closed ones may not. */
            upvalue->marks |= MARK_BLACK;
            if (is_white(upvalue->cell))
                forward_barrier(L->global, (vm_object *)upvalue, upvalue->closed.as.object);
        }
    }
}
