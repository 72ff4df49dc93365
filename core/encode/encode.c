/* Drives the target's encoder: the prologue, the blocks in their layout, the exits' stubs, and
 * their routine. */
#include "core/encode/encode.h"

#include "core/encode/calls.h"
#include "core/encode/exits.h"
#include "core/encode/tails.h"

typedef struct encoder {
    assembler as;
    exit_builder exits;
    call_tables calls;
    machine_function *function;
    layout layout;
    tail_chooser tails;
    bool is_listing;
    ir_block_id loop_bottom; /* of the latest loop that was aligned */
    machine_label after_loop;
    /* Until the layout is final, the offsets of these three are labels. */
    ARENA_ARRAY(uint32_t) fixed_calls;
    ARENA_ARRAY(code_position) positions;
    ARENA_ARRAY(code_origin) origins;
} encoder;

static bool is_fixed_call(const encoder *self, const machine_instruction *instruction)
{
    const machine_function *function = self->function;
    return instruction->opcode == MACHINE_CALL && !instruction->operands[0].value &&
           function->target->bind_call && !function->linkage.is_stencil && !function->linkage.is_relocatable;
}

static void note_position(encoder *self, ir_ref origin)
{
    uint32_t position = self->function->ir->positions[origin];
    if (position != (self->positions.count ? self->positions.items[self->positions.count - 1].position : 0))
        ARENA_PUSH(self->as.arena, self->positions, (code_position){assembler_mark(&self->as), position});
}

static void note_origin(encoder *self, ir_ref origin)
{
    if (!self->is_listing ||
        (self->origins.count && self->origins.items[self->origins.count - 1].instruction == origin))
        return;
    /* A listing shows the same code as runs, so padding may put an origin a few bytes early. */
    uint32_t stretchable = self->as.e.stretchable;
    ARENA_PUSH(self->as.arena, self->origins, (code_origin){assembler_mark(&self->as), origin});
    self->as.e.stretchable = stretchable;
}

static void encode_moves(encoder *self, const machine_instruction *instruction)
{
    self->as.e.flags_are_live = instruction->flags & MACHINE_READS_FLAGS;
    for (uint32_t i = instruction->first_move; i < instruction[1].first_move; i++) {
        const machine_move *move = &self->function->moves[i];
        self->function->target->move(assembler_ready(&self->as), move->type, move->to, move->from);
    }
}

static void encode_stub(encoder *self, uint32_t index)
{
    ir_ref guard = self->exits.stubs.items[index].instruction->exit;
    note_origin(self, guard);
    note_position(self, guard);
    exits_emit_stub(&self->exits, index);
}

static void encode_copy(encoder *self, const machine_instruction *instruction)
{
    const machine_operand *operands = instruction->operands;
    ir_type type = (ir_type)instruction->type;
    machine_location to = register_location(operands[0].reg), from = to;
    machine_location stack =
        stack_location((uint32_t)instruction->offset + (instruction->bits ? self->as.frame.size : 0));
    if (instruction->opcode == MACHINE_LOAD_STACK)
        from = stack;
    else if (instruction->opcode == MACHINE_STORE_STACK)
        to = stack;
    else if (operands[0].reg != operands[1].reg || instruction->opcode == MACHINE_CLEAR_UPPER)
        from = machine_location_of(self->function, &operands[1]);
    else
        return;
    /* An i8 or i16 has a whole word of the stack. */
    self->function->target->move(&self->as.e, type < GRAFT_I32 ? GRAFT_I32 : type, to, from);
}

static void encode_instruction(encoder *self, machine_instruction *instruction)
{
    emitter *e = assembler_ready(&self->as);
    switch (instruction->opcode) {
    case MACHINE_ENTRY:
    case MACHINE_JUMP: break;
    case MACHINE_COPY:
    case MACHINE_CLEAR_UPPER:
    case MACHINE_LOAD_STACK:
    case MACHINE_STORE_STACK: encode_copy(self, instruction); break;
    case MACHINE_ADDRESS:
        assembler_load_address(&self->as, instruction->operands->reg, (uint64_t)instruction->immediate);
        break;
    case MACHINE_HOLE:
        e->target->load_hole(e, instruction->operands->reg,
                             assembler_hole(&self->as, (unsigned)instruction->immediate, false));
        break;
    case MACHINE_CONTINUE:
        e->target->jump(e, assembler_hole(&self->as, (unsigned)instruction->immediate, true));
        break;
    case MACHINE_EXIT: encode_stub(self, exits_add(&self->exits, instruction)); break;
    default:
        if (instruction->flags & (MACHINE_CALLS | MACHINE_MAY_TRAP))
            note_position(self, instruction->origin);
        if (instruction->exit) {
            uint32_t index = exits_add(&self->exits, instruction);
            instruction->label = self->exits.stubs.items[index].label;
        }
        e->target->encode(e, instruction);
        if (is_fixed_call(self, instruction))
            ARENA_PUSH(self->function->arena, self->fixed_calls, assembler_mark(&self->as));
        if (instruction->flags & MACHINE_CALLS)
            calls_add(&self->calls, &self->as, instruction);
        break;
    }
}

/* Aims a block's conditional jump, and returns the block that is otherwise to run. */
static ir_block_id aim_branch(const encoder *self, machine_instruction *branch, const ir_instruction *end,
                              ir_block_id next)
{
    const ir_function *ir = self->function->ir;
    ir_block_id if_true = self->layout.forwards[end->b], if_false = self->layout.forwards[end->c];
    bool is_negated = if_true == next || (if_false != next && ir_block_at(ir, end->c)->frequency >
                                                                  ir_block_at(ir, end->b)->frequency);
    branch->condition ^= is_negated;
    branch->label = is_negated ? if_false : if_true;
    return is_negated ? if_true : if_false;
}

/* Returns the block that is to run afterwards, or 0. It may be called again for a copy. */
static ir_block_id encode_contents(encoder *self, ir_block_id id, ir_block_id next)
{
    const machine_function *function = self->function;
    const machine_block *block = &function->blocks[id];
    const ir_instruction *end = ir_at(function->ir, ir_block_at(function->ir, id)->last);
    machine_instruction *last = &function->instructions[block->end - 1];
    uint8_t condition = last->condition;
    ir_block_id then = 0;
    if (end->op == IR_JUMP)
        then = self->layout.forwards[end->b];
    else if (end->op == IR_BRANCH)
        then = aim_branch(self, last, end, next);
    self->as.block = id;
    for (machine_instruction *instruction = &function->instructions[block->first]; instruction <= last;
         instruction++) {
        note_origin(self, instruction->origin);
        encode_moves(self, instruction);
        encode_instruction(self, instruction);
    }
    last->condition = condition;
    return then;
}

static void encode_block(encoder *self, ir_block_id id, ir_block_id next)
{
    const machine_function *function = self->function;
    self->as.e.is_hot = !function->blocks[id].is_cold && !function->linkage.is_stencil;
    if (self->layout.loop_ends[id] && function->target->loop_alignment > 1) {
        self->loop_bottom = self->layout.loop_ends[id];
        self->after_loop = assembler_align_loop(&self->as);
    }
    emit_bind(&self->as.e, id);
    ir_block_id then = encode_contents(self, id, next);
    bool ends_in_jump = ir_successor_count(function->ir, id) == 1;
    tail copied = ends_in_jump && then && then != next ? tails_choose(&self->tails, id, then) : (tail){0};
    for (uint32_t i = 0; i < copied.count; i++)
        then = encode_contents(self, copied.blocks[i], i + 1 < copied.count ? copied.blocks[i + 1] : next);
    if (then && then != next)
        function->target->jump(assembler_ready(&self->as), then);
    if (id == self->loop_bottom)
        emit_bind(&self->as.e, self->after_loop);
    if (next && then != next && self->as.near.count) {
        note_origin(self, 0);
        assembler_place_pool(&self->as);
    }
}

/* Returns the label of an epilogue that unwinding may use, or 0. */
static machine_label encode_ways_out(encoder *self, const encode_options *options)
{
    self->as.e.is_hot = self->as.e.flags_are_live = false;
    for (uint32_t i = 0; i < self->exits.stubs.count; i++)
        if (self->exits.stubs.items[i].instruction->opcode != MACHINE_EXIT)
            encode_stub(self, i);
    note_origin(self, 0);
    calls_emit_pads(&self->calls, &self->as);
    const machine_function *function = self->function;
    bool can_be_unwound = function->has_calls && function->ir->signature.convention == GRAFT_NATIVE &&
                          !function->linkage.is_stencil;
    if (self->exits.stubs.count)
        exits_emit_routine(&self->exits, options->exit_handler, options->exit_user);
    else if (!can_be_unwound)
        return 0;
    emitter *e = assembler_ready(&self->as);
    machine_label epilogue = assembler_mark(&self->as);
    e->target->encode(e, &(machine_instruction){.operands = &(machine_operand){0}, .opcode = MACHINE_RETURN});
    return can_be_unwound ? epilogue : 0;
}

/* A branch goes straight to another step, instead of to a block that only jumps there. */
static void skip_continuations(encoder *self)
{
    const machine_function *function = self->function;
    layout *order = &self->layout;
    uint32_t kept = 1;
    for (uint32_t i = 1; i < order->count; i++) {
        ir_block_id id = order->blocks[i];
        const machine_instruction *first = &function->instructions[function->blocks[id].first];
        if (first->opcode != MACHINE_CONTINUE || first->immediate == HOLE_OF_NEXT_STEP ||
            first->first_move != first[1].first_move) {
            order->blocks[kept++] = id;
            continue;
        }
        for (ir_block_id from = IR_ENTRY; from < function->ir->blocks.count; from++)
            if (order->forwards[from] == id)
                order->forwards[from] = assembler_hole(&self->as, (unsigned)first->immediate, true);
    }
    order->count = kept;
}

compiled_code encode_function(machine_function *function, const encode_options *options)
{
    encoder self = {.function = function, .layout = layout_blocks(function), .is_listing = options->listing};
    assembler_init(&self.as, function);
    self.as.forwards = self.layout.forwards;
    if (options->duplicates_tails)
        self.tails = tails_start(function, &self.layout);

    note_origin(&self, 0);
    function->target->prologue(assembler_ready(&self.as));
    if (function->linkage.is_stencil) {
        if (!function->linkage.is_first_stencil)
            assembler_restart(&self.as);
        skip_continuations(&self);
    }
    exits_init(&self.exits, &self.as);
    for (uint32_t i = 0; i < self.layout.count; i++)
        encode_block(&self, self.layout.blocks[i], i + 1 < self.layout.count ? self.layout.blocks[i + 1] : 0);
    machine_label epilogue = encode_ways_out(&self, options);

    code_info *info = ARENA_NEW(function->arena, code_info, 1);
    const uint8_t *bytes = assembler_finish(&self.as, info);
    exits_describe(&self.exits, info);
    calls_describe(&self.calls, &self.as, info);
    info->is_relocatable = function->linkage.is_relocatable;
    info->epilogue = epilogue ? assembler_offset(&self.as, epilogue) : 0;
    for (uint32_t i = 0; i < self.positions.count; i++)
        self.positions.items[i].offset = assembler_offset(&self.as, self.positions.items[i].offset);
    for (uint32_t i = 0; i < self.origins.count; i++)
        self.origins.items[i].offset = assembler_offset(&self.as, self.origins.items[i].offset);
    info->positions = self.positions.items;
    info->position_count = self.positions.count;
    for (uint32_t i = 0; i < self.fixed_calls.count; i++)
        self.fixed_calls.items[i] = assembler_offset(&self.as, self.fixed_calls.items[i]);
    compiled_code compiled = {.bytes = bytes,
                              .info = info,
                              .lowered = function->ir,
                              .origins = self.origins.items,
                              .origin_count = self.origins.count,
                              .fixed_calls = self.fixed_calls.items,
                              .fixed_call_count = self.fixed_calls.count,
                              .bind_call = function->target->bind_call};
    if (function->linkage.is_stencil)
        assembler_list_holes(&self.as, &compiled);
    return compiled;
}
