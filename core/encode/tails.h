/* Tail duplication: chooses the blocks that are encoded again, in place of a jump to them. */
#ifndef CORE_ENCODE_TAILS_H
#define CORE_ENCODE_TAILS_H

#include "core/encode/layout.h"

enum { LONGEST_TAIL = 4 };

typedef struct tail {
    ir_block_id blocks[LONGEST_TAIL]; /* each is a successor of the one before */
    uint32_t count;
} tail;

typedef struct tail_chooser {
    const machine_function *function;
    const layout *layout;
    uint32_t budget; /* of instructions that may still be copied */
} tail_chooser;

tail_chooser tails_start(const machine_function *function, const layout *layout);
/* For a jump that ends `from`. The tail is empty if the jump is to stay. */
tail tails_choose(tail_chooser *chooser, ir_block_id from, ir_block_id to);

#endif
