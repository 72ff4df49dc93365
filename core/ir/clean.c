/* Removes trivial block parameters and dead code, in place.
 * A parameter is trivial when it is only ever given itself and one other value. Removing those until none is
 * left gives minimal SSA on a reducible graph. */
#include "core/ir/ir.h"

enum { MAX_TWIN_DISTANCE = 6 };

static ir_instruction *jump_from(const ir_function *function, const ir_block *block, uint32_t predecessor)
{
    return ir_at(function,
                 ir_block_at(function, ir_list_items(function, block->predecessors)[predecessor])->last);
}

static ir_ref resolve(ir_ref *replacements, ir_ref ref)
{
    ir_ref last = ref;
    while (replacements[last])
        last = replacements[last];
    while (replacements[ref]) {
        ir_ref next = replacements[ref];
        replacements[ref] = last;
        ref = next;
    }
    return last;
}

static ir_ref only_value(const ir_function *function, const ir_block *block, uint32_t index,
                         ir_ref *replacements)
{
    ir_ref parameter = ir_list_items(function, block->parameters)[index], only = 0;
    for (uint32_t i = 0; i < ir_list_count(function, block->predecessors); i++) {
        ir_ref given =
            resolve(replacements, ir_list_items(function, jump_from(function, block, i)->a)[index]);
        if (given == parameter || given == only)
            continue;
        if (only)
            return 0;
        only = given;
    }
    return only;
}

static bool are_given_alike(const ir_function *function, const ir_block *block, uint32_t one, uint32_t other,
                            ir_ref *replacements)
{
    for (uint32_t i = 0; i < ir_list_count(function, block->predecessors); i++) {
        const ir_ref *given = ir_list_items(function, jump_from(function, block, i)->a);
        if (resolve(replacements, given[one]) != resolve(replacements, given[other]))
            return false;
    }
    return true;
}

/* A nearby earlier parameter that is always given the same value. */
static ir_ref twin_of(const ir_function *function, const ir_block *block, uint32_t index,
                      ir_ref *replacements)
{
    for (uint32_t other = index; other-- > 0 && index - other <= MAX_TWIN_DISTANCE;) {
        ir_ref twin = ir_list_items(function, block->parameters)[other];
        if (!replacements[twin] && are_given_alike(function, block, index, other, replacements))
            return twin;
    }
    return 0;
}

void ir_replace_values(ir_function *function, ir_ref *replacements)
{
    arena *scratch = arena_borrow(function->arena);
    ir_list *lists = arena_allocate(scratch, function->count * sizeof *lists), *end = lists;
    const ir_ref count = function->count;
    /* An entry becomes the difference to its value's replacement. */
    for (ir_ref ref = 1; ref < count; ref++)
        if (replacements[replacements[ref]])
            resolve(replacements, ref);
    for (ir_ref ref = 1; ref < count; ref++)
        replacements[ref] ^= replacements[ref] ? ref : 0;
    for (ir_ref ref = 1; ref < count; ref++) {
        ir_instruction *instruction = ir_at(function, ref);
        ir_inputs inputs = ir_inputs_of(instruction);
        instruction->a ^= replacements[inputs.a];
        instruction->b ^= replacements[inputs.b];
        instruction->c ^= replacements[inputs.c];
        *end = inputs.list;
        end += inputs.list != 0;
    }
    for (; lists < end; lists++)
        for (ir_ref *item = ir_list_items(function, *lists), *last = item + ir_list_count(function, *lists);
             item < last; item++)
            *item ^= replacements[*item];
    arena_give_back(scratch);
}

static void remove_trivial_parameters(ir_function *function, arena *scratch)
{
    ir_ref *replacements = ARENA_NEW(scratch, ir_ref, function->count);
    bool any = false;
    for (bool again = true; again; any |= again) {
        again = false;
        arena_spend(scratch, (uint64_t)function->order.count + function->words.count);
        for (uint32_t i = 1; i < function->order.count; i++) {
            const ir_block *block = ir_block_at(function, function->order.items[i]);
            for (uint32_t k = 0; k < ir_list_count(function, block->parameters); k++) {
                ir_ref parameter = ir_list_items(function, block->parameters)[k];
                if (!replacements[parameter]) {
                    replacements[parameter] = only_value(function, block, k, replacements);
                    if (!replacements[parameter] && block->is_cycle_target)
                        replacements[parameter] = twin_of(function, block, k, replacements);
                    again |= replacements[parameter] != 0;
                }
            }
        }
    }
    if (any)
        ir_replace_values(function, replacements);
}

/* Live instructions wait in one queue to have their fields marked, and some in a second for the rest. */
typedef struct marker {
    bool *is_live;
    ir_ref *queue, *queue_end;
    ir_ref *irregular, *irregular_end;
} marker;

static inline void mark(marker *m, ir_ref ref)
{
    *m->queue_end = ref;
    m->queue_end += !m->is_live[ref];
    m->is_live[ref] = true;
}

static inline void mark_fields(const ir_function *function, marker *m, ir_ref ref)
{
    const ir_instruction *instruction = ir_at(function, ref);
    ir_inputs inputs = ir_inputs_of(instruction);
    unsigned op = instruction->op;
    mark(m, inputs.a);
    mark(m, inputs.b);
    mark(m, inputs.c);
    *m->irregular_end = ref;
    m->irregular_end += ((inputs.list != 0) & (op != IR_JUMP)) | (op == IR_PARAM) | (op == IR_CALL);
}

/* A jump's values are needed only as far as the parameters that they feed are. */
static inline void mark_the_rest(const ir_function *function, marker *m, ir_ref ref)
{
    const ir_instruction *instruction = ir_at(function, ref);
    if (instruction->op == IR_PARAM) {
        const ir_block *block = ir_block_at(function, instruction->a);
        for (uint32_t i = 0; i < ir_list_count(function, block->predecessors); i++)
            mark(m, ir_list_items(function, jump_from(function, block, i)->a)[instruction->b]);
        return;
    }
    for (const ir_ref *item = ir_list_items(function, instruction->a),
                      *last = item + ir_list_count(function, instruction->a);
         item < last; item++)
        mark(m, *item);
    for (uint32_t i = 1; instruction->op == IR_CALL && i <= instruction->aux; i++)
        m->is_live[ref + i] = true;
}

/* Needs unreachable blocks to be empty. */
static bool *find_live(const ir_function *function, arena *scratch)
{
    const ir_ref count = function->count;
    ir_ref *queue = arena_allocate(scratch, (count + 1) * sizeof(ir_ref)),
           *irregular = arena_allocate(scratch, (count + 1) * sizeof(ir_ref));
    marker m = {arena_allocate(scratch, count), queue, queue, irregular, irregular};
    for (ir_ref ref = 0; ref < count; ref++) {
        *m.queue_end = ref;
        m.queue_end += m.is_live[ref] = ir_has_effect(function, ir_at(function, ref));
    }
    m.is_live[0] = true;
    ir_list parameters = ir_block_at(function, IR_ENTRY)->parameters;
    for (uint32_t i = 0; i < ir_list_count(function, parameters); i++)
        m.is_live[ir_list_items(function, parameters)[i]] = true;
    while (m.queue < m.queue_end) {
        while (m.queue < m.queue_end)
            mark_fields(function, &m, *m.queue++);
        while (m.irregular < m.irregular_end)
            mark_the_rest(function, &m, *m.irregular++);
    }
    return m.is_live;
}

static void empty_unreachable_blocks(ir_function *function)
{
    for (ir_block_id id = IR_ENTRY + 1; id < function->blocks.count; id++) {
        ir_block *block = ir_block_at(function, id);
        if (block->order)
            continue;
        IR_EACH (function, id, ref)
            *ir_at(function, ref) = (ir_instruction){0};
        block->first = block->last = block->parameters = 0;
    }
}

/* Keeps the items of `list` whose parameter is live. */
static void drop_dead_items(ir_function *function, ir_list list, ir_list parameters, const bool *is_live)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ir_list_count(function, parameters); i++)
        if (is_live[ir_list_items(function, parameters)[i]])
            ir_list_items(function, list)[kept++] = ir_list_items(function, list)[i];
    function->words.items[list] = kept;
}

void ir_clean(ir_function *function)
{
    arena *scratch = arena_borrow(function->arena);
    empty_unreachable_blocks(function);
    remove_trivial_parameters(function, scratch);
    const bool *is_live = find_live(function, scratch);
    for (ir_block_id id = IR_ENTRY + 1; id < function->blocks.count; id++) {
        ir_block *block = ir_block_at(function, id);
        if (!block->parameters)
            continue;
        for (uint32_t i = 0; i < ir_list_count(function, block->predecessors); i++)
            drop_dead_items(function, jump_from(function, block, i)->a, block->parameters, is_live);
        drop_dead_items(function, block->parameters, block->parameters, is_live);
        for (uint32_t i = 0; i < ir_list_count(function, block->parameters); i++)
            ir_at(function, ir_list_items(function, block->parameters)[i])->b = i;
    }
    ir_instruction *instructions = function->instructions;
    for (ir_ref ref = 1, count = function->count; ref < count; ref++)
        instructions[ref & (is_live[ref] - 1u)] = (ir_instruction){0};
    arena_give_back(scratch);
}
