/* Walks the IR backwards, selecting what is needed.
 * Needs: legal, clean IR.  Leaves: machine instructions in SSA form, in the order that the allocator takes
 * them. */
#include "core/select/selection.h"

enum { MAX_FRAME_SIZE = 1 << 24 };

static void need(selection *self, machine_operand operand)
{
    if (!machine_is_def(&operand) && operand.value < self->s.ir->count)
        self->marks[operand.value] |= MARK_NEEDED;
}

static machine_instruction *latest(const selection *self)
{
    return &self->instructions.items[self->instructions.count - 1];
}

machine_instruction *select_emit(selector *s, unsigned opcode, ir_type type, const machine_operand *operands,
                                 uint32_t count)
{
    selection *self = selection_of(s);
    machine_operand *copy = arena_allocate(self->arena, count * sizeof *copy);
    for (uint32_t i = 0; i < count; i++) {
        copy[i] = operands[i];
        need(self, operands[i]);
    }
    ARENA_PUSH(self->arena, self->instructions,
               (machine_instruction){.operands = copy,
                                     .operand_count = count,
                                     .origin = s->current,
                                     .opcode = (uint16_t)opcode,
                                     .type = (uint8_t)type});
    return latest(self);
}

void selection_extend(selection *self, uint32_t extra)
{
    machine_instruction *instruction = latest(self);
    machine_operand *operands =
        arena_allocate(self->arena, ((size_t)instruction->operand_count + extra) * sizeof *operands);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        operands[i] = instruction->operands[i];
    instruction->operands = operands;
}

void selection_add_operand(selection *self, machine_operand operand)
{
    machine_instruction *instruction = latest(self);
    instruction->operands[instruction->operand_count++] = operand;
    need(self, operand);
}

machine_value select_temporary(selector *s, ir_type type)
{
    machine_function *function = s->function;
    ARENA_PUSH(function->arena, function->values, (machine_value_info){.type = (uint8_t)type});
    function->has_vectors |= ir_is_vector(type);
    return function->values.count - 1;
}

static void make_constant(machine_function *function, machine_value value, const graft_bits *bits)
{
    function->values.items[value].kind = VALUE_CONSTANT;
    function->values.items[value].home = function->constants.count;
    ARENA_PUSH(function->arena, function->constants, *bits);
}

static machine_value *constant_entry(const selection *self, ir_type type, const graft_bits *bits)
{
    const machine_function *function = self->s.function;
    uint64_t hash = (bits->halves[0] + type + (bits->halves[1] << 7 | bits->halves[1] >> 57));
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
    for (uint32_t i = (uint32_t)(hash >> 32);; i++) {
        machine_value *entry = &self->constant_table[i & (self->constant_capacity - 1)];
        const machine_value_info *info = &function->values.items[*entry];
        if (!*entry ||
            (info->type == type && !memcmp(function->constants.items[info->home].bytes, bits->bytes, 16)))
            return entry;
    }
}

static void grow_constant_table(selection *self)
{
    const machine_function *function = self->s.function;
    const machine_value *old = self->constant_table;
    uint32_t old_capacity = self->constant_capacity;
    self->constant_capacity = old_capacity ? old_capacity * 4 : 16;
    self->constant_table = ARENA_NEW(self->arena, machine_value, self->constant_capacity);
    for (uint32_t i = 0; i < old_capacity; i++) {
        const machine_value_info *info = &function->values.items[old[i]];
        if (old[i])
            *constant_entry(self, info->type, &function->constants.items[info->home]) = old[i];
    }
}

machine_value select_constant(selector *s, ir_type type, const graft_bits *bits)
{
    selection *self = selection_of(s);
    graft_bits clean = {0};
    memcpy(clean.bytes, bits->bytes, ir_types[type].size);
    if (self->constant_count * 2 >= self->constant_capacity)
        grow_constant_table(self);
    machine_value *entry = constant_entry(self, type, &clean);
    if (!*entry) {
        *entry = select_temporary(s, type);
        make_constant(s->function, *entry, &clean);
        self->constant_count++;
    }
    return *entry;
}

machine_value select_integer(selector *s, ir_type type, int64_t value)
{
    graft_bits bits = {0};
    size_t size = ir_lane_bits(type) / 8;
    for (size_t lane = 0; lane < ir_types[type].lanes; lane++)
        memcpy(bits.bytes + lane * size, &value, size);
    return select_constant(s, type, &bits);
}

static void load_address(selector *s, machine_value to, int64_t address)
{
    SELECT(s, MACHINE_ADDRESS, s->ir->pointer_type, def(to))->immediate = address;
}

machine_value selection_address(selector *s, int64_t address)
{
    if (!s->function->linkage.is_relocatable)
        return select_integer(s, s->ir->pointer_type, address);
    machine_value value = select_temporary(s, s->ir->pointer_type);
    load_address(s, value, address);
    return value;
}

void select_alias(selector *s, machine_value value, machine_value same)
{
    selection *self = selection_of(s);
    if (value >= s->ir->count) {
        SELECT(s, MACHINE_COPY, s->function->values.items[value].type, def(value), use(same));
        return;
    }
    if (!self->aliases)
        self->aliases = ARENA_NEW(self->arena->scratch, machine_value, s->ir->count);
    self->aliases[value] = same;
    need(self, use(same));
}

void select_access(selector *s, machine_instruction *instruction, ir_ref access)
{
    selection_of(s)->marks[access] |= MARK_FOLDED;
    /* An instruction that also defines the loaded value serves its other users. */
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].value == access && machine_is_def(&instruction->operands[i]))
            selection_of(s)->marks[access] = MARK_FOLDED | MARK_DEFINED;
    if (ir_access_flags(select_at(s, access)) & GRAFT_MAY_TRAP) {
        instruction->origin = access;
        instruction->flags |= MACHINE_MAY_TRAP;
        s->function->needs_frame = true;
    }
}

void select_exit(selector *s)
{
    selection *self = selection_of(s);
    const ir_function *ir = s->ir;
    ir_list list = ir_at(ir, ir_snapshot_of(ir_at(ir, s->current)))->a;
    const ir_ref *values = ir_list_items(ir, list);
    uint32_t count = ir_list_count(ir, list), room = 0;
    for (uint32_t i = 0; i < count; i++)
        room += ir_at(ir, values[i])->op == IR_PARTS ? ir_list_count(ir, ir_at(ir, values[i])->a) : 1;
    selection_extend(self, room);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t part_count;
        const ir_ref *parts = machine_snapshot_parts(ir, &values[i], &part_count);
        for (uint32_t part = 0; part < part_count; part++)
            if (!ir_is_constant(ir, parts[part]))
                selection_add_operand(self, machine_operand_of(parts[part], ROLE_KEEP));
    }
    latest(self)->exit = s->current;
    s->function->needs_frame = true;
}

void select_unsupported(selector *s)
{
    const ir_instruction *instruction = select_at(s, s->current);
    ir_type type = instruction->type ? (ir_type)instruction->type : ir_type_of(s->ir, instruction->b);
    arena_fail(s->ir->arena, GRAFT_ERROR_UNSUPPORTED, "%s on %s cannot be selected for %s",
               ir_ops[instruction->op].name, ir_types[type].name, s->target->name);
}

/* A parameter plus a constant that is only passed back to that parameter is added at the last moment, when
 * the old value is dead and its register can be reused. */
static void select_steps(selection *self, const ir_instruction *jump)
{
    selector *s = &self->s;
    ir_ref current = s->current;
    for (uint32_t i = 0; i < ir_list_count(s->ir, jump->a); i++) {
        ir_ref ref = ir_list_items(s->ir, jump->a)[i];
        const ir_instruction *step = select_at(s, ref);
        if (step->op != IR_ADD || s->uses[ref] != 1 || !ir_is_constant(s->ir, step->b) ||
            step->a != ir_list_items(s->ir, ir_block_at(s->ir, jump->b)->parameters)[i])
            continue;
        s->current = ref;
        s->target->select(s, ref);
        self->marks[ref] |= MARK_DEFINED;
    }
    s->current = current;
}

static void select_jump(selection *self, const ir_instruction *jump)
{
    const ir_function *ir = self->s.ir;
    uint32_t count = ir_list_count(ir, jump->a);
    select_steps(self, jump);
    select_emit(&self->s, MACHINE_JUMP, GRAFT_VOID, NULL, 0);
    selection_extend(self, count);
    for (uint32_t i = 0; i < count; i++)
        selection_add_operand(self, machine_operand_of(ir_list_items(ir, jump->a)[i], ROLE_KEEP));
}

static void select_instruction(selection *self, ir_ref ref)
{
    selector *s = &self->s;
    const ir_instruction *instruction = select_at(s, ref);
    switch (instruction->op) {
    case IR_STACK_POINTER: SELECT(s, MACHINE_COPY, instruction->type, def(ref), use(s->stack_pointer)); break;
    case IR_ADDRESS:
        if (s->function->linkage.is_stencil && machine_hole_of(s->ir, ref) >= 0)
            SELECT(s, MACHINE_HOLE, GRAFT_I32, def(ref))->immediate = machine_hole_of(s->ir, ref);
        else
            load_address(s, ref, ir_constant_value(s->ir, instruction->a));
        break;
    case IR_CALL:
    case IR_TAIL_CALL: selection_call(self, ref); break;
    case IR_RESULT: self->marks[instruction->a] |= MARK_NEEDED; break;
    case IR_RETURN: selection_return(self, ref); break;
    case IR_JUMP: select_jump(self, instruction); break;
    case IR_UNREACHABLE: select_emit(s, MACHINE_UNREACHABLE, GRAFT_VOID, NULL, 0); break;
    case IR_EXIT:
        select_emit(s, MACHINE_EXIT, GRAFT_VOID, NULL, 0);
        select_exit(s);
        break;
    case IR_GUARD:
    case IR_BRANCH: {
        select_condition condition = select_condition_of(s, instruction->a, instruction->op == IR_GUARD);
        s->target->select_branch(s, &condition);
        if (instruction->op == IR_GUARD)
            select_exit(s);
        break;
    }
    default: s->target->select(s, ref); break;
    }
}

static void reverse(machine_instruction *first, machine_instruction *end)
{
    for (; end - first > 1; first++) {
        machine_instruction kept = *first;
        *first = *--end;
        *end = kept;
    }
}

static void reverse_since(selection *self, uint32_t first)
{
    reverse(self->instructions.items + first, self->instructions.items + self->instructions.count);
}

static void select_block(selection *self, ir_block_id id)
{
    selector *s = &self->s;
    const ir_block *source = ir_block_at(s->ir, id);
    machine_block *block = &s->function->blocks[id];
    s->block = id;
    block->end = self->instructions.count;
    for (ir_ref ref = source->last; ref >= source->first; ref--) {
        const ir_instruction *instruction = select_at(s, ref);
        if (ir_has(instruction->op, IR_UNPINNED) || self->marks[ref] == MARK_FOLDED ||
            self->marks[ref] & MARK_DEFINED ||
            (!self->marks[ref] && (ir_has(instruction->op, IR_PURE) || !ir_has_effect(s->ir, instruction))))
            continue;
        uint32_t first = self->instructions.count;
        s->current = ref;
        select_instruction(self, ref);
        reverse_since(self, first);
    }
    if (id == IR_ENTRY) {
        uint32_t first = self->instructions.count;
        s->current = 0;
        selection_entry_point(self);
        reverse_since(self, first);
    } else {
        block->parameter_count = ir_list_count(s->ir, source->parameters);
        block->parameters = arena_allocate(self->arena, block->parameter_count * sizeof(machine_operand));
        for (uint32_t i = 0; i < block->parameter_count; i++)
            block->parameters[i] = def(ir_list_items(s->ir, source->parameters)[i]);
    }
    block->first = self->instructions.count;
}

/* A block that only cold ones lead to is cold too, so every block still follows its dominator. */
static void order_blocks(machine_function *function)
{
    const ir_function *ir = function->ir;
    function->order = ARENA_NEW(function->arena, ir_block_id, ir->order.count);
    for (uint32_t i = 0; i < ir->order.count; i++) {
        ir_block_id id = ir->order.items[i];
        const ir_block *block = ir_block_at(ir, id);
        bool is_reached = id == IR_ENTRY;
        for (uint32_t j = 0; !is_reached && !block->is_cold && j < ir_list_count(ir, block->predecessors);
             j++) {
            ir_block_id from = ir_list_items(ir, block->predecessors)[j];
            is_reached = ir_block_at(ir, from)->order < block->order && !function->blocks[from].is_cold;
        }
        function->blocks[id].is_cold = !is_reached;
        if (is_reached)
            function->order[function->block_count++] = id;
    }
    for (uint32_t i = 0; i < ir->order.count; i++)
        if (function->blocks[ir->order.items[i]].is_cold)
            function->order[function->block_count++] = ir->order.items[i];
}

static void survey(selection *self)
{
    machine_function *function = self->s.function;
    const ir_function *ir = function->ir;
    for (ir_ref ref = 1; ref < ir->count; ref++) {
        const ir_instruction *instruction = ir_at(ir, ref);
        if (function->linkage.is_relocatable && (instruction->op == IR_LOAD || instruction->op == IR_STORE) &&
            ir_is_constant(ir, instruction->a))
            function->linkage.is_relocatable = false;
        if (ir_ops[instruction->op].form != IR_FORM_CALL)
            continue;
        if (is_intrinsic(ir, instruction))
            self->has_references |= ir_helper_of(ir, instruction) == &intrinsic_reference;
        else
            selection_survey_call(self, instruction);
    }
}

/* An address inside a stack slot is as cheap to make as the slot's own. */
static void describe_stack_address(selection *self, ir_ref ref)
{
    const ir_instruction *sum = select_at(&self->s, ref);
    machine_value_info *infos = self->s.function->values.items;
    int64_t offset;
    if (sum->a > ref || infos[sum->a].kind != VALUE_ADDRESS ||
        !select_is_integer(&self->s, sum->b, &offset) || offset < 0 ||
        offset > MAX_FRAME_SIZE - (int64_t)infos[sum->a].home)
        return;
    infos[ref].kind = VALUE_ADDRESS;
    infos[ref].home = infos[sum->a].home + (uint32_t)offset;
    self->marks[ref] = MARK_DEFINED;
}

/* The IR does not mark double vectors. They follow from IR_BOTH. */
static void find_doubles(machine_function *function, ir_block_id block)
{
    const ir_function *ir = function->ir;
    machine_value_info *infos = function->values.items;
    IR_EACH (ir, block, ref) {
        ir_instruction *instruction = ir_at(ir, ref);
        bool spreads = ir_is_vector(instruction->type) && instruction->op != IR_LOWER_HALF &&
                       instruction->op != IR_UPPER_HALF;
        if (instruction->op == IR_BOTH)
            infos[ref].type = DOUBLE_VECTOR;
        for (uint32_t i = 0; i < ir_operand_count(ir, instruction); i++) {
            if (infos[*ir_operand(ir, instruction, i)].type != DOUBLE_VECTOR)
                continue;
            if (instruction->op == IR_JUMP)
                infos[ir_list_items(ir, ir_block_at(ir, instruction->b)->parameters)[i]].type = DOUBLE_VECTOR;
            else if (spreads)
                infos[ref].type = DOUBLE_VECTOR;
        }
    }
}

static void describe_values(selection *self)
{
    machine_function *function = self->s.function;
    const ir_function *ir = function->ir;
    ARENA_RESERVE(self->arena, function->values, ir->count + ir->count / 4 + 16);
    function->values.count = ir->count;
    for (ir_ref ref = 0; ref < ir->count; ref++) {
        const ir_instruction *instruction = ir_at(ir, ref);
        machine_value_info *info = &function->values.items[ref];
        *info = (machine_value_info){.type = instruction->type};
        function->has_vectors |= ir_is_vector(instruction->type) && function->target->has_vectors;
        function->has_doubles |= instruction->op == IR_BOTH;
        if (instruction->op == IR_CONST) {
            graft_bits bits = ir_constant_bits(ir, ref);
            make_constant(function, ref, &bits);
        } else if (instruction->op == IR_STACK_SLOT) {
            uint32_t alignment = instruction->a > 8 ? 16 : 8;
            info->kind = VALUE_ADDRESS;
            info->home = (function->local_size + alignment - 1) & -alignment;
            if (instruction->a > MAX_FRAME_SIZE || info->home > MAX_FRAME_SIZE)
                arena_fail(self->arena, GRAFT_ERROR_LIMIT, "the stack slots take more than 16 MB");
            function->local_size = info->home + instruction->a;
            function->needs_frame = true;
        } else if (instruction->op == IR_ADD && function->local_size) {
            describe_stack_address(self, ref);
        }
    }
    for (uint32_t i = 0; function->has_doubles && i < ir->order.count; i++)
        find_doubles(function, ir->order.items[i]);
    self->s.stack_pointer = select_temporary(&self->s, ir->pointer_type);
    function->values.items[self->s.stack_pointer].kind = VALUE_PERMANENT;
    function->values.items[self->s.stack_pointer].home = function->target->stack_pointer;
}

/* Puts the instructions in their order, and replaces aliases. */
static void finish(selection *self)
{
    machine_function *function = self->s.function;
    uint32_t count = self->instructions.count, ir_count = function->ir->count;
    reverse_since(self, 0);
    ARENA_PUSH(self->arena, self->instructions, (machine_instruction){0});
    function->instructions = self->instructions.items;
    function->instruction_count = count;
    for (uint32_t i = 0; i < function->block_count; i++) {
        machine_block *block = &function->blocks[function->order[i]];
        block->first = count - block->first;
        block->end = count - block->end;
    }
    for (uint32_t i = 0; self->aliases && i < count; i++) {
        const machine_instruction *instruction = &function->instructions[i];
        for (uint32_t j = 0; j < instruction->operand_count; j++) {
            machine_value *value = &instruction->operands[j].value;
            while (*value < ir_count && self->aliases[*value])
                *value = self->aliases[*value];
        }
    }
}

machine_function *select_function(const ir_function *ir, const target *target, machine_linkage linkage)
{
    arena *arena = ir->arena;
    machine_function *function = ARENA_NEW(arena, machine_function, 1);
    *function = (machine_function){.arena = arena, .ir = ir, .target = target, .linkage = linkage};
    function->blocks = ARENA_NEW(arena, machine_block, ir->blocks.count);
    struct arena *scratch = arena_borrow(arena);
    selection self = {
        .s = {.ir = ir, .target = target, .function = function, .uses = ir_count_uses(ir)},
        .arena = arena,
        .marks = ARENA_NEW(scratch, uint8_t, ir->count),
        .helpers = ARENA_NEW(arena, helper_placement, ir->helpers.count),
        .results = place_results(arena, target, &ir->signature),
    };
    ARENA_RESERVE(arena, self.instructions, ir->count + 16);
    order_blocks(function);
    survey(&self);
    describe_values(&self);
    selection_pin_parameters(&self);
    for (uint32_t i = function->block_count; i-- > 0;)
        select_block(&self, function->order[i]);
    finish(&self);
    arena_give_back(scratch);
    return function;
}
