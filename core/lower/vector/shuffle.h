/* Shuffle masks: their canonical form, their classes, and the cheapest way to do them. */
#ifndef CORE_LOWER_VECTOR_SHUFFLE_H
#define CORE_LOWER_VECTOR_SHUFFLE_H

#include "core/lower/vector/rules.h"

/* A mask's byte picks from the first operand (0 to 15) or the second (16 to 31), or is one of these. */
enum { SHUFFLE_BYTES = 16, SHUFFLE_ZERO = 32, SHUFFLE_ANY = 255 };
/* Above any real cost, even when a few are added. */
enum { SHUFFLE_IMPOSSIBLE = 1000 };

typedef struct shuffle_mask {
    uint8_t bytes[SHUFFLE_BYTES];
} shuffle_mask;

/* In canonical form the operands differ and both are used, or the second repeats the first. A constant is the
 * second; if it is zero, the bytes that pick it say SHUFFLE_ZERO. */
typedef struct shuffle {
    ir_ref operands[2];
    shuffle_mask mask;
} shuffle;

/* What it took to make a shuffle canonical. */
enum shuffle_change { SHUFFLE_SAME_OPERAND = 1, SHUFFLE_UNUSED_OPERAND = 2, SHUFFLE_CONSTANT_MOVED = 4 };

/* masks.c */
shuffle_mask shuffle_mask_of(const ir_function *function, ir_ref constant);
/* The canonical form of a SHUFFLE instruction. */
shuffle shuffle_of(const ir_function *function, ir_instruction instruction);
unsigned shuffle_canonicalise(const ir_function *function, shuffle *s);
bool shuffle_uses(const shuffle_mask *mask, unsigned operand); /* zero is operand 2 */
/* The mask in lanes of `size` bytes, numbered on through both operands. False if it splits such a lane. */
bool shuffle_widen(const shuffle_mask *mask, unsigned size, uint8_t lanes[SHUFFLE_BYTES]);

/* classes.c */
shuffle_mask shuffle_pattern(const shuffle_step *step);
const char *shuffle_class_name(shuffle_class kind);
/* The cheapest single step for a canonical mask and its cost, or SHUFFLE_IMPOSSIBLE. The step's `left` and
 * `right` are operand numbers. */
unsigned shuffle_classify(const vector_target *target, const shuffle_mask *mask, shuffle_step *step);

/* shuffle.c */
unsigned shuffle_cost(const lowering *l, const shuffle *s);
ir_ref shuffle_emit(lowering *l, ir_type type, const shuffle *s);
/* Returns 0 if the target has no way but lane by lane. */
ir_ref shuffle_lower(lowering *l, const operation *o);

#endif
