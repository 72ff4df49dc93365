/* Runs the allocated code on names in place of bits. A location holds the name of one value, or 0; where
 * paths meet it keeps a name only if all agree. Names only ever go, so the passes end, and a use that fails
 * in any pass fails in the last. */
#include "core/regalloc/regalloc.h"

typedef struct checker {
    const machine_function *function;
    uint32_t location_count; /* registers, then the frame's words of 8 bytes */
    machine_value *names;
    machine_value **entries;  /* by block; NULL until reached */
    machine_value *constants; /* by index in machine_function.constants */
    uint32_t position;
    bool has_changed;
} checker;

static _Noreturn void fail(const checker *c, const char *what, machine_value value)
{
    const machine_function *function = c->function;
    arena_fail(function->arena, GRAFT_ERROR_INTERNAL,
               "register allocation: %s (value %u, for instruction %u)", what, value,
               function->instructions[c->position].origin);
}

static machine_value *name_at(const checker *c, machine_location location)
{
    uint32_t index =
        location.kind == LOCATION_REGISTER ? location.index : REGISTER_COUNT + location.index / 8;
    if (index >= c->location_count)
        fail(c, "a slot lies outside the frame", 0);
    return &c->names[index];
}

/* Stack slots of the IR are named by where they are, which empty ones may share. */
static machine_value name_of(const checker *c, machine_value value)
{
    const machine_value_info *info = &c->function->values.items[value];
    return info->kind == VALUE_ADDRESS ? ~info->home : value;
}

static machine_value read_location(const checker *c, machine_location location)
{
    if (location.kind == LOCATION_CONSTANT)
        return c->constants[location.index];
    return location.kind == LOCATION_ADDRESS ? ~location.index : *name_at(c, location);
}

static void write_location(checker *c, machine_location location, machine_value name, ir_type type)
{
    const machine_function *function = c->function;
    if (location.kind == LOCATION_REGISTER) {
        register_set bit = register_bit(location.index);
        if (bit & function->target->preserved & ~function->saved &&
            function->instructions[c->position].opcode != MACHINE_ENTRY)
            fail(c, "a preserved register is written but not saved", name);
        if (bit & function->permanent)
            fail(c, "a pinned register is written", name);
    } else {
        for (uint32_t offset = 8; offset < slot_size_of(type); offset += 8)
            *name_at(c, stack_location(location.index + offset)) = 0;
    }
    *name_at(c, location) = name;
}

static void expect(const checker *c, machine_location location, machine_value value)
{
    if (read_location(c, location) != name_of(c, value))
        fail(c, "an operand is not where it is read", value);
}

static void forget(checker *c, machine_value value)
{
    for (uint32_t i = 0; i < c->location_count; i++)
        if (c->names[i] == value)
            c->names[i] = 0;
}

static void check_sharing(const checker *c, const machine_instruction *instruction,
                          const machine_operand *def)
{
    const machine_function *function = c->function;
    if (def->reg == NO_REGISTER || (def->role == ROLE_DEF_TIED && def[1].reg != def->reg))
        fail(c, "a result lacks its register", def->value);
    if (class_of_type(function->values.items[def->value].type) != (def->reg >= FIRST_FLOAT_REGISTER))
        fail(c, "a result is in the wrong class", def->value);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const machine_operand *other = &instruction->operands[i];
        if (other == def || !other->value || other->reg != def->reg || other->role == ROLE_KEEP)
            continue;
        if (machine_is_def(other) || def->role == ROLE_DEF_EARLY ||
            (def->role == ROLE_DEF_TIED && other->value != def[1].value))
            fail(c, "a result overwrites an operand", def->value);
    }
}

static void check_kept(const checker *c, const machine_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        machine_operand kept = instruction->operands[i];
        if (instruction->flags & MACHINE_CALLS)
            kept.reg = NO_REGISTER;
        if (kept.role == ROLE_KEEP)
            expect(c, machine_location_of(c->function, &kept), kept.value);
    }
}

static void run_instruction(checker *c, const machine_instruction *instruction)
{
    const machine_function *function = c->function;
    for (uint32_t i = instruction->first_move; i < instruction[1].first_move; i++) {
        const machine_move *move = &function->moves[i];
        write_location(c, move->to, read_location(c, move->from), move->type);
    }
    if (instruction->opcode == MACHINE_JUMP)
        return;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const machine_operand *operand = &instruction->operands[i];
        if (!operand->value || operand->role > ROLE_USE_ANY)
            continue;
        machine_location location = machine_location_of(function, operand);
        if (operand->reg == NO_REGISTER && (operand->role == ROLE_USE || location.kind != LOCATION_STACK))
            fail(c, "an operand lacks its register", operand->value);
        expect(c, location, operand->value);
    }
    if (instruction->flags & MACHINE_UNDONE)
        check_kept(c, instruction);
    for (unsigned reg = 0; instruction->flags & MACHINE_CALLS && reg < REGISTER_COUNT; reg++) {
        machine_value name = c->names[reg];
        bool is_vector = name < function->values.count && ir_is_vector(function->values.items[name].type);
        if (reg != function->target->stack_pointer &&
            (is_vector || !(function->target->preserved >> reg & 1)))
            c->names[reg] = 0;
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const machine_operand *operand = &instruction->operands[i];
        if (operand->value && machine_is_def(operand)) {
            check_sharing(c, instruction, operand);
            forget(c, operand->value);
            write_location(c, register_location(operand->reg), operand->value, GRAFT_VOID);
        }
    }
    if (!(instruction->flags & MACHINE_UNDONE))
        check_kept(c, instruction);
}

static void pass_parameters(checker *c, const machine_instruction *jump, const machine_block *next)
{
    for (unsigned pass = 0; pass < 3; pass++) {
        for (uint32_t i = 0; i < next->parameter_count; i++) {
            const machine_operand *parameter = &next->parameters[i];
            machine_location location = machine_location_of(c->function, parameter);
            if (parameter->is_last)
                continue;
            if (pass == 0)
                expect(c, location, jump->operands[i].value);
            else if (pass == 1)
                forget(c, parameter->value);
            else
                *name_at(c, location) = parameter->value;
        }
    }
}

static void flow_into(checker *c, ir_block_id id)
{
    if (!c->entries[id]) {
        c->entries[id] = arena_copy(c->function->arena, c->names, c->location_count * sizeof *c->names);
        c->has_changed = true;
    }
    for (uint32_t i = 0; i < c->location_count; i++) {
        if (c->entries[id][i] && c->entries[id][i] != c->names[i]) {
            c->entries[id][i] = 0;
            c->has_changed = true;
        }
    }
}

static void run_block(checker *c, ir_block_id id)
{
    const machine_function *function = c->function;
    const machine_block *block = &function->blocks[id];
    memcpy(c->names, c->entries[id], c->location_count * sizeof *c->names);
    for (uint32_t position = block->first; position < block->end; position++)
        run_instruction(c, &function->instructions[c->position = position]);
    const machine_instruction *last = &function->instructions[block->end - 1];
    if (last->opcode == MACHINE_JUMP)
        pass_parameters(c, last, &function->blocks[ir_successor(function->ir, id, 0)]);
    for (uint32_t i = 0; i < ir_successor_count(function->ir, id); i++)
        flow_into(c, ir_successor(function->ir, id, i));
}

void regalloc_check(const machine_function *function)
{
    arena *arena = function->arena;
    checker c = {.function = function, .location_count = REGISTER_COUNT + function->local_size / 8};
    c.names = ARENA_NEW(arena, machine_value, c.location_count);
    c.entries = ARENA_NEW(arena, machine_value *, function->ir->blocks.count);
    c.constants = ARENA_NEW(arena, machine_value, function->constants.count);
    for (machine_value value = 1; value < function->values.count; value++) {
        const machine_value_info *info = &function->values.items[value];
        if (info->kind == VALUE_CONSTANT)
            c.constants[info->home] = value;
        else if (info->kind == VALUE_PERMANENT)
            c.names[info->home] = value;
    }
    flow_into(&c, IR_ENTRY);
    while (c.has_changed) {
        c.has_changed = false;
        for (uint32_t i = 0; i < function->block_count; i++)
            run_block(&c, function->order[i]);
    }
}
