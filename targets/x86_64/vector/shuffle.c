/* Prices and selects the shuffle classes that x86-64 has an instruction for.
 * Reversals, rotations by whole words, unzips and transposes of words all reach pshufd or shufps as permutes
 * and half moves; the rest reach pshufb or the packs through core/lower/vector. */
#include "targets/x86_64/vector/vector.h"

enum {
    PSHUFHW = X86_F3 | X86_PS(0x70) | X86_IMM8,
    PALIGNR = X86_P3A(0x0f),
    PSLLDQ = X86_PD(0x73) | X86_DIGIT(7) | X86_IMM8,
    PSRLDQ = X86_PD(0x73) | X86_DIGIT(3) | X86_IMM8,
    BLENDPS = X86_P3A(0x0c),
    PBLENDW = X86_P3A(0x0e),
    VPBLENDD = X86_P3A(0x02)
};

/* Whether a permute of 16-bit lanes rearranges the four from `first` among themselves, and no other. */
static bool permutes_half(const shuffle_step *step, unsigned first)
{
    for (unsigned i = 0; i < 8; i++)
        if ((i & 4) == first ? (step->lanes[i] & 4) != first : step->lanes[i] != i)
            return false;
    return true;
}

static bool is_one_instruction(uint32_t features, const shuffle_step *step)
{
    unsigned size = step->lane_bytes;
    switch (step->kind) {
    case SHUFFLE_BROADCAST: return size >= 4 || (step->amount == 0 && (features & X86_AVX2));
    case SHUFFLE_ROTATE: return step->amount % 4 != 0;
    case SHUFFLE_PERMUTE: return size >= 4 || permutes_half(step, 0) || permutes_half(step, 4);
    case SHUFFLE_BLEND: return size >= 2;
    case SHUFFLE_INSERT: return size == 4;
    case SHUFFLE_SHIFT_LEFT:
    case SHUFFLE_SHIFT_RIGHT:
    case SHUFFLE_ZERO_EXTEND:
    case SHUFFLE_CONCATENATE:
    case SHUFFLE_INTERLEAVE_LOW:
    case SHUFFLE_INTERLEAVE_HIGH:
    case SHUFFLE_HALVES: return true;
    default: return false;
    }
}

unsigned x86_shuffle_cost(uint32_t features, const shuffle_step *step)
{
    if (is_one_instruction(features, step))
        return SHUFFLE_INSTRUCTION;
    if (step->kind == SHUFFLE_SWIZZLE)
        return SHUFFLE_INSTRUCTION + SHUFFLE_CONSTANT;
    /* pblendvb takes two steps inside the processor. */
    return step->kind == SHUFFLE_BLEND ? 2 * SHUFFLE_INSTRUCTION + SHUFFLE_CONSTANT : SHUFFLE_UNSUPPORTED;
}

/* The immediate that picks four lanes, each in two bits. */
static unsigned pick_four(const uint8_t lanes[4])
{
    return (lanes[0] & 3u) | (lanes[1] & 3u) << 2 | (lanes[2] & 3u) << 4 | (lanes[3] & 3u) << 6;
}

/* The same for a step in lanes of 4 or 8 bytes. */
static unsigned pick_words(const shuffle_step *step)
{
    uint8_t words[4];
    unsigned per_lane = step->lane_bytes / 4;
    for (unsigned i = 0; i < 4; i++) {
        unsigned lane = step->kind == SHUFFLE_BROADCAST ? step->amount : step->lanes[i / per_lane];
        words[i] = (uint8_t)(lane * per_lane + i % per_lane);
    }
    return pick_four(words);
}

static void select_permute(selector *s, ir_ref ref, const shuffle_step *step)
{
    x86_rm source = x86_direct(use_any(step->left));
    if (step->lane_bytes >= 4)
        x86_sse(s, X86_PSHUFD, def(ref), source)->immediate = pick_words(step);
    else if (step->kind == SHUFFLE_BROADCAST)
        x86_sse(s, x86_broadcast_opcode(step->lane_bytes), def(ref), source);
    else if (permutes_half(step, 0))
        x86_sse(s, X86_PSHUFLW, def(ref), source)->immediate = pick_four(step->lanes);
    else
        x86_sse(s, PSHUFHW, def(ref), source)->immediate = pick_four(step->lanes + 4);
}

static void select_pair(selector *s, ir_ref ref, uint32_t opcode, ir_ref first, ir_ref second,
                        unsigned immediate)
{
    x86_rm source = first == second ? x86_direct(use(second)) : x86_vector_source(s, second);
    x86_sse_binary(s, opcode, ref, first, source)->immediate = immediate;
}

static void select_blend(selector *s, ir_ref ref, const shuffle_step *step)
{
    if (step->lane_bytes == 1) {
        graft_bits mask;
        for (unsigned i = 0; i < sizeof mask; i++)
            mask.bytes[i] = step->amount >> i & 1 ? UINT8_MAX : 0;
        x86_blend(s, 1, ref, step->left, step->right, select_constant(s, GRAFT_I8X16, &mask));
        return;
    }
    uint32_t opcode = step->lane_bytes == 2                ? PBLENDW
                      : x86_is_float_vector(s, step->left) ? BLENDPS
                      : (s->target->features & X86_AVX2)   ? VPBLENDD
                                                           : PBLENDW;
    unsigned unit = opcode == PBLENDW ? 2 : 4, chosen = 0;
    for (unsigned i = 0; i < sizeof(graft_bits) / unit; i++)
        chosen |= (step->amount >> (i * unit / step->lane_bytes) & 1) << i;
    if (select_is_double(s, ref) && opcode != PBLENDW)
        chosen |= chosen << 4;
    select_pair(s, ref, opcode, step->left, step->right, chosen);
}

static uint32_t interleave_opcode(const selector *s, const shuffle_step *step)
{
    static const uint8_t low[] = {0x60, 0x61, 0x62, 0x6c}, high[] = {0x68, 0x69, 0x6a, 0x6d};
    bool is_high = step->kind == SHUFFLE_INTERLEAVE_HIGH;
    if (step->lane_bytes >= 4 && x86_is_float_vector(s, step->left))
        return X86_PS(is_high ? 0x15 : 0x14) | (step->lane_bytes == 8 ? X86_66 : 0);
    return X86_PD((is_high ? high : low)[__builtin_ctz(step->lane_bytes)]);
}

void x86_select_shuffle(selector *s, ir_ref ref)
{
    shuffle_step step = shuffle_select(&s->target->vectors, s->ir, ref);
    switch (step.kind) {
    case SHUFFLE_BROADCAST:
    case SHUFFLE_PERMUTE: select_permute(s, ref, &step); break;
    case SHUFFLE_SHIFT_LEFT:
    case SHUFFLE_SHIFT_RIGHT:
        x86_sse_binary(s, step.kind == SHUFFLE_SHIFT_LEFT ? PSLLDQ : PSRLDQ, ref, step.left,
                       x86_direct(use(0)))
            ->immediate = step.amount;
        break;
    case SHUFFLE_ZERO_EXTEND:
        if (select_is_double(s, ref))
            x86_zero_extend_halves(s, ref, step.left, step.lane_bytes, step.amount);
        else
            x86_sse(s, x86_extension_opcode(false, step.lane_bytes, step.amount), def(ref),
                    x86_low_bytes(s, step.left, sizeof(graft_bits) / step.amount * step.lane_bytes));
        break;
    case SHUFFLE_ROTATE:
    case SHUFFLE_CONCATENATE: select_pair(s, ref, PALIGNR, step.right, step.left, step.amount); break;
    case SHUFFLE_INTERLEAVE_LOW:
    case SHUFFLE_INTERLEAVE_HIGH:
        select_pair(s, ref, interleave_opcode(s, &step), step.left, step.right, 0);
        break;
    case SHUFFLE_BLEND: select_blend(s, ref, &step); break;
    case SHUFFLE_INSERT:
        /* From memory, insertps would read one word and ignore which. */
        x86_sse_binary(s, X86_INSERTPS, ref, step.left, x86_direct(use(step.right)))->immediate =
            step.lanes[step.amount] << 6 | step.amount << 4;
        break;
    case SHUFFLE_HALVES: select_pair(s, ref, X86_SHUFPS, step.left, step.right, pick_words(&step)); break;
    default: select_unsupported(s);
    }
}
