/* Loads and stores. Before ARMv6 an unaligned integer goes byte by byte. VFP's own accesses must always be
 * aligned, so an unaligned float goes through NEON, or else through general registers. */
#include "targets/arm/select.h"

/* One access of the IR, which may take several instructions. */
typedef struct access {
    selector *s;
    ir_ref ref;
    select_address address;
    bool is_store;
} access;

static bool is_unaligned(const selector *s, ir_ref ref)
{
    return ir_access_flags(select_at(s, ref)) & GRAFT_UNALIGNED;
}

static ir_type accessed_type(const selector *s, ir_ref ref)
{
    return ir_type_of(s->ir, select_at(s, ref)->op == IR_STORE ? select_at(s, ref)->b : ref);
}

bool arm_is_one_access(const selector *s, ir_ref ref)
{
    return !is_unaligned(s, ref) || accessed_type(s, ref) == GRAFT_I8 || arm_has(s->target, ARM_HAS_V6);
}

static access begin(selector *s, ir_ref ref, uint32_t shifts)
{
    const ir_instruction *instruction = select_at(s, ref);
    select_address_modes modes = {.shifts = shifts};
    return (access){s, ref, select_address_of(s, instruction->a, (int32_t)instruction->c, modes),
                    instruction->op == IR_STORE};
}

/* `load` stands for its store too, which follows it in the table. */
static void transfer(const access *a, arm_opcode load, ir_type type, machine_value data, uint32_t step)
{
    machine_instruction *instruction =
        SELECT(a->s, load + a->is_store, type, a->is_store ? use(data) : def(data), use(a->address.base),
               use(a->address.index));
    instruction->bits = a->address.index ? arm_shifted(ARM_LSL, a->address.shift) : 0;
    instruction->offset = (int32_t)((uint32_t)a->address.offset + step);
    select_access(a->s, instruction, a->ref);
}

static void transfer_bytes(const access *a, machine_value data, uint32_t size, uint32_t step)
{
    machine_value whole = 0;
    for (uint32_t i = 0; i < size; i++) {
        machine_value byte = a->is_store && i == 0 ? data : arm_temporary(a->s);
        if (a->is_store && i > 0)
            arm_data(a->s, ARM_MOV, 0, byte, 0, arm_shifted_value(data, ARM_LSR, 8 * i));
        transfer(a, ARM_LDRB, GRAFT_I8, byte, step + i);
        if (!a->is_store && i > 0) {
            machine_value more = i + 1 == size ? data : arm_temporary(a->s);
            arm_data(a->s, ARM_ORR, 0, more, whole, arm_shifted_value(byte, ARM_LSL, 8 * i));
            byte = more;
        }
        whole = byte;
    }
}

static void transfer_integer(selector *s, ir_ref ref, machine_value data, bool is_signed)
{
    ir_type type = accessed_type(s, ref);
    if (!arm_is_one_access(s, ref)) {
        access bytes = begin(s, ref, 0);
        transfer_bytes(&bytes, data, ir_types[type].size, 0);
        return;
    }
    arm_opcode load = type == GRAFT_I8    ? is_signed ? ARM_LDRSB : ARM_LDRB
                      : type == GRAFT_I16 ? is_signed ? ARM_LDRSH : ARM_LDRH
                                          : ARM_LDR;
    access whole = begin(s, ref, load <= ARM_STRB ? UINT32_MAX : 1);
    transfer(&whole, load, type, data, 0);
}

static void transfer_as_words(const access *a, ir_type type, machine_value data)
{
    selector *s = a->s;
    machine_value words[] = {arm_temporary(s), type == GRAFT_F64 ? arm_temporary(s) : 0};
    if (a->is_store && type == GRAFT_F64)
        SELECT(s, ARM_WORDS_FROM_D, type, def(words[0]), def(words[1]), use(data));
    else if (a->is_store)
        SELECT(s, ARM_WORD_FROM_S, type, def(words[0]), use(data));
    for (uint32_t i = 0; i < ir_types[type].size / 4u; i++) {
        if (arm_has(s->target, ARM_HAS_V6))
            transfer(a, ARM_LDR, GRAFT_I32, words[i], 4 * i);
        else
            transfer_bytes(a, words[i], 4, 4 * i);
    }
    if (!a->is_store)
        SELECT(s, type == GRAFT_F64 ? ARM_D_FROM_WORDS : ARM_S_FROM_WORD, type, def(data), use(words[0]),
               use(words[1]));
}

static void transfer_float(selector *s, ir_ref ref, machine_value data)
{
    ir_type type = accessed_type(s, ref);
    access whole = begin(s, ref, 0);
    if (ir_is_vector(type))
        transfer(&whole, ARM_VLD1_Q, type, data, 0);
    else if (!is_unaligned(s, ref))
        transfer(&whole, ARM_VLDR, type, data, 0);
    else if (arm_has(s->target, ARM_HAS_NEON))
        transfer(&whole, type == GRAFT_F64 ? ARM_VLD1_D : ARM_VLD1_S, type, data, 0);
    else
        transfer_as_words(&whole, type, data);
}

void arm_select_load(selector *s, ir_ref load, ir_ref result)
{
    if (ir_is_integer(ir_type_of(s->ir, load)))
        transfer_integer(s, load, result, result != load);
    else
        transfer_float(s, load, result);
}

void arm_select_store(selector *s, ir_ref store)
{
    ir_ref value = select_at(s, store)->b;
    if (ir_is_integer(ir_type_of(s->ir, value)))
        transfer_integer(s, store, value, false);
    else
        transfer_float(s, store, value);
}
