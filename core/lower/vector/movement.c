/* Algebra on operations that only move lanes. What can be said as a shuffle becomes one, shuffles merge, and
 * whoever reads part of a shuffle reads its source instead. */
#include "core/lower/vector/shuffle.h"

/* What moving one lane through a scalar register costs. */
enum { EXTRACT_AND_INSERT = 2 * SHUFFLE_INSTRUCTION + SHUFFLE_CONSTANT, INSERT_SEARCH_DEPTH = 16 };

static bool constant_lane(const lowering *l, ir_type type, ir_ref index, unsigned *lane)
{
    *lane = (unsigned)ir_constant_value(l->function, index) % vector_lane_count(type);
    return ir_is_constant(l->function, index);
}

/* Splats. */

static ir_ref inserts_as_splat(lowering *l, const operation *o)
{
    unsigned filled = 0, all = (1u << vector_lane_count(o->type)) - 1, lane;
    ir_instruction step = {.op = o->op, .type = o->type, .a = o->x, .b = o->y, .c = o->z};
    for (unsigned depth = 0; depth < INSERT_SEARCH_DEPTH && filled != all; depth++) {
        if (step.op == IR_SPLAT && step.a == o->y)
            filled = all;
        else if (step.op == IR_INSERT_LANE && step.b == o->y && constant_lane(l, o->type, step.c, &lane))
            filled |= 1u << lane;
        else
            return 0;
        step = vector_source(l->function, step.a);
    }
    return filled == all ? emit_splat(l, o->type, o->y) : 0;
}

static ir_ref shuffle_of_splat(lowering *l, const operation *o)
{
    ir_instruction splat = vector_source(l->function, o->x);
    shuffle_mask mask = shuffle_mask_of(l->function, o->z);
    uint8_t lanes[SHUFFLE_BYTES];
    if (splat.op != IR_SPLAT || !vector_same(l->function, o->x, o->y))
        return 0;
    return shuffle_widen(&mask, vector_lane_bytes((ir_type)splat.type), lanes) ? o->x : 0;
}

/* A broadcast of the lane that was just inserted. */
static ir_ref broadcast_of_insert(lowering *l, const operation *o)
{
    ir_instruction insert = vector_source(l->function, o->x);
    ir_type type = (ir_type)insert.type;
    unsigned lane;
    if (insert.op != IR_INSERT_LANE || !constant_lane(l, type, insert.c, &lane))
        return 0;
    shuffle_mask mask = shuffle_mask_of(l->function, o->z);
    unsigned size = vector_lane_bytes(type);
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        if (mask.bytes[i] != SHUFFLE_ANY && mask.bytes[i] != lane * size + i % size)
            return 0;
    return emit_splat(l, type, insert.b);
}

/* Other operations as shuffles. */

/* Whether a scalar is a lane at a constant index; if so, gives the vector and the index. */
static bool is_extracted(const lowering *l, ir_ref scalar, ir_ref *vector, unsigned *lane)
{
    const ir_instruction *extract = ir_at(l->function, scalar);
    *vector = extract->a;
    return extract->op == IR_EXTRACT_LANE &&
           constant_lane(l, ir_type_of(l->function, extract->a), extract->b, lane);
}

static ir_ref splat_as_broadcast(lowering *l, const operation *o)
{
    ir_ref vector;
    unsigned lane;
    if (!is_extracted(l, o->x, &vector, &lane))
        return 0;
    return emit_shuffle(l, SHUFFLE_BROADCAST, vector_lane_bytes(o->result), lane, vector, vector);
}

static ir_ref insert_as_shuffle(lowering *l, const operation *o)
{
    shuffle_step step = {.kind = SHUFFLE_INSERT, .lane_bytes = vector_lane_bytes(o->type)};
    ir_ref vector;
    unsigned lane;
    if (!is_extracted(l, o->y, &vector, &lane) || !constant_lane(l, o->type, o->z, &step.amount))
        return 0;
    step.lanes[step.amount] = (uint8_t)lane;
    shuffle s = {{o->x, vector}, shuffle_pattern(&step)};
    shuffle_canonicalise(l->function, &s);
    return shuffle_cost(l, &s) <= EXTRACT_AND_INSERT ? shuffle_emit(l, o->type, &s) : 0;
}

static ir_ref swizzle_as_shuffle(lowering *l, const operation *o)
{
    graft_bits indexes;
    if (!vector_constant(l->function, o->y, &indexes))
        return 0;
    shuffle s = {.operands = {o->x, o->x}};
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        s.mask.bytes[i] = indexes.bytes[i] < SHUFFLE_BYTES ? indexes.bytes[i] : SHUFFLE_ZERO;
    return shuffle_emit(l, o->type, &s);
}

static ir_ref select_as_blend(lowering *l, const operation *o)
{
    graft_bits chosen;
    if (!vector_constant(l->function, o->x, &chosen) || !vector_is_mask(l->function, o->x))
        return 0;
    shuffle s = {.operands = {o->y, o->z}};
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        s.mask.bytes[i] = (uint8_t)(chosen.bytes[i] ? i : SHUFFLE_BYTES + i);
    shuffle_canonicalise(l->function, &s);
    return shuffle_cost(l, &s) <= SHUFFLE_INSTRUCTION ? shuffle_emit(l, o->type, &s) : 0;
}

/* (a << n) | (a >> width - n), where n is whole bytes. */
static ir_ref rotation_as_shuffle(lowering *l, const operation *o)
{
    ir_instruction x = vector_source(l->function, o->x), y = vector_source(l->function, o->y);
    ir_instruction left = x.op == IR_SHL ? x : y, right = x.op == IR_SHL ? y : x;
    if (left.op != IR_SHL || right.op != IR_SHR || left.a != right.a ||
        !ir_is_constant(l->function, left.b) || !ir_is_constant(l->function, right.b))
        return 0;
    unsigned size = vector_lane_bytes((ir_type)left.type);
    unsigned up = (unsigned)ir_constant_value(l->function, left.b) % (8 * size);
    unsigned down = (unsigned)ir_constant_value(l->function, right.b) % (8 * size);
    if (up % 8 != 0 || up + down != 8 * size)
        return 0;
    shuffle s = {.operands = {left.a, left.a}};
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        s.mask.bytes[i] = (uint8_t)(i / size * size + (i + down / 8) % size);
    return shuffle_cost(l, &s) < 3 * SHUFFLE_INSTRUCTION ? shuffle_emit(l, o->type, &s) : 0;
}

/* Shuffles. */

static ir_ref canonical_form(lowering *l, const operation *o)
{
    shuffle s = {{o->x, o->y}, shuffle_mask_of(l->function, o->z)};
    unsigned changes = shuffle_canonicalise(l->function, &s);
    if (!changes)
        return 0;
    vector_name_rule(l, o, "%s",
                     changes == SHUFFLE_SAME_OPERAND     ? "same operand twice"
                     : changes == SHUFFLE_UNUSED_OPERAND ? "unused operand"
                                                         : "constant to the right");
    return shuffle_emit(l, o->type, &s);
}

/* Makes a place of `merged` take a byte of `source`. Fails if that would be a third operand. */
static bool take_byte(lowering *l, shuffle *merged, unsigned place, ir_ref source, unsigned byte)
{
    if (byte == SHUFFLE_ANY) {
        merged->mask.bytes[place] = SHUFFLE_ANY;
        return true;
    }
    for (unsigned operand = 0; operand < 2; operand++) {
        if (!merged->operands[operand])
            merged->operands[operand] = source;
        if (vector_same(l->function, merged->operands[operand], source)) {
            merged->mask.bytes[place] = (uint8_t)(operand * SHUFFLE_BYTES + byte % SHUFFLE_BYTES);
            return true;
        }
    }
    return false;
}

/* Which operand of a canonical shuffle a byte of its mask comes from. */
static ir_ref source_of(lowering *l, const shuffle *s, unsigned byte)
{
    return byte == SHUFFLE_ZERO ? integer(l, GRAFT_I8X16, 0) : s->operands[byte >= SHUFFLE_BYTES];
}

/* Merges the operands named by the bits of `inlined`, where the result costs no more than what it removes. */
static ir_ref merge_operands(lowering *l, const operation *o, const shuffle *outer, unsigned inlined)
{
    shuffle inner[2], merged = {0};
    unsigned budget = shuffle_cost(l, outer);
    for (unsigned i = 0; i < 2; i++) {
        ir_ref operand = vector_uncast(l->function, outer->operands[i]);
        if (inlined >> i & 1) {
            inner[i] = shuffle_of(l->function, *ir_at(l->function, operand));
            budget += vector_has_single_use(l, operand) ? shuffle_cost(l, &inner[i]) : 0;
        }
    }
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++) {
        const shuffle *from = outer;
        unsigned byte = outer->mask.bytes[place];
        if (byte < SHUFFLE_ZERO && inlined >> byte / SHUFFLE_BYTES & 1) {
            from = &inner[byte / SHUFFLE_BYTES];
            byte = from->mask.bytes[byte % SHUFFLE_BYTES];
        }
        if (!take_byte(l, &merged, place, source_of(l, from, byte), byte))
            return 0;
    }
    if (!merged.operands[0])
        return integer(l, GRAFT_I8X16, 0);
    merged.operands[1] = merged.operands[1] ? merged.operands[1] : merged.operands[0];
    shuffle_canonicalise(l->function, &merged);
    return shuffle_cost(l, &merged) <= budget ? shuffle_emit(l, o->type, &merged) : 0;
}

static ir_ref shuffle_of_shuffle(lowering *l, const operation *o)
{
    shuffle outer = shuffle_of(l->function, (ir_instruction){.a = o->x, .b = o->y, .c = o->z});
    unsigned shuffles = 0;
    for (unsigned i = 0; i < 2; i++)
        if (shuffle_uses(&outer.mask, i) && vector_source(l->function, outer.operands[i]).op == IR_SHUFFLE)
            shuffles |= 1u << i;
    ir_ref merged = 0;
    for (unsigned inlined = shuffles; inlined && !merged; inlined = (inlined - 1) & shuffles)
        merged = merge_operands(l, o, &outer, inlined);
    return merged;
}

/* Readers of part of a vector. */

static ir_ref extract_of_inserted(lowering *l, const operation *o)
{
    ir_instruction source = vector_source(l->function, o->x);
    if (source.op == IR_SPLAT && ir_lane_bits((ir_type)source.type) == ir_lane_bits(o->type))
        return source.a;
    unsigned wanted, written;
    if (!constant_lane(l, o->type, o->y, &wanted))
        return 0;
    for (unsigned depth = 0; depth < INSERT_SEARCH_DEPTH; depth++) {
        if (source.op != IR_INSERT_LANE || ir_lane_bits((ir_type)source.type) != ir_lane_bits(o->type) ||
            !constant_lane(l, o->type, source.c, &written))
            return 0;
        if (written == wanted)
            return source.b;
        source = vector_source(l->function, source.a);
    }
    return 0;
}

static ir_ref extract_of_shuffle(lowering *l, const operation *o)
{
    ir_instruction source = vector_source(l->function, o->x);
    unsigned wanted, count = vector_lane_count(o->type);
    if (source.op != IR_SHUFFLE || !constant_lane(l, o->type, o->y, &wanted))
        return 0;
    shuffle_mask mask = shuffle_mask_of(l->function, source.c);
    uint8_t lanes[SHUFFLE_BYTES];
    if (!shuffle_widen(&mask, vector_lane_bytes(o->type), lanes) || lanes[wanted] == SHUFFLE_ANY)
        return 0;
    return emit2k(l, IR_EXTRACT_LANE, o->type, lanes[wanted] < count ? source.a : source.b,
                  lanes[wanted] % count);
}

/* If the operation reads only the low half of a shuffle, gives that shuffle with the rest left open. */
static bool reads_half_of_shuffle(const lowering *l, const operation *o, shuffle *half)
{
    ir_instruction source = vector_source(l->function, o->x);
    if (source.op != IR_SHUFFLE || vector_lane_count(o->result) >= vector_lane_count(o->type) ||
        o->op == IR_SEXT_HIGH || o->op == IR_ZEXT_HIGH)
        return false;
    *half = (shuffle){{source.a, source.b}, shuffle_mask_of(l->function, source.c)};
    memset(half->mask.bytes + SHUFFLE_BYTES / 2, SHUFFLE_ANY, SHUFFLE_BYTES / 2);
    shuffle_canonicalise(l->function, half);
    return true;
}

static ir_ref extend_high_half(lowering *l, const operation *o)
{
    shuffle half;
    uint8_t lanes[SHUFFLE_BYTES];
    if (!reads_half_of_shuffle(l, o, &half) || !shuffle_widen(&half.mask, 8, lanes) || lanes[0] != 1)
        return 0;
    return emit_convert(l, o->op == IR_SEXT ? IR_SEXT_HIGH : IR_ZEXT_HIGH, o->result, o->type,
                        half.operands[0]);
}

static ir_ref ignore_high_half(lowering *l, const operation *o)
{
    shuffle half;
    if (!reads_half_of_shuffle(l, o, &half))
        return 0;
    ir_ref source = vector_uncast(l->function, o->x);
    shuffle whole = shuffle_of(l->function, *ir_at(l->function, source));
    unsigned cost = shuffle_cost(l, &half);
    if (cost && (cost >= shuffle_cost(l, &whole) || !vector_has_single_use(l, source)))
        return 0;
    return emit_convert(l, o->op, o->result, o->type,
                        cost ? shuffle_emit(l, o->type, &half) : half.operands[0]);
}

const vector_rule vector_lane_algebra_rules[] = {
    {IR_INSERT_LANE, IR_INSERT_LANE, "equal lanes as a splat", inserts_as_splat},
    {IR_INSERT_LANE, IR_INSERT_LANE, "extracted lane as a shuffle", insert_as_shuffle},
    {IR_SPLAT, IR_SPLAT, "extracted lane as a shuffle", splat_as_broadcast},
    {IR_SWIZZLE, IR_SWIZZLE, "constant indexes as a shuffle", swizzle_as_shuffle},
    {IR_BIT_SELECT, IR_BIT_SELECT, "constant mask as a shuffle", select_as_blend},
    {IR_OR, IR_OR, "rotation by bytes as a shuffle", rotation_as_shuffle},
    {IR_SHUFFLE, IR_SHUFFLE, NULL, canonical_form},
    {IR_SHUFFLE, IR_SHUFFLE, "a splat stays a splat", shuffle_of_splat},
    {IR_SHUFFLE, IR_SHUFFLE, "equal lanes as a splat", broadcast_of_insert},
    {IR_SHUFFLE, IR_SHUFFLE, "shuffle of a shuffle", shuffle_of_shuffle},
    {IR_EXTRACT_LANE, IR_EXTRACT_LANE, "the lane that was put there", extract_of_inserted},
    {IR_EXTRACT_LANE, IR_EXTRACT_LANE, "from the shuffle's source", extract_of_shuffle},
    {IR_SEXT, IR_ZEXT, "the high half without a copy", extend_high_half},
    {IR_SEXT, IR_ZEXT, "lanes that do not matter", ignore_high_half},
    {IR_FCONVERT, IR_UINT_TO_FLOAT, "lanes that do not matter", ignore_high_half},
    {0},
};
