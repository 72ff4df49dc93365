/* Folds constants, shifts, extensions and inversions into the operands of additions and of logic. */
#include "targets/aarch64/aarch64.h"

machine_value a64_unary(selector *s, uint32_t bits, machine_value to, machine_value a)
{
    A64_SELECT(s, A64_WORD, bits, def(to), use(a));
    return to;
}

machine_value a64_binary(selector *s, uint32_t bits, machine_value to, machine_value a, machine_value b)
{
    A64_SELECT(s, A64_WORD, bits, def(to), use(a), use(b));
    return to;
}

machine_value a64_low_bits(const selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    return instruction->op == IR_TRUNC && select_is_local(s, ref) ? instruction->a : ref;
}

machine_value a64_or_zero(const selector *s, ir_ref ref)
{
    int64_t value;
    return !ref || (select_is_integer(s, ref, &value) && !value) ? 0 : a64_low_bits(s, ref);
}

/* Small shifts to the left cost nothing, so they are folded into each of their users. */
static bool is_foldable_shift(const selector *s, ir_ref ref, unsigned *count)
{
    const ir_instruction *shift = select_at(s, ref);
    int64_t constant;
    if (shift->op < IR_SHL || shift->op > IR_ROTR || !select_is_local(s, ref) ||
        !select_is_integer(s, shift->b, &constant))
        return false;
    *count = (unsigned)constant & (ir_lane_bits((ir_type)shift->type) - 1);
    return s->uses[ref] == 1 || (shift->op == IR_SHL && *count <= 4);
}

static a64_operand shifted_operand(const selector *s, uint32_t bits, ir_ref ref, bool may_rotate)
{
    const ir_instruction *shift = select_at(s, ref);
    unsigned count;
    if (!is_foldable_shift(s, ref, &count) || (shift->op >= IR_ROTL && !may_rotate))
        return (a64_operand){bits, a64_low_bits(s, ref), false};
    if (shift->op == IR_ROTL)
        count = -count & (ir_lane_bits((ir_type)shift->type) - 1);
    enum a64_shift kind = shift->op >= IR_ROTL ? A64_ROR : (enum a64_shift)(shift->op - IR_SHL);
    return (a64_operand){bits | a64_shifted(kind, count), a64_low_bits(s, shift->a), true};
}

/* The narrower type that an instruction extends, if folding that saves an instruction. */
static ir_type extension_source(const selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    int64_t mask;
    if (!select_is_local(s, ref) || ir_has(instruction->op, IR_UNPINNED))
        return GRAFT_VOID;
    if (instruction->op == IR_AND && s->uses[ref] == 1 && select_is_integer(s, instruction->b, &mask))
        return mask == UINT8_MAX    ? GRAFT_I8
               : mask == UINT16_MAX ? GRAFT_I16
               : mask == UINT32_MAX ? GRAFT_I32
                                    : GRAFT_VOID;
    if ((instruction->op != IR_SEXT && instruction->op != IR_ZEXT) ||
        select_at(s, instruction->a)->op == IR_LOAD)
        return GRAFT_VOID;
    ir_type from = ir_type_of(s->ir, instruction->a);
    bool is_free =
        instruction->op == IR_ZEXT && from == GRAFT_I32 && a64_low_bits(s, instruction->a) == instruction->a;
    return is_free ? GRAFT_VOID : from;
}

bool a64_constant_addend(uint32_t modifiers, int64_t constant, a64_operand *operand)
{
    uint32_t fields;
    if (!a64_add_immediate(constant < 0 ? -(uint64_t)constant : (uint64_t)constant, &fields))
        return false;
    *operand = (a64_operand){
        A64_ADD_IMMEDIATE | (constant < 0 ? modifiers ^ A64_SUBTRACT : modifiers) | fields, 0, true};
    return true;
}

a64_operand a64_addend(selector *s, uint32_t modifiers, ir_ref ref)
{
    a64_operand operand;
    int64_t constant;
    if (select_is_integer(s, ref, &constant) && a64_constant_addend(modifiers, constant, &operand))
        return operand;
    unsigned count = 0;
    ir_ref extension = ref;
    if (select_at(s, ref)->op == IR_SHL && is_foldable_shift(s, ref, &count))
        extension = select_at(s, ref)->a;
    ir_type from = extension_source(s, extension);
    if (!from || count > 4)
        return shifted_operand(s, A64_ADD | modifiers, ref, false);
    const ir_instruction *extend = select_at(s, extension);
    return (a64_operand){A64_ADD_EXTENDED | modifiers | a64_extended(from, extend->op == IR_SEXT, count),
                         a64_low_bits(s, extend->a), true};
}

void a64_apply(selector *s, ir_type type, machine_value to, ir_ref a, a64_operand b)
{
    const machine_operand operands[] = {def(to), use(a64_low_bits(s, a)), use(b.value)};
    uint32_t bits = b.bits | a64_width(type), count = b.value ? 3 : 2;
    if (to)
        a64_with_bits(select_emit(s, A64_WORD, type, operands, count), bits);
    else
        a64_with_bits(select_emit(s, A64_COMPARE, type, operands + 1, count - 1), bits | A64_ZERO);
}

void a64_add(selector *s, uint32_t modifiers, ir_type type, machine_value to, ir_ref a, ir_ref b)
{
    a64_operand operand = a64_addend(s, modifiers, b);
    if (!operand.is_folded && !(modifiers & A64_SUBTRACT)) {
        a64_operand other = a64_addend(s, modifiers, a);
        if (other.is_folded) {
            operand = other;
            a = b;
        }
    }
    a64_apply(s, type, to, a, operand);
}

static a64_operand logic_operand(const selector *s, uint32_t op, ir_type type, ir_ref ref)
{
    int64_t constant;
    uint32_t fields;
    if (select_is_integer(s, ref, &constant) && a64_logical_immediate(type, (uint64_t)constant, &fields))
        return (a64_operand){(op ^ A64_AND) | A64_AND_IMMEDIATE | fields, 0, true};
    const ir_instruction *inverse = select_at(s, ref);
    if (inverse->op != IR_NOT || !select_is_local(s, ref))
        return shifted_operand(s, op, ref, true);
    a64_operand operand = shifted_operand(s, op | A64_INVERT, inverse->a, true);
    operand.is_folded = true;
    return operand;
}

void a64_logic(selector *s, uint32_t op, ir_type type, machine_value to, ir_ref a, ir_ref b)
{
    a64_operand operand = logic_operand(s, op, type, b);
    if (!operand.is_folded) {
        a64_operand other = logic_operand(s, op, type, a);
        if (other.is_folded) {
            operand = other;
            a = b;
        }
    }
    a64_apply(s, type, to, a, operand);
}

void a64_select_negation(selector *s, ir_ref ref)
{
    const ir_instruction *negation = select_at(s, ref);
    bool is_logic = negation->op == IR_NOT;
    uint32_t bits = is_logic ? A64_ORR | A64_INVERT : A64_ADD | A64_SUBTRACT;
    a64_apply(s, (ir_type)negation->type, ref, 0, shifted_operand(s, bits, negation->a, is_logic));
}
