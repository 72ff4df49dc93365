/* The graph of vector expressions, and what a trip of them costs. */
#include "core/vectorise/loop.h"

enum { MAX_PACKS = 400, EXPANSION_COST = 4, TWO_SOURCE_COST = 2 };

static bool is_extension(const vector_loop *l, pack_id id)
{
    return l->packs.items[id].op >= IR_SEXT && l->packs.items[id].op <= IR_ZEXT_HIGH;
}

/* What stays the same from trip to trip costs nothing. */
static unsigned cost_of(const vector_loop *l, const pack *made)
{
    /* Targets extend and multiply in one instruction. */
    if (made->op == IR_MUL && is_extension(l, made->a) && is_extension(l, made->b))
        return 1;
    switch (made->op) {
    case IR_CONST: return 0;
    case IR_SEXT_HIGH:
    case IR_ZEXT_HIGH: return 2;
    case IR_SPLAT: return loop_is_invariant(l, node_at(l, made->a)->a) ? 0 : 2;
    case IR_LOAD: return ir_is_vector(made->type) ? 1 : 2;
    case IR_SHUFFLE: return made->a == made->b ? 1 : TWO_SOURCE_COST;
    default:
        return l->target->is_legal(l->target->features, made->op, made->type, made->operand_type)
                   ? 1
                   : EXPANSION_COST;
    }
}

pack_id pack_add(vector_loop *l, pack made)
{
    arena_spend(l->arena, l->packs.count);
    for (pack_id id = 1; id < l->packs.count; id++) {
        const pack *known = &l->packs.items[id];
        if (known->op == made.op && known->type == made.type && known->a == made.a && known->b == made.b &&
            known->c == made.c && known->operand_type == made.operand_type &&
            known->position == made.position && !memcmp(known->bits.bytes, made.bits.bytes, VECTOR_BYTES))
            return id;
    }
    l->is_refused |= l->packs.count == MAX_PACKS;
    if (l->is_refused)
        return 0;
    l->cost += cost_of(l, &made);
    ARENA_PUSH(l->arena, l->packs, made);
    return l->packs.count - 1;
}

pack_id pack_operation(vector_loop *l, ir_op op, ir_type type, ir_type operand_type, pack_id a, pack_id b)
{
    return pack_add(l, (pack){op, ir_vector_of(type), ir_vector_of(operand_type), .a = a, .b = b});
}

pack_id pack_shuffle(vector_loop *l, pack_id left, pack_id right, graft_bits mask)
{
    bool is_left = true;
    for (unsigned i = 0; i < VECTOR_BYTES; i++)
        is_left &= mask.bytes[i] == i || mask.bytes[i] == ANY_BYTE;
    return is_left ? left
                   : pack_add(l, (pack){IR_SHUFFLE, GRAFT_I8X16, GRAFT_I8X16, left, right, .bits = mask});
}

static pack_id zip(vector_loop *l, pack_id left, pack_id right, unsigned size, unsigned half)
{
    graft_bits mask;
    for (unsigned i = 0; i < VECTOR_BYTES; i++)
        mask.bytes[i] = (uint8_t)(i / size % 2 * VECTOR_BYTES + half * 8 + i / size / 2 * size + i % size);
    return pack_shuffle(l, left, right, mask);
}

pack_id pack_interleaved(vector_loop *l, const pack_id *planes, unsigned channels, ir_type lane_type,
                         unsigned part)
{
    unsigned size = ir_types[lane_type].size;
    if (channels == 2)
        return zip(l, planes[0], planes[1], size, part);
    if (channels == 4) {
        pack_id even = zip(l, planes[0], planes[2], size, part / 2);
        return zip(l, even, zip(l, planes[1], planes[3], size, part / 2), size, part % 2);
    }
    graft_bits two, all;
    for (unsigned i = 0; i < VECTOR_BYTES; i++) {
        unsigned element = (part * VECTOR_BYTES + i) / size, channel = element % 3;
        unsigned byte = element / 3 * size + i % size;
        two.bytes[i] = (uint8_t)(channel == 2 ? ANY_BYTE : channel * VECTOR_BYTES + byte);
        all.bytes[i] = (uint8_t)(channel == 2 ? VECTOR_BYTES + byte : i);
    }
    return pack_shuffle(l, pack_shuffle(l, planes[0], planes[1], two), planes[2], all);
}
