/* The frame of a loop: its streams, its ways to count and to end, its stores and what it carries. */
#include "tests/loops/generator.h"

enum { CARRIED = 2 }; /* scalars, and then as many vectors */

const graft_signature loop_signature = {
    GRAFT_C,
    0,
    6,
    1,
    (const uint8_t[]){GRAFT_PTR, GRAFT_I32, GRAFT_I32, GRAFT_I32, GRAFT_I32, GRAFT_I64},
    (const uint8_t[]){GRAFT_I64}};

static void choose_streams(generator *g)
{
    bool runs_backwards = percent(g, 15);
    for (uint32_t i = 0; i < STREAMS; i++) {
        stream *s = &g->streams[i];
        s->type = ONE_OF(g, GRAFT_I8, GRAFT_I8, GRAFT_I8, GRAFT_I16, GRAFT_I16, GRAFT_I32, GRAFT_I32,
                         GRAFT_I64, GRAFT_F32, GRAFT_F64);
        s->channels = ONE_OF(g, 1, 1, 1, 1, 1, 2, 3, 4);
        if (g->has_vectors)
            *s = (stream){GRAFT_I8, .channels = ONE_OF(g, 16, 16, 16, 16, 16, 8, 12, 32)};
        if (i && percent(g, 60))
            *s = s[-1];
        s->direction = percent(g, 10) != runs_backwards ? -1 : 1;
        s->displacement = percent(g, 25) ? (int32_t)below(g, 33) - 16 : 0;
        s->start = graft->parameter(g->b, 1 + i);
        s->cursor = percent(g, 50) ? variable_of(g->b, s->start) : 0;
    }
}

static void store_element(generator *g, const stream *s)
{
    bool is_conditional = percent(g, 15);
    graft_block after = is_conditional ? when(g->b, random_condition(g, 1), GRAFT_EVEN) : 0;
    int32_t offset;
    graft_value value = random_value(g, s->type, (int)below(g, 4));
    graft_value address = random_address(g, s, g->channel, &offset);
    graft->store(g->b, address, offset, value, GRAFT_ALIAS(0), g->flags);
    if (is_conditional)
        end_when(g->b, after);
}

/* Channels mostly share their expression, and some are left as they were. */
static void store_pixel(generator *g)
{
    const stream *s = &g->streams[percent(g, 80) ? 0 : below(g, STREAMS)];
    uint32_t own = percent(g, 30) ? below(g, 16) : 0, left_out = percent(g, 20) ? below(g, 16) : 0;
    uint64_t shared = dice_roll(&g->dice);
    dice after = g->dice;
    for (g->channel = 0; g->channel < s->channels; g->channel++) {
        g->dice.state = shared + (own & 1u << g->channel);
        if (!(left_out >> g->channel & 1))
            store_element(g, s);
    }
    g->channel = 0;
    g->dice = after;
}

/* A minimum or maximum that looks only at the low bits of its variable. */
static graft_value narrow_extreme(generator *g, graft_value before)
{
    graft_type type = graft->type_of(g->b, before), narrow = ONE_OF(g, GRAFT_I8, GRAFT_I16);
    graft_op extension = ONE_OF(g, GRAFT_SEXT, GRAFT_ZEXT),
             test = GRAFT_SLT + below(g, GRAFT_UGT - GRAFT_SLT + 1);
    graft_value term = random_value(g, percent(g, 85) ? narrow : GRAFT_I16, 0);
    term = convert(g->b, percent(g, 85) ? extension : GRAFT_SEXT, type, term);
    graft_value seen = convert(g->b, extension, type, convert(g->b, GRAFT_TRUNC, narrow, before));
    graft_value condition = percent(g, 50) ? op2(g->b, test, term, seen) : op2(g->b, test, seen, term);
    return percent(g, 50) ? pick(g->b, condition, term, before) : pick(g->b, condition, before, term);
}

static void update(generator *g, graft_variable carried)
{
    graft_value before = graft->get(g->b, carried);
    graft_op op = ONE_OF(g, GRAFT_ADD, GRAFT_ADD, GRAFT_ADD, GRAFT_ADD, GRAFT_SUB, GRAFT_SMIN, GRAFT_SMAX,
                         GRAFT_UMIN, GRAFT_UMAX, GRAFT_AND, GRAFT_OR, GRAFT_XOR, GRAFT_MUL, GRAFT_NOP);
    bool is_conditional = percent(g, 15);
    graft_block after = is_conditional ? when(g->b, random_condition(g, 1), GRAFT_EVEN) : 0;
    graft_value term = random_value(g, graft->type_of(g->b, before), (int)below(g, 3));
    graft_value result = op ? op2(g->b, op, before, term) : term;
    if (graft->type_of(g->b, before) >= GRAFT_I32 && percent(g, 30))
        result = percent(g, 40) ? op2k(g->b, GRAFT_AND, result, ONE_OF(g, 255, 65535, 254))
                                : narrow_extreme(g, before);
    graft->set(g->b, carried, result);
    if (is_conditional)
        end_when(g->b, after);
}

static void write_body(generator *g, const graft_variable *carried, int32_t copies)
{
    uint32_t updates = ONE_OF(g, 0, 0, 0, 1, 1, 2), stores = updates ? below(g, 2) : 1u + percent(g, 20);
    bool reads_carried = percent(g, 15);
    dice each = g->dice;
    for (g->copy = 0; g->copy < copies; g->copy++) {
        g->dice = each;
        g->previous = reads_carried ? graft->get(g->b, carried[0]) : 0;
        g->previous_vector = reads_carried ? graft->get(g->b, carried[CARRIED]) : 0;
        for (uint32_t i = 0; i < stores; i++)
            (g->has_vectors ? store_vector : store_pixel)(g);
        for (uint32_t i = 0; i < updates; i++)
            if (g->has_vectors && percent(g, 85))
                update_vector(g, carried[CARRIED + i]);
            else
                update(g, carried[i]);
    }
}

static void leave_unless(generator *g, graft_value goes_on, graft_block done)
{
    if (percent(g, 50))
        graft->guard(g->b, goes_on, graft->snapshot(g->b, 1, &g->counter, 1), 0);
    else
        unless_jump(g->b, goes_on, done, GRAFT_LIKELY - 10);
}

/* A second way out, as a check of bounds is. */
static void leave_early(generator *g, graft_block done)
{
    graft_value limit = op2k(g->b, GRAFT_AND, convert(g->b, GRAFT_TRUNC, GRAFT_I32, g->invariant), 255);
    graft_value index = op2k(g->b, GRAFT_ADD, g->counter, ONE_OF(g, 0, 0, 3, -2, INT32_MAX - 40));
    graft_value goes_on =
        op2(g->b, ONE_OF(g, GRAFT_ULT, GRAFT_ULE, GRAFT_SLT, GRAFT_NE, GRAFT_SGT), index, limit);
    leave_unless(g, goes_on, done);
}

/* One that depends on the elements, as in a search. It is mostly taken late. */
static void leave_by_elements(generator *g, graft_block done)
{
    const stream *s = &g->streams[below(g, STREAMS)];
    int32_t offset;
    graft_value address = random_address(g, s, 0, &offset);
    graft_value byte = graft->load(g->b, GRAFT_I8, address, offset, GRAFT_ALIAS(0), g->flags);
    graft_value goes_on = op2k(g->b, GRAFT_NE, byte, ONE_OF(g, 1, 77));
    if (percent(g, 50))
        goes_on = op2(g->b, GRAFT_OR, op2k(g->b, GRAFT_UGT, byte, 8),
                      op2k(g->b, GRAFT_NE, random_condition(g, 1), 0));
    graft_block after = percent(g, 20) ? when(g->b, random_condition(g, 0), GRAFT_EVEN) : 0;
    leave_unless(g, goes_on, done);
    if (after)
        end_when(g->b, after);
}

/* The flag is in the guest's memory, where no stream reaches unless accesses may trap. */
static void poll(generator *g, graft_block done)
{
    graft_value flag = graft->load(g->b, GRAFT_I32, g->memory, 0, GRAFT_ALIAS(1), GRAFT_VOLATILE);
    leave_unless(
        g,
        op2(g->b, ONE_OF(g, GRAFT_NE, GRAFT_SLT), flag, convert(g->b, GRAFT_TRUNC, GRAFT_I32, g->invariant)),
        done);
}

static void leave_at_random(generator *g, graft_block done)
{
    if (percent(g, 10))
        leave_early(g, done);
    if (percent(g, 12) && !g->has_vectors)
        leave_by_elements(g, done);
    if (percent(g, 4) && !(g->flags & GRAFT_MAY_TRAP))
        poll(g, done);
}

static graft_value continues(generator *g, graft_value counter, graft_value count, graft_value remaining)
{
    switch (below(g, 5)) {
    case 0: return op2(g->b, GRAFT_NE, counter, count);
    case 1: return op2(g->b, GRAFT_UGT, count, counter);
    case 2: return remaining;
    case 3: return op2k(g->b, GRAFT_SGT, remaining, 0);
    default: return op2(g->b, GRAFT_SLT, counter, count);
    }
}

static void advance(generator *g, graft_variable variable, int64_t step)
{
    graft->set(g->b, variable, op2k(g->b, GRAFT_ADD, graft->get(g->b, variable), step));
}

bool generate_loop(graft_builder *b, uint64_t seed)
{
    generator own = {{seed}, b, graft->parameter(b, 0), .invariant = graft->parameter(b, 5)}, *g = &own;
    g->flags = GRAFT_UNALIGNED |
               ONE_OF(g, GRAFT_MAY_TRAP, GRAFT_MAY_TRAP, GRAFT_MAY_TRAP, GRAFT_MAY_TRAP, GRAFT_ELEMENT, 0);
    g->has_vectors = percent(g, 30);
    choose_streams(g);
    int32_t copies = ONE_OF(g, 1, 1, 1, 2, 4);
    graft_value count = op2k(b, GRAFT_MUL, graft->parameter(b, 4), copies);
    graft_variable counter = variable_of(b, i32(b, 0)), remaining = variable_of(b, count);
    graft_type second = ONE_OF(g, GRAFT_I8, GRAFT_I16, GRAFT_I32, GRAFT_I64);
    graft_variable carried[2 * CARRIED] = {variable_of(b, i32(b, ONE_OF(g, 77, 0x12345, -200)))};
    carried[1] = variable_of(b, convert(b, GRAFT_TRUNC, second, g->invariant));
    for (int i = CARRIED; i < 2 * CARRIED; i++)
        carried[i] = variable_of(
            b, convert(b, GRAFT_BITCAST, GRAFT_I8X16, convert(b, GRAFT_SPLAT, GRAFT_I64X2, g->invariant)));
    graft_block header = graft->block(b, true), done = graft->block(b, false);
    bool tests_first = percent(g, 30);
    graft->jump(b, header);
    graft->begin(b, header);
    g->counter = graft->get(b, counter);
    if (tests_first)
        unless_jump(b, continues(g, g->counter, count, graft->get(b, remaining)), done, GRAFT_LIKELY - 10);
    leave_at_random(g, done);
    write_body(g, carried, copies);
    leave_at_random(g, done);
    advance(g, counter, copies);
    advance(g, remaining, -copies);
    for (const stream *s = g->streams; s < g->streams + STREAMS; s++)
        if (s->cursor)
            advance(g, s->cursor, (int64_t)copies * s->direction * s->channels * size_of(s->type));
    if (!tests_first) {
        graft_value next = graft->get(b, counter);
        unless_jump(b, continues(g, next, count, graft->get(b, remaining)), done, GRAFT_LIKELY - 10);
    }
    graft->jump(b, header);
    graft->begin(b, done);
    graft_value result = convert(b, GRAFT_ZEXT, GRAFT_I64, graft->get(b, counter));
    for (int i = 0; i < CARRIED; i++) {
        graft_value vector = convert(b, GRAFT_BITCAST, GRAFT_I64X2, graft->get(b, carried[CARRIED + i]));
        const graft_value parts[] = {convert(b, GRAFT_ZEXT, GRAFT_I64, graft->get(b, carried[i])),
                                     op2(b, GRAFT_EXTRACT_LANE, vector, i32(b, 0)),
                                     op2(b, GRAFT_EXTRACT_LANE, vector, i32(b, 1))};
        for (int k = 0; k < 3; k++)
            result = op2(b, GRAFT_XOR, op2k(b, GRAFT_ROTL, result, 23), parts[k]);
    }
    graft->ret(b, &result);
    return g->flags & GRAFT_MAY_TRAP;
}
