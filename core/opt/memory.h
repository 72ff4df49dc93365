/* Loads and stores, forwarded and dropped while building. */
#ifndef CORE_OPT_MEMORY_H
#define CORE_OPT_MEMORY_H

#include "core/ir/builder_state.h"

/* Append the instruction, unless it is not needed. */
ir_ref memory_load(ir_builder *b, ir_instruction load);
void memory_store(ir_builder *b, ir_instruction store);

/* Adds to the history of memory. `store` is 0 when any address in those classes may have been written. */
void memory_note_write(ir_builder *b, graft_aliases aliases, ir_ref store);
/* A number that stays the same for as long as nothing in those classes is written. */
uint32_t memory_version(const ir_builder *b, graft_aliases aliases);
graft_aliases memory_written_between(const ir_builder *b, uint32_t earlier, uint32_t later);
graft_aliases memory_written_in_loop(const ir_function *function, ir_block_id header);

#endif
