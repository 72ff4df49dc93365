/* x86-64 with the System V calling convention: features, registers and legal operations. */
#include "targets/x86_64/scalar.h"

#include <elf.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

static const char *const feature_names[] = {"sse4.2", "avx",         "avx2",      "bmi1", "bmi2",
                                            "lzcnt",  "slow-divide", "pad-jumps", NULL};

#ifdef __x86_64__
static uint32_t intel_traits(unsigned signature)
{
    static const uint8_t skylakes[] = {0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6};
    unsigned family = signature >> 8 & 15, model = (signature >> 4 & 15) | (signature >> 12 & 0xf0);
    if (family != 6)
        return 0;
    if (memchr(skylakes, (int)model, sizeof skylakes))
        return X86_SLOW_DIVIDE | X86_PAD_JUMPS;
    return model < 0x60 ? X86_SLOW_DIVIDE : 0;
}

/* Whether the system saves the registers that AVX uses. */
static bool saves_avx_state(void)
{
    uint32_t low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (low & 6) == 6;
}

static bool detect(uint32_t *features)
{
    unsigned highest, vendor, a, b, c, d;
    __cpuid(0, highest, vendor, c, d);
    __cpuid(1, a, b, c, d);
    *features = vendor == signature_INTEL_ebx ? intel_traits(a) : 0;
    if (c & bit_SSE4_2 && c & bit_POPCNT)
        *features |= X86_SSE42;
    if (c & bit_AVX && c & bit_OSXSAVE && saves_avx_state())
        *features |= X86_AVX;
    if (highest >= 7) {
        __cpuid_count(7, 0, a, b, c, d);
        *features |=
            (b & bit_AVX2 ? X86_AVX2 : 0) | (b & bit_BMI ? X86_BMI1 : 0) | (b & bit_BMI2 ? X86_BMI2 : 0);
    }
    __cpuid(0x80000001, a, b, c, d);
    if (c & bit_LZCNT)
        *features |= X86_LZCNT;
    return true;
}
#else
static bool detect(uint32_t *features)
{
    *features = 0;
    return false;
}
#endif

static bool is_legal(const target *target, ir_op op, ir_type type, ir_type operand)
{
    (void)target, (void)type, (void)operand;
    return op != IR_UINT_TO_FLOAT && op != IR_FLOAT_TO_SINT_SAT && op != IR_FLOAT_TO_UINT_SAT;
}

static const uint8_t c_arguments[] = {RDI, RSI, RDX, RCX, R8, R9, NO_REGISTER};
static const uint8_t native_arguments[] = {RDI, RSI, RDX, RCX, R8, R9, R10, NO_REGISTER};
static const uint8_t results[] = {RAX, RDX, RCX, RSI, RDI, R8, NO_REGISTER};
static const uint8_t floats[] = {XMM0,     XMM0 + 1, XMM0 + 2, XMM0 + 3,   XMM0 + 4,
                                 XMM0 + 5, XMM0 + 6, XMM0 + 7, NO_REGISTER};

static const char *configure(target *out)
{
    if (!(out->features & X86_SSE42))
        return "the processor lacks SSE4.2";
    *out = (target){
        .name = out->name,
        .features = out->features & (out->features & X86_AVX ? UINT32_MAX : ~(uint32_t)X86_AVX2),
        .is_native = out->is_native,
        .pointer_type = GRAFT_I64,
        .has_floats = true,
        .has_vectors = true,
        .preserved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
        .stack_pointer = RSP,
        .pinned = {R15, R14},
        .tail_call_register = RAX,
        .conventions = {[GRAFT_C] = {{c_arguments, floats}, {results, floats}},
                        [GRAFT_NATIVE] = {{native_arguments, floats}, {results, floats}}},
        .elf_machine = EM_X86_64,
        .dwarf_stack_pointer = 7,
        .dwarf_return_address = 16,
        .is_legal = is_legal,
        .select = x86_select,
        .select_branch = x86_select_branch,
        .select_call = x86_select_call,
        .encode = x86_encode,
        .move = x86_move,
        .load_literal = x86_load_literal,
        .load_hole = x86_load_hole,
        .has_plain_immediates = true,
        .jump = x86_jump,
        .prologue = x86_prologue,
        .patch = x86_patch,
        .bind_call = x86_bind_call,
        .pad = x86_pad,
        .stretch = x86_stretch,
        .loop_alignment = 32,
        .exit_stub = x86_exit_stub,
        .exit_open = x86_exit_open,
        .exit_close = x86_exit_close,
        .undo = x86_undo,
    };
    for (unsigned type = GRAFT_I8; type < MACHINE_TYPE_COUNT; type++)
        out->registers[type] = ir_is_integer(type) ? 0xffff & ~register_bit(RSP)
                                                   : register_bit(XMM_SCRATCH) - register_bit(XMM0);
    out->vectors = x86_vector_target(out);
    return NULL;
}

const target_family x86_64_family = {"x86_64", feature_names, detect, configure};
