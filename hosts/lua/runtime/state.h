/* What Graft keeps for one Lua global state, as far as compiled code and its translation need it. */
#ifndef GRAFT_LUA_RUNTIME_STATE_H
#define GRAFT_LUA_RUNTIME_STATE_H

#include "graft.h"
#include "hosts/lua/runtime/pacing.h"

extern const graft_api *graft; /* Set once, before the first state is attached to. */

/* Runs the frame `call`, whose registers start at `base`. Either the function returns, leaving its results
 * from its own slot on (or nil there, if it has none), and this gives their number; or this gives
 * RESUME_INTERPRETER, with L->call ready; or YIELDED, with the thread suspended. */
typedef int32_t region_code(lua_State *L, vm_call *call, vm_value *base);
enum { RESUME_INTERPRETER = -1, YIELDED = -2 };

/* Nearer to Lua's limit of nested C calls, they are left to Lua, which raises the error. Each inlined frame
 * may be a metamethod's, and count as one. */
enum { NATIVE_C_DEPTH_LIMIT = C_DEPTH_LIMIT - GRAFT_FRAMES - 4 };

/* After the names of the basic types. */
enum {
    NAME_EMPTY = LUA_NUMTYPES,
    NAME_TRUE,
    NAME_FALSE,
    NAME_INTEGER,
    NAME_FLOAT,
    NAME_HASH,
    NAME_N,
    NAME_METATABLE,
    NAME_PAIRS,
    NAME_IPAIRS,
    NAME_TOSTRING,
    NAME_FILE,
    NAME_OUTPUT,
    NAME_RUNNING,
    NAME_SUSPENDED,
    NAME_NORMAL,
    NAME_DEAD,
    NAME_COUNT
};

/* What translate/sinking.c and carrying.c know of the region being translated. */
typedef struct sinking_state {
    bool has_sunk;
    uint8_t versions[1024]; /* Hashed by instruction. */
    struct carrying_loop {
        const struct function *function;
        int first_slot, header;
        uint32_t length; /* The instructions that have been translated since. */
        uint64_t shape;  /* A digest of the tables that it carries, or 0 if it has yet to. */
    } latest_loop;
    const struct table_template *carried[8];
} sinking_state;

typedef struct adapter {
    vm_global *global;
    lua_State *main_thread;
    graft_engine *engine;
    graft_assumption *locals_untouched; /* By lua_setlocal. */
    const uintptr_t *stack_window;      /* Its limit, then its span. */
    uintptr_t closed_window[2];         /* A wider one for closed regions, or 0. */
    bool is_called_from_c;              /* Has callback.c ever run a region? */
    bool counts_steps;                  /* See steps.h. */
    vm_table *anchors;                  /* Its keys are safe from the collector. */

    pacing pacing;
    vm_call *spare_calls;
    int spare_count;
    graft_assumption *reserve_untouched;  /* An exit below lazy calls cannot raise an error. */
    vm_value found;                       /* An element of a split array, or a holder; see access.h. */
    int last_result_count;                /* Of the call that was recorded last. */
    const struct function *last_recorded; /* With the pc. It may have been freed. */
    int last_recorded_pc;
    uint32_t last_template;

    /* Both are made before the first region is. A string of one byte is kept from its first use on. */
    vm_string *names[NAME_COUNT];
    vm_string **characters;
    struct recent_patterns *patterns; /* The start of their cache. */

    sinking_state sinking;
} adapter;

/* What attach/ does for the folders below it. Set once, before the first state is attached to. */
typedef struct upcall_table {
    graft_address idle_code;    /* The region_code of a function that has none. */
    lua_Alloc cached_allocator; /* What Lua's own allocator is replaced by. */
    void (*start_recording)(lua_State *L);
    /* For work that may neither allocate nor hit a site, so that a sample can find it. */
    void (*count_event)(lua_State *L);
    /* After RESUME_INTERPRETER from the region of `frame`, which is fresh: interprets until that has
     * returned. */
    void (*finish_frame)(lua_State *L, const vm_call *frame);
    /* Has a function adopted, to be compiled. NULL if that cannot be done now. */
    struct function *(*take_interest)(lua_State *L, vm_proto *proto);
} upcall_table;

extern upcall_table upcalls;

/* NULL unless Graft is attached. */
static inline adapter *adapter_in(vm_global *global)
{
    return *spare_word(global);
}

static inline adapter *adapter_of(const lua_State *L)
{
    return adapter_in(L->global);
}

static inline void set_adapter(vm_global *global, adapter *self)
{
    *spare_word(global) = self;
}

#endif
