/* How the revectoriser runs two iterations as one trip. A double vector holds the first's value in its lower
 * half and the second's in its upper, and each instruction treats the halves alike. So shuffles and
 * conversions keep their meaning, and any access that is strided can be made a half at a time. */
#ifndef CORE_VECTORISE_PAIRS_H
#define CORE_VECTORISE_PAIRS_H

#include "core/vectorise/trips.h"

enum pair_manner {
    IN_HALVES, /* an instruction for each iteration, side by side */
    AS_DOUBLE,
    IN_TURN /* it depends on what the first iteration carries to the second, which so has to wait */
};

typedef struct pairing {
    enum pair_manner manner;
    uint16_t carried;            /* a bit for each of the header's parameters that it waits for */
    bool has_double, has_halves; /* while costs are counted */
    /* Of a parameter whose halves each keep their own partial results, what joins those, and in which lanes.
     */
    ir_op reduction;
    ir_type reduced_type;
} pairing;

static inline pairing *pairing_of(const vector_loop *l, ir_ref ref)
{
    return &l->pairings[l->numbers[ref] - 1];
}

/* What the latch passes to one of the header's parameters. */
static inline ir_ref next_value(const vector_loop *l, uint32_t parameter)
{
    return ir_list_items(l->function,
                         ir_at(l->function, ir_block_at(l->function, l->latch)->last)->a)[parameter];
}

/* Whether the second iteration's bytes follow the first's. */
static inline bool is_contiguous(const vector_loop *l, const loop_value *value)
{
    return ir_is_vector(ir_accessed_type(l->function, ir_at(l->function, value->ref))) &&
           l->streams[value->stream].form.step == VECTOR_BYTES;
}

static inline bool is_doubled_operand(const ir_function *function, ir_ref user, uint32_t index)
{
    ir_instruction *instruction = ir_at(function, user);
    return ir_is_vector(ir_type_of(function, *ir_operand(function, instruction, index))) &&
           !(instruction->op == IR_SHUFFLE && index == 2);
}

/* Whether a trip has to compute the value, or to make the access. Bitcasts between vectors are made where
 * they are used. */
bool is_work(const vector_loop *l, const loop_value *value);

/* The hooks for loop_kind. */
void pairs_before(loop_emitter *e, ir_ref *values);
void pairs_trip(loop_emitter *e, ir_ref *values);
void pairs_after(loop_emitter *e, ir_ref *values);

#endif
