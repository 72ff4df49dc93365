/* What the adapter keeps for each function, and for its entry and loops: the sites that own compiled code. */
#ifndef WASM_TRANSLATE_SITE_H
#define WASM_TRANSLATE_SITE_H

#include "hosts/wasm/runtime/state.h"
#include "hosts/wasm/translate/flow.h"
#include "hosts/wasm/vm/names.h"

/* The size in instructions from which a function is compiled only as far as it was reached. */
enum { PARTIAL_FUNCTION = 120 };

/* An activation that a site's code holds: the site's own function, or a callee inlined into it.
 * Each of the function's instructions has a position, counted from `first_position`. */
typedef struct {
    wasm_function *function;
    uint32_t first_position;
    uint32_t call_position; /* 0 unless it is inlined */
} inlined_frame;

/* A function's body, or one of its loops. The tables only grow, since older code may still be running. */
typedef struct {
    wasm_function *function;
    wasm_instruction *loop; /* NULL for the body */
    graft_site *site;
    graft_assumption *is_current;  /* broken to have the code built again */
    graft_code *code;              /* that was built last in this process; freed once the slot is idle */
    graft_address loop_code, idle; /* a body's is its stub, or its stitched code */
    linkage *linkage;              /* for a body, once the interpreter can call it */
    uint32_t first, end;           /* the instructions that its code may cover; 0 until they are chosen */
    int64_t heat;                  /* of a loop: what interpreting it has cost since its last build */
    int64_t last_heat;             /* the function's, when the loop was last looked at */
    int64_t next_look;             /* the heat below which it is certainly cold */
    int32_t fuel;                  /* what its counter in stitched code was when last read */
    uint32_t iterations;           /* of a loop, before it was optimised */
    bool was_recalled, is_due;     /* the cache has been asked about a loop; stitched code has found it hot */
    bool enters_body;              /* the loop is to be entered through the body's code */
    uint32_t entry;                /* if that code can be so entered, the number for it, from 1 */
    bool is_cached;                /* an earlier run left code for it, which is still to be taken */
    bool is_compiling;             /* in the background */
    uint32_t builds, instructions_built;
    uint32_t position_count;
    WASM_ARRAY(inlined_frame) frames;
    WASM_ARRAY(uint32_t) exits; /* for each, its instruction's index and then the slot of each value */
} site;

/* In place of an index: the exit holds only the parameters, and the other locals are still to be cleared. */
#define START_OF_FUNCTION UINT32_MAX

struct function_state {
    graft_function *function;
    uint64_t first_build, building_time; /* when, and for how long in all; in nanoseconds */
    int64_t heat_at_look;                /* when a loop last asked what building it would cost */
    const uint8_t *profile;              /* of an earlier run, until site_prepare has used it */
    uint32_t length, loop_count;         /* as in wasm_code, which may still be empty */
    /* The baseline tier's. First comes each site's fuel, which calls and iterations count down. Then its code
     * counts each branch that falls through and each case of a table, in the order of the instructions. */
    int32_t *counters;
    uint32_t counter_count;
    graft_address stitched;
    graft_code *new_stitched;   /* unless it came from the cache */
    uint32_t stitched_position; /* that of its first instruction there */
    bool was_called;            /* between the last two looks at its counters */
    bool was_stitched;          /* or that was tried */
    graft_flow *flow;           /* found when needed */
    site sites[];               /* the body, then each loop */
};

/* A resume point is a position in its low half. Above that it has a trap, or else a place in site.exits. */
#define RESUME_IS_TRAP (UINT64_C(1) << 63)
static inline uint64_t resume_point(uint32_t position, uint32_t detail)
{
    return (uint64_t)detail << 32 | position;
}

/* As wasm_function_prepare, and adds what an earlier run counted. */
bool site_prepare(wasm_function *function);

/* These return NULL if there is no memory. `loop` is NULL for the body. */
function_state *site_new_state(wasm_function *function, uint32_t length, uint32_t loop_count);
site *site_of(wasm_function *function, wasm_instruction *loop);
const graft_flow *site_flow(const graft_api *api, wasm_function *function);

/* For a function that has its state. Returns the first position of one more activation, or 0 if there is no
 * room. */
uint32_t site_add_frame(site *s, wasm_function *function, uint32_t call_position);

typedef struct {
    char text[sizeof "wasm:" + sizeof(wasm_label)];
} code_name;
code_name site_name(const site *s);

/* Whether the optimiser's code is in its slot. */
static inline bool site_has_code(const site *s)
{
    return s->site && (s->loop ? s->loop_code : s->function->native) != s->idle;
}

/* For a body whose next code is partial. */
void site_allow_rebuilding(const adapter *a, site *s);
void site_drop_analyses(const graft_api *api, function_state *state);
void site_release_all(const graft_api *api, wasm_function *function);

#endif
