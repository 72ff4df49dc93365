/* Expands the operations that cross lanes: splats, inserts and extracts, swizzles and reductions. */
#include "core/lower/vector/rules.h"

static ir_ref insert_at(lowering *l, ir_type type, ir_ref vector, ir_ref lane, unsigned index)
{
    return emit3(l, IR_INSERT_LANE, type, vector, lane, integer(l, GRAFT_I32, index));
}

static ir_ref word_of(lowering *l, ir_ref scalar, unsigned index)
{
    ir_ref bits = emit2k(l, IR_SHR, GRAFT_I64, cast(l, GRAFT_I64, scalar), 32 * index);
    return ir_convert(l->builder, IR_TRUNC, GRAFT_I32, bits);
}

static ir_ref extract_through_stack(lowering *l, const operation *o)
{
    return ir_is_constant(l->function, o->y) ? 0 : vector_lane_in_memory(l, o->type, o->x, o->y);
}

/* Selecting keeps the vector in a register: storing one lane over it would stall the load that follows. */
static ir_ref insert_by_select(lowering *l, const operation *o)
{
    if (ir_is_constant(l->function, o->z))
        return 0;
    graft_bits numbers;
    unsigned size = vector_lane_bytes(o->type);
    for (unsigned i = 0; i < sizeof numbers; i++)
        numbers.bytes[i] = (uint8_t)(i / size);
    ir_ref index = emit2k(l, IR_AND, GRAFT_I32, o->z, vector_lane_count(o->type) - 1);
    ir_ref indexes = emit_splat(l, GRAFT_I8X16, ir_convert(l->builder, IR_TRUNC, GRAFT_I8, index));
    ir_ref is_chosen = emit2(l, IR_EQ, GRAFT_I8X16, indexes, ir_constant(l->builder, GRAFT_I8X16, &numbers));
    return emit_choice(l, o->type, is_chosen, emit_splat(l, o->type, o->y), o->x);
}

static ir_ref extract_by_words(lowering *l, const operation *o)
{
    if (ir_lane_bits(o->type) != 64)
        return 0;
    int64_t first = 2 * ir_constant_value(l->function, o->y);
    ir_ref low =
        ir_convert(l->builder, IR_ZEXT, GRAFT_I64, emit2k(l, IR_EXTRACT_LANE, GRAFT_I32X4, o->x, first));
    ir_ref high =
        ir_convert(l->builder, IR_ZEXT, GRAFT_I64, emit2k(l, IR_EXTRACT_LANE, GRAFT_I32X4, o->x, first + 1));
    return emit2(l, IR_OR, GRAFT_I64, low, emit2k(l, IR_SHL, GRAFT_I64, high, 32));
}

static ir_ref insert_words(lowering *l, ir_ref vector, ir_ref lane, unsigned index)
{
    for (unsigned word = 0; word < 2; word++)
        vector = insert_at(l, GRAFT_I32X4, vector, word_of(l, lane, word), 2 * index + word);
    return vector;
}

static ir_ref insert_by_words(lowering *l, const operation *o)
{
    if (ir_lane_bits(o->type) != 64)
        return 0;
    return insert_words(l, o->x, o->y, (unsigned)ir_constant_value(l->function, o->z));
}

static ir_ref splat_by_broadcast(lowering *l, const operation *o)
{
    ir_ref first = insert_at(l, o->result, integer(l, GRAFT_I32X4, 0), o->x, 0);
    return emit_shuffle(l, SHUFFLE_BROADCAST, vector_lane_bytes(o->result), 0, first, first);
}

/* Adding 0x70 with saturation sets the sign of each index above 15, and keeps the low bits of the others. */
static ir_ref swizzle_by_lookup(lowering *l, const operation *o)
{
    if (!vector_is_legal(l, IR_LOOKUP, o->type))
        return 0;
    ir_instruction indexes = vector_source(l->function, o->y);
    uint64_t limit;
    bool is_in_range = (indexes.op == IR_AND || (indexes.op == IR_UMIN && indexes.type == o->type)) &&
                       vector_is_splat(l->function, indexes.b, o->type, &limit) && limit <= 15;
    return emit2(l, IR_LOOKUP, o->type, o->x,
                 is_in_range ? o->y : emit2k(l, IR_UADD_SAT, o->type, o->y, 0x70));
}

/* The OR of all lanes, as an i32. */
static ir_ref merge_lanes(lowering *l, ir_type type, ir_ref x)
{
    for (unsigned distance = 8; distance >= vector_lane_bytes(type); distance /= 2)
        x = emit2(l, IR_OR, type, x, emit_shuffle(l, SHUFFLE_ROTATE, 1, distance, x, x));
    ir_ref lane = emit2k(l, IR_EXTRACT_LANE, type, x, 0);
    return ir_convert(l->builder, IR_ZEXT, GRAFT_I32, lane);
}

static ir_ref any_by_merging(lowering *l, const operation *o)
{
    return emit2k(l, IR_NE, GRAFT_I32, merge_lanes(l, GRAFT_I32X4, o->x), 0);
}

static ir_ref all_by_no_zero(lowering *l, const operation *o)
{
    ir_ref has_zero = emit1(l, IR_ANY_TRUE, o->type, emit2k(l, IR_EQ, o->type, o->x, 0));
    return emit2k(l, IR_EQ, GRAFT_I32, has_zero, 0);
}

/* Narrowing with saturation keeps each sign. */
static ir_ref bitmask_by_narrowing(lowering *l, const operation *o)
{
    if (o->type == GRAFT_I8X16 || !vector_is_legal(l, IR_BITMASK, vector_narrower(o->type)) ||
        !vector_is_legal(l, IR_SNARROW_SAT, o->type))
        return 0;
    return emit1(l, IR_BITMASK, vector_narrower(o->type), emit2k(l, IR_SNARROW_SAT, o->type, o->x, 0));
}

/* Each negative lane keeps its own bit. Bytes can hold only 8, so their two halves are then paired up. */
static ir_ref bitmask_by_weights(lowering *l, const operation *o)
{
    graft_bits weights;
    for (unsigned i = 0; i < vector_lane_count(o->type); i++)
        vector_set_lane(&weights, o->type, i, 1u << i % 8);
    ir_ref bits = emit2(l, IR_AND, o->type, emit_sign_mask(l, o->type, o->x),
                        ir_constant(l->builder, o->type, &weights));
    if (o->type == GRAFT_I8X16)
        bits = emit_shuffle(l, SHUFFLE_INTERLEAVE_LOW, 1, 0, bits,
                            emit_shuffle(l, SHUFFLE_ROTATE, 1, 8, bits, bits));
    return merge_lanes(l, o->type <= GRAFT_I16X8 ? GRAFT_I16X8 : GRAFT_I32X4, bits);
}

const vector_rule vector_lane_rules[] = {
    {IR_EXTRACT_LANE, IR_EXTRACT_LANE, "through the stack, at a masked index", extract_through_stack},
    {IR_INSERT_LANE, IR_INSERT_LANE, "select the lane at a masked index", insert_by_select},
    {IR_EXTRACT_LANE, IR_EXTRACT_LANE, "in two words", extract_by_words},
    {IR_INSERT_LANE, IR_INSERT_LANE, "in two words", insert_by_words},
    {IR_SPLAT, IR_SPLAT, "insert and broadcast", splat_by_broadcast},
    {IR_SWIZZLE, IR_SWIZZLE, "lookup", swizzle_by_lookup},
    {IR_ANY_TRUE, IR_ANY_TRUE, "merge the lanes", any_by_merging},
    {IR_ALL_TRUE, IR_ALL_TRUE, "no lane equals zero", all_by_no_zero},
    {IR_BITMASK, IR_BITMASK, "narrow first", bitmask_by_narrowing},
    {IR_BITMASK, IR_BITMASK, "merge weighted signs", bitmask_by_weights},
    {0},
};
