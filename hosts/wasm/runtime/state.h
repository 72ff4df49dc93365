/* The adapter's state for a store, and how compiled code sees the store.
 *
 * Code is compiled for one instance, and is relocatable so that a later one can take it from the cache.
 * A compiled function takes the instance's anchor in a pinned register, then its own parameters, then its
 * wasm_function or CALLEE_BY_INDEX, which only the stub that stands in for code that is not compiled yet
 * looks at. A function that throws leaves the exception in the store, and unwinds its compiled callers. */
#ifndef WASM_RUNTIME_STATE_H
#define WASM_RUNTIME_STATE_H

#include "graft.h"
#include "hosts/wasm/vm/array.h"
#include "hosts/wasm/vm/store.h"

/* Alias classes. */
#define ALIAS_MEMORY GRAFT_ALIAS(0)
#define ALIAS_LAYOUT GRAFT_ALIAS(1) /* where memories and tables are, and their sizes */
#define ALIAS_ELEMENTS GRAFT_ALIAS(2)
#define ALIAS_CODE GRAFT_ALIAS(3)
#define ALIAS_SLOTS GRAFT_ALIAS(4)
#define ALIAS_IMPORTED_GLOBALS GRAFT_ALIAS(5)
#define ALIAS_STORE GRAFT_ALIAS(6)   /* the poll page, the pending exception and the heap's runs */
#define ALIAS_HEADERS GRAFT_ALIAS(7) /* of objects */
#define ALIAS_GLOBAL(index) GRAFT_ALIAS(8 + (index) % 32)
#define ALIAS_GLOBALS (ALIAS_IMPORTED_GLOBALS | (GRAFT_ALIAS(40) - GRAFT_ALIAS(8)))
#define ALIAS_FIELD(offset) GRAFT_ALIAS(40 + (offset) / 4 % 16)
#define ALIAS_ARRAY(type) GRAFT_ALIAS(56 + (type) % 7) /* by graft_type */

/* One run of compiled frames on the C stack. */
typedef struct native_run {
    graft_native_frame innermost; /* noted whenever compiled code calls out */
    uint32_t trap_position;       /* of the guard that failed there, or 0 */
    struct native_run *outer;
    wasm_value *slots;        /* the frame, if it began in a loop */
    const wasm_code *looping; /* whose that is, if the loop has code of its own */
    wasm_function *resumed;   /* if it began at a loop of this function's body, */
    wasm_instruction *resume; /* and where the interpreter is to go on after an exit from that */
} native_run;

/* How compiled code calls, and is called, with one signature. Each part is made when first needed. */
typedef struct {
    wasm_instance *instance;
    const wasm_heap_type *type; /* NULL for that of loops */
    const wasm_signature *signature;
    graft_signature native;
    graft_helper *callee;
    graft_code *entry_code, *stub_code;
    graft_address entry;  /* a native_entry */
    graft_address bounce; /* tail-calls adapter.tail_callee, with the arguments in the free slots */
} linkage;

typedef struct extent extent;
typedef struct known_stencil known_stencil;

/* As wasm_instance.tier_data. */
typedef struct {
    graft_cache *cache; /* may be NULL */
    bool has_opened_cache, has_new_code;
    const uint32_t *places; /* of the counters of cached code; see cache.c. May be NULL */
    int32_t *first_counter;
    WASM_ARRAY(extent) extents; /* while code is put there */
    known_stencil **stencils;   /* a hash table */
    uint32_t stencil_count, stencil_mask;
    uint32_t argument_room; /* for tail calls */
    linkage linkages[];     /* by type */
} instance_state;

#define CALLEE_BY_INDEX(index) ((uintptr_t)(index) << 2 | 2)

/* Calls `code` from C with the arguments in `slots`, and leaves the results there. */
typedef void native_entry(graft_address code, void *anchor, wasm_value *slots, void *last_argument);

typedef struct function_state function_state;

typedef struct {
    wasm_tier tier;
    const graft_api *api;
    graft_engine *engine;
    wasm_store *store;
    const char *source;
    uint32_t hot, tiers, builds;  /* the first two as in graft_settings */
    uint64_t instructions_built;  /* by the optimiser */
    const graft_helper_row *look; /* see tier_look */
    uint32_t sites_compiling;     /* in the background */
    bool is_stressed;
    function_state *last_built; /* keeps its analyses, since its other loops often follow */
    native_run *run;            /* the innermost */
    linkage loops;
    wasm_function *tail_callee;
} adapter;

/* The base of the memory if that never moves, since the instance lies just below it; else the instance. */
static inline void *anchor_of(wasm_instance *instance)
{
    return instance->memory->reserved ? (void *)instance->memory->base : instance;
}

/* Whether `place` is at a distance from the anchor that an instruction can hold, and that is no accident. */
static inline bool is_near_anchor(wasm_instance *instance, const void *place, int32_t *offset)
{
    intptr_t distance = (intptr_t)((uintptr_t)place - (uintptr_t)anchor_of(instance));
    bool is_near = (uintptr_t)place - (uintptr_t)instance->mapping < instance->mapping_size &&
                   (instance->memory == &instance->own_memory || !instance->memory->reserved) &&
                   distance > -(1 << 30) && distance < 1 << 30;
    *offset = is_near ? (int32_t)distance : 0;
    return is_near;
}

/* Vectors are held as i32x4, which costs least where they have to be taken apart. */
static inline graft_type graft_type_of(wasm_type type)
{
    switch (type) {
    case TYPE_I8: return GRAFT_I8;
    case TYPE_I16: return GRAFT_I16;
    case TYPE_I32: return GRAFT_I32;
    case TYPE_I64: return GRAFT_I64;
    case TYPE_F32: return GRAFT_F32;
    case TYPE_F64: return GRAFT_F64;
    case TYPE_V128: return GRAFT_I32X4;
    default: return GRAFT_PTR;
    }
}

#endif
