/* Parts take the next register of their class, and once those run out, the stack in their order. */
#include "core/select/convention.h"

static placement place(arena *arena, const target *target, const graft_signature *signature, bool are_results)
{
    const uint8_t *types = are_results ? signature->results : signature->parameters;
    uint32_t type_count = are_results ? signature->result_count : signature->parameter_count;
    uint8_t parts[16];
    placement result = {0};
    for (uint32_t i = 0; i < type_count; i++)
        result.count += target_parts(target, types[i], parts);
    target_place *next = result.places = ARENA_NEW(arena, target_place, result.count);
    if (signature->convention == GRAFT_C && target->place_c) {
        result.stack_size = target->place_c(target, types, type_count, are_results, result.places);
        return result;
    }

    const target_convention *convention = &target->conventions[signature->convention];
    const uint8_t *registers[CLASS_COUNT];
    memcpy(registers, are_results ? convention->results : convention->arguments, sizeof registers);
    uint32_t word = ir_types[target->pointer_type].size;
    for (uint32_t i = 0; i < type_count; i++) {
        unsigned part_count = target_parts(target, types[i], parts);
        for (unsigned part = 0; part < part_count; part++, next++) {
            const uint8_t **list = &registers[class_of_type(parts[part])];
            *next = (target_place){.type = parts[part], .reg = NO_REGISTER};
            if (!are_results && i < signature->pinned) {
                next->reg = target->pinned[i];
            } else if (**list != NO_REGISTER) {
                next->reg = *(*list)++;
            } else {
                uint32_t size = ir_types[next->type].size > word ? ir_types[next->type].size : word;
                next->offset = (result.stack_size + size - 1) & -size;
                result.stack_size = next->offset + size;
            }
        }
    }
    return result;
}

placement place_arguments(arena *arena, const target *target, const graft_signature *signature)
{
    return place(arena, target, signature, false);
}

placement place_results(arena *arena, const target *target, const graft_signature *signature)
{
    return place(arena, target, signature, true);
}
