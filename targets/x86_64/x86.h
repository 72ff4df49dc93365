/* What the files of the x86-64 target share: registers, features, machine opcodes and the helpers that select
 * and encode an instruction with a register or memory operand. */
#ifndef TARGETS_X86_64_X86_H
#define TARGETS_X86_64_X86_H

#include "core/encode/emit.h"
#include "core/select/select.h"

enum x86_register { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 };
/* XMM_SCRATCH is never allocated: any one machine instruction may use it. */
enum { XMM0 = FIRST_FLOAT_REGISTER, XMM_SCRATCH = XMM0 + 15 };

enum x86_feature {
    X86_SSE42 = 1 << 0, /* with popcnt; the floor */
    X86_AVX = 1 << 1,
    X86_AVX2 = 1 << 2,
    X86_BMI1 = 1 << 3,
    X86_BMI2 = 1 << 4,
    X86_LZCNT = 1 << 5,
    /* Two traits of Intel's cores up to Skylake's kin. */
    X86_SLOW_DIVIDE = 1 << 6, /* 64-bit division takes three times as long as 32-bit */
    X86_PAD_JUMPS =
        1 << 7 /* a jump that touches a 32-byte boundary is kept out of the cache of decoded code */
};

/* The `bits` of an instruction: its opcode byte, or-ed with these. pshufb is X86_66 | X86_0F38 | 0x00. */
enum x86_encoding {
    X86_66 = 1 << 8,
    X86_F3 = 2 << 8,
    X86_F2 = 3 << 8,
    X86_0F = 1 << 10,
    X86_0F38 = 2 << 10,
    X86_0F3A = 3 << 10,
    X86_W = 1 << 12,
    X86_VEX = 1 << 13,
    X86_IMM8 = 1 << 14, /* `immediate` follows in this size */
    X86_IMM16 = 2 << 14,
    X86_IMM32 = 3 << 14,
    X86_BYTE_REG = 1 << 16, /* the reg field names a byte register */
    X86_BYTE_RM = 1 << 17,  /* a register in the r/m field does */
    X86_HAS_DIGIT = 1 << 18,
    X86_YMM = 1 << 22 /* 256 bits */
};
/* The reg field extends the opcode: psrlw by a constant is X86_66 | X86_0F | 0x71 | X86_DIGIT(2)
 * | X86_IMM8. */
#define X86_DIGIT(digit) (X86_HAS_DIGIT | (digit) << 19)

/* Condition codes. The last two need two jumps: equal and ordered, and its negation. */
enum x86_condition {
    X86_O,
    X86_NO,
    X86_B,
    X86_AE,
    X86_E,
    X86_NE,
    X86_BE,
    X86_A,
    X86_S,
    X86_NS,
    X86_P,
    X86_NP,
    X86_L,
    X86_GE,
    X86_LE,
    X86_G,
    X86_FLOAT_E,
    X86_FLOAT_NE
};

/* An r/m operand, during selection. */
enum x86_mode { X86_REGISTER, X86_MEMORY, X86_LITERAL };
typedef struct x86_rm {
    uint8_t mode, shift;
    machine_operand base; /* for X86_REGISTER, the operand itself, in any role */
    machine_value index;
    int32_t offset; /* for X86_LITERAL, the constant's machine value */
    ir_ref access;  /* the load or store that it stands for, or 0 */
} x86_rm;

static inline x86_rm x86_direct(machine_operand operand)
{
    return (x86_rm){.mode = X86_REGISTER, .base = operand};
}

/* The memory that an IR load or store accesses. */
x86_rm x86_memory(selector *s, ir_ref access);
/* The cheapest way to read a whole value: a folded load, a float or vector literal, or a register or slot.
 * Without AVX a vector load is not folded, as it may be unaligned. Takes temporaries too. */
x86_rm x86_source(selector *s, machine_value value);

/* One instruction with a ModRM byte. `reg` and `vvvv` may be left out, as use(0). Returns it for its
 * `immediate` to be set. */
machine_instruction *x86_emit(selector *s, uint32_t bits, machine_operand reg, machine_operand vvvv,
                              x86_rm rm);

/* SSE instructions, in their VEX forms when there is AVX. Each returns the instruction. */
/* to = a op b. With X86_DIGIT (a shift by a constant), b is left out as x86_direct(use(0)). */
machine_instruction *x86_sse_binary(selector *s, uint32_t bits, machine_value to, machine_value a, x86_rm b);
/* The same for an operation that commutes, choosing which operand to fold or overwrite. */
machine_instruction *x86_sse_commuting(selector *s, uint32_t bits, machine_value to, machine_value a,
                                       machine_value b);
/* With two operands in any role: pshufd is (def, source), ptest (use, source), pextrd (use, direct(def)). */
machine_instruction *x86_sse(selector *s, uint32_t bits, machine_operand reg, x86_rm rm);
/* to = the lanes of `b` where `mask` has the sign bit, else those of `a`. Lanes are 1, 4 or 8 bytes. */
void x86_blend(selector *s, unsigned lane_size, machine_value to, machine_value a, machine_value b,
               machine_value mask);
/* to = 1 if the flags meet the condition, else 0. */
void x86_set(selector *s, machine_value to, enum x86_condition condition);

/* In vector/. The first is given each instruction that makes or takes a vector, bar loads, stores, selects,
 * bitcasts, any_true and all_true. The second sets the flags for one of those last two, and returns the
 * condition under which it is true. */
void x86_select_vector(selector *s, ir_ref ref);
enum x86_condition x86_test_vector(selector *s, ir_op op, ir_ref vector);
/* Selects a scalar store if its value is a lane that can go straight to memory. */
bool x86_store_lane(selector *s, ir_ref store);
/* Likewise a store of the upper half of a double vector. */
bool x86_store_half(selector *s, ir_ref store);
/* Whether the halves of an IR_BOTH are loads of neighbouring memory, which the current instruction may do. */
bool x86_is_one_load(const selector *s, ir_ref both);
vector_target x86_vector_target(const target *target);

#endif
