/* Does a vector operation one lane at a time, in scalars.
 * With a vector unit, lanes are extracted and inserted. Without one, a vector is four i32 parts, whatever its
 * type: bitcasts are free, logic works on whole words, and calls see one layout. */
#include "core/lower/vector/rules.h"
#include "core/lower/vector/shuffle.h"

enum { WORDS = 4, MAX_LANES = 16 };

static ir_ref word_of(const lowering *l, ir_ref vector, unsigned index)
{
    return ir_list_items(l->function, ir_at(l->function, vector)->a)[index];
}

static ir_ref high_word(lowering *l, ir_ref bits)
{
    return ir_convert(l->builder, IR_TRUNC, GRAFT_I32, ir_op2k(l->builder, IR_SHR, bits, 32));
}

static ir_ref join_words(lowering *l, ir_ref low, ir_ref high)
{
    ir_builder *b = l->builder;
    ir_instruction truncation = *ir_at(l->function, low);
    if (truncation.op == IR_TRUNC && high_word(l, truncation.a) == high)
        return truncation.a;
    ir_ref upper = ir_op2k(b, IR_SHL, ir_convert(b, IR_ZEXT, GRAFT_I64, high), 32);
    return ir_op2(b, IR_OR, upper, ir_convert(b, IR_ZEXT, GRAFT_I64, low));
}

static ir_ref lane_of(lowering *l, ir_type type, ir_ref vector, unsigned index)
{
    if (l->target->has_vector_unit)
        return emit2k(l, IR_EXTRACT_LANE, type, vector, index);
    ir_builder *b = l->builder;
    unsigned bits = ir_lane_bits(type), first = index * bits / 32;
    ir_ref lane = word_of(l, vector, first);
    if (bits == 64)
        lane = join_words(l, lane, word_of(l, vector, first + 1));
    else if (bits < 32)
        lane = ir_convert(b, IR_TRUNC, ir_lane_type(type), ir_op2k(b, IR_SHR, lane, index * bits % 32));
    return ir_convert(b, IR_BITCAST, ir_lane_type(type), lane);
}

static ir_ref pack_into_words(lowering *l, ir_type type, const ir_ref *lanes)
{
    ir_builder *b = l->builder;
    ir_ref words[WORDS] = {0};
    unsigned bits = ir_lane_bits(type);
    for (unsigned i = 0; i < vector_lane_count(type); i++) {
        ir_ref lane = ir_convert(b, IR_BITCAST, ir_lane_type(ir_integer_shape(type)), lanes[i]);
        ir_ref *word = &words[i * bits / 32];
        if (bits == 64) {
            word[0] = ir_convert(b, IR_TRUNC, GRAFT_I32, lane);
            word[1] = high_word(l, lane);
            continue;
        }
        lane = ir_convert(b, IR_ZEXT, GRAFT_I32, lane);
        *word = *word ? ir_op2(b, IR_OR, *word, ir_op2k(b, IR_SHL, lane, i * bits % 32)) : lane;
    }
    return ir_parts(b, type, words, WORDS);
}

static ir_ref from_lanes(lowering *l, ir_type type, const ir_ref *lanes)
{
    if (!l->target->has_vector_unit)
        return pack_into_words(l, type, lanes);
    bool can_splat = can_convert(l, IR_SPLAT, type, ir_lane_type(type));
    ir_ref vector = can_splat ? emit_splat(l, type, lanes[0]) : integer(l, GRAFT_I32X4, 0);
    for (unsigned i = can_splat; i < vector_lane_count(type); i++)
        vector = emit3(l, IR_INSERT_LANE, type, vector, lanes[i], integer(l, GRAFT_I32, i));
    return vector;
}

static ir_ref retype(lowering *l, ir_type type, ir_ref vector)
{
    if (l->target->has_vector_unit)
        return cast(l, type, vector);
    ir_ref words[WORDS];
    for (unsigned i = 0; i < WORDS; i++)
        words[i] = word_of(l, vector, i);
    return ir_parts(l->builder, type, words, WORDS);
}

static ir_ref zero_lane(lowering *l, ir_type type)
{
    return ir_constant(l->builder, ir_lane_type(type), &(graft_bits){0});
}

/* Memory. */

/* Moves an offset into the address if a later word's would overflow. */
static void make_room_in_offset(lowering *l, ir_instruction *access)
{
    if ((int32_t)access->c <= INT32_MAX - (int32_t)sizeof(graft_bits))
        return;
    access->a = ir_op2k(l->builder, IR_ADD, access->a, (int32_t)access->c);
    access->c = 0;
}

static ir_ref load_words(lowering *l, ir_type type, ir_ref address, int32_t offset, graft_aliases aliases,
                         unsigned flags)
{
    ir_ref words[WORDS];
    for (int32_t i = 0; i < WORDS; i++)
        words[i] = ir_load(l->builder, GRAFT_I32, address, offset + 4 * i, aliases, flags);
    return ir_parts(l->builder, type, words, WORDS);
}

/* The highest word goes first, so that a store that runs off the end of a memory traps with
 * nothing written. */
static void store_words(lowering *l, ir_ref address, int32_t offset, ir_ref vector, graft_aliases aliases,
                        unsigned flags)
{
    for (int32_t i = WORDS - 1; i >= 0; i--)
        ir_store(l->builder, address, offset + 4 * i, word_of(l, vector, (unsigned)i), aliases, flags);
}

ir_ref vector_load_words(lowering *l, ir_instruction load)
{
    make_room_in_offset(l, &load);
    return load_words(l, (ir_type)load.type, load.a, (int32_t)load.c, ir_access_aliases(l->function, &load),
                      ir_access_flags(&load) | GRAFT_UNALIGNED);
}

void vector_store_words(lowering *l, ir_instruction store)
{
    make_room_in_offset(l, &store);
    store_words(l, store.a, (int32_t)store.c, store.b, ir_access_aliases(l->function, &store),
                ir_access_flags(&store) | GRAFT_UNALIGNED);
}

static void store_in_scratch(lowering *l, ir_ref vector)
{
    if (!l->scratch)
        l->scratch = ir_stack_slot(l->builder, sizeof(graft_bits));
    if (l->target->has_vector_unit)
        ir_store(l->builder, l->scratch, 0, vector, GRAFT_ALIAS_ALL, 0);
    else
        store_words(l, l->scratch, 0, vector, GRAFT_ALIAS_ALL, 0);
}

static ir_ref address_in_scratch(lowering *l, ir_type type, ir_ref index)
{
    ir_builder *b = l->builder;
    index = ir_op2k(b, IR_AND, index, vector_lane_count(type) - 1);
    index = ir_convert(b, IR_ZEXT, l->function->pointer_type, index);
    return ir_op2(b, IR_ADD, l->scratch, ir_op2k(b, IR_SHL, index, __builtin_ctz(vector_lane_bytes(type))));
}

static ir_ref load_from_scratch(lowering *l, ir_type type, ir_ref index)
{
    return ir_load(l->builder, ir_lane_type(type), address_in_scratch(l, type, index), 0, GRAFT_ALIAS_ALL, 0);
}

ir_ref vector_lane_in_memory(lowering *l, ir_type type, ir_ref vector, ir_ref index)
{
    store_in_scratch(l, vector);
    return load_from_scratch(l, type, index);
}

/* Operations that cross lanes. */

static unsigned constant_index(const lowering *l, ir_type type, ir_ref index)
{
    return (unsigned)ir_constant_value(l->function, index) % vector_lane_count(type);
}

static ir_ref extract_from_words(lowering *l, const operation *o)
{
    if (ir_is_constant(l->function, o->y))
        return lane_of(l, o->type, o->x, constant_index(l, o->type, o->y));
    return vector_lane_in_memory(l, o->type, o->x, o->y);
}

static ir_ref insert_into_words(lowering *l, const operation *o)
{
    ir_builder *b = l->builder;
    if (!ir_is_constant(l->function, o->z)) {
        store_in_scratch(l, o->x);
        ir_store(b, address_in_scratch(l, o->type, o->z), 0, o->y, GRAFT_ALIAS_ALL, 0);
        return load_words(l, o->type, l->scratch, 0, GRAFT_ALIAS_ALL, 0);
    }
    unsigned index = constant_index(l, o->type, o->z);
    ir_ref lanes[MAX_LANES], words[WORDS];
    for (unsigned i = 0; i < vector_lane_count(o->type); i++)
        lanes[i] = i == index ? o->y : zero_lane(l, o->type);
    ir_ref placed = pack_into_words(l, o->type, lanes);
    graft_bits kept = {.halves = {UINT64_MAX, UINT64_MAX}};
    vector_set_lane(&kept, o->type, index, 0);
    for (unsigned i = 0; i < WORDS; i++) {
        ir_ref rest = ir_op2k(b, IR_AND, word_of(l, o->x, i), (int32_t)vector_lane(&kept, GRAFT_I32X4, i));
        words[i] = ir_op2(b, IR_OR, rest, word_of(l, placed, i));
    }
    return ir_parts(b, o->type, words, WORDS);
}

static ir_ref shuffle_lanes(lowering *l, const operation *o)
{
    shuffle_mask mask = shuffle_mask_of(l->function, o->z);
    uint8_t picks[MAX_LANES];
    unsigned size = 4;
    while (!shuffle_widen(&mask, size, picks))
        size /= 2;
    ir_type type = vector_with_lane_bytes(size);
    unsigned count = vector_lane_count(type);
    ir_ref lanes[MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        lanes[i] = picks[i] == SHUFFLE_ANY
                       ? zero_lane(l, type)
                       : lane_of(l, type, picks[i] < count ? o->x : o->y, picks[i] % count);
    return from_lanes(l, type, lanes);
}

static ir_ref swizzle_through_stack(lowering *l, const operation *o)
{
    ir_ref lanes[MAX_LANES];
    store_in_scratch(l, o->x);
    for (unsigned i = 0; i < MAX_LANES; i++) {
        ir_ref index = ir_convert(l->builder, IR_ZEXT, GRAFT_I32, lane_of(l, o->type, o->y, i));
        ir_ref picked = load_from_scratch(l, o->type, index);
        lanes[i] = emit_choice(l, GRAFT_I8, emit2k(l, IR_ULT, GRAFT_I32, index, MAX_LANES), picked,
                               zero_lane(l, o->type));
    }
    return from_lanes(l, o->type, lanes);
}

static ir_ref reduce(lowering *l, const operation *o)
{
    ir_builder *b = l->builder;
    ir_type type = o->op == IR_ANY_TRUE ? GRAFT_I32X4 : o->type;
    ir_ref total = 0;
    for (unsigned i = 0; i < vector_lane_count(type); i++) {
        ir_ref term = lane_of(l, type, o->x, i);
        if (o->op == IR_ALL_TRUE)
            term = ir_op2k(b, IR_EQ, term, 0);
        else if (o->op == IR_BITMASK)
            term = ir_op2k(b, IR_SHL, ir_op2k(b, IR_SLT, term, 0), i);
        total = total ? ir_op2(b, IR_OR, total, term) : term;
    }
    return o->op == IR_BITMASK ? total : ir_op2k(b, o->op == IR_ANY_TRUE ? IR_NE : IR_EQ, total, 0);
}

/* Operations whose result is built a lane at a time. */

static ir_ref converted_lane(lowering *l, const operation *o, ir_op op, ir_ref vector, unsigned index)
{
    return emit_convert(l, op, ir_lane_type(o->result), ir_lane_type(o->type),
                        lane_of(l, o->type, vector, index));
}

/* One of the two terms that make a lane of a pair sum or of a dot product. */
static ir_ref pair_term(lowering *l, const operation *o, unsigned index)
{
    ir_ref term = converted_lane(l, o, o->op == IR_UADD_PAIRS ? IR_ZEXT : IR_SEXT, o->x, index);
    return o->op == IR_DOT ? ir_op2(l->builder, IR_MUL, term, converted_lane(l, o, IR_SEXT, o->y, index))
                           : term;
}

static ir_ref lane_of_another_width(lowering *l, const operation *o, unsigned i)
{
    unsigned count = vector_lane_count(o->type);
    switch (o->op) {
    case IR_SPLAT: return o->x;
    case IR_SEXT_HIGH: return converted_lane(l, o, IR_SEXT, o->x, count / 2 + i);
    case IR_ZEXT_HIGH: return converted_lane(l, o, IR_ZEXT, o->x, count / 2 + i);
    case IR_SNARROW_SAT:
    case IR_UNARROW_SAT:
    case IR_SUNARROW_SAT:
        return converted_lane(l, o, (ir_op)(o->op - IR_SNARROW_SAT + IR_STRUNC_SAT), i < count ? o->x : o->y,
                              i % count);
    case IR_SADD_PAIRS:
    case IR_UADD_PAIRS:
    case IR_DOT: {
        ir_ref even = pair_term(l, o, 2 * i);
        return ir_op2(l->builder, IR_ADD, even, pair_term(l, o, 2 * i + 1));
    }
    default: return i < count ? converted_lane(l, o, o->op, o->x, i) : zero_lane(l, o->result);
    }
}

static ir_ref lane_of_same_width(lowering *l, const operation *o, unsigned i)
{
    const ir_ref operands[3] = {o->x, o->y, o->z};
    ir_ref in[3];
    for (unsigned n = 0; n < 3; n++)
        in[n] = ir_is_vector(ir_type_of(l->function, operands[n])) ? lane_of(l, o->type, operands[n], i)
                                                                   : operands[n];
    ir_type type = ir_lane_type(o->type), result = ir_lane_type(o->result);
    if (o->op == IR_BIT_SELECT)
        return emit2(l, IR_XOR, type, emit2(l, IR_AND, type, emit2(l, IR_XOR, type, in[1], in[2]), in[0]),
                     in[2]);
    ir_ref lane = emit3(l, o->op, type, in[0], in[1], in[2]);
    return ir_is_comparison(o->op)
               ? emit_choice(l, result, lane, integer(l, result, -1), integer(l, result, 0))
               : lane;
}

static ir_ref map_lanes(lowering *l, operation o)
{
    if ((o.op >= IR_AND && o.op <= IR_NOT) || o.op == IR_SELECT || o.op == IR_BIT_SELECT)
        o.type = o.result = GRAFT_I32X4;
    unsigned form = ir_ops[o.op].form;
    bool keeps_width = form != IR_FORM_CONVERT && form != IR_FORM_NARROW && form != IR_FORM_DOT;
    ir_ref lanes[MAX_LANES];
    for (unsigned i = 0; i < vector_lane_count(o.result); i++)
        lanes[i] = keeps_width ? lane_of_same_width(l, &o, i) : lane_of_another_width(l, &o, i);
    return from_lanes(l, o.result, lanes);
}

ir_ref vector_lane_by_lane(lowering *l, const operation *o)
{
    bool has_unit = l->target->has_vector_unit;
    switch (o->op) {
    case IR_BITCAST: return retype(l, o->result, o->x);
    case IR_EXTRACT_LANE: return has_unit ? 0 : extract_from_words(l, o);
    case IR_INSERT_LANE: return has_unit ? 0 : insert_into_words(l, o);
    case IR_SHUFFLE: return retype(l, o->result, shuffle_lanes(l, o));
    case IR_SWIZZLE: return swizzle_through_stack(l, o);
    case IR_ANY_TRUE:
    case IR_ALL_TRUE:
    case IR_BITMASK: return reduce(l, o);
    default: return o->op >= IR_AND_NOT ? 0 : retype(l, o->result, map_lanes(l, *o));
    }
}
