/* Turns a function's body into prepared code (code.h), in one pass.
 * Needs: a valid body.  Leaves: no instruction that follows an unconditional branch without being a target.
 *
 * local.get and constants emit nothing: the operand remembers where its value is until an instruction uses
 * it. local.set redirects the instruction before it. Most wasm instructions thus vanish. */
#include "hosts/wasm/vm/code.h"

#include "hosts/wasm/vm/array.h"
#include "hosts/wasm/vm/reader.h"

#define NONE UINT32_MAX

enum {
    DEFERRED_DEPTH = 8, /* only this many operands, from the top, may lie outside their own slots */
};

typedef struct {
    wasm_type type;
    uint32_t slot; /* its own, a local's, or NONE for a constant */
    uint64_t bits;
} operand;

typedef struct {
    const wasm_signature *signature;
    uint32_t height;
    uint32_t header;   /* the first instruction, if it is a loop */
    uint32_t branches; /* to its end, chained through c */
    uint32_t skip;     /* the branch to its else */
    uint32_t stub;     /* the latest code that moves a br_table's values for it */
} control;

typedef struct {
    const wasm_module *module;
    wasm_code *code;
    wasm_reader reader;
    WASM_ARRAY(wasm_instruction) instructions;
    WASM_ARRAY(uint32_t) offsets;
    WASM_ARRAY(wasm_type) types;
    WASM_ARRAY(operand) stack;
    WASM_ARRAY(control) controls;
    WASM_ARRAY(uint32_t) constant_jumps; /* backward branches that only a CONSTANT leads to */
    uint32_t last_label;
    uint32_t offset;   /* of the instruction being read */
    uint32_t producer; /* the last instruction, if it made the top operand and no label follows it */
    bool marks, is_dead;
    jmp_buf no_memory;
} preparer;

#define RESERVE(p, array, extra) (WASM_RESERVE(array, extra) ? (void)0 : longjmp((p)->no_memory, 1))
#define APPEND(p, array) (RESERVE(p, array, 1), &(array).items[(array).count++])
#define EMIT(p, ...) emit(p, (wasm_instruction){.opcode = __VA_ARGS__})
#define PRODUCE(p, type, ...) produce(p, type, (wasm_instruction){.opcode = __VA_ARGS__})

static uint32_t emit(preparer *p, wasm_instruction instruction)
{
    *APPEND(p, p->offsets) = p->offset;
    *APPEND(p, p->instructions) = instruction;
    p->producer = NONE;
    return p->instructions.count - 1;
}

static uint32_t own_slot(const preparer *p, uint32_t height)
{
    return (p->code->local_count + height) * sizeof(wasm_value);
}

static void move(preparer *p, uint32_t to, const operand *from)
{
    bool is_narrow = from->type == TYPE_I32 || from->type == TYPE_F32;
    uint16_t copy = from->type == TYPE_V128 ? WASM_COPY_128 : is_narrow ? WASM_COPY_32 : WASM_COPY_64;
    if (from->slot == NONE)
        EMIT(p, WASM_CONSTANT, .type = from->type, .to = to, .b = (uint32_t)from->bits,
             .c = from->bits >> 32);
    else if (from->slot != to)
        EMIT(p, copy, .type = from->type, .to = to, .a = from->slot);
}

static void settle(preparer *p, uint32_t height)
{
    move(p, own_slot(p, height), &p->stack.items[height]);
    p->stack.items[height].slot = own_slot(p, height);
}

static uint32_t lowest_deferred(const preparer *p, uint32_t count)
{
    count = count < DEFERRED_DEPTH ? count : DEFERRED_DEPTH;
    return p->stack.count > count ? p->stack.count - count : 0;
}

/* Puts the top `count` operands in their own slots. */
static void settle_top(preparer *p, uint32_t count)
{
    for (uint32_t height = lowest_deferred(p, count); height < p->stack.count; height++)
        settle(p, height);
}

static void push(preparer *p, wasm_type type, uint32_t slot, uint64_t bits)
{
    if (p->stack.count >= DEFERRED_DEPTH)
        settle(p, p->stack.count - DEFERRED_DEPTH);
    *APPEND(p, p->stack) = (operand){type, slot, bits};
    if (p->code->local_count + p->stack.count > p->code->slot_count)
        p->code->slot_count = p->code->local_count + p->stack.count;
    p->producer = NONE;
}

static void push_settled(preparer *p, const wasm_type *types, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        push(p, types[i], own_slot(p, p->stack.count), 0);
}

static operand *top(preparer *p)
{
    return &p->stack.items[p->stack.count - 1];
}

static uint32_t pop(preparer *p)
{
    if (top(p)->slot == NONE)
        settle(p, p->stack.count - 1);
    p->producer = NONE;
    return p->stack.items[--p->stack.count].slot;
}

/* Pops operands that must be adjacent, and returns the slot of the first. */
static uint32_t pop_adjacent(preparer *p, uint32_t count)
{
    settle_top(p, count);
    p->stack.count -= count;
    return own_slot(p, p->stack.count);
}

static void produce(preparer *p, wasm_type type, wasm_instruction instruction)
{
    push_settled(p, &type, 1);
    instruction.to = top(p)->slot;
    instruction.type = type;
    p->producer = emit(p, instruction);
}

static void set_local(preparer *p, uint32_t index)
{
    uint32_t slot = index * sizeof(wasm_value);
    for (uint32_t height = lowest_deferred(p, DEFERRED_DEPTH); height + 1 < p->stack.count; height++)
        if (p->stack.items[height].slot == slot)
            settle(p, height);
    if (p->producer != NONE)
        p->instructions.items[p->producer].to = slot;
    else
        move(p, slot, top(p));
    p->stack.count--;
    p->producer = NONE;
}

/* Emits a LOOP or a MARK. The interpreter's frame is complete there, so no operand may be deferred. */
static void checkpoint(preparer *p, uint16_t opcode)
{
    p->producer = NONE;
    if (p->stack.count > WASM_MAX_CHECKPOINT_HEIGHT || (opcode == WASM_MARK && !p->marks))
        return;
    settle_top(p, DEFERRED_DEPTH);
    EMIT(p, opcode, .a = p->types.count, .b = p->stack.count,
         .c = opcode == WASM_LOOP ? p->code->loop_count++ : 0);
    for (uint32_t height = 0; height < p->stack.count; height++)
        *APPEND(p, p->types) = p->stack.items[height].type;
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

/* Pops a condition into a branch that is yet to be emitted. An i32.eqz before it is absorbed. */
static wasm_instruction pop_condition(preparer *p, bool when)
{
    wasm_instruction branch = {.c = NONE};
    if (p->producer != NONE && p->instructions.items[p->producer].opcode == WASM_I32_EQZ) {
        top(p)->slot = p->instructions.items[p->producer].a;
        p->offsets.count = --p->instructions.count;
        when = !when;
    }
    branch.opcode = when ? WASM_BR_IF : WASM_BR_UNLESS;
    branch.a = pop(p);
    return branch;
}

static void branch_if(preparer *p, control *target)
{
    wasm_instruction branch = pop_condition(p, true);
    settle_top(p, label_arity(target));
    if (needs_moves(p, target)) {
        branch.opcode = branch.opcode == WASM_BR_IF ? WASM_BR_UNLESS : WASM_BR_IF;
        uint32_t skip = emit(p, branch);
        jump(p, target);
        bind(p, skip);
    } else {
        link_branch(p, emit(p, branch), target);
    }
    checkpoint(p, WASM_MARK);
}

static void branch_table(preparer *p)
{
    uint32_t count = wasm_read_u32(&p->reader), index = pop(p);
    settle_top(p, DEFERRED_DEPTH);
    uint32_t first = EMIT(p, WASM_BR_TABLE, .a = index, .b = count) + 1;
    for (uint32_t i = 0; i <= count; i++)
        EMIT(p, WASM_BR);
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

static void emit_return(preparer *p)
{
    uint32_t count = p->controls.items[0].signature->result_count;
    uint32_t first = count == 1 ? pop(p) : pop_adjacent(p, count);
    EMIT(p, WASM_RETURN, .a = first, .b = count);
}

static void branch_always(preparer *p, control *target)
{
    if (target == p->controls.items) {
        emit_return(p);
        return;
    }
    jump(p, target);
    uint32_t branch = p->instructions.count - 1;
    if (target->header != NONE && branch > p->last_label &&
        p->instructions.items[branch - 1].opcode == WASM_CONSTANT)
        *APPEND(p, p->constant_jumps) = branch;
}

static void open_block(preparer *p, uint32_t opcode, const wasm_signature *signature)
{
    control block = {signature, .header = NONE, .branches = NONE, .skip = NONE};
    wasm_instruction skip = opcode == WASM_IF ? pop_condition(p, false) : (wasm_instruction){0};
    settle_top(p, DEFERRED_DEPTH);
    block.height = p->stack.count - signature->parameter_count;
    if (opcode == WASM_LOOP) {
        block.header = p->last_label = p->instructions.count;
        checkpoint(p, WASM_LOOP);
    } else if (opcode == WASM_IF) {
        block.skip = emit(p, skip);
        checkpoint(p, WASM_MARK);
    }
    *APPEND(p, p->controls) = block;
}

static void start_else(preparer *p)
{
    control *block = label(p, 0);
    if (!p->is_dead)
        jump(p, block);
    p->stack.count = block->height;
    bind(p, block->skip);
    block->skip = NONE;
    push_settled(p, block->signature->parameters, block->signature->parameter_count);
    checkpoint(p, WASM_MARK);
}

static void close_block(preparer *p)
{
    control block = *label(p, 0);
    if (block.branches != NONE || block.skip != NONE) {
        if (!p->is_dead)
            settle_top(p, block.signature->result_count);
        p->stack.count = block.height;
        bind(p, block.branches);
        bind(p, block.skip);
        push_settled(p, block.signature->results, block.signature->result_count);
        checkpoint(p, WASM_MARK);
    }
    if (p->controls.count == 1 && !p->is_dead)
        emit_return(p);
    p->controls.count--;
}

/* The immediates of an instruction, read before it is known whether the instruction can run. */
typedef struct {
    uint64_t first;
    uint32_t second;
    uint8_t lane;
    const wasm_signature *block_type;
} immediates;

static void read_row_immediates(preparer *p, const wasm_opcode *row, immediates *read)
{
    if (row->access_size) {
        wasm_read_u32(&p->reader);
        read->first = wasm_read_u32(&p->reader);
    }
    if (row->lane_count)
        read->lane = wasm_read_byte(&p->reader);
    if (row->has_bytes)
        read->first = (uint64_t)(wasm_read_bytes(&p->reader, 16).bytes - p->module->file.bytes);
}

/* Leaves the labels of br_table unread, unless it is dead. */
static immediates read_immediates(preparer *p, uint32_t opcode)
{
    wasm_reader *reader = &p->reader;
    immediates read = {0};
    switch (opcode) {
    case WASM_BLOCK:
    case WASM_LOOP:
    case WASM_IF: read.block_type = wasm_read_block_type(reader, p->module); break;
    case WASM_BR_TABLE:
        for (uint32_t left = p->is_dead ? wasm_read_u32(reader) + 1 : 0; left; left--)
            wasm_read_u32(reader);
        break;
    case WASM_I32_CONST:
    case WASM_I64_CONST: read.first = (uint64_t)wasm_read_signed(reader, 64); break;
    case WASM_F32_CONST: read.first = wasm_read_fixed(reader, 4); break;
    case WASM_F64_CONST: read.first = wasm_read_fixed(reader, 8); break;
    case WASM_CALL_INDIRECT:
    case WASM_SELECT_TYPED:
    case WASM_MEMORY_INIT:
    case WASM_MEMORY_COPY:
    case WASM_TABLE_INIT:
    case WASM_TABLE_COPY:
        read.first = wasm_read_u32(reader);
        read.second = wasm_read_u32(reader);
        break;
    case WASM_BR:
    case WASM_BR_IF:
    case WASM_CALL:
    case WASM_LOCAL_GET ... WASM_TABLE_SET:
    case WASM_MEMORY_SIZE:
    case WASM_MEMORY_GROW:
    case WASM_REF_NULL:
    case WASM_REF_FUNC:
    case WASM_DATA_DROP:
    case WASM_MEMORY_FILL:
    case WASM_ELEM_DROP:
    case WASM_TABLE_GROW ... WASM_TABLE_FILL: read.first = wasm_read_u32(reader); break;
    default: read_row_immediates(p, &wasm_opcodes[opcode], &read);
    }
    return read;
}

static void prepare_row(preparer *p, uint16_t opcode, const immediates *read)
{
    const wasm_opcode *row = &wasm_opcodes[opcode];
    wasm_instruction instruction = {.opcode = opcode, .lane = read->lane, .c = (uint32_t)read->first};
    bool has_immediate_form = row->form == FORM_INT_BINARY || row->form == FORM_INT_COMPARE;
    if (row->operand_count == 3)
        instruction.c = pop(p);
    if (has_immediate_form && top(p)->slot == NONE && (int64_t)top(p)->bits == (int32_t)top(p)->bits) {
        instruction.opcode += WASM_IMMEDIATE;
        instruction.b = (uint32_t)p->stack.items[--p->stack.count].bits;
    } else if (row->operand_count >= 2) {
        instruction.b = pop(p);
    }
    if (row->operand_count)
        instruction.a = pop(p);
    if (row->result)
        produce(p, row->result, instruction);
    else
        emit(p, instruction);
}

static void prepare_bulk(preparer *p, uint16_t opcode, const immediates *read)
{
    uint32_t operands = 3;
    wasm_type result = TYPE_NONE;
    switch (opcode) {
    case WASM_DATA_DROP:
    case WASM_ELEM_DROP: operands = 0; break;
    case WASM_MEMORY_SIZE:
    case WASM_TABLE_SIZE: operands = 0, result = TYPE_I32; break;
    case WASM_MEMORY_GROW: operands = 1, result = TYPE_I32; break;
    case WASM_TABLE_GET: operands = 1, result = p->module->tables[read->first].type; break;
    case WASM_TABLE_SET: operands = 2; break;
    case WASM_TABLE_GROW: operands = 2, result = TYPE_I32; break;
    default: break;
    }
    uint32_t first = pop_adjacent(p, operands);
    EMIT(p, opcode, .type = result, .operand_count = operands, .a = first, .b = (uint32_t)read->first,
         .c = read->second);
    push_settled(p, &result, result != TYPE_NONE);
}

static void prepare_call(preparer *p, wasm_instruction call, const wasm_signature *signature)
{
    call.a = pop_adjacent(p, signature->parameter_count);
    emit(p, call);
    push_settled(p, signature->results, signature->result_count);
}

static void prepare_select(preparer *p)
{
    uint32_t condition = pop(p), otherwise = pop(p);
    wasm_type type = top(p)->type;
    uint32_t chosen = pop(p);
    PRODUCE(p, type, WASM_SELECT, .a = chosen, .b = otherwise, .c = condition);
}

static void prepare_instruction(preparer *p, uint16_t opcode, const immediates *read)
{
    const wasm_module *module = p->module;
    uint32_t index = (uint32_t)read->first;
    switch (opcode) {
    case WASM_NOP: break;
    case WASM_UNREACHABLE: EMIT(p, opcode); break;
    case WASM_BLOCK:
    case WASM_LOOP:
    case WASM_IF: open_block(p, opcode, read->block_type); break;
    case WASM_BR: branch_always(p, label(p, index)); break;
    case WASM_BR_IF: branch_if(p, label(p, index)); break;
    case WASM_BR_TABLE: branch_table(p); break;
    case WASM_RETURN: emit_return(p); break;
    case WASM_CALL:
        prepare_call(p, (wasm_instruction){opcode, .c = index}, wasm_function_signature(module, index));
        break;
    case WASM_CALL_INDIRECT:
        prepare_call(p, (wasm_instruction){opcode, .to = read->second, .b = pop(p), .c = index},
                     &module->signatures[index]);
        break;
    case WASM_DROP:
        p->stack.count--;
        p->producer = NONE;
        break;
    case WASM_SELECT:
    case WASM_SELECT_TYPED: prepare_select(p); break;
    case WASM_LOCAL_SET: set_local(p, index); break;
    case WASM_LOCAL_TEE: set_local(p, index); /* fall through */
    case WASM_LOCAL_GET: push(p, p->types.items[index], index * sizeof(wasm_value), 0); break;
    case WASM_GLOBAL_GET: PRODUCE(p, module->globals[index].type, opcode, .c = index); break;
    case WASM_GLOBAL_SET:
        EMIT(p, opcode, .type = module->globals[index].type, .a = pop(p), .c = index);
        break;
    case WASM_I32_CONST ... WASM_F64_CONST:
        push(p, TYPE_I32 - (opcode - WASM_I32_CONST), NONE, read->first);
        break;
    case WASM_REF_NULL: push(p, (wasm_type)index, NONE, 0); break;
    case WASM_REF_IS_NULL: PRODUCE(p, TYPE_I32, opcode, .a = pop(p)); break;
    case WASM_REF_FUNC: PRODUCE(p, TYPE_FUNCREF, opcode, .c = index); break;
    default:
        if (wasm_opcodes[opcode].form != FORM_NONE)
            prepare_row(p, opcode, read);
        else
            prepare_bulk(p, opcode, read);
    }
    p->is_dead =
        opcode == WASM_UNREACHABLE || opcode == WASM_BR || opcode == WASM_BR_TABLE || opcode == WASM_RETURN;
}

static void prepare_body(preparer *p, const wasm_signature *signature)
{
    RESERVE(p, p->types, WASM_MAX_LOCALS);
    p->types.count = wasm_read_locals(&p->reader, signature, p->types.items);
    p->code->slot_count = p->code->local_count = p->types.count;
    *APPEND(p, p->controls) = (control){signature, .header = NONE, .branches = NONE, .skip = NONE};
    p->offset = (uint32_t)(p->reader.next - p->module->file.bytes);
    checkpoint(p, WASM_MARK);
    uint32_t dead_blocks = 0;
    while (p->controls.count) {
        p->offset = (uint32_t)(p->reader.next - p->module->file.bytes);
        uint16_t opcode = (uint16_t)wasm_read_opcode(&p->reader);
        immediates read = read_immediates(p, opcode);
        if (opcode == WASM_END && dead_blocks)
            dead_blocks--;
        else if (opcode == WASM_END)
            close_block(p);
        else if (opcode == WASM_ELSE && !dead_blocks)
            start_else(p);
        else if (p->is_dead)
            dead_blocks += read.block_type != NULL;
        else
            prepare_instruction(p, opcode, &read);
    }
}

/* Compilers with no use for structured control, such as Go's, jump by setting a local and going round a loop
 * that begins with a br_table on it. Where that leads forward, the branch can go straight there. */
static void thread_jumps(preparer *p)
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

static bool try_to_prepare(preparer *p, const wasm_signature *signature)
{
    if (setjmp(p->no_memory))
        return false;
    prepare_body(p, signature);
    thread_jumps(p);
    return true;
}

static void *shrink(void *items, size_t size)
{
    void *smaller = size ? realloc(items, size) : NULL;
    return smaller ? smaller : items;
}

bool wasm_prepare(const wasm_module *module, uint32_t index, bool marks, wasm_code *code)
{
    wasm_bytes body = module->functions[index].body;
    preparer p = {module, code, {body.bytes, body.bytes + body.size, NULL}, .producer = NONE, .marks = marks};
    *code = (wasm_code){0};
    bool succeeded = try_to_prepare(&p, wasm_function_signature(module, index));
    free(p.stack.items);
    free(p.controls.items);
    free(p.constant_jumps.items);
    code->count = p.instructions.count;
    code->instructions = shrink(p.instructions.items, code->count * sizeof *code->instructions);
    code->offsets = shrink(p.offsets.items, code->count * sizeof *code->offsets);
    code->types = shrink(p.types.items, p.types.count + 1);
    if (!succeeded)
        wasm_code_free(code);
    return succeeded;
}

void wasm_code_free(wasm_code *code)
{
    free(code->instructions);
    free(code->offsets);
    free(code->types);
    *code = (wasm_code){0};
}
