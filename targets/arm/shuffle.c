/* Prices and selects the classes of shuffle that NEON has instructions for. */
#include "core/lower/vector/values.h"
#include "targets/arm/select.h"

unsigned arm_shuffle_cost(uint32_t features, const shuffle_step *step)
{
    (void)features;
    bool is_halves = step->lane_bytes == 8;
    switch (step->kind) {
    case SHUFFLE_BROADCAST:
    case SHUFFLE_REVERSE:
    case SHUFFLE_ROTATE:
    case SHUFFLE_CONCATENATE: return SHUFFLE_INSTRUCTION;
    case SHUFFLE_ZERO_EXTEND:
        return step->amount == 2 * step->lane_bytes ? SHUFFLE_INSTRUCTION : SHUFFLE_UNSUPPORTED;
    /* These overwrite both operands, which often takes a copy. */
    case SHUFFLE_INTERLEAVE_LOW:
    case SHUFFLE_INTERLEAVE_HIGH:
    case SHUFFLE_UNZIP:
    case SHUFFLE_TRANSPOSE: return is_halves ? SHUFFLE_UNSUPPORTED : SHUFFLE_INSTRUCTION + 1;
    case SHUFFLE_HALVES: return is_halves ? SHUFFLE_INSTRUCTION + 1 : SHUFFLE_UNSUPPORTED;
    case SHUFFLE_INSERT: return is_halves ? SHUFFLE_INSTRUCTION : 2 * SHUFFLE_INSTRUCTION;
    case SHUFFLE_MASK: return SHUFFLE_INSTRUCTION + SHUFFLE_CONSTANT;
    case SHUFFLE_SWIZZLE: return 2 * SHUFFLE_INSTRUCTION + SHUFFLE_CONSTANT;
    default: return SHUFFLE_UNSUPPORTED;
    }
}

/* These instructions leave one arrangement in each operand; `second` picks the one that is wanted. */
static void permute_both(selector *s, arm_opcode opcode, ir_ref ref, const shuffle_step *step, bool second)
{
    ir_type type = vector_with_lane_bytes(step->lane_bytes);
    machine_value unwanted = select_temporary(s, type);
    SELECT(s, opcode, type, def_tied(second ? unwanted : ref), use(step->left),
           def_tied(second ? ref : unwanted), use(step->right));
}

static void insert(selector *s, ir_ref ref, ir_type type, const shuffle_step *step)
{
    if (step->lane_bytes == 8) {
        arm_set_half(s, ref, step->left, step->amount, step->right, step->lanes[step->amount]);
        return;
    }
    machine_value word = arm_temporary(s);
    arm_get_lane(s, type, word, step->right, step->lanes[step->amount]);
    arm_set_lane(s, type, ref, step->left, step->amount, word);
}

void arm_select_shuffle(selector *s, ir_ref ref)
{
    shuffle_step step = shuffle_select(&s->target->vectors, s->ir, ref);
    ir_type type = vector_with_lane_bytes(step.lane_bytes);
    switch (step.kind) {
    case SHUFFLE_BROADCAST: arm_broadcast(s, type, ref, step.left, step.amount); break;
    case SHUFFLE_REVERSE:
        SELECT(s,
               step.amount == 8   ? ARM_VREV64
               : step.amount == 4 ? ARM_VREV32
                                  : ARM_VREV16,
               type, def(ref), use(step.left));
        break;
    case SHUFFLE_ROTATE:
    case SHUFFLE_CONCATENATE:
        SELECT(s, ARM_VEXT, type, def(ref), use(step.left), use(step.right))->bits = step.amount << 8;
        break;
    case SHUFFLE_ZERO_EXTEND: SELECT(s, ARM_VMOVL_U, type, def(ref), use(step.left)); break;
    case SHUFFLE_INTERLEAVE_LOW: permute_both(s, ARM_VZIP, ref, &step, false); break;
    case SHUFFLE_INTERLEAVE_HIGH: permute_both(s, ARM_VZIP, ref, &step, true); break;
    case SHUFFLE_UNZIP: permute_both(s, ARM_VUZP, ref, &step, step.amount); break;
    case SHUFFLE_TRANSPOSE: permute_both(s, ARM_VTRN, ref, &step, step.amount); break;
    case SHUFFLE_HALVES: arm_join(s, ref, step.left, step.lanes[0], step.right, step.lanes[1]); break;
    case SHUFFLE_INSERT: insert(s, ref, type, &step); break;
    default: select_unsupported(s);
    }
}
