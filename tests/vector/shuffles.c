/* Shuffles: every member of each class that has few, random members of the others, two steps in one mask, and
 * random masks at each lane size; with every kind of second operand, and with bytes left open. */
#include "core/lower/vector/shuffle.h"
#include "tests/vector/harness.h"

typedef enum source { FIRST, SECOND, ZERO, CONSTANT } source;

typedef struct shuffled {
    graft_bits mask, constant;
    source left, right;
} shuffled;

static ir_ref build_shuffle(ir_builder *b, const ir_ref operands[3], const void *user)
{
    const shuffled *s = user;
    ir_type type = ir_type_of(ir_building(b), operands[0]);
    const ir_ref sources[] = {operands[0], operands[1], ir_constant(b, type, &(graft_bits){.i64 = 0}),
                              ir_constant(b, type, &s->constant)};
    return ir_op3(b, IR_SHUFFLE, sources[s->left], sources[s->right], ir_constant(b, GRAFT_I8X16, &s->mask));
}

static void test_mask(shuffle_mask mask, source left, source right, uint16_t open_bytes)
{
    shuffled s = {.constant = harness_value(GRAFT_I8X16), .left = left, .right = right};
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        s.mask.bytes[i] = open_bytes >> i & 1             ? SHUFFLE_ANY
                          : mask.bytes[i] == SHUFFLE_ZERO ? SHUFFLE_BYTES + i
                                                          : mask.bytes[i];
    ir_type type = (ir_type)(GRAFT_I8X16 + harness_below(6));
    harness_prepare(&(subject){{type, type}, build_shuffle, &s, .open_bytes = open_bytes});
    /* Every byte differs from the others and from zero, so one run shows where each went; the
     * other, signs. */
    for (unsigned first = 1; first < 256; first += 200) {
        graft_bits operands[3] = {0};
        for (unsigned i = 0; i < 2 * SHUFFLE_BYTES; i++)
            operands[i / SHUFFLE_BYTES].bytes[i % SHUFFLE_BYTES] = (uint8_t)(first + i);
        harness_compare(operands, false);
    }
}

static void test_variants(shuffle_mask mask, unsigned effort)
{
    static const source others[][2] = {{SECOND, FIRST}, {FIRST, FIRST},    {FIRST, ZERO},
                                       {ZERO, FIRST},   {FIRST, CONSTANT}, {CONSTANT, FIRST}};
    test_mask(mask, FIRST, shuffle_uses(&mask, 2) ? ZERO : SECOND, 0);
    for (unsigned i = 0; i < 2 * effort; i++) {
        const source *pair = others[harness_below(sizeof others / sizeof *others)];
        uint16_t open_bytes = i % 2 ? (uint16_t)harness_random() : 0;
        test_mask(mask, pair[0], pair[1], open_bytes);
    }
}

/* Whether a class has a member of this lane size and amount. Those that take any lanes get them at random. */
static bool has_member(shuffle_class kind, unsigned size, unsigned amount)
{
    switch (kind) {
    case SHUFFLE_BROADCAST:
    case SHUFFLE_INSERT: return amount < SHUFFLE_BYTES / size;
    case SHUFFLE_REVERSE:
    case SHUFFLE_ZERO_EXTEND: return amount > size && amount <= 8 && __builtin_popcount(amount) == 1;
    case SHUFFLE_ROTATE:
    case SHUFFLE_SHIFT_LEFT:
    case SHUFFLE_SHIFT_RIGHT:
    case SHUFFLE_CONCATENATE: return size == 1;
    case SHUFFLE_INTERLEAVE_LOW:
    case SHUFFLE_INTERLEAVE_HIGH: return amount == 0;
    case SHUFFLE_UNZIP:
    case SHUFFLE_TRANSPOSE: return amount < 2;
    case SHUFFLE_PERMUTE:
    case SHUFFLE_HALVES:
    case SHUFFLE_BLEND: return amount < 4;
    default: return false;
    }
}

static shuffle_mask member(shuffle_class kind, unsigned size, unsigned amount)
{
    shuffle_step step = {.kind = kind,
                         .lane_bytes = size,
                         .amount =
                             kind == SHUFFLE_BLEND ? harness_below(1u << SHUFFLE_BYTES / size) : amount};
    unsigned count = SHUFFLE_BYTES / size;
    for (unsigned i = 0; i < count; i++) {
        step.lanes[i] = (uint8_t)harness_below(count);
        /* Some permutes stay within one half. */
        if (kind == SHUFFLE_PERMUTE && amount < 2)
            step.lanes[i] = (uint8_t)(i / (count / 2) == amount ? amount * count / 2 + step.lanes[i] / 2 : i);
    }
    return shuffle_pattern(&step);
}

static shuffle_mask random_member(shuffle_class first, shuffle_class last)
{
    for (;;) {
        shuffle_class kind = (shuffle_class)(first + harness_below(last - first + 1));
        unsigned size = 1u << harness_below(4), amount = harness_below(SHUFFLE_BYTES);
        if (has_member(kind, size, amount))
            return member(kind, size, amount);
    }
}

static shuffle_mask two_steps(void)
{
    shuffle_mask pair = random_member(SHUFFLE_CONCATENATE, SHUFFLE_HALVES), mask;
    shuffle_mask single = random_member(SHUFFLE_BROADCAST, SHUFFLE_PERMUTE);
    bool pairs_first = harness_below(2);
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        mask.bytes[i] = pairs_first                     ? pair.bytes[single.bytes[i]]
                        : pair.bytes[i] < SHUFFLE_BYTES ? single.bytes[pair.bytes[i]]
                                                        : pair.bytes[i];
    return mask;
}

static shuffle_mask random_mask(unsigned size)
{
    shuffle_mask mask;
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        mask.bytes[i] =
            (uint8_t)(i % size ? mask.bytes[i - 1] + 1u : harness_below(2 * SHUFFLE_BYTES / size) * size);
    return mask;
}

void test_shuffles(unsigned effort)
{
    for (unsigned kind = 0; kind < SHUFFLE_TABLE; kind++)
        for (unsigned size = 1; size <= 8; size *= 2)
            for (unsigned amount = 0; amount < SHUFFLE_BYTES; amount++)
                if (has_member((shuffle_class)kind, size, amount))
                    test_variants(member((shuffle_class)kind, size, amount), effort);
    for (unsigned i = 0; i < 40 + 100 * effort; i++) {
        test_variants(two_steps(), effort > 0);
        test_variants(random_mask(1u << i % 4), effort > 0);
    }
}
