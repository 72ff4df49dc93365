/* Loads and stores, forwarded and dropped while building. */
#ifndef CORE_BUILDER_FORWARDING_H
#define CORE_BUILDER_FORWARDING_H

#include "core/builder/builder_state.h"

/* Append the instruction, unless it is not needed. */
ir_ref forwarding_load(ir_builder *b, ir_instruction load);
void forwarding_store(ir_builder *b, ir_instruction store);

/* The bytes of a value from `skip` on, as `type`; or 0 if that takes more than a shift and a cast. */
ir_ref forwarding_reinterpret(ir_builder *b, ir_ref value, int64_t skip, ir_type type);
bool forwarding_can_reinterpret(ir_type from, int64_t skip, ir_type type);

/* Adds to the history of memory. `store` is 0 when any address in those classes may have been written. */
void forwarding_note_write(ir_builder *b, graft_aliases aliases, ir_ref store);
/* A number that stays the same for as long as nothing in those classes is written. */
uint32_t forwarding_version(const ir_builder *b, graft_aliases aliases);
graft_aliases forwarding_written_between(const ir_builder *b, uint32_t earlier, uint32_t later);
graft_aliases forwarding_written_in_loop(const ir_function *function, ir_block_id header);
/* Of two loads or stores, anywhere in a function, while their bases keep their values. */
bool forwarding_may_overlap(const ir_function *function, const ir_instruction *access,
                            const ir_instruction *second);

#endif
