/* The rules of vector lowering, and the words that they are written in.
 *
 * A rule builds its replacement through the emit functions, which lower what it asks for in turn. So that
 * this ends, a rule asks only for operations that are simpler than its own, or that it has found legal. */
#ifndef CORE_LOWER_VECTOR_RULES_H
#define CORE_LOWER_VECTOR_RULES_H

#include "core/builder/builder.h"
#include "core/lower/vector/values.h"

typedef struct operation {
    ir_op op;
    ir_type result;
    ir_type type; /* of the first operand; for SELECT, of the result */
    ir_ref x, y, z;
} operation;

typedef struct lowering {
    const vector_target *target;
    vector_note *note;
    void *user;
    ir_builder *builder;
    const ir_function *function; /* the one being built */
    operation original;          /* what the function asked for, to be named in an error */
    ir_ref scratch;              /* a stack slot for one vector, once one is needed */

    /* While combining, nothing is expanded. */
    bool is_combining;
    const uint32_t *old_uses;
    ARENA_ARRAY(ir_block_id) single_use_blocks; /* by new value: its block if it has one use, else 0 */
} lowering;

/* Applies to the opcodes from `first` to `last`. `apply` returns 0 to pass, or a value of the result's size.
 * Tables are tried in order, and end with a zeroed rule. */
typedef struct vector_rule {
    ir_op first, last;
    const char *name; /* NULL if `apply` names what it chose itself */
    ir_ref (*apply)(lowering *l, const operation *o);
} vector_rule;

/* The first pass: algebra and idioms, for any target. */
extern const vector_rule vector_algebra_rules[], vector_lane_algebra_rules[], vector_idiom_rules[];
/* The second pass: forms that are better even where the operation is legal... */
extern const vector_rule vector_refinement_rules[];
/* ...and expansions of what is not. */
extern const vector_rule vector_saturation_rules[], vector_integer_rules[], vector_width_rules[],
    vector_float_rules[], vector_compare_rules[], vector_lane_rules[];

bool vector_ends_scalar_idiom(const ir_function *function, const operation *o);
ir_ref vector_emit(lowering *l, operation o);
void vector_name_rule(const lowering *l, const operation *o, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Whether a new value is made in this block for one user, so that replacing the user removes it. */
bool vector_has_single_use(const lowering *l, ir_ref value);

/* The last resort, and all there is without a vector unit. Returns 0 for what has no scalar form. */
ir_ref vector_lane_by_lane(lowering *l, const operation *o);
/* Without a vector unit. */
ir_ref vector_load_words(lowering *l, ir_instruction load);
void vector_store_words(lowering *l, ir_instruction store);
/* Lane `index`, modulo the lane count, read through the stack. */
ir_ref vector_lane_in_memory(lowering *l, ir_type type, ir_ref vector, ir_ref index);

/* Each of these sees its vector operands as `type`, whatever they are. */
ir_ref vector_emit_as(lowering *l, ir_op op, ir_type result, ir_type type, ir_ref x, ir_ref y, ir_ref z);
bool vector_is_legal(const lowering *l, ir_op op, ir_type type); /* not for CONVERT forms */

static inline bool can_convert(const lowering *l, ir_op op, ir_type result, ir_type type)
{
    return l->target->is_legal(l->target->features, op, result, type);
}

static inline ir_ref cast(lowering *l, ir_type type, ir_ref x)
{
    return ir_convert(l->builder, IR_BITCAST, type, vector_uncast(l->function, x));
}

static inline ir_ref integer(lowering *l, ir_type type, int64_t value)
{
    return ir_integer(l->builder, type, value);
}

static inline ir_ref emit_convert(lowering *l, ir_op op, ir_type result, ir_type type, ir_ref x)
{
    return vector_emit_as(l, op, result, type, x, 0, 0);
}

static inline ir_ref emit1(lowering *l, ir_op op, ir_type type, ir_ref x)
{
    return vector_emit_as(l, op, GRAFT_VOID, type, x, 0, 0);
}

static inline ir_ref emit2(lowering *l, ir_op op, ir_type type, ir_ref x, ir_ref y)
{
    return vector_emit_as(l, op, GRAFT_VOID, type, x, y, 0);
}

static inline ir_ref emit2k(lowering *l, ir_op op, ir_type type, ir_ref x, int64_t y)
{
    bool is_count = ir_ops[op].form == IR_FORM_SHIFT || op == IR_EXTRACT_LANE;
    return emit2(l, op, type, x, integer(l, is_count ? GRAFT_I32 : type, y));
}

static inline ir_ref emit3(lowering *l, ir_op op, ir_type type, ir_ref x, ir_ref y, ir_ref z)
{
    return vector_emit_as(l, op, GRAFT_VOID, type, x, y, z);
}

static inline ir_ref emit_splat(lowering *l, ir_type type, ir_ref lane)
{
    return emit_convert(l, IR_SPLAT, type, ir_lane_type(type), lane);
}

/* Selects by the result of a comparison of scalars or of vectors. */
static inline ir_ref emit_choice(lowering *l, ir_type type, ir_ref condition, ir_ref if_true, ir_ref if_false)
{
    if (ir_is_vector(type))
        return emit3(l, IR_BIT_SELECT, ir_integer_shape(type), condition, if_true, if_false);
    return ir_op3(l->builder, IR_SELECT, condition, if_true, if_false);
}

/* All ones where x is negative. */
static inline ir_ref emit_sign_mask(lowering *l, ir_type type, ir_ref x)
{
    if (ir_is_vector(type) && !vector_is_legal(l, IR_SAR, type))
        return emit2k(l, IR_SLT, type, x, 0);
    return emit2k(l, IR_SAR, type, x, ir_lane_bits(type) - 1);
}

/* The shuffle of a class that needs no `lanes`. */
ir_ref emit_shuffle(lowering *l, shuffle_class kind, unsigned lane_bytes, unsigned amount, ir_ref left,
                    ir_ref right);

#endif
