/* What the files that select ARM instructions share. Each arm_select_* defines `ref`. */
#ifndef TARGETS_ARM_SELECT_H
#define TARGETS_ARM_SELECT_H

#include "core/select/select.h"
#include "targets/arm/arm.h"

/* The flexible operand of data processing: a constant, or a register that may be shifted. */
typedef struct arm_operand {
    machine_value value; /* 0 for a constant */
    machine_value count; /* a shift count in a register, or 0 */
    uint32_t bits;       /* the constant, or arm_shifted */
} arm_operand;

static inline arm_operand arm_constant(uint32_t value)
{
    return (arm_operand){.bits = value};
}

static inline arm_operand arm_shifted_value(machine_value value, arm_shift shift, unsigned count)
{
    return (arm_operand){.value = value, .bits = arm_shifted(shift, count)};
}

static inline machine_value arm_temporary(selector *s)
{
    return select_temporary(s, GRAFT_I32);
}

/* The `mode` that moves each of the first three fields on by some arm_part. */
static inline uint8_t arm_parts(unsigned first, unsigned second, unsigned third)
{
    return (uint8_t)(first | second << 2 | third << 4);
}

/* operands.c */

/* An IR value as an operand, with a shift folded in where that saves an instruction. */
arm_operand arm_operand_of(selector *s, ir_ref ref);
/* The operand that a shift or rotation is. */
arm_operand arm_operand_of_shift(selector *s, ir_ref ref);
/* Whether arm_operand_of has more to offer than a plain register. */
bool arm_is_foldable(const selector *s, ir_ref ref);
/* result = left `opcode` right. Comparisons have no result and moves no left; elsewhere a result of 0 is
 * thrown away. */
void arm_data(selector *s, arm_opcode opcode, uint32_t bits, machine_value result, machine_value left,
              arm_operand right);
/* The same if the condition holds, and else result = otherwise. */
void arm_data_if(selector *s, unsigned condition, arm_opcode opcode, machine_value result, machine_value left,
                 arm_operand right, machine_value otherwise);
/* Before ARMv6 a product may not overwrite its first factor. */
machine_operand arm_product(const selector *s, machine_value result);
/* The instruction of the current block before or after `ref`, or 0. */
ir_ref arm_neighbour(const selector *s, ir_ref ref, int direction);
/* Has an instruction selected although nothing may use its value. */
void arm_keep(selector *s, ir_ref ref);

/* conditions.c */

/* The arm_condition under which a comparison holds, after cmp or vcmp. */
unsigned arm_condition_of(ir_op comparison);
/* Sets the flags, and returns the arm_condition under which this one holds. */
unsigned arm_test(selector *s, const select_condition *condition);
void arm_exit_if(selector *s, unsigned condition);
void arm_select_boolean(selector *s, ir_ref ref);
void arm_select_choice(selector *s, ir_ref ref);

/* select.c */

/* The instruction for an i32 ADD, SUB, AND, OR or XOR, and otherwise ARM_NOTHING. */
arm_opcode arm_data_opcode(unsigned op);
/* Sets `result` and the flags for a signed i32 sum, difference or product; returns the condition
 * of overflow. */
unsigned arm_overflowing(selector *s, ir_op op, machine_value result, ir_ref a, ir_ref b);

/* pair.c */

/* LOW, HIGH, and the instructions with i64 operands that are no conditions. */
void arm_select_pair(selector *s, ir_ref ref);
unsigned arm_test_pair(selector *s, const select_condition *condition);

/* memory.c */

/* Whether one instruction can do a load or store of an integer, whatever its alignment. */
bool arm_is_one_access(const selector *s, ir_ref access);
/* `result` is the load itself, or a sign extension of it. */
void arm_select_load(selector *s, ir_ref load, ir_ref result);
void arm_select_store(selector *s, ir_ref store);

/* float.c, vector.c, shuffle.c */

/* The VFP instruction for plain float arithmetic, and otherwise ARM_NOTHING. */
arm_opcode arm_float_opcode(unsigned op);
void arm_select_float(selector *s, ir_ref ref);
void arm_select_vector(selector *s, ir_ref ref);
void arm_select_shuffle(selector *s, ir_ref ref);

/* lanes.c. `type` is the vector's; general registers hold lanes of up to 32 bits. */

void arm_get_lane(selector *s, ir_type type, machine_value result, machine_value vector, unsigned lane);
void arm_set_lane(selector *s, ir_type type, machine_value result, machine_value vector, unsigned lane,
                  machine_value word);
void arm_broadcast(selector *s, ir_type type, machine_value result, machine_value vector, unsigned lane);
/* result = vector, with its half `to` replaced by the half `from` of `source`. */
void arm_set_half(selector *s, machine_value result, machine_value vector, unsigned to, machine_value source,
                  unsigned from);
/* result = the half `low_half` of `low`, then the half `high_half` of `high`. */
void arm_join(selector *s, machine_value result, machine_value low, unsigned low_half, machine_value high,
              unsigned high_half);
/* SPLAT, EXTRACT_LANE and INSERT_LANE. */
void arm_select_lanes(selector *s, ir_ref ref);

#endif
