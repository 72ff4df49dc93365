/* What Graft keeps for one Lua global state in order to get control of it, and to hand that back. */
#ifndef GRAFT_LUA_ATTACH_ATTACHMENT_H
#define GRAFT_LUA_ATTACH_ATTACHMENT_H

#include "hosts/lua/attach/budget.h"
#include "hosts/lua/runtime/function.h"
#include "hosts/lua/runtime/state.h"
#include <stdatomic.h>

/* The CallInfo of a stub under which compiled code was entered; see stub.c. */
typedef struct lent_call {
    const lua_State *thread; /* It may have been freed. */
    vm_call *call;           /* NULL once it is back. */
    uint64_t nesting;
} lent_call;

typedef struct saved_hook {
    lua_Hook hook;
    int mask, period, countdown;
} saved_hook;

/* What the table of anchors holds in its array. */
enum {
    ANCHOR_THREADS,
    ANCHOR_ADOPTED,
    ANCHOR_REQUESTS,
    ANCHOR_BRIDGE,
    ANCHOR_MARKER,
    ANCHOR_CYCLES,
    ANCHOR_COUNT
};

enum { HAS_CYCLE_FINALIZER = LUA_VERSION_NUM > 503 }; /* See cycles.c. */

typedef struct attachment {
    adapter base;

    bool is_on, is_eager; /* The latter under GRAFT_HOT. */

    /* allocator.c */
    struct attachment *next_attached, **attached_link;
    const void *allocator_data;
    lua_Alloc chained_allocator; /* One of the program's that is known to call a wrapper. */

    /* cycles.c */
    bool is_told_of_cycles;

    /* census.c */
    vm_table *threads;
    const vm_object *marker;
    bool has_new_chunk;
    budget scans;

    /* adoption.c */
    vm_table *adopted, *requests;
    size_t request_count, next_to_wake;
    bool has_divider;               /* Some function that was adopted `divides`. */
    bool is_hidden;                 /* No function shows its trampolines. */
    const lua_State *hooked_thread; /* The last that was found to be. It may have been freed. */
    size_t bytes_adopted;           /* Since the last search for dead functions, as are the next two. */
    size_t least_heap;
    int search_credit;
    uint8_t white_at_review;

    /* watch.c */
    budget watches, promotions;
    uint32_t events; /* Hits and allocations. */

    /* hooks.c */
    bool is_sample_due, awaits_chunk;
    bool has_overridden, awaits_libraries; /* The program may open some after attaching. */
    size_t next_to_sample;
    const vm_call *awaited_frame;
    int events_to_wait;
    const lua_State *recorded_thread; /* It may have been freed. */
    saved_hook deferred;
    saved_hook last_sethook; /* The program's, on last_hooked. See races.h. */
    _Atomic(const lua_State *) last_hooked;
    atomic_uint sethooks_begun, sethooks_ended;

    bool owes_line; /* A line event was kept from the program in a trampoline. */

    /* stub.c, bridge_*.c and lending.c */
    vm_closure *bridge;
    vm_instruction displaced; /* By adopt_after_hook. */
    bool is_displaced_by_sample;
    lent_call *lent;
    size_t lent_count, lent_capacity;
} attachment;

/* NULL unless Graft is attached. */
static inline attachment *attachment_of(const lua_State *L)
{
    return (attachment *)adapter_of(L);
}

static inline attachment *owner_of(const function *adopted)
{
    return (attachment *)adopted->adapter;
}

/* Whether the thread is in a protected call that lies a little further up the C stack. */
static inline bool runs_on_this_stack(const lua_State *thread)
{
    enum { REACH = 256 * 1024 };
    return (uintptr_t)thread->catcher - (uintptr_t)__builtin_frame_address(0) < REACH && thread->catcher;
}

#endif
