/* What Graft keeps for one Lua global state, and how its parts call each other.
 *
 *   vm/         Lua's layouts and bytecode, and what can be told from them
 *   attach/     getting control from a stock interpreter, and handing it back
 *   runtime/    what compiled code calls in place of Lua's internal functions
 *   library/    shortcuts for functions of the standard library
 *   translate/  recording bytecode, and turning it into IR */
#ifndef GRAFT_LUA_ADAPTER_H
#define GRAFT_LUA_ADAPTER_H

#include "graft.h"
#include "hosts/lua/attach/pool.h"
#include "hosts/lua/vm/liveness.h"

#include <stdatomic.h>

/* Both are set once, before the first state is attached to. */
extern const graft_api *graft;
extern vm_build this_build;

/* Runs the frame `call`, whose registers start at `base`. Either the function returns, leaving its results
 * from its own slot on, and this gives their number; or this gives RESUME_INTERPRETER, with L->call ready; or
 * YIELDED, with the thread suspended. */
typedef int32_t region_code(lua_State *L, vm_call *call, vm_value *base);
enum { RESUME_INTERPRETER = -1, YIELDED = -2 };

/* Nearer to Lua's limit of nested C calls, they are left to Lua, which raises the error. */
enum { NATIVE_C_DEPTH_LIMIT = C_DEPTH_LIMIT - 10 };

typedef struct site {
    graft_address code; /* A region_code. */
    graft_site *handle;
    int pc;
    bool is_loop;
    bool is_off;
    bool is_paused; /* Until its function is armed again. */
} site;

static inline bool is_live(const site *place)
{
    return !place->is_off && !place->is_paused;
}

/* A Proto that was moved into memory of ours, with a trampoline for each site in front of its bytecode. */
typedef struct function {
    struct adapter *adapter;
    graft_function *handle;
    vm_proto *proto;
    vm_proto original; /* Its own arrays, untouched. */
    vm_proto armed;    /* The arrays with the trampolines. */
    vm_instruction *body;
    struct function *next, **link; /* Among the adapter's armed or hidden functions. */
    bool is_armed;
    bool has_paused_sites;
    bool divides;                              /* By what may be zero, on a build that misplaces the error. */
    int *blame_at;                             /* Made on demand, by pc. */
    pc_facts *facts;                           /* Made on demand. */
    const struct table_template **template_at; /* Made on demand, by pc. */
    struct table_template *templates;          /* Those with fields. */
    struct table_template *extensions;         /* Those of tables that gain a field here. */
    site **site_after;                         /* Made on demand, by pc: where a resumed coroutine goes on. */
    int site_count;
    site sites[]; /* The entry, then the loops in order. */
} function;

/* Every live thread but the main one, by open addressing. The signal handler reads it. */
typedef struct thread_set {
    lua_State **slots;
    size_t capacity, count, cursor;
    atomic_flag in_use;
} thread_set;

/* The CallInfo of a stub under which compiled code was entered; see stub.c. */
typedef struct lent_call {
    lua_State *thread;
    vm_call *call;
    uint32_t c_calls;
} lent_call;

typedef struct saved_hook {
    lua_Hook hook;
    int mask, period, countdown;
} saved_hook;

/* After the names of the basic types. */
enum {
    NAME_EMPTY = LUA_NUMTYPES,
    NAME_TRUE,
    NAME_FALSE,
    NAME_INTEGER,
    NAME_FLOAT,
    NAME_METATABLE,
    NAME_PAIRS,
    NAME_TOSTRING,
    NAME_COUNT
};

/* What the table of anchors holds, in its array: the names, the characters, the bridge and the patterns'
 * sources. */
enum { BRIDGE_ANCHOR = NAME_COUNT + UINT8_MAX + 1, FIRST_PATTERN_ANCHOR, CACHED_PATTERNS = 256 };

typedef struct adapter {
    block_pool *pool; /* NULL until the program has run for a while, and under an embedder's allocator. */
    vm_global *global;
    lua_Alloc inner_allocate;
    void *inner_data;
    size_t thread_bytes;
    unsigned os_thread; /* The one that ticks. */
    thread_set threads;

    graft_engine *engine;
    graft_assumption *locals_untouched; /* By debug.setlocal. */
    struct helper_table *helpers;
    function *armed, *hidden;
    bool is_on, is_eager; /* The latter under GRAFT_HOT. */
    volatile sig_atomic_t hold_ticks;
    bool may_be_hooked;    /* Some thread may have a hook of the program's. */
    bool is_called_from_c; /* Has callback.c ever run a region? */
    bool has_credit;       /* With the collector; see wants_step. */
    int calls_to_watch;

    lua_State *recorded_thread;
    int last_result_count;
    vm_instruction displaced; /* By adopt_after_hook. */
    saved_hook deferred;

    lent_call *lent;
    size_t lent_count, lent_capacity;
    vm_call *spare_calls;
    int spare_count;
    vm_closure *bridge; /* See stub.c. */

    uint32_t last_template;
    /* For sinking.c, about the region being translated. The counts are hashed by instruction. */
    bool has_sunk;
    uint8_t virtual_versions[1024];

    vm_table *anchors; /* In the registry. */
    vm_string *names[NAME_COUNT];
    vm_string *characters[256];
    struct pattern_cache *patterns;
} adapter;

/* allocator.c */
void *wrapped_allocate(void *data, void *block, size_t old_size, size_t new_size);
void start_pool(adapter *self);
/* Unlike a pthread_t, never that of an earlier thread. */
unsigned this_os_thread(void);
adapter *find_adapter(lua_State *L);

/* threads.c */
bool add_thread(thread_set *set, lua_State *thread);
bool remove_thread(thread_set *set, lua_State *thread);
/* Steps through the threads that are fully made and not garbage; start with *position at 0. */
lua_State *next_thread(const adapter *self, size_t *position);

/* function.c */
enum { TRAMPOLINE_LENGTH = 4 };
/* Whether no interpreter loop holds the Proto's pc in a local, bar the one that runs `except`. */
bool can_adopt(const adapter *self, const vm_proto *proto, const vm_call *except);
/* Moves the Proto and makes its sites, unless that is done or impossible. Returns its function or NULL. */
function *adopt(adapter *self, vm_proto *proto, const vm_call *except);
void release_function(function *self);
void arm_function(function *self);
void hide_functions(adapter *self);
void switch_site_off(function *self, site *place);
void pause_site(function *self, site *place);
const vm_instruction *trampoline_of(const function *self, const site *place);
site *site_of_trampoline(function *self, const vm_instruction *inside);
site *loop_site_at(function *self, int pc);
/* NULL unless the instruction before `pc` is a call, or when memory is short. */
site *add_site_after_call(function *self, int pc);
const pc_facts *facts_of(function *self);

/* Allocators align to 8, so an adopted Proto's code is told by being aligned to 4 only. */
enum { ADOPTED_CODE_BIT = 4 };

static inline function *function_after(const vm_instruction *code_end)
{
    function *found;
    __builtin_memcpy(&found, code_end, sizeof found);
    return found;
}

static inline function *function_of(const vm_proto *proto)
{
    return (uintptr_t)proto->code & ADOPTED_CODE_BIT ? function_after(proto->code + proto->code_count) : NULL;
}

/* Debian's 5.4.4 goes on with a stale pointer if the stack moves during a __concat metamethod. Trampolines
 * and hooks need stack that the program does not, so such a function loses its trampoline, and Graft makes
 * this much room before it runs one. */
enum { CONCAT_ROOM = 100 };

/* blame.c */
bool may_divide_by_zero(const vm_proto *proto, vm_instruction instruction);
/* What a frame's saved pc should be while it goes on from `next`; NULL if that does not matter. */
const vm_instruction *pc_to_blame(function *self, const vm_instruction *next);

/* stub.c */
enum { SPARE_CALLS = 24 }; /* Enough for the deepest inlining, so that an exit needs no memory. */
int enter_site(lua_State *L);
int32_t call_idle_function(lua_State *L, vm_call *call, vm_value *base);
/* From a count hook: has the running function adopted as soon as the hook returns. */
void adopt_after_hook(adapter *self, lua_State *L);
/* Returns call->next, making it if need be. */
vm_call *next_call(lua_State *L, vm_call *call);
void reclaim_lent_calls(adapter *self, const lua_State *freed);
void free_spare_calls(adapter *self);
/* Sets aside the CallInfos that an exit may need. */
bool reserve_calls(adapter *self);
void push_bridge(lua_State *L);
/* Runs an interpreter from L->call until a fresh frame returns. */
void interpret(adapter *self, lua_State *L);
/* After RESUME_INTERPRETER from the region of `frame`: readies the frames from there up for
 * one interpreter. */
void hand_over(adapter *self, lua_State *L, const vm_call *frame);

/* callback.c */
bool make_ready(adapter *self, lua_State *L, const site *place);

/* Counts a call of the site, and tells whether L may run its code. */
static inline bool is_ready(adapter *self, lua_State *L, const site *place)
{
    bool lacks_nothing = place->code != (graft_address)call_idle_function && self->spare_count >= SPARE_CALLS;
    return !L->hook_mask && (lacks_nothing || make_ready(self, L, place));
}

bool can_call_directly(adapter *self, lua_State *L, const vm_value *called, int count);
/* Both give the region's outcome, and the caller has counted a C call for them. After RESUME_INTERPRETER they
 * have interpreted until a fresh frame returned. The arguments end at L->top, as the results will. */
int32_t run_frame(adapter *self, lua_State *L, vm_call *call, graft_address code);
int32_t call_directly(adapter *self, lua_State *L, vm_value *called, int wanted);
/* Likewise, but counts the C call itself, and throws a yield. */
void call_yieldably(adapter *self, lua_State *L, vm_value *called, int wanted);
/* Like lua_call, for one result. */
void call_back(adapter *self, lua_State *L, vm_value *called);

/* hooks.c */
void tick(void *data);
void watch_for_new_chunk(adapter *self);
void start_recording(adapter *self, lua_State *L);
void stop_recording(adapter *self);
bool is_being_recorded(const lua_State *L);
bool has_foreign_hook(const lua_State *L);
void drop_sample(lua_State *L);
/* For L->call, which is about to resume. */
void arrange_blame(lua_State *L);
void defer_foreign_hook(adapter *self, lua_State *L);
bool may_arm(adapter *self);
/* Adopts and arms the function; under GRAFT_HOT, those inside it too. */
function *take_interest(adapter *self, vm_proto *proto, const vm_call *except);

/* disguise.c */
void disguise_in_libraries(lua_State *L);

/* module.c */
void detach(adapter *self);
extern const char adapter_key;

/* 5.4.3 leaves a coroutine's old status while it closes its variables, and takes a hook then to
 * have yielded. */
static inline void note_running(lua_State *L)
{
    L->status = LUA_OK;
}

static inline adapter *adapter_of(lua_State *L)
{
    return L->global->allocate == wrapped_allocate ? L->global->allocator_data : find_adapter(L);
}

#endif
