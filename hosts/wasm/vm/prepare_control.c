/* Blocks vanish into branches. The handlers of a try become a landing pad after its body, which tests the
 * tags in turn, so that exceptions too are forward branches. */
#include "hosts/wasm/vm/prepare_control.h"

/* Makes the next instruction a checkpoint, if it can be one. The interpreter's frame is complete there, so no
 * operand may be deferred. Of several labels before one instruction, the last has the fewest operands, and
 * stands. */
static bool checkpoint(preparer *p)
{
    p->producer = NONE;
    if (p->stack.count > WASM_MAX_CHECKPOINT_HEIGHT)
        return false;
    settle_top(p, DEFERRED_DEPTH);
    if (p->checkpoint > 1)
        p->types.count = p->stack_maps.items[--p->stack_maps.count].first_type;
    p->checkpoint = (uint8_t)(p->stack.count + 1);
    if (p->stack.count)
        *APPEND(p, p->stack_maps) = (wasm_stack_map){p->instructions.count, p->types.count};
    for (uint32_t height = 0; height < p->stack.count; height++)
        *APPEND(p, p->types) = p->stack.items[height].type;
    return true;
}

/* Makes a chain of branches lead to the next instruction. */
static void bind(preparer *p, uint32_t branch)
{
    while (branch != NONE) {
        uint32_t next = p->instructions.items[branch].c;
        p->instructions.items[branch].c = p->instructions.count - branch;
        branch = next;
        p->is_dead = false;
        p->last_label = p->instructions.count;
    }
    p->producer = NONE;
}

static void link_branch(preparer *p, uint32_t branch, control *target)
{
    p->instructions.items[branch].c = target->header != NONE ? target->header - branch : target->branches;
    if (target->header == NONE)
        target->branches = branch;
}

static control *label(preparer *p, uint32_t depth)
{
    return &p->controls.items[p->controls.count - 1 - depth];
}

static uint32_t label_arity(const control *target)
{
    return target->header != NONE ? target->signature->parameter_count : target->signature->result_count;
}

/* Whether the values for `target` lie higher than it wants them. */
static bool needs_moves(const preparer *p, const control *target)
{
    return label_arity(target) && p->stack.count - label_arity(target) != target->height;
}

static void jump(preparer *p, control *target)
{
    uint32_t arity = label_arity(target);
    for (uint32_t i = 0; i < arity; i++)
        move(p, own_slot(p, target->height + i), &p->stack.items[p->stack.count - arity + i]);
    link_branch(p, EMIT(p, WASM_BR), target);
}

/* Pops a condition into a branch that is yet to be emitted. Each i32.eqz before it is absorbed. */
static wasm_instruction pop_condition(preparer *p, bool when)
{
    wasm_instruction branch = {.c = NONE};
    while (is_made_by(p, WASM_I32_EQZ)) {
        undo_producer(p, TYPE_I32);
        when = !when;
    }
    branch.opcode = when ? WASM_BR_IF : WASM_BR_UNLESS;
    branch.a = pop(p);
    return branch;
}

void prepare_branch_if(preparer *p, uint32_t depth, bool when, bool skips_top)
{
    control *target = label(p, depth);
    wasm_instruction branch = pop_condition(p, when);
    p->stack.count -= skips_top;
    settle_top(p, label_arity(target));
    if (needs_moves(p, target)) {
        branch.opcode = branch.opcode == WASM_BR_IF ? WASM_BR_UNLESS : WASM_BR_IF;
        uint32_t skip = emit(p, branch);
        jump(p, target);
        bind(p, skip);
    } else {
        link_branch(p, emit(p, branch), target);
    }
    p->stack.count += skips_top;
    checkpoint(p);
}

void prepare_branch_table(preparer *p)
{
    uint32_t count = wasm_read_u32(&p->reader), index = pop(p);
    settle_top(p, DEFERRED_DEPTH);
    uint32_t first = EMIT(p, WASM_BR_TABLE, .a = index, .b = count) + 1;
    for (uint32_t i = 0; i <= count; i++)
        EMIT(p, WASM_BR, .is_case = i < count);
    for (uint32_t entry = first; entry <= first + count; entry++) {
        control *target = label(p, wasm_read_u32(&p->reader));
        if (!needs_moves(p, target)) {
            link_branch(p, entry, target);
            continue;
        }
        if (target->stub < first) {
            target->stub = p->instructions.count;
            jump(p, target);
        }
        p->instructions.items[entry].c = target->stub - entry;
    }
}

void prepare_return(preparer *p)
{
    uint32_t count = p->controls.items[0].signature->result_count;
    uint32_t first = count == 1 ? pop(p) : pop_adjacent(p, count);
    EMIT(p, WASM_RETURN, .a = first, .b = count);
}

void prepare_branch(preparer *p, uint32_t depth)
{
    control *target = label(p, depth);
    if (target == p->controls.items) {
        prepare_return(p);
        return;
    }
    jump(p, target);
    uint32_t branch = p->instructions.count - 1;
    if (target->header != NONE && branch > p->last_label &&
        p->instructions.items[branch - 1].opcode == WASM_CONSTANT)
        *APPEND(p, p->constant_jumps) = branch;
}

void prepare_body_block(preparer *p, const wasm_signature *signature)
{
    *APPEND(p, p->controls) =
        (control){signature, .header = NONE, .branches = NONE, .skip = NONE, .throws = NONE};
    checkpoint(p);
}

void prepare_block(preparer *p, uint32_t opcode, const wasm_signature *signature, const uint8_t *clauses)
{
    control block = {signature,    .header = NONE, .branches = NONE,
                     .skip = NONE, .throws = NONE, .clauses = clauses};
    block.handler =
        opcode == WASM_TRY || opcode == WASM_TRY_TABLE ? p->controls.count + 1 : label(p, 0)->handler;
    wasm_instruction skip = opcode == WASM_IF ? pop_condition(p, false) : (wasm_instruction){0};
    settle_top(p, DEFERRED_DEPTH);
    block.height = p->stack.count - signature->parameter_count;
    if (opcode == WASM_LOOP) {
        block.header = p->last_label = p->instructions.count;
        if (checkpoint(p))
            EMIT(p, WASM_LOOP, .c = p->code->loop_count++);
    } else if (opcode == WASM_IF) {
        block.skip = emit(p, skip);
        checkpoint(p);
    }
    *APPEND(p, p->controls) = block;
}

void prepare_else(preparer *p)
{
    control *block = label(p, 0);
    if (!p->is_dead)
        jump(p, block);
    p->stack.count = block->height;
    bind(p, block->skip);
    block->skip = NONE;
    push_settled(p, block->signature->parameters, block->signature->parameter_count);
    checkpoint(p);
}

static void branch_to_handler(preparer *p, uint16_t opcode, uint32_t handler)
{
    control *block = &p->controls.items[handler - 1];
    block->throws = EMIT(p, opcode, .c = block->throws);
}

void prepare_after_call(preparer *p)
{
    if (label(p, 0)->handler)
        branch_to_handler(p, WASM_BR_THROWN, label(p, 0)->handler);
}

/* Sends the pending exception on to the handlers that apply in a block. */
static void pass_on(preparer *p, const control *block)
{
    if (block->handler)
        branch_to_handler(p, WASM_BR, block->handler);
    else
        EMIT(p, WASM_UNWIND);
    p->is_dead = true;
}

void prepare_throw(preparer *p, uint32_t slot)
{
    EMIT(p, WASM_THROW_REF, .a = slot);
    pass_on(p, label(p, 0));
}

void prepare_rethrow(preparer *p, uint32_t depth)
{
    prepare_throw(p, own_slot(p, label(p, depth)->height));
}

/* Ends a try's body or one of its handlers. What follows is reached only through `branches`. */
static void end_arm(preparer *p, control *block, uint32_t *branches)
{
    if (!p->is_dead)
        jump(p, block);
    p->is_dead = true;
    p->stack.count = block->height;
    block->handler = block[-1].handler;
    bind(p, *branches);
    *branches = NONE;
}

/* Goes on where no handler so far has taken the exception, with that as the block's only operand. */
static void start_handler(preparer *p, control *block)
{
    end_arm(p, block, block->is_catching ? &block->skip : &block->throws);
    if (!p->is_dead && block->is_catching)
        push_settled(p, &(wasm_type){TYPE_REF}, 1);
    else if (!p->is_dead)
        PRODUCE(p, TYPE_REF, WASM_CATCH);
    if (!p->is_dead)
        checkpoint(p);
    block->is_catching = true;
}

static void unpack_if_tagged(preparer *p, control *block, uint32_t tag)
{
    const wasm_heap_type *type = p->module->tags[tag];
    uint32_t exception = peek(p);
    PRODUCE(p, TYPE_I32, WASM_HAS_TAG, .a = exception, .c = tag);
    block->skip = emit(p, pop_condition(p, false));
    checkpoint(p);
    for (const wasm_field *field = type->fields; field < type->fields + type->field_count; field++)
        PRODUCE(p, field->storage, WASM_STRUCT_GET, .storage = field->storage, .a = exception,
                .c = field->offset);
}

void prepare_catch(preparer *p, uint32_t tag)
{
    start_handler(p, label(p, 0));
    if (!p->is_dead && tag != NONE)
        unpack_if_tagged(p, label(p, 0), tag);
}

static void prepare_clauses(preparer *p, control *block)
{
    wasm_reader reader = {block->clauses, p->reader.end, NULL};
    for (uint32_t count = wasm_read_u32(&reader); count; count--) {
        uint8_t kind = wasm_read_byte(&reader);
        prepare_catch(p, kind & WASM_CLAUSE_ALL ? NONE : wasm_read_u32(&reader));
        if (p->is_dead)
            return;
        if (kind & WASM_CLAUSE_KEEPS) {
            push(p, TYPE_REF, own_slot(p, block->height), 0);
            settle_top(p, 1); /* The moves to the label may overwrite the original. */
        }
        jump(p, label(p, wasm_read_u32(&reader) + 1));
        p->is_dead = true;
    }
}

void prepare_delegate(preparer *p, uint32_t depth)
{
    control *block = label(p, 0);
    end_arm(p, block, &block->throws);
    if (!p->is_dead)
        pass_on(p, label(p, depth + 1));
    prepare_end(p);
}

void prepare_end(preparer *p)
{
    control *ending = label(p, 0);
    if (ending->clauses && ending->throws != NONE)
        prepare_clauses(p, ending);
    if (ending->is_catching || ending->throws != NONE) {
        start_handler(p, ending);
        if (!p->is_dead)
            prepare_throw(p, peek(p));
    }
    control block = *label(p, 0);
    if (block.branches != NONE || block.skip != NONE) {
        if (!p->is_dead)
            settle_top(p, block.signature->result_count);
        p->stack.count = block.height;
        bind(p, block.branches);
        bind(p, block.skip);
        push_settled(p, block.signature->results, block.signature->result_count);
        checkpoint(p);
    }
    if (p->controls.count == 1 && !p->is_dead)
        prepare_return(p);
    p->controls.count--;
}

/* Compilers with no use for structured control, such as Go's, jump by setting a local and going round a loop
 * that begins with a br_table on it. Where that leads forward, the branch can go straight there. */
void prepare_thread_jumps(preparer *p)
{
    for (uint32_t i = 0; i < p->constant_jumps.count; i++) {
        wasm_instruction *branch = &p->instructions.items[p->constant_jumps.items[i]];
        const wasm_instruction *constant = branch - 1, *header = branch + (int32_t)branch->c,
                               *table = header + 1;
        if (header->opcode != WASM_LOOP || table->opcode != WASM_BR_TABLE || table->a != constant->to)
            continue;
        const wasm_instruction *entry = table + 1 + (constant->b < table->b ? constant->b : table->b);
        if (entry + (int32_t)entry->c > branch)
            branch->c = (uint32_t)(entry + (int32_t)entry->c - branch);
    }
}
