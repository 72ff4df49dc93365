/* Memory on the collector's account, and its write barriers. */
#include "hosts/lua/runtime/heap.h"

void *resize_block(vm_global *global, void *block, size_t old_bytes, size_t new_bytes)
{
    void *resized = global->allocate(global->allocator_data, block, old_bytes, new_bytes);
    if (resized || new_bytes == 0)
        global->debt += (ptrdiff_t)(new_bytes - old_bytes);
    return resized;
}

/* Otherwise a small heap could seem to have doubled, after which the generational collector may give up its
 * minor collections for good. */
void excuse_growth(vm_global *global, ptrdiff_t bytes_before)
{
    ptrdiff_t growth = heap_bytes(global) - bytes_before;
    if (growth > 0) {
        global->estimate += (size_t)growth;
        global->debt -= growth;
        global->paid_bytes += growth;
    }
}

void raise_memory_error(lua_State *L, vm_call *call)
{
    L->call = call;
    L->top = call->top;
    set_object(L->top++, L->global->memory_message);
    lua_error(L);
    __builtin_unreachable();
}

static bool is_old(const vm_object *object)
{
    return (object->marks & MARK_AGE) > AGE_SURVIVOR;
}

static void set_age(vm_object *object, int age)
{
    object->marks = (uint8_t)((object->marks & ~MARK_AGE) | age);
}

static void make_gray(vm_object *object)
{
    object->marks &= (uint8_t) ~(MARK_WHITE | MARK_BLACK);
}

void table_barrier(vm_global *global, vm_table *table)
{
    vm_object *object = (vm_object *)table;
    if ((object->marks & MARK_AGE) != AGE_TOUCHED_BEFORE) { /* Those are on the list already. */
        table->gray_link = global->gray_again;
        global->gray_again = object;
    }
    make_gray(object);
    if (is_old(object))
        set_age(object, AGE_TOUCHED_NOW);
}

/* NULL for an object that holds no values, which goes straight to black. */
static vm_object **gray_link_of(vm_object *object)
{
    switch (object->kind | TAG_COLLECTABLE) {
    case TAG_TABLE: return &((vm_table *)object)->gray_link;
    case TAG_CLOSURE: return &((vm_closure *)object)->gray_link;
    case TAG_C_CLOSURE: return &((vm_c_closure *)object)->gray_link;
    case TAG_THREAD: return &((lua_State *)object)->gray_link;
    case TAG_USERDATA:
        return ((vm_userdata *)object)->value_count ? &((vm_userdata *)object)->gray_link : NULL;
    default: return NULL;
    }
}

static void mark(vm_global *global, vm_object *object)
{
    vm_object **link = gray_link_of(object);
    make_gray(object);
    if (link) {
        *link = global->gray;
        global->gray = object;
        return;
    }
    object->marks |= MARK_BLACK;
    vm_table *metatable = object->kind == LUA_TUSERDATA ? ((vm_userdata *)object)->metatable : NULL;
    if (metatable && metatable->marks & MARK_WHITE)
        mark(global, (vm_object *)metatable);
}

void forward_barrier(vm_global *global, vm_object *holder, vm_object *held)
{
    if (global->phase <= LAST_MARKING_PHASE) {
        mark(global, held);
        if (is_old(holder))
            set_age(held, AGE_OLD_BY_BARRIER);
    } else if (global->collector == COLLECTOR_INCREMENTAL) {
        make_gray(holder);
        holder->marks |= global->current_white & MARK_WHITE;
    }
}
