/* What the printer and the parser must agree on. docs/ir.md describes the text form. */
#ifndef CORE_TEXT_SYNTAX_H
#define CORE_TEXT_SYNTAX_H

#include "core/ir/ir.h"

#define TEXT_FORMAT_VERSION 1

/* The words for each kind of flags, lowest bit first. */
enum { TEXT_FLAG_COUNT = 8 }; /* at most: a shorter list ends in NULL */
typedef const char *const text_flag_words[TEXT_FLAG_COUNT];
extern text_flag_words text_access_flags, text_guard_flags, text_helper_flags;

static inline bool text_is_name_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.';
}

/* The type that a bare number has as an operand of a form from UNARY to CHECKED, or GRAFT_VOID if nothing
 * implies one. `types` holds those of the operands that are known, and GRAFT_VOID for the rest. */
ir_type text_implied_type(const ir_instruction *instruction, const ir_type types[3], unsigned index);

/* The bits of a float lane's mantissa, and those of the NaN that is written without a payload. */
static inline uint64_t text_mantissa_mask(ir_type type)
{
    return ((uint64_t)1 << (ir_lane_bits(type) == 32 ? 23 : 52)) - 1;
}

static inline uint64_t text_plain_nan(ir_type type)
{
    return (uint64_t)ir_signed_max(type) & ~(text_mantissa_mask(type) >> 1);
}

#endif
