#include "core/vectorise/trips.h"

enum { MAX_LOOPS = 16, TRIP_ODDS = 700 };

typedef struct chosen_loops {
    const loop_kind *kind;
    mapped_range mapped;
    vector_loop *loops[MAX_LOOPS];
    uint32_t count, emitted;
} chosen_loops;

/* Streams in step share an offset. Returns the first that moves as this one does. */
static uint32_t leader_of(const vector_loop *l, uint32_t number)
{
    uint32_t first = 0;
    while (l->streams[first].form.step != l->streams[number].form.step)
        first++;
    return first;
}

static int64_t step_per_trip(const vector_loop *l, uint32_t parameter)
{
    return (int64_t)(l->copies * (uint64_t)l->values.items[parameter].form.step);
}

static void unless_skip(const loop_emitter *e, ir_ref test, unsigned odds)
{
    ir_block_id holds, fails;
    ir_fork(e->b, test, odds, &holds, &fails);
    ir_begin(e->b, fails);
    ir_jump(e->b, e->old_loop, e->entering, e->l->parameter_count);
    ir_begin(e->b, holds);
}

/* The first that moves. Its offset counts the trips. */
static uint32_t counting_stream(const vector_loop *l)
{
    uint32_t number = 0;
    while (!l->streams[number].form.step)
        number++;
    return number;
}

/* Before the first trip, a reduction's narrow lanes stand for no value. */
void leave_trips_unless(const loop_emitter *e, ir_ref test)
{
    ir_block_id holds, fails;
    ir_fork(e->b, test, GRAFT_LIKELY - 30, &holds, &fails);
    ir_begin(e->b, fails);
    unless_skip(e, ir_op2k(e->b, IR_NE, e->offsets[counting_stream(e->l)], 0), GRAFT_EVEN);
    ir_jump(e->b, e->after_trips, e->parameters, e->l->parameter_count);
    ir_begin(e->b, holds);
}

static void emit_poll(const loop_emitter *e)
{
    const vector_loop *l = e->l;
    const bound *test = &l->poll_test;
    ir_set_position(e->b, l->function->positions[l->poll]);
    ir_ref polled = ir_copy(e->rewriter, l->poll);
    if (test->op)
        leave_trips_unless(e, test->right ? ir_op2(e->b, test->op, polled, emit_uniform(e, test->right))
                                          : ir_op2k(e->b, test->op, polled, 0));
}

/* Goes on where the trips have ended or have been left. */
static void join_after_trips(const loop_emitter *e, ir_ref *values)
{
    ir_jump(e->b, e->after_trips, values, e->l->parameter_count);
    ir_begin(e->b, e->after_trips);
    ir_list joined = ir_block_at(ir_building(e->b), e->after_trips)->parameters;
    memcpy(values, ir_list_items(ir_building(e->b), joined), e->l->parameter_count * sizeof *values);
}

/* The header's parameters are the old one's, then an offset for each stream. Leaves the builder after the
 * loop, with `values` as they are there. */
static void emit_trips(loop_emitter *e, const loop_kind *kind, ir_ref *values)
{
    ir_builder *b = e->b;
    const vector_loop *l = e->l;
    ir_type word = l->function->pointer_type;
    uint32_t count = l->parameter_count + l->stream_count, counter = counting_stream(l);
    ir_ref end = ir_convert(b, IR_TRUNC, word,
                            ir_op2k(b, IR_MUL, e->trips, l->copies * l->streams[counter].form.step));
    ir_block_id header = ir_new_block(b, true), again, done;
    e->after_trips = may_leave_midway(l) ? ir_new_block(b, false) : 0;
    for (uint32_t i = 0; i < l->parameter_count; i++)
        e->parameters[i] = ir_add_parameter(b, header, ir_type_of(ir_building(b), values[i]));
    for (uint32_t i = 0; e->after_trips && i < l->parameter_count; i++)
        ir_add_parameter(b, e->after_trips, ir_type_of(ir_building(b), values[i]));
    for (uint32_t i = 0; i < l->stream_count; i++) {
        values[l->parameter_count + i] = ir_integer(b, word, 0);
        e->offsets[i] = ir_add_parameter(b, header, word);
        e->offsets[i] = e->offsets[leader_of(l, i)];
    }
    ir_jump(b, header, values, count);
    builder_begin_loop(b, header, 0, GRAFT_ALIAS_ALL);
    if (l->poll)
        emit_poll(e);
    kind->trip(e, values);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        if (is_induction(l, i))
            values[i] = ir_op2k(b, IR_ADD, e->parameters[i], step_per_trip(l, i));
    for (uint32_t i = 0; i < l->stream_count; i++)
        values[l->parameter_count + i] =
            ir_op2k(b, IR_ADD, e->offsets[i], l->copies * l->streams[i].form.step);
    ir_fork(b, ir_op2(b, IR_NE, values[l->parameter_count + counter], end), GRAFT_ODDS_UNKNOWN, &again,
            &done);
    ir_begin(b, again);
    ir_jump(b, header, values, count);
    ir_begin(b, done);
    if (e->after_trips)
        join_after_trips(e, values);
}

/* An induction variable is worked out afresh, so that the loop need not count it. */
static ir_ref after_all_trips(const loop_emitter *e, uint32_t parameter, ir_ref before)
{
    ir_ref trips = ir_convert(e->b, IR_TRUNC, ir_type_of(ir_building(e->b), before), e->trips);
    return ir_op2(e->b, IR_ADD, before, ir_op2k(e->b, IR_MUL, trips, step_per_trip(e->l, parameter)));
}

/* Replaces the values that enter the old loop. Returns false if that is known to be too short, as is the
 * remainder of one that was unrolled. */
static bool emit_loop(const chosen_loops *chosen, const vector_loop *l, ir_rewriter *rewriter,
                      ir_ref *entering)
{
    ir_builder *b = rewriter->builder;
    loop_emitter e = {.l = l, .rewriter = rewriter, .b = b, .entering = entering};
    ir_ref values[MAX_CARRIED + MAX_STREAMS], joined[MAX_CARRIED];
    for (uint32_t i = 0; i < l->parameter_count; i++)
        e.parameters[i] = values[i] = entering[i];
    for (const loop_value *value = l->values.items; value < l->values.items + l->values.count; value++)
        if (value->class == VALUE_INVARIANT)
            ir_copy(rewriter, value->ref);
    e.trips = count_trips(&e);
    ir_ref is_long = ir_op2k(b, IR_UGE, e.trips, chosen->kind->fewest_trips);
    if (ir_known_truth(b, is_long) == 0)
        return false;
    e.old_loop = ir_new_block(b, false);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        joined[i] = ir_add_parameter(b, e.old_loop, ir_type_of(l->function, l->values.items[i].ref));
    unless_skip(&e, is_long, TRIP_ODDS);
    unless_skip(&e, check_streams(&e, chosen->mapped), GRAFT_LIKELY - 50);
    chosen->kind->before(&e, values);
    emit_trips(&e, chosen->kind, values);
    chosen->kind->after(&e, values);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        if (is_induction(l, i) && !e.after_trips)
            values[i] = after_all_trips(&e, i, entering[i]);
    ir_jump(b, e.old_loop, values, l->parameter_count);
    ir_begin(b, e.old_loop);
    memcpy(entering, joined, l->parameter_count * sizeof *entering);
    return true;
}

static void set_numbers(const vector_loop *l, bool is_inside)
{
    for (uint32_t i = 0; i < l->values.count; i++)
        l->numbers[l->values.items[i].ref] = is_inside ? (uint16_t)(i + 1) : 0;
}

static void enter_loop(ir_rewriter *rewriter, ir_block_id header, ir_ref *entering)
{
    chosen_loops *chosen = rewriter->user;
    for (uint32_t i = 0; i < chosen->count; i++) {
        if (chosen->loops[i]->header != header)
            continue;
        set_numbers(chosen->loops[i], true);
        chosen->emitted += emit_loop(chosen, chosen->loops[i], rewriter, entering);
        set_numbers(chosen->loops[i], false);
    }
}

ir_function *put_loops_in_front(const ir_function *function, const loop_kind *kind,
                                const vector_target *target, mapped_range mapped, uint32_t *count)
{
    arena *scratch = arena_borrow(function->arena);
    uint16_t *numbers = NULL;
    chosen_loops chosen = {.kind = kind, .mapped = mapped};
    for (uint32_t i = 0; !function->is_irreducible && i < function->order.count && chosen.count < MAX_LOOPS;
         i++) {
        ir_block_id header = function->order.items[i];
        if (ir_block_at(function, header)->loop != header || ir_block_at(function, header)->is_cold)
            continue;
        numbers = numbers ? numbers : ARENA_NEW(scratch, uint16_t, function->count);
        vector_loop l = {function, target, scratch, header, .numbers = numbers};
        if (kind->plan(&l, mapped.size != 0))
            chosen.loops[chosen.count++] = arena_copy(scratch, &l, sizeof l);
        set_numbers(&l, false);
    }
    const ir_pass pass = {IR_BUILD_LOWERING | IR_BUILD_FOLD | IR_BUILD_RANGES | IR_BUILD_EXPAND, &chosen,
                          .enter_loop = enter_loop};
    ir_function *result = chosen.count ? ir_rewrite(function, &pass) : (ir_function *)function;
    if (count)
        *count += chosen.emitted;
    arena_give_back(scratch);
    return result;
}
