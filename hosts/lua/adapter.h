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
#include "hosts/lua/attach/budget.h"
#include "hosts/lua/vm/liveness.h"

/* Both are set once, before the first state is attached to. */
extern const graft_api *graft;
extern vm_build this_build;

/* Runs the frame `call`, whose registers start at `base`. Either the function returns, leaving its results
 * from its own slot on, and this gives their number; or this gives RESUME_INTERPRETER, with L->call ready; or
 * YIELDED, with the thread suspended. */
typedef int32_t region_code(lua_State *L, vm_call *call, vm_value *base);
enum { RESUME_INTERPRETER = -1, YIELDED = -2 };

/* Nearer to Lua's limit of nested C calls, they are left to Lua, which raises the error. Each inlined frame
 * may be a metamethod's, and count as one. */
enum { NATIVE_C_DEPTH_LIMIT = C_DEPTH_LIMIT - GRAFT_FRAMES - 4 };

typedef struct site {
    graft_address code; /* A region_code. */
    graft_site *handle;
    int pc, last_jump; /* The latter to a loop. */
    bool is_loop;
    bool is_off;
    bool is_paused;          /* Until its function is wanted or woken. */
    uint8_t hits_to_promote; /* Not 0 while it is only watched; see watch.c. */
    uint32_t events_before;
} site;

static inline bool is_live(const site *place)
{
    return !place->is_off && !place->is_paused;
}

static inline void watch_site(site *place)
{
    place->hits_to_promote = UINT8_MAX;
}

/* A Proto that was moved into memory of ours, with a trampoline for each site in front of its bytecode. */
typedef struct function {
    struct adapter *adapter;
    graft_function *handle;
    vm_proto *proto;
    vm_proto original; /* Its own arrays, untouched. */
    vm_proto armed;    /* The arrays with the trampolines. */
    vm_instruction *body;
    bool is_armed;
    bool is_wanted; /* A sample, a trace or its own hits have found it. */
    bool is_reachable;
    uint8_t promotions;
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

/* The CallInfo of a stub under which compiled code was entered; see stub.c. */
typedef struct lent_call {
    const lua_State *thread; /* It may have been freed. */
    vm_call *call;           /* NULL once it is back. */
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
    NAME_HASH,
    NAME_N,
    NAME_METATABLE,
    NAME_PAIRS,
    NAME_TOSTRING,
    NAME_COUNT
};

/* What the table of anchors holds in its array. */
enum {
    ANCHOR_THREADS,
    ANCHOR_ADOPTED,
    ANCHOR_REQUESTS,
    ANCHOR_MARKER,
    ANCHOR_NAMES,

    ANCHOR_COUNT
};

typedef struct adapter {
    vm_global *global;
    struct adapter *next_attached, **attached_link;
    const void *allocator_data;

    graft_engine *engine;
    graft_assumption *locals_untouched; /* By lua_setlocal. */
    const uintptr_t *stack_window;      /* Its limit, then its span. */
    struct helper_table *helpers;
    bool is_on, is_eager;  /* The latter under GRAFT_HOT. */
    bool is_hidden;        /* No function shows its trampolines. */
    bool is_called_from_c; /* Has callback.c ever run a region? */

    vm_table *anchors;
    vm_table *threads, *adopted, *requests; /* Sets: see census.c and adoption.c. */
    const vm_object *marker;
    const lua_State *hooked_thread; /* The last that was found to be. It may have been freed. */
    size_t request_count, next_to_wake, next_to_sample;
    bool has_adopted; /* Since the last search for dead functions, as are the next two. */
    size_t least_heap;
    int search_credit;

    budget scans, watches, promotions;
    bool is_sample_due, has_new_chunk;
    uint32_t events; /* Hits and allocations. */
    int events_to_wait;
    const vm_call *awaited_frame;

    const lua_State *recorded_thread; /* It may have been freed. */
    int last_result_count;
    vm_instruction displaced; /* By adopt_after_hook. */
    bool is_displaced_by_sample;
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

    /* Both are made before the first region is. A string of one byte is kept from its first use on. */
    vm_string *names[NAME_COUNT];
    vm_string **characters;
    struct pattern_cache *patterns;
} adapter;

/* allocator.c */
void *allocate_cached(void *data, void *block, size_t old_size, size_t new_size);
void wrap_allocator(adapter *self);
void unwrap_allocator(adapter *self);

/* census.c */
bool may_scan(const adapter *self);
void charge_scan(adapter *self, size_t visits);
/* Counts the new threads, and has new chunks watched. False when memory is short. */
bool take_census(adapter *self);
/* Steps through the threads as of the last census; start with *position at 0. */
lua_State *next_thread(const adapter *self, size_t *position);
/* And through the others; start with *position at the newest object. */
lua_State *next_uncounted_thread(const adapter *self, vm_object **position);
/* Does not read the thread. */
bool is_counted_thread(const adapter *self, const lua_State *thread);
void find_reachable_functions(adapter *self);

/* adoption.c */
typedef enum interest { TO_WATCH = 1, TO_COMPILE = 2 } interest;
function *next_function(const adapter *self, size_t *position);
void request_adoption(adapter *self, vm_proto *proto, interest reason);
bool is_requested(const adapter *self, const vm_proto *proto);
/* Does nothing if the budget is spent. No interpreter loop holds the pc of the frame `except`. */
void adopt_requested(adapter *self, const vm_call *except);
/* Both of the above, to compile. Returns the function or NULL. */
function *take_interest(adapter *self, vm_proto *proto, const vm_call *except);
void hide_functions(adapter *self);
/* Returns whether they are shown. */
bool show_functions(adapter *self);
void wake_some_functions(adapter *self);
/* Now and then, releases those that are dead. */
void review_functions(adapter *self, bool has_cycle_ended);
void release_all_functions(adapter *self);

/* Whether the interpreter loop of the frame below `callee`, or of the top frame if that is NULL, has its pc
 * in a local. */
static inline bool holds_callers_pc(const vm_call *callee)
{
    return !callee || callee->status & (CALL_IS_C | CALL_IS_FRESH);
}

/* watch.c */
bool may_watch(const adapter *self);
bool has_loop(const vm_proto *proto);
/* The function and those inside it, as far as they could spin. */
void watch_functions(adapter *self, vm_proto *proto);
/* Like site_hit, but GRAFT_PAUSE is the host's own answer. */
graft_action hit_site(lua_State *L, function *running, site *place, const vm_call *frame);

/* function.c */
enum { TRAMPOLINE_LENGTH = 4 };
bool fits_trampolines(const vm_proto *proto);
/* Moves the Proto and makes its sites; its frames have to follow. NULL when memory is short. */
function *new_function(adapter *owner, vm_proto *proto, interest reason);
void release_function(function *self);
/* Each leaves a frame alone that is there already. */
void move_frame_in(function *self, vm_call *call);
void move_frame_out(function *self, vm_call *call);
/* After a change to its sites, or to whether functions are hidden. */
void update_trampolines(function *self);
/* For a dump. Nothing else may look at the Proto meanwhile. */
void show_as_loaded(function *self, bool as_loaded);
void want_function(function *self);
/* Watches its paused sites again, and returns whether there were any. */
bool wake_function(function *self);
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

static inline function *wanted_function_of(const vm_proto *proto)
{
    function *adopted = function_of(proto);
    return adopted && adopted->is_wanted ? adopted : NULL;
}

/* Debian's 5.4.4 goes on with a stale pointer if the stack moves during a __concat metamethod. Trampolines
 * and hooks need stack that the program does not, so such a function loses its trampoline, and Graft makes
 * this much room before it runs one. */
enum { CONCAT_ROOM = 100 };

/* blame.c */
bool may_divide_by_zero(const vm_proto *proto, vm_instruction instruction);
/* What a frame's saved pc should be while it goes on from `next`; NULL if that does not matter. */
const vm_instruction *pc_to_blame(const vm_proto *proto, const vm_instruction *next);

/* stub.c */
enum { SPARE_CALLS = 24 }; /* Enough for the deepest inlining, so that an exit needs no memory. */
int enter_site(lua_State *L);
int32_t call_idle_function(lua_State *L, vm_call *call, vm_value *base);
/* From a count hook: serves the requests, the running function's too, as soon as the hook returns. False when
 * memory is short. */
bool adopt_after_hook(adapter *self, lua_State *L, bool is_sample);
/* Returns call->next, making it if need be. */
vm_call *next_call(lua_State *L, vm_call *call);
/* The lent ones too. */
void release_spare_calls(adapter *self);
/* Sets aside the CallInfos that an exit may need. */
bool reserve_calls(adapter *self);
/* Its one constant is free to hold something. */
void push_bridge(lua_State *L);
/* Runs an interpreter from L->call until a fresh frame returns. */
void interpret(adapter *self, lua_State *L);
/* After RESUME_INTERPRETER from the region of `frame`: readies the frames from there up for
 * one interpreter. */
void hand_over(adapter *self, lua_State *L, const vm_call *frame);

/* callback.c */
bool make_ready(adapter *self, lua_State *L, const site *place);

/* Each level of nested C calls takes more C stack with compiled code in it, so only the first few may lie
 * outside the plugin's window. */
static inline bool may_nest(const adapter *self, const lua_State *L)
{
    enum { FREE_C_DEPTH = 8 };
    return c_depth(L) <= FREE_C_DEPTH || (c_depth(L) < NATIVE_C_DEPTH_LIMIT &&
                                          (uintptr_t)__builtin_frame_address(0) >= *self->stack_window);
}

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
/* Counts a few hundred cheap events. If a sample is due, returns true and has `running` take it, or whichever
 * thread seems to run if that is NULL. Allocates nothing. */
bool tick(adapter *self, lua_State *running);
/* Likewise allocates nothing. */
void expect_new_chunk(adapter *self);
/* Once the C function that L is in has returned. */
void watch_running_code(adapter *self, lua_State *L);
/* Before a stub is left out because of a hook of ours. */
void count_hooked_hit(adapter *self, lua_State *L);
void start_recording(adapter *self, lua_State *L);
void stop_recording(adapter *self);
bool has_foreign_hook(const lua_State *L);
/* For L->call, which is about to resume. */
void arrange_blame(lua_State *L);
void defer_foreign_hook(adapter *self, lua_State *L);

/* overrides.c */
void override_library(lua_State *L);
void override_api(void);

/* lifetime.c. Returns why it could not attach, if there is something to say. Leaves values on the stack. */
const char *attach(lua_State *L);

/* 5.4.3 leaves a coroutine's old status while it closes its variables, and takes a hook then to
 * have yielded. */
static inline void note_running(lua_State *L)
{
    L->status = LUA_OK;
}

/* Whether the thread is in a protected call that lies a little further up the C stack. */
static inline bool runs_on_this_stack(const lua_State *thread)
{
    enum { REACH = 256 * 1024 };
    return (uintptr_t)thread->catcher - (uintptr_t)__builtin_frame_address(0) < REACH && thread->catcher;
}

/* NULL unless Graft is attached. Lua never reads the payload of the state's constant nil, and starts it at 0.
 */
static inline adapter *adapter_of(const lua_State *L)
{
    return L->global->nil.as.pointer;
}

static inline void set_adapter(vm_global *global, adapter *self)
{
    global->nil.as.pointer = self;
}

#endif
