/* Takes apart guards on two comparisons, so that each can be fused with its jump. */
#ifndef CORE_OPT_CONDITIONS_H
#define CORE_OPT_CONDITIONS_H

#include "core/builder/rewrite.h"

/* For ir_pass.visit. */
bool conditions_split_guard(ir_rewriter *rewriter, ir_ref old, ir_ref *result);

#endif
