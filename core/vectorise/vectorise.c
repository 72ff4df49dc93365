/* Takes each innermost loop through the stages, and keeps those whose trips cost clearly less than the
 * iterations that they replace. */
#include "core/vectorise/loop.h"

enum {
    MAX_LOOPS = 16,
    MAX_COPIES = 16,
    MAX_OVERLAP_CHECKS = 24,
    TRIP_COST = 2,
    GAIN_PERCENT = 140,
    NEVER = 1 << 20
};

typedef struct plan {
    vector_loop *loops[MAX_LOOPS];
    uint32_t count, emitted;
    mapped_range mapped;
} plan;

/* Enough for each stream to fill a vector, and for those that store to fill whole ones. */
static void choose_copies(vector_loop *l)
{
    l->copies = 1;
    for (const stream *s = l->streams; s < l->streams + l->stream_count; s++)
        while (s->form.step && l->copies < MAX_COPIES &&
               (s->has_store ? trip_bytes(l, s) % VECTOR_BYTES != 0 : trip_bytes(l, s) < VECTOR_BYTES))
            l->copies *= 2;
}

static uint32_t overlap_checks(const vector_loop *l)
{
    uint32_t count = 0;
    for (const stream *s = l->streams; s < l->streams + l->stream_count; s++)
        count += s->has_store ? l->stream_count - 1 : 0;
    return count;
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
    if (l->is_refused || overlap_checks(l) > MAX_OVERLAP_CHECKS)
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

static void set_numbers(const vector_loop *l, bool is_inside)
{
    for (uint32_t i = 0; i < l->values.count; i++)
        l->numbers[l->values.items[i].ref] = is_inside ? (uint16_t)(i + 1) : 0;
}

static void enter_loop(ir_rewriter *rewriter, ir_block_id header, ir_ref *entering)
{
    plan *chosen = rewriter->user;
    for (uint32_t i = 0; i < chosen->count; i++) {
        if (chosen->loops[i]->header != header)
            continue;
        set_numbers(chosen->loops[i], true);
        chosen->emitted += emit_vector_loop(chosen->loops[i], rewriter, chosen->mapped, entering);
        set_numbers(chosen->loops[i], false);
    }
}

ir_function *vectorise(ir_function *function, const vector_target *target, mapped_range mapped,
                       uint32_t *count)
{
    if (!target->has_vector_unit || function->is_irreducible)
        return function;
    arena *scratch = arena_borrow(function->arena);
    uint16_t *numbers = NULL;
    plan chosen = {.mapped = mapped};
    for (uint32_t i = 0; i < function->order.count && chosen.count < MAX_LOOPS; i++) {
        ir_block_id header = function->order.items[i];
        if (ir_block_at(function, header)->loop != header || ir_block_at(function, header)->is_cold)
            continue;
        numbers = numbers ? numbers : ARENA_NEW(scratch, uint16_t, function->count);
        vector_loop l = {function, target, scratch, header, .numbers = numbers};
        if (is_worth_it(&l, mapped.size != 0))
            chosen.loops[chosen.count++] = arena_copy(scratch, &l, sizeof l);
        set_numbers(&l, false);
    }
    if (chosen.count)
        function = ir_rewrite(
            function, &(ir_pass){IR_BUILD_LOWERING | IR_BUILD_FOLD | IR_BUILD_RANGES | IR_BUILD_EXPAND,
                                 &chosen, .enter_loop = enter_loop});
    if (count)
        *count += chosen.emitted;
    arena_give_back(scratch);
    return function;
}
