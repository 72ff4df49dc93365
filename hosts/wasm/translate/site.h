/* What the adapter keeps for each function, and for its entry and loops: the sites that own compiled code. */
#ifndef WASM_TRANSLATE_SITE_H
#define WASM_TRANSLATE_SITE_H

#include "hosts/wasm/runtime/state.h"
#include "hosts/wasm/vm/flow.h"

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
    uint64_t first_build, building_time; /* when, and for how long in all; in nanoseconds */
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

/* These return NULL if there is no memory. `loop` is NULL for the entry. */
site *site_of(wasm_function *function, wasm_instruction *loop);
const uint32_t *site_loop_ends(wasm_function *function);

void site_drop_analyses(function_state *state);
void site_release_all(wasm_function *function);

#endif
