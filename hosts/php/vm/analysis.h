/* What can be told about a function from its oplines alone: control flow, calls and live variables. */
#ifndef GRAFT_PHP_VM_ANALYSIS_H
#define GRAFT_PHP_VM_ANALYSIS_H

#include "hosts/php/vm/oplines.h"

/* Compiled code builds calls in a scratch area of its native frame, as zvals: this context, room for a
 * frame's header, then the arguments. When the call is made, that is the callee's frame. */
enum context_slot {
    CONTEXT_FUNCTION, /* a pointer, or the closure's object */
    CONTEXT_THIS,     /* the object or the called scope */
    CONTEXT_FLAGS,    /* ZEND_CALL_*, which say whether the call owns its object or its closure */
    CONTEXT_SLOTS
};
#define ARGUMENTS_OFFSET ((uint32_t)(CONTEXT_SLOTS + ZEND_CALL_FRAME_SLOT))

/* The oplines from an INIT_* to its DO_*CALL. */
typedef struct call_shape {
    const struct call_shape *outer; /* the call that this one is an argument of */
    uint32_t argument_count;
    uint32_t offset;      /* of its context, in zvals after the function's own slots */
    uint32_t start, end;  /* the pcs that begin and that make the call */
    bool is_materialised; /* built on the VM's stack by the stock handlers; then so are the outer ones */
} call_shape;

typedef struct analysis {
    const graft_flow *flow;     /* its slots are the first 64 variables, or none if all must stay live */
    const call_shape **call_at; /* by pc: the innermost that is being built when that opline starts */
    call_shape *calls;
    uint32_t call_count;
    uint32_t scratch_slots; /* what building its calls takes */
    bool has_materialised_calls;
    bool is_exposed; /* other code can reach its variables by name */
} analysis;

/* Returns false, owning nothing, when out of memory or when calls do not nest. */
bool analysis_run(analysis *result, const zend_op_array *body);
void analysis_free(analysis *result);
/* Needs the pool's lock. The result owns nothing afterwards, even on failure. */
bool analysis_move_to_pool(analysis *result, const zend_op_array *body);

/* Of the first 64 variables, those that may still be read. */
static inline uint64_t live_variables(const analysis *shape, uint32_t pc)
{
    const graft_flow *flow = shape->flow;
    return flow->slot_count ? flow->sets[(size_t)flow->set_of[pc] * flow->words] : UINT64_MAX;
}

/* Sets a bit for each slot but the temporaries that are dead at a loop's header, in words that were 0. */
void find_live_slots(const zend_op_array *body, uint32_t header, uint64_t *live);

#endif
