/* Moves what does not change out of loops. */
#ifndef CORE_OPT_LOOPS_H
#define CORE_OPT_LOOPS_H

#include "core/opt/versions.h"

typedef struct loop_plan {
    uint8_t *peeled;        /* by block, for ir_pass.peeled; NULL if no loop is */
    bool *is_hoisted;       /* by instruction; NULL if none is */
    version_plan *versions; /* or NULL */
} loop_plan;

bool loops_have_guards(const ir_function *function);
loop_plan loops_plan(const ir_function *function, bool may_peel, bool may_version, bool may_hoist);
/* For ir_pass.check_version and before_loop, with the plan as the pass's user. */
void loops_check_version(ir_rewriter *rewriter, ir_block_id header, ir_block_id otherwise);
void loops_hoist(ir_rewriter *rewriter, ir_block_id header);

#endif
