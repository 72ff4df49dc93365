/* Closures, and the open upvalues of a thread, which are listed from the top of its stack down. */
#include "hosts/lua/runtime/closure.h"
#include "hosts/lua/runtime/heap.h"

#if LUA_VERSION_NUM == 503
static vm_upvalue *new_upvalue(vm_global *global, vm_upvalue **link)
{
    (void)link;
    vm_upvalue *upvalue = allocate_block(global, sizeof *upvalue);
    if (upvalue)
        *upvalue = (vm_upvalue){.is_touched = true};
    return upvalue;
}

static void share_upvalue(vm_upvalue *upvalue)
{
    upvalue->references++;
}

/* Returns whether it lives on. */
static bool leave_open_list(lua_State *L, vm_upvalue *upvalue)
{
    if (upvalue->references > 0)
        return true;
    release_block(L->global, upvalue, sizeof *upvalue);
    return false;
}

static vm_closure *same_closure(const vm_proto *proto, const vm_closure *enclosing, const vm_value *base)
{
    vm_closure *last = proto->last_closure;
    for (int index = 0; last && index < proto->capture_count; index++) {
        const vm_capture *capture = &proto->captures[index];
        if (last->upvalues[index]->cell !=
            (capture->in_stack ? base + capture->index : enclosing->upvalues[capture->index]->cell))
            return NULL;
    }
    return last;
}

/* The collector clears this reference when it visits the Proto, and so would not see one that came later. */
static void remember_closure(vm_closure *closure)
{
    if (!(closure->proto->marks & MARK_BLACK))
        closure->proto->last_closure = closure;
}
#else
static vm_upvalue *new_upvalue(vm_global *global, vm_upvalue **link)
{
    vm_upvalue *upvalue = allocate_object(global, sizeof *upvalue, KIND_UPVALUE);
    if (upvalue)
        upvalue->previous_open = link;
    if (upvalue && *link)
        (*link)->previous_open = &upvalue->next_open;
    return upvalue;
}

static void share_upvalue(vm_upvalue *upvalue)
{
    (void)upvalue;
}

static bool leave_open_list(lua_State *L, vm_upvalue *upvalue)
{
    if (upvalue->next_open)
        upvalue->next_open->previous_open = &L->open_upvalues;
    if (!(upvalue->marks & MARK_WHITE)) /* Open upvalues stay gray; closed ones may not. */
        upvalue->marks |= MARK_BLACK;
    return true;
}

static vm_closure *same_closure(const vm_proto *proto, const vm_closure *enclosing, const vm_value *base)
{
    (void)proto, (void)enclosing, (void)base;
    return NULL;
}

static void remember_closure(vm_closure *closure)
{
    (void)closure;
}
#endif

static vm_upvalue *open_upvalue(lua_State *L, vm_value *slot)
{
    vm_upvalue **link = &L->open_upvalues;
    while (*link && (*link)->cell > slot)
        link = &(*link)->next_open;
    if (*link && (*link)->cell == slot)
        return *link;
    vm_upvalue *upvalue = new_upvalue(L->global, link);
    if (!upvalue)
        return NULL;
    upvalue->cell = slot;
    upvalue->next_open = *link;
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
    vm_closure *closure = same_closure(proto, enclosing, base);
    if (closure || !(closure = allocate_object(L->global, bytes, TAG_CLOSURE)))
        return closure;
    closure->proto = proto;
    closure->upvalue_count = (uint8_t)proto->capture_count;
    for (int index = 0; index < proto->capture_count; index++) {
        const vm_capture *capture = &proto->captures[index];
        closure->upvalues[index] =
            capture->in_stack ? open_upvalue(L, base + capture->index) : enclosing->upvalues[capture->index];
        if (!closure->upvalues[index]) {
            memset(&closure->upvalues[index], 0,
                   (size_t)(proto->capture_count - index) * sizeof(vm_upvalue *));
            return NULL;
        }
        share_upvalue(closure->upvalues[index]);
    }
    remember_closure(closure);
    return closure;
}

void close_upvalues(lua_State *L, const vm_value *level)
{
    for (vm_upvalue *upvalue; (upvalue = L->open_upvalues) && upvalue->cell >= level;) {
        L->open_upvalues = upvalue->next_open;
        if (!leave_open_list(L, upvalue))
            continue;
        copy_value(&upvalue->closed, upvalue->cell);
        upvalue->cell = &upvalue->closed;
        if (is_white(upvalue->cell))
            upvalue_barrier(L->global, upvalue, upvalue->closed.as.object);
    }
}
