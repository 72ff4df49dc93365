/* Drives folding: canonical operands, then constants, then the rule tables.
 * Constants are computed by the evaluator's own arithmetic, so the two cannot disagree. */
#include "core/builder/fold.h"
#include "core/builder/range.h"
#include "core/eval/operation.h"

#include <math.h>

enum { MAX_FOLDED_ARGUMENTS = 8 };

/* Processors differ in the NaN that arithmetic gives, and a host may print its sign. */
static bool is_target_dependent(const ir_instruction *instruction, const graft_bits *result)
{
    bool is_arithmetic = (instruction->op >= IR_FADD && instruction->op <= IR_FDIV) ||
                         (instruction->op >= IR_FSQRT && instruction->op <= IR_FNEAREST) ||
                         instruction->op == IR_FCONVERT;
    if (!is_arithmetic)
        return false;
    return ir_is_vector(instruction->type) ||
           (instruction->type == GRAFT_F32 ? isnan(result->f32) : isnan(result->f64));
}

static ir_ref compute(ir_builder *b, const ir_instruction *instruction)
{
    const ir_function *function = b->function;
    const ir_ref operands[3] = {instruction->a, instruction->b, instruction->c};
    for (int i = 0; i < 3; i++)
        if (operands[i] && !ir_is_constant(function, operands[i]))
            return 0;
    graft_bits bits[3] = {{{0}}}, result;
    for (int i = 0; i < 3 && operands[i]; i++)
        bits[i] = ir_constant_bits(function, operands[i]);
    if (!eval_operation(instruction, ir_type_of(function, instruction->a), bits, &result) ||
        is_target_dependent(instruction, &result))
        return 0;
    return ir_constant(b, instruction->type, &result);
}

static void canonicalise(ir_builder *b, ir_instruction *instruction)
{
    const ir_function *function = b->function;
    instruction->a = range_refined(b, instruction->a);
    instruction->b = range_refined(b, instruction->b);
    if (!ir_is_constant(function, instruction->a) || ir_is_constant(function, instruction->b))
        return;
    /* Vector lowering has chosen the order of a comparison of vectors, or will. */
    bool may_swap =
        (b->flags & IR_BUILD_FOLD) && ir_is_comparison(instruction->op) && !ir_is_vector(instruction->type);
    if (may_swap || ir_has(instruction->op, IR_COMMUTES))
        *instruction = (ir_instruction){ir_swapped(instruction->op),
                                        instruction->type,
                                        instruction->aux,
                                        instruction->b,
                                        instruction->a,
                                        instruction->c};
}

static ir_ref apply(fold_rule *const *rules, const fold_case *c)
{
    ir_ref result = 0;
    while (rules && *rules && !result)
        result = (*rules++)(c);
    return result;
}

ir_ref fold_instruction(ir_builder *b, ir_instruction *instruction)
{
    const ir_function *function = b->function;
    if (instruction->op >= IR_VARIABLE || instruction->op == IR_STACK_POINTER)
        return 0;
    canonicalise(b, instruction);
    ir_ref result = ir_is_constant(function, instruction->a) ? compute(b, instruction) : 0;
    bool is_on_vectors = ir_is_vector(ir_type_of(function, instruction->a)) && instruction->op != IR_BITCAST;
    if (result || (is_on_vectors && ir_ops[instruction->op].form != IR_FORM_SHIFT))
        return result;
    fold_case c = {b,
                   function,
                   instruction->op,
                   instruction->type,
                   instruction->a,
                   instruction->b,
                   instruction->c,
                   *ir_at(function, instruction->a),
                   ir_is_constant(function, instruction->b),
                   ir_constant_value(function, instruction->b)};
    result = apply(fold_identities[c.op], &c);
    if (!result && !is_on_vectors && (b->flags & IR_BUILD_FOLD))
        result = apply(fold_rewrites[c.op], &c);
    if (!result && (c.op == IR_ADD || c.op == IR_OR) && c.type == GRAFT_I64 && !c.has_constant &&
        (b->flags & IR_BUILD_FOLD))
        result = fold_long_product(&c);
    if (!result && c.op == IR_OR && c.type >= GRAFT_I32 && !c.has_constant && (b->flags & IR_BUILD_FOLD))
        result = fold_byte_swap(&c);
    if (!result && (b->flags & IR_BUILD_EXPAND) && c.op >= IR_SDIV && c.op <= IR_FLOOR_MOD)
        result = fold_division(&c);
    return result;
}

static ir_ref ask_host(ir_builder *b, const graft_fold_query *query)
{
    graft_bits answer = {{0}};
    return b->function->fold_hook(b->function->fold_user, query, &answer)
               ? ir_constant(b, query->type, &answer)
               : 0;
}

ir_ref fold_load(ir_builder *b, const ir_instruction *load)
{
    const ir_function *function = b->function;
    if (!function->fold_hook || !(b->flags & IR_BUILD_FOLD) || !ir_is_constant(function, load->a))
        return 0;
    uint64_t sum = (uint64_t)ir_constant_value(function, load->a) + (uint64_t)(int32_t)load->c;
    graft_bits address = {.halves = {sum & ir_lane_mask(function->pointer_type), 0}};
    return ask_host(b, &(graft_fold_query){sizeof(graft_fold_query), load->type, NULL, &address,
                                           ir_access_aliases(function, load)});
}

ir_ref fold_call(ir_builder *b, const ir_call_site *call)
{
    graft_bits arguments[MAX_FOLDED_ARGUMENTS];
    if (!b->function->fold_hook || !(b->flags & IR_BUILD_FOLD) || !(call->helper->flags & GRAFT_FOLDABLE) ||
        call->callee || call->result_count != 1 || call->argument_count > MAX_FOLDED_ARGUMENTS)
        return 0;
    for (uint32_t i = 0; i < call->argument_count; i++) {
        ir_ref argument = range_refined(b, call->arguments[i]);
        if (!ir_is_constant(b->function, argument))
            return 0;
        arguments[i] = ir_constant_bits(b->function, argument);
    }
    return ask_host(b, &(graft_fold_query){sizeof(graft_fold_query), call->result_types[0],
                                           call->helper->address, arguments, 0});
}
