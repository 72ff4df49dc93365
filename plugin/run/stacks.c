/* Interpreters call their own functions without using the C stack, and compiled code does use it. So it gets
 * only a window below its outermost entry: a small share of the room that the stack really has left. Calls
 * that would go deeper are the interpreter's. */
#include "plugin/run/stacks.h"
#include "plugin/base/engine.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    SHARE_OF_ROOM = 32,
    SMALL_WINDOW = 8 << 10,
    SMALL_WINDOW_SHARE = 8,
    /* The pages that a window touches stay with its stack, so further fibers get a small one. */
    MOST_FULL_SHARES = 64,
    /* Left to helpers and signal handlers by a host that owns the stack, if that is at most half. */
    OWNERS_RESERVE = 64 << 10,
    /* On a stack of unknown size, an entry this far below the window is taken to be on another. */
    UNKNOWN_REACH = 32 << 10,
    /* An unlimited stack is said to reach down to the heap, which then grows into that range. */
    LARGEST_STACK = 1 << 30,
    COMPILERS_ROOM = 1 << 20,
};

static uintptr_t smaller(uintptr_t one, uintptr_t other)
{
    return one < other ? one : other;
}

stack_bounds stacks_of_thread(void)
{
    static _Thread_local stack_bounds bounds;
    static _Thread_local bool has_asked;
    pthread_attr_t attributes;
    if (!has_asked && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *lowest;
        size_t size;
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
        bounds.size = smaller(size, LARGEST_STACK);
        bounds.lowest = (uintptr_t)lowest + size - bounds.size;
    }
    has_asked = true;
    return bounds;
}

void stacks_init(stacks *all)
{
    all->entries.record_size = sizeof(stack_entry);
    all->named.record_size = sizeof(named_stack);
}

void stacks_free(stacks *all)
{
    address_table_free(&all->entries);
    address_table_free(&all->named);
}

static uintptr_t share_of(uintptr_t room, bool is_owned, bool is_full)
{
    if (is_owned)
        return room - smaller(OWNERS_RESERVE, room / 2);
    uintptr_t least = smaller(SMALL_WINDOW, room / SMALL_WINDOW_SHARE);
    return is_full && room / SHARE_OF_ROOM > least ? room / SHARE_OF_ROOM : least;
}

static stack_bounds usable_part(const stacks *all, stack_bounds whole)
{
    uintptr_t lowest = all->own.bounds.lowest;
    return stack_bounds_hold(whole, lowest) ? (stack_bounds){lowest, whole.size - (lowest - whole.lowest)}
                                            : whole;
}

static __attribute__((noinline)) void open_window(const graft_engine *engine, uintptr_t frame)
{
    stacks *all = engine->stacks;
    const named_stack *named = all->name ? address_table_find(&all->named, all->name) : NULL;
    stack_bounds bounds = named ? named->bounds : usable_part(all, stacks_of_thread());
    uintptr_t span = SMALL_WINDOW,
              floor = all->name ? 0 : frame - smaller(frame, SMALL_WINDOW + UNKNOWN_REACH);
    if (stack_bounds_hold(bounds, frame)) {
        span = share_of(frame - bounds.lowest, engine->host.owns_stack, !named || named->has_full_share);
        floor = bounds.lowest;
    }
    span = smaller(span, engine->host.stack_budget);
    all->window = (stack_window){frame - span, span, floor, floor == bounds.lowest && bounds.size};
}

/* A second entry at one address shows that the first was skipped, and takes its place. */
__attribute__((noinline)) void stacks_file_recent(stacks *all)
{
    for (const stack_entry *entry = all->recent; entry < all->recent + all->recent_count; entry++) {
        stack_entry *kept = address_table_insert(&all->entries, entry->frame);
        if (kept)
            *kept = *entry;
        all->has_lost_track |= !kept;
    }
    all->recent_count = 0;
}

/* Word by word: a wider load would stall behind the stores that have just made it. */
static inline void copy_window(stack_window *to, const volatile stack_window *from)
{
    *to = (stack_window){from->limit, from->span, from->floor, from->is_bounded};
}

void stacks_enter(graft_engine *engine, const void *frame)
{
    stacks *all = engine->stacks;
    uintptr_t at = (uintptr_t)frame;
    statistics_add(&engine->counters, COUNT_ENTRIES, 1);
    if (at >= stack_window_top(&all->window) || at < all->window.floor)
        open_window(engine, at);
    if (all->name)
        return;
    if (all->recent_count == RECENT_ENTRIES)
        stacks_file_recent(all);
    stack_entry *entry = &all->recent[all->recent_count++];
    entry->frame = at;
    copy_window(&entry->window, &all->window);
    entry->since = engine->clock;
}

static __attribute__((noinline)) void leave_out_of_turn(stacks *all, uintptr_t at)
{
    stacks_file_recent(all);
    stack_entry *kept = address_table_find(&all->entries, at);
    if (kept) {
        all->window = kept->window;
        address_table_remove(&all->entries, kept);
    }
}

void stacks_leave(graft_engine *engine, const void *frame)
{
    stacks *all = engine->stacks;
    uintptr_t at = (uintptr_t)frame;
    engine->returns++;
    if (all->recent_count && all->recent[all->recent_count - 1].frame == at)
        copy_window(&all->window, &all->recent[--all->recent_count].window);
    else if (!all->name)
        leave_out_of_turn(all, at);
    if (at >= stack_window_top(&all->window))
        all->window = (stack_window){0};
}

void stacks_switch(graft_engine *engine, const void *name)
{
    stacks *all = engine->stacks;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (stack_window_top(&all->window) > here) {
        named_stack *left = all->name ? address_table_insert(&all->named, all->name) : &all->own;
        all->has_lost_track |= !left;
        if (left) {
            left->window = all->window;
            left->innermost = here;
        }
    }
    all->name = (uintptr_t)name;
    named_stack *reached = name ? address_table_find(&all->named, all->name) : &all->own;
    all->window = reached ? reached->window : (stack_window){0};
    if (reached)
        reached->window = (stack_window){0};
}

void stacks_drop(graft_engine *engine, const void *name)
{
    stacks *all = engine->stacks;
    named_stack *dropped = name ? address_table_find(&all->named, (uintptr_t)name) : NULL;
    if (!dropped)
        return;
    all->full_shares -= dropped->has_full_share;
    address_table_remove(&all->named, dropped);
}

void stacks_bound(graft_engine *engine, const void *name, const void *lowest, size_t size)
{
    stacks *all = engine->stacks;
    named_stack *bounded = name ? address_table_insert(&all->named, (uintptr_t)name) : &all->own;
    if (!bounded)
        return;
    bounded->bounds = (stack_bounds){(uintptr_t)lowest, size};
    if (name && !bounded->has_full_share && all->full_shares < MOST_FULL_SHARES) {
        bounded->has_full_share = true;
        all->full_shares++;
    }
}

typedef struct stack_call {
    ucontext_t caller, callee;
    void (*work)(void *data);
    void *data;
} stack_call;

/* makecontext passes only ints. */
static _Thread_local const stack_call *starting;

static void start_call(void)
{
    starting->work(starting->data);
}

bool stacks_call_with_room(stacks *all, void (*work)(void *data), void *data)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    stack_bounds own = stacks_of_thread();
    if (all->left_for_compiler || (stack_bounds_hold(own, here) && here - own.lowest >= COMPILERS_ROOM)) {
        work(data);
        return true;
    }
    size_t guard = (size_t)sysconf(_SC_PAGESIZE), size = guard + COMPILERS_ROOM + sizeof(stack_call);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    stack_call *call = (stack_call *)(memory + guard + COMPILERS_ROOM);
    bool is_ready = mprotect(memory, guard, PROT_NONE) == 0 && getcontext(&call->callee) == 0;
    if (is_ready) {
        call->work = work;
        call->data = data;
        call->callee.uc_stack = (stack_t){.ss_sp = memory + guard, .ss_size = COMPILERS_ROOM};
        call->callee.uc_link = &call->caller;
        makecontext(&call->callee, start_call, 0);
        starting = call;
        all->left_for_compiler = here;
        is_ready = swapcontext(&call->caller, &call->callee) == 0;
        all->left_for_compiler = 0;
    }
    munmap(memory, size);
    return is_ready;
}
