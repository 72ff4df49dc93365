/* Reads shuffle masks and makes them canonical, so that classification meets each shuffle in one form. */
#include "core/lower/vector/shuffle.h"

shuffle_mask shuffle_mask_of(const ir_function *function, ir_ref constant)
{
    graft_bits bits = {0};
    vector_constant(function, constant, &bits);
    shuffle_mask mask;
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        mask.bytes[i] = bits.bytes[i] < 2 * SHUFFLE_BYTES ? bits.bytes[i] : SHUFFLE_ANY;
    return mask;
}

bool shuffle_uses(const shuffle_mask *mask, unsigned operand)
{
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        if (mask->bytes[i] / SHUFFLE_BYTES == operand)
            return true;
    return false;
}

static void exchange_operands(shuffle *s)
{
    ir_ref first = s->operands[0];
    s->operands[0] = s->operands[1];
    s->operands[1] = first;
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        if (s->mask.bytes[i] != SHUFFLE_ANY)
            s->mask.bytes[i] ^= SHUFFLE_BYTES;
}

static void mark_zeros(const ir_function *function, shuffle *s)
{
    if (!vector_is_zero(function, s->operands[1]))
        return;
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
        if (s->mask.bytes[i] / SHUFFLE_BYTES == 1)
            s->mask.bytes[i] = SHUFFLE_ZERO;
}

static bool is_constant(const ir_function *function, ir_ref value)
{
    return vector_source(function, value).op == IR_CONST;
}

unsigned shuffle_canonicalise(const ir_function *function, shuffle *s)
{
    unsigned changes = 0;
    bool uses_both = shuffle_uses(&s->mask, 0) && shuffle_uses(&s->mask, 1);
    /* Zeros stay zeros even if the first operand is a constant too. It may turn into one after lowering has
     * chosen a step that only makes zeros, and selection has to find that step again. */
    if (uses_both && vector_is_zero(function, s->operands[1])) {
        mark_zeros(function, s);
        return changes;
    }
    if (vector_same(function, s->operands[0], s->operands[1])) {
        changes = shuffle_uses(&s->mask, 1) ? SHUFFLE_SAME_OPERAND : 0;
        for (unsigned i = 0; i < SHUFFLE_BYTES; i++)
            if (s->mask.bytes[i] != SHUFFLE_ANY)
                s->mask.bytes[i] %= SHUFFLE_BYTES;
    } else if (!uses_both) {
        changes = SHUFFLE_UNUSED_OPERAND;
        if (shuffle_uses(&s->mask, 1))
            exchange_operands(s);
    } else {
        if (is_constant(function, s->operands[0])) {
            changes = SHUFFLE_CONSTANT_MOVED;
            exchange_operands(s);
        }
        mark_zeros(function, s);
        return changes;
    }
    s->operands[1] = s->operands[0];
    return changes;
}

shuffle shuffle_of(const ir_function *function, ir_instruction instruction)
{
    shuffle s = {{instruction.a, instruction.b}, shuffle_mask_of(function, instruction.c)};
    shuffle_canonicalise(function, &s);
    return s;
}

bool shuffle_widen(const shuffle_mask *mask, unsigned size, uint8_t lanes[SHUFFLE_BYTES])
{
    memset(lanes, SHUFFLE_ANY, SHUFFLE_BYTES);
    for (unsigned i = 0; i < SHUFFLE_BYTES; i++) {
        unsigned byte = mask->bytes[i];
        if (byte == SHUFFLE_ANY)
            continue;
        uint8_t *lane = &lanes[i / size];
        if ((byte != SHUFFLE_ZERO && byte % size != i % size) ||
            (*lane != SHUFFLE_ANY && *lane != byte / size))
            return false;
        *lane = (uint8_t)(byte / size);
    }
    return true;
}
