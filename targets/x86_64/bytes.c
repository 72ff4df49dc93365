/* The byte formats of x86-64: prefixes, ModRM, jumps and padding. */
#include "targets/x86_64/scalar.h"

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1, SHORT_JUMP_SIZE = 2, SHORT_JUMP_REACH = 126 };

static uint8_t *write_legacy_prefixes(uint8_t *out, uint32_t bits, unsigned rex)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    unsigned prefix = bits >> 8 & 3, map = bits >> 10 & 3;
    if (prefix)
        *out++ = prefixes[prefix];
    if (rex)
        *out++ = (uint8_t)(REX | rex);
    if (map)
        *out++ = 0x0f;
    if (map > 1)
        *out++ = map == 2 ? 0x38 : 0x3a;
    return out;
}

static uint8_t *write_vex(uint8_t *out, uint32_t bits, unsigned rex, unsigned vvvv)
{
    unsigned map = bits >> 10 & 3, tail = (~vvvv & 15) << 3 | (bits & X86_YMM ? 4 : 0) | (bits >> 8 & 3);
    if (map == 1 && !(rex & (REX_W | REX_X | REX_B))) {
        *out++ = 0xc5;
        *out++ = (uint8_t)((~rex & REX_R) << 5 | tail);
    } else {
        *out++ = 0xc4;
        *out++ = (uint8_t)((~rex & 7) << 5 | map);
        *out++ = (uint8_t)((rex & REX_W) << 4 | tail);
    }
    return out;
}

static uint8_t *write_address(uint8_t *out, unsigned reg, x86_place rm)
{
    bool has_base = rm.base != NO_REGISTER;
    unsigned base = has_base ? rm.base & 7 : RBP;
    unsigned mod = !has_base || (!rm.offset && base != RBP) ? 0 : x86_fits_8(rm.offset) ? 1 : 2;
    bool has_sib = rm.index != NO_REGISTER || base == RSP;
    *out++ = (uint8_t)(mod << 6 | reg << 3 | (has_sib ? RSP : base));
    if (has_sib)
        *out++ =
            (uint8_t)(rm.index == NO_REGISTER ? RSP << 3 | base : rm.shift << 6 | (rm.index & 7) << 3 | base);
    memcpy(out, &rm.offset, sizeof rm.offset);
    return out + (mod == 2 || !has_base ? 4 : mod);
}

void x86_write(emitter *e, uint32_t bits, unsigned reg, unsigned vvvv, x86_place rm, int64_t immediate)
{
    static const uint8_t immediate_sizes[] = {0, 1, 2, 4};
    if (bits & X86_HAS_DIGIT)
        reg = bits >> 19 & 7;
    /* As a base, rbp and r13 cost a displacement. */
    if (rm.index != NO_REGISTER && !rm.shift && (rm.index == RSP || (rm.base & 7) == RBP))
        rm = (x86_place){rm.mode, rm.index, rm.base, 0, rm.offset};
    unsigned rex = (bits & X86_W ? REX_W : 0) | (reg >> 1 & REX_R);
    if (rm.base != NO_REGISTER)
        rex |= rm.base >> 3 & REX_B;
    if (rm.index != NO_REGISTER)
        rex |= rm.index >> 2 & REX_X;
    if ((bits & X86_BYTE_REG && reg >= RSP) ||
        (bits & X86_BYTE_RM && rm.mode == X86_REGISTER && rm.base >= RSP))
        rex |= REX;

    const uint8_t *start = e->next;
    uint8_t *out =
        bits & X86_VEX ? write_vex(e->next, bits, rex, vvvv) : write_legacy_prefixes(e->next, bits, rex);
    unsigned immediate_size = immediate_sizes[bits >> 14 & 3];
    *out++ = (uint8_t)bits;
    reg &= 7;
    if (rm.mode == X86_MEMORY) {
        out = write_address(out, reg, rm);
    } else if (rm.mode == X86_REGISTER) {
        *out++ = (uint8_t)(0xc0 | reg << 3 | (rm.base & 7));
    } else {
        *out++ = (uint8_t)(reg << 3 | RBP);
        e->next = out;
        emit_refer(
            e, (emit_reference){(machine_label)rm.offset, immediate_size, .kind = X86_TO_DATA, .size = 4});
    }
    memcpy(out, &immediate, sizeof(int32_t));
    e->next = out + immediate_size;
    if (rm.mode != X86_LITERAL)
        e->stretchable = e->stretchable << 8 | (uint32_t)(e->next - start);
}

void x86_write_short(emitter *e, uint32_t bits, unsigned reg)
{
    e->next = write_legacy_prefixes(e->next, bits, (bits & X86_W ? REX_W : 0) | reg >> 3);
    emit_8(e, (bits & 0xff) + (reg & 7));
    e->stretchable = 0;
}

void x86_guard_jump(emitter *e)
{
    if (e->is_hot && x86_has(e->target, X86_PAD_JUMPS))
        emit_window_begin(e);
}

void x86_jump(emitter *e, machine_label to)
{
    x86_guard_jump(e);
    emit_refer(e, (emit_reference){to, 0, SHORT_JUMP_REACH, X86_TO_JUMP, SHORT_JUMP_SIZE, 5});
    emit_window_end(e);
}

void x86_jump_if(emitter *e, enum x86_condition condition, machine_label to)
{
    if (condition == X86_FLOAT_NE) {
        x86_jump_if(e, X86_NE, to);
        x86_jump_if(e, X86_P, to);
    } else if (condition == X86_FLOAT_E) {
        machine_label after = emit_new_label(e);
        x86_jump_if(e, X86_P, after);
        x86_jump_if(e, X86_E, to);
        emit_bind(e, after);
    } else {
        x86_guard_jump(e);
        emit_refer(e, (emit_reference){to, condition, SHORT_JUMP_REACH, X86_TO_JUMP_IF, SHORT_JUMP_SIZE, 6});
        emit_window_end(e);
    }
}

/* The processor counts from the end of the instruction. */
void x86_patch(const emit_reference *reference, uint8_t *bytes, int32_t distance)
{
    if (reference->kind != X86_TO_VALUE)
        distance -= reference->size;
    if (reference->size == SHORT_JUMP_SIZE) {
        bytes[0] = (uint8_t)(reference->kind == X86_TO_JUMP ? 0xeb : 0x70 + reference->bits);
        bytes[1] = (uint8_t)distance;
        return;
    }
    if (reference->kind == X86_TO_DATA) {
        distance -= (int32_t)reference->bits;
    } else if (reference->kind == X86_TO_JUMP) {
        *bytes++ = 0xe9;
    } else if (reference->kind == X86_TO_JUMP_IF) {
        *bytes++ = 0x0f;
        *bytes++ = (uint8_t)(0x80 + reference->bits);
    }
    memcpy(bytes, &distance, sizeof distance);
}

void x86_pad(uint8_t *bytes, uint32_t size)
{
    enum { LONGEST = 11 };
    static const uint8_t nops[LONGEST][LONGEST] = {
        {0x90},
        {0x66, 0x90},
        {0x0f, 0x1f},
        {0x0f, 0x1f, 0x40},
        {0x0f, 0x1f, 0x44},
        {0x66, 0x0f, 0x1f, 0x44},
        {0x0f, 0x1f, 0x80},
        {0x0f, 0x1f, 0x84},
        {0x66, 0x0f, 0x1f, 0x84},
        {0x66, 0x2e, 0x0f, 0x1f, 0x84},
        {0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84},
    };
    for (uint32_t step; size; size -= step, bytes += step) {
        step = size < LONGEST ? size : LONGEST;
        memcpy(bytes, nops[step - 1], step);
    }
}

/* Cold code would miss the cache for the literal, and then mispredict the call. A prefix that means nothing
 * here makes up the length. */
void x86_bind_call(uint8_t *end, uintptr_t final_end)
{
    static const uint8_t direct_call[] = {0x67, 0xe8};
    int32_t to_literal;
    uint64_t callee;
    memcpy(&to_literal, end - sizeof to_literal, sizeof to_literal);
    memcpy(&callee, end + to_literal, sizeof callee);
    int64_t distance = (int64_t)(callee - final_end);
    int32_t displacement = (int32_t)distance;
    if (displacement != distance)
        return;
    memcpy(end - sizeof displacement - sizeof direct_call, direct_call, sizeof direct_call);
    memcpy(end - sizeof displacement, &displacement, sizeof displacement);
}

/* A prefix that means nothing costs no more than its byte, while a nop must be executed. `stretchable` has
 * the lengths of up to four instructions, the latest lowest. */
void x86_stretch(uint8_t *bytes, uint32_t size, uint32_t stretchable)
{
    enum { LONGEST_INSTRUCTION = 15, MOST_ADDED = 4, CS_PREFIX = 0x2e };
    uint32_t added[4], left = size, count = 0;
    for (; left && count < 4 && stretchable >> count * 8; count++) {
        uint32_t room = LONGEST_INSTRUCTION - (stretchable >> count * 8 & 0xff);
        room = room < MOST_ADDED ? room : MOST_ADDED;
        added[count] = left < room ? left : room;
        left -= added[count];
    }
    if (left) {
        x86_pad(bytes, size);
        return;
    }
    for (uint32_t i = 0; i < count; i++, stretchable >>= 8) {
        bytes -= stretchable & 0xff;
        memmove(bytes + size, bytes, stretchable & 0xff);
        size -= added[i];
        memset(bytes + size, CS_PREFIX, added[i]);
    }
}
