/* Turns variables into SSA.
 * While building, a read that the current run of blocks cannot answer leaves a VARIABLE instruction. Once the
 * graph is whole, parameters go at the iterated dominance frontiers of each variable's assignments, and one
 * walk down the dominator tree answers the reads (Cytron and others). Searching back from each read instead
 * would take time in proportion to variables times joins, which huge generated functions cannot afford. */
#include "core/builder/builder_state.h"

uint32_t ir_new_variable(ir_builder *b, ir_type type)
{
    ARENA_PUSH(b->scratch, b->variables, ((builder_variable){.type = type}));
    return b->variables.count - 1;
}

static void note_event(ir_builder *b, uint32_t variable, ir_ref value, bool is_set)
{
    b->variables.items[variable].value = value;
    b->variables.items[variable].block = b->current;
    ARENA_PUSH(b->scratch, b->events, ((builder_event){variable, value, is_set}));
}

void ir_set_variable(ir_builder *b, uint32_t variable, ir_ref value)
{
    note_event(b, variable, value, true);
}

ir_ref ir_get_variable(ir_builder *b, uint32_t number)
{
    builder_variable *variable = &b->variables.items[number];
    if (variable->block && b->blocks.items[variable->block].chain == b->blocks.items[b->current].chain &&
        builder_dominates(b, variable->block))
        return variable->value;
    variable->crosses_blocks = true;
    note_event(b, number, builder_append(b, (ir_instruction){IR_VARIABLE, variable->type, 0, number, 0, 0}),
               false);
    return variable->value;
}

/* Many lists of numbers, each known by the index of its latest link. */
typedef struct link {
    uint32_t number, next;
} link;

typedef struct resolver {
    ir_builder *b;
    ir_function *function;
    ARENA_ARRAY(link) links;
    uint32_t *frontier; /* by block: blocks */
    uint32_t *joined;   /* by block: the variables of its new parameters, last first */
    ir_ref *values;     /* by variable, at the walk's place */
    ir_ref *replacements;
    ARENA_ARRAY(builder_event) undo;
} resolver;

static void prepend(resolver *r, uint32_t *list, uint32_t number)
{
    ARENA_PUSH(r->b->scratch, r->links, ((link){number, *list}));
    *list = r->links.count - 1;
}

static void find_frontiers(resolver *r)
{
    const ir_function *function = r->function;
    for (uint32_t i = 1; i < function->order.count; i++) {
        ir_block_id join = function->order.items[i];
        const ir_block *block = ir_block_at(function, join);
        for (uint32_t k = 0; k < ir_list_count(function, block->predecessors); k++)
            for (ir_block_id above = ir_list_items(function, block->predecessors)[k];
                 above != block->dominator && r->links.items[r->frontier[above]].number != join;
                 above = ir_block_at(function, above)->dominator)
                prepend(r, &r->frontier[above], join);
    }
}

/* By variable: the blocks that set it. */
static uint32_t *find_assignments(resolver *r)
{
    const ir_builder *b = r->b;
    uint32_t *assigned_in = ARENA_NEW(r->b->scratch, uint32_t, b->variables.count);
    for (uint32_t i = 0; i < r->function->order.count; i++) {
        ir_block_id block = r->function->order.items[i];
        for (uint32_t k = b->blocks.items[block].first_event; k < b->blocks.items[block].end_event; k++) {
            const builder_event *event = &b->events.items[k];
            if (event->is_set && b->variables.items[event->variable].crosses_blocks &&
                r->links.items[assigned_in[event->variable]].number != block)
                prepend(r, &assigned_in[event->variable], block);
        }
    }
    return assigned_in;
}

static void place_parameters(resolver *r)
{
    uint32_t *pending = find_assignments(r);
    for (uint32_t variable = 1; variable < r->b->variables.count; variable++) {
        while (pending[variable]) {
            link assignment = r->links.items[pending[variable]];
            pending[variable] = assignment.next;
            for (uint32_t k = r->frontier[assignment.number]; k; k = r->links.items[k].next) {
                ir_block_id join = r->links.items[k].number;
                arena_spend(r->b->scratch, 4);
                if (r->links.items[r->joined[join]].number == variable)
                    continue;
                prepend(r, &r->joined[join], variable);
                prepend(r, &pending[variable], join);
                ir_add_parameter(r->b, join, r->b->variables.items[variable].type);
            }
        }
    }
}

static void assign(resolver *r, uint32_t variable, ir_ref value)
{
    ARENA_PUSH(r->b->scratch, r->undo, ((builder_event){variable, r->values[variable], true}));
    r->values[variable] = value;
}

static ir_ref value_of(const resolver *r, uint32_t variable)
{
    return r->values[variable] ? r->values[variable]
                               : ir_integer(r->b, r->b->variables.items[variable].type, 0);
}

static void pass_values(resolver *r, ir_ref jump)
{
    ir_function *function = r->function;
    ir_instruction old = *ir_at(function, jump);
    uint32_t index = ir_list_count(function, ir_block_at(function, old.b)->parameters);
    ir_list values = ir_add_list(function, NULL, index);
    memcpy(ir_list_items(function, values), ir_list_items(function, old.a),
           ir_list_count(function, old.a) * sizeof(ir_ref));
    for (uint32_t k = r->joined[old.b]; k; k = r->links.items[k].next) {
        ir_ref value = value_of(r, r->links.items[k].number);
        ir_list_items(function, values)[--index] = value;
    }
    ir_at(function, jump)->a = values;
}

static void rename_in(resolver *r, ir_block_id id)
{
    ir_function *function = r->function;
    const ir_block *block = ir_block_at(function, id);
    uint32_t index = ir_list_count(function, block->parameters);
    for (uint32_t k = r->joined[id]; k; k = r->links.items[k].next)
        assign(r, r->links.items[k].number, ir_list_items(function, block->parameters)[--index]);
    for (uint32_t k = r->b->blocks.items[id].first_event; k < r->b->blocks.items[id].end_event; k++) {
        const builder_event *event = &r->b->events.items[k];
        if (!event->is_set) {
            r->replacements[event->value] = value_of(r, event->variable);
            *ir_at(function, event->value) = (ir_instruction){0};
        } else if (event->value >= block->first || ir_at(function, event->value)->op != IR_VARIABLE) {
            assign(r, event->variable, event->value);
        } else {
            arena_fail(r->b->scratch, GRAFT_ERROR_MISUSE, "block %u uses a value that does not dominate it",
                       id);
        }
    }
    if (ir_at(function, block->last)->op == IR_JUMP && r->joined[ir_at(function, block->last)->b])
        pass_values(r, block->last);
}

static void rename_variables(resolver *r)
{
    ir_function *function = r->function;
    uint32_t count = function->order.count, depth = 0;
    ir_block_id *preorder = ARENA_NEW(r->b->scratch, ir_block_id, count);
    link *scopes = ARENA_NEW(r->b->scratch, link, count); /* a block, and the undo log's length before it */
    for (uint32_t i = 0; i < count; i++)
        preorder[ir_block_at(function, function->order.items[i])->tree_first - 1] = function->order.items[i];
    for (uint32_t i = 0; i < count; i++) {
        while (depth && !ir_dominates(function, scopes[depth - 1].number, preorder[i]))
            for (depth--; r->undo.count > scopes[depth].next; r->undo.count--)
                r->values[r->undo.items[r->undo.count - 1].variable] = r->undo.items[r->undo.count - 1].value;
        scopes[depth++] = (link){preorder[i], r->undo.count};
        rename_in(r, preorder[i]);
    }
}

void builder_resolve_variables(ir_builder *b)
{
    ir_function *function = b->function;
    arena *arena = b->scratch;
    resolver r = {.b = b,
                  .function = function,
                  .frontier = ARENA_NEW(arena, uint32_t, function->blocks.count),
                  .joined = ARENA_NEW(arena, uint32_t, function->blocks.count),
                  .values = ARENA_NEW(arena, ir_ref, b->variables.count)};
    ARENA_PUSH(arena, r.links, (link){0});
    find_frontiers(&r);
    place_parameters(&r);
    /* Renaming may add a zero of each type. */
    r.replacements = ARENA_NEW(arena, ir_ref, function->count + IR_TYPE_COUNT);
    rename_variables(&r);
    ir_replace_values(function, r.replacements);
}
