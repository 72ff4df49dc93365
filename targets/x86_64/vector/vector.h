/* What the files that select x86-64 vector instructions share. */
#ifndef TARGETS_X86_64_VECTOR_VECTOR_H
#define TARGETS_X86_64_VECTOR_VECTOR_H

#include "core/lower/vector/values.h"
#include "targets/x86_64/x86.h"

/* Opcodes by prefix and map. */
#define X86_PS(opcode) (X86_0F | (opcode))
#define X86_PD(opcode) (X86_66 | X86_0F | (opcode))
#define X86_P38(opcode) (X86_66 | X86_0F38 | (opcode))
#define X86_P3A(opcode) (X86_66 | X86_0F3A | X86_IMM8 | (opcode))

enum x86_vector_opcode {
    X86_MOVD_TO_VECTOR = X86_PD(0x6e),
    X86_PSHUFD = X86_PD(0x70) | X86_IMM8,
    X86_PSHUFLW = X86_F2 | X86_0F | 0x70 | X86_IMM8,
    X86_PSHUFB = X86_P38(0x00),
    X86_SHUFPS = X86_PS(0xc6) | X86_IMM8,
    X86_INSERTPS = X86_P3A(0x21)
};

/* vpbroadcastb, w, d or q. */
static inline uint32_t x86_broadcast_opcode(unsigned lane_bytes)
{
    static const uint8_t opcodes[] = {0x78, 0x79, 0x58, 0x59};
    return X86_P38(opcodes[__builtin_ctz(lane_bytes)]);
}

/* pmovsx or pmovzx. */
static inline uint32_t x86_extension_opcode(bool is_signed, unsigned from_bytes, unsigned to_bytes)
{
    static const uint8_t first_from[] = {0, 3, 5};
    unsigned steps = (unsigned)__builtin_ctz(to_bytes / from_bytes);
    return X86_P38((is_signed ? 0x20 : 0x30) + first_from[__builtin_ctz(from_bytes)] + steps - 1);
}

/* Whether a vector comes from the float side of the processor, which takes a cycle to leave. */
static inline bool x86_is_float_vector(const selector *s, ir_ref value)
{
    return ir_is_float(ir_lane_type(ir_type_of(s->ir, vector_uncast(s->ir, value))));
}

/* The value under the bitcasts that only the current instruction uses, so that its maker may be folded. */
static inline ir_ref x86_uncast(const selector *s, ir_ref value)
{
    while (select_match(s, value, IR_BITCAST))
        value = select_at(s, value)->a;
    return value;
}

static inline x86_rm x86_vector_source(selector *s, ir_ref value)
{
    return x86_source(s, x86_uncast(s, value));
}

/* doubles.c */
unsigned x86_double_cost(const vector_target *target, const ir_function *function, ir_ref ref);
void x86_select_both(selector *s, ir_ref ref);
void x86_select_half(selector *s, ir_ref ref);
/* The first eight bytes of each half, side by side, as the instructions that widen lanes take them. */
x86_rm x86_low_bytes_of_halves(selector *s, ir_ref vector);
void x86_zero_extend_halves(selector *s, ir_ref to, ir_ref vector, unsigned from_bytes, unsigned to_bytes);

/* lanes.c */
/* For an instruction that reads only the first `size` bytes of a vector: the scalar load that made just
 * those, or else the vector. A load of the whole is not folded, as it might have trapped on the rest. */
x86_rm x86_low_bytes(selector *s, ir_ref vector, unsigned size);
void x86_select_splat(selector *s, ir_ref ref);
void x86_select_extract(selector *s, ir_ref ref);
void x86_select_insert(selector *s, ir_ref ref);

/* shuffle.c */
unsigned x86_shuffle_cost(uint32_t features, const shuffle_step *step);
void x86_select_shuffle(selector *s, ir_ref ref);

#endif
