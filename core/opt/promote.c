/* Partial redundancy elimination for loads. Each place that is often loaded gets a variable, which every
 * access to it sets. A load reads the variable instead where the place is available: accessed on every path,
 * and not overwritten since. Where only rare edges into a join lack it, as the entry of a loop does, and the
 * join would load it at once, those edges load it. Stores stay where they are, so exits and traps see memory
 * as before. */
#include "core/opt/promote.h"
#include "core/builder/forwarding.h"
#include "core/builder/rewrite.h"

typedef uint64_t place_set;
enum { MAX_PLACES = 64, BASE_BUCKETS = 127, COST_PER_LOAD_SAVED = 50 };

typedef struct place {
    ir_instruction load;
    float frequency;
    unsigned alignment; /* GRAFT_UNALIGNED if any of its loads is */
    uint32_t variable;
} place;

typedef struct block_sets {
    place_set generated, killed;
    place_set anticipated; /* loaded before anything that could keep the load from running, or change it */
    place_set inserted;    /* loaded at its end */
    place_set in, out;
} block_sets;

typedef struct promotion {
    const ir_function *function;
    place places[MAX_PLACES];
    uint32_t place_count;
    float least_frequency;             /* once there are MAX_PLACES, none is rarer */
    place_set with_base[BASE_BUCKETS]; /* by a hash of their base */
    place_set in_class[64];
    graft_aliases classes; /* of all places */
    uint8_t *place_of;     /* by instruction: 1 + the index of the place that it accesses, or 0 */
    place_set *kills;      /* by instruction */
    bool *is_redundant;
    block_sets *sets;
    place_set wanted;
} promotion;

/* Returns place_count if it is none of them. */
static uint32_t find_place(const promotion *p, const ir_instruction *access)
{
    for (place_set left = p->with_base[access->a % BASE_BUCKETS]; left; left &= left - 1) {
        const ir_instruction *load = &p->places[__builtin_ctzll(left)].load;
        if (load->a == access->a && load->c == access->c &&
            load->type == ir_accessed_type(p->function, access) &&
            ir_access_aliases(p->function, load) == ir_access_aliases(p->function, access))
            return (uint32_t)__builtin_ctzll(left);
    }
    return p->place_count;
}

static void note_load(promotion *p, const ir_instruction *load, float frequency)
{
    uint32_t index = find_place(p, load);
    arena_spend(p->function->arena, 2 * (uint64_t)p->place_count);
    if (index < p->place_count) {
        p->places[index].frequency += frequency;
        return;
    }
    if (frequency <= p->least_frequency)
        return;
    if (p->place_count < MAX_PLACES) {
        p->place_count++;
    } else {
        index = 0;
        for (uint32_t i = 1; i < MAX_PLACES; i++)
            index = p->places[i].frequency < p->places[index].frequency ? i : index;
        p->least_frequency = p->places[index].frequency;
    }
    if (p->places[index].frequency < frequency) {
        p->with_base[p->places[index].load.a % BASE_BUCKETS] &= ~((place_set)1 << index);
        p->with_base[load->a % BASE_BUCKETS] |= (place_set)1 << index;
        p->places[index] = (place){*load, frequency, 0, 0};
    }
}

/* Returns how many instructions the function is thought to run. Loads that may trap are of a guest's flat
 * memory, where any store could reach them, and are not worth the search. */
static float choose_places(promotion *p)
{
    const ir_function *function = p->function;
    float work = 0;
    for (uint32_t i = 0; i < function->order.count; i++) {
        const ir_block *block = ir_block_at(function, function->order.items[i]);
        IR_EACH (function, function->order.items[i], ref) {
            const ir_instruction *instruction = ir_at(function, ref);
            work += block->frequency;
            if (instruction->op == IR_LOAD && !block->is_cold &&
                !(ir_access_flags(instruction) & (GRAFT_VOLATILE | GRAFT_MAY_TRAP)))
                note_load(p, instruction, block->frequency);
        }
    }
    for (uint32_t i = 0; i < p->place_count; i++) {
        graft_aliases aliases = ir_access_aliases(function, &p->places[i].load);
        for (p->classes |= aliases; aliases; aliases &= aliases - 1)
            p->in_class[__builtin_ctzll(aliases)] |= (place_set)1 << i;
    }
    return work;
}

static place_set killed_by(const promotion *p, const ir_instruction *writer)
{
    const ir_function *function = p->function;
    graft_aliases written =
        writer->op == IR_STORE ? ir_access_aliases(function, writer) : ir_helper_of(function, writer)->writes;
    place_set killed = 0;
    arena_spend(function->arena, p->place_count);
    for (written &= p->classes; written; written &= written - 1)
        killed |= p->in_class[__builtin_ctzll(written)];
    if (writer->op != IR_STORE)
        return killed;
    /* Only accesses of one base, or of constant ones, can be told apart. */
    place_set comparable =
        ir_is_constant(function, writer->a) ? killed : p->with_base[writer->a % BASE_BUCKETS];
    for (place_set left = killed & comparable; left; left &= left - 1)
        if (!forwarding_may_overlap(function, writer, &p->places[__builtin_ctzll(left)].load))
            killed &= ~(left & -left);
    return killed;
}

static place_set generated_by(const promotion *p, ir_ref ref)
{
    return p->place_of[ref] ? (place_set)1 << (p->place_of[ref] - 1) : 0;
}

static void summarise_block(promotion *p, ir_block_id id)
{
    const ir_function *function = p->function;
    block_sets *sets = &p->sets[id];
    bool may_have_left = false;
    IR_EACH (function, id, ref) {
        const ir_instruction *instruction = ir_at(function, ref);
        bool is_access = instruction->op == IR_LOAD || instruction->op == IR_STORE;
        unsigned flags = is_access ? ir_access_flags(instruction) : 0;
        uint32_t index = is_access && !(flags & GRAFT_VOLATILE) ? find_place(p, instruction) : MAX_PLACES;
        p->place_of[ref] = (uint8_t)(index < p->place_count ? index + 1 : 0);
        if (instruction->op == IR_STORE || instruction->op == IR_CALL)
            p->kills[ref] = killed_by(p, instruction);
        may_have_left |= instruction->op == IR_CALL || ir_snapshot_of(instruction) ||
                         flags & (GRAFT_MAY_TRAP | GRAFT_VOLATILE);
        sets->killed |= p->kills[ref];
        sets->generated = (sets->generated & ~p->kills[ref]) | generated_by(p, ref);
        if (instruction->op == IR_LOAD && p->place_of[ref])
            p->places[index].alignment |= flags & GRAFT_UNALIGNED;
        if (instruction->op == IR_LOAD && !may_have_left)
            sets->anticipated |= generated_by(p, ref) & ~sets->killed;
    }
}

static void find_available(promotion *p)
{
    const ir_function *function = p->function;
    for (uint32_t i = 0; i < function->order.count; i++)
        p->sets[function->order.items[i]].out = ~(place_set)0;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        arena_spend(function->arena, 8 * (uint64_t)function->order.count);
        for (uint32_t i = 0; i < function->order.count; i++) {
            ir_list predecessors = ir_block_at(function, function->order.items[i])->predecessors;
            block_sets *sets = &p->sets[function->order.items[i]];
            sets->in = i ? ~(place_set)0 : 0;
            for (uint32_t k = 0; k < ir_list_count(function, predecessors); k++)
                sets->in &= p->sets[ir_list_items(function, predecessors)[k]].out;
            place_set out = (sets->in & ~sets->killed) | sets->generated | sets->inserted;
            has_changed |= out != sets->out;
            sets->out = out;
        }
    }
}

static bool is_defined_in(const ir_function *function, ir_ref value, ir_block_id id)
{
    const ir_instruction *made = ir_at(function, value);
    const ir_block *block = ir_block_at(function, id);
    return made->op == IR_PARAM
               ? made->a == id
               : !ir_has(made->op, IR_UNPINNED) && value >= block->first && value <= block->last;
}

/* Returns how often the new loads would run. */
static float insert_on_rare_edges(promotion *p, ir_block_id join, uint32_t index)
{
    const ir_function *function = p->function;
    const ir_block *block = ir_block_at(function, join);
    const ir_block_id *from = ir_list_items(function, block->predecessors);
    uint32_t count = ir_list_count(function, block->predecessors);
    place_set own = (place_set)1 << index;
    float lacking = 0;
    arena_spend(function->arena, count);
    for (uint32_t k = 0; k < count; k++)
        lacking += p->sets[from[k]].out & own ? 0 : ir_block_at(function, from[k])->frequency;
    if (count < 2 || lacking * 3 > block->frequency || is_defined_in(function, p->places[index].load.a, join))
        return 0;
    for (uint32_t k = 0; k < count; k++)
        p->sets[from[k]].inserted |= own & ~p->sets[from[k]].out;
    return lacking;
}

/* Returns how many loads fewer would run. */
static float find_redundant(promotion *p)
{
    const ir_function *function = p->function;
    float saved = 0;
    find_available(p);
    for (uint32_t i = 0; i < function->order.count; i++) {
        const block_sets *sets = &p->sets[function->order.items[i]];
        for (place_set left = sets->anticipated & ~sets->in; left; left &= left - 1)
            saved -= insert_on_rare_edges(p, function->order.items[i], (uint32_t)__builtin_ctzll(left));
    }
    find_available(p);
    for (uint32_t i = 0; i < function->order.count; i++) {
        const ir_block *block = ir_block_at(function, function->order.items[i]);
        place_set available = p->sets[function->order.items[i]].in;
        IR_EACH (function, function->order.items[i], ref) {
            if (ir_at(function, ref)->op == IR_LOAD && available & generated_by(p, ref) && !block->is_cold) {
                p->is_redundant[ref] = true;
                p->wanted |= generated_by(p, ref);
                saved += block->frequency;
            }
            available = (available & ~p->kills[ref]) | generated_by(p, ref);
        }
    }
    return saved;
}

static uint32_t variable_for(ir_rewriter *rewriter, place *at)
{
    return at->variable ? at->variable : (at->variable = ir_new_variable(rewriter->builder, at->load.type));
}

static bool visit(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    promotion *p = rewriter->user;
    if (!(generated_by(p, old) & p->wanted))
        return false;
    const ir_instruction *access = ir_at(p->function, old);
    uint32_t variable = variable_for(rewriter, &p->places[p->place_of[old] - 1]);
    if (p->is_redundant[old]) {
        *result = ir_get_variable(rewriter->builder, variable);
        return true;
    }
    *result = ir_copy(rewriter, old);
    ir_set_variable(rewriter->builder, variable, *result ? *result : ir_mapped(rewriter, access->b));
    return true;
}

static void load_at_end(ir_rewriter *rewriter, ir_block_id old)
{
    promotion *p = rewriter->user;
    for (place_set left = p->sets[old].inserted & p->wanted; left; left &= left - 1) {
        place *at = &p->places[__builtin_ctzll(left)];
        ir_ref value = ir_load(rewriter->builder, at->load.type, ir_mapped(rewriter, at->load.a),
                               (int32_t)at->load.c, ir_access_aliases(p->function, &at->load), at->alignment);
        ir_set_variable(rewriter->builder, variable_for(rewriter, at), value);
    }
}

ir_function *promote_loads(const ir_function *function, unsigned build_flags)
{
    if (function->order.count == 1 || function->is_irreducible)
        return NULL;
    arena *scratch = arena_borrow(function->arena);
    promotion p = {function, .place_of = ARENA_NEW(scratch, uint8_t, function->count),
                   .kills = ARENA_NEW(scratch, place_set, function->count),
                   .is_redundant = ARENA_NEW(scratch, bool, function->count),
                   .sets = ARENA_NEW(scratch, block_sets, function->blocks.count)};
    float work = choose_places(&p);
    for (uint32_t i = 0; p.place_count && i < function->order.count; i++)
        summarise_block(&p, function->order.items[i]);
    float saved = p.place_count ? find_redundant(&p) : 0;
    ir_function *promoted =
        saved * COST_PER_LOAD_SAVED > work
            ? ir_rewrite(function, &(ir_pass){build_flags, &p, visit, .before_end = load_at_end})
            : NULL;
    arena_give_back(scratch);
    return promoted;
}
