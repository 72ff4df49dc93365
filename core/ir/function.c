/* A function's storage, and the plain questions about it. */
#include "core/ir/ir.h"

enum { FIRST_CAPACITY = 256 };

ir_function *ir_function_new(arena *arena, const char *name, const graft_signature *signature,
                             ir_type pointer_type)
{
    ir_function *function = ARENA_NEW(arena, ir_function, 1);
    function->arena = arena;
    function->name = arena_string(arena, name);
    function->signature = *signature;
    function->signature.parameters = arena_copy(arena, signature->parameters, signature->parameter_count);
    function->signature.results = arena_copy(arena, signature->results, signature->result_count);
    function->pointer_type = pointer_type;
    ir_reserve(function, FIRST_CAPACITY);
    ir_append(function, (ir_instruction){0}, 0);
    ir_add_block(function);
    ARENA_PUSH(arena, function->words, 0);
    ARENA_PUSH(arena, function->alias_sets, GRAFT_ALIAS_ALL);
    return function;
}

void ir_reserve(ir_function *function, uint32_t count)
{
    if (count <= function->capacity)
        return;
    if (function->count >= IR_MAX_INSTRUCTIONS / 2)
        arena_fail(function->arena, GRAFT_ERROR_LIMIT, "more than %u instructions", IR_MAX_INSTRUCTIONS / 2);
    uint32_t capacity = function->capacity;
    function->instructions = arena_grow(function->arena, function->instructions, &function->capacity, count,
                                        sizeof(ir_instruction));
    function->positions =
        arena_grow(function->arena, function->positions, &capacity, function->capacity, sizeof(uint32_t));
}

ir_block_id ir_add_block(ir_function *function)
{
    ARENA_PUSH(function->arena, function->blocks, (ir_block){0});
    return function->blocks.count - 1;
}

ir_list ir_add_list(ir_function *function, const uint32_t *items, uint32_t count)
{
    if (!count)
        return 0;
    ARENA_RESERVE(function->arena, function->words, (size_t)count + 1);
    ir_list list = function->words.count;
    function->words.items[list] = count;
    function->words.count += count + 1;
    if (items)
        memcpy(ir_list_items(function, list), items, count * sizeof *items);
    return list;
}

uint32_t ir_add_helper(ir_function *function, const graft_helper_info *helper)
{
    for (uint32_t i = function->helpers.count; i-- > 0;)
        if (function->helpers.items[i] == helper)
            return i;
    ARENA_PUSH(function->arena, function->helpers, helper);
    return function->helpers.count - 1;
}

bool ir_has_helper(const ir_function *function, uint32_t flags)
{
    for (uint32_t i = 0; i < function->helpers.count; i++)
        if (function->helpers.items[i]->flags & flags)
            return true;
    return false;
}

uint16_t ir_access(ir_function *function, graft_aliases aliases, unsigned flags)
{
    uint16_t *recent = &function->recent_sets[aliases * 0x9e3779b97f4a7c15u >> (64 - IR_RECENT_SET_BITS)];
    uint32_t set = function->alias_sets.items[*recent] == aliases ? *recent : 0;
    while (set < function->alias_sets.count && function->alias_sets.items[set] != aliases)
        set++;
    if (set == IR_MAX_ALIAS_SETS)
        set = 0;
    else if (set == function->alias_sets.count)
        ARENA_PUSH(function->arena, function->alias_sets, aliases);
    *recent = (uint16_t)set;
    return (uint16_t)(flags * IR_MAX_ALIAS_SETS + set);
}

graft_bits ir_constant_bits(const ir_function *function, ir_ref ref)
{
    const ir_instruction *constant = ir_at(function, ref);
    graft_bits bits = {{0}};
    if (ir_is_vector(constant->type))
        memcpy(&bits, ir_list_items(function, constant->a), sizeof bits);
    else
        bits.halves[0] = (uint64_t)ir_constant_value(function, ref) & ir_lane_mask(constant->type);
    return bits;
}

uint32_t *ir_count_uses(const ir_function *function)
{
    arena *scratch = arena_borrow(function->arena);
    uint32_t *uses = ARENA_NEW(function->arena, uint32_t, function->count);
    ir_list *lists = arena_allocate(scratch, function->count * sizeof *lists), *end = lists;
    for (ir_ref ref = 1, count = function->count; ref < count; ref++) {
        ir_inputs inputs = ir_inputs_of(ir_at(function, ref));
        /* Counting what is missing as a use of nothing would make each step wait for the one before. */
        uses[inputs.a ? inputs.a : ref] += inputs.a != 0;
        uses[inputs.b ? inputs.b : ref] += inputs.b != 0;
        if (inputs.c)
            uses[inputs.c]++;
        *end = inputs.list;
        end += inputs.list != 0;
    }
    for (; lists < end; lists++)
        for (uint32_t i = ir_list_count(function, *lists); i-- > 0;)
            uses[ir_list_items(function, *lists)[i]]++;
    arena_give_back(scratch);
    return uses;
}
