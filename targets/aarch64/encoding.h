/* AArch64 instruction words: their names, their fields, and which constants fit in them. */
#ifndef TARGETS_AARCH64_ENCODING_H
#define TARGETS_AARCH64_ENCODING_H

#include "core/ir/ir.h"

/* An enumerator must fit an int, which the top bit does not; converting back to uint32_t restores it. */
enum a64_instruction {
#define INSTRUCTION(name, bits, ...) A64_##name = (int32_t)(bits),
#include "targets/aarch64/instructions.def"
#undef INSTRUCTION
};

/* Bits that turn one instruction into a relative. */
#define A64_64_BITS 0x80000000u
enum a64_modifier {
    A64_SUBTRACT = 1 << 30,         /* ADD in its three forms; clearing it makes CCMP a CCMN */
    A64_SET_FLAGS = 1 << 29,        /* ADD in its three forms */
    A64_INVERT = 1 << 21,           /* the last operand of AND, ORR, EOR and ANDS */
    A64_PRODUCT_SUBTRACT = 1 << 15, /* MADD, SMADDL and UMADDL */
    A64_INDEX_SCALED = 1 << 12,     /* ACCESS_INDEXED */
    A64_INDEX_64_BITS = 1 << 13,    /* ACCESS_INDEXED */
    A64_INDEX_SIGNED = 1 << 15,     /* ACCESS_INDEXED */
    A64_FLOAT_REGISTER = 1 << 26,   /* loads and stores */
    A64_FULL = 1 << 30,             /* all 128 bits, or the high half of a narrower operand or result */
    A64_UNSIGNED = 1 << 29,         /* the V_S instructions; V_MLA becomes MLS */
    A64_WIDENED_SUBTRACT = 1 << 13, /* V_SADDL, V_SADDW and V_SMLAL */
    A64_PAIR_BEFORE = 1 << 23,      /* STP first moves its base */
    A64_PAIR_AFTER = 3 << 23,       /* by exclusive or: STP moves its base afterwards */
    A64_SINGLE_BEFORE = 3 << 10,    /* ACCESS_UNSCALED, likewise */
    A64_SINGLE_AFTER = 1 << 10
};

enum a64_field { A64_RD = 0, A64_RN = 5, A64_RM = 16, A64_RA = 10 };
enum a64_shift { A64_LSL, A64_LSR, A64_ASR, A64_ROR };

/* Flipping the lowest bit negates one. */
enum a64_condition {
    A64_EQ,
    A64_NE,
    A64_HS,
    A64_LO,
    A64_MI,
    A64_PL,
    A64_VS,
    A64_VC,
    A64_HI,
    A64_LS,
    A64_GE,
    A64_LT,
    A64_GT,
    A64_LE
};

static inline unsigned a64_log2(unsigned power)
{
    return (unsigned)__builtin_ctz(power);
}

/* The size field of an integer instruction, of a float or float vector one, and of an integer vector one. */
static inline uint32_t a64_width(ir_type type)
{
    return type == GRAFT_I64 ? A64_64_BITS : 0;
}

static inline uint32_t a64_precision(ir_type type)
{
    return (uint32_t)(ir_lane_bits(type) == 64) << 22;
}

static inline uint32_t a64_lanes(ir_type type)
{
    return a64_log2(ir_lane_bits(type) / 8) << 22;
}

/* The field that names one lane, in V_DUP, V_INS, V_UMOV and the like. */
static inline uint32_t a64_lane(unsigned lane_bytes, unsigned index)
{
    return (index * 2 + 1) * lane_bytes << 16;
}

static inline uint32_t a64_shifted(enum a64_shift shift, unsigned count)
{
    return (uint32_t)shift << 22 | count << 10;
}

/* For ADD_EXTENDED: the operand is of type `from`, and is then shifted left by up to 4. */
static inline uint32_t a64_extended(ir_type from, bool is_signed, unsigned count)
{
    return (uint32_t)(is_signed * 4 + (from - GRAFT_I8)) << 13 | count << 10;
}

/* SBFM or UBFM: takes `length` bits that start at bit `from`, and puts them at bit `to`. One of those
 * is 0. */
uint32_t a64_bit_field(bool is_signed, ir_type type, unsigned from, unsigned length, unsigned to);

/* Each gives an immediate's fields, if it has any. */
bool a64_add_immediate(uint64_t value, uint32_t *fields);
bool a64_logical_immediate(ir_type type, uint64_t value, uint32_t *fields);
bool a64_float_immediate(ir_type type, uint64_t bits, uint32_t *fields);

/* The fewest instructions that make an integer, without their Rd. Returns their number. */
unsigned a64_integer_words(uint64_t value, uint32_t words[4]);

/* What a load or store moves. */
typedef struct a64_access {
    uint32_t bits;
    unsigned size;
} a64_access;

a64_access a64_load(ir_type type);
a64_access a64_signed_load(ir_type from, ir_type to);
a64_access a64_load_lane(unsigned size); /* into a vector register, whose other bits it clears */
a64_access a64_store(ir_type type);
/* The instruction for base + offset, without its registers, if there is one. */
bool a64_access_at(a64_access access, int64_t offset, uint32_t *word);
/* The same for two neighbours of one type; the second register goes in Ra. */
bool a64_pair_at(bool is_load, ir_type type, int64_t offset, uint32_t *word);

#endif
