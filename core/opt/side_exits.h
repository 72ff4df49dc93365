/* For passes that put work off: turns a guard into a branch to a cold block, which does the work and exits.
 */
#ifndef CORE_OPT_SIDE_EXITS_H
#define CORE_OPT_SIDE_EXITS_H

#include "core/builder/rewrite.h"

typedef struct side_exit {
    ir_ref guard;  /* the first old instruction that leads here */
    uint64_t owed; /* the pass's own account of the work */
    ir_block_id block;
} side_exit;

/* Zero-initialise one for each replay, which must not peel. */
typedef struct side_exits {
    ARENA_ARRAY(side_exit) all;
    uint32_t sealed;
} side_exits;

/* Keeps later guards from sharing the blocks so far. */
static inline void side_exits_seal(side_exits *exits)
{
    exits->sealed = exits->all.count;
}

/* Replaces an old guard or checked operation, and returns its value, if any. Neighbours that exit alike and
 * owe the same share a block, so the work must take its values from variables. */
ir_ref side_exit_divert(ir_rewriter *rewriter, side_exits *exits, ir_ref old, uint64_t owed);
/* For ir_pass.finish: fills the blocks, with `pay` emitting the work. */
void side_exits_fill(ir_rewriter *rewriter, const side_exits *exits,
                     void (*pay)(ir_rewriter *rewriter, const side_exit *exit));

#endif
