/* The interpreter's state as compiled code sees it: slots as variables, and the snapshots that give them
 * back. */
#ifndef WASM_TRANSLATE_SLOTS_H
#define WASM_TRANSLATE_SLOTS_H

#include "hosts/wasm/translate/translator.h"

/* A vector is read or written as any shape. */
graft_value read_slot(translator *t, uint32_t slot, graft_type type);
void write_slot(translator *t, uint32_t slot, graft_type type, graft_value value);
/* The constant in an instruction's b, sign-extended. */
graft_value immediate(translator *t, graft_type type, uint32_t bits);
graft_value plus_hole(translator *t, graft_value base, uint32_t hole);
/* Reads or writes the host's data at a fixed place. */
graft_value load_data(translator *t, graft_type type, const void *place, graft_aliases aliases,
                      uint32_t flags);
void store_data(translator *t, const void *place, graft_value value, graft_aliases aliases);
void trap_unless(translator *t, graft_value condition, wasm_outcome trap);
void trap_now(translator *t, wasm_outcome trap);
/* A snapshot from which the interpreter can go on at a checkpoint of the site's function, or at
 * START_OF_FUNCTION. */
graft_value snapshot_at(translator *t, uint32_t index);
/* Comes directly before the call that may collect, for one of the innermost frame's instructions. */
void keep_references(translator *t, const wasm_instruction *safepoint);
/* Ends the block by handing a loop's frame back at a checkpoint. With few live slots that is a plain return,
 * which costs far less than an exit. */
void leave_loop(translator *t, uint32_t index);
/* Reads the interpreter's frame at a checkpoint into the variables. */
void load_frame(translator *t, uint32_t index, graft_value frame);
/* Room for `count` values, until the next call; NULL after giving up. */
graft_value *scratch_values(translator *t, uint32_t count);

#endif
