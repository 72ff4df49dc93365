/* Finds a byte swap that was spelled with shifts, rotations and masks, as it is in wasm, which has none. Each
 * byte of the result is traced back to where it comes from. */
#include "core/builder/fold.h"

/* Enough for eight terms in a chain. */
enum { MOST_STEPS = 40, ZERO_BYTE = 0 };

typedef struct tracer {
    const ir_function *function;
    ir_type type;
    ir_ref source; /* the one value whose bytes may be met */
    unsigned steps;
} tracer;

/* Whether each byte of a mask is kept whole or cleared. */
static bool is_of_whole_bytes(uint64_t mask)
{
    return (mask & 0x0101010101010101) * 255 == mask;
}

static bool join(const tracer *t, uint64_t one, uint64_t other, uint64_t *origins)
{
    for (unsigned shift = 0; shift < ir_lane_bits(t->type); shift += 8)
        if ((uint8_t)(one >> shift) != ZERO_BYTE && (uint8_t)(other >> shift) != ZERO_BYTE)
            return false;
    *origins = one | other;
    return true;
}

static uint64_t move_bytes(ir_op op, ir_type type, uint64_t origins, unsigned count)
{
    unsigned bits = ir_lane_bits(type), up = op == IR_SHL || op == IR_ROTL ? count : bits - count;
    return ((op == IR_SHR ? 0 : origins << up) | (op == IR_SHL ? 0 : origins >> (bits - up))) &
           ir_lane_mask(type);
}

/* Each byte of `origins` gets 1 + the number of the source's byte that it holds, or ZERO_BYTE. */
static bool trace(tracer *t, ir_ref value, uint64_t *origins)
{
    const ir_instruction *made = ir_at(t->function, value);
    bool moves = made->op == IR_SHL || made->op == IR_SHR || made->op == IR_ROTL || made->op == IR_ROTR;
    uint64_t constant = (moves || made->op == IR_AND) && ir_is_constant(t->function, made->b)
                            ? (uint64_t)ir_constant_value(t->function, made->b)
                            : 0,
             left, right;
    if (++t->steps > MOST_STEPS)
        return false;
    if (value != t->source && made->op == IR_OR)
        return trace(t, made->a, &left) && trace(t, made->b, &right) && join(t, left, right, origins);
    if (value != t->source && constant &&
        (moves ? constant % 8 == 0 && constant < ir_lane_bits(t->type) : is_of_whole_bytes(constant))) {
        if (!trace(t, made->a, &left))
            return false;
        *origins = moves ? move_bytes(made->op, t->type, left, (unsigned)constant) : left & constant;
        return true;
    }
    *origins = 0x0807060504030201 & ir_lane_mask(t->type);
    return value == t->source;
}

/* Every term moves the source's bytes, so that is what the first shift or rotation below a term takes, give
 * or take a mask. */
static ir_ref source_of(const ir_function *function, ir_ref term)
{
    for (unsigned i = 0; i < MOST_STEPS; i++, term = ir_at(function, term)->a) {
        const ir_instruction *made = ir_at(function, term);
        if (made->op == IR_SHL || made->op == IR_SHR || made->op == IR_ROTL || made->op == IR_ROTR)
            return made->a;
        if (made->op != IR_OR && made->op != IR_AND)
            break;
    }
    return 0;
}

static bool reverses(const fold_case *c, ir_ref source)
{
    tracer t = {c->function, c->type, source, 0};
    uint64_t left, right, origins;
    return trace(&t, c->x, &left) && trace(&t, c->y, &right) && join(&t, left, right, &origins) &&
           origins == 0x0102030405060708u >> (64 - ir_lane_bits(c->type));
}

ir_ref fold_byte_swap(const fold_case *c)
{
    ir_ref source = source_of(c->function, c->x);
    if (source && !reverses(c, source))
        source = ir_at(c->function, source)->op == IR_AND && reverses(c, ir_at(c->function, source)->a)
                     ? ir_at(c->function, source)->a
                     : 0;
    return source ? ir_op1(c->b, IR_BYTE_SWAP, source) : 0;
}
