/* Makes guards fail although they hold, to test exits. Runs after the optimiser, so the code under test is
 * the code that users run. */
#include "core/builder/rewrite.h"
#include "core/opt/opt.h"

static bool force_exit(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    ir_builder *b = rewriter->builder;
    const ir_instruction *instruction = ir_at(rewriter->from, old);
    if (!ir_snapshot_of(instruction) || (instruction->aux & GRAFT_FATAL))
        return false;
    ir_ref address = ir_integer(b, rewriter->to->pointer_type, *(const int64_t *)rewriter->user);
    ir_ref left = ir_op2k(b, IR_SUB, ir_load(b, GRAFT_I32, address, 0, GRAFT_ALIAS_ALL, GRAFT_VOLATILE), 1);
    ir_store(b, address, 0, left, GRAFT_ALIAS_ALL, GRAFT_VOLATILE);
    ir_guard(b, ir_op2k(b, IR_NE, left, 0), ir_mapped(rewriter, ir_snapshot_of(instruction)),
             IR_FORCED | GRAFT_EXPECTED);
    *result = ir_copy(rewriter, old);
    return true;
}

ir_function *opt_force_exits(const ir_function *function, uint64_t countdown_address)
{
    return ir_rewrite(
        function, &(ir_pass){.build_flags = IR_BUILD_RAW, .user = &countdown_address, .visit = force_exit});
}
