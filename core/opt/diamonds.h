/* Turns small branches that the processor cannot predict into selects. */
#ifndef CORE_OPT_DIAMONDS_H
#define CORE_OPT_DIAMONDS_H

#include "core/builder/rewrite.h"

/* For ir_pass.visit_branch. */
bool diamonds_flatten(ir_rewriter *rewriter, ir_block_id old);

#endif
