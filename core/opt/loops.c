/* Chooses, for each loop, between peeling and hoisting.
 * A guard cannot simply move above its loop: its snapshot is not valid there, and the loads after it are safe
 * only because it held. So a loop with guards is peeled instead. Its first iteration is copied out, and value
 * numbering finds in that copy whatever the loop would compute again. It may be
 * versioned too. Other innermost loops hoist their pure
 * operations. Needs: a cleaned function. */
#include "core/opt/loops.h"
#include "core/builder/forwarding.h"

enum { MAX_PEELED_LOOP = 1200, MAX_PEELED_TOTAL = 4000, MAX_COST_PER_GAIN = 40, MAX_HOISTED = 6 };

typedef struct survey {
    const ir_function *function;
    bool *varies; /* by instruction, inside the loop being surveyed */
    uint32_t size, gain;
    bool has_guards, has_calls;
} survey;

static ir_block_id block_of_loop(const ir_function *function, ir_block_id header, uint32_t index)
{
    return function->order.items[ir_block_at(function, header)->order - 1 + index];
}

/* A guard that only traps has nothing to hand back. */
static bool is_speculation(const ir_function *function, const ir_instruction *instruction)
{
    ir_ref snapshot = ir_snapshot_of(instruction);
    return snapshot && (!(instruction->aux & GRAFT_FATAL) || ir_at(function, snapshot)->a);
}

bool loops_have_guards(const ir_function *function)
{
    for (uint32_t i = 0; i < function->order.count; i++) {
        if (!ir_block_at(function, function->order.items[i])->loop)
            continue;
        IR_EACH (function, function->order.items[i], ref)
            if (is_speculation(function, ir_at(function, ref)))
                return true;
    }
    return false;
}

static bool is_innermost_loop(const ir_function *function, ir_block_id header)
{
    const ir_block *loop = ir_block_at(function, header);
    for (uint32_t i = 0; i < loop->loop_size; i++)
        if (ir_block_at(function, block_of_loop(function, header, i))->loop != header)
            return false;
    return loop->loop == header;
}

static bool has_invariant_operands(const survey *s, ir_instruction *instruction)
{
    for (uint32_t i = 0, count = ir_operand_count(s->function, instruction); i < count; i++)
        if (s->varies[*ir_operand(s->function, instruction, i)])
            return false;
    return true;
}

static void set_all_varying(survey *s, ir_block_id header, bool varies)
{
    const ir_function *function = s->function;
    for (uint32_t i = 0; i < ir_block_at(function, header)->loop_size; i++) {
        ir_block_id block = block_of_loop(function, header, i);
        ir_list parameters = ir_block_at(function, block)->parameters;
        for (uint32_t k = 0; k < ir_list_count(function, parameters); k++)
            s->varies[ir_list_items(function, parameters)[k]] = varies;
        IR_EACH (function, block, ref)
            s->varies[ref] = varies;
    }
}

static bool is_repeatable(const ir_function *function, const ir_instruction *instruction,
                          graft_aliases written)
{
    if (instruction->op == IR_LOAD)
        return !(ir_access_flags(instruction) & GRAFT_VOLATILE) &&
               ((ir_access_flags(instruction) & GRAFT_IMMUTABLE) ||
                !(ir_access_aliases(function, instruction) & written));
    if (instruction->op == IR_CALL)
        return !ir_has_effect(function, instruction) &&
               !(ir_helper_of(function, instruction)->flags & GRAFT_FRESH) &&
               !(ir_helper_of(function, instruction)->reads & written);
    return ir_has(instruction->op, IR_PURE) || instruction->op == IR_RESULT || ir_snapshot_of(instruction);
}

/* Counts the instructions that peeling would take out of every later iteration. */
static void survey_loop(survey *s, ir_block_id header)
{
    const ir_function *function = s->function;
    graft_aliases written = forwarding_written_in_loop(function, header);
    set_all_varying(s, header, true);
    for (uint32_t i = 0; i < ir_block_at(function, header)->loop_size; i++) {
        ir_block_id block = block_of_loop(function, header, i);
        bool always_runs = ir_runs_every_trip(function, block, header);
        IR_EACH (function, block, ref) {
            ir_instruction *instruction = ir_at(function, ref);
            s->size++;
            s->has_guards |= is_speculation(function, instruction);
            s->has_calls |= instruction->op == IR_CALL && !ir_block_at(function, block)->is_cold;
            if (always_runs && is_repeatable(function, instruction, written) &&
                has_invariant_operands(s, instruction)) {
                s->varies[ref] = false;
                s->gain++;
            }
        }
    }
}

/* Comparisons stay to be fused with their branch, and resizing costs less than the register that it would
 * hold. */
static bool is_worth_hoisting(const ir_instruction *instruction)
{
    return ir_has(instruction->op, IR_PURE) && !ir_has(instruction->op, IR_PARTIAL) &&
           (ir_is_vector(instruction->type) ||
            (ir_ops[instruction->op].form != IR_FORM_COMPARE && instruction->op != IR_STACK_POINTER &&
             instruction->op != IR_ZEXT && instruction->op != IR_TRUNC));
}

static void choose_hoisted(survey *s, ir_block_id header, loop_plan *plan)
{
    const ir_function *function = s->function;
    uint32_t chosen = 0;
    set_all_varying(s, header, true);
    for (uint32_t i = 0; i < ir_block_at(function, header)->loop_size; i++) {
        ir_block_id block = block_of_loop(function, header, i);
        if (ir_block_at(function, block)->frequency * 3 < ir_block_at(function, header)->frequency)
            continue;
        IR_EACH (function, block, ref) {
            ir_instruction *instruction = ir_at(function, ref);
            if (chosen == MAX_HOISTED || !is_worth_hoisting(instruction) ||
                !has_invariant_operands(s, instruction))
                continue;
            if (!plan->is_hoisted)
                plan->is_hoisted = ARENA_NEW(function->arena, bool, function->count);
            plan->is_hoisted[ref] = true;
            s->varies[ref] = false;
            chosen++;
        }
    }
}

/* The inner loops of one that is peeled are not, so they must have no need. */
static bool may_be_peeled(const ir_function *function, ir_block_id header)
{
    uint32_t size = 0;
    for (uint32_t i = 0; i < ir_block_at(function, header)->loop_size; i++) {
        ir_block_id block = block_of_loop(function, header, i);
        IR_EACH (function, block, ref)
            if (++size > MAX_PEELED_LOOP || (ir_block_at(function, block)->loop != header &&
                                             is_speculation(function, ir_at(function, ref))))
                return false;
    }
    return true;
}

/* Returns whether it chose to. */
static bool choose_peeling(const survey *s, ir_block_id header, loop_plan *plan, bool may_version)
{
    const ir_function *function = s->function;
    if (may_version && !plan->versions)
        plan->versions = versions_new(function);
    float versioning_gain = may_version ? versions_plan_loop(plan->versions, header, s->varies) : 0;
    if ((float)s->size > ((float)s->gain + versioning_gain) * MAX_COST_PER_GAIN)
        return false;
    if (!plan->peeled)
        plan->peeled = ARENA_NEW(function->arena, uint8_t, function->blocks.count);
    plan->peeled[header] = versioning_gain > 0 ? IR_VERSIONED : IR_PEELED;
    return true;
}

loop_plan loops_plan(const ir_function *function, bool may_peel, bool may_version, bool may_hoist)
{
    loop_plan plan = {0};
    bool *varies = ARENA_NEW(function->arena, bool, function->count);
    uint32_t budget = may_peel && !function->is_irreducible ? MAX_PEELED_TOTAL : 0;
    for (uint32_t i = 0; i < function->order.count; i++) {
        ir_block_id header = function->order.items[i];
        if (ir_block_at(function, header)->loop != header || ir_block_at(function, header)->is_cold)
            continue;
        bool is_candidate = budget && may_be_peeled(function, header);
        if (!is_candidate && !is_innermost_loop(function, header))
            continue;
        survey s = {.function = function, .varies = varies};
        survey_loop(&s, header);
        if (is_candidate && s.has_guards && s.size <= budget &&
            choose_peeling(&s, header, &plan, may_version))
            budget -= s.size;
        else if (may_hoist && !s.has_calls && is_innermost_loop(function, header))
            choose_hoisted(&s, header, &plan);
        set_all_varying(&s, header, false);
    }
    return plan;
}

void loops_check_version(ir_rewriter *rewriter, ir_block_id header, ir_block_id otherwise)
{
    versions_check(rewriter, ((loop_plan *)rewriter->user)->versions, header, otherwise);
}

/* Computing a value here is enough: value numbering finds it again inside the loop. */
void loops_hoist(ir_rewriter *rewriter, ir_block_id header)
{
    const ir_function *function = rewriter->from;
    const loop_plan *plan = rewriter->user;
    if (!plan->is_hoisted || !is_innermost_loop(function, header))
        return;
    for (uint32_t i = 0; i < ir_block_at(function, header)->loop_size; i++)
        IR_EACH (function, block_of_loop(function, header, i), ref)
            if (plan->is_hoisted[ref])
                ir_copy(rewriter, ref);
}
