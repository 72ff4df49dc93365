/* Memory on the collector's account, and its write barriers. */
#include "hosts/lua/runtime/runtime.h"
#include <string.h>

enum { LEAST_BYTES_PER_CYCLE = 256 * 1024, USUAL_MINOR_PERCENT = 20, USUAL_PAUSE_PERCENT = 200 };

void *allocate_unpooled(vm_global *global, size_t bytes, int kind)
{
    void *block = global->allocate(global->allocator_data, NULL, (size_t)kind, bytes);
    if (block)
        global->debt += (ptrdiff_t)bytes;
    return block;
}

void *resize_block(vm_global *global, void *block, size_t old_bytes, size_t new_bytes)
{
    if (pool_of(global) && new_bytes > old_bytes && new_bytes <= POOL_BLOCK_LIMIT) {
        void *moved = allocate_block(global, new_bytes);
        if (moved && block) {
            memcpy(moved, block, old_bytes);
            release_block(global, block, old_bytes);
        }
        return moved;
    }
    void *resized = global->allocate(global->allocator_data, block, old_bytes, new_bytes);
    if (resized || new_bytes == 0)
        global->debt += (ptrdiff_t)(new_bytes - old_bytes);
    return resized;
}

void raise_memory_error(lua_State *L, vm_call *call)
{
    L->call = call;
    L->top = call->top;
    set_object(L->top++, L->global->memory_message);
    lua_error(L);
    __builtin_unreachable();
}

static bool has_usual_pace(const vm_global *global)
{
    if (global->collector != COLLECTOR_INCREMENTAL)
        return global->minor_percent == USUAL_MINOR_PERCENT;
    return global->phase == PAUSE_PHASE && global->pause_quarters == USUAL_PAUSE_PERCENT / 4;
}

/* A collection starts when the heap has grown by a share of its size, so a small heap is collected every few
 * hundred objects, each time at the full cost of the roots. Unless the program has set a pace of its own, or
 * somebody counts its memory, every other request is met with credit instead. */
int32_t wants_step(vm_global *global)
{
    if (global->collector_switch != this_build.collector_running)
        return false;
    adapter *self = pool_of(global) ? global->allocator_data : NULL;
    ptrdiff_t credit = LEAST_BYTES_PER_CYCLE - (global->paid_bytes + global->debt) / 8;
    if (!self || self->is_eager || credit <= global->debt || !has_usual_pace(global))
        return true;
    self->has_credit = !self->has_credit;
    if (!self->has_credit)
        return true;
    global->debt -= credit;
    global->paid_bytes += credit;
    if (global->estimate < LEAST_BYTES_PER_CYCLE) /* Doubling it would make a minor collection a major one. */
        global->estimate = LEAST_BYTES_PER_CYCLE;
    return false;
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
