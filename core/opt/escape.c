/* Partial escape analysis. The result of a GRAFT_ALLOCATES helper starts out virtual: each field that the
 * allocating block stores is a variable. Loading and storing those, adding a constant to the address,
 * comparing it and freeing it leave the object so. Any other use is an escape, before which it is
 * materialised: the helper is called and the fields are stored. So it is on the way to a join that it has
 * escaped to on another path, and in a side exit for each guard whose snapshot holds it. An object that is
 * stored in a virtual one escapes there, and is sunk when the pass runs again. One that is passed to a block,
 * as by a variable that holds it from one trip of a loop to the next, escapes too. */
#include "core/opt/escape.h"
#include "core/builder/forwarding.h"
#include "core/opt/side_exits.h"

typedef uint64_t object_set;
enum { MAX_OBJECTS = 64, MAX_FIELDS = 32, MAX_PARTS = 3 };
/* An object's side exits may cost so many instructions, and all of them so many more than the function has.
 */
enum { MAX_EXIT_CODE = 1000, EXIT_OVERHEAD = 4 };
#define MOST_MATERIALISED 0.75f /* of the allocations */

/* Part 0 is the object itself, and the others are the blocks that GRAFT_INITIAL loads name. */
typedef struct address {
    uint8_t object; /* 1 + its index, or 0 if the value points into none */
    uint8_t part;
    int64_t offset;
} address;

typedef struct field {
    address at;
    ir_ref first; /* the store that defines it, or the load that names a part */
    uint8_t part; /* that it points to, or 0 */
    ir_type type;
    unsigned flags; /* of its stores; GRAFT_INITIAL only if all are */
    graft_aliases aliases;
    uint32_t variable;
} field;

typedef struct object {
    ir_ref call;
    ir_block_id block;
    field fields[MAX_FIELDS];
    uint32_t field_count, part_count;
    uint32_t bases[MAX_PARTS]; /* variables: the addresses, once it is materialised */
    float materialised;        /* how often */
    uint32_t exits;
    ir_ref last_snapshot;
} object;

typedef struct block_sets {
    object_set allocated, used, escaping;
    object_set escaped_in, escaped_out, live_in;
} block_sets;

typedef struct analysis {
    const ir_function *function;
    arena *scratch;
    object *objects[MAX_OBJECTS];
    uint32_t object_count;
    address *addresses;   /* by value */
    object_set *escaping; /* by instruction */
    object_set *virtuals; /* by instruction: those that have not escaped before it */
    block_sets *sets;
    object_set sunk;
    side_exits exits;
} analysis;

static object *first_of(const analysis *a, object_set set)
{
    return a->objects[__builtin_ctzll(set)];
}

static object_set target_of(const analysis *a, ir_ref value)
{
    return a->addresses[value].object ? (object_set)1 << (a->addresses[value].object - 1) : 0;
}

static object_set operands_of(const analysis *a, ir_ref user)
{
    ir_instruction *instruction = ir_at(a->function, user);
    object_set set = 0;
    for (uint32_t i = 0, count = ir_operand_count(a->function, instruction); i < count; i++)
        set |= target_of(a, *ir_operand(a->function, instruction, i));
    return set;
}

static object_set held_by_snapshot(const analysis *a, ir_ref user)
{
    ir_ref snapshot = ir_snapshot_of(ir_at(a->function, user));
    return snapshot ? operands_of(a, snapshot) : 0;
}

static address accessed(const analysis *a, const ir_instruction *access)
{
    address at = a->addresses[access->a];
    at.offset = (int64_t)((uint64_t)at.offset + (uint64_t)(int32_t)access->c);
    at.offset = ir_sign_extend(a->function->pointer_type, (uint64_t)at.offset);
    return at;
}

/* The first field that shares a byte with an access, or NULL. */
static field *field_at(const analysis *a, const ir_instruction *access)
{
    address at = accessed(a, access);
    object *o = a->objects[at.object - 1];
    int64_t size = ir_types[ir_accessed_type(a->function, access)].size;
    for (field *f = o->fields; f < o->fields + o->field_count; f++)
        if (f->at.part == at.part && at.offset < f->at.offset + ir_types[f->type].size &&
            at.offset > f->at.offset - size)
            return f;
    return NULL;
}

static field *define_field(analysis *a, ir_block_id block, ir_ref ref)
{
    const ir_instruction *access = ir_at(a->function, ref);
    address at = accessed(a, access);
    object *o = a->objects[at.object - 1];
    bool names_part = access->op == IR_LOAD;
    if (block != o->block || o->field_count == MAX_FIELDS || at.offset != (int32_t)at.offset ||
        (names_part && (!(ir_access_flags(access) & GRAFT_INITIAL) || o->part_count == MAX_PARTS)))
        return NULL;
    o->fields[o->field_count] = (field){at, ref, (uint8_t)(names_part ? o->part_count++ : 0),
                                        ir_accessed_type(a->function, access), .flags = GRAFT_INITIAL};
    return &o->fields[o->field_count++];
}

/* Returns whether a variable can stand for the memory. */
static bool note_access(analysis *a, ir_block_id block, ir_ref ref)
{
    const ir_instruction *access = ir_at(a->function, ref);
    unsigned flags = ir_access_flags(access);
    field *f = field_at(a, access);
    if (flags & (GRAFT_VOLATILE | GRAFT_MAY_TRAP) || (!f && !(f = define_field(a, block, ref))))
        return false;
    int64_t skip = accessed(a, access).offset - f->at.offset;
    ir_type type = ir_accessed_type(a->function, access);
    if (access->op == IR_LOAD && !f->part)
        return forwarding_can_reinterpret(f->type, skip, type);
    if (skip || ir_types[type].size != ir_types[f->type].size)
        return false;
    if (f->part) {
        if (access->op == IR_STORE || type != a->function->pointer_type)
            return false;
        a->addresses[ref] = (address){f->at.object, f->part, 0};
        return true;
    }
    f->flags = ((f->flags | flags) & (GRAFT_UNALIGNED | GRAFT_UNION)) | (f->flags & flags & GRAFT_INITIAL);
    f->aliases |= ir_access_aliases(a->function, access);
    return true;
}

static void note_object(analysis *a, ir_block_id block, ir_ref call)
{
    if (!(ir_helper_of(a->function, ir_at(a->function, call))->flags & GRAFT_ALLOCATES) ||
        ir_block_at(a->function, block)->is_cold || a->object_count == MAX_OBJECTS)
        return;
    object *o = a->objects[a->object_count++] = ARENA_NEW(a->scratch, object, 1);
    o->call = call;
    o->block = block;
    o->part_count = 1;
    a->addresses[call + 1].object = (uint8_t)a->object_count;
    a->sets[block].allocated |= target_of(a, call + 1);
}

/* An object's own address is neither 0 nor that of anything else. */
static bool is_decided(const analysis *a, const ir_instruction *test)
{
    address x = a->addresses[test->a], y = a->addresses[test->b];
    if (x.object == y.object)
        return x.part == y.part;
    return !x.offset && !y.offset;
}

static bool frees_object(const analysis *a, const ir_instruction *use)
{
    if (use->op != IR_CALL || use->b || !(ir_helper_of(a->function, use)->flags & GRAFT_FREES))
        return false;
    address at = a->addresses[ir_list_items(a->function, use->a)[0]];
    return !at.part && !at.offset;
}

/* Returns the objects that an instruction lets escape. */
static object_set note_use(analysis *a, ir_block_id block, ir_ref ref)
{
    const ir_instruction *use = ir_at(a->function, ref);
    object_set used = operands_of(a, ref);
    a->sets[block].used |= used | held_by_snapshot(a, ref);
    if (use->op == IR_EXIT)
        return held_by_snapshot(a, ref);
    if (!used || frees_object(a, use))
        return 0;
    if ((use->op == IR_LOAD || use->op == IR_STORE) && target_of(a, use->a) && note_access(a, block, ref))
        return target_of(a, use->b);
    if (use->op == IR_ADD && ir_is_constant(a->function, use->b)) {
        a->addresses[ref] = a->addresses[use->a];
        a->addresses[ref].offset = ir_sign_extend(
            use->type, (uint64_t)a->addresses[ref].offset + (uint64_t)ir_constant_value(a->function, use->b));
        return 0;
    }
    return (use->op == IR_EQ || use->op == IR_NE) && is_decided(a, use) ? 0 : used;
}

/* Nothing may come between adjacent calls, so what a later one takes is materialised before the first. */
static void survey_block(analysis *a, ir_block_id block)
{
    ir_ref first_call = 0;
    IR_EACH (a->function, block, ref) {
        const ir_instruction *instruction = ir_at(a->function, ref);
        if (instruction->op == IR_RESULT)
            continue;
        object_set escaping = note_use(a, block, ref);
        a->sets[block].escaping |= escaping;
        if (instruction->op != IR_CALL || ir_helper_of(a->function, instruction)->flags & GRAFT_ALLOCATES)
            first_call = 0;
        else if (!first_call)
            first_call = ref;
        a->escaping[first_call ? first_call : ref] |= escaping;
        if (instruction->op == IR_CALL)
            note_object(a, block, ref);
    }
}

static bool flow_through(analysis *a, ir_block_id id, bool is_forward)
{
    const ir_function *function = a->function;
    block_sets *sets = &a->sets[id], before = *sets;
    ir_list predecessors = ir_block_at(function, id)->predecessors;
    uint32_t count = is_forward ? ir_list_count(function, predecessors) : ir_successor_count(function, id);
    arena_spend(a->scratch, 8 + count);
    for (uint32_t k = 0; k < count; k++) {
        if (is_forward)
            sets->escaped_in |= a->sets[ir_list_items(function, predecessors)[k]].escaped_out;
        else
            sets->live_in |= a->sets[ir_successor(function, id, k)].live_in;
    }
    sets->escaped_out = (sets->escaped_in & ~sets->allocated) | sets->escaping;
    sets->live_in = (sets->live_in | sets->used) & ~sets->allocated;
    return sets->escaped_out != before.escaped_out || sets->live_in != before.live_in;
}

static void solve(analysis *a)
{
    const ir_block_id *order = a->function->order.items;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = 0, count = a->function->order.count; i < count; i++) {
            has_changed |= flow_through(a, order[i], true);
            has_changed |= flow_through(a, order[count - 1 - i], false);
        }
    }
}

/* Fills `virtuals`, and leaves in `escaping` only what is materialised there. */
static void weigh_block(analysis *a, ir_block_id block)
{
    object_set virtuals = a->sets[block].live_in & ~a->sets[block].escaped_in;
    IR_EACH (a->function, block, ref) {
        const ir_instruction *instruction = ir_at(a->function, ref);
        if (instruction->op == IR_RESULT)
            virtuals |= target_of(a, ref);
        if (instruction->op == IR_JUMP)
            a->escaping[ref] |= a->sets[instruction->b].escaped_in & a->sets[instruction->b].live_in;
        a->virtuals[ref] = virtuals;
        a->escaping[ref] &= virtuals;
        virtuals &= ~a->escaping[ref];
        for (object_set left = a->escaping[ref]; left; left &= left - 1)
            first_of(a, left)->materialised += ir_block_at(a->function, block)->frequency;
        for (object_set left = virtuals & held_by_snapshot(a, ref); left; left &= left - 1) {
            object *o = first_of(a, left);
            o->exits += o->last_snapshot != ir_snapshot_of(instruction);
            o->last_snapshot = ir_snapshot_of(instruction);
        }
    }
}

static void choose(analysis *a)
{
    uint32_t budget = MAX_EXIT_CODE + a->function->count;
    for (uint32_t i = 0; i < a->object_count; i++) {
        const object *o = a->objects[i];
        uint32_t cost = o->exits * (o->field_count + EXIT_OVERHEAD);
        if (cost <= budget && cost <= MAX_EXIT_CODE &&
            o->materialised <= ir_block_at(a->function, o->block)->frequency * MOST_MATERIALISED) {
            a->sunk |= (object_set)1 << i;
            budget -= cost;
        }
    }
}

/* Gives new values to the addresses in materialised objects that an old instruction uses. */
static void map_addresses(ir_rewriter *rewriter, ir_ref user, object_set materialised)
{
    const analysis *a = rewriter->user;
    ir_builder *b = rewriter->builder;
    ir_instruction *instruction = ir_at(a->function, user);
    for (uint32_t i = 0, count = ir_operand_count(a->function, instruction); i < count; i++) {
        ir_ref used = *ir_operand(a->function, instruction, i);
        address at = a->addresses[used];
        if (ir_at(a->function, used)->op == IR_SNAPSHOT)
            map_addresses(rewriter, used, materialised);
        else if (target_of(a, used) & materialised & a->sunk)
            ir_map(
                rewriter, used,
                ir_op2k(b, IR_ADD, ir_get_variable(b, a->objects[at.object - 1]->bases[at.part]), at.offset));
    }
}

/* In the allocating block, only the fields that were defined before `place` exist. */
static void materialise(ir_rewriter *rewriter, const object *o, ir_ref place)
{
    const analysis *a = rewriter->user;
    ir_builder *b = rewriter->builder;
    bool is_at_home = place > o->call && place <= ir_block_at(a->function, o->block)->last;
    map_addresses(rewriter, o->call, a->sunk);
    ir_copy(rewriter, o->call);
    ir_set_variable(b, o->bases[0], ir_mapped(rewriter, o->call + 1));
    for (const field *f = o->fields; f < o->fields + o->field_count && !(is_at_home && f->first >= place);
         f++) {
        ir_instruction first = *ir_at(a->function, f->first);
        ir_ref base = ir_get_variable(b, o->bases[f->at.part]);
        if (f->part)
            ir_set_variable(b, o->bases[f->part],
                            ir_load(b, f->type, base, (int32_t)f->at.offset,
                                    ir_access_aliases(a->function, &first), ir_access_flags(&first)));
        else
            ir_store(b, base, (int32_t)f->at.offset, ir_get_variable(b, f->variable), f->aliases, f->flags);
    }
}

/* Returns the objects that are still virtual. */
static object_set prepare(ir_rewriter *rewriter, ir_ref old)
{
    const analysis *a = rewriter->user;
    object_set virtuals = a->virtuals[old] & ~a->escaping[old] & a->sunk;
    for (object_set left = a->escaping[old] & a->sunk; left; left &= left - 1)
        materialise(rewriter, first_of(a, left), old);
    map_addresses(rewriter, old, ~virtuals);
    return virtuals;
}

static void begin_object(ir_builder *b, object *o)
{
    for (uint32_t i = 0; i < o->part_count; i++)
        o->bases[i] = ir_new_variable(b, ir_building(b)->pointer_type);
    for (uint32_t i = 0; i < o->field_count; i++)
        o->fields[i].variable = ir_new_variable(b, o->fields[i].type);
}

/* For an instruction that has the address of a virtual object as an operand. */
static ir_ref replace_use(ir_rewriter *rewriter, ir_ref old)
{
    analysis *a = rewriter->user;
    const ir_instruction *use = ir_at(a->function, old);
    ir_builder *b = rewriter->builder;
    if (use->op == IR_EQ || use->op == IR_NE) {
        address x = a->addresses[use->a], y = a->addresses[use->b];
        return ir_integer(b, GRAFT_I32, (x.object == y.object && x.offset == y.offset) == (use->op == IR_EQ));
    }
    const field *f = use->op == IR_ADD || use->op == IR_CALL ? NULL : field_at(a, use);
    if (f && f->first == old)
        side_exits_seal(&a->exits);
    if (!f || f->part)
        return 0;
    if (use->op == IR_LOAD)
        return forwarding_reinterpret(b, ir_get_variable(b, f->variable),
                                      accessed(a, use).offset - f->at.offset, use->type);
    ir_set_variable(b, f->variable, ir_convert(b, IR_BITCAST, f->type, ir_mapped(rewriter, use->b)));
    return 0;
}

static bool visit(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    analysis *a = rewriter->user;
    const ir_instruction *instruction = ir_at(a->function, old);
    object_set virtuals = prepare(rewriter, old), held = virtuals & held_by_snapshot(a, old);
    if (instruction->op == IR_CALL && instruction->aux && target_of(a, old + 1) & a->sunk) {
        begin_object(rewriter->builder, a->objects[a->addresses[old + 1].object - 1]);
        return true;
    }
    if (held || operands_of(a, old) & virtuals) {
        *result = held ? side_exit_divert(rewriter, &a->exits, old, held) : replace_use(rewriter, old);
        return true;
    }
    /* What comes from a materialised object is an ordinary value, and its parts may have moved. */
    a->addresses[old].object = 0;
    return false;
}

static void before_end(ir_rewriter *rewriter, ir_block_id old)
{
    prepare(rewriter, ir_block_at(rewriter->from, old)->last);
}

static void pay(ir_rewriter *rewriter, const side_exit *exit)
{
    const analysis *a = rewriter->user;
    for (object_set left = exit->owed; left; left &= left - 1)
        materialise(rewriter, first_of(a, left), exit->guard);
    map_addresses(rewriter, ir_snapshot_of(ir_at(a->function, exit->guard)), a->sunk);
}

static void finish(ir_rewriter *rewriter)
{
    side_exits_fill(rewriter, &((analysis *)rewriter->user)->exits, pay);
}

ir_function *escape_sink_allocations(const ir_function *function, unsigned build_flags)
{
    if (function->is_irreducible || !ir_has_helper(function, GRAFT_ALLOCATES))
        return NULL;
    arena *scratch = arena_borrow(function->arena);
    analysis a = {function,
                  scratch,
                  .addresses = ARENA_NEW(scratch, address, function->count),
                  .escaping = ARENA_NEW(scratch, object_set, function->count),
                  .virtuals = ARENA_NEW(scratch, object_set, function->count),
                  .sets = ARENA_NEW(scratch, block_sets, function->blocks.count)};
    for (uint32_t i = 0; i < function->order.count; i++)
        survey_block(&a, function->order.items[i]);
    solve(&a);
    for (uint32_t i = 0; i < function->order.count; i++)
        weigh_block(&a, function->order.items[i]);
    choose(&a);
    ir_pass pass = {build_flags, &a, visit, .before_end = before_end, .finish = finish};
    ir_function *result = a.sunk ? ir_rewrite(function, &pass) : NULL;
    arena_give_back(scratch);
    return result;
}
