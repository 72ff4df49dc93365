/* Translates prepared code into IR. */
#ifndef WASM_TRANSLATE_TRANSLATE_H
#define WASM_TRANSLATE_TRANSLATE_H

#include "hosts/wasm/translate/translator.h"

/* In place of the callee, tells a body to begin at the loop with that entry, from the frame in the free
 * slots. */
#define ENTRY_ARGUMENT(entry) ((void *)((uintptr_t)(entry) << 1 | 1))

/* `reached` is how many instructions were. Runs of more than `longest_gap` instructions that were never
 * reached become exits. */
graft_builder *translate_site(adapter *a, site *s, uint32_t reached, uint32_t longest_gap, bool is_thrifty);

/* For stencils. */
void translate_instruction(translator *t, const wasm_instruction *instruction, uint32_t index);
void poll_for_interrupt(translator *t);

/* For inlining. enter_frame makes `frame` the innermost, unless it gives up; leave_frame undoes that. */
bool enter_frame(translator *t, activation *frame, wasm_function *function);
/* Where branches to an instruction go. */
graft_block block_in(translator *t, activation *frame, uint32_t index);
void translate_range(translator *t, uint32_t first, uint32_t end);
void leave_frame(translator *t);

#endif
