/* Decides how each value of a loop of vectors is to be paired, and whether that is exact and pays. */
#include "core/vectorise/pairs.h"

enum { FEWEST_TRIPS = 3, GAIN_PERCENT = 125 };

static bool has_vectors(const vector_loop *l)
{
    for (uint32_t i = 0; i < ir_block_at(l->function, l->header)->loop_size; i++) {
        if (ir_block_at(l->function, loop_block(l, i))->loop != l->header)
            return false;
        IR_EACH (l->function, loop_block(l, i), ref)
            if (ir_is_vector(ir_type_of(l->function, ref)))
                return true;
    }
    return false;
}

static bool is_straight(const vector_loop *l)
{
    for (uint32_t i = 1; i < ir_block_at(l->function, l->header)->loop_size; i++) {
        const ir_block *block = ir_block_at(l->function, loop_block(l, i));
        if (ir_list_count(l->function, block->predecessors) != 1 ||
            ir_list_count(l->function, block->parameters))
            return false;
    }
    return true;
}

static uint16_t carried_by(const vector_loop *l, ir_ref ref)
{
    ref = vector_uncast(l->function, ref);
    return l->numbers[ref] ? pairing_of(l, ref)->carried : 0;
}

static void find_carried(vector_loop *l)
{
    for (uint32_t i = 0; i < l->values.count; i++) {
        ir_instruction *instruction = ir_at(l->function, l->values.items[i].ref);
        if (i < l->parameter_count && !is_induction(l, i))
            l->pairings[i].carried = (uint16_t)(1u << i);
        for (uint32_t k = 0;
             is_work(l, &l->values.items[i]) && k < ir_operand_count(l->function, instruction); k++)
            l->pairings[i].carried |= carried_by(l, *ir_operand(l->function, instruction, k));
    }
}

/* How many operations of one kind lead from a parameter to its next value, or 0 if others do too. */
static uint32_t follow_reduction(const vector_loop *l, uint32_t parameter, pairing *found)
{
    uint16_t own = (uint16_t)(1u << parameter);
    uint32_t links = 0;
    for (ir_ref at = vector_uncast(l->function, next_value(l, parameter));
         at != l->values.items[parameter].ref;) {
        const ir_instruction *link = ir_at(l->function, at);
        ir_op op = link->op == IR_SUB ? IR_ADD : (ir_op)link->op;
        if (carried_by(l, at) != own || !ir_is_vector(link->type) ||
            (op != IR_ADD && (op < IR_SMIN || op > IR_XOR)) ||
            !l->target->double_cost(l->target, l->function, at))
            return 0;
        bool is_left = carried_by(l, link->a);
        if ((is_left ? carried_by(l, link->b) != 0 : link->op == IR_SUB) ||
            (links++ && (op != found->reduction || link->type != found->reduced_type)))
            return 0;
        found->reduction = op;
        found->reduced_type = link->type;
        at = vector_uncast(l->function, is_left ? link->a : link->b);
    }
    return links;
}

/* Nothing but the reduction itself may see its partial results. */
static void find_reduction(vector_loop *l, uint32_t parameter)
{
    uint16_t own = (uint16_t)(1u << parameter);
    pairing found = {.manner = AS_DOUBLE, .has_double = true};
    uint32_t links = follow_reduction(l, parameter, &found), users = 0;
    for (uint32_t i = 0; i < l->values.count; i++)
        users += i != parameter &&
                 (i < l->parameter_count ? carried_by(l, next_value(l, i)) : l->pairings[i].carried) & own;
    if (!links || users != links)
        return;
    for (uint32_t i = 0; i < l->values.count; i++)
        l->pairings[i].carried &= (uint16_t)~own;
    l->pairings[parameter] = found;
}

static bool may_be_double(const vector_loop *l, const loop_value *value)
{
    const ir_function *function = l->function;
    ir_instruction *instruction = ir_at(function, value->ref);
    if (instruction->op == IR_LOAD)
        return false;
    if (instruction->op == IR_STORE) {
        ir_ref stored = vector_uncast(function, instruction->b);
        bool is_cheap = loop_is_invariant(l, stored)
                            ? !vector_is_zero(function, stored)
                            : pairing_of(l, stored)->has_double || ir_at(function, stored)->op == IR_LOAD;
        return is_contiguous(l, value) && is_cheap;
    }
    for (uint32_t i = 0; i < ir_operand_count(function, instruction); i++)
        if (!is_doubled_operand(function, value->ref, i) &&
            !loop_is_invariant(l, *ir_operand(function, instruction, i)))
            return false;
    return ir_is_vector(instruction->type) && l->target->double_cost(l->target, function, value->ref);
}

/* Of having an operand in the form that a user needs. Two loads fill a double vector as they are, and one
 * does if they are contiguous. A store takes a half straight from a double vector. */
static int cost_of_operand(const vector_loop *l, ir_ref operand, bool wants_double, bool is_stored)
{
    if (loop_is_invariant(l, operand) || !ir_is_vector(ir_type_of(l->function, operand)))
        return 0;
    pairing *own = pairing_of(l, operand);
    bool *has_form = wants_double ? &own->has_double : &own->has_halves;
    if (*has_form || (is_stored && !wants_double))
        return 0;
    *has_form = true;
    if (ir_at(l->function, operand)->op != IR_LOAD)
        return 1;
    return is_contiguous(l, loop_value_of(l, operand)) ? -1 : 0;
}

/* Returns its cost in a trip. */
static int choose_manner(vector_loop *l, const loop_value *value)
{
    const ir_function *function = l->function;
    ir_instruction *instruction = ir_at(function, value->ref);
    pairing *own = pairing_of(l, value->ref);
    bool is_store = instruction->op == IR_STORE;
    l->is_refused |= is_store && own->carried;
    own->manner = own->carried ? IN_TURN : may_be_double(l, value) ? AS_DOUBLE : IN_HALVES;
    own->has_double = own->manner == AS_DOUBLE;
    own->has_halves = !own->has_double;
    int cost = own->has_halves ? 2
               : is_store      ? 1
                               : (int)l->target->double_cost(l->target, function, value->ref);
    for (uint32_t i = 0; i < ir_operand_count(function, instruction); i++)
        cost += cost_of_operand(l, vector_uncast(function, *ir_operand(function, instruction, i)),
                                own->has_double, is_store);
    return cost;
}

/* The scalar arithmetic of addresses and bounds is gone from a trip, and mostly hidden in an iteration. */
static bool is_counted(const vector_loop *l, const loop_value *value)
{
    const ir_instruction *instruction = ir_at(l->function, value->ref);
    return !ir_has(instruction->op, IR_PURE) || ir_is_vector(instruction->type) ||
           ir_is_vector(ir_type_of(l->function, instruction->a)) || pairing_of(l, value->ref)->carried;
}

static bool pays(vector_loop *l)
{
    int before = TRIP_COST, after = TRIP_COST;
    for (uint32_t i = 0; i < l->values.count; i++) {
        const loop_value *value = &l->values.items[i];
        if (i < l->parameter_count && l->pairings[i].carried) {
            l->pairings[i].manner = IN_TURN;
            l->pairings[i].has_halves = true;
        } else if (is_work(l, value)) {
            int cost = choose_manner(l, value);
            before += is_counted(l, value) ? 2 : 0;
            after += is_counted(l, value) ? cost : 0;
        }
    }
    return !l->is_refused && after * GAIN_PERCENT <= before * 100;
}

static void list_accesses(vector_loop *l, unsigned copy)
{
    for (const loop_value *value = l->values.items; value < l->values.items + l->values.count; value++) {
        const ir_instruction *instruction = ir_at(l->function, value->ref);
        if ((instruction->op == IR_LOAD || instruction->op == IR_STORE) && value->ref != l->poll)
            ARENA_PUSH(l->arena, l->accesses,
                       (access){value->stream, value->position + copy * l->streams[value->stream].form.step,
                                ir_accessed_type(l->function, instruction), instruction->op == IR_STORE});
    }
}

/* In a trip, each access of the second iteration overtakes those that follow it in the first. The checks keep
 * streams apart where a load is listed after a store, so a load that a store overtakes is listed again. */
static bool keeps_order(vector_loop *l)
{
    list_accesses(l, 0);
    uint32_t count = l->accesses.count;
    list_accesses(l, 1);
    arena_spend(l->arena, (uint64_t)count * count);
    bool follows_store = false;
    for (uint32_t i = 0; i < count; i++) {
        access first = l->accesses.items[i];
        for (const access *second = l->accesses.items + count; second < l->accesses.items + count + i;
             second++)
            if ((first.stored || second->stored) && first.stream == second->stream &&
                accesses_overlap(&first, second, 0))
                return false;
        follows_store |= first.stored != 0;
        if (follows_store && !first.stored)
            ARENA_PUSH(l->arena, l->accesses, first);
    }
    return true;
}

static bool is_worth_it(vector_loop *l, bool may_trap)
{
    if (!has_vectors(l) || !is_straight(l))
        return false;
    l->takes_vectors = true;
    survey_loop(l, may_trap);
    if (l->is_refused || may_leave_midway(l))
        return false;
    l->copies = 2;
    l->pairings = ARENA_NEW(l->arena, pairing, l->values.count);
    find_carried(l);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        if (!is_induction(l, i))
            find_reduction(l, i);
    extend_streams_to_trip(l);
    return pays(l) && keeps_order(l);
}

ir_function *revectorise(const ir_function *function, const vector_target *target, mapped_range mapped,
                         uint32_t *count)
{
    static const loop_kind paired = {is_worth_it, FEWEST_TRIPS, pairs_before, pairs_trip, pairs_after};
    return target->double_cost ? put_loops_in_front(function, &paired, target, mapped, count)
                               : (ir_function *)function;
}
