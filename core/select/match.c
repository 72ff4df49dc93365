/* Patterns that every target looks for: loads to fold, addresses and conditions. */
#include "core/select/selection.h"

/* How far apart, in instructions, the parts of a pattern may lie. */
enum { LONGEST_REACH = 64 };

bool select_is_needed(const selector *s, ir_ref ref)
{
    return selection_of(s)->marks[ref] & MARK_NEEDED;
}

bool select_is_folded(const selector *s, ir_ref ref)
{
    return selection_of(s)->marks[ref] & MARK_FOLDED;
}

bool select_can_fold_load(const selector *s, ir_ref ref)
{
    const ir_instruction *load = select_match(s, ref, IR_LOAD);
    const selection *self = selection_of(s);
    if (!load || self->marks[ref] || s->current - ref > LONGEST_REACH)
        return false;
    bool is_effect = ir_access_flags(load) & (GRAFT_MAY_TRAP | GRAFT_VOLATILE);
    for (ir_ref between = ref + 1; between < s->current; between++) {
        const ir_instruction *passed = select_at(s, between);
        if ((passed->op == IR_STORE || passed->op == IR_CALL ||
             (is_effect && ir_has_effect(s->ir, passed))) &&
            !is_intrinsic(s->ir, passed))
            return false;
    }
    return true;
}

bool selection_is_only_tested(const selection *self, ir_ref value)
{
    const selector *s = &self->s;
    uint32_t untested = s->uses[value];
    ir_ref last = ir_block_at(s->ir, s->block)->last;
    for (ir_ref ref = value + 1; untested && ref <= last && ref - value <= LONGEST_REACH; ref++) {
        const ir_instruction *user = select_at(s, ref);
        untested -=
            user->a == value && (ir_is_comparison(user->op) || user->op == IR_GUARD || user->op == IR_BRANCH);
    }
    return !untested;
}

/* Moves constant addends and a stack slot's place into the offset. */
static machine_value strip_offset(const selector *s, ir_ref pointer, int32_t *offset)
{
    for (unsigned depth = 0; depth < 4; depth++) {
        const ir_instruction *instruction = select_at(s, pointer);
        int64_t addend;
        int32_t sum;
        if (s->function->values.items[pointer].kind == VALUE_ADDRESS &&
            !__builtin_add_overflow(*offset, s->function->values.items[pointer].home, &sum)) {
            *offset = sum;
            return s->stack_pointer;
        }
        if (instruction->op == IR_STACK_POINTER)
            return s->stack_pointer;
        /* A sum that is computed anyway, such as a loop's next pointer, lets its operand die. */
        if (instruction->op != IR_ADD || !select_is_integer(s, instruction->b, &addend) ||
            select_is_needed(s, pointer) || __builtin_add_overflow(*offset, addend, &sum))
            break;
        *offset = sum;
        pointer = instruction->a;
    }
    return pointer;
}

static unsigned scale_of(const selector *s, ir_ref index, uint32_t shifts)
{
    const ir_instruction *instruction = select_at(s, index);
    int64_t shift;
    return instruction->op == IR_SHL && select_is_integer(s, instruction->b, &shift) && shift > 0 &&
                   shift < 32 && shifts >> shift & 1
               ? (unsigned)shift
               : 0;
}

/* Whether a sum was made outside the current loop, where taking it apart would hold two registers for one. */
static bool is_invariant(const selector *s, ir_ref sum)
{
    ir_block_id header = ir_block_at(s->ir, s->block)->loop;
    return header && sum < ir_block_at(s->ir, header)->first;
}

select_address select_address_of(selector *s, ir_ref pointer, int32_t offset, select_address_modes modes)
{
    select_address address = {.offset = offset};
    address.base = strip_offset(s, pointer, &address.offset);
    if (address.base == s->stack_pointer || !modes.shifts || (address.offset && !modes.index_with_offset))
        return address;
    const ir_instruction *sum = select_at(s, address.base);
    if (sum->op != IR_ADD || select_is_needed(s, address.base) || is_invariant(s, address.base))
        return address;

    ir_ref base = sum->a, index = sum->b;
    bool is_plain = !scale_of(s, index, modes.shifts);
    if (is_plain && (scale_of(s, base, modes.shifts) || ir_has(select_at(s, index)->op, IR_UNPINNED) >
                                                            ir_has(select_at(s, base)->op, IR_UNPINNED))) {
        base = sum->b;
        index = sum->a;
    }
    address.shift = (uint8_t)scale_of(s, index, modes.shifts);
    if (!(modes.shifts >> address.shift & 1))
        return address;
    if (address.shift)
        index = select_at(s, index)->a;
    const ir_instruction *inner = select_at(s, index);
    int64_t addend;
    int32_t scaled, total;
    if (modes.index_with_offset && inner->op == IR_ADD && !select_is_needed(s, index) &&
        select_is_integer(s, inner->b, &addend) &&
        !__builtin_mul_overflow(addend, 1 << address.shift, &scaled) &&
        !__builtin_add_overflow(address.offset, scaled, &total)) {
        address.offset = total;
        index = inner->a;
        inner = select_at(s, index);
    }
    address.index = inner->op == IR_ZEXT && ir_type_of(s->ir, inner->a) == GRAFT_I32 ? inner->a : index;
    address.base = modes.index_with_offset ? strip_offset(s, base, &address.offset) : base;
    return address;
}

static bool is_zero(const selector *s, ir_ref ref)
{
    int64_t value;
    return select_is_integer(s, ref, &value) && value == 0;
}

/* Whether the value is 0 or 1, and can be had from the flags. Comparing again is cheaper than keeping a
 * result; the other tests are not. */
static bool is_fusible(const selector *s, ir_ref ref)
{
    const ir_instruction *test = select_at(s, ref);
    if (test->type != GRAFT_I32)
        return false;
    return ir_is_comparison(test->op) || ((ir_ops[test->op].form == IR_FORM_COMPARE ||
                                           test->op == IR_ANY_TRUE || test->op == IR_ALL_TRUE) &&
                                          select_is_local(s, ref));
}

select_condition select_condition_of(const selector *s, ir_ref value, bool negate)
{
    bool is_sole = true;
    for (;;) {
        if (value != s->current)
            is_sole &= s->uses[value] == 1 && select_is_local(s, value);
        if (!is_fusible(s, value))
            return (select_condition){negate ? IR_EQ : IR_NE, false, is_sole, GRAFT_I32, value, 0};
        const ir_instruction *test = select_at(s, value);
        if ((test->op != IR_EQ && test->op != IR_NE) || !is_zero(s, test->b) || !is_fusible(s, test->a))
            break;
        negate ^= test->op == IR_EQ;
        value = test->a;
    }

    const ir_instruction *test = select_at(s, value);
    select_condition condition = {test->op, negate, is_sole, ir_type_of(s->ir, test->a), test->a, test->b};
    if (!ir_is_comparison(test->op))
        return condition;
    condition.is_negated = false;
    if (negate)
        condition.op = ir_negated(condition.op);
    if (ir_is_constant(s->ir, test->a) && !ir_is_constant(s->ir, test->b)) {
        condition.op = ir_swapped(condition.op);
        condition.a = test->b;
        condition.b = test->a;
    }
    if (is_zero(s, condition.b))
        condition.b = 0;
    return condition;
}

bool select_nudge_comparison(ir_op *op, ir_type type, int64_t *constant)
{
    if (*op < IR_SLT || *op > IR_UGT)
        return false;
    bool is_signed = *op <= IR_SGT;
    bool goes_down = *op == IR_SLT || *op == IR_SGE || *op == IR_ULT || *op == IR_UGE;
    int64_t lowest = is_signed ? ir_signed_min(type) : 0, highest = is_signed ? ir_signed_max(type) : -1;
    if (*constant == (goes_down ? lowest : highest))
        return false;
    /* lt and ge lie two below le and gt. */
    *op = (ir_op)(goes_down ? *op + 2 : *op - 2);
    *constant = ir_sign_extend(type, (uint64_t)*constant + (goes_down ? UINT64_MAX : 1));
    return true;
}
