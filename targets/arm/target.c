/* 32-bit ARM from ARMv5TE up: finds the processor's features, and describes it to the core. */
#include "core/lower/split/split.h"
#include "targets/arm/arm.h"

#include <elf.h>

#if defined(__arm__) && defined(__ARMEL__)
#include <stdlib.h>
#include <sys/auxv.h>

static bool detect(uint32_t *features)
{
    const char *platform = (const char *)getauxval(AT_PLATFORM); /* "v7l" */
    unsigned long capabilities = getauxval(AT_HWCAP);
    long version = platform && *platform == 'v' ? strtol(platform + 1, NULL, 10) : 0;
    if (version < __ARM_ARCH)
        version = __ARM_ARCH;
    *features = (version >= 6 ? ARM_HAS_V6 : 0) | (version >= 7 ? ARM_HAS_MOVW : 0) |
                (capabilities & HWCAP_ARM_IDIVA ? ARM_HAS_DIVIDE : 0) |
                (capabilities & HWCAP_ARM_VFP ? ARM_HAS_VFP : 0) |
                (capabilities & HWCAP_ARM_VFPv3 ? ARM_HAS_VFP3 : 0) |
                (capabilities & HWCAP_ARM_VFPD32 ? ARM_HAS_D32 : 0) |
                (capabilities & HWCAP_ARM_NEON ? ARM_HAS_NEON : 0);
    return version >= 5;
}
#else
/* NOLINTNEXTLINE(readability-non-const-parameter): the family's signature */
static bool detect(uint32_t *features)
{
    (void)features;
    return false;
}
#endif

#ifdef __ARM_PCS_VFP
enum { BUILT_FOR_HARD_FLOAT = true };
#else
enum { BUILT_FOR_HARD_FLOAT = false };
#endif

static bool is_legal(const target *target, ir_op op, ir_type type, ir_type operand)
{
    if (split_takes(target->splitting, op, type, operand))
        return true;
    switch (op) {
    case IR_CTZ: return arm_has(target, ARM_HAS_MOVW);
    case IR_BYTE_SWAP: return arm_has(target, ARM_HAS_V6);
    case IR_SADD_SAT:
    case IR_SSUB_SAT: return type == GRAFT_I32;
    case IR_ABS:
    case IR_ROTL:
    case IR_ROTR:
    case IR_CLZ:
    case IR_FCOPYSIGN:
    case IR_FSQRT:
    case IR_SINT_TO_FLOAT:
    case IR_UINT_TO_FLOAT:
    case IR_FLOAT_TO_SINT_SAT:
    case IR_FLOAT_TO_UINT_SAT: return true;
    default:
        return (op >= IR_SMUL_HIGH && op <= IR_UREM) || (op >= IR_SADD_OVERFLOWS && op <= IR_MUL_CHECKED);
    }
}

static uint32_t consistent(uint32_t features)
{
    static const struct {
        uint32_t feature, needs;
    } order[] = {{ARM_HAS_MOVW, ARM_HAS_V6},       {ARM_HAS_DIVIDE, ARM_HAS_MOVW},
                 {ARM_HAS_VFP3, ARM_HAS_VFP},      {ARM_HAS_D32, ARM_HAS_VFP3},
                 {ARM_HAS_NEON, ARM_HAS_D32},      {ARM_HAS_NEON, ARM_HAS_MOVW},
                 {ARM_HAS_HARD_FLOAT, ARM_HAS_VFP}};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        if (!(features & order[i].needs))
            features &= ~order[i].feature;
    return features;
}

static void describe_registers(target *target)
{
    static const uint8_t general[] = {0, 1, 2, 3, NO_REGISTER};
    static const uint8_t floats[] = {ARM_D0, ARM_D0 + 2, ARM_D0 + 4, ARM_D0 + 6, NO_REGISTER};
    register_set even = (register_set)0x55555555 << ARM_D0, low_bank = (register_set)0xffff << ARM_D0;
    register_set bank = !arm_has(target, ARM_HAS_VFP)  ? 0
                        : arm_has(target, ARM_HAS_D32) ? class_registers(CLASS_FLOAT)
                                                       : low_bank;
    for (unsigned type = GRAFT_I8; type < IR_TYPE_COUNT; type++)
        target->registers[type] = ir_is_integer(type) ? 0xfff | register_bit(ARM_LR) : bank & even;
    target->registers[GRAFT_F32] = bank & low_bank;
    target->registers[GRAFT_F64] = bank;
    target->lost_to_vectors = even << 1;
    target->preserved = 0xff0 | (bank & (register_set)0xff00 << ARM_D0);
    target->stack_pointer = ARM_SP;
    target->pinned[0] = 11;
    target->pinned[1] = 10;
    target->tail_call_register = ARM_LR;
    target->conventions[GRAFT_C] = target->conventions[GRAFT_NATIVE] =
        (target_convention){{general, floats}, {general, floats}};
    target->place_c = arm_place_c;
    target->elf_machine = EM_ARM;
    target->dwarf_stack_pointer = ARM_SP;
    target->dwarf_return_address = ARM_LR;
}

static const char *configure(target *target)
{
    /* Code that is to run must call C as this build does. */
    if (target->is_native && BUILT_FOR_HARD_FLOAT) {
        if (!arm_has(target, ARM_HAS_VFP))
            return "a hard-float build cannot do without vfp";
        target->features |= ARM_HAS_HARD_FLOAT;
    }
    target->features = consistent(target->features);
    target->pointer_type = GRAFT_I32;
    target->has_floats = arm_has(target, ARM_HAS_HARD_FLOAT);
    target->has_vectors = arm_has(target, ARM_HAS_NEON);
    target->splitting = (target->has_floats ? 0 : SPLIT_FLOAT_WORDS) |
                        (arm_has(target, ARM_HAS_VFP) ? 0 : SPLIT_SOFT_FLOAT) |
                        (arm_has(target, ARM_HAS_DIVIDE) ? 0 : SPLIT_SOFT_DIVIDE);
    target->vectors = (vector_target){target->name,        target->features, target->has_vectors,
                                      arm_vector_is_legal, arm_shuffle_cost, NULL};
    describe_registers(target);

    target->is_legal = is_legal;
    target->select = arm_select;
    target->select_branch = arm_select_branch;
    target->join_halves = arm_join_halves;
    target->upper_half = arm_upper_half;
    target->encode = arm_encode;
    target->move = arm_move;
    target->load_literal = arm_load_literal;
    target->load_hole = arm_load_hole;
    target->has_inline_tables = true;
    target->jump = arm_jump;
    target->prologue = arm_prologue;
    target->patch = arm_patch;
    target->pad = arm_pad;
    target->loop_alignment = 4;
    target->exit_stub = arm_exit_stub;
    target->exit_open = arm_exit_open;
    target->exit_close = arm_exit_close;
    return NULL;
}

static const char *const feature_names[] = {"v6",  "movw", "divide",    "vfp", "vfp3",
                                            "d32", "neon", "hardfloat", NULL};

const target_family arm_family = {"arm", feature_names, detect, configure};
