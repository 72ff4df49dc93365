/* Finds the illegal operations. What they expand to is legalised in turn. */
#include "core/lower/legalise.h"

#include "core/builder/rewrite.h"
#include "core/lower/expand.h"

enum need { NEVER_ASKED, WIDE_ONLY, OPTIONAL };

static enum need need_of(ir_op op)
{
    switch (op) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_NEG:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_NOT:
    case IR_SHL:
    case IR_SHR:
    case IR_SAR: return WIDE_ONLY;
    case IR_FCOPYSIGN:
    case IR_FSQRT: return OPTIONAL;
    default:
        if (op >= IR_EQ && op <= IR_UGT)
            return WIDE_ONLY;
        return (op >= IR_ADD && op <= IR_MUL_CHECKED) || (op >= IR_FMIN && op <= IR_FNEAREST) ||
                       (op >= IR_SINT_TO_FLOAT && op <= IR_FLOAT_TO_UINT_SAT)
                   ? OPTIONAL
                   : NEVER_ASKED;
    }
}

bool is_legal_scalar(const target *target, ir_op op, ir_type type, ir_type operand)
{
    enum need need = need_of(op);
    return need == NEVER_ASKED || ir_is_vector(operand) ||
           (operand >= GRAFT_I32 && (need == WIDE_ONLY || target->is_legal(target, op, type, operand)));
}

static bool is_legal(const target *target, const ir_function *function, const ir_instruction *instruction)
{
    return instruction->op < IR_ADD || instruction->op > IR_FLOAT_TO_UINT_SAT ||
           is_legal_scalar(target, instruction->op, instruction->type, ir_type_of(function, instruction->a));
}

ir_ref legal_emit(const expander *x, ir_instruction instruction)
{
    if (is_legal(x->target, x->function, &instruction))
        return ir_emit(x->builder, instruction);
    ir_type operand = type_of(x, instruction.a);
    ir_ref result = operand < GRAFT_I32                                     ? expand_narrow(x, instruction)
                    : ir_is_float(operand) || ir_is_float(instruction.type) ? expand_float(x, instruction)
                                                                            : expand_integer(x, instruction);
    if (!result)
        arena_fail(x->function->arena, GRAFT_ERROR_UNSUPPORTED, "%s on %s cannot be made legal for %s",
                   ir_ops[instruction.op].name, ir_types[operand].name, x->target->name);
    return result;
}

static bool visit(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    const target *target = rewriter->user;
    if (is_legal(target, rewriter->from, ir_at(rewriter->from, old)))
        return false;
    *result = legal_emit(&(expander){target, rewriter->builder, rewriter->to},
                         ir_mapped_instruction(rewriter, old));
    return true;
}

/* The builder of any rewrite mends these. */
static bool has_stray_count(const ir_function *function, const ir_instruction *instruction)
{
    return instruction->op <= IR_USHL_SAT && ir_ops[instruction->op].form == IR_FORM_SHIFT &&
           ir_is_constant(function, instruction->b) &&
           (uint64_t)ir_constant_value(function, instruction->b) - 1 >= ir_lane_bits(instruction->type) - 1;
}

ir_function *legalise(ir_function *function, const target *target)
{
    uint16_t passed[256] = {0}; /* by opcode: the first operand's types with which it is always legal */
    for (ir_ref ref = 1; ref < function->count; ref++) {
        const ir_instruction *instruction = ir_at(function, ref);
        uint16_t operand = (uint16_t)(1 << ir_type_of(function, ir_inputs_of(instruction).a));
        if (passed[instruction->op] & operand)
            continue;
        if (!is_legal(target, function, instruction) || has_stray_count(function, instruction))
            return ir_rewrite(function, &(ir_pass){IR_BUILD_LOWERING, (void *)target, .visit = visit});
        unsigned form = ir_ops[instruction->op].form;
        if (form != IR_FORM_SHIFT && (form != IR_FORM_CONVERT || need_of(instruction->op) == NEVER_ASKED))
            passed[instruction->op] |= operand;
    }
    return function;
}
