/* Finds what a trip must produce, and packs it: each 16 bytes that are stored, and each value carried to the
 * next trip. Only integer reductions may be reordered, so a sum of floats keeps its loop scalar. */
#include "core/vectorise/loop.h"

enum { MAX_TERMS_REDUCED = 64 };

static int64_t trip_bytes(const vector_loop *l, const stream *s)
{
    return l->copies * s->form.step;
}

/* The stream's first store by position, whose type the others must have. */
static access lowest_store(vector_loop *l, uint32_t number)
{
    access lowest = {0};
    for (const access *own = l->accesses.items; own < l->accesses.items + l->accesses.count; own++)
        if (own->stored && own->stream == number && (!lowest.stored || own->position < lowest.position))
            lowest = *own;
    return lowest;
}

/* A trip stores one unbroken stretch, and puts back what it finds in any gaps. */
static void pack_stream(vector_loop *l, uint32_t number)
{
    stream *s = &l->streams[number];
    access lowest = lowest_store(l, number);
    int64_t size = ir_types[lowest.type].size, count = trip_bytes(l, s) / size;
    node_id *lanes = ARENA_NEW(l->arena, node_id, (size_t)count);
    for (const access *own = l->accesses.items; own < l->accesses.items + l->accesses.count; own++) {
        int64_t distance = own->position - lowest.position;
        if (!own->stored || own->stream != number)
            continue;
        l->is_refused |= own->type != lowest.type || distance % size || distance / size >= count;
        if (l->is_refused)
            return;
        lanes[distance / size] = own->stored;
    }
    for (int64_t i = 0; i < count; i++) {
        l->is_refused |= !lanes[i] && !s->may_trap;
        if (!lanes[i])
            lanes[i] =
                node_leaf(l, (node){IR_LOAD, lowest.type, .a = number, .value = lowest.position + i * size,
                                    .range = range_of_type(lowest.type)});
    }
    for (int64_t offset = 0; offset < trip_bytes(l, s); offset += VECTOR_BYTES) {
        pack_store store = {number, lowest.position + offset,
                            pack_lanes(l, lanes + offset / size, lowest.type)};
        ARENA_PUSH(l->arena, l->stores, store);
        l->cost++;
    }
}

int64_t reduction_identity(ir_op reduction, ir_type type)
{
    switch (reduction) {
    case IR_AND:
    case IR_UMIN: return -1;
    case IR_SMIN: return ir_signed_max(type);
    case IR_SMAX: return ir_signed_min(type);
    default: return 0;
    }
}

/* Follows the chain from a trip's last value back to its first. Returns the other operands, in the order of
 * the loop but with those of one shape together. */
static uint32_t gather_terms(vector_loop *l, const carried_value *carried, uint16_t own_bit, node_id *terms)
{
    uint32_t count = 0;
    for (const node *link = node_at(l, carried->next); link->op != IR_PARAM;) {
        l->is_refused |= link->op != carried->reduction || count == MAX_TERMS_REDUCED;
        if (l->is_refused)
            return 0;
        bool is_left = node_at(l, link->a)->carried & own_bit;
        node_id term = is_left ? link->b : link->a;
        uint32_t at = 0;
        while (at < count && node_at(l, terms[at])->shape != node_at(l, term)->shape)
            at++;
        memmove(terms + at + 1, terms + at, (count++ - at) * sizeof *terms);
        terms[at] = term;
        l->is_refused |= node_at(l, term)->carried & own_bit;
        link = node_at(l, is_left ? link->a : link->b);
    }
    return count;
}

static bool all_fit(const vector_loop *l, const node_id *terms, uint32_t count, ir_type type,
                    bool is_unsigned)
{
    for (uint32_t i = 0; i < count; i++)
        if (!range_fits(node_at(l, terms[i])->range, type, is_unsigned))
            return false;
    return true;
}

/* Eight products of 16-bit values, summed in pairs; or 0. */
static pack_id pack_dot(vector_loop *l, const node_id *terms)
{
    node_id left[8], right[8];
    for (unsigned i = 0; i < 8; i++) {
        if (node_at(l, terms[i])->op != IR_MUL)
            return 0;
        left[i] = node_at(l, terms[i])->a;
        right[i] = node_at(l, terms[i])->b;
    }
    if (!all_fit(l, left, 8, GRAFT_I16, false) || !all_fit(l, right, 8, GRAFT_I16, false))
        return 0;
    pack_id packed = pack_lanes(l, left, GRAFT_I16);
    return pack_operation(l, IR_DOT, GRAFT_I32, GRAFT_I16, packed, pack_lanes(l, right, GRAFT_I16));
}

/* Packs some terms from the front, and says how many. Those of a sum start in lanes as narrow as holds them.
 */
static pack_id pack_terms(vector_loop *l, ir_op reduction, ir_type type, const node_id *terms, uint32_t left,
                          uint32_t *taken)
{
    pack_id packed = reduction == IR_ADD && type == GRAFT_I32 && left >= 8 ? pack_dot(l, terms) : 0;
    *taken = 8;
    if (packed)
        return packed;
    for (ir_type lane = GRAFT_I8; reduction == IR_ADD && lane < type && lane < GRAFT_I32; lane++) {
        *taken = VECTOR_BYTES / ir_types[lane].size;
        bool is_unsigned = left >= *taken && all_fit(l, terms, *taken, lane, true);
        if (!is_unsigned && (left < *taken || !all_fit(l, terms, *taken, lane, false)))
            continue;
        for (packed = pack_lanes(l, terms, lane); lane < type; lane++)
            packed =
                pack_operation(l, is_unsigned ? IR_UADD_PAIRS : IR_SADD_PAIRS, lane + 1, lane, packed, 0);
        return packed;
    }
    node_id lanes[VECTOR_BYTES];
    *taken = VECTOR_BYTES / ir_types[type].size;
    for (uint32_t i = 0; i < *taken; i++)
        lanes[i] = i < left ? terms[i] : node_constant(l, type, reduction_identity(reduction, type));
    return pack_lanes(l, lanes, type);
}

static void pack_reduction(vector_loop *l, carried_value *carried, uint16_t own_bit, uint16_t all_bits)
{
    const node last = *node_at(l, carried->next);
    node_id terms[MAX_TERMS_REDUCED];
    carried->reduction = last.op;
    l->is_refused |= last.op != IR_ADD && (last.op < IR_SMIN || last.op > IR_XOR);
    uint32_t count = gather_terms(l, carried, own_bit, terms);
    l->is_refused |= last.carried & all_bits & ~own_bit;
    for (uint32_t done = 0, taken; done < count && !l->is_refused; done += taken) {
        pack_id more = pack_terms(l, last.op, last.type, terms + done, count - done, &taken);
        carried->packed =
            done ? pack_operation(l, last.op, last.type, last.type, carried->packed, more) : more;
    }
    l->cost++;
}

void pack_roots(vector_loop *l)
{
    uint16_t reductions = 0;
    for (uint32_t i = 0; i < l->parameter_count; i++)
        reductions |= node_at(l, l->carried[i].next)->carried & 1u << i;
    for (const access *own = l->accesses.items; own < l->accesses.items + l->accesses.count; own++)
        l->is_refused |= node_at(l, own->stored)->carried & reductions;
    for (uint32_t i = 0; i < l->stream_count; i++) {
        stream *s = &l->streams[i];
        int64_t end = s->has_store ? lowest_store(l, i).position + trip_bytes(l, s) : s->high;
        s->high = end > s->high ? end : s->high;
    }
    for (uint32_t i = 0; i < l->stream_count && !l->is_refused; i++)
        if (l->streams[i].has_store)
            pack_stream(l, i);
    for (uint32_t i = 0; i < l->parameter_count && !l->is_refused; i++) {
        carried_value *carried = &l->carried[i];
        const node *next = node_at(l, carried->next);
        if (reductions >> i & 1) {
            pack_reduction(l, carried, (uint16_t)(1u << i), reductions);
        } else if (carried->next) {
            l->is_refused |= next->carried & reductions;
            carried->packed = pack_lanes(l, (node_id[VECTOR_BYTES]){carried->next}, next->type);
            l->cost++;
        }
    }
}
