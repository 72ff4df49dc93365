/* Facts about the control flow of prepared code: where its loops end, and which locals are live. */
#ifndef WASM_VM_FLOW_H
#define WASM_VM_FLOW_H

#include "hosts/wasm/vm/code.h"

/* For each target of a backward branch, the index just past its loop; 0 for other instructions. Loops nest
 * properly. The caller frees the array; NULL if there is no memory. */
uint32_t *flow_find_loops(const wasm_code *code);

/* The largest loop around the header `loop` that has at most `limit` instructions, and that can be entered
 * there by copying at most `copy_limit`; at least that loop itself. False if a limit ended the search. */
bool flow_find_region(const uint32_t *ends, uint32_t loop, uint32_t limit, uint32_t copy_limit,
                      uint32_t *first, uint32_t *end);

/* For each local, whether an instruction from `first` to the checkpoint at or after `end` reads or writes it.
 * The caller frees the array; NULL if there is no memory. */
bool *flow_find_used_locals(const wasm_code *code, uint32_t first, uint32_t end);

typedef struct {
    uint32_t words;
    uint32_t *set_of; /* by instruction */
    uint64_t *sets;   /* NULL if the analysis would be too costly, and all locals count as live */
} flow_liveness;

void flow_find_liveness(const wasm_code *code, const uint32_t *loop_ends, flow_liveness *liveness);
void flow_free_liveness(flow_liveness *liveness);

/* `index` is that of a checkpoint. */
static inline bool flow_is_live(const flow_liveness *liveness, uint32_t index, uint32_t local)
{
    return !liveness->sets ||
           liveness->sets[(size_t)liveness->set_of[index] * liveness->words + local / 64] >> local % 64 & 1;
}

#endif
