/* Facts about the control flow of prepared code. */
#ifndef WASM_TRANSLATE_FLOW_H
#define WASM_TRANSLATE_FLOW_H

#include "graft.h"
#include "hosts/wasm/vm/code.h"

enum { READS_A = 1, READS_B = 2, READS_C = 4, WRITES = 8 };
/* Which of an instruction's fields are single slots. Runs of adjacent operands are left out. */
unsigned flow_slot_fields(const wasm_instruction *instruction);

/* Where its loops end; with `wants_live`, also which locals are live at its checkpoints, and after its
 * safepoints if any is a reference. NULL if there is no memory. */
graft_flow *flow_analyse(const graft_api *api, const wasm_code *code, bool wants_live);

static inline bool flow_is_live(const graft_flow *flow, uint32_t index, uint32_t local)
{
    return !flow->set_of[index] || local >= flow->slot_count ||
           flow->sets[(size_t)flow->set_of[index] * flow->words + local / 64] >> local % 64 & 1;
}

/* The largest loop around the header `loop` that has at most `limit` instructions, and that can be entered
 * there by copying at most `copy_limit`; at least that loop itself. False if a limit ended the search. */
bool flow_find_region(const uint32_t *ends, uint32_t loop, uint32_t limit, uint32_t copy_limit,
                      uint32_t *first, uint32_t *end);

/* For each local, whether an instruction from `first` to the checkpoint at or after `end` reads or writes it.
 * The caller frees the array; NULL if there is no memory. */
bool *flow_find_used_locals(const wasm_code *code, uint32_t first, uint32_t end);

/* Sets was_reached in a range, from the counts of its branches, given that its first instruction was. Returns
 * how many of its instructions were. */
uint32_t flow_find_reached(wasm_code *code, uint32_t first, uint32_t end);

#endif
