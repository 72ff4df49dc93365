/* The machine opcodes of x86-64, and the files that select and encode them. */
#ifndef TARGETS_X86_64_SCALAR_H
#define TARGETS_X86_64_SCALAR_H

#include "targets/x86_64/x86.h"

/* Most have the operands of x86_emit: reg, vvvv, the register or base of r/m, and its index, which is there
 * if `lane` is 1. */
enum x86_operand { AT_REG, AT_VVVV, AT_RM, AT_INDEX, AT_EXTRA };

enum x86_opcode {
    /* The instruction that `bits` describes; if it has an exit, then a jump there on overflow. With a digit
     * and no r/m operand, it works on the operand AT_VVVV. */
    X86_MODRM = MACHINE_FIRST_TARGET_OPCODE,
    X86_CMOV,        /* the same, with `condition` added to the opcode */
    X86_BLEND,       /* the same, with the register AT_EXTRA as its immediate */
    X86_ADD,         /* def, use, and use or `immediate`: add or lea */
    X86_JUMP_IF,     /* no operands */
    X86_SET,         /* def */
    X86_MOVE_IF,     /* tied, use, use: a float or vector move, jumped over unless `condition` holds */
    X86_BYTE_SWAP,   /* tied, use */
    X86_DIVIDE,      /* rax, rdx, the dividend in rax, the divisor; `bits` are those of div or idiv */
    X86_FLOAT_BOUND, /* tied, use, use; `bits` are those of a scalar min or max */
    X86_ZERO_UPPER,  /* no operands */
    X86_SWITCH       /* two temporaries, the index */
};

enum x86_reference { X86_TO_JUMP, X86_TO_JUMP_IF, X86_TO_DATA, X86_TO_VALUE };

static inline bool x86_has(const target *target, enum x86_feature feature)
{
    return target->features & feature;
}

static inline uint32_t x86_vex(const target *target)
{
    return x86_has(target, X86_AVX) ? X86_VEX : 0;
}

static inline uint32_t x86_length(ir_type type)
{
    return (unsigned)type == DOUBLE_VECTOR ? X86_YMM : 0;
}

static inline uint32_t x86_width(ir_type type)
{
    return type == GRAFT_I64 ? X86_W : 0;
}

/* The prefix that makes an SSE instruction work on one float of this type. */
static inline uint32_t x86_scalar(ir_type type)
{
    return (type == GRAFT_F32 ? X86_F3 : X86_F2) | X86_0F;
}

/* The bits of a plain load or store. */
uint32_t x86_load_bits(const target *target, ir_type type);
uint32_t x86_store_bits(const target *target, ir_type type);

static inline bool x86_fits_8(int64_t value)
{
    return value == (int8_t)value;
}

static inline bool x86_fits_32(int64_t value)
{
    return value == (int32_t)value;
}

/* operands.c */

/* The value to read for an operand of which only its own width matters: a truncation is passed over. */
ir_ref x86_low_bits(const selector *s, ir_ref value);
/* x86_source of those bits. */
x86_rm x86_integer_source(selector *s, ir_ref value);
bool x86_is_immediate(const selector *s, ir_ref value, int64_t *immediate);
/* Adds operands from AT_EXTRA on. */
machine_instruction *x86_emit_with(selector *s, uint32_t bits, machine_operand reg, machine_operand vvvv,
                                   x86_rm rm, const machine_operand *extra, uint32_t extra_count);
/* to = a op b, for any instruction that overwrites its first operand. */
machine_instruction *x86_tied(selector *s, uint32_t bits, machine_value to, machine_value a, x86_rm b);
/* The eight operations that share their encodings, by their digit. */
enum x86_arithmetic { X86_ADD_OP, X86_OR_OP, X86_AND_OP = 4, X86_SUB_OP, X86_XOR_OP, X86_CMP_OP };
/* The bits for `r/m op= immediate`. */
uint32_t x86_immediate_bits(enum x86_arithmetic operation, ir_type type, int64_t immediate);

/* integer.c */
void x86_select_integer(selector *s, ir_ref ref);
/* Adds, subtracts or multiplies, leaving the overflow flag set by the result. */
machine_instruction *x86_overflowing(selector *s, ir_op op, machine_value to, ir_ref a, ir_ref b);
/* Selects a store of `what was there op something` as one instruction. */
bool x86_select_update(selector *s, ir_ref store);

/* float.c */
void x86_select_float(selector *s, ir_ref ref);

/* conditions.c */
void x86_select_comparison(selector *s, ir_ref ref);
void x86_select_choice(selector *s, ir_ref ref);
/* An integer minimum, maximum or magnitude. */
void x86_select_bound(selector *s, ir_ref ref);
machine_instruction *x86_select_branch(selector *s, const select_condition *condition);

/* select.c */
void x86_select(selector *s, ir_ref ref);
machine_instruction *x86_select_call(selector *s, ir_ref call);

/* bytes.c: single instructions. Registers are numbered as for the allocator. */

typedef struct x86_place {
    uint8_t mode, base, index, shift; /* `index` may be NO_REGISTER, or `base` if there is a shift */
    int32_t offset;                   /* for X86_LITERAL, a label */
} x86_place;

static inline x86_place x86_in(unsigned reg)
{
    return (x86_place){X86_REGISTER, (uint8_t)reg, NO_REGISTER, 0, 0};
}

static inline x86_place x86_at(unsigned base, int32_t offset)
{
    return (x86_place){X86_MEMORY, (uint8_t)base, NO_REGISTER, 0, offset};
}

static inline x86_place x86_labelled(machine_label label)
{
    return (x86_place){X86_LITERAL, 0, NO_REGISTER, 0, (int32_t)label};
}

/* `reg` is ignored with a digit, and `vvvv` without X86_VEX; where that has no use it is 0. */
void x86_write(emitter *e, uint32_t bits, unsigned reg, unsigned vvvv, x86_place rm, int64_t immediate);
/* An opcode with a register in its low three bits. */
void x86_write_short(emitter *e, uint32_t bits, unsigned reg);
void x86_jump(emitter *e, machine_label to);
void x86_jump_if(emitter *e, enum x86_condition condition, machine_label to);
/* Opens a window around a jump, where that pays; emit_window_end closes it. */
void x86_guard_jump(emitter *e);
void x86_bind_call(uint8_t *end, uintptr_t final_end);
void x86_patch(const emit_reference *reference, uint8_t *bytes, int32_t distance);
void x86_pad(uint8_t *bytes, uint32_t size);
void x86_stretch(uint8_t *bytes, uint32_t size, uint32_t stretchable);

/* encode.c */
void x86_encode(emitter *e, const machine_instruction *instruction);
void x86_undo(emitter *e, const machine_instruction *instruction);

/* frame.c */
void x86_move(emitter *e, ir_type type, machine_location to, machine_location from);
void x86_load_literal(emitter *e, unsigned reg, uint64_t value);
void x86_load_hole(emitter *e, unsigned reg, machine_label hole);
void x86_prologue(emitter *e);
void x86_epilogue(emitter *e);
void x86_exit_stub(emitter *e, uint32_t index, machine_label routine);
void x86_exit_open(emitter *e, uint32_t size);
void x86_exit_close(emitter *e, uint32_t size);

#endif
