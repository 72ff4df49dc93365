/* What the files of the adapter share.
 *
 * Code is compiled for one instance, so the addresses of its globals, tables and functions are constants.
 * A compiled function takes the instance's anchor in a pinned register, then its own parameters, then its
 * wasm_function, which only the stub that stands in for code that is not compiled yet looks at. */
#ifndef WASM_ADAPTER_STATE_H
#define WASM_ADAPTER_STATE_H

#include "graft.h"
#include "hosts/wasm/adapter/flow.h"
#include "hosts/wasm/runtime/array.h"
#include "hosts/wasm/runtime/store.h"

/* Alias classes. The globals that an instance defines take the rest in turn. */
#define ALIAS_MEMORY GRAFT_ALIAS(0)
#define ALIAS_LAYOUT GRAFT_ALIAS(1) /* where memories and tables are, and their sizes */
#define ALIAS_ELEMENTS GRAFT_ALIAS(2)
#define ALIAS_CODE GRAFT_ALIAS(3)
#define ALIAS_SLOTS GRAFT_ALIAS(4)
#define ALIAS_IMPORTED_GLOBALS GRAFT_ALIAS(5)
#define ALIAS_GLOBAL(index) GRAFT_ALIAS(8 + (index) % 48)

/* Fills a graft_helper_info with a C function's address and signature; `result` may be GRAFT_VOID. */
#define C_FUNCTION(function, result, ...)                                                       \
    .size = sizeof(graft_helper_info), .name = #function, .address = (graft_address)(function), \
    .signature = {GRAFT_C,                                                                      \
                  0,                                                                            \
                  sizeof((uint8_t[]){__VA_ARGS__}),                                             \
                  (result) != GRAFT_VOID,                                                       \
                  (uint8_t[]){__VA_ARGS__},                                                     \
                  (uint8_t[]){result}}

/* One run of compiled frames on the C stack. */
typedef struct native_run {
    graft_native_frame innermost; /* noted whenever compiled code calls out */
    uint32_t trap_position;       /* of the guard that failed there, or 0 */
    struct native_run *outer;
    wasm_value *slots;
} native_run;

/* How compiled code calls, and is called, with one signature. Each part is made when first needed. */
typedef struct {
    wasm_instance *instance;
    const wasm_signature *signature; /* NULL for that of loops */
    graft_signature native;
    graft_helper *callee;
    graft_address entry; /* a native_entry */
    graft_address stub;
} linkage;

/* Calls `code` from C with the arguments in `slots`, and leaves the results there. */
typedef void native_entry(graft_address code, void *anchor, wasm_value *slots, void *last_argument);

typedef struct function_state function_state;

typedef struct {
    wasm_tier tier;
    const graft_api *api;
    graft_engine *engine;
    wasm_store *store;
    const char *source;
    uint32_t hot, builds;
    bool is_stressed;
    function_state *last_built; /* keeps its analyses, since its other loops often follow */
    uintptr_t native_limit;
    native_run *run; /* the innermost */
    linkage loops;
    graft_helper *call_out, *bulk, *copy, *fill;
} adapter;

/* An activation that a site's code holds: the site's own function, or a callee inlined into it.
 * Each of the function's instructions has a position, counted from `first_position`. */
typedef struct {
    const wasm_function *function;
    uint32_t first_position;
    uint32_t call_position; /* 0 unless it is inlined */
} inlined_frame;

/* A function's entry, or one of its loops. The tables only grow, since older code may still be running. */
typedef struct {
    wasm_function *function;
    wasm_instruction *loop; /* NULL for the entry */
    graft_site *site;
    graft_address loop_code;
    linkage *linkage;       /* for an entry, once the interpreter can call it */
    uint32_t first, end;    /* for a loop, the instructions that its code may cover */
    uint32_t marks_reached; /* among those, when last counted */
    uint32_t batches;       /* of a loop's iterations, while it was cold */
    uint32_t builds;
    uint32_t position_count;
    WASM_ARRAY(inlined_frame) frames;
    WASM_ARRAY(uint32_t) exits; /* for each, its instruction's index and then the slot of each value */
} site;

/* In place of an index: the exit holds only the parameters, and the other locals are still to be cleared. */
#define START_OF_FUNCTION UINT32_MAX

struct function_state {
    graft_function *function;
    uint32_t failed_extent; /* the instructions of its last build that was too large, or 0 */
    /* Both are found when needed. */
    uint32_t *loop_ends;
    flow_liveness liveness;
    site sites[]; /* the entry, then each loop */
};

/* A resume point is a position in its low half. Above that it has a trap, or else a place in site.exits. */
#define RESUME_IS_TRAP (UINT64_C(1) << 63)
static inline uint64_t resume_point(uint32_t position, uint32_t detail)
{
    return (uint64_t)detail << 32 | position;
}

/* The base of the memory if that never moves, since the instance lies just below it; else the instance. */
static inline void *anchor_of(wasm_instance *instance)
{
    return instance->memory->reserved ? (void *)instance->memory->base : instance;
}

/* Vectors are held as i32x4, which costs least where they have to be taken apart. */
static inline graft_type graft_type_of(wasm_type type)
{
    switch (type) {
    case WASM_I32: return GRAFT_I32;
    case WASM_I64: return GRAFT_I64;
    case WASM_F32: return GRAFT_F32;
    case WASM_F64: return GRAFT_F64;
    case WASM_V128: return GRAFT_I32X4;
    default: return GRAFT_PTR;
    }
}

/* linkage.c. These return NULL or false if the plugin cannot make what is asked for. */
linkage *linkage_for(adapter *a, wasm_instance *instance, uint32_t signature);
linkage *linkage_of(adapter *a, const wasm_function *function);
bool linkage_declare_helpers(adapter *a);
native_entry *linkage_entry(adapter *a, linkage *l);
graft_address linkage_stub(adapter *a, linkage *l);
/* Lets compiled code call the function through its `native` slot. */
bool linkage_open(adapter *a, wasm_function *function);
void linkage_release(adapter *a);

/* exits.c */
void exits_handle(graft_exit *exit);
void exits_trace(wasm_tier *tier, const wasm_frame *frame, wasm_backtrace *backtrace);
/* Turns faults in `a`'s compiled code into traps; NULL stops that. */
bool exits_catch_faults(adapter *a);

/* tier.c. NULL if there is no memory. */
const uint32_t *tier_loop_ends(wasm_function *function);

/* translate.c. With `is_partial`, blocks that the interpreter has not reached become exits. */
graft_code *translate_site(adapter *a, site *s, bool is_partial, bool is_thrifty);

#endif
