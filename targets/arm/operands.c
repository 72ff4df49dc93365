/* Data-processing instructions and their flexible operand. */
#include "targets/arm/select.h"

static bool is_shift(const ir_instruction *instruction)
{
    unsigned op = instruction->op;
    return instruction->type == GRAFT_I32 &&
           ((op >= IR_SHL && op <= IR_ROTR) || op == IR_SHL_FAR || op == IR_SHR_FAR);
}

static arm_shift shift_of(unsigned op)
{
    if (op == IR_SHL || op == IR_SHL_FAR)
        return ARM_LSL;
    return op == IR_SHR || op == IR_SHR_FAR ? ARM_LSR : op == IR_SAR ? ARM_ASR : ARM_ROR;
}

/* The processor reads a count's low byte, where the IR means its low five bits. */
static machine_value count_in_register(selector *s, unsigned op, ir_ref count)
{
    const ir_instruction *source = select_at(s, count);
    int64_t mask;
    bool is_masked = source->op == IR_AND && select_is_integer(s, source->b, &mask) && !(mask & 0xe0);
    if (op == IR_ROTR || op == IR_SHL_FAR || op == IR_SHR_FAR || (is_masked && op != IR_ROTL))
        return count;
    machine_value mended = arm_temporary(s);
    arm_data(s, op == IR_ROTL ? ARM_RSB : ARM_AND, 0, mended, count, arm_constant(op == IR_ROTL ? 0 : 31));
    return mended;
}

arm_operand arm_operand_of_shift(selector *s, ir_ref ref)
{
    const ir_instruction *shift = select_at(s, ref);
    int64_t count;
    if (select_is_integer(s, shift->b, &count) && shift->op <= IR_ROTR) {
        count = (shift->op == IR_ROTL ? -count : count) & 31;
        return arm_shifted_value(shift->a, count ? shift_of(shift->op) : ARM_LSL, (unsigned)count);
    }
    return (arm_operand){shift->a, count_in_register(s, shift->op, shift->b),
                         arm_shifted(shift_of(shift->op), 0)};
}

/* A shift by a constant is free, so a few users may each do it for themselves. */
static bool is_foldable_shift(const selector *s, ir_ref ref)
{
    const ir_instruction *shift = select_at(s, ref);
    if (!is_shift(shift) || !select_is_local(s, ref))
        return false;
    return s->uses[ref] <= (ir_is_constant(s->ir, shift->b) ? 2u : 1u);
}

bool arm_is_foldable(const selector *s, ir_ref ref)
{
    return ir_is_constant(s->ir, ref) || is_foldable_shift(s, ref);
}

arm_operand arm_operand_of(selector *s, ir_ref ref)
{
    int64_t value;
    if (select_is_integer(s, ref, &value))
        return arm_constant((uint32_t)value);
    return is_foldable_shift(s, ref) ? arm_operand_of_shift(s, ref) : (arm_operand){.value = ref};
}

/* Leaves `bits` ready for the instruction word, with a constant that does not fit put in a register. */
static arm_operand encodable(selector *s, arm_opcode *opcode, arm_operand operand)
{
    if (operand.value)
        return operand;
    uint32_t bits = arm_immediate_for(opcode, operand.bits);
    return (arm_operand){.value = bits ? 0 : select_integer(s, GRAFT_I32, (int32_t)operand.bits),
                         .bits = bits};
}

void arm_data(selector *s, arm_opcode opcode, uint32_t bits, machine_value result, machine_value left,
              arm_operand right)
{
    right = encodable(s, &opcode, right);
    if (!result && opcode != ARM_CMP && opcode != ARM_CMN && opcode != ARM_TST)
        bits |= ARM_IP << 12;
    SELECT(s, opcode, GRAFT_I32, def(result), use(left), use(right.value), use(right.count))->bits =
        bits | right.bits;
}

void arm_data_if(selector *s, unsigned condition, arm_opcode opcode, machine_value result, machine_value left,
                 arm_operand right, machine_value otherwise)
{
    right = encodable(s, &opcode, right);
    SELECT(s, opcode, GRAFT_I32, def_tied(result), use(otherwise), use(left), use(right.value),
           use(right.count))
        ->bits = arm_if(condition) | right.bits;
}

machine_operand arm_product(const selector *s, machine_value result)
{
    return arm_has(s->target, ARM_HAS_V6) ? def(result) : def_early(result);
}

ir_ref arm_neighbour(const selector *s, ir_ref ref, int direction)
{
    do
        ref += (ir_ref)direction;
    while (select_is_local(s, ref) && ir_has(select_at(s, ref)->op, IR_UNPINNED));
    return select_is_local(s, ref) ? ref : 0;
}

void arm_keep(selector *s, ir_ref ref)
{
    SELECT(s, ARM_NOTHING, GRAFT_VOID, machine_operand_of(ref, ROLE_KEEP));
}
