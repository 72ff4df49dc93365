/* Holds every instruction, immediate, addressing mode and reference to what Capstone makes of it. */
#include "targets/aarch64/aarch64.h"

#include <capstone.h>
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

static csh capstone;

static void open_capstone(void)
{
    cr_assert_eq(cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &capstone), CS_ERR_OK);
}

static void close_capstone(void)
{
    cs_close(&capstone);
}

TestSuite(aarch64, .init = open_capstone, .fini = close_capstone);

/* Lasts until the next call. */
static const char *text_of(uint32_t word)
{
    static char text[200];
    cs_insn *instruction;
    if (!cs_disasm(capstone, (const uint8_t *)&word, sizeof word, 0, 1, &instruction))
        return "undefined";
    (void)snprintf(text, sizeof text, "%s%s%s", instruction->mnemonic, *instruction->op_str ? " " : "",
                   instruction->op_str);
    cs_free(instruction, 1);
    return text;
}

__attribute__((format(printf, 2, 3))) static void expect_text(uint32_t word, const char *format, ...)
{
    char wanted[100];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(wanted, sizeof wanted, format, arguments);
    va_end(arguments);
    if (strcmp(text_of(word), wanted) != 0)
        cr_expect_fail("%08x is '%s', not '%s'", word, text_of(word), wanted);
}

/* The number after the text's first '#', or 0. */
static uint64_t number_in(uint32_t word)
{
    const char *mark = strchr(text_of(word), '#');
    return mark ? strtoull(mark + 1, NULL, 0) : 0;
}

static uint64_t random_bits(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return state ^ state >> 29;
}

Test(aarch64, every_instruction_is_the_one_that_it_is_named_for)
{
    static const struct {
        uint32_t bits;
        unsigned registers;
        const char *text;
    } instructions[] = {
#define INSTRUCTION(name, ...) {__VA_ARGS__},
#include "targets/aarch64/instructions.def"
#undef INSTRUCTION
    };
    static const uint32_t fields[] = {1 << A64_RD, 2 << A64_RN, 3 << A64_RM, 4 << A64_RA};
    for (size_t i = 0; i < sizeof instructions / sizeof *instructions; i++) {
        uint32_t word = instructions[i].bits;
        for (unsigned field = 0; field < instructions[i].registers; field++)
            word |= fields[field];
        bool lacks_lane = (word & 0x8e3f0400) == 0x0e000400 && word != (A64_V_MOVI_BYTES | fields[0]);
        expect_text(word | (lacks_lane ? 8 << 16 : 0), "%s", instructions[i].text);
    }
}

Test(aarch64, logical_immediates_are_exactly_those_that_decode)
{
    for (ir_type type = GRAFT_I32; type <= GRAFT_I64; type++) {
        const uint32_t and = A64_AND_IMMEDIATE | a64_width(type);
        unsigned found = 0;
        for (uint32_t fields = 0, ours; fields < 1 << 23; fields += 1 << 10) {
            uint64_t value = number_in(and | fields) & ir_lane_mask(type);
            if (!value)
                continue;
            cr_assert(a64_logical_immediate(type, value, &ours), "%" PRIx64 " is refused", value);
            found += ours == fields;
            uint64_t nearby = value ^ (UINT64_C(1) << random_bits() % ir_lane_bits(type));
            if (a64_logical_immediate(type, nearby, &ours) &&
                (number_in(and | ours) & ir_lane_mask(type)) != nearby)
                cr_expect_fail("%" PRIx64 " became '%s'", nearby, text_of(and | ours));
        }
        cr_expect_eq(found, type == GRAFT_I64 ? 5334 : 1302);
    }
}

Test(aarch64, float_immediates_are_exactly_those_that_decode)
{
    for (ir_type type = GRAFT_F32; type <= GRAFT_F64; type++) {
        unsigned found = 0, width = ir_lane_bits(type);
        for (uint64_t top = 0; top <= UINT16_MAX; top++) {
            graft_bits bits = {.halves = {top << (width - 16)}};
            uint32_t fields;
            if (!a64_float_immediate(type, bits.halves[0], &fields))
                continue;
            found++;
            expect_text(A64_FMOV_IMMEDIATE | a64_precision(type) | fields, "fmov %c0, #%.8f",
                        type == GRAFT_F32 ? 's' : 'd', type == GRAFT_F32 ? bits.f32 : bits.f64);
            cr_expect_not(a64_float_immediate(type, bits.halves[0] | 1, &fields));
        }
        cr_expect_eq(found, 256);
    }
}

/* What the register holds after the instruction, going by its text. */
static uint64_t after(uint64_t held, uint32_t word)
{
    uint64_t number = number_in(word);
    const char *text = text_of(word), *shift = strstr(text, "lsl #");
    unsigned count = shift ? (unsigned)strtoul(shift + 5, NULL, 0) : 0;
    number <<= count;
    if (text[3] == 'k')
        number |= held & ~((uint64_t)UINT16_MAX << count);
    else if (text[3] == 'n')
        number = ~number;
    return strstr(text, " w0") ? (uint32_t)number : number;
}

Test(aarch64, integers_are_made_right)
{
    for (unsigned pattern = 0; pattern < 20 * 256; pattern++) {
        uint64_t value = 0, held = random_bits();
        for (unsigned quarter = 0; quarter < 4; quarter++) {
            const uint64_t choices[] = {0, UINT16_MAX, 0xff0, random_bits() & UINT16_MAX};
            value |= choices[pattern >> 2 * quarter & 3] << 16 * quarter;
        }
        uint32_t words[4];
        unsigned count = a64_integer_words(value, words);
        for (unsigned i = 0; i < count; i++)
            held = after(held, words[i]);
        if (held != value)
            cr_expect_fail("%" PRIx64 " became %" PRIx64, value, held);
    }
}

Test(aarch64, offsets_are_encoded_or_refused)
{
    static const char *const names[] = {NULL, "b w", "h w", " w", " x", " s", " d", " q"};
    for (ir_type type = GRAFT_I8; type <= GRAFT_I8X16; type++) {
        int size = ir_types[type].size;
        for (int offset = -1100; offset < 66000; offset += offset < 1100 ? 1 : 61) {
            uint32_t word;
            bool is_scaled = offset >= 0 && offset % size == 0 && offset / size < 4096;
            bool fits = a64_access_at(offset & 4 ? a64_load(type) : a64_store(type), offset, &word);
            char start[16];
            (void)snprintf(start, sizeof start, "%s%s%s0, ", offset & 4 ? "ld" : "st", is_scaled ? "r" : "ur",
                           names[type]);
            if (fits != (is_scaled || (offset >= -256 && offset < 256)) ||
                (fits && (strstr(text_of(word), start) == NULL || (int)number_in(word) != offset)))
                cr_expect_fail("%s at %d: '%s'", ir_types[type].name, offset, text_of(word));
            fits = a64_pair_at(false, type, offset, &word);
            if (fits != (size >= 4 && offset % size == 0 && offset >= -64 * size && offset < 64 * size) ||
                (fits &&
                 (strstr(text_of(word), names[type]) != text_of(word) + 3 || (int)number_in(word) != offset)))
                cr_expect_fail("a pair of %s at %d: '%s'", ir_types[type].name, offset, text_of(word));
        }
    }
}

Test(aarch64, modifiers_make_the_relatives)
{
    const uint32_t registers = 1 << A64_RD | 2 << A64_RN, three = registers | 3 << A64_RM;
    expect_text(A64_ADD | A64_64_BITS | A64_SUBTRACT | A64_SET_FLAGS | a64_shifted(A64_ASR, 7) | three,
                "subs x1, x2, x3, asr #7");
    expect_text(A64_ADD_EXTENDED | A64_64_BITS | a64_extended(GRAFT_I16, true, 3) | three,
                "add x1, x2, w3, sxth #3");
    expect_text(A64_EOR | A64_INVERT | a64_shifted(A64_ROR, 9) | three, "eon w1, w2, w3, ror #9");
    expect_text(A64_UMADDL | A64_PRODUCT_SUBTRACT | three, "umsubl x1, w2, w3, x0");
    expect_text(a64_bit_field(true, GRAFT_I64, 0, 32, 3) | registers, "sbfiz x1, x2, #3, #0x20");
    expect_text(a64_bit_field(false, GRAFT_I32, 4, 5, 0) | registers, "ubfx w1, w2, #4, #5");
    expect_text(A64_ACCESS_INDEXED | a64_signed_load(GRAFT_I16, GRAFT_I64).bits | A64_INDEX_SIGNED |
                    A64_INDEX_SCALED | three,
                "ldrsh x1, [x2, w3, sxtw #1]");
    expect_text(A64_ACCESS_INDEXED | a64_load_lane(2).bits | A64_INDEX_64_BITS | three, "ldr h1, [x2, x3]");
    expect_text(A64_V_SMLAL | A64_UNSIGNED | A64_FULL | A64_WIDENED_SUBTRACT | a64_lanes(GRAFT_I16X8) | three,
                "umlsl2 v1.4s, v2.8h, v3.8h");
    expect_text(A64_V_DUP_LANE | a64_lane(2, 5) | registers, "dup v1.8h, v2.h[5]");
    expect_text(A64_V_FDIV | a64_precision(GRAFT_F64X2) | three, "fdiv v1.2d, v2.2d, v3.2d");
}
