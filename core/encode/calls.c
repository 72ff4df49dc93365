/* A call that has a landing is followed by clearing a register. Its pad sets that instead, and joins there.
 */
#include "core/encode/calls.h"

static void set_register(assembler *as, unsigned reg, int32_t value)
{
    machine_function *function = (machine_function *)as->e.function;
    ARENA_PUSH(as->arena, function->constants, (graft_bits){.halves = {(uint64_t)value}});
    as->e.flags_are_live = false;
    function->target->move(assembler_ready(as), GRAFT_I32, register_location(reg),
                           (machine_location){LOCATION_CONSTANT, function->constants.count - 1});
}

void calls_add(call_tables *tables, assembler *as, const machine_instruction *call)
{
    const machine_operand *operand = call->operands, *end = operand + call->operand_count;
    machine_label after = 0;
    for (; operand < end && !machine_is_def(operand); operand++) {
        const machine_value_info *info = &as->e.function->values.items[operand->value];
        if (operand->role != ROLE_KEEP || info->kind != VALUE_COMPUTED)
            continue;
        after = after ? after : assembler_mark(as);
        ARENA_PUSH(as->arena, tables->references, (code_reference){after, info->home});
    }
    if (!(call->flags & MACHINE_LANDS))
        return;
    ARENA_PUSH(as->arena, tables->landings, (code_landing){assembler_mark(as), emit_new_label(&as->e)});
    set_register(as, operand->reg, 0);
    ARENA_PUSH(as->arena, tables->pads, (landing_pad){assembler_mark(as), operand->reg});
}

void calls_emit_pads(call_tables *tables, assembler *as)
{
    for (uint32_t i = 0; i < tables->pads.count; i++) {
        emit_bind(assembler_ready(as), tables->landings.items[i].offset);
        set_register(as, tables->pads.items[i].reg, 1);
        as->e.target->jump(assembler_ready(as), tables->pads.items[i].resume);
    }
}

void calls_describe(call_tables *tables, const assembler *as, code_info *info)
{
    for (uint32_t i = 0; i < tables->references.count; i++)
        tables->references.items[i].call = assembler_offset(as, tables->references.items[i].call);
    for (uint32_t i = 0; i < tables->landings.count; i++) {
        code_landing *landing = &tables->landings.items[i];
        *landing = (code_landing){assembler_offset(as, landing->call), assembler_offset(as, landing->offset)};
    }
    info->references = tables->references.items;
    info->reference_count = tables->references.count;
    info->landings = tables->landings.items;
    info->landing_count = tables->landings.count;
}
