/* Scalar float arithmetic and conversions, on VFP. */
#include "targets/arm/select.h"

arm_opcode arm_float_opcode(unsigned op)
{
    switch (op) {
    case IR_FADD: return ARM_FADD;
    case IR_FSUB: return ARM_FSUB;
    case IR_FMUL: return ARM_FMUL;
    case IR_FDIV: return ARM_FDIV;
    case IR_FNEG: return ARM_FNEG;
    case IR_FABS: return ARM_FABS;
    case IR_FSQRT: return ARM_FSQRT;
    default: return ARM_NOTHING;
    }
}

static machine_value word_from_single(selector *s, machine_value single)
{
    machine_value word = arm_temporary(s);
    SELECT(s, ARM_WORD_FROM_S, GRAFT_F32, def(word), use(single));
    return word;
}

/* The joined value is an f64, whose register may have no single-precision names, so both go through words. */
machine_value arm_join_halves(selector *s, machine_value lower, machine_value upper)
{
    machine_value high = word_from_single(s, upper), low = lower ? word_from_single(s, lower) : high;
    machine_value whole = select_temporary(s, GRAFT_F64);
    SELECT(s, ARM_D_FROM_WORDS, GRAFT_F64, def(whole), use(low), use(high));
    return whole;
}

machine_value arm_upper_half(selector *s, machine_value whole)
{
    machine_value word = arm_temporary(s), single = select_temporary(s, GRAFT_F32);
    arm_get_lane(s, GRAFT_I32X4, word, whole, 1);
    SELECT(s, ARM_S_FROM_WORD, GRAFT_F32, def(single), use(word));
    return single;
}

static void copy_sign(selector *s, ir_ref ref, ir_type type, ir_ref a, ir_ref b)
{
    machine_value sign = arm_temporary(s), magnitude = select_temporary(s, type);
    arm_get_lane(s, GRAFT_I32X4, sign, b, type == GRAFT_F64);
    SELECT(s, ARM_FABS, type, def(magnitude), use(a));
    arm_data(s, ARM_CMP, 0, 0, sign, arm_constant(0));
    SELECT(s, ARM_FNEG, type, def_tied(ref), use(magnitude), use(magnitude))->bits = arm_if(ARM_LT);
}

/* VFP's vmla rounds the product before it adds, and takes the operands in the IR's order. */
static void arithmetic(selector *s, ir_ref ref, const ir_instruction *instruction)
{
    ir_type type = (ir_type)instruction->type;
    const ir_instruction *product =
        instruction->op == IR_FADD ? select_match(s, instruction->b, IR_FMUL) : NULL;
    if (arm_float_opcode(instruction->op) == ARM_NOTHING)
        select_unsupported(s);
    if (product)
        SELECT(s, ARM_FMLA, type, def_tied(ref), use(instruction->a), use(product->a), use(product->b));
    else
        SELECT(s, arm_float_opcode(instruction->op), type, def(ref), use(instruction->a),
               use(instruction->b));
}

void arm_select_float(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    ir_op op = (ir_op)instruction->op;
    ir_ref a = instruction->a;
    ir_type type = (ir_type)instruction->type, from = ir_type_of(s->ir, a);
    if (op == IR_FCOPYSIGN) {
        copy_sign(s, ref, type, a, instruction->b);
    } else if (type == from && ir_ops[op].form == IR_FORM_CONVERT) {
        select_alias(s, ref, a);
    } else if (op == IR_BITCAST) {
        SELECT(s, type == GRAFT_F32 ? ARM_S_FROM_WORD : ARM_WORD_FROM_S, GRAFT_F32, def(ref), use(a));
    } else if (op == IR_FCONVERT) {
        SELECT(s, type == GRAFT_F64 ? ARM_F64_FROM_F32 : ARM_F32_FROM_F64, type, def(ref), use(a));
    } else if (op == IR_SINT_TO_FLOAT || op == IR_UINT_TO_FLOAT) {
        machine_value integer = select_temporary(s, GRAFT_F32);
        SELECT(s, ARM_S_FROM_WORD, GRAFT_F32, def(integer), use(a));
        SELECT(s, op == IR_SINT_TO_FLOAT ? ARM_FLOAT_FROM_S32 : ARM_FLOAT_FROM_U32, type, def(ref),
               use(integer));
    } else if (op == IR_FLOAT_TO_SINT_SAT || op == IR_FLOAT_TO_UINT_SAT) {
        machine_value integer = select_temporary(s, GRAFT_F32);
        SELECT(s, op == IR_FLOAT_TO_SINT_SAT ? ARM_S32_FROM_FLOAT : ARM_U32_FROM_FLOAT, from, def(integer),
               use(a));
        SELECT(s, ARM_WORD_FROM_S, GRAFT_F32, def(ref), use(integer));
    } else {
        arithmetic(s, ref, instruction);
    }
}
