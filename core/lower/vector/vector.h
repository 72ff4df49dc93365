/* Vector and saturation lowering: what a target tells it, and what a selector may ask of it.
 * Needs: verified SSA, analysed.  Leaves: only vector and saturating operations that the target calls legal.
 * Runs before splitting and scalar legalisation, because it may make any scalar operation on any type. */
#ifndef CORE_LOWER_VECTOR_VECTOR_H
#define CORE_LOWER_VECTOR_VECTOR_H

#include "core/ir/ir.h"

/* What a shuffle does to its operands `left` and `right`, in lanes of `lane_bytes`; n is their number.
 * Each class is offered at every lane size that fits, and those of two operands also with the operands
 * exchanged, with one operand as both, and with the zero vector as either. */
typedef enum shuffle_class {
    /* One operand. */
    SHUFFLE_BROADCAST, /* lane `amount` in every lane */
    SHUFFLE_REVERSE,   /* the lanes reversed within each group of `amount` bytes: 2, 4 or 8 */
    SHUFFLE_ROTATE,    /* bytes: byte i is byte (i + amount) % 16 */
    SHUFFLE_PERMUTE,   /* lane i is lane lanes[i]; lanes of 2, 4 or 8 bytes */
    /* One operand and zero. */
    SHUFFLE_SHIFT_LEFT,  /* bytes move `amount` places up */
    SHUFFLE_SHIFT_RIGHT, /* bytes move `amount` places down */
    SHUFFLE_ZERO_EXTEND, /* the low lanes, widened to `amount` bytes */
    /* Two operands. */
    SHUFFLE_CONCATENATE,     /* bytes: those of left from `amount` up, then the first of right */
    SHUFFLE_INTERLEAVE_LOW,  /* left[0], right[0], left[1], right[1]... */
    SHUFFLE_INTERLEAVE_HIGH, /* left[n/2], right[n/2]... */
    SHUFFLE_UNZIP,           /* the even (amount 0) or odd (1) lanes of left, then those of right */
    SHUFFLE_TRANSPOSE,       /* left[amount], right[amount], left[amount + 2]...; amount is 0 or 1 */
    SHUFFLE_BLEND,           /* lane i of right if bit i of `amount` is set, else lane i of left */
    SHUFFLE_INSERT,          /* left, with lane lanes[amount] of right in lane `amount` */
    SHUFFLE_HALVES,          /* lane i is lane lanes[i] of left in the low half, and of right in the high */
    SHUFFLE_TABLE,           /* bytes: lanes[i] picks from left (0 to 15) and right (16 to 31) */
    /* A target prices these, but never selects them: they reach it as other opcodes. */
    SHUFFLE_SWIZZLE, /* any bytes of one operand, or zeros: SWIZZLE or LOOKUP by a constant */
    SHUFFLE_MASK,    /* a blend with zero: AND with a constant */
    SHUFFLE_MOVE     /* the operand itself; free */
} shuffle_class;

typedef struct shuffle_step {
    shuffle_class kind;
    unsigned lane_bytes, amount;
    uint8_t lanes[16];
    ir_ref left, right; /* only in what shuffle_select returns; equal for the classes of one operand */
} shuffle_step;

/* The prices that a shuffle's cost adds up. */
enum shuffle_price { SHUFFLE_UNSUPPORTED = 0, SHUFFLE_CONSTANT = 1, SHUFFLE_INSTRUCTION = 2 };

typedef struct vector_target {
    const char *name;
    uint32_t features; /* the target's own bits, for its two callbacks */
    /* Without one, every vector becomes four i32, lowest first, also as a parameter or a result. */
    bool has_vector_unit;
    /* Whether the selector, or a later pass, takes this operation; whatever it refuses is expanded.
     * `operand` is the first operand's type (for SELECT, the result's).
     *
     * Asked of scalars: the saturating operations, UAVERAGE, and whether SMIN, SMAX, UMIN and UMAX are cheap.
     * Asked of vectors: every pure operation, those of core/ir/ops.def included, except these, which a vector
     * unit must have for every type: constants, LOAD, STORE, BITCAST, AND, OR and XOR. EXTRACT_LANE and
     * INSERT_LANE arrive with a constant index that is in bounds. Those two and SPLAT may be refused for
     * 64-bit lanes, which then go in 32-bit halves. A constant shift count is in 1 to width - 1; any other is
     * the target's to mask. */
    bool (*is_legal)(uint32_t features, ir_op op, ir_type result, ir_type operand);
    /* The sum of a step's shuffle_prices, or SHUFFLE_UNSUPPORTED. */
    unsigned (*shuffle_cost)(uint32_t features, const shuffle_step *step);
    /* Only with registers that hold two vectors: how many instructions do a legal operation on both at once,
     * or 0 if it is better done on each. */
    unsigned (*double_cost)(const struct vector_target *target, const ir_function *function, ir_ref ref);
} vector_target;

typedef void vector_note(void *user, const char *rule);

/* Returns `function` itself if there is nothing to do. Tells `note`, unless that is NULL, of each rule that
 * it applies. Fails the arena with GRAFT_ERROR_UNSUPPORTED for an operation that cannot be made legal. */
ir_function *vector_lower(ir_function *function, const vector_target *target, vector_note *note, void *user);

/* For selectors. Every SHUFFLE that lowering leaves is one step that the target has priced: this is it. */
shuffle_step shuffle_select(const vector_target *target, const ir_function *function, ir_ref ref);
/* The value under any bitcasts between vector types. */
ir_ref vector_uncast(const ir_function *function, ir_ref value);
/* Whether a vector is a constant whose lanes, seen as those of `type`, are equal; if so, gives the bits. */
bool vector_is_splat(const ir_function *function, ir_ref value, ir_type type, uint64_t *lane);
bool vector_is_zero(const ir_function *function, ir_ref value);

#endif
