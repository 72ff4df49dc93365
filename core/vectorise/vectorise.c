/* Takes each innermost loop through the stages, and keeps those whose trips cost clearly less than the
 * iterations that they replace. */
#include "core/vectorise/emit.h"

enum { FEWEST_TRIPS = 2, GAIN_PERCENT = 140, NEVER = 1 << 20 };

/* Enough for each stream to fill a vector, and for those that store to fill whole ones. */
static void choose_copies(vector_loop *l)
{
    l->copies = 1;
    for (const stream *s = l->streams; s < l->streams + l->stream_count; s++)
        while (s->form.step && l->copies < MAX_COPIES &&
               (s->has_store ? trip_bytes(l, s) % VECTOR_BYTES != 0 : trip_bytes(l, s) < VECTOR_BYTES))
            l->copies *= 2;
}

/* In instructions, roughly: changes of width and sums of addresses mostly fold into others. */
static uint32_t iteration_cost(const vector_loop *l)
{
    uint32_t cost = 0;
    for (const loop_value *value = l->values.items; value < l->values.items + l->values.count; value++) {
        const ir_instruction *instruction = ir_at(l->function, value->ref);
        bool is_address = instruction->op == IR_ADD && ir_at(l->function, instruction->b)->op == IR_ZEXT &&
                          instruction->type == GRAFT_I64;
        cost += value->class != VALUE_INVARIANT && !is_address && instruction->op != IR_PARAM &&
                instruction->op != IR_JUMP && instruction->op != IR_ZEXT && instruction->op != IR_SEXT &&
                instruction->op != IR_TRUNC;
    }
    return cost;
}

static void pack_loop(vector_loop *l)
{
    if (!l->is_refused)
        pack_conditions(l);
    if (!l->is_refused)
        pack_stores(l);
    if (!l->is_refused)
        pack_carried(l);
}

/* Of MAX_COPIES iterations. */
static uint32_t cost_of_trips(const vector_loop *l)
{
    return l->is_refused || !l->cost ? NEVER : (l->cost + TRIP_COST) * (MAX_COPIES / l->copies);
}

/* Packing what is stored side by side wastes lanes where the channels differ. Returns whether they do. */
static bool plan_planes(vector_loop *planar, vector_loop *unrolled)
{
    for (uint32_t i = 0; i < planar->stream_count; i++) {
        unsigned channels = planar->streams[i].has_store ? channels_of(unrolled, i) : 1;
        planar->is_planar |= channels > 1;
        while (channels > 1 && planar->copies < MAX_COPIES &&
               trip_bytes(planar, &planar->streams[i]) % ((int64_t)channels * VECTOR_BYTES))
            planar->copies *= 2;
    }
    return planar->is_planar;
}

static bool is_worth_it(vector_loop *l, bool may_trap)
{
    survey_loop(l, may_trap);
    if (l->is_refused)
        return false;
    choose_copies(l);
    vector_loop planar = *l;
    unroll_loop(l);
    bool has_planes = !l->is_refused && plan_planes(&planar, l);
    pack_loop(l);
    if (has_planes) {
        unroll_loop(&planar);
        pack_loop(&planar);
        if (cost_of_trips(&planar) < cost_of_trips(l))
            *l = planar;
    }
    return cost_of_trips(l) * GAIN_PERCENT <= MAX_COPIES * iteration_cost(l) * 100;
}

ir_function *vectorise(ir_function *function, const vector_target *target, mapped_range mapped,
                       uint32_t *count)
{
    static const loop_kind packed = {is_worth_it, FEWEST_TRIPS, packs_before, packs_trip, packs_after};
    return target->has_vector_unit ? put_loops_in_front(function, &packed, target, mapped, count) : function;
}
