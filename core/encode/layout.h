/* Orders the blocks for encoding, so that the frequent paths fall through. */
#ifndef CORE_ENCODE_LAYOUT_H
#define CORE_ENCODE_LAYOUT_H

#include "core/target/machine.h"

typedef struct layout {
    ir_block_id *blocks; /* the entry first; without those that do nothing but jump */
    uint32_t count;
    ir_block_id *forwards;  /* by block: the one in `blocks` that a jump to it leads to */
    ir_block_id *loop_ends; /* by block: if it is the top of a hot innermost loop, the bottom */
} layout;

/* Needs: allocated registers, since only then is it known which blocks are empty. */
layout layout_blocks(const machine_function *function);

#endif
