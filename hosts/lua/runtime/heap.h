/* Memory on the collector's account, and its write barriers.
 *
 * This folder has what compiled code calls in place of Lua's internal functions, which the stock binary does
 * not export. Unless a declaration says otherwise, these are quick: they never raise an error, collect, run
 * Lua code or move the stack, so their caller needs no real frames. Where Lua would do one of those, or
 * memory is short, they decline and change nothing. */
#ifndef GRAFT_LUA_RUNTIME_HEAP_H
#define GRAFT_LUA_RUNTIME_HEAP_H

#include "hosts/lua/runtime/block_cache.h"
#include "hosts/lua/runtime/state.h"
#include "hosts/lua/vm/arrays.h"
#include "hosts/lua/vm/build.h"

enum { DECLINED = -1 };

void *resize_block(vm_global *global, void *block, size_t old_bytes, size_t new_bytes);
_Noreturn void raise_memory_error(lua_State *L, vm_call *call);
/* After a store into a black table or upvalue. */
void table_barrier(vm_global *global, vm_table *table);
void forward_barrier(vm_global *global, vm_object *holder, vm_object *held);
/* After a store of a white object into an upvalue, whose colour is not known. */
void upvalue_barrier(vm_global *global, vm_upvalue *upvalue, vm_object *held);

/* For memory that Graft has just taken for itself: the collector is to go on as if it had always been there.
 */
void excuse_growth(vm_global *global, ptrdiff_t bytes_before);

static inline ptrdiff_t heap_bytes(const vm_global *global)
{
    return global->paid_bytes + DEBT_PER_BYTE * global->debt;
}

static inline void count_bytes(vm_global *global, ptrdiff_t bytes)
{
    global->debt += DEBT_PER_BYTE * bytes;
}

/* Puts the collector's next step off by so many bytes, and leaves the count of those in use as it is. */
static inline void postpone_collector(vm_global *global, ptrdiff_t bytes)
{
    count_bytes(global, -bytes);
    global->paid_bytes += bytes;
}

static inline bool collection_is_due(const vm_global *global)
{
    return (global->debt > 0) == (DEBT_PER_BYTE > 0) &&
           global->collector_switch == this_build.collector_running;
}

/* Whether the allocator is Lua's own, so that nobody counts or limits blocks. */
static inline bool has_block_cache(const vm_global *global)
{
    return global->allocate == upcalls.cached_allocator;
}

static inline void *allocate_for(vm_global *global, size_t bytes, int kind)
{
    void *block = has_block_cache(global)
                      ? take_cached(thread_cache, bytes)
                      : global->allocate(global->allocator_data, NULL, (size_t)kind, bytes);
    if (block)
        count_bytes(global, (ptrdiff_t)bytes);
    return block;
}

static inline void *allocate_block(vm_global *global, size_t bytes)
{
    return allocate_for(global, bytes, 0);
}

static inline void release_block(vm_global *global, void *block, size_t bytes)
{
    if (block && has_block_cache(global))
        give_cached(thread_cache, block, bytes);
    else if (block)
        global->allocate(global->allocator_data, block, bytes, 0);
    count_bytes(global, -(ptrdiff_t)bytes);
}

static inline void *allocate_object(vm_global *global, size_t bytes, int tag)
{
    vm_object *object = allocate_for(global, bytes, tag & TAG_TYPE_BITS);
    if (object) {
        object->kind = (uint8_t)(tag & ~TAG_COLLECTABLE);
        object->marks = global->current_white & MARK_WHITE;
        object->next = global->objects;
        global->objects = object;
    }
    return object;
}

/* Goes on with a throw that was caught, without calling the message handler again. */
static inline _Noreturn void throw_status(lua_State *L, int status)
{
    L->catcher->status = status;
    _longjmp(L->catcher->place, 1);
}

static inline bool is_white(const vm_value *value)
{
    return value->tag & TAG_COLLECTABLE && value->as.object->marks & MARK_WHITE;
}

static inline void note_store(vm_global *global, vm_table *table, const vm_value *value)
{
    if (table->marks & MARK_BLACK && is_white(value))
        table_barrier(global, table);
}

#endif
