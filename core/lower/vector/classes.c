/* Finds the cheapest class that a canonical shuffle mask belongs to.
 *
 * A class is defined once, by the byte that it puts in each place. Matching tries each of its few members,
 * and most fail at their first byte. So bytes that do not matter, exchanged operands and a zero operand need
 * no code of their own in any class. */
#include "core/lower/vector/shuffle.h"

enum { RIGHT = SHUFFLE_BYTES };

static const struct {
    const char *name;
    uint8_t sizes; /* the lane sizes that it comes in, as a sum */
    bool has_two_operands;
} classes[] = {
    [SHUFFLE_BROADCAST] = {"broadcast", 15, false},
    [SHUFFLE_REVERSE] = {"reverse", 7, false},
    [SHUFFLE_ROTATE] = {"rotate", 1, false},
    [SHUFFLE_PERMUTE] = {"permute", 14, false},
    [SHUFFLE_SHIFT_LEFT] = {"byte shift left", 1, false},
    [SHUFFLE_SHIFT_RIGHT] = {"byte shift right", 1, false},
    [SHUFFLE_ZERO_EXTEND] = {"zero-extend", 7, false},
    [SHUFFLE_CONCATENATE] = {"concatenate and extract", 1, true},
    [SHUFFLE_INTERLEAVE_LOW] = {"interleave low", 15, true},
    [SHUFFLE_INTERLEAVE_HIGH] = {"interleave high", 15, true},
    [SHUFFLE_UNZIP] = {"unzip", 7, true},
    [SHUFFLE_TRANSPOSE] = {"transpose", 7, true},
    [SHUFFLE_BLEND] = {"blend", 15, true},
    [SHUFFLE_INSERT] = {"insert", 15, true},
    [SHUFFLE_HALVES] = {"half moves", 12, true},
    [SHUFFLE_TABLE] = {"table", 1, true},
    [SHUFFLE_SWIZZLE] = {"permute", 1, false},
    [SHUFFLE_MASK] = {"mask", 1, false},
    [SHUFFLE_MOVE] = {"move", 8, false},
};

const char *shuffle_class_name(shuffle_class kind)
{
    return classes[kind].name;
}

/* The byte of left or right that a step puts at `place`, or SHUFFLE_ZERO. */
static unsigned pattern_byte(const shuffle_step *step, unsigned place)
{
    unsigned size = step->lane_bytes, amount = step->amount;
    unsigned lane = place >> __builtin_ctz(size), within = place & (size - 1);
    switch (step->kind) {
    case SHUFFLE_BROADCAST: return amount * size + within;
    case SHUFFLE_REVERSE: return place ^ (amount - size);
    case SHUFFLE_ROTATE: return (place + amount) % SHUFFLE_BYTES;
    case SHUFFLE_PERMUTE: return step->lanes[lane] * size + within;
    case SHUFFLE_SHIFT_LEFT: return place < amount ? SHUFFLE_ZERO : place - amount;
    case SHUFFLE_SHIFT_RIGHT: return place + amount < SHUFFLE_BYTES ? place + amount : SHUFFLE_ZERO;
    case SHUFFLE_ZERO_EXTEND: return place % amount < size ? place / amount * size + within : SHUFFLE_ZERO;
    case SHUFFLE_CONCATENATE: return place + amount;
    case SHUFFLE_INTERLEAVE_LOW: return lane % 2 * RIGHT + lane / 2 * size + within;
    case SHUFFLE_INTERLEAVE_HIGH: return lane % 2 * RIGHT + SHUFFLE_BYTES / 2 + lane / 2 * size + within;
    case SHUFFLE_UNZIP: return (2 * lane + amount) * size + within;
    case SHUFFLE_TRANSPOSE: return lane % 2 * RIGHT + (lane / 2 * 2 + amount) * size + within;
    case SHUFFLE_BLEND: return (amount >> lane & 1) * RIGHT + place;
    case SHUFFLE_INSERT: return lane == amount ? RIGHT + step->lanes[lane] * size + within : place;
    case SHUFFLE_HALVES: return place / 8 * RIGHT + step->lanes[lane] * size + within;
    case SHUFFLE_TABLE:
    case SHUFFLE_SWIZZLE: return step->lanes[place];
    case SHUFFLE_MASK: return amount >> place & 1 ? SHUFFLE_ZERO : place;
    default: return place;
    }
}

shuffle_mask shuffle_pattern(const shuffle_step *step)
{
    shuffle_mask mask;
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        mask.bytes[i] = (uint8_t)pattern_byte(step, i);
    return mask;
}

typedef struct search {
    const vector_target *target;
    const shuffle_mask *mask;
    bool has_zero;
    shuffle_step best;
    unsigned best_cost;
    unsigned sizes; /* of the lanes that the mask moves whole, as a sum */
} search;

/* A byte of a step's left or right, as the mask would name it. */
static unsigned as_in_mask(const search *s, const shuffle_step *step, unsigned byte)
{
    if (byte == SHUFFLE_ZERO)
        return byte;
    unsigned operand = byte < RIGHT ? step->left : step->right;
    return operand && s->has_zero ? SHUFFLE_ZERO : operand * SHUFFLE_BYTES + byte % SHUFFLE_BYTES;
}

static bool is_wanted(const search *s, const shuffle_step *step, unsigned place, unsigned byte)
{
    return s->mask->bytes[place] == SHUFFLE_ANY || s->mask->bytes[place] == as_in_mask(s, step, byte);
}

static unsigned price(const search *s, const shuffle_step *step)
{
    if (step->kind == SHUFFLE_MOVE)
        return 0;
    if (step->kind == SHUFFLE_MASK)
        return SHUFFLE_INSTRUCTION + SHUFFLE_CONSTANT;
    unsigned cost = s->target->shuffle_cost(s->target->features, step);
    if (cost == SHUFFLE_UNSUPPORTED)
        return SHUFFLE_IMPOSSIBLE;
    bool needs_zero = s->has_zero && classes[step->kind].has_two_operands;
    return cost + (needs_zero ? SHUFFLE_CONSTANT : 0);
}

static void consider(search *s, shuffle_step *step, unsigned amount)
{
    step->amount = amount;
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++)
        if (!is_wanted(s, step, place, pattern_byte(step, place)))
            return;
    unsigned cost = price(s, step);
    if (cost < s->best_cost) {
        s->best = *step;
        s->best_cost = cost;
    }
}

static void consider_range(search *s, shuffle_step *step, unsigned first, unsigned end)
{
    for (unsigned amount = first; amount < end; amount++)
        consider(s, step, amount);
}

/* A bit for each lane that is not left's own. */
static unsigned foreign_lanes(const search *s, const shuffle_step *step)
{
    unsigned lanes = 0;
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++)
        lanes |= (unsigned)!is_wanted(s, step, place, place) << place / step->lane_bytes;
    return lanes;
}

/* The lane that each lane comes from; one that is zero or does not matter stays in its place. */
static void derive_lanes(const search *s, shuffle_step *step)
{
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        step->lanes[i] = (uint8_t)i;
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++)
        if (s->mask->bytes[place] < SHUFFLE_ZERO)
            step->lanes[place / step->lane_bytes] = s->mask->bytes[place] % SHUFFLE_BYTES / step->lane_bytes;
}

static void derive_table(const search *s, shuffle_step *step)
{
    for (unsigned place = 0; place < SHUFFLE_BYTES; place++) {
        unsigned byte = s->mask->bytes[place];
        if (byte == SHUFFLE_ZERO && step->kind == SHUFFLE_TABLE)
            byte = RIGHT;
        step->lanes[place] = (uint8_t)(byte == SHUFFLE_ANY ? place : byte);
    }
}

static void consider_members(search *s, shuffle_step step)
{
    unsigned size = step.lane_bytes;
    switch (step.kind) {
    case SHUFFLE_BROADCAST: consider_range(s, &step, 0, SHUFFLE_BYTES / size); return;
    case SHUFFLE_REVERSE:
    case SHUFFLE_ZERO_EXTEND:
        for (unsigned group = 2 * size; group <= 8; group *= 2)
            consider(s, &step, group);
        return;
    case SHUFFLE_ROTATE:
    case SHUFFLE_SHIFT_LEFT:
    case SHUFFLE_SHIFT_RIGHT:
    case SHUFFLE_CONCATENATE: consider_range(s, &step, 1, SHUFFLE_BYTES); return;
    case SHUFFLE_UNZIP:
    case SHUFFLE_TRANSPOSE: consider_range(s, &step, 0, 2); return;
    case SHUFFLE_BLEND:
    case SHUFFLE_MASK: consider(s, &step, foreign_lanes(s, &step)); return;
    case SHUFFLE_INSERT: {
        unsigned foreign = foreign_lanes(s, &step);
        derive_lanes(s, &step);
        consider(s, &step, foreign ? (unsigned)__builtin_ctz(foreign) : 0);
        return;
    }
    case SHUFFLE_PERMUTE:
    case SHUFFLE_HALVES: derive_lanes(s, &step); break;
    case SHUFFLE_TABLE:
    case SHUFFLE_SWIZZLE: derive_table(s, &step); break;
    default: break;
    }
    consider(s, &step, 0);
}

/* Widest lanes first: of equal costs, the first found stays. */
static void consider_class(search *s, shuffle_class kind, bool has_second)
{
    bool takes_two = classes[kind].has_two_operands;
    if (has_second && !s->has_zero && !takes_two)
        return;
    for (unsigned size = 8; size; size /= 2) {
        if (!(classes[kind].sizes & s->sizes & size))
            continue;
        bool is_pair = takes_two && has_second;
        consider_members(s, (shuffle_step){.kind = kind, .lane_bytes = size, .right = is_pair});
        if (is_pair)
            consider_members(s, (shuffle_step){.kind = kind, .lane_bytes = size, .left = 1});
    }
}

static search find_cheapest(const vector_target *target, const shuffle_mask *mask, bool selectable_only)
{
    search s = {target, mask, shuffle_uses(mask, 2), {0}, SHUFFLE_IMPOSSIBLE, 1};
    uint8_t lanes[SHUFFLE_BYTES];
    for (unsigned size = 2; size <= 8 && shuffle_widen(mask, size, lanes); size *= 2)
        s.sizes += size;
    bool has_second = s.has_zero || shuffle_uses(mask, 1);
    if (!selectable_only)
        consider_class(&s, SHUFFLE_MOVE, has_second);
    for (unsigned kind = 0; kind < SHUFFLE_TABLE && s.best_cost > SHUFFLE_INSTRUCTION; kind++)
        consider_class(&s, (shuffle_class)kind, has_second);
    if (s.best_cost <= SHUFFLE_INSTRUCTION)
        return s;
    if (!selectable_only) {
        consider_class(&s, SHUFFLE_MASK, has_second);
        consider_class(&s, SHUFFLE_SWIZZLE, has_second);
    }
    consider_class(&s, SHUFFLE_TABLE, has_second);
    return s;
}

unsigned shuffle_classify(const vector_target *target, const shuffle_mask *mask, shuffle_step *step)
{
    search found = find_cheapest(target, mask, false);
    *step = found.best;
    return found.best_cost;
}

shuffle_step shuffle_select(const vector_target *target, const ir_function *function, ir_ref ref)
{
    shuffle s = shuffle_of(function, *ir_at(function, ref));
    search found = find_cheapest(target, &s.mask, true);
    if (found.best_cost == SHUFFLE_IMPOSSIBLE)
        arena_fail(function->arena, GRAFT_ERROR_UNSUPPORTED, "shuffle on %s cannot be made legal on %s",
                   ir_types[ir_type_of(function, ref)].name, target->name);
    found.best.left = s.operands[found.best.left];
    found.best.right = s.operands[found.best.right];
    return found.best;
}
