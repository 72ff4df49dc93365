/* Tests vector and saturation lowering against the evaluator, under every way of lowering.
 *
 * A subject is one computation on up to three operands. A way is a target whose legal operations may have
 * been cut down, to force other rules. Ways of this machine run as native code, and all others on the
 * evaluator. */
#ifndef TESTS_VECTOR_HARNESS_H
#define TESTS_VECTOR_HARNESS_H

#include "core/builder/builder.h"
#include "core/lower/vector/values.h"

typedef struct subject {
    ir_type operands[3]; /* GRAFT_VOID where there is none */
    /* Builds the computation, the same each time. */
    ir_ref (*build)(ir_builder *b, const ir_ref operands[3], const void *user);
    const void *user;
    bool any_nan_agrees;
    bool promises_no_nan;
    uint16_t open_bytes; /* a bit for each byte of the result that may hold anything */
} subject;

/* Lowers a subject in every way, for the calls to harness_compare that follow. */
void harness_prepare(const subject *subject);
/* Exits with a report if any way differs from the evaluator. The evaluated ways are much slower than the
 * native. */
void harness_compare(const graft_bits operands[3], bool native_only);
/* Prepares, then compares on values from harness_value. */
void harness_test(const subject *subject, unsigned count);

/* Seeded. */
uint64_t harness_random(void);
unsigned harness_below(unsigned limit);
/* Each lane is most often at an edge of its type's range, or of a narrower type's. */
graft_bits harness_value(ir_type type);
/* Stores the values at the edges of an integer lane type, and returns how many there are. */
enum { HARNESS_MOST_EDGES = 48 };
unsigned harness_edges(ir_type type, uint64_t edges[HARNESS_MOST_EDGES]);

/* The suites. `effort` scales their random parts. */
void test_operations(unsigned effort);
void test_saturation(void);
void test_shuffles(unsigned effort);
void test_idioms(unsigned effort);
void test_expressions(unsigned effort);

#endif
