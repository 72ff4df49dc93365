#include "plugin/profile/slot_types.h"
#include "core/ir/ir.h"

static bool fits_slot(const graft_bytecode *bytecode, uint32_t offset, uint32_t type)
{
    return (uint64_t)offset + ir_types[type].size <= bytecode->slot_size;
}

static const char *boxings_fault(const graft_bytecode *bytecode)
{
    ir_type word = bytecode->types[GRAFT_ANY].payload_type;
    if (word != GRAFT_I64 && word != GRAFT_I32)
        return "the first slot type's payload is the boxed word, and must be an i32 or an i64";
    for (uint32_t i = 1; i < bytecode->type_count; i++) {
        const graft_boxing *boxing = &bytecode->boxings[i];
        if (!boxing->mask || boxing->bits & ~boxing->mask || boxing->mask & ~ir_lane_mask(word))
            return "a boxing's mask is 0, is wider than the word, or lacks some of its bits";
        if (boxing->shift >= ir_lane_bits(word) ||
            ir_types[bytecode->types[i].payload_type].size > ir_types[word].size)
            return "a boxed payload does not fit in the word";
    }
    return NULL;
}

static const char *tags_fault(const graft_bytecode *bytecode)
{
    if (bytecode->types[GRAFT_ANY].mask || bytecode->types[GRAFT_ANY].payload_type != GRAFT_I64)
        return "the slot types must begin with one of mask 0 and an i64 payload";
    if (bytecode->tag_type < GRAFT_I8 || bytecode->tag_type > GRAFT_I32)
        return "a tag must be an i8, an i16 or an i32";
    return fits_slot(bytecode, bytecode->tag_offset, bytecode->tag_type)
               ? NULL
               : "the tag lies outside the slot; values without a separate tag need `boxings`";
}

const char *slot_types_fault(const graft_bytecode *bytecode)
{
    if (!bytecode->types || !bytecode->type_count || bytecode->type_count > 256)
        return "there must be from 1 to 256 slot types";
    for (uint32_t i = 0; i < bytecode->type_count; i++) {
        if (bytecode->types[i].payload_type > GRAFT_F64 || bytecode->types[i].payload_type == GRAFT_F32)
            return "a slot type's payload must be void, an integer or f64";
        if (!fits_slot(bytecode, bytecode->payload_offset, bytecode->types[i].payload_type))
            return "a payload lies outside the slot";
    }
    return bytecode->boxings ? boxings_fault(bytecode) : tags_fault(bytecode);
}

bool slot_type_covers(const graft_bytecode *bytecode, uint32_t wide, uint32_t narrow)
{
    const graft_slot_type *outer = &bytecode->types[wide], *inner = &bytecode->types[narrow];
    return wide == narrow || wide == GRAFT_ANY ||
           (!bytecode->boxings && !(outer->mask & ~inner->mask) && (inner->tag & outer->mask) == outer->tag &&
            outer->mask != inner->mask);
}

/* Copies of a size that the compiler can see need no call. */
static void store_bits(char *to, const graft_bits *bits, ir_type type)
{
    switch (ir_types[type].size) {
    case 1: memcpy(to, bits, 1); break;
    case 2: memcpy(to, bits, 2); break;
    case 4: memcpy(to, bits, 4); break;
    default: memcpy(to, bits, 8);
    }
}

static uint8_t boxed_type(const graft_bytecode *bytecode, const char *slot)
{
    uint64_t word = 0;
    memcpy(&word, slot + bytecode->payload_offset, ir_types[bytecode->types[GRAFT_ANY].payload_type].size);
    for (uint32_t type = 1; type < bytecode->type_count; type++) {
        const graft_boxing *boxing = &bytecode->boxings[type];
        if (((word & boxing->mask) == boxing->bits) == !boxing->is_negated)
            return (uint8_t)type;
    }
    return GRAFT_ANY;
}

uint8_t slot_type_in_memory(const graft_bytecode *bytecode, const char *slot)
{
    if (bytecode->boxings)
        return boxed_type(bytecode, slot);
    uint32_t tag = 0, best = GRAFT_ANY;
    memcpy(&tag, slot + bytecode->tag_offset, ir_types[bytecode->tag_type].size);
    for (uint32_t type = 1; type < bytecode->type_count; type++)
        if ((tag & bytecode->types[type].mask) == bytecode->types[type].tag &&
            slot_type_covers(bytecode, best, type))
            best = type;
    return (uint8_t)best;
}

static graft_bits box(const graft_bytecode *bytecode, uint32_t type, const graft_bits *payload)
{
    const graft_boxing *boxing = &bytecode->boxings[type];
    uint64_t bits = payload ? payload->halves[0] : 0;
    if (type == GRAFT_ANY)
        return (graft_bits){.halves = {bits}};
    if (payload && boxing->is_signed)
        bits = (uint64_t)ir_sign_extend(bytecode->types[type].payload_type, bits);
    return (graft_bits){.halves = {(bits << boxing->shift) + boxing->offset}};
}

void slot_store(const graft_bytecode *bytecode, char *slot, uint32_t type, const graft_bits *payload,
                const graft_bits *tag)
{
    if (bytecode->boxings) {
        graft_bits word = box(bytecode, type, payload);
        store_bits(slot + bytecode->payload_offset, &word, bytecode->types[GRAFT_ANY].payload_type);
        return;
    }
    if (payload)
        store_bits(slot + bytecode->payload_offset, payload, bytecode->types[type].payload_type);
    store_bits(slot + bytecode->tag_offset,
               tag ? tag : &(graft_bits){.i32 = (int32_t)bytecode->types[type].tag}, bytecode->tag_type);
}
