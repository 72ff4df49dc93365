/* Wraps a state's allocator, for speed alone: Lua's own gets the block cache, and allocations are free events
 * to sample by and tell of new chunks. A program may replace a wrapper, chain to it, share it between states
 * and threads, or keep it after the state has closed. So a wrapper holds nothing of any state, and the
 * allocator's user data stays the embedder's. */
#include "hosts/lua/attach/allocator.h"
#include "hosts/lua/attach/cycles.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/library/library.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/huge_pages.h"
#include <pthread.h>

enum { OBJECTS_PER_TICK = 256, OBJECTS_PER_RETRY = 16, SEARCHED_STATES = 256, FOREIGN_ALLOCATORS = 4 };

/* Both are guarded by the lock. The state that allocated last comes first. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static attachment *attached;
static lua_Alloc foreign_allocators[FOREIGN_ALLOCATORS];

static FAST_THREAD_LOCAL struct {
    const vm_object *newest;
    int countdown;
} objects_made;

static void list_state(attachment *self)
{
    self->next_attached = attached;
    self->attached_link = &attached;
    if (attached)
        attached->attached_link = &self->next_attached;
    attached = self;
}

static void unlist_state(attachment *self)
{
    *self->attached_link = self->next_attached;
    if (self->next_attached)
        self->next_attached->attached_link = self->attached_link;
}

/* A state shows that it is the one allocating by having this OS thread's previous object at the head of its
 * list. It may have moved to another thread since, unless that object is part of the same chunk, or the state
 * is in a protected call on this stack. */
__attribute__((no_sanitize("thread"))) static bool is_allocating(const attachment *self, const void *data,
                                                                 size_t kind)
{
    return self->allocator_data == data && self->base.global->objects == objects_made.newest &&
           (kind == KIND_PROTO || runs_on_this_stack(self->base.main_thread));
}

static __attribute__((noinline)) void tell_state(const void *data, size_t kind)
{
    objects_made.countdown = OBJECTS_PER_RETRY;
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    attachment *self = attached;
    int searched = 0;
    while (self && !is_allocating(self, data, kind))
        self = ++searched < SEARCHED_STATES ? self->next_attached : NULL;
    if (self) {
        unlist_state(self);
        list_state(self);
    }
    pthread_mutex_unlock(&lock);
    objects_made.countdown = (self ? OBJECTS_PER_TICK : OBJECTS_PER_RETRY) + OBJECTS_PER_RETRY * searched;
    if (self && kind == KIND_PROTO) {
        expect_new_chunk(self);
    } else if (self) {
        self->events += OBJECTS_PER_TICK;
        tick(self, NULL);
    }
}

/* For a new block, the old size is the kind of object, or 0. The collector makes no objects, so the state is
 * in order. */
static inline void *note_new_block(const void *data, void *block, size_t kind)
{
    if (kind != 0) {
        if (--objects_made.countdown < 0 || kind == KIND_PROTO)
            tell_state(data, kind);
        objects_made.newest = block;
    }
    return block;
}

static inline bool may_be_full_stack(size_t size)
{
    size_t least = DEEPEST_SLOT * sizeof(vm_value),
           most = (STACK_SLOT_LIMIT + LUA_MINSTACK) * sizeof(vm_value);
    return HAS_CYCLE_FINALIZER && size - least <= most - least;
}

/* A state survives an overflow only in a protected call. */
__attribute__((no_sanitize("thread"), noinline, cold)) static void expect_overflow(void)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    for (attachment *self = attached; self; self = self->next_attached)
        if (runs_on_this_stack(self->base.main_thread))
            ignore_cycles(self);
    pthread_mutex_unlock(&lock);
}

/* A large userdata may be used sparsely, and so must not get huge pages. */
static __attribute__((noinline)) void *make_block(const void *data, size_t kind, size_t size)
{
    bool is_plain = size >= LEAST_HUGE_BLOCK && kind == LUA_TUSERDATA;
    void *block = is_plain ? malloc(size) : NULL;
    return note_new_block(data, block ? block : take_cached(thread_cache, size), kind);
}

static __attribute__((noinline)) void *make_full_stack(const void *data, void *block, size_t old_size,
                                                       size_t size)
{
    expect_overflow();
    return block ? resize_cached(block, old_size, size) : make_block(data, old_size, size);
}

/* Each way out is a tail call, so that freeing, which the collector does most, saves no register. */
void *allocate_cached(void *data, void *block, size_t old_size, size_t new_size)
{
    if (new_size == 0)
        return !block || keep_cached(thread_cache, block, old_size) ? NULL : free_past_cache(block, old_size);
    if (may_be_full_stack(new_size))
        return make_full_stack(data, block, old_size, new_size);
    return block ? resize_cached(block, old_size, new_size) : make_block(data, old_size, new_size);
}

static inline void *pass_on(int which, void *data, void *block, size_t old_size, size_t new_size)
{
    if (may_be_full_stack(new_size))
        expect_overflow();
    void *result = foreign_allocators[which](data, block, old_size, new_size);
    return block || new_size == 0 ? result : note_new_block(data, result, old_size);
}

#define DEFINE_WRAPPER(which)                                                               \
    static void *pass_on_##which(void *data, void *block, size_t old_size, size_t new_size) \
    {                                                                                       \
        return pass_on(which, data, block, old_size, new_size);                             \
    }
DEFINE_WRAPPER(0)
DEFINE_WRAPPER(1)
DEFINE_WRAPPER(2)
DEFINE_WRAPPER(3)

static const lua_Alloc foreign_wrappers[FOREIGN_ALLOCATORS] = {pass_on_0, pass_on_1, pass_on_2, pass_on_3};

/* The allocator itself if it is a wrapper already, or if none is left. */
static lua_Alloc wrapper_for(lua_Alloc allocator)
{
    if (allocator == stock.allocator || allocator == allocate_cached)
        return allocate_cached;
    for (int which = 0; which < FOREIGN_ALLOCATORS && allocator != foreign_wrappers[which]; which++) {
        if (!foreign_allocators[which])
            foreign_allocators[which] = allocator;
        if (foreign_allocators[which] == allocator)
            return foreign_wrappers[which];
    }
    return allocator;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void hold_lock_over_forks(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}

static void put_on_wrapper(attachment *self)
{
    self->allocator_data = self->base.global->allocator_data;
    self->base.global->allocate = wrapper_for(self->base.global->allocate);
}

void wrap_allocator(attachment *self)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hold_lock_over_forks);
    take_lock();
    put_on_wrapper(self);
    list_state(self);
    release_lock();
}

static bool leads_to_wrapper(const vm_global *global)
{
    objects_made.newest = NULL;
    void *block = global->allocate(global->allocator_data, NULL, LUA_TTABLE, 1);
    if (block)
        global->allocate(global->allocator_data, block, 1, 0);
    return objects_made.newest != NULL;
}

static bool is_wrapper(lua_Alloc allocator)
{
    for (int which = 0; which < FOREIGN_ALLOCATORS; which++)
        if (allocator == foreign_wrappers[which])
            return true;
    return allocator == allocate_cached;
}

void follow_allocator(attachment *self)
{
    const vm_global *global = self->base.global;
    if (is_wrapper(global->allocate) ? global->allocator_data == self->allocator_data
                                     : global->allocate == self->chained_allocator)
        return;
    if (!is_wrapper(global->allocate) && leads_to_wrapper(global)) {
        self->chained_allocator = global->allocate;
        return;
    }
    take_lock();
    put_on_wrapper(self);
    release_lock();
}

void unwrap_allocator(attachment *self)
{
    take_lock();
    unlist_state(self);
    release_lock();
    if (self->base.global->allocate == allocate_cached)
        self->base.global->allocate = stock.allocator;
}
