/* What the files of the AArch64 target share: registers, machine opcodes and the helpers that select them.
 * Selection settles every field of an instruction but its registers, so most are encoded by one routine.
 * No move changes the flags, so nothing needs MACHINE_READS_FLAGS. */
#ifndef TARGETS_AARCH64_AARCH64_H
#define TARGETS_AARCH64_AARCH64_H

#include "core/encode/emit.h"
#include "core/lower/vector/vector.h"
#include "core/select/select.h"
#include "targets/aarch64/encoding.h"

/* The scratch registers are never allocated, nor is the link register or x18, which is the platform's. */
enum a64_register {
    A64_SCRATCH = 16,
    A64_ADDRESS_SCRATCH = 17,
    A64_LINK = 30,
    A64_SP = 31,
    A64_ZERO = 31,
    A64_V0 = FIRST_FLOAT_REGISTER,
    A64_FLOAT_SCRATCH = A64_V0 + 31
};

enum a64_feature { A64_NEON = 1 };

/* The first five are one word, `bits`, whose first `mode` operands go in Rd, Rn, Rm and Ra. An operand that
 * is left out is the zero register, and the use after a ROLE_DEF_TIED takes no field, except
 * in A64_CHECKED. */
enum a64_opcode {
    A64_WORD = MACHINE_FIRST_TARGET_OPCODE, /* keeps the flags */
    A64_FLAGS,                              /* sets them, depending on them, and has no Rd */
    A64_COMPARE,                            /* sets them from its uses alone, and has no Rd */
    A64_CHECKED,                            /* sets them, and is followed by a jump on overflow */
    A64_PAIR,                               /* has Rd, Rn and Ra */
    A64_BRANCH,                             /* B_COND on `condition`; or CBZ or TBZ, where that is EQ or NE */
    A64_SWITCH
};

/* Selection. */

static inline machine_instruction *a64_with_bits(machine_instruction *instruction, uint32_t bits)
{
    instruction->bits = bits;
    instruction->mode = (uint8_t)instruction->operand_count;
    return instruction;
}
#define A64_SELECT(s, opcode, bits, ...) a64_with_bits(SELECT(s, opcode, GRAFT_VOID, __VA_ARGS__), bits)

/* These return `to`. */
machine_value a64_unary(selector *s, uint32_t bits, machine_value to, machine_value a);
machine_value a64_binary(selector *s, uint32_t bits, machine_value to, machine_value a, machine_value b);

/* A register whose low bits hold an integer: it may be the wider one that was truncated. */
machine_value a64_low_bits(const selector *s, ir_ref ref);
/* The same, or 0 for the zero register. */
machine_value a64_or_zero(const selector *s, ir_ref ref);

/* The last operand of an addition or of logic, with what has been folded into it. */
typedef struct a64_operand {
    uint32_t bits;       /* the instruction, bar its size and registers */
    machine_value value; /* 0 for an immediate */
    bool is_folded;
} a64_operand;

/* `modifiers` are A64_SUBTRACT and A64_SET_FLAGS. */
a64_operand a64_addend(selector *s, uint32_t modifiers, ir_ref ref);
bool a64_constant_addend(uint32_t modifiers, int64_t constant, a64_operand *operand);
/* to = a op b, where op is AND, ORR, EOR or ANDS. With `to` 0, only sets the flags. */
void a64_logic(selector *s, uint32_t op, ir_type type, machine_value to, ir_ref a, ir_ref b);
/* to = a + b or a - b, likewise. */
void a64_add(selector *s, uint32_t modifiers, ir_type type, machine_value to, ir_ref a, ir_ref b);
void a64_apply(selector *s, ir_type type, machine_value to, ir_ref a, a64_operand b);

/* Sets the flags, and returns what they meet if the condition holds. */
enum a64_condition a64_test(selector *s, const select_condition *condition);
/* Sets the flags to NE if a * b overflows. Defines `to` as the product, unless it is 0. */
void a64_test_product(selector *s, ir_type type, machine_value to, ir_ref a, ir_ref b);
machine_instruction *a64_branch_if(selector *s, enum a64_condition condition);
machine_instruction *a64_select_branch(selector *s, const select_condition *condition);

/* Each selects the instructions of its file. */
void a64_select_integer(selector *s, ir_ref ref);
void a64_select_negation(selector *s, ir_ref ref);
void a64_select_conditional(selector *s, ir_ref ref);
void a64_select_float(selector *s, ir_ref ref);
void a64_select_bitcast(selector *s, ir_ref ref);
void a64_select_access(selector *s, ir_ref ref);
void a64_select_vector(selector *s, ir_ref ref);
void a64_select_lanes(selector *s, ir_ref ref);

/* Defines `to` by doing this load in another way. */
void a64_load_as(selector *s, a64_access access, machine_value to, ir_ref load);
/* Defines `to` as this lane, sign-extended. */
void a64_extract_signed(selector *s, ir_ref to, const ir_instruction *extract);
/* An i64 that meets the condition returned (EQ or NE) against 0 just if ANY_TRUE or ALL_TRUE holds. */
enum a64_condition a64_reduce(selector *s, ir_op op, ir_ref vector, machine_value *value);

bool a64_vector_is_legal(uint32_t features, ir_op op, ir_type result, ir_type operand);
unsigned a64_shuffle_cost(uint32_t features, const shuffle_step *step);

/* Encoding. */

static inline uint32_t a64_in(enum a64_field field, unsigned reg)
{
    return (reg & 31u) << field;
}

static inline void a64_emit(emitter *e, uint32_t bits, unsigned rd, unsigned rn)
{
    emit_32(e, bits | a64_in(A64_RD, rd) | a64_in(A64_RN, rn));
}

void a64_emit_integer(emitter *e, unsigned to, uint64_t value);
/* to = from + amount. Either may be the stack pointer. */
void a64_emit_add(emitter *e, unsigned to, unsigned from, int64_t amount);
/* May overwrite both scratch registers. */
void a64_emit_literal(emitter *e, ir_type type, unsigned to, const void *bytes);
void a64_emit_epilogue(emitter *e);

/* The hooks of struct target. */
void a64_encode(emitter *e, const machine_instruction *instruction);
void a64_undo(emitter *e, const machine_instruction *instruction);
void a64_move(emitter *e, ir_type type, machine_location to, machine_location from);
void a64_load_hole(emitter *e, unsigned reg, machine_label hole);
void a64_jump(emitter *e, machine_label to);
void a64_patch(const emit_reference *reference, uint8_t *bytes, int32_t distance);
void a64_pad(uint8_t *bytes, uint32_t size);
void a64_prologue(emitter *e);
void a64_exit_stub(emitter *e, uint32_t index, machine_label routine);
void a64_exit_open(emitter *e, uint32_t size);
void a64_exit_close(emitter *e, uint32_t size);

#endif
