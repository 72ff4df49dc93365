/* Turns a list of nodes, one for each lane, into one vector expression. Most integer operations need only the
 * low bits of their operands, and so stay in the lanes that were asked for. The others work in the narrowest
 * lanes that hold their operands whole, and their results are narrowed. Lanes that differ in kind are
 * blended. */
#include "core/eval/lanes.h"
#include "core/vectorise/loop.h"

enum { MAX_LISTS = 800 };

typedef struct lane_list {
    node_id at[VECTOR_BYTES]; /* 0 beyond the last lane */
} lane_list;

struct packed_lanes {
    lane_list lanes;
    ir_type type;
    pack_id pack;
};

static unsigned lanes_in(ir_type lane_type)
{
    return VECTOR_BYTES / ir_types[lane_type].size;
}

static ir_type wider(ir_type lane_type)
{
    return (ir_type)(lane_type + 1);
}

static const node *first_of(const vector_loop *l, const lane_list *lanes)
{
    unsigned i = 0;
    while (i + 1 < VECTOR_BYTES && !lanes->at[i])
        i++;
    return node_at(l, lanes->at[i]);
}

static ir_range range_of_lanes(const vector_loop *l, const lane_list *lanes)
{
    ir_range range = first_of(l, lanes)->range;
    for (unsigned i = 0; i < VECTOR_BYTES; i++)
        range = lanes->at[i] ? range_union(range, node_at(l, lanes->at[i])->range) : range;
    return range;
}

static lane_list operands_of(const vector_loop *l, const lane_list *lanes, unsigned which)
{
    lane_list operands;
    for (unsigned i = 0; i < VECTOR_BYTES; i++) {
        const node *lane = node_at(l, lanes->at[i]);
        operands.at[i] = which == 0 ? lane->a : which == 1 ? lane->b : lane->c;
    }
    return operands;
}

static pack_id pack_list(vector_loop *l, const lane_list *lanes, ir_type type);

static pack_id pack_operand(vector_loop *l, const lane_list *lanes, unsigned which, ir_type type)
{
    lane_list operands = operands_of(l, lanes, which);
    return pack_list(l, &operands, type);
}

static pack_id pack_constants(vector_loop *l, const lane_list *lanes, ir_type type)
{
    pack made = {IR_CONST, .type = ir_vector_of(type)};
    for (unsigned i = 0; i < lanes_in(type); i++)
        eval_set_lane(&made.bits, made.type, i,
                      (uint64_t)(lanes->at[i] ? node_at(l, lanes->at[i]) : first_of(l, lanes))->value);
    return pack_add(l, made);
}

static bool is_short(const stream *s)
{
    return s->high - s->low < VECTOR_BYTES;
}

/* Where to load 16 bytes that hold `wanted`, the lowest byte still missing. Other lanes can share them if
 * they lie on the stream's own grid, unless one load elsewhere would do. None reaches outside the stream. */
static int64_t choose_window(const stream *s, int64_t wanted, int64_t last)
{
    int64_t start = wanted - (wanted - s->low) % VECTOR_BYTES;
    if (last >= start + VECTOR_BYTES && last < wanted + VECTOR_BYTES)
        start = wanted;
    return start < s->high - VECTOR_BYTES ? start : s->high - VECTOR_BYTES;
}

static pack_id pack_loads(vector_loop *l, const lane_list *lanes, ir_type type)
{
    const node first = *first_of(l, lanes);
    const stream *s = &l->streams[first.a];
    if (is_short(s))
        return pack_add(l, (pack){IR_LOAD, type, .a = first.a, .position = first.value});
    int64_t positions[VECTOR_BYTES], last = s->low;
    unsigned size = ir_types[type].size, missing = 0;
    for (unsigned i = 0; i < VECTOR_BYTES; i++) {
        positions[i] = node_at(l, lanes->at[i / size])->value + i % size;
        missing |= (lanes->at[i / size] != 0) << i;
        last = lanes->at[i / size] && positions[i] > last ? positions[i] : last;
    }
    graft_bits mask = {.halves = {UINT64_MAX, UINT64_MAX}};
    pack_id gathered = 0;
    while (missing && !l->is_refused) {
        int64_t wanted = last;
        for (unsigned i = 0; i < VECTOR_BYTES; i++)
            wanted = missing >> i & 1 && positions[i] < wanted ? positions[i] : wanted;
        int64_t start = choose_window(s, wanted, last);
        pack_id window = pack_add(l, (pack){IR_LOAD, GRAFT_I8X16, .a = first.a, .position = start});
        for (unsigned i = 0; i < VECTOR_BYTES; i++) {
            if (missing >> i & 1 && positions[i] < start + VECTOR_BYTES) {
                mask.bytes[i] = (uint8_t)(positions[i] - start + (gathered ? VECTOR_BYTES : 0));
                missing &= ~(1u << i);
            }
        }
        if (!gathered && missing) {
            gathered = window;
            continue;
        }
        gathered = pack_shuffle(l, gathered ? gathered : window, window, mask);
        for (unsigned i = 0; i < VECTOR_BYTES; i++)
            mask.bytes[i] = mask.bytes[i] == ANY_BYTE ? ANY_BYTE : (uint8_t)i;
    }
    return gathered;
}

static pack_id widen(vector_loop *l, pack_id narrow, ir_op extension, ir_type from, ir_type to)
{
    for (; from < to; from = wider(from))
        narrow = pack_operation(l, extension, wider(from), from, narrow, 0);
    return narrow;
}

typedef pack_id packer(vector_loop *l, const lane_list *lanes, ir_type type);

/* Packs each half of the lanes at twice their width. */
static void pack_halves(vector_loop *l, const lane_list *lanes, ir_type type, packer *how, pack_id halves[2])
{
    unsigned count = lanes_in(type) / 2;
    for (size_t half = 0; half < 2; half++) {
        lane_list some = {{0}};
        memcpy(some.at, lanes->at + half * count, count * sizeof *some.at);
        halves[half] = first_of(l, &some)->op ? how(l, &some, wider(type)) : 0;
    }
    halves[0] = halves[0] ? halves[0] : halves[1];
    halves[1] = halves[1] ? halves[1] : halves[0];
}

static pack_id narrow(vector_loop *l, const lane_list *lanes, ir_type type)
{
    pack_id halves[2];
    pack_halves(l, lanes, type, pack_list, halves);
    ir_range range = range_of_lanes(l, lanes);
    if (type < GRAFT_I32 && (range_fits(range, type, false) || range_fits(range, type, true)))
        return pack_operation(l, range_fits(range, type, false) ? IR_SNARROW_SAT : IR_SUNARROW_SAT, type,
                              wider(type), halves[0], halves[1]);
    graft_bits low_halves;
    for (unsigned i = 0, size = ir_types[type].size; i < VECTOR_BYTES; i++)
        low_halves.bytes[i] = (uint8_t)(i / size * 2 * size + i % size);
    return pack_shuffle(l, halves[0], halves[1], low_halves);
}

static pack_id saturate_signed(vector_loop *l, const lane_list *lanes, ir_type type)
{
    pack_id halves[2];
    if (range_fits(range_of_lanes(l, lanes), type, false))
        return pack_list(l, lanes, type);
    pack_halves(l, lanes, type, saturate_signed, halves);
    return pack_operation(l, IR_SNARROW_SAT, type, wider(type), halves[0], halves[1]);
}

/* Narrowing with saturation does the work of clamps at the lanes' own limits. */
static pack_id narrow_clamped(vector_loop *l, const lane_list *lanes, ir_type type)
{
    ir_range range = range_of_lanes(l, lanes), limits = range_of_type(type);
    bool is_unsigned = !range_fits(range, type, false);
    if (type >= GRAFT_I32 || first_of(l, lanes)->type > GRAFT_I32 || !range_fits(range, type, is_unsigned))
        return narrow(l, lanes, type);
    limits = is_unsigned ? (ir_range){0, (int64_t)ir_lane_mask(type)} : limits;
    lane_list bare = *lanes;
    for (unsigned i = 0; i < VECTOR_BYTES; i++) {
        for (const node *clamp = node_at(l, bare.at[i]);
             (clamp->op == IR_SMIN || clamp->op == IR_SMAX) && !has_view(clamp);
             clamp = node_at(l, bare.at[i])) {
            const node *limit = node_at(l, clamp->b);
            if (limit->op != IR_CONST || limit->value != (clamp->op == IR_SMIN ? limits.high : limits.low))
                break;
            bare.at[i] = clamp->a;
        }
    }
    pack_id halves[2];
    pack_halves(l, &bare, type, saturate_signed, halves);
    return pack_operation(l, is_unsigned ? IR_SUNARROW_SAT : IR_SNARROW_SAT, type, wider(type), halves[0],
                          halves[1]);
}

static pack_id apply(vector_loop *l, ir_op op, const lane_list *lanes, ir_type type)
{
    bool is_binary = first_of(l, lanes)->b;
    pack_id left = pack_operand(l, lanes, 0, type);
    ir_type result = ir_is_comparison(op) ? ir_integer_shape(type) : type;
    return pack_operation(l, op, result, type, left, is_binary ? pack_operand(l, lanes, 1, type) : 0);
}

static ir_op with_sign(ir_op op, bool is_unsigned)
{
    if (op >= IR_SMIN && op <= IR_UMAX)
        return (ir_op)((op - IR_SMIN) % 2 + (is_unsigned ? IR_UMIN : IR_SMIN));
    return op >= IR_SLT && op <= IR_UGT ? (ir_op)((op - IR_SLT) % 4 + (is_unsigned ? IR_ULT : IR_SLT)) : op;
}

/* The operation that orders whole operands rightly in these lanes, or 0 if they are too narrow. */
static ir_op ordering_in(const vector_loop *l, const lane_list *lanes, ir_type type)
{
    const node *first = first_of(l, lanes);
    lane_list left = operands_of(l, lanes, 0), right = operands_of(l, lanes, first->b != 0);
    ir_range range = range_union(range_of_lanes(l, &left), range_of_lanes(l, &right));
    ir_type own = node_at(l, first->a)->type;
    if (ir_types[own].size == ir_types[type].size)
        return first->op;
    if (!ir_is_integer(own))
        return 0;
    /* Cutting off copies of the sign bit keeps the unsigned order too. */
    if (range_fits(range, type, false))
        return range.low >= 0 ? with_sign(first->op, false) : first->op;
    return range_fits(range, type, true) && first->op != IR_ABS ? with_sign(first->op, true) : 0;
}

static pack_id pack_comparison(vector_loop *l, const lane_list *lanes, ir_type type)
{
    ir_type own = node_at(l, first_of(l, lanes)->a)->type;
    if (ir_types[own].size < ir_types[type].size)
        return widen(l, pack_list(l, lanes, ir_integer_shape(own)), IR_SEXT, ir_integer_shape(own), type);
    ir_op op = ordering_in(l, lanes, type);
    return op ? apply(l, op, lanes, ir_is_float(own) ? own : type) : narrow(l, lanes, type);
}

static pack_id pack_shift(vector_loop *l, const lane_list *lanes, ir_type type)
{
    node first = *first_of(l, lanes), count = *node_at(l, first.b);
    lane_list shifted = operands_of(l, lanes, 0);
    l->is_refused |= count.op != IR_CONST && (count.op != IR_PARAM || !loop_is_invariant(l, count.a));
    if (type != first.type) {
        ir_range range = range_of_lanes(l, &shifted);
        bool is_short = count.op == IR_CONST && count.value >= 0 && count.value < ir_lane_bits(type);
        bool is_whole =
            range_fits(range, type, true) || (first.op == IR_SAR && range_fits(range, type, false));
        if (!is_short || (first.op != IR_SHL && !is_whole))
            return narrow(l, lanes, type);
        first.op = first.op == IR_SAR && range.low >= 0 ? IR_SHR : first.op;
    }
    return pack_operation(l, first.op, type, type, pack_list(l, &shifted, type), first.b);
}

/* The low bits of x >> k need only k more of x, however wide x is. */
static pack_id pack_right_shift(vector_loop *l, const lane_list *lanes, ir_type type)
{
    const node *first = first_of(l, lanes), *count = node_at(l, first->b);
    lane_list shifted = operands_of(l, lanes, 0);
    if (type >= GRAFT_I32 || wider(type) >= first->type || count->op != IR_CONST || count->value < 1 ||
        count->value > ir_lane_bits(type) || range_fits(range_of_lanes(l, &shifted), wider(type), true))
        return pack_shift(l, lanes, type);
    node_id by = first->b;
    ir_type own = first->type;
    for (unsigned i = 0; i < VECTOR_BYTES; i++) {
        node_id cut = shifted.at[i] ? node_operation(l, IR_TRUNC, wider(type), shifted.at[i], 0) : 0;
        shifted.at[i] = cut ? node_operation(l, IR_SHR, own, node_operation(l, IR_ZEXT, own, cut, 0), by) : 0;
    }
    return l->is_refused ? 0 : pack_list(l, &shifted, type);
}

static pack_id convert_doubles(vector_loop *l, const lane_list *lanes, ir_type type)
{
    const node *first = first_of(l, lanes);
    (void)type;
    return pack_operation(l, first->op, first->type, GRAFT_F64, pack_operand(l, lanes, 0, GRAFT_F64), 0);
}

static pack_id pack_conversion(vector_loop *l, const lane_list *lanes, ir_type type)
{
    const node first = *first_of(l, lanes);
    ir_type from = node_at(l, first.a)->type;
    l->is_refused |= from == GRAFT_I64 || first.type == GRAFT_I64;
    if (type != first.type)
        return narrow(l, lanes, type);
    if (from != GRAFT_F64)
        return pack_operation(l, first.op, type, from, pack_operand(l, lanes, 0, from), 0);
    pack_id halves[2];
    pack_halves(l, lanes, type, convert_doubles, halves);
    return pack_shuffle(l, halves[0], halves[1],
                        (graft_bits){.halves = {0x0706050403020100, 0x1716151413121110}});
}

static pack_id pack_high_product(vector_loop *l, const lane_list *lanes, ir_type type)
{
    const node first = *first_of(l, lanes);
    l->is_refused |= first.type != GRAFT_I32;
    if (type != first.type)
        return narrow(l, lanes, type);
    pack_id left = pack_operand(l, lanes, 0, type), right = pack_operand(l, lanes, 1, type), halves[2];
    for (int half = 0; half < 2; half++) {
        ir_op extension = (first.op == IR_SMUL_HIGH ? IR_SEXT : IR_ZEXT) + half * (IR_SEXT_HIGH - IR_SEXT);
        pack_id wide = pack_operation(l, extension, GRAFT_I64, type, left, 0);
        halves[half] = pack_operation(l, IR_MUL, GRAFT_I64, GRAFT_I64, wide,
                                      pack_operation(l, extension, GRAFT_I64, type, right, 0));
    }
    return pack_shuffle(l, halves[0], halves[1],
                        (graft_bits){.halves = {0x0f0e0d0c07060504, 0x1f1e1d1c17161514}});
}

static pack_id pack_select(vector_loop *l, const lane_list *lanes, ir_type type)
{
    ir_type bits = ir_vector_of(ir_integer_shape(type));
    pack made = {IR_BIT_SELECT, bits, bits, .a = pack_operand(l, lanes, 0, ir_integer_shape(type))};
    made.b = pack_operand(l, lanes, 1, type);
    made.c = pack_operand(l, lanes, 2, type);
    return pack_add(l, made);
}

static pack_id pack_alike(vector_loop *l, const lane_list *lanes, ir_type type)
{
    const node first = *first_of(l, lanes);
    ir_op op = first.op;
    if (op == IR_CONST)
        return pack_constants(l, lanes, type);
    if (op == IR_PARAM)
        return pack_add(
            l, (pack){IR_SPLAT, ir_vector_of(type), .a = (pack_id)(first_of(l, lanes) - l->nodes.items)});
    if (op == IR_LOAD)
        return pack_loads(l, lanes, type);
    ir_type from = node_at(l, first.a)->type;
    switch (op) {
    case IR_ADD:
    case IR_SUB:
    case IR_MUL:
    case IR_NEG:
    case IR_AND:
    case IR_OR:
    case IR_XOR:
    case IR_NOT: return apply(l, op, lanes, type);
    case IR_SMIN:
    case IR_SMAX:
    case IR_UMIN:
    case IR_UMAX:
    case IR_ABS:
        op = ordering_in(l, lanes, type);
        return op ? apply(l, op, lanes, type) : narrow_clamped(l, lanes, type);
    case IR_SMUL_HIGH:
    case IR_UMUL_HIGH: return pack_high_product(l, lanes, type);
    case IR_POPCOUNT: return type == first.type ? apply(l, op, lanes, type) : narrow(l, lanes, type);
    case IR_SHL: return pack_shift(l, lanes, type);
    case IR_SHR:
    case IR_SAR: return pack_right_shift(l, lanes, type);
    case IR_TRUNC: return pack_operand(l, lanes, 0, type);
    case IR_SEXT:
    case IR_ZEXT: return widen(l, pack_operand(l, lanes, 0, from < type ? from : type), op, from, type);
    case IR_BITCAST: return type == first.type ? pack_operand(l, lanes, 0, from) : narrow(l, lanes, type);
    case IR_SELECT: return pack_select(l, lanes, type);
    case IR_FCONVERT:
    case IR_SINT_TO_FLOAT:
    case IR_UINT_TO_FLOAT:
    case IR_FLOAT_TO_SINT_SAT:
    case IR_FLOAT_TO_UINT_SAT: return pack_conversion(l, lanes, type);
    default:
        if (ir_is_comparison(op))
            return pack_comparison(l, lanes, type);
        l->is_refused |= op < IR_FADD || op > IR_FNEAREST || op == IR_FCOPYSIGN;
        return apply(l, op, lanes, type);
    }
}

static bool are_alike(const vector_loop *l, const node *one, const node *other)
{
    if (one->op != other->op || (one->type != other->type && one->op != IR_CONST))
        return false;
    if (one->op == IR_PARAM || (one->op == IR_LOAD && is_short(&l->streams[one->a])))
        return one == other;
    if (one->op == IR_LOAD || one->op == IR_CONST)
        return one->a == other->a;
    return node_at(l, one->a)->type == node_at(l, other->a)->type &&
           (ir_ops[one->op].form != IR_FORM_SHIFT || one->b == other->b);
}

static pack_id blend_kinds(vector_loop *l, const lane_list *lanes, ir_type type)
{
    lane_list alike = {{0}}, others = {{0}};
    const node *first = first_of(l, lanes);
    for (unsigned i = 0; i < lanes_in(type); i++)
        (are_alike(l, first, node_at(l, lanes->at[i])) ? &alike : &others)->at[i] = lanes->at[i];
    pack_id packed = pack_alike(l, &alike, type);
    if (!first_of(l, &others)->op)
        return packed;
    graft_bits mask;
    for (unsigned i = 0, size = ir_types[type].size; i < VECTOR_BYTES; i++)
        mask.bytes[i] = (uint8_t)(others.at[i / size] ? VECTOR_BYTES + i : i);
    return pack_shuffle(l, packed, pack_list(l, &others, type), mask);
}

static pack_id pack_list(vector_loop *l, const lane_list *lanes, ir_type type)
{
    l->is_refused |= l->packed.count >= MAX_LISTS;
    for (unsigned i = 0; i < VECTOR_BYTES; i++)
        l->is_refused |= has_view(node_at(l, lanes->at[i]));
    if (l->is_refused)
        return 0;
    CORE_ASSERT(first_of(l, lanes)->op && ir_types[type].size <= ir_types[first_of(l, lanes)->type].size);
    arena_spend(l->arena, l->packed.count);
    for (const struct packed_lanes *known = l->packed.items; known < l->packed.items + l->packed.count;
         known++)
        if (known->type == type && !memcmp(&known->lanes, lanes, sizeof *lanes))
            return known->pack;
    pack_id packed = blend_kinds(l, lanes, type);
    ARENA_PUSH(l->arena, l->packed, ((struct packed_lanes){*lanes, type, packed}));
    return packed;
}

pack_id pack_lanes(vector_loop *l, const node_id *lanes, ir_type lane_type)
{
    lane_list list = {{0}};
    if (!l->packs.count)
        ARENA_PUSH(l->arena, l->packs, (pack){0});
    memcpy(list.at, lanes, lanes_in(lane_type) * sizeof *lanes);
    return pack_list(l, &list, lane_type);
}
