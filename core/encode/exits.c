/* An exit's state is its index, the function's results, then a place for each register; the frame
 * lies above. */
#include "core/encode/exits.h"

#include "core/select/convention.h"

enum { MAX_PIECE_OFFSET = (1 << 26) - 1 };

void exits_init(exit_builder *builder, assembler *as)
{
    const machine_function *function = as->e.function;
    const target *target = function->target;
    *builder = (exit_builder){.as = as, .routine = emit_new_label(&as->e)};
    builder->register_sizes[CLASS_GENERAL] = ir_types[target->pointer_type].size;
    builder->register_sizes[CLASS_FLOAT] = function->has_vectors ? 16 : 8;
    register_set used = target->registers[GRAFT_I32] | target->registers[GRAFT_F64];
    uint32_t size =
        (uint32_t)(sizeof(code_exit_state) + function->ir->signature.result_count * sizeof(graft_bits));
    for (unsigned class = 0; class < CLASS_COUNT; class ++) {
        uint32_t registers = (uint32_t)(used >> class * FIRST_FLOAT_REGISTER);
        uint32_t count = registers ? 32 - (uint32_t)__builtin_clz(registers) : 0;
        builder->register_offsets[class] = size;
        size += (count * builder->register_sizes[class] + 15) & ~15u;
    }
    builder->state_size = size + (-as->frame.size & 15);
}

static uint32_t register_offset(const exit_builder *builder, unsigned reg)
{
    unsigned class = reg / FIRST_FLOAT_REGISTER;
    return builder->register_offsets[class] + reg % FIRST_FLOAT_REGISTER * builder->register_sizes[class];
}

static uint32_t constant_offset(exit_builder *builder, machine_value value)
{
    const machine_function *function = builder->as->e.function;
    const machine_value_info *info = &function->values.items[value];
    if (!builder->constant_offsets)
        builder->constant_offsets = ARENA_NEW(function->arena, uint32_t, function->constants.count);
    if (!builder->constant_offsets[info->home]) {
        uint32_t size = ir_types[info->type].size > 8 ? 16 : 8;
        ARENA_RESERVE(function->arena, builder->constants, size);
        memcpy(builder->constants.items + builder->constants.count, &function->constants.items[info->home],
               size);
        builder->constant_offsets[info->home] = builder->constants.count + 1;
        builder->constants.count += size;
    }
    return builder->constant_offsets[info->home] - 1;
}

static void add_piece(exit_builder *builder, const machine_operand *operand, ir_type type, bool is_last)
{
    const machine_function *function = builder->as->e.function;
    machine_location location = machine_location_of(function, operand);
    uint32_t offset = builder->state_size + location.index;
    enum code_piece_source source = location.kind == LOCATION_ADDRESS ? CODE_STATE_ADDRESS : CODE_IN_STATE;
    if (location.kind == LOCATION_REGISTER) {
        offset = register_offset(builder, location.index);
        builder->registers |= register_bit(location.index);
    } else if (location.kind == LOCATION_CONSTANT) {
        offset = constant_offset(builder, operand->value);
        source = CODE_IN_CONSTANTS;
    }
    if (offset > MAX_PIECE_OFFSET)
        arena_fail(function->arena, GRAFT_ERROR_LIMIT, "the frame is too large for an exit");
    unsigned size_log2 = (unsigned)__builtin_ctz(ir_types[type].size);
    ARENA_PUSH(function->arena, builder->pieces, (code_piece){offset, source, size_log2, is_last});
}

static void add_pieces(exit_builder *builder, const machine_instruction *instruction, ir_list values)
{
    const ir_function *ir = builder->as->e.function->ir;
    const machine_operand *kept = instruction->operands;
    while (kept < instruction->operands + instruction->operand_count && kept->role != ROLE_KEEP)
        kept++;
    for (uint32_t i = 0; i < ir_list_count(ir, values); i++) {
        uint32_t count;
        const ir_ref *parts = machine_snapshot_parts(ir, &ir_list_items(ir, values)[i], &count);
        for (uint32_t part = 0; part < count; part++) {
            machine_operand operand = ir_is_constant(ir, parts[part]) ? use(parts[part]) : *kept++;
            add_piece(builder, &operand, ir_type_of(ir, parts[part]), part + 1 == count);
        }
    }
}

/* Drops the pieces from `first` on if they repeat the latest exit's. */
static bool share_pieces(exit_builder *builder, uint32_t first)
{
    if (!builder->exits.count)
        return false;
    uint32_t before = builder->exits.items[builder->exits.count - 1].first_piece, count = first - before;
    const code_piece *pieces = builder->pieces.items;
    if (builder->pieces.count - first != count ||
        (count && memcmp(pieces + before, pieces + first, count * sizeof *pieces) != 0))
        return false;
    builder->pieces.count = first;
    return true;
}

uint32_t exits_add(exit_builder *builder, const machine_instruction *instruction)
{
    const ir_function *ir = builder->as->e.function->ir;
    const ir_instruction *guard = ir_at(ir, instruction->exit), *snapshot = ir_at(ir, ir_snapshot_of(guard));
    code_exit exit = {
        .resume = ir_resume_point(snapshot),
        .position = ir->positions[instruction->exit],
        .first_piece = builder->pieces.count,
        .value_count = ir_list_count(ir, snapshot->a),
        .flags = guard->aux,
    };
    add_pieces(builder, instruction, snapshot->a);
    if (share_pieces(builder, exit.first_piece)) {
        uint32_t latest = builder->exits.count - 1;
        const code_exit *other = &builder->exits.items[latest];
        if (other->resume == exit.resume && other->position == exit.position && other->flags == exit.flags &&
            !((instruction->flags | builder->stubs.items[latest].instruction->flags) & MACHINE_UNDONE) &&
            instruction->opcode != MACHINE_EXIT)
            return latest;
        exit.first_piece = other->first_piece;
    }
    ARENA_PUSH(ir->arena, builder->exits, exit);
    ARENA_PUSH(ir->arena, builder->stubs, (exit_stub){emit_new_label(&builder->as->e), instruction});
    return builder->exits.count - 1;
}

void exits_emit_stub(exit_builder *builder, uint32_t index)
{
    const exit_stub *stub = &builder->stubs.items[index];
    emitter *e = assembler_ready(builder->as);
    emit_bind(e, stub->label);
    if (stub->instruction->flags & MACHINE_UNDONE)
        e->target->undo(e, stub->instruction);
    e->target->exit_stub(e, index, builder->routine);
}

static void move(exit_builder *builder, ir_type type, machine_location to, machine_location from)
{
    emitter *e = assembler_ready(builder->as);
    e->target->move(e, type, to, from);
}

static void call_handler(assembler *as, code_exit_handler *handler)
{
    /* Any value will do, to say that the callee is in a register. */
    machine_operand callee = in_register(use(1), as->e.target->tail_call_register);
    assembler_load_address(as, callee.reg, (uintptr_t)handler);
    as->e.target->encode(
        assembler_ready(as),
        &(machine_instruction){.operands = &callee, .operand_count = 1, .opcode = MACHINE_CALL});
}

static void load_results(exit_builder *builder)
{
    const machine_function *function = builder->as->e.function;
    const graft_signature *signature = &function->ir->signature;
    const target_place *place = place_results(function->arena, function->target, signature).places;
    for (uint32_t i = 0; i < signature->result_count; i++) {
        uint8_t parts[16];
        unsigned count = target_parts(function->target, signature->results[i], parts);
        uint32_t offset = (uint32_t)(sizeof(code_exit_state) + i * sizeof(graft_bits));
        for (unsigned part = 0; part < count; part++, place++) {
            uint32_t above = builder->state_size + builder->as->frame.size + place->offset;
            move(builder, place->type,
                 place->reg == NO_REGISTER ? stack_location(above) : register_location(place->reg),
                 stack_location(offset));
            offset += ir_types[place->type].size;
        }
    }
}

void exits_emit_routine(exit_builder *builder, code_exit_handler *handler, void *user)
{
    const machine_function *function = builder->as->e.function;
    const target *target = function->target;
    emit_bind(assembler_ready(builder->as), builder->routine);
    target->exit_open(&builder->as->e, builder->state_size);
    ir_type widest_float = function->has_vectors ? GRAFT_I8X16 : GRAFT_F64;
    EACH_REGISTER(builder->registers, reg)
    {
        move(builder, reg < FIRST_FLOAT_REGISTER ? target->pointer_type : widest_float,
             stack_location(register_offset(builder, (unsigned)reg)), register_location((unsigned)reg));
    }

    const uint8_t types[] = {(uint8_t)target->pointer_type, (uint8_t)target->pointer_type};
    graft_signature signature = {.convention = GRAFT_C, .parameter_count = 2, .parameters = types};
    const target_place *places = place_arguments(function->arena, target, &signature).places;
    assembler_load_address(builder->as, places[0].reg, (uintptr_t)user);
    move(builder, target->pointer_type, register_location(places[1].reg),
         (machine_location){LOCATION_ADDRESS, 0});
    call_handler(builder->as, handler);
    load_results(builder);
    target->exit_close(assembler_ready(builder->as), builder->state_size);
}

void exits_describe(exit_builder *builder, code_info *info)
{
    for (uint32_t i = 0; i < builder->exits.count; i++)
        builder->exits.items[i].offset = assembler_offset(builder->as, builder->stubs.items[i].label);
    info->exit_state_size = builder->state_size;
    info->exits = builder->exits.items;
    info->exit_count = builder->exits.count;
    info->pieces = builder->pieces.items;
    info->piece_count = builder->pieces.count;
    info->constants = builder->constants.items;
    info->constant_size = builder->constants.count;
}
