/* Puts registers, sizes and immediates into instruction words. */
#include "targets/arm/encoding.h"

/* Where an operand goes. V is S or D, by the precision. */
enum field {
    UNUSED,
    R0,
    R8,
    R12,
    R16,
    COUNT,
    INDEX,
    PLAIN_INDEX,
    PAIR,
    LISTED,
    SD,
    SN,
    SM,
    DD,
    DN,
    DM,
    QD,
    QN,
    QM,
    VD,
    VN,
    VM
};
/* How the type enters a word. */
enum sizing { PLAIN, PRECISION, SIZE, LOW_SIZE, WIDTH, LANE };

static const struct {
    uint32_t word;
    uint8_t sizing, fields[4];
} table[] = {
#define ARM_INSTRUCTION(name, word, sizing, example, ...) {word, sizing, {__VA_ARGS__}},
#include "targets/arm/instructions.def"
#undef ARM_INSTRUCTION
};

/* A float register's number has four bits in one place, and the fifth, its highest or lowest, in another. */
static uint32_t float_field(enum field field, bool is_single, unsigned reg)
{
    static const uint8_t four_at[] = {12, 16, 0}, fifth_at[] = {22, 7, 5};
    unsigned which = (field - SD) % 3, part = reg >> 8, number = (reg & 31) * (is_single ? 2 : 1) + part;
    unsigned four = is_single ? number >> 1 : number & 15, fifth = is_single ? number & 1 : number >> 4;
    return four << four_at[which] | fifth << fifth_at[which];
}

static uint32_t field_bits(enum field field, ir_type type, unsigned reg)
{
    switch (field) {
    case UNUSED: return 0;
    case R0: return reg;
    case R8: return reg << 8;
    case R12: return reg << 12;
    case R16: return reg << 16;
    case COUNT: return reg << 8 | 1 << 4;
    case INDEX: return reg | 1 << 25;
    case PLAIN_INDEX: return reg | 1 << 22;
    case PAIR: return (reg & ~1u) << 12;
    case LISTED: return 1u << reg;
    default: return float_field(field, field <= SM || (field >= VD && type == GRAFT_F32), reg);
    }
}

static uint32_t size_bits(enum sizing sizing, ir_type type)
{
    if (sizing == PLAIN)
        return 0;
    uint32_t bytes = ir_lane_bits(type) / 8, size = (uint32_t)__builtin_ctz(bytes);
    switch (sizing) {
    case PRECISION: return (bytes == 8) << 8;
    case SIZE: return size << 20;
    case LOW_SIZE: return size << 18;
    case WIDTH: return bytes == 8 ? 1 << 7 : bytes << 19;
    default: return bytes << 16;
    }
}

uint32_t arm_word(arm_opcode opcode, ir_type type, const unsigned *registers, unsigned count)
{
    unsigned row = opcode - ARM_NOTHING - 1;
    uint32_t word = table[row].word ^ size_bits((enum sizing)table[row].sizing, type);
    for (unsigned i = 0; i < count; i++)
        if (registers[i] != NO_REGISTER)
            word ^= field_bits((enum field)table[row].fields[i], type, registers[i]);
    return word;
}

/* Eight bits, rotated right by an even count. */
uint32_t arm_immediate(uint32_t value)
{
    for (uint32_t rotation = 0; rotation < 16; rotation++, value = value << 2 | value >> 30)
        if (value < 256)
            return 1 << 25 | rotation << 8 | value;
    return 0;
}

/* Twins set the same flags too, since 0 and the minimum, for which negation would differ, fit as they are. */
uint32_t arm_immediate_for(arm_opcode *opcode, uint32_t value)
{
    static const struct {
        arm_opcode one, other;
        bool is_negated;
    } twins[] = {{ARM_ADD, ARM_SUB, true},
                 {ARM_CMP, ARM_CMN, true},
                 {ARM_ADC, ARM_SBC, false},
                 {ARM_AND, ARM_BIC, false},
                 {ARM_MOV, ARM_MVN, false}};
    uint32_t bits = arm_immediate(value);
    for (size_t i = 0; !bits && i < sizeof twins / sizeof *twins; i++) {
        if (twins[i].one != *opcode && twins[i].other != *opcode)
            continue;
        bits = arm_immediate(~value + twins[i].is_negated);
        if (bits)
            *opcode = twins[i].one == *opcode ? twins[i].other : twins[i].one;
    }
    return bits;
}

/* A sign, an exponent from -3 to 4 and four bits of fraction. */
bool arm_float_immediate(ir_type type, uint64_t value, uint32_t *bits)
{
    unsigned dropped = type == GRAFT_F64 ? 48 : 19, repeats = type == GRAFT_F64 ? 8 : 5;
    uint32_t kept = (uint32_t)(value >> dropped), upper = kept >> 6 & ((2u << repeats) - 1);
    uint32_t byte = (kept & 0x7f) | (kept >> (repeats + 7) & 1) << 7;
    *bits = (byte >> 4) << 16 | (byte & 15);
    return (uint64_t)kept << dropped == value && (upper == 1u << repeats || upper == (1u << repeats) - 1);
}

static uint32_t vector_immediate_bits(unsigned mode, bool is_inverted, uint32_t byte)
{
    return (byte >> 7) << 24 | (byte >> 4 & 7) << 16 | mode << 8 | is_inverted << 5 | (byte & 15);
}

bool arm_vector_immediate(uint64_t half, uint32_t *bits)
{
    /* The byte is multiplied by `spread`. */
    static const struct {
        uint64_t spread;
        uint8_t mode;
    } forms[] = {{0x0101010101010101, 14}, {0x0000000100000001, 0}, {0x0000010000000100, 2},
                 {0x0001000000010000, 4},  {0x0100000001000000, 6}, {0x0001000100010001, 8},
                 {0x0100010001000100, 10}};
    for (size_t i = 0; i < 2 * sizeof forms / sizeof *forms; i++) {
        uint64_t wanted = i & 1 ? ~half : half, spread = forms[i / 2].spread;
        uint32_t byte = wanted >> __builtin_ctzll(spread) & 0xff;
        *bits = vector_immediate_bits(forms[i / 2].mode, i & 1, byte);
        if (byte * spread == wanted)
            return true;
    }
    /* Or each of its bits fills one byte. */
    uint32_t mask = 0;
    for (unsigned i = 0; i < 8; i++)
        mask |= (uint32_t)(half >> 8 * i & 1) << i;
    *bits = vector_immediate_bits(14, true, mask);
    return (half & 0x0101010101010101) * 0xff == half;
}
