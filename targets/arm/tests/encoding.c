/* Holds every instruction word, and every kind of immediate, to Capstone's reading of it. */
#include "targets/arm/encoding.h"

#include <capstone/capstone.h>
#include <criterion/criterion.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { TEXT_SIZE = 200 };

static const struct row {
    arm_opcode opcode;
    const char *sizing, *example, *fields;
} rows[] = {
#define ARM_INSTRUCTION(name, word, sizing, example, ...) {ARM_##name, #sizing, example, #__VA_ARGS__},
#include "targets/arm/instructions.def"
#undef ARM_INSTRUCTION
};

static const char *read_word(uint32_t word)
{
    static char text[TEXT_SIZE];
    static csh capstone;
    if (!capstone) {
        cr_assert_eq(cs_open(CS_ARCH_ARM, CS_MODE_ARM, &capstone), CS_ERR_OK);
        cs_option(capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_NOREGNAME);
    }
    cs_insn *instruction;
    cr_assert_eq(cs_disasm(capstone, (const uint8_t *)&word, sizeof word, 0, 1, &instruction), 1, "%08x",
                 word);
    (void)snprintf(text, sizeof text, "%s %s", instruction->mnemonic, instruction->op_str);
    cs_free(instruction, 1);
    return text;
}

/* Operand i is in register i + 1, plus `more` float registers. */
static uint32_t word_of(const struct row *row, ir_type type, unsigned more)
{
    unsigned registers[4], count = 0;
    for (const char *field = row->fields; field; field = strchr(field, ',') ? strchr(field, ',') + 2 : NULL) {
        unsigned number = count + 1;
        if (*field == 'Q')
            number = ARM_D0 + 2 * number + more;
        else if (strchr("SDV", *field))
            number = ARM_D0 + number + (*field == 'D' || (*field == 'V' && type == GRAFT_F64) ? more : 0);
        registers[count++] = number;
    }
    return arm_word(row->opcode, type, registers, count);
}

static ir_type narrowest(const struct row *row)
{
    return strcmp(row->sizing, "PRECISION") ? GRAFT_I8X16 : GRAFT_F32;
}

Test(arm_encoding, every_word_reads_as_its_example)
{
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++)
        cr_expect_str_eq(read_word(word_of(row, narrowest(row), 0)), row->example, "%s is %s", row->example,
                         read_word(word_of(row, narrowest(row), 0)));
}

/* The text with each number after a `letter` multiplied, then added to. */
static void renumber(char *text, char letter, unsigned long factor, unsigned long addend)
{
    char changed[TEXT_SIZE], *to = changed;
    for (char *from = text; *from;) {
        *to++ = *from++;
        if (from[-1] == letter && isdigit(*from) && strchr(" {", from[-2]))
            to += snprintf(to, 8, "%lu", strtoul(from, &from, 10) * factor + addend);
    }
    *to = '\0';
    memcpy(text, changed, (size_t)(to - changed) + 1);
}

Test(arm_encoding, float_fields_reach_d16_and_up)
{
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        ir_type type = narrowest(row) == GRAFT_F32 ? GRAFT_F64 : GRAFT_I8X16;
        char wanted[TEXT_SIZE];
        (void)snprintf(wanted, sizeof wanted, "%s", read_word(word_of(row, type, 0)));
        renumber(wanted, 'd', 1, 16);
        renumber(wanted, 'q', 1, 8);
        cr_expect_str_eq(read_word(word_of(row, type, 16)), wanted);
    }
}

Test(arm_encoding, the_type_gives_the_lane_size)
{
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        if (!strcmp(row->sizing, "PLAIN") || !strchr(row->example, '.'))
            continue;
        bool is_float = narrowest(row) == GRAFT_F32;
        const char *size =
            is_float ? strstr(row->example, ".f32") + 2 : strpbrk(strchr(row->example, '.'), "18");
        size_t length = (size_t)(size - row->example);
        unsigned widest = is_float || row->opcode == ARM_VREV32 ? 1 : row->opcode == ARM_VREV16 ? 0 : 2;
        for (unsigned step = 1; step <= widest; step++) {
            const char *found = read_word(word_of(row, (ir_type)(narrowest(row) + step), 0));
            cr_expect(!strncmp(found, row->example, length) &&
                          strtoul(found + length, NULL, 10) == strtoul(size, NULL, 10) << step,
                      "%s, %u sizes up, is %s", row->example, step, found);
        }
    }
}

static const char *immediate_in(uint32_t word)
{
    return strchr(read_word(word), '#') + 1;
}

Test(arm_encoding, every_rotated_byte_is_an_immediate_and_nothing_wider_is)
{
    uint32_t move = arm_word(ARM_MOV, GRAFT_I32, NULL, 0);
    for (uint32_t byte = 1; byte < 256; byte++) {
        for (unsigned count = 0; count < 32; count += 2) {
            uint32_t value = byte << count | byte >> (-count & 31), wide = byte | 0x101;
            cr_assert_eq((uint32_t)strtoll(immediate_in(move ^ arm_immediate(value)), NULL, 0), value);
            cr_assert_eq(arm_immediate(wide << count | wide >> (-count & 31)), 0);
        }
    }
}

Test(arm_encoding, exactly_256_floats_are_immediates)
{
    for (ir_type type = GRAFT_F32; type <= GRAFT_F64; type++) {
        unsigned found = 0;
        for (uint64_t top = 0; top < 1 << 17; top++) {
            graft_bits value = {.halves = {top << (ir_lane_bits(type) - 17)}};
            uint32_t bits;
            if (!arm_float_immediate(type, value.halves[0], &bits))
                continue;
            found++;
            cr_assert(strtod(immediate_in(arm_word(ARM_FMOV_IMMEDIATE, type, NULL, 0) ^ bits), NULL) ==
                      (type == GRAFT_F32 ? value.f32 : value.f64));
        }
        cr_assert_eq(found, 256);
    }
}

Test(arm_encoding, vector_immediates)
{
    static const struct {
        uint64_t half;
        const char *text;
    } cases[] = {{0xa5a5a5a5a5a5a5a5, "vmov.i8 q0, #0xa5"},
                 {0x0000009300000093, "vmov.i32 q0, #0x93"},
                 {0x0000930000009300, "vmov.i32 q0, #0x9300"},
                 {0x0093000000930000, "vmov.i32 q0, #0x930000"},
                 {0x9300000093000000, "vmov.i32 q0, #0x93000000"},
                 {0x0093009300930093, "vmov.i16 q0, #0x93"},
                 {0x9300930093009300, "vmov.i16 q0, #0x9300"},
                 {0x7fffffff7fffffff, "vmvn.i32 q0, #0x80000000"},
                 {0xfff0fff0fff0fff0, "vmvn.i16 q0, #0xf"},
                 {0xff0000000000ffff, "vmov.i64 q0, #0xff0000000000ffff"}};
    uint32_t bits;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert(arm_vector_immediate(cases[i].half, &bits));
        cr_expect_str_eq(read_word(arm_word(ARM_VMOV_IMMEDIATE, GRAFT_I8X16, NULL, 0) ^ bits), cases[i].text);
    }
    cr_expect(!arm_vector_immediate(0x0000010200000102, &bits));
}
