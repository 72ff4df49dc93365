/* The AArch64 target: its registers, conventions and legal operations, and which file selects what. */
#include "targets/aarch64/aarch64.h"

#include <elf.h>

#define REGISTERS(first, last) ((UINT64_MAX >> (63 - (last))) & (UINT64_MAX << (first)))

static bool is_legal(const target *target, ir_op op, ir_type type, ir_type operand)
{
    (void)type;
    (void)operand;
    if (op == IR_POPCOUNT || op == IR_FCOPYSIGN)
        return target->features & A64_NEON;
    return op != IR_FLOOR_DIV && op != IR_FLOOR_MOD && !(op >= IR_SADD_SAT && op <= IR_UAVERAGE) &&
           !(op >= IR_STRUNC_SAT && op <= IR_SUTRUNC_SAT);
}

static void select_switch(selector *s, ir_ref ref)
{
    SELECT(s, A64_SWITCH, GRAFT_VOID, use(a64_low_bits(s, select_at(s, ref)->a)));
}

/* A callee that is given a register of its own is loaded straight into it, clear of the arguments. */
static machine_instruction *select_call(selector *s, ir_ref ref)
{
    ir_ref callee = select_at(s, ref)->b;
    if (!callee || ir_is_constant(s->ir, callee))
        return NULL;
    return SELECT(s, MACHINE_CALL, GRAFT_VOID, in_register(use(callee), s->target->tail_call_register));
}

typedef void selection_part(selector *s, ir_ref ref);

static selection_part *part_for(const selector *s, const ir_instruction *i)
{
    ir_op op = (ir_op)i->op;
    ir_type operand = ir_type_of(s->ir, i->a);
    if (op == IR_LOAD || op == IR_STORE)
        return a64_select_access;
    if (op == IR_SWITCH)
        return select_switch;
    if (op == IR_BITCAST)
        return a64_select_bitcast;
    if ((op >= IR_SPLAT && op <= IR_SHUFFLE) || op == IR_BITMASK)
        return a64_select_lanes;
    if (ir_is_vector((ir_type)i->type))
        return a64_select_vector;
    if (ir_ops[op].form == IR_FORM_COMPARE || ir_ops[op].form == IR_FORM_REDUCE || op == IR_SELECT ||
        (op >= IR_ABS && op <= IR_UMAX) || op == IR_FLESSER || op == IR_FGREATER)
        return a64_select_conditional;
    return ir_is_float(operand) || ir_is_float((ir_type)i->type) ? a64_select_float : a64_select_integer;
}

static void select_instruction(selector *s, ir_ref ref)
{
    part_for(s, select_at(s, ref))(s, ref);
}

static void load_literal(emitter *e, unsigned reg, uint64_t value)
{
    a64_emit_literal(e, GRAFT_I64, reg, &value);
}

static bool detect(uint32_t *features)
{
    *features = A64_NEON;
#if defined(__aarch64__) && defined(__LP64__) && !defined(__AARCH64EB__)
    return true;
#else
    return false;
#endif
}

static const char *configure(target *t)
{
    static const uint8_t general[] = {0, 1, 2, 3, 4, 5, 6, 7, NO_REGISTER};
    static const uint8_t floats[] = {A64_V0,     A64_V0 + 1, A64_V0 + 2, A64_V0 + 3, A64_V0 + 4,
                                     A64_V0 + 5, A64_V0 + 6, A64_V0 + 7, NO_REGISTER};
    const target_convention convention = {{general, floats}, {general, floats}};
    bool has_neon = t->features & A64_NEON;
    *t = (target){
        .name = t->name,
        .features = t->features,
        .is_native = t->is_native,
        .pointer_type = GRAFT_I64,
        .has_floats = true,
        .has_vectors = has_neon,
        .vectors = {t->name, t->features, has_neon, a64_vector_is_legal, a64_shuffle_cost, NULL},
        .preserved = REGISTERS(19, 29) | REGISTERS(A64_V0 + 8, A64_V0 + 15),
        .stack_pointer = A64_SP,
        .pinned = {28, 27},
        .tail_call_register = 9,
        .conventions = {convention, convention},
        .elf_machine = EM_AARCH64,
        .dwarf_stack_pointer = A64_SP,
        .dwarf_return_address = A64_LINK,
        .is_legal = is_legal,
        .select = select_instruction,
        .select_branch = a64_select_branch,
        .select_call = select_call,
        .encode = a64_encode,
        .move = a64_move,
        .load_literal = load_literal,
        .load_hole = a64_load_hole,
        .jump = a64_jump,
        .prologue = a64_prologue,
        .patch = a64_patch,
        .pad = a64_pad,
        .loop_alignment = 4,
        .exit_stub = a64_exit_stub,
        .exit_open = a64_exit_open,
        .exit_close = a64_exit_close,
        .undo = a64_undo,
    };
    for (ir_type type = GRAFT_I8; type < IR_TYPE_COUNT; type++)
        t->registers[type] = ir_is_integer(type) ? REGISTERS(0, A64_SCRATCH - 1) | REGISTERS(19, 29)
                                                 : REGISTERS(A64_V0, A64_FLOAT_SCRATCH - 1);
    return NULL;
}

static const char *const feature_names[] = {"neon", NULL};

const target_family aarch64_family = {"aarch64", feature_names, detect, configure};
