/* Fits constants and offsets into instruction words. */
#include "targets/aarch64/encoding.h"

enum { LOADS = 1 << 22 };

uint32_t a64_bit_field(bool is_signed, ir_type type, unsigned from, unsigned length, unsigned to)
{
    uint32_t rotation = (from - to) & (ir_lane_bits(type) - 1);
    uint32_t size = type == GRAFT_I64 ? A64_64_BITS | 1 << 22 : 0;
    return (is_signed ? A64_SBFM : A64_UBFM) | size | rotation << 16 | (from + length - 1) << 10;
}

bool a64_add_immediate(uint64_t value, uint32_t *fields)
{
    bool is_shifted = value > 0xfff;
    *fields = is_shifted ? 1 << 22 | (uint32_t)(value >> 12) << 10 : (uint32_t)value << 10;
    return !is_shifted || !(value & ~(uint64_t)0xfff000);
}

static uint64_t rotate_right(uint64_t value, unsigned count)
{
    return value >> (count & 63) | value << (-count & 63);
}

/* Such a constant repeats an element of 2 to 64 bits, which is one run of ones, rotated. */
bool a64_logical_immediate(ir_type type, uint64_t value, uint32_t *fields)
{
    if (type != GRAFT_I64)
        value = (uint32_t)value * UINT64_C(0x100000001);
    uint64_t starts = value & ~rotate_right(value, 63);
    if (!starts)
        return false;
    unsigned start = (unsigned)__builtin_ctzll(starts), size = 64 / (unsigned)__builtin_popcountll(starts);
    if (size * (unsigned)__builtin_popcountll(starts) != 64 || rotate_right(value, size) != value)
        return false;
    unsigned ones = (unsigned)__builtin_ctzll(~rotate_right(value, start));
    *fields =
        (uint32_t)(size == 64) << 22 | (-start & (size - 1)) << 16 | ((-size * 2 | (ones - 1)) & 63) << 10;
    return true;
}

/* Such a number has four bits of fraction, and an exponent from -3 to 4. */
bool a64_float_immediate(ir_type type, uint64_t bits, uint32_t *fields)
{
    unsigned width = ir_lane_bits(type), fraction = type == GRAFT_F64 ? 52 : 23;
    uint64_t magnitude = bits & ir_lane_mask(type) >> 1, bias = ir_lane_mask(type) >> (fraction + 2);
    if (magnitude & ((UINT64_C(1) << (fraction - 4)) - 1) || (magnitude >> fraction) - (bias - 3) > 7)
        return false;
    *fields = (uint32_t)((bits >> (width - 1) & 1) << 7 | (magnitude >> (fraction - 4) & 0x7f)) << 13;
    return true;
}

/* Starts from all zeros, or from all ones, and sets the quarters that differ. */
static unsigned words_by_quarters(ir_type type, uint64_t value, bool from_ones, uint32_t words[4])
{
    uint64_t different = (from_ones ? ~value : value) & ir_lane_mask(type);
    uint32_t first = (from_ones ? A64_MOVN : A64_MOVZ) | a64_width(type);
    unsigned count = 0;
    words[0] = first;
    for (unsigned quarter = 0; quarter < 4; quarter++) {
        uint32_t change = different >> quarter * 16 & 0xffff, wanted = value >> quarter * 16 & 0xffff;
        if (!change)
            continue;
        words[count] = (count ? A64_MOVK | a64_width(type) | wanted << 5 : first | change << 5) | quarter
                                                                                                      << 21;
        count++;
    }
    return count ? count : 1;
}

unsigned a64_integer_words(uint64_t value, uint32_t words[4])
{
    ir_type type = value >> 32 ? GRAFT_I64 : GRAFT_I32;
    uint32_t others[4], fields;
    unsigned count = words_by_quarters(type, value, false, words);
    if (count == 1)
        return 1;
    unsigned other_count = words_by_quarters(type, value, true, others);
    if (other_count > 1 && a64_logical_immediate(type, value, &fields)) {
        words[0] = A64_ORR_IMMEDIATE | a64_width(type) | fields | 31 << A64_RN;
        return 1;
    }
    if (other_count >= count)
        return count;
    memcpy(words, others, other_count * sizeof *words);
    return other_count;
}

a64_access a64_store(ir_type type)
{
    unsigned size = ir_types[type].size;
    uint32_t bits = size == 16 ? 1 << 23 : a64_log2(size) << 30;
    return (a64_access){bits | (ir_is_integer(type) ? 0 : A64_FLOAT_REGISTER), size};
}

a64_access a64_load(ir_type type)
{
    a64_access access = a64_store(type);
    access.bits |= LOADS;
    return access;
}

a64_access a64_load_lane(unsigned size)
{
    return (a64_access){a64_log2(size) << 30 | A64_FLOAT_REGISTER | LOADS, size};
}

a64_access a64_signed_load(ir_type from, ir_type to)
{
    a64_access access = a64_store(from);
    access.bits |= (to == GRAFT_I64 ? 2 : 3) << 22;
    return access;
}

bool a64_access_at(a64_access access, int64_t offset, uint32_t *word)
{
    int64_t scaled = offset >> a64_log2(access.size);
    if (!(offset & (access.size - 1)) && scaled >= 0 && scaled < 4096) {
        *word = A64_ACCESS_SCALED | access.bits | (uint32_t)scaled << 10;
        return true;
    }
    *word = A64_ACCESS_UNSCALED | access.bits | ((uint32_t)offset & 0x1ff) << 12;
    return offset >= -256 && offset < 256;
}

bool a64_pair_at(bool is_load, ir_type type, int64_t offset, uint32_t *word)
{
    unsigned size = ir_types[type].size;
    int64_t scaled = offset >> a64_log2(size);
    uint32_t kind = ir_is_integer(type) ? a64_width(type) : A64_FLOAT_REGISTER | (a64_log2(size) - 2) << 30;
    *word = A64_STP | kind | (is_load ? LOADS : 0) | ((uint32_t)scaled & 0x7f) << 15;
    return size >= 4 && !(offset & (size - 1)) && scaled >= -64 && scaled < 64;
}
