/* Sends each instruction to the file that selects it, and selects 32-bit integer arithmetic. */
#include "targets/arm/select.h"

arm_opcode arm_data_opcode(unsigned op)
{
    switch (op) {
    case IR_ADD: return ARM_ADD;
    case IR_SUB: return ARM_SUB;
    case IR_AND: return ARM_AND;
    case IR_OR: return ARM_ORR;
    case IR_XOR: return ARM_EOR;
    default: return ARM_NOTHING;
    }
}

/* Folds whichever operand can be folded. */
static void binary(selector *s, arm_opcode opcode, uint32_t bits, machine_value result, ir_ref a, ir_ref b)
{
    if (arm_is_foldable(s, b) || !arm_is_foldable(s, a))
        arm_data(s, opcode, bits, result, a, arm_operand_of(s, b));
    else
        arm_data(s, opcode == ARM_SUB ? ARM_RSB : opcode, bits, result, b, arm_operand_of(s, a));
}

unsigned arm_overflowing(selector *s, ir_op op, machine_value result, ir_ref a, ir_ref b)
{
    if (op != IR_SMUL_OVERFLOWS && op != IR_MUL_CHECKED) {
        binary(s, op == IR_SADD_OVERFLOWS || op == IR_ADD_CHECKED ? ARM_ADD : ARM_SUB, ARM_SETS_FLAGS, result,
               a, b);
        return ARM_VS;
    }
    machine_value low = result ? result : arm_temporary(s), high = arm_temporary(s);
    SELECT(s, ARM_SMULL, GRAFT_I32, arm_product(s, low), arm_product(s, high), use(a), use(b));
    arm_data(s, ARM_CMP, 0, 0, high, arm_shifted_value(low, ARM_ASR, 31));
    return ARM_NE;
}

static bool is_power_of_two(uint32_t value)
{
    return value && !(value & (value - 1));
}

/* x * (2^n + 1) and x * (2^n - 1) are one instruction with a shifted operand. */
static void multiply(selector *s, ir_ref ref, ir_ref a, ir_ref b)
{
    int64_t factor;
    bool is_constant = select_is_integer(s, b, &factor);
    uint32_t below = (uint32_t)factor - 1, above = (uint32_t)factor + 1;
    if (is_constant && is_power_of_two(below))
        arm_data(s, ARM_ADD, 0, ref, a, arm_shifted_value(a, ARM_LSL, (unsigned)__builtin_ctz(below)));
    else if (is_constant && is_power_of_two(above))
        arm_data(s, ARM_RSB, 0, ref, a, arm_shifted_value(a, ARM_LSL, (unsigned)__builtin_ctz(above)));
    else
        SELECT(s, ARM_MUL, GRAFT_I32, arm_product(s, ref), use(a), use(b));
}

static bool accumulate(selector *s, arm_opcode opcode, ir_ref ref, ir_ref sum, ir_ref product)
{
    const ir_instruction *factors = select_match(s, product, IR_MUL);
    if (factors)
        SELECT(s, opcode, GRAFT_I32, arm_product(s, ref), use(factors->a), use(factors->b), use(sum));
    return factors;
}

/* Two immediates are no longer than making the constant first, and need no register for it. */
static bool in_two_steps(selector *s, arm_opcode opcode, ir_ref ref, ir_ref a, uint32_t value)
{
    uint32_t first = arm_first_chunk(value);
    if (!arm_immediate(value - first))
        return false;
    machine_value partial = arm_temporary(s);
    arm_data(s, opcode, 0, partial, a, arm_constant(first));
    arm_data(s, opcode, 0, ref, partial, arm_constant(value - first));
    return true;
}

static bool with_large_constant(selector *s, arm_opcode opcode, ir_ref ref, ir_ref a, ir_ref b)
{
    int64_t constant;
    arm_opcode twin = opcode;
    if (!select_is_integer(s, b, &constant) || arm_immediate_for(&twin, (uint32_t)constant))
        return false;
    uint32_t value = (uint32_t)constant;
    if (opcode == ARM_AND)
        return in_two_steps(s, ARM_BIC, ref, a, ~value);
    return in_two_steps(s, opcode, ref, a, value) ||
           (opcode == ARM_ADD && in_two_steps(s, ARM_SUB, ref, a, -value));
}

/* x & (2^n - 1), where x may be shifted right. */
static bool extract_field(selector *s, ir_ref ref, ir_ref a, ir_ref b)
{
    int64_t mask, first = 0;
    if (!select_is_integer(s, b, &mask) || mask <= 0 || !is_power_of_two((uint32_t)mask + 1))
        return false;
    uint32_t width = (uint32_t)__builtin_popcountll((uint64_t)mask);
    if (!arm_has(s->target, ARM_HAS_MOVW))
        return false;
    const ir_instruction *shift = select_at(s, a);
    if ((shift->op == IR_SHR || shift->op == IR_SAR) && select_match(s, a, (ir_op)shift->op) &&
        select_is_integer(s, shift->b, &first) && first >= 0 && first + width <= 32)
        a = shift->a;
    else if (width <= 8 || width >= 24)
        return false;
    else
        first = 0;
    SELECT(s, ARM_UBFX, GRAFT_I32, def(ref), use(a))->bits = (width - 1) << 16 | (uint32_t)first << 7;
    return true;
}

static bool clear_bits(selector *s, ir_ref ref, ir_ref kept, ir_ref mask)
{
    const ir_instruction *inverse = select_match(s, mask, IR_NOT);
    if (inverse)
        arm_data(s, ARM_BIC, 0, ref, kept, arm_operand_of(s, inverse->a));
    return inverse;
}

/* x + (a < b) and x - (a < b) as a conditional step. */
static bool count_if(selector *s, arm_opcode opcode, ir_ref ref, ir_ref sum, ir_ref boolean)
{
    ir_op op = (ir_op)select_at(s, boolean)->op;
    if (!ir_is_comparison(op) || !select_match(s, boolean, op))
        return false;
    select_condition condition = select_condition_of(s, boolean, false);
    arm_data_if(s, arm_test(s, &condition), opcode, ref, sum, arm_constant(1), sum);
    return true;
}

static bool fuse(selector *s, arm_opcode opcode, ir_ref ref, ir_ref a, ir_ref b)
{
    if (opcode == ARM_AND)
        return extract_field(s, ref, a, b) || clear_bits(s, ref, a, b) || clear_bits(s, ref, b, a);
    if (opcode == ARM_ADD && (accumulate(s, ARM_MLA, ref, a, b) || accumulate(s, ARM_MLA, ref, b, a)))
        return true;
    if (opcode == ARM_SUB && arm_has(s->target, ARM_HAS_MOVW) && accumulate(s, ARM_MLS, ref, a, b))
        return true;
    return count_if(s, opcode, ref, a, b) || (opcode != ARM_SUB && count_if(s, opcode, ref, b, a));
}

static void extend(selector *s, ir_ref ref, bool is_signed, ir_ref a)
{
    unsigned spare = 32 - ir_lane_bits(ir_type_of(s->ir, a));
    if (!is_signed && select_at(s, a)->op == IR_LOAD) {
        select_alias(s, ref, a);
    } else if (select_can_fold_load(s, a) && arm_is_one_access(s, a)) {
        arm_select_load(s, a, ref);
    } else if (!is_signed && spare == 24) {
        arm_data(s, ARM_AND, 0, ref, a, arm_constant(0xff));
    } else if (arm_has(s->target, ARM_HAS_V6)) {
        SELECT(s, !is_signed ? ARM_UXTH : spare == 24 ? ARM_SXTB : ARM_SXTH, GRAFT_I32, def(ref), use(a));
    } else {
        machine_value raised = arm_temporary(s);
        arm_data(s, ARM_MOV, 0, raised, 0, arm_shifted_value(a, ARM_LSL, spare));
        arm_data(s, ARM_MOV, 0, ref, 0, arm_shifted_value(raised, is_signed ? ARM_ASR : ARM_LSR, spare));
    }
}

static void divide(selector *s, ir_ref ref, ir_op op, ir_ref a, ir_ref b)
{
    machine_value quotient = op == IR_SDIV || op == IR_UDIV ? ref : arm_temporary(s);
    SELECT(s, op == IR_SDIV || op == IR_SREM ? ARM_SDIV : ARM_UDIV, GRAFT_I32, def(quotient), use(a), use(b));
    if (quotient != ref)
        SELECT(s, ARM_MLS, GRAFT_I32, def(ref), use(quotient), use(b), use(a));
}

static void select_integer_operation(selector *s, ir_ref ref)
{
    ir_op op = (ir_op)select_at(s, ref)->op;
    ir_ref a = select_at(s, ref)->a, b = select_at(s, ref)->b;
    switch (op) {
    case IR_ADD:
    case IR_SUB:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
        if (!fuse(s, arm_data_opcode(op), ref, a, b) &&
            !with_large_constant(s, arm_data_opcode(op), ref, a, b))
            binary(s, arm_data_opcode(op), 0, ref, a, b);
        break;
    case IR_MUL: multiply(s, ref, a, b); break;
    case IR_SMUL_HIGH:
    case IR_UMUL_HIGH:
        SELECT(s, op == IR_SMUL_HIGH ? ARM_SMULL : ARM_UMULL, GRAFT_I32, def(0), arm_product(s, ref), use(a),
               use(b))
            ->bits = ARM_IP << 12;
        break;
    case IR_SDIV:
    case IR_UDIV:
    case IR_SREM:
    case IR_UREM: divide(s, ref, op, a, b); break;
    case IR_NEG: arm_data(s, ARM_RSB, 0, ref, a, arm_constant(0)); break;
    case IR_NOT: arm_data(s, ARM_MVN, 0, ref, 0, arm_operand_of(s, a)); break;
    case IR_ABS:
        arm_data(s, ARM_CMP, 0, 0, a, arm_constant(0));
        arm_data_if(s, ARM_LT, ARM_RSB, ref, a, arm_constant(0), a);
        break;
    case IR_SHL:
    case IR_SHR:
    case IR_SAR:
    case IR_ROTL:
    case IR_ROTR:
    case IR_SHL_FAR:
    case IR_SHR_FAR: arm_data(s, ARM_MOV, 0, ref, 0, arm_operand_of_shift(s, ref)); break;
    case IR_CLZ: SELECT(s, ARM_CLZ, GRAFT_I32, def(ref), use(a)); break;
    case IR_CTZ: {
        machine_value reversed = arm_temporary(s);
        SELECT(s, ARM_RBIT, GRAFT_I32, def(reversed), use(a));
        SELECT(s, ARM_CLZ, GRAFT_I32, def(ref), use(reversed));
        break;
    }
    case IR_BYTE_SWAP: SELECT(s, ARM_REV, GRAFT_I32, def(ref), use(a)); break;
    case IR_SADD_SAT: SELECT(s, ARM_QADD, GRAFT_I32, def(ref), use(a), use(b)); break;
    case IR_SSUB_SAT: SELECT(s, ARM_QSUB, GRAFT_I32, def(ref), use(a), use(b)); break;
    case IR_ADD_CHECKED:
    case IR_SUB_CHECKED:
    case IR_MUL_CHECKED: arm_exit_if(s, arm_overflowing(s, op, ref, a, b)); break;
    case IR_SEXT:
    case IR_ZEXT: extend(s, ref, op == IR_SEXT, a); break;
    case IR_TRUNC:
    case IR_BITCAST: select_alias(s, ref, a); break;
    default: select_unsupported(s);
    }
}

static void select_switch(selector *s, const ir_instruction *instruction)
{
    arm_data(s, ARM_CMP, 0, 0, instruction->a, arm_constant(ir_list_count(s->ir, instruction->b)));
    SELECT(s, ARM_SWITCH, GRAFT_I32, use(instruction->a));
}

void arm_select(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    ir_type type = (ir_type)instruction->type, operand = ir_type_of(s->ir, instruction->a);
    if (instruction->op == IR_LOAD)
        arm_select_load(s, ref, ref);
    else if (instruction->op == IR_STORE)
        arm_select_store(s, ref);
    else if (instruction->op == IR_SWITCH)
        select_switch(s, instruction);
    else if (instruction->op == IR_ANY_TRUE ||
             (ir_ops[instruction->op].form == IR_FORM_COMPARE && type == GRAFT_I32))
        arm_select_boolean(s, ref);
    else if (ir_is_vector(type) || ir_is_vector(operand))
        arm_select_vector(s, ref);
    else if (instruction->op == IR_SELECT)
        arm_select_choice(s, ref);
    else if (operand == GRAFT_I64)
        arm_select_pair(s, ref);
    else if (ir_is_float(type) || ir_is_float(operand))
        arm_select_float(s, ref);
    else
        select_integer_operation(s, ref);
}
