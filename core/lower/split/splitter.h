/* What the files of the splitting pass share. Values are those of the new function unless called old. */
#ifndef CORE_LOWER_SPLIT_SPLITTER_H
#define CORE_LOWER_SPLIT_SPLITTER_H

#include "core/builder/rewrite.h"
#include "core/lower/split/split.h"

typedef struct splitter {
    split_options options;
    const bool *needs_high; /* by old value: whether anything depends on its high word */
    ir_rewriter *rewriter;
    ir_builder *b;
    ir_ref old; /* the instruction in hand */
} splitter;

typedef struct words {
    ir_ref low, high;
} words;

static inline bool split_has(const splitter *s, enum split_flags flag)
{
    return s->options.flags & flag;
}

/* words.c */

void split_note(const splitter *s, const char *rule);
ir_ref split_word(splitter *s, int32_t value);
bool split_is_word(const splitter *s, ir_ref word, int32_t value);
/* Between a 64-bit value as the rewriter represents it, and its words. */
words split_open(const splitter *s, ir_ref value);
ir_ref split_close(splitter *s, ir_type type, words x);
/* Between words and the operand or result of an i64 instruction that remains. */
ir_ref split_pair(splitter *s, words x);
words split_unpair(splitter *s, ir_ref wide);
words split_extend(splitter *s, ir_op op, ir_ref word);
bool split_is_extended(const splitter *s, ir_op op, words x);
/* The f64 in a float register whose bits these are, or 0. */
ir_ref split_float_source(const splitter *s, words x);
/* Between a float in a float register and its words, where floats are held as words although there is a unit.
 * Any other value is given back. */
ir_ref split_to_unit(splitter *s, ir_ref value);
ir_ref split_from_unit(splitter *s, ir_ref value);
/* The f64 with these bits, in a float register. */
ir_ref split_join_float(splitter *s, words x);
words split_select(splitter *s, ir_ref condition, words x, words y);
/* `y` is 0 for a helper of one parameter. */
ir_ref split_call(splitter *s, const graft_helper_info *helper, ir_ref x, ir_ref y);
/* Ends the open block, where `quick` is the answer, and joins it with the empty block `slow`, where a helper
 * gives the answer. */
words split_or_call(splitter *s, words quick, ir_block_id slow, const graft_helper_info *helper, ir_ref x,
                    ir_ref y);

/* Each takes an instruction with mapped operands, and returns its value. */

/* integer.c: the first operand is an i64. */
ir_ref split_integer(splitter *s, ir_instruction instruction);
/* divide.c: an i64 or i32 quotient or remainder. */
ir_ref split_divide(splitter *s, ir_instruction instruction);
/* float.c: conversions between floats and integers, rounding, and with soft-float any float operation. */
ir_ref split_float(splitter *s, ir_instruction instruction);

/* helpers.c */

/* The bits that the helper for IR_FEQ answers with, for any comparison. */
enum split_order { SPLIT_LESS = 1, SPLIT_EQUAL = 2, SPLIT_GREATER = 4, SPLIT_UNORDERED = 8 };

/* The helper that computes an operation, or NULL. */
const graft_helper_info *split_helper(unsigned op, ir_type result, ir_type operand);
/* Answers whether an f64 is equal to some i64. */
extern const graft_helper_info split_is_whole_helper;

#endif
