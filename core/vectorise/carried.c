/* Packs each value that is carried to the next trip. Only integer reductions may be reordered, so a sum of
 * floats keeps its loop scalar. */
#include "core/vectorise/loop.h"

enum { MAX_TERMS_REDUCED = 64 };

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

/* The constant by which a node keeps only some low bits, or 0. */
static int64_t low_mask_of(const vector_loop *l, const node *made)
{
    const node *mask = node_at(l, made->b);
    bool is_low = mask->op == IR_CONST && mask->value > 0 && !(mask->value & ((uint64_t)mask->value + 1));
    return made->op == IR_AND && is_low ? mask->value : 0;
}

/* Follows the chain from a trip's last value back to its first. Returns the other operands, in the order of
 * the loop but with those of one shape together. */
static uint32_t gather_terms(vector_loop *l, const carried_value *carried, uint16_t own_bit, node_id *terms)
{
    uint32_t count = 0;
    for (const node *link = node_at(l, carried->next); link->op != IR_PARAM;) {
        if (carried->mask && low_mask_of(l, link) == carried->mask) {
            link = node_at(l, link->a);
            continue;
        }
        l->is_refused |=
            link->op != carried->reduction || link->value != carried->view || count == MAX_TERMS_REDUCED;
        if (l->is_refused)
            return 0;
        bool is_left = carried->view || node_at(l, link->a)->carried & own_bit;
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

/* Adds lanes in pairs, into half as many of twice the width. */
static pack_id sum_pairs(vector_loop *l, pack_id packed, ir_type lane, bool is_unsigned)
{
    if (lane < GRAFT_I32)
        return pack_operation(l, is_unsigned ? IR_UADD_PAIRS : IR_SADD_PAIRS, lane + 1, lane, packed, 0);
    pack_id low = pack_operation(l, is_unsigned ? IR_ZEXT : IR_SEXT, GRAFT_I64, lane, packed, 0);
    pack_id high = pack_operation(l, is_unsigned ? IR_ZEXT_HIGH : IR_SEXT_HIGH, GRAFT_I64, lane, packed, 0);
    return pack_operation(l, IR_ADD, GRAFT_I64, GRAFT_I64, low, high);
}

/* Packs some terms from the front, and says how many. A sum's start in lanes as narrow as holds them. */
static pack_id pack_terms(vector_loop *l, ir_op reduction, ir_type type, const node_id *terms, uint32_t left,
                          uint32_t *taken)
{
    pack_id packed = reduction == IR_ADD && type == GRAFT_I32 && left >= 8 ? pack_dot(l, terms) : 0;
    *taken = 8;
    if (packed)
        return packed;
    for (ir_type lane = GRAFT_I8; reduction == IR_ADD && lane < type; lane++) {
        *taken = VECTOR_BYTES / ir_types[lane].size;
        bool is_unsigned = left >= *taken && all_fit(l, terms, *taken, lane, true);
        if (!is_unsigned && (left < *taken || !all_fit(l, terms, *taken, lane, false)))
            continue;
        for (packed = pack_lanes(l, terms, lane); lane < type; lane++)
            packed = sum_pairs(l, packed, lane, is_unsigned);
        return packed;
    }
    node_id lanes[VECTOR_BYTES];
    *taken = VECTOR_BYTES / ir_types[type].size;
    for (uint32_t i = 0; i < *taken; i++)
        lanes[i] = i < left ? terms[i] : node_constant(l, type, reduction_identity(reduction, type));
    return pack_lanes(l, lanes, type);
}

/* A minimum, a maximum or a bitwise reduction stays in the narrowest lanes that hold its terms. */
static void choose_lanes(const vector_loop *l, carried_value *carried, const node_id *terms, uint32_t count)
{
    for (ir_type lane = GRAFT_I8; carried->reduction != IR_ADD && lane < carried->lane_type; lane++) {
        bool is_unsigned = all_fit(l, terms, count, lane, true);
        if (count < VECTOR_BYTES / ir_types[lane].size ||
            (!is_unsigned && !all_fit(l, terms, count, lane, false)))
            continue;
        carried->lane_type = lane;
        carried->extension = is_unsigned ? IR_ZEXT : IR_SEXT;
    }
}

ir_op reduction_in_lanes(const carried_value *carried)
{
    bool is_signed = carried->reduction == IR_SMIN || carried->reduction == IR_SMAX;
    return is_signed && carried->extension == IR_ZEXT ? carried->reduction + (IR_UMIN - IR_SMIN)
                                                      : carried->reduction;
}

static void pack_reduction(vector_loop *l, carried_value *carried, uint16_t own_bit, uint16_t all_bits)
{
    const node last = *node_at(l, carried->next);
    node_id terms[MAX_TERMS_REDUCED];
    carried->mask = node_at(l, last.a)->op == IR_ADD ? low_mask_of(l, &last) : 0;
    carried->reduction = carried->mask ? IR_ADD : last.op;
    carried->view = has_view(&last) ? last.value : 0;
    carried->extension = IR_SEXT;
    l->is_refused |= carried->reduction != IR_ADD && (last.op < IR_SMIN || last.op > IR_XOR);
    uint32_t count = gather_terms(l, carried, own_bit, terms);
    l->is_refused |= last.carried & all_bits & ~own_bit;
    choose_lanes(l, carried, terms, count);
    ir_op op = reduction_in_lanes(carried);
    ir_type type = carried->lane_type;
    for (uint32_t done = 0, taken; done < count && !l->is_refused; done += taken) {
        pack_id more = pack_terms(l, op, type, terms + done, count - done, &taken);
        carried->packed = done ? pack_operation(l, op, type, type, carried->packed, more) : more;
    }
    l->cost++;
}

void pack_carried(vector_loop *l)
{
    uint16_t reductions = 0;
    for (uint32_t i = 0; i < l->parameter_count; i++)
        reductions |= node_at(l, l->carried[i].next)->carried & 1u << i;
    for (const access *own = l->accesses.items; own < l->accesses.items + l->accesses.count; own++)
        l->is_refused |= node_at(l, own->stored)->carried & reductions;
    for (const condition *own = l->conditions; own < l->conditions + l->condition_count; own++)
        for (uint32_t copy = 0; copy < l->copies; copy++)
            l->is_refused |= node_at(l, own->holds[copy])->carried & reductions;
    for (uint32_t i = 0; i < l->parameter_count && !l->is_refused; i++) {
        carried_value *carried = &l->carried[i];
        const node *next = node_at(l, carried->next);
        carried->lane_type = next->type;
        if (reductions >> i & 1) {
            pack_reduction(l, carried, (uint16_t)(1u << i), reductions);
        } else if (carried->next) {
            l->is_refused |= next->carried & reductions;
            carried->packed = pack_lanes(l, (node_id[VECTOR_BYTES]){carried->next}, next->type);
            l->cost++;
        }
    }
}
