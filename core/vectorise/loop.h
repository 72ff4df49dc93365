/* One loop on its way through the vectoriser's stages: survey, unroll, pack, emit.
 *
 * Compilers have mostly unrolled a loop already, and pixels come in interleaved channels, so no instruction
 * simply becomes a vector one. Instead the body is unrolled further, on paper, into a graph of scalar
 * expressions. The values stored to each 16 bytes are then packed from the top down, as in superword-level
 * parallelism (Larsen and Amarasinghe), in lanes as narrow as their ranges allow. One turn of the vector loop
 * is a trip. */
#ifndef CORE_VECTORISE_LOOP_H
#define CORE_VECTORISE_LOOP_H

#include "core/builder/range.h"
#include "core/builder/rewrite.h"
#include "core/vectorise/vectorise.h"

enum { MAX_TERMS = 4, MAX_CARRIED = 16, MAX_STREAMS = 16, MAX_BOUNDS = 24, VECTOR_BYTES = 16 };
enum { MAX_COPIES = 16, MAX_CONDITIONS = 8, MAX_STEP = 256 };
enum { TRIP_COST = 2 };  /* of counting and branching, in instructions */
enum { ANY_BYTE = 255 }; /* in a shuffle's mask */

/* A sum of multiples of invariant values and of the header's parameters, wrapping as its type does. */
typedef struct affine {
    uint32_t count;
    ir_ref terms[MAX_TERMS]; /* in rising order */
    int64_t scales[MAX_TERMS];
    int64_t constant;
    int64_t step; /* per iteration, if all its parameters are induction variables */
} affine;

enum value_class { VALUE_VARIES, VALUE_INVARIANT, VALUE_INDUCTION };

/* What a value is computed from. Elements are loaded from addresses that move. */
enum value_source { FROM_ELEMENTS = 1, FROM_POLL = 2, FROM_OTHERS = 4 };

/* A parameter or an instruction of the loop. */
typedef struct loop_value {
    ir_ref ref;
    enum value_class class;
    affine form;
    uint32_t stream; /* of an access */
    int64_t position;
    unsigned sources;
    ir_ref widest_element;
} loop_value;

/* Accesses that move through memory side by side. In the first iteration one is at
 * base + extend(form + k) + offset, and its position is k + offset. */
typedef struct stream {
    ir_ref base; /* 0 if the form is the whole address */
    ir_type type;
    affine form;       /* with the least k */
    int64_t highest_k; /* form + k must not wrap */
    int64_t low,
        high; /* the positions of its first byte, and past its last: in an iteration, and then in a trip */
    graft_aliases aliases;
    bool may_trap, has_store, is_union;
} stream;

/* The loop goes on while `left op right`. With no op, while an invariant `left` is true, or if is_negated,
 * false. */
typedef struct bound {
    ir_op op;
    ir_ref left, right; /* `right` is invariant, or 0 for zero */
    bool is_negated;
} bound;

/* A scalar expression. The leaves are IR_CONST (`value` is its bits), IR_LOAD (of stream `a`, at position
 * `value`) and IR_PARAM (what the old value `a` is as the trip begins). A comparison gives an i64 of all ones
 * or zeros. A minimum or maximum with a `value` has a view: it takes `b` only if that is beyond the low
 * `value` bits of `a`, zero-extended, or if `value` is negative, sign-extended. */
typedef uint32_t node_id; /* 0 is none, or a lane that nothing needs */
typedef struct node {
    uint8_t op, type;
    uint16_t
        carried; /* a bit for each of the header's parameters that it depends on, bar induction variables */
    node_id a, b, c;
    int64_t value;
    ir_range range;
    uint32_t shape; /* a hash that leaves out constants and positions */
} node;

/* Where it reaches `block`, the loop goes on while `test` is true, or if is_negated, false. */
typedef struct condition {
    ir_ref test;
    ir_block_id block;
    bool is_negated;
    node_id holds[MAX_COPIES]; /* a mask for each iteration of a trip */
} condition;

typedef struct access {
    uint32_t stream;
    int64_t position;
    ir_type type;
    node_id stored; /* 0 for a load */
} access;

/* A vector expression. The leaves are IR_CONST, IR_SPLAT (of node `a`) and IR_LOAD (as for a node; of a
 * scalar type, it is splatted). A shift's `b` is a node, and a shuffle's mask is `bits`. */
typedef uint32_t pack_id;
typedef struct pack {
    uint8_t op, type, operand_type;
    pack_id a, b, c;
    int64_t position;
    graft_bits bits;
} pack;

typedef struct pack_store {
    uint32_t stream;
    int64_t position;
    pack_id value;
} pack_store;

/* A header's parameter that is no induction variable. */
typedef struct carried_value {
    node_id next;    /* its value after a trip */
    ir_op reduction; /* which joins `packed` to a vector of partial results; if 0, it is lane 0 of that */
    pack_id packed;
    ir_type lane_type; /* of those results, which may be narrower than the value */
    ir_op extension;   /* from there */
    int64_t mask;      /* if not 0, a sum keeps only these low bits */
    int64_t view;      /* as for a node */
} carried_value;

typedef struct vector_loop {
    const ir_function *function;
    const vector_target *target;
    arena *arena;
    ir_block_id header, latch;
    bool takes_vectors; /* it is to be revectorised */
    bool is_refused;

    /* survey.c */
    uint16_t *numbers;              /* by ir_ref: 1 + its index among the values, or 0 outside the loop */
    ARENA_ARRAY(loop_value) values; /* the header's parameters first */
    uint32_t parameter_count;
    stream streams[MAX_STREAMS];
    bound bounds[MAX_BOUNDS];
    condition conditions[MAX_CONDITIONS];
    uint32_t stream_count, bound_count, condition_count;
    ir_ref poll;        /* a volatile load, which each trip repeats */
    bound poll_test;    /* its only use, if it has an op */
    bool has_bare_load; /* one that is safe only where the scalar loop makes it */
    bool has_conditional_element, may_branch_on_index;

    /* unroll.c */
    uint32_t copies; /* iterations in a trip */
    bool is_planar;  /* interleaved channels are computed apart, and shuffled together when stored */
    ARENA_ARRAY(node) nodes;
    node_id *node_table;
    ARENA_ARRAY(access) accesses; /* in the order of the scalar loop */
    carried_value carried[MAX_CARRIED];

    /* pack.c, conditions.c, stores.c and carried.c */
    ARENA_ARRAY(pack) packs;
    ARENA_ARRAY(struct packed_lanes) packed;
    ARENA_ARRAY(pack_store) stores;
    pack_id all_hold; /* no lane of it is 0 if the conditions do; the packs before it are for that */
    uint32_t cost;

    struct pairing *pairings; /* revectorise.c: one for each value */
} vector_loop;

static inline ir_block_id loop_block(const vector_loop *l, uint32_t index)
{
    return l->function->order.items[ir_block_at(l->function, l->header)->order - 1 + index];
}

/* NULL for a value from outside the loop. */
static inline loop_value *loop_value_of(const vector_loop *l, ir_ref ref)
{
    return l->numbers[ref] ? &l->values.items[l->numbers[ref] - 1] : NULL;
}

static inline bool loop_is_invariant(const vector_loop *l, ir_ref ref)
{
    return !l->numbers[ref] || loop_value_of(l, ref)->class == VALUE_INVARIANT;
}

static inline bool loop_is_affine(const vector_loop *l, ir_ref ref)
{
    return !l->numbers[ref] || loop_value_of(l, ref)->class != VALUE_VARIES;
}

static inline bool may_leave_midway(const vector_loop *l)
{
    return l->condition_count || l->poll_test.op;
}

static inline int64_t magnitude_of(int64_t step)
{
    return step < 0 ? -step : step;
}

static inline int64_t trip_bytes(const vector_loop *l, const stream *s)
{
    return l->copies * magnitude_of(s->form.step);
}

/* Were `other` that much further on. */
static inline bool accesses_overlap(const access *one, const access *other, int64_t shift)
{
    return other->position + shift < one->position + ir_types[one->type].size &&
           one->position < other->position + shift + ir_types[other->type].size;
}

static inline const node *node_at(const vector_loop *l, node_id id)
{
    return &l->nodes.items[id];
}

static inline bool has_view(const node *made)
{
    return made->op >= IR_SMIN && made->op <= IR_UMAX && made->value;
}

static inline bool range_fits(ir_range range, ir_type type, bool is_unsigned)
{
    return is_unsigned ? range.low >= 0 && (uint64_t)range.high <= ir_lane_mask(type)
                       : range.low >= ir_signed_min(type) && range.high <= ir_signed_max(type);
}

/* Each stage sets is_refused if it finds something that it cannot do. */

/* survey.c: numbers the values, and finds induction variables, streams and exits. */
void survey_loop(vector_loop *l, bool may_trap);
/* Once `copies` is chosen. */
void extend_streams_to_trip(vector_loop *l);
affine affine_of(const vector_loop *l, ir_ref ref);
bool affine_terms_agree(const affine *one, const affine *other);

/* exits.c. The sources of a value's operands come first, and a load's stream. */
void find_sources(vector_loop *l, loop_value *value);
void add_inner_branch(vector_loop *l, ir_ref test);
/* A guard or a branch. The loop goes on while its test is true, or if is_negated, false. */
void add_exit(vector_loop *l, ir_block_id block, const ir_instruction *exit, bool is_negated);

/* nodes.c: shares equal nodes, and gives them one form. */
void nodes_begin(vector_loop *l);
node_id node_constant(vector_loop *l, ir_type type, int64_t bits);
node_id node_leaf(vector_loop *l, node made);
node_id node_operation(vector_loop *l, ir_op op, ir_type type, node_id a, node_id b);
node_id node_select(vector_loop *l, node_id mask, node_id if_true, node_id if_false);
/* All ones where an i32 is not 0. */
node_id node_mask(vector_loop *l, node_id condition);

/* unroll.c: makes the nodes and accesses of `copies` iterations. */
void unroll_loop(vector_loop *l);

/* pack.c: the low bits of each node, in lanes of a type that is no wider than theirs. */
pack_id pack_lanes(vector_loop *l, const node_id *lanes, ir_type lane_type);

/* vectors.c: shares equal packs, and adds up their cost. */
pack_id pack_add(vector_loop *l, pack made);
pack_id pack_shuffle(vector_loop *l, pack_id left, pack_id right, graft_bits mask);
pack_id pack_operation(vector_loop *l, ir_op op, ir_type type, ir_type operand_type, pack_id a, pack_id b);

/* Of two to four vectors with a channel each, the `part`th vector of their lanes in turn. */
pack_id pack_interleaved(vector_loop *l, const pack_id *planes, unsigned channels, ir_type lane_type,
                         unsigned part);

/* conditions.c: sets all_hold. */
void pack_conditions(vector_loop *l);

/* stores.c: packs what a trip stores. */
void pack_stores(vector_loop *l);
/* After how many elements the values that a stream stores repeat their shapes; 1 if more than four. */
unsigned channels_of(vector_loop *l, uint32_t number);

/* carried.c: packs what is carried from trip to trip. */
void pack_carried(vector_loop *l);
/* What joins a reduction's partial results. */
ir_op reduction_in_lanes(const carried_value *carried);
/* The value that leaves any other as it is. */
int64_t reduction_identity(ir_op reduction, ir_type type);

#endif
