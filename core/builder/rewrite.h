/* Replays a function through a new builder, letting a pass replace instructions as they go by.
 * Every pass that adds instructions works this way, and so gets folding, CSE and block merging with it.
 * Needs: ir_analyse.  Leaves: a new function in the same arena, analysed and cleaned. */
#ifndef CORE_BUILDER_REWRITE_H
#define CORE_BUILDER_REWRITE_H

#include "core/builder/range.h"

#define IR_MAX_PARTS 16

typedef struct ir_rewriter ir_rewriter;

enum ir_peeling { IR_PEELED = 1, IR_VERSIONED };

typedef struct ir_pass {
    unsigned build_flags;
    void *user;
    /* Optional. Called for each pinned instruction, bar RESULTs and terminators. Either emits a
     * replacement, stores its value (if any) in *result and returns true, or returns false to have it copied.
     * It may add blocks, as long as it leaves one open. */
    bool (*visit)(ir_rewriter *rewriter, ir_ref old, ir_ref *result);
    /* Optional, for passes that split values: stores the types of a type's parts, lowest bits first, and
     * returns their number, or 0 for a type that stays. Such a value is represented by ir_parts(), also when
     * there is one part. The rewriter splits constants, block parameters, jumps, calls, returns and snapshots
     * itself; `visit` must replace every other instruction that makes or uses one. */
    unsigned (*split)(void *user, ir_type type, uint8_t parts[IR_MAX_PARTS]);
    /* Optional: by block, an ir_peeling for the headers of loops whose first iteration is to be copied out,
     * no two of them nested. Not with `split`, nor in an irreducible graph. */
    const uint8_t *peeled;
    /* For IR_VERSIONED. Called between the two copies, with the header's parameters mapped to the values for
     * the next iteration. It may jump to `otherwise`, which runs the first copy again, and leaves a block
     * open. */
    void (*check_version)(ir_rewriter *rewriter, ir_block_id header, ir_block_id otherwise);
    /* Optional: by instruction, pure values to be copied only at their first use. All uses are in
     * one block. */
    const bool *deferred;
    /* Optional. Called just before each jump into a loop from outside it. */
    void (*before_loop)(ir_rewriter *rewriter, ir_block_id header);
    /* Optional. Called after that, with the new values for the header's parameters, which it may replace. It
     * may add blocks, as long as it leaves one open. */
    void (*enter_loop)(ir_rewriter *rewriter, ir_block_id header, ir_ref *entering);
    /* Optional. Called when all of an old block but its terminator has been copied. */
    void (*before_end)(ir_rewriter *rewriter, ir_block_id old);
    /* Optional. Gives the range of a loop header's parameter, from that of the values that enter the loop. */
    ir_range (*range_in_loop)(const ir_function *function, ir_ref parameter, ir_range entering);
    /* Optional. Called for an old block that ends in a branch. Either ends the new block and returns true, or
     * returns false to have the branch copied. */
    bool (*visit_branch)(ir_rewriter *rewriter, ir_block_id old);
    /* Optional. Called after the last block, to fill those that the pass has added. */
    void (*finish)(ir_rewriter *rewriter);
} ir_pass;

struct ir_rewriter {
    const ir_function *from;
    ir_function *to;
    ir_builder *builder;
    void *user;
};

ir_function *ir_rewrite(const ir_function *from, const ir_pass *pass);

/* The new value of an old one that has been visited, or that is unpinned. */
ir_ref ir_mapped(ir_rewriter *rewriter, ir_ref old);
void ir_map(ir_rewriter *rewriter, ir_ref old, ir_ref value);
/* An old instruction with its values mapped. Not for those with a list. */
ir_instruction ir_mapped_instruction(ir_rewriter *rewriter, ir_ref old);
/* Copies an old instruction, as returning false from `visit` does. Maps and returns its value. */
ir_ref ir_copy(ir_rewriter *rewriter, ir_ref old);
/* Ends the new block with a jump to the copy of an old one. */
void ir_jump_to_old(ir_rewriter *rewriter, ir_block_id old, const ir_ref *values, uint32_t count);
/* One part of a new value that ir_parts() made. */
ir_ref ir_part(const ir_rewriter *rewriter, ir_ref parts, uint32_t index);
/* Calls a helper of at most one result with new values, splitting the arguments and joining the result. */
ir_ref ir_call_split(ir_rewriter *rewriter, const graft_helper_info *helper, const ir_ref *arguments);

#endif
