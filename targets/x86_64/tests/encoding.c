/* The byte formats of x86-64 against Capstone, over all registers and addressing modes.
 * The .gir files beside this one check each opcode. */
#include "core/encode/assembler.h"
#include "targets/x86_64/scalar.h"

#include <capstone/capstone.h>
#include <criterion/criterion.h>
#include <stdarg.h>

static const char *const names64[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                      "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
static const char *const names32[] = {"eax", "ecx", "edx",  "ebx",  "esp",  "ebp",  "esi",  "edi",
                                      "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"};
static const char *const names8[] = {"al",  "cl",  "dl",   "bl",   "spl",  "bpl",  "sil",  "dil",
                                     "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"};

static csh capstone;
static arena memory;
static target x86_64;
static ir_function no_blocks;
static machine_function function = {.arena = &memory, .ir = &no_blocks, .target = &x86_64};
static assembler as;
static emitter *const e = &as.e;

static void start(void)
{
    cr_assert_eq(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone), CS_ERR_OK);
    cr_assert_null(target_init(&x86_64, "x86_64", NULL));
    x86_64.features |= X86_AVX | X86_PAD_JUMPS;
    assembler_init(&as, &function);
}

static void stop(void)
{
    arena_free(&memory);
    cs_close(&capstone);
}

TestSuite(encoding, .init = start, .fini = stop);

/* Decodes all that was emitted, and starts afresh. The caller frees the instructions. */
static size_t decode(cs_insn **decoded)
{
    code_info info;
    const uint8_t *bytes = assembler_finish(&as, &info);
    size_t count = cs_disasm(capstone, bytes, info.instruction_size, 0, 0, decoded);
    if (!count || (*decoded)[count - 1].address + (*decoded)[count - 1].size != info.instruction_size)
        cr_assert_fail("the bytes do not decode");
    arena_reset(&memory);
    assembler_init(&as, &function);
    return count;
}

/* The instructions, joined by "; ". */
__attribute__((format(printf, 1, 2))) static void expect(const char *format, ...)
{
    char wanted[200], found[1000] = "";
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(wanted, sizeof wanted, format, arguments);
    va_end(arguments);
    cs_insn *decoded;
    size_t count = decode(&decoded), length = 0;
    for (size_t i = 0; i < count && i < 4; i++)
        length += (size_t)snprintf(found + length, sizeof found - length, "%s%s%s%s", i ? "; " : "",
                                   decoded[i].mnemonic, *decoded[i].op_str ? " " : "", decoded[i].op_str);
    cs_free(decoded, count);
    if (strcmp(found, wanted) != 0)
        cr_assert_fail("\"%s\" should be \"%s\"", found, wanted);
}

Test(encoding, names_every_register)
{
    for (unsigned a = 0; a < 16; a++) {
        x86_write_short(e, X86_0F | 0xc8 | X86_W, a);
        expect("bswap %s", names64[a]);
        x86_write_short(e, 0x50, a);
        expect("push %s", names64[a]);
        x86_write(e, X86_0F | 0x94 | X86_BYTE_RM, 0, 0, x86_in(a), 0);
        expect("sete %s", names8[a]);
        x86_write(e, x86_store_bits(&x86_64, GRAFT_I8), a, 0, x86_at(RAX, 0), 0);
        expect("mov byte ptr [rax], %s", names8[a]);
        for (unsigned b = 0; b < 16; b++) {
            x86_write(e, 0x03 | X86_W, a, 0, x86_in(b), 0);
            expect("add %s, %s", names64[a], names64[b]);
            x86_write(e, X86_F3 | X86_0F | 0xb8, a, 0, x86_in(b), 0);
            expect("popcnt %s, %s", names32[a], names32[b]);
            x86_write(e, X86_0F | 0xb6 | X86_BYTE_RM, a, 0, x86_in(b), 0);
            expect("movzx %s, %s", names32[a], names8[b]);
            x86_write(e, X86_66 | X86_0F3A | 0x16 | X86_W | X86_IMM8, XMM0 + a, 0, x86_in(b), 1);
            expect("pextrq %s, xmm%u, 1", names64[b], a);
            for (unsigned c = 0; c < 16; c++) {
                x86_write(e, X86_VEX | X86_F2 | X86_0F | 0x58, XMM0 + a, XMM0 + b, x86_in(XMM0 + c), 0);
                expect("vaddsd xmm%u, xmm%u, xmm%u", a, b, c);
                x86_write(e, X86_VEX | X86_66 | X86_0F38 | 0xf7 | X86_W, a, b, x86_in(c), 0);
                expect("shlx %s, %s, %s", names64[a], names64[c], names64[b]);
            }
        }
    }
}

static void try_address(x86_place place, const char *offset)
{
    static const char *const scales[] = {"", "*2", "*4", "*8"};
    char address[64];
    unsigned base = place.base, index = place.index;
    if (index != NO_REGISTER && !place.shift && (base == RBP || base == R13)) {
        base = place.index;
        index = place.base;
    }
    (void)snprintf(address, sizeof address, "[%s%s%s%s%s]", names64[base], index == NO_REGISTER ? "" : " + ",
                   index == NO_REGISTER ? "" : names64[index], scales[place.shift], offset);
    x86_write(e, x86_immediate_bits(X86_CMP_OP, GRAFT_I64, 1000), 0, 0, place, 1000);
    expect("cmp qword ptr %s, 0x3e8", address);
    x86_write(e, x86_load_bits(&x86_64, GRAFT_F64), XMM0 + 9, 0, place, 0);
    expect("vmovsd xmm9, qword ptr %s", address);
}

Test(encoding, reaches_every_address)
{
    static const struct {
        int32_t value;
        const char *text;
    } offsets[] = {{0, ""},           {127, " + 0x7f"},  {128, " + 0x80"},
                   {-128, " - 0x80"}, {-129, " - 0x81"}, {INT32_MAX, " + 0x7fffffff"}};
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        for (uint8_t base = 0; base < 16; base++) {
            try_address(x86_at(base, offsets[i].value), offsets[i].text);
            for (uint8_t index = 0; index < 16; index++)
                for (uint8_t shift = 0; index != RSP && shift < 4; shift++)
                    try_address((x86_place){X86_MEMORY, base, index, shift, offsets[i].value},
                                offsets[i].text);
        }
    }
}

Test(encoding, counts_a_literal_from_after_the_immediate)
{
    graft_bits bits = {0};
    x86_write(e, X86_66 | X86_0F | 0x70 | X86_IMM8, XMM0, 0, x86_labelled(emit_literal(e, &bits, 16, 0)), 3);
    expect("pshufd xmm0, xmmword ptr [rip + 7], 3");
}

Test(encoding, pads_with_nothing_but_nops)
{
    for (uint32_t size = 1; size < CODE_ALIGNMENT; size++) {
        x86_pad(e->next, size);
        e->next += size;
        cs_insn *decoded;
        size_t count = decode(&decoded);
        for (size_t i = 0; i < count; i++)
            cr_assert_str_eq(decoded[i].mnemonic, "nop");
        cs_free(decoded, count);
    }
}

/* Each jump goes to a `ret`, over `filler` bytes of `cld`. */
static void try_jumps(uint32_t filler, unsigned condition, const char *mnemonic)
{
    machine_label before = assembler_mark(&as), after = emit_new_label(e);
    e->is_hot = true;
    emit_8(e, 0xc3);
    x86_jump(e, after);
    x86_jump_if(e, condition, after);
    memset(e->next, 0xfc, filler);
    e->next += filler;
    x86_jump_if(e, condition, before);
    emit_bind(e, after);
    emit_8(e, 0xc3);
    cs_insn *decoded;
    size_t count = decode(&decoded), jumps = 0;
    for (const cs_insn *jump = decoded; jump < decoded + count; jump++) {
        if (jump->mnemonic[0] != 'j')
            continue;
        uint64_t wanted = ++jumps == 3 ? 0 : decoded[count - 1].address;
        if (strcmp(jump->mnemonic, jumps == 1 ? "jmp" : mnemonic) != 0 ||
            strtoull(jump->op_str, NULL, 0) != wanted || jump->address % 32 + jump->size >= 32 ||
            (filler < 100 && jump->size != 2))
            cr_assert_fail("over %u bytes: %s %s", filler, jump->mnemonic, jump->op_str);
    }
    cr_assert_eq(jumps, 3);
    cs_free(decoded, count);
}

Test(encoding, makes_jumps_short_where_they_reach_and_keeps_them_off_boundaries)
{
    static const char *const mnemonics[] = {"jo", "jno", "jb", "jae", "je", "jne", "jbe", "ja",
                                            "js", "jns", "jp", "jnp", "jl", "jge", "jle", "jg"};
    for (uint32_t filler = 0; filler < 200; filler++)
        try_jumps(filler, filler % 16, mnemonics[filler % 16]);
}

Test(encoding, pads_a_jump_with_prefixes_where_they_fit)
{
    e->is_hot = true;
    memset(e->next, 0xfc, 25);
    e->next += 25;
    x86_write(e, 0x8b | X86_W, RAX, 0, x86_in(RCX), 0);
    x86_write(e, 0x3b | X86_W, RAX, 0, x86_in(RDX), 0);
    x86_jump_if(e, X86_E, assembler_mark(&as));
    x86_write(e, 0x8b | X86_W, RAX, 0, x86_at(RCX, 8), 0);
    cs_insn *decoded;
    size_t count = decode(&decoded);
    cr_assert(count == 30 && !strcmp(decoded[27].mnemonic, "nop"), "nothing before a label may grow");
    cs_free(decoded, count);

    machine_label start = assembler_mark(&as);
    e->is_hot = true;
    memset(e->next, 0xfc, 24);
    e->next += 24;
    x86_write(e, 0x8b | X86_W, RAX, 0, x86_in(RCX), 0);
    x86_write(e, 0x3b | X86_W, RAX, 0, x86_in(RDX), 0);
    x86_jump_if(e, X86_E, start);
    count = decode(&decoded);
    cr_assert(count == 27 && decoded[26].address == 32);
    cr_assert_str_eq(decoded[24].op_str, "rax, rcx");
    cr_assert_str_eq(decoded[25].op_str, "rax, rdx");
    cs_free(decoded, count);
}

static void move_constant(ir_type type, machine_location to, uint64_t low, uint64_t high)
{
    static graft_bits bits;
    bits = (graft_bits){.halves = {low, high}};
    function.constants.items = &bits;
    x86_move(e, type, to, (machine_location){LOCATION_CONSTANT, 0});
}

Test(encoding, moves_from_anywhere_to_anywhere)
{
    machine_location r9 = register_location(R9), xmm9 = register_location(XMM0 + 9),
                     slot = stack_location(16);
    move_constant(GRAFT_I64, r9, 0, 0);
    expect("xor r9d, r9d");
    e->flags_are_live = true;
    move_constant(GRAFT_I64, r9, 0, 0);
    expect("mov r9d, 0");
    move_constant(GRAFT_I64, r9, UINT32_MAX, 0);
    expect("mov r9d, 0xffffffff");
    move_constant(GRAFT_I64, r9, UINT64_MAX - 1, 0);
    expect("mov r9, -2");
    move_constant(GRAFT_I64, r9, 0x100000000, 0);
    expect("movabs r9, 0x100000000");
    move_constant(GRAFT_F64, xmm9, 0, 0);
    expect("vxorps xmm9, xmm9, xmm9");
    move_constant(GRAFT_I8X16, xmm9, UINT64_MAX, UINT64_MAX);
    expect("vpcmpeqd xmm9, xmm9, xmm9");
    move_constant(GRAFT_I64, slot, 5, 0);
    expect("mov qword ptr [rsp + 0x10], 5");
    move_constant(GRAFT_I64, slot, UINT32_MAX, 0);
    expect("vmovsd xmm15, qword ptr [rip + 8]; vmovsd qword ptr [rsp + 0x10], xmm15");
    x86_move(e, GRAFT_I32, r9, r9);
    expect("mov r9d, r9d");
    x86_move(e, GRAFT_F32, xmm9, register_location(XMM0));
    expect("vmovaps xmm9, xmm0");
    x86_move(e, GRAFT_I32X4, slot, stack_location(32));
    expect("vmovups xmm15, xmmword ptr [rsp + 0x20]; vmovups xmmword ptr [rsp + 0x10], xmm15");
    x86_move(e, GRAFT_I64, r9, (machine_location){LOCATION_ADDRESS, 8});
    expect("lea r9, [rsp + 8]");
    x86_move(e, GRAFT_I64, slot, (machine_location){LOCATION_ADDRESS, 8});
    expect("mov qword ptr [rsp + 0x10], rsp; add qword ptr [rsp + 0x10], 8");
}

Test(encoding, enters_an_exit)
{
    machine_label routine = assembler_mark(&as);
    x86_exit_stub(e, 127, routine);
    x86_exit_stub(e, 128, routine);
    expect("push 0x7f; jmp 0; push 0x80; jmp 0");
    x86_exit_open(e, 0x110);
    x86_exit_close(e, 0x110);
    expect("sub rsp, 0x100; push qword ptr [rsp + 0x100]; add rsp, 0x110");
}
