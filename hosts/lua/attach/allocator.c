/* The wrapper around a state's allocator. It is how Graft sees threads born and freed, adopted Protos freed
 * and the state closed, and it serves small blocks from the pool. */
#include "hosts/lua/library/library.h"
#include <string.h>

enum { LARGE_BLOCK_BYTES = 128 * 1024 };

adapter *find_adapter(lua_State *L)
{
    vm_value key = {.as.pointer = (void *)&adapter_key, .tag = TAG_LIGHT_USERDATA};
    const vm_value *found = table_get(L->global->registry.as.table, &key);
    return found->tag == TAG_LIGHT_USERDATA ? found->as.pointer : NULL;
}

/* An embedder's allocator must see every block, since it may count or limit them. */
void start_pool(adapter *self)
{
    if (!self->pool && self->inner_allocate == stock.allocator)
        self->pool = pool_new();
}

unsigned this_os_thread(void)
{
    static atomic_uint last_number;
    static _Thread_local unsigned number;
    if (!number)
        number = ++last_number;
    return number;
}

static lua_State *thread_in(void *block)
{
    return (lua_State *)((char *)block + LUA_EXTRASPACE);
}

static void *allocate_thread(adapter *self, size_t bytes)
{
    void *block = self->inner_allocate(self->inner_data, NULL, LUA_TTHREAD, bytes);
    if (!block)
        return NULL;
    self->thread_bytes = bytes;
    memset(block, 0, bytes); /* A tick passes over a thread that has no CallInfo yet. */
    if (add_thread(&self->threads, thread_in(block)))
        return block;
    return self->inner_allocate(self->inner_data, block, bytes, 0);
}

/* The bytecode is the first of a Proto's arrays to be freed, so Lua goes on to free the original ones. */
static void free_adopted_code(adapter *self, const vm_instruction *code, size_t bytes)
{
    function *dead = function_after(code + bytes / sizeof *code);
    vm_instruction *original = dead->original.code;
    size_t original_bytes = (size_t)dead->original.code_count * sizeof *code;
    release_function(dead);
    self->global->debt += (ptrdiff_t)(bytes - original_bytes);
    wrapped_allocate(self, original, original_bytes, 0);
}

static __attribute__((noinline)) void *pass_on(adapter *self, void *block, size_t old_size, size_t new_size)
{
    lua_Alloc inner = self->inner_allocate;
    void *inner_data = self->inner_data;
    if (new_size > 0) {
        if (!self->is_eager && self->os_thread != this_os_thread()) {
            self->os_thread = this_os_thread();
            graft->sample(self->engine, tick);
        }
        if (!block && old_size == LUA_TTHREAD)
            return allocate_thread(self, new_size);
        if (!block && old_size == KIND_PROTO && self->is_eager)
            watch_for_new_chunk(self);
        if (new_size >= LARGE_BLOCK_BYTES && self->pool)
            pool_trim(self->pool, new_size);
    } else if ((uintptr_t)block & ADOPTED_CODE_BIT) {
        free_adopted_code(self, block, old_size);
        return NULL;
    } else if (old_size == self->thread_bytes && remove_thread(&self->threads, thread_in(block))) {
        if (self->recorded_thread == thread_in(block))
            stop_recording(self);
        reclaim_lent_calls(self, thread_in(block));
    } else if (block && thread_in(block) == self->global->main_thread) {
        detach(self);
    }
    return inner(inner_data, block, old_size, new_size);
}

static __attribute__((noinline)) void *move_pooled(adapter *self, void *block, size_t new_size)
{
    size_t held = page_of(block)->block_bytes;
    void *moved = wrapped_allocate(self, NULL, 0, new_size);
    if (moved) {
        memcpy(moved, block, held < new_size ? held : new_size);
        pool_give(self->pool, block);
    }
    return moved;
}

/* For a new block, `old_size` is the kind of object. Userdata keep malloc's alignment. */
void *wrapped_allocate(void *data, void *block, size_t old_size, size_t new_size)
{
    adapter *self = data;
    block_pool *pool = self->pool;
    if (pool && pool_owns(pool, block)) {
        if (new_size > 0)
            return move_pooled(self, block, new_size);
        pool_give(pool, block);
        return NULL;
    }
    if (!block && new_size == 0)
        return NULL;
    bool is_plain = old_size != LUA_TUSERDATA && old_size != LUA_TTHREAD && old_size != KIND_PROTO;
    void *taken =
        pool && !block && new_size <= POOL_BLOCK_LIMIT && is_plain ? pool_take(pool, new_size) : NULL;
    return taken ? taken : pass_on(self, block, old_size, new_size);
}
