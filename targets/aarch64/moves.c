/* Moves between registers, the stack and constants. None changes the flags. */
#include "targets/aarch64/aarch64.h"

void a64_emit_integer(emitter *e, unsigned to, uint64_t value)
{
    uint32_t words[4];
    unsigned count = a64_integer_words(value, words);
    if (count > (value >> 32 ? 1 : 2)) {
        a64_emit_literal(e, GRAFT_I64, to, &value);
        return;
    }
    for (unsigned i = 0; i < count; i++)
        emit_32(e, words[i] | to);
}

void a64_emit_add(emitter *e, unsigned to, unsigned from, int64_t amount)
{
    uint32_t kind = A64_64_BITS | (amount < 0 ? A64_SUBTRACT : 0), fields;
    uint64_t magnitude = (uint64_t)(amount < 0 ? -amount : amount);
    if (a64_add_immediate(magnitude, &fields)) {
        if (magnitude || to != from)
            a64_emit(e, A64_ADD_IMMEDIATE | kind | fields, to, from);
        return;
    }
    a64_emit_integer(e, A64_ADDRESS_SCRATCH, magnitude);
    a64_emit(
        e, A64_ADD_EXTENDED | kind | a64_extended(GRAFT_I64, false, 0) | a64_in(A64_RM, A64_ADDRESS_SCRATCH),
        to, from);
}

static void access_stack(emitter *e, a64_access access, unsigned reg, uint32_t offset)
{
    uint32_t word;
    if (!a64_access_at(access, offset, &word)) {
        a64_emit_integer(e, A64_ADDRESS_SCRATCH, offset);
        word = A64_ACCESS_INDEXED | access.bits | A64_INDEX_64_BITS | a64_in(A64_RM, A64_ADDRESS_SCRATCH);
    }
    a64_emit(e, word, reg, A64_SP);
}

static void load_float_constant(emitter *e, ir_type type, unsigned to, const graft_bits *bits)
{
    uint32_t size = ir_types[type].size, byte = bits->bytes[0], fields;
    if (!memcmp(bits->bytes, bits->bytes + 1, size - 1))
        a64_emit(e, A64_V_MOVI_BYTES | byte >> 5 << 16 | (byte & 31) << 5, to, 0);
    else if (ir_is_float(type) && a64_float_immediate(type, bits->halves[0], &fields))
        a64_emit(e, A64_FMOV_IMMEDIATE | a64_precision(type) | fields, to, 0);
    else
        a64_emit_literal(e, type, to, bits->bytes);
}

static void copy_register(emitter *e, ir_type type, unsigned to, unsigned from)
{
    if (ir_is_vector(type))
        a64_emit(e, A64_V_ORR | a64_in(A64_RM, from), to, from);
    else if (ir_is_float(type))
        a64_emit(e, A64_FMOV | a64_precision(GRAFT_F64), to, from);
    else if (from == A64_SP)
        a64_emit_add(e, to, from, 0);
    else
        a64_emit(e, A64_ORR | a64_width(type) | a64_in(A64_RM, from), to, A64_ZERO);
}

static void move_to_register(emitter *e, ir_type type, unsigned to, machine_location from)
{
    if (from.kind == LOCATION_REGISTER)
        copy_register(e, type, to, from.index);
    else if (from.kind == LOCATION_STACK)
        access_stack(e, a64_load(type), to, from.index);
    else if (from.kind == LOCATION_ADDRESS)
        a64_emit_add(e, to, A64_SP, from.index);
    else if (ir_is_integer(type))
        a64_emit_integer(e, to, emit_constant(e, from)->halves[0]);
    else
        load_float_constant(e, type, to, emit_constant(e, from));
}

void a64_move(emitter *e, ir_type type, machine_location to, machine_location from)
{
    /* A narrow integer takes its zeros along, since it may stand for its own extension. */
    ir_type whole = ir_is_integer(type) ? GRAFT_I64 : type;
    if (type != GRAFT_I32)
        type = whole;
    if (to.kind == LOCATION_REGISTER) {
        move_to_register(e, type, to.index, from);
        return;
    }
    unsigned reg = from.index;
    if (from.kind == LOCATION_CONSTANT && ir_is_integer(type) && !emit_constant(e, from)->halves[0]) {
        reg = A64_ZERO;
    } else if (from.kind != LOCATION_REGISTER || reg == A64_SP) {
        reg = ir_is_integer(type) ? A64_SCRATCH : A64_FLOAT_SCRATCH;
        move_to_register(e, type, reg, from);
    }
    access_stack(e, a64_store(whole), reg, to.index);
}
