/* What guards and branches have proved: the outcomes of comparisons, and the ranges of integers. */
#ifndef CORE_BUILDER_RANGE_H
#define CORE_BUILDER_RANGE_H

#include "core/builder/builder_state.h"

static inline ir_range range_of_type(ir_type type)
{
    int64_t highest = ir_signed_max(type);
    return (ir_range){~highest, highest};
}

static inline ir_range range_union(ir_range one, ir_range other)
{
    return (ir_range){one.low < other.low ? one.low : other.low,
                      one.high > other.high ? one.high : other.high};
}

ir_range range_narrowed(const ir_builder *b, ir_ref value);

/* The range of a scalar integer at the builder's place. */
static inline ir_range range_of(const ir_builder *b, ir_ref value)
{
    return b->values.items[value].bounds ? range_narrowed(b, value) : b->values.items[value].range;
}

/* The constant that a value is known to be, else the value. */
static inline ir_ref range_refined(ir_builder *b, ir_ref value)
{
    if (!b->values.items[value].bounds)
        return value;
    ir_range range = range_narrowed(b, value);
    return range.low == range.high ? ir_integer(b, ir_type_of(b->function, value), range.low) : value;
}

/* The range of what a scalar integer instruction would give there. */
ir_range range_of_result(ir_builder *b, const ir_instruction *instruction);
/* Whether an ADD, SUB or MUL of these values cannot wrap. If so, gives its range. */
bool range_is_exact(const ir_builder *b, ir_op op, ir_ref x, ir_ref y, ir_range *result);
/* Notes that a value lies in a range, from here on. */
void range_narrow(ir_builder *b, ir_ref value, ir_range range);

/* 1 or 0 if an i32 is known to be true or false, else -1. */
int range_truth(ir_builder *b, ir_ref condition);
void range_learn(ir_builder *b, ir_ref condition, bool outcome);

#endif
