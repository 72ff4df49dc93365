/* Instruction selection: the walk, calls, jumps, guards and matching, which all targets share.
 *
 * The walk goes backwards and skips whatever has no effect and has not been used. So a target folds an
 * instruction into its user simply by not using its value. For one IR instruction, a target emits its machine
 * instructions in their natural order, and defines the machine value with that instruction's ir_ref. */
#ifndef CORE_SELECT_SELECT_H
#define CORE_SELECT_SELECT_H

#include "core/target/target.h"

struct selector {
    const ir_function *ir;
    const target *target;
    machine_function *function;
    const uint32_t *uses; /* from ir_count_uses */
    ir_ref current;       /* the instruction being selected */
    ir_block_id block;
    machine_value stack_pointer;
};

/* Needs: legal IR, analysed and cleaned. */
machine_function *select_function(const ir_function *ir, const target *target, machine_linkage linkage);

/* Emits an instruction, whose other fields are 0. The pointer lasts until the next one is emitted.
 * SELECT(s, ADD, type, def(ref), use(a), use(b))->shift = 2; */
machine_instruction *select_emit(selector *s, unsigned opcode, ir_type type, const machine_operand *operands,
                                 uint32_t count);
#define SELECT(s, opcode, type, ...)                                     \
    select_emit(s, opcode, type, (const machine_operand[]){__VA_ARGS__}, \
                sizeof((const machine_operand[]){__VA_ARGS__}) / sizeof(machine_operand))

machine_value select_temporary(selector *s, ir_type type);
/* Constants that are not in the IR. Equal ones are one value, which the allocator keeps out of loops. */
machine_value select_constant(selector *s, ir_type type, const graft_bits *bits);
machine_value select_integer(selector *s, ir_type type, int64_t value);
/* Defines `value` at no cost, as another of the same class whose register already holds the right bits.
 * In the float class, `same` must be at least as wide. */
void select_alias(selector *s, machine_value value, machine_value same);
/* Makes the instruction just emitted take the current (checked) instruction's exit by jumping to
 * its `label`. */
void select_exit(selector *s);
/* Fails the arena, naming the current instruction, its type and the target. */
_Noreturn void select_unsupported(selector *s);

/* Matching. */

static inline const ir_instruction *select_at(const selector *s, ir_ref ref)
{
    return ir_at(s->ir, ref);
}

/* Whether it is an integer constant; if so, gives it sign-extended. */
static inline bool select_is_integer(const selector *s, ir_ref ref, int64_t *value)
{
    const ir_instruction *instruction = select_at(s, ref);
    *value = ir_constant_value(s->ir, ref);
    return instruction->op == IR_CONST && ir_is_integer((ir_type)instruction->type);
}

/* Whether an instruction is in the current block. Not for unpinned ones. */
static inline bool select_is_local(const selector *s, ir_ref ref)
{
    const ir_block *block = ir_block_at(s->ir, s->block);
    return block->first <= ref && ref <= block->last;
}

/* The instruction, if it has this opcode, is in the current block and has one use, so that folding
 * saves it. */
static inline const ir_instruction *select_match(const selector *s, ir_ref ref, ir_op op)
{
    const ir_instruction *instruction = select_at(s, ref);
    return instruction->op == op && s->uses[ref] == 1 && select_is_local(s, ref) ? instruction : NULL;
}

static inline bool select_is_double(const selector *s, machine_value value)
{
    return s->function->values.items[value].type == DOUBLE_VECTOR;
}

/* Whether an instruction that has been selected, and so comes later, uses the value. */
bool select_is_needed(const selector *s, ir_ref ref);

/* Whether such an instruction does this load or store. */
bool select_is_folded(const selector *s, ir_ref ref);

/* Whether `ref` is a load that select_match accepts and that may be done by the current instruction. */
bool select_can_fold_load(const selector *s, ir_ref ref);
/* Says that `instruction` does this load or store, which is then not selected by itself. Every instruction
 * that accesses memory for the IR must say so: a fault there then gives the access's position. */
void select_access(selector *s, machine_instruction *instruction, ir_ref access);

/* base + (index << shift) + offset, in the pointer's width. */
typedef struct select_address {
    machine_value base; /* may be the stack pointer, or a constant */
    ir_ref index;       /* or 0. On a 64-bit target it may be an i32, which counts as zero-extended */
    uint8_t shift;
    int32_t offset;
} select_address;

/* What one instruction can address. */
typedef struct select_address_modes {
    uint32_t shifts; /* a bit for each shift that an index may have; 0 for no index */
    bool index_with_offset;
} select_address_modes;

/* Takes `pointer` + `offset` apart as far as that pays. The target deals with an offset that does
 * not encode. */
select_address select_address_of(selector *s, ir_ref pointer, int32_t offset, select_address_modes modes);

/* `a op b`, where op is a scalar comparison or one of the IR_*_OVERFLOWS; or with `b` 0, `a op 0` on
 * integers, or ANY_TRUE or ALL_TRUE of `a`. A constant operand is on the right. */
struct select_condition {
    ir_op op;
    bool is_negated; /* never for a comparison */
    bool is_sole;    /* nothing else computes this condition, so its operands may be folded into it */
    ir_type type;    /* of the operands */
    ir_ref a, b;
};

/* What it means for an i32 not to be 0 (or with `negate`, to be 0), fused with the comparison that made it.
 * Also takes apart the current instruction, if that is a comparison. */
select_condition select_condition_of(const selector *s, ir_ref value, bool negate);
/* Turns x < c into x <= c - 1 and the like, for a constant that does not encode. False at the
 * type's limit. */
bool select_nudge_comparison(ir_op *op, ir_type type, int64_t *constant);

#endif
