/* Lowers a shuffle to the cheapest sequence of steps that the target prices.
 * One step is best. Otherwise the bytes are gathered by one step and put in order by another, or each operand
 * is put in order and one step joins them. The general table is the last of these: two swizzles, joined by
 * OR. */
#include "core/lower/vector/shuffle.h"

enum { TWO_STEPS = 2 * SHUFFLE_INSTRUCTION };

typedef enum strategy { ONE_STEP, GATHER_FIRST, ARRANGE_FIRST, ARRANGE_AND_MERGE, BY_NARROWING } strategy;

typedef struct plan {
    strategy strategy;
    unsigned cost;
    /* GATHER_FIRST: join, then arrange[0]. ARRANGE_FIRST: arrange each operand, then join. */
    shuffle_mask join, arrange[2];
    shuffle_step unzip; /* BY_NARROWING */
} plan;

typedef struct planner {
    const lowering *l;
    const shuffle_mask *mask;
    bool is_second_constant; /* then arranging it is free */
    plan best;
} planner;

static shuffle_mask mask_filled(uint8_t byte)
{
    shuffle_mask mask;
    memset(mask.bytes, byte, sizeof mask.bytes);
    return mask;
}

static unsigned step_cost(const planner *p, const shuffle_mask *mask)
{
    shuffle_step step;
    return shuffle_classify(p->l->target, mask, &step);
}

static void offer(planner *p, plan candidate)
{
    if (candidate.cost < p->best.cost)
        p->best = candidate;
}

/* `gather` must bring each wanted byte into some place. */
static void try_gathering(planner *p, shuffle_mask gather)
{
    plan candidate = {GATHER_FIRST, .join = mask_filled(SHUFFLE_ANY), .arrange = {mask_filled(SHUFFLE_ANY)}};
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++) {
        uint8_t byte = p->mask->bytes[place];
        if (byte == SHUFFLE_ANY)
            continue;
        const uint8_t *found = memchr(gather.bytes, byte, SHUFFLE_BYTES);
        if (!found)
            return;
        candidate.arrange[0].bytes[place] = (uint8_t)(found - gather.bytes);
        candidate.join.bytes[found - gather.bytes] = byte;
    }
    candidate.cost = step_cost(p, &candidate.join) + step_cost(p, &candidate.arrange[0]);
    offer(p, candidate);
}

static unsigned arranging_cost(const planner *p, const plan *candidate)
{
    return step_cost(p, &candidate->arrange[0]) +
           (p->is_second_constant ? 0 : step_cost(p, &candidate->arrange[1]));
}

/* `join` must take each place from the operand that has the byte wanted there. */
static void try_arranging(planner *p, shuffle_mask join)
{
    plan candidate = {ARRANGE_FIRST, .join = join,
                      .arrange = {mask_filled(SHUFFLE_ANY), mask_filled(SHUFFLE_ANY)}};
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++) {
        uint8_t byte = p->mask->bytes[place], joined = join.bytes[place];
        if (byte == SHUFFLE_ANY) {
            candidate.join.bytes[place] = SHUFFLE_ANY;
            continue;
        }
        if (byte / SHUFFLE_BYTES != joined / SHUFFLE_BYTES)
            return;
        candidate.arrange[byte / SHUFFLE_BYTES].bytes[joined % SHUFFLE_BYTES] = byte % SHUFFLE_BYTES;
    }
    candidate.cost = arranging_cost(p, &candidate) + step_cost(p, &candidate.join);
    offer(p, candidate);
}

static void try_pattern(planner *p, shuffle_class kind, unsigned size, unsigned amount)
{
    shuffle_mask pattern =
        shuffle_pattern(&(shuffle_step){.kind = kind, .lane_bytes = size, .amount = amount});
    for (unsigned order = 0; order < 2 && p->best.cost > TWO_STEPS; order++) {
        try_gathering(p, pattern);
        try_arranging(p, pattern);
        for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
            pattern.bytes[i] ^= SHUFFLE_BYTES;
    }
}

/* A blend gathers bytes where they are, and joins them where they are wanted. */
static void try_blends(planner *p)
{
    shuffle_mask gather = mask_filled(SHUFFLE_ANY), join = gather;
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++) {
        uint8_t byte = p->mask->bytes[place];
        if (byte != SHUFFLE_ANY) {
            gather.bytes[byte % SHUFFLE_BYTES] = byte;
            join.bytes[place] = (uint8_t)((byte & SHUFFLE_BYTES) + place);
        }
    }
    try_gathering(p, gather);
    try_arranging(p, join);
}

/* Half moves gather any two words of each operand. */
static void try_half_moves(planner *p)
{
    shuffle_step step = {.kind = SHUFFLE_HALVES, .lane_bytes = 4};
    unsigned found[2] = {0, 0};
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++) {
        unsigned byte = p->mask->bytes[place], operand = byte / SHUFFLE_BYTES,
                 word = byte % SHUFFLE_BYTES / 4;
        if (byte == SHUFFLE_ANY || memchr(&step.lanes[2 * operand], (int)word, found[operand]))
            continue;
        if (found[operand] == 2)
            return;
        step.lanes[2 * operand + found[operand]++] = (uint8_t)word;
    }
    try_gathering(p, shuffle_pattern(&step));
}

static void try_merging(planner *p)
{
    plan candidate = {.strategy = ARRANGE_AND_MERGE};
    for (unsigned operand = 0; operand < 2; operand++)
        for (unsigned place = 0; place < SHUFFLE_BYTES; place++) {
            uint8_t byte = p->mask->bytes[place];
            candidate.arrange[operand].bytes[place] = byte == SHUFFLE_ANY               ? SHUFFLE_ANY
                                                      : byte / SHUFFLE_BYTES == operand ? byte % SHUFFLE_BYTES
                                                                                        : SHUFFLE_ZERO;
        }
    candidate.cost = arranging_cost(p, &candidate) + SHUFFLE_INSTRUCTION;
    offer(p, candidate);
}

static bool matches(const shuffle_mask *mask, const shuffle_step *step)
{
    shuffle_mask pattern = shuffle_pattern(step);
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        if (mask->bytes[i] != SHUFFLE_ANY &&
            mask->bytes[i] != (pattern.bytes[i] ^ step->left * SHUFFLE_BYTES))
            return false;
    return true;
}

/* Lanes that were masked or shifted into the low half of a pair survive a saturating narrowing. */
static void try_narrowing(planner *p, unsigned size, unsigned odd)
{
    if (!vector_is_legal(p->l, IR_SUNARROW_SAT, vector_with_lane_bytes(2 * size)))
        return;
    for (unsigned left = 0; left < 2; left++) {
        shuffle_step unzip = {SHUFFLE_UNZIP, size, odd, .left = left, .right = !left};
        if (matches(p->mask, &unzip))
            offer(p, (plan){BY_NARROWING, 3 * SHUFFLE_INSTRUCTION + (odd ? 0 : SHUFFLE_CONSTANT),
                            .unzip = unzip});
    }
}

static void try_several_steps(planner *p)
{
    try_blends(p);
    try_half_moves(p);
    for (unsigned size = 8; size; size /= 2) {
        try_pattern(p, SHUFFLE_INTERLEAVE_LOW, size, 0);
        try_pattern(p, SHUFFLE_INTERLEAVE_HIGH, size, 0);
        for (unsigned odd = 0; odd < 2 && size < 8; odd++) {
            try_narrowing(p, size, odd);
            try_pattern(p, SHUFFLE_UNZIP, size, odd);
            try_pattern(p, SHUFFLE_TRANSPOSE, size, odd);
        }
    }
    for (unsigned amount = 1; amount < SHUFFLE_BYTES; amount++)
        try_pattern(p, SHUFFLE_CONCATENATE, 1, amount);
}

static plan make_plan(const lowering *l, const shuffle *s)
{
    planner p = {
        l, &s->mask, vector_source(l->function, s->operands[1]).op == IR_CONST, {.strategy = ONE_STEP}};
    p.best.cost = step_cost(&p, &s->mask);
    if (p.best.cost > TWO_STEPS && shuffle_uses(&s->mask, 1)) {
        try_merging(&p);
        try_several_steps(&p);
    }
    return p.best;
}

unsigned shuffle_cost(const lowering *l, const shuffle *s)
{
    return make_plan(l, s).cost;
}

static ir_ref mask_constant(lowering *l, const shuffle_mask *mask, uint8_t for_zero)
{
    graft_bits bits;
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        bits.bytes[i] = mask->bytes[i] == SHUFFLE_ZERO ? for_zero : mask->bytes[i];
    return ir_constant(l->builder, GRAFT_I8X16, &bits);
}

static ir_ref second_operand(lowering *l, const shuffle *s)
{
    return shuffle_uses(&s->mask, 2) ? integer(l, GRAFT_I8X16, 0) : s->operands[1];
}

ir_ref shuffle_emit(lowering *l, ir_type type, const shuffle *s)
{
    return emit3(l, IR_SHUFFLE, type, s->operands[0], second_operand(l, s),
                 mask_constant(l, &s->mask, SHUFFLE_BYTES));
}

ir_ref emit_shuffle(lowering *l, shuffle_class kind, unsigned lane_bytes, unsigned amount, ir_ref left,
                    ir_ref right)
{
    shuffle_step step = {.kind = kind, .lane_bytes = lane_bytes, .amount = amount};
    return shuffle_emit(l, ir_type_of(l->function, left), &(shuffle){{left, right}, shuffle_pattern(&step)});
}

static ir_ref emit_mask(lowering *l, const shuffle *s)
{
    graft_bits kept;
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        kept.bytes[i] = s->mask.bytes[i] == SHUFFLE_ZERO ? 0 : UINT8_MAX;
    return emit2(l, IR_AND, GRAFT_I8X16, s->operands[0], ir_constant(l->builder, GRAFT_I8X16, &kept));
}

static ir_ref emit_one_step(lowering *l, const operation *o, const shuffle *s)
{
    shuffle_step step;
    shuffle_classify(l->target, &s->mask, &step);
    vector_name_rule(l, o, "%s, %u-bit lanes", shuffle_class_name(step.kind), 8 * step.lane_bytes);
    if (step.kind == SHUFFLE_MOVE)
        return s->operands[0];
    if (step.kind == SHUFFLE_MASK)
        return emit_mask(l, s);
    if (step.kind == SHUFFLE_SWIZZLE)
        return emit2(l, vector_is_legal(l, IR_LOOKUP, GRAFT_I8X16) ? IR_LOOKUP : IR_SWIZZLE, GRAFT_I8X16,
                     s->operands[0], mask_constant(l, &s->mask, UINT8_MAX));
    ir_ref first = cast(l, o->type, s->operands[0]), second = cast(l, o->type, s->operands[1]);
    return ir_op3(l->builder, IR_SHUFFLE, first, second, mask_constant(l, &s->mask, SHUFFLE_BYTES));
}

static ir_ref emit_narrowing(lowering *l, const shuffle *s, const shuffle_step *unzip)
{
    ir_type pairs = vector_with_lane_bytes(2 * unzip->lane_bytes), lanes = vector_narrower(pairs);
    ir_ref halves[2] = {s->operands[unzip->left], s->operands[unzip->right]};
    for (unsigned i = 0; i < 2; i++)
        halves[i] = unzip->amount ? emit2k(l, IR_SHR, pairs, halves[i], ir_lane_bits(lanes))
                                  : emit2k(l, IR_AND, pairs, halves[i], (int64_t)ir_lane_mask(lanes));
    return emit2(l, IR_SUNARROW_SAT, pairs, halves[0], halves[1]);
}

static ir_ref emit_arranged(lowering *l, ir_type type, ir_ref operand, const shuffle_mask *mask)
{
    return shuffle_emit(l, type, &(shuffle){{operand, operand}, *mask});
}

static ir_ref emit_plan(lowering *l, const operation *o, const shuffle *s, const plan *p)
{
    static const char *const names[] = {
        [GATHER_FIRST] = "gather, then arrange",
        [ARRANGE_FIRST] = "arrange, then join",
        [ARRANGE_AND_MERGE] = "table, as each operand arranged and merged",
        [BY_NARROWING] = "unzip, by narrowing",
    };
    if (p->strategy == ONE_STEP)
        return emit_one_step(l, o, s);
    vector_name_rule(l, o, "%s", names[p->strategy]);
    if (p->strategy == BY_NARROWING)
        return emit_narrowing(l, s, &p->unzip);
    shuffle joined = {{s->operands[0], s->operands[1]}, p->join};
    if (p->strategy == GATHER_FIRST)
        return emit_arranged(l, o->type, shuffle_emit(l, o->type, &joined), &p->arrange[0]);
    for (unsigned i = 0; i < 2; i++)
        joined.operands[i] = emit_arranged(l, o->type, s->operands[i], &p->arrange[i]);
    if (p->strategy == ARRANGE_FIRST)
        return shuffle_emit(l, o->type, &joined);
    return emit2(l, IR_OR, GRAFT_I8X16, joined.operands[0], joined.operands[1]);
}

ir_ref shuffle_lower(lowering *l, const operation *o)
{
    shuffle s = shuffle_of(l->function, (ir_instruction){.a = o->x, .b = o->y, .c = o->z});
    plan best = make_plan(l, &s);
    return best.cost < SHUFFLE_IMPOSSIBLE ? cast(l, o->result, emit_plan(l, o, &s, &best)) : 0;
}
