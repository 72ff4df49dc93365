/* Loop versioning: checks, made once after a peeled iteration, that spare the loop some of its own. */
#ifndef CORE_OPT_VERSIONS_H
#define CORE_OPT_VERSIONS_H

#include "core/builder/rewrite.h"

typedef struct version_plan version_plan;

version_plan *versions_new(const ir_function *function);
/* Plans the checks for a loop that may be peeled. `varies` says which of its values the peeled iteration does
 * not give for all. Returns how many instructions a trip would save, or 0 if versioning does not pay. */
float versions_plan_loop(version_plan *plan, ir_block_id header, const bool *varies);
/* For ir_pass.check_version. */
void versions_check(ir_rewriter *rewriter, version_plan *plan, ir_block_id header, ir_block_id otherwise);
/* For ir_pass.visit: drops the checks that were made. */
bool versions_drop_check(ir_rewriter *rewriter, const version_plan *plan, ir_ref old, ir_ref *result);

#endif
