/* What the loop's frame and its values share. */
#ifndef TESTS_LOOPS_GENERATOR_H
#define TESTS_LOOPS_GENERATOR_H

#include "tests/loops/generate.h"
#include "tests/random/dice.h"

#include "graft_emit.h"

/* An array of pixels or samples, each of some channels. */
typedef struct stream {
    graft_type type;
    int32_t channels, displacement;
    int32_t direction; /* 1 or -1 */
    graft_value start;
    graft_variable cursor; /* 0 where the address is worked out from the counter */
} stream;

typedef struct generator {
    dice dice;
    graft_builder *b;
    graft_value memory, invariant, counter;
    graft_value previous;        /* an i32 that the last iteration left, or 0 */
    graft_value previous_vector; /* likewise */
    bool has_vectors;            /* the loop is written with them */
    stream streams[STREAMS];
    int32_t copy, channel; /* being written, of the source's own unrolling */
    uint32_t flags;        /* of every access */
} generator;

static inline uint32_t below(generator *g, uint32_t limit)
{
    return dice_below(&g->dice, limit);
}

static inline bool percent(generator *g, uint32_t chance)
{
    return dice_percent(&g->dice, chance);
}

#define ONE_OF(g, ...) \
    ((const int[]){__VA_ARGS__})[below(g, sizeof((const int[]){__VA_ARGS__}) / sizeof(int))]

static inline int32_t size_of(graft_type type)
{
    return type >= GRAFT_F32 ? 4 << (type - GRAFT_F32) : 1 << (type - GRAFT_I8);
}

/* The address of an element near the present one, and the offset that the access adds. */
graft_value random_address(generator *g, const stream *s, int32_t channel, int32_t *offset);
graft_value random_value(generator *g, graft_type type, int depth);
graft_value random_condition(generator *g, int depth);

/* vectors.c. Between operations, a vector is an i8x16. */
void store_vector(generator *g);
void update_vector(generator *g, graft_variable carried);

#endif
