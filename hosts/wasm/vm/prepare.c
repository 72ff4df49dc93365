/* Turns a function's body into prepared code (code.h), in one pass.
 * Needs: a valid body.  Leaves: no instruction that follows an unconditional branch without being a target.
 */
#include "hosts/wasm/vm/prepare_control.h"
#include "hosts/wasm/vm/superinstructions.h"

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

/* Lists the references among the operands for the next instruction. A deferred one is in a local. */
static void add_safepoint(preparer *p)
{
    for (; p->listed < p->stack.count; p->listed++) {
        operand *next = &p->stack.items[p->listed];
        next->references = p->listed ? next[-1].references : 0;
        if (next->type == TYPE_REF && next->slot == own_slot(p, p->listed)) {
            *APPEND(p, p->reference_links) = (wasm_reference_link){next->slot, next->references};
            next->references = p->reference_links.count;
        }
    }
    if (p->stack.count && top(p)->references)
        *APPEND(p, p->safepoints) = (wasm_safepoint){p->instructions.count, top(p)->references};
}

/* An instruction that allocates reads its operands only afterwards, so they are roots. */
static uint32_t pop_operands(preparer *p, uint16_t opcode, uint32_t count)
{
    settle_top(p, count);
    if (wasm_is_safepoint(opcode))
        add_safepoint(p);
    return pop_adjacent(p, count);
}

/* The immediates of an instruction, read before it is known whether the instruction can run. */
typedef struct {
    uint64_t first;
    uint32_t second;
    uint8_t lane;
    const wasm_signature *block_type;
    const uint8_t *clauses;
    wasm_value_type type;
} immediates;

static void read_row_immediates(preparer *p, const wasm_opcode *row, immediates *read)
{
    if (row->access_size) {
        wasm_access access = wasm_read_access(&p->reader);
        read->first = access.offset;
        read->second = access.memory;
    }
    if (row->lane_count)
        read->lane = wasm_read_byte(&p->reader);
    if (row->has_bytes)
        read->first = (uint64_t)(wasm_read_bytes(&p->reader, 16).bytes - p->module->file.bytes);
}

static void skip_clauses(wasm_reader *reader)
{
    for (uint32_t count = wasm_read_u32(reader); count; count--) {
        if (!(wasm_read_byte(reader) & WASM_CLAUSE_ALL))
            wasm_read_u32(reader);
        wasm_read_u32(reader);
    }
}

/* Leaves the labels of br_table unread, unless it is dead. */
static void read_immediates(preparer *p, uint32_t opcode, immediates *read)
{
    wasm_reader *reader = &p->reader;
    switch (opcode) {
    case WASM_BLOCK:
    case WASM_LOOP:
    case WASM_IF:
    case WASM_TRY: read->block_type = wasm_read_block_type(reader, p->module, &read->type); break;
    case WASM_TRY_TABLE:
        read->block_type = wasm_read_block_type(reader, p->module, &read->type);
        read->clauses = reader->next;
        skip_clauses(reader);
        break;
    case WASM_BR_TABLE:
        for (uint32_t left = p->is_dead ? wasm_read_u32(reader) + 1 : 0; left; left--)
            wasm_read_u32(reader);
        break;
    case WASM_I32_CONST:
    case WASM_I64_CONST: read->first = (uint64_t)wasm_read_signed(reader, 64); break;
    case WASM_F32_CONST: read->first = wasm_read_fixed(reader, 4); break;
    case WASM_F64_CONST: read->first = wasm_read_fixed(reader, 8); break;
    case WASM_SELECT_TYPED:
        wasm_read_u32(reader);
        wasm_read_type(reader, p->module);
        break;
    case WASM_BR_ON_CAST:
    case WASM_BR_ON_CAST_FAIL:
        read->second = wasm_read_byte(reader);
        read->first = wasm_read_u32(reader);
        wasm_read_heap_type(reader, p->module);
        read->type =
            wasm_reference_to(wasm_read_heap_type(reader, p->module), read->second & WASM_TO_NULLABLE);
        break;
    case WASM_REF_NULL:
    case WASM_REF_TEST ... WASM_REF_CAST_NULL:
        read->type = wasm_reference_to(wasm_read_heap_type(reader, p->module),
                                       opcode != WASM_REF_TEST && opcode != WASM_REF_CAST);
        break;
    case WASM_CALL_INDIRECT:
    case WASM_RETURN_CALL_INDIRECT:
    case WASM_MEMORY_INIT:
    case WASM_MEMORY_COPY:
    case WASM_TABLE_INIT:
    case WASM_TABLE_COPY:
    case WASM_STRUCT_GET ... WASM_STRUCT_SET:
    case WASM_ARRAY_NEW_FIXED ... WASM_ARRAY_NEW_ELEM:
    case WASM_ARRAY_COPY ... WASM_ARRAY_INIT_ELEM:
        read->first = wasm_read_u32(reader);
        read->second = wasm_read_u32(reader);
        break;
    case WASM_CATCH ... WASM_RETHROW:
    case WASM_DELEGATE:
    case WASM_BR:
    case WASM_BR_IF:
    case WASM_BR_ON_NULL:
    case WASM_BR_ON_NON_NULL:
    case WASM_CALL:
    case WASM_RETURN_CALL:
    case WASM_CALL_REF:
    case WASM_RETURN_CALL_REF:
    case WASM_LOCAL_GET ... WASM_TABLE_SET:
    case WASM_MEMORY_SIZE:
    case WASM_MEMORY_GROW:
    case WASM_REF_FUNC:
    case WASM_DATA_DROP:
    case WASM_MEMORY_FILL:
    case WASM_ELEM_DROP:
    case WASM_TABLE_GROW ... WASM_TABLE_FILL:
    case WASM_STRUCT_NEW ... WASM_STRUCT_NEW_DEFAULT:
    case WASM_ARRAY_NEW ... WASM_ARRAY_NEW_DEFAULT:
    case WASM_ARRAY_GET ... WASM_ARRAY_SET:
    case WASM_ARRAY_FILL: read->first = wasm_read_u32(reader); break;
    default: read_row_immediates(p, &wasm_opcodes[opcode], read);
    }
}

static bool is_extension(uint32_t opcode)
{
    return opcode == WASM_I64_EXTEND_S || opcode == WASM_I64_EXTEND_U;
}

/* Makes the top operand the i32 that it was extended from, if it just was. */
static bool undo_extension(preparer *p)
{
    if (p->producer == NONE || !is_extension(p->instructions.items[p->producer].opcode))
        return false;
    undo_producer(p, TYPE_I32);
    return true;
}

/* Compilers that keep pointers in 64 bits, as Go's does, extend one, add to it and wrap it for each access.
 * Returns whether the wrap could be had without an instruction of its own. */
static bool prepare_wrap(preparer *p)
{
    if (top(p)->slot == NONE) {
        *top(p) = (operand){TYPE_I32, NONE, (uint64_t)(int32_t)top(p)->bits, top(p)->references};
        return true;
    }
    if (!is_made_by(p, WASM_IMMEDIATE + WASM_I64_ADD))
        return undo_extension(p);
    uint32_t addend = p->instructions.items[p->producer].b;
    undo_producer(p, TYPE_I64);
    bool is_narrow = undo_extension(p);
    PRODUCE(p, is_narrow ? TYPE_I32 : TYPE_I64, WASM_IMMEDIATE + (is_narrow ? WASM_I32_ADD : WASM_I64_ADD),
            .a = pop(p), .b = addend);
    return is_narrow;
}

static inline void prepare_row(preparer *p, uint16_t opcode, const immediates *read)
{
    if (opcode == WASM_I32_WRAP && prepare_wrap(p))
        return;
    if (opcode == WASM_I64_EQZ && undo_extension(p))
        opcode = WASM_I32_EQZ;
    const wasm_opcode *row = &wasm_opcodes[opcode];
    uint32_t a = 0, b = 0, c = (uint32_t)read->first;
    bool has_immediate_form = row->form == FORM_INT_BINARY || row->form == FORM_INT_COMPARE ||
                              (row->form == FORM_STORE && row->operands[1] >= TYPE_I64);
    if (row->access_size && (read->second || p->module->memories->address_type == TYPE_I64)) {
        has_immediate_form = false;
        opcode += WASM_WIDE;
        c = p->accesses.count;
        *APPEND(p, p->accesses) = (wasm_access){.memory = read->second, .offset = read->first};
    }
    if (row->operand_count == 3)
        c = pop(p);
    if (has_immediate_form && top(p)->slot == NONE && (int64_t)top(p)->bits == (int32_t)top(p)->bits) {
        opcode += WASM_IMMEDIATE;
        b = (uint32_t)p->stack.items[--p->stack.count].bits;
    } else if (row->operand_count >= 2) {
        b = pop(p);
    }
    if (row->operand_count)
        a = pop(p);
    if (row->result)
        PRODUCE(p, row->result, opcode, .lane = read->lane, .a = a, .b = b, .c = c);
    else
        EMIT(p, opcode, .lane = read->lane, .a = a, .b = b, .c = c);
}

static void prepare_bulk(preparer *p, uint16_t opcode, const immediates *read)
{
    uint32_t operands = 3, types = 0;
    wasm_type result = TYPE_NONE;
    switch (opcode) {
    case WASM_DATA_DROP:
    case WASM_ELEM_DROP: operands = 0; break;
    case WASM_MEMORY_SIZE:
    case WASM_MEMORY_GROW:
        operands = opcode == WASM_MEMORY_GROW, result = p->module->memories[read->first].address_type;
        break;
    case WASM_TABLE_SIZE:
    case WASM_TABLE_GROW:
        operands = opcode == WASM_TABLE_GROW ? 2 : 0,
        result = p->module->tables[read->first].limits.address_type;
        break;
    case WASM_TABLE_GET:
    case WASM_ARRAY_NEW_DEFAULT: operands = 1, result = TYPE_REF; break;
    case WASM_TABLE_SET: operands = 2; break;
    case WASM_ARRAY_NEW:
    case WASM_ARRAY_NEW_DATA:
    case WASM_ARRAY_NEW_ELEM: operands = 2, result = TYPE_REF; break;
    case WASM_ARRAY_FILL:
    case WASM_ARRAY_INIT_DATA:
    case WASM_ARRAY_INIT_ELEM: operands = 4; break;
    case WASM_ARRAY_COPY: operands = 5; break;
    default: break;
    }
    uint32_t first = pop_operands(p, opcode, operands);
    for (uint32_t i = 0; i < operands; i++)
        types |= (p->stack.items[p->stack.count + i].type & 15u) << 4 * i;
    EMIT(p, opcode, .type = result, .operand_count = operands, .to = types, .a = first,
         .b = (uint32_t)read->first, .c = read->second);
    push_settled(p, &result, result != TYPE_NONE);
}

static void prepare_new(preparer *p, uint16_t opcode, uint32_t index, uint32_t operands)
{
    EMIT(p, opcode, .a = pop_operands(p, opcode, operands), .b = index, .c = operands);
    push_settled(p, &(wasm_type){TYPE_REF}, 1);
}

static void prepare_field(preparer *p, uint16_t opcode, const immediates *read)
{
    const wasm_field *field = &wasm_type_at(p->module, (uint32_t)read->first)->fields[read->second];
    bool is_array = opcode > WASM_STRUCT_SET, sets = opcode == WASM_STRUCT_SET || opcode == WASM_ARRAY_SET;
    bool is_signed = opcode == WASM_STRUCT_GET_S || opcode == WASM_ARRAY_GET_S;
    wasm_instruction instruction = {sets       ? opcode
                                    : is_array ? WASM_ARRAY_GET
                                               : WASM_STRUCT_GET,
                                    wasm_machine_type(field->type),
                                    .storage = field->storage | (is_signed ? WASM_SIGNED : 0),
                                    .c = field->offset};
    if (is_array && sets)
        instruction.c = pop(p);
    if (is_array || sets)
        instruction.b = pop(p);
    instruction.a = pop(p);
    if (sets)
        emit(p, instruction);
    else
        produce(p, instruction.type, instruction);
}

static wasm_instruction with_type(uint16_t opcode, uint32_t slot, uint64_t type)
{
    return (wasm_instruction){opcode, .a = slot, .b = (uint32_t)type, .c = (uint32_t)(type >> 32)};
}

static void prepare_reference(preparer *p, uint16_t opcode, const immediates *read)
{
    uint32_t index = (uint32_t)read->first;
    switch (opcode) {
    case WASM_REF_NULL: push(p, TYPE_REF, NONE, 0); break;
    case WASM_REF_FUNC: PRODUCE(p, TYPE_REF, opcode, .c = index); break;
    case WASM_REF_I31: PRODUCE(p, TYPE_REF, opcode, .a = pop(p)); break;
    case WASM_REF_IS_NULL:
    case WASM_ARRAY_LEN:
    case WASM_I31_GET_S:
    case WASM_I31_GET_U: PRODUCE(p, TYPE_I32, opcode, .a = pop(p)); break;
    case WASM_REF_EQ: prepare_row(p, sizeof(void *) == 8 ? WASM_I64_EQ : WASM_I32_EQ, read); break;
    case WASM_REF_AS_NON_NULL: EMIT(p, opcode, .a = peek(p)); break;
    case WASM_REF_TEST:
    case WASM_REF_TEST_NULL: produce(p, TYPE_I32, with_type(WASM_REF_TEST, pop(p), read->type)); break;
    case WASM_REF_CAST:
    case WASM_REF_CAST_NULL: emit(p, with_type(WASM_REF_CAST, peek(p), read->type)); break;
    case WASM_BR_ON_NULL:
    case WASM_BR_ON_NON_NULL:
        PRODUCE(p, TYPE_I32, WASM_REF_IS_NULL, .a = peek(p));
        prepare_branch_if(p, index, opcode == WASM_BR_ON_NULL, opcode == WASM_BR_ON_NULL);
        p->stack.count -= opcode == WASM_BR_ON_NON_NULL;
        break;
    case WASM_BR_ON_CAST:
    case WASM_BR_ON_CAST_FAIL:
        produce(p, TYPE_I32, with_type(WASM_REF_TEST, peek(p), read->type));
        prepare_branch_if(p, index, opcode == WASM_BR_ON_CAST, false);
        break;
    case WASM_ANY_CONVERT_EXTERN:
    case WASM_EXTERN_CONVERT_ANY: break;
    case WASM_STRUCT_NEW: prepare_new(p, opcode, index, wasm_type_at(p->module, index)->field_count); break;
    case WASM_STRUCT_NEW_DEFAULT: prepare_new(p, WASM_STRUCT_NEW, index, 0); break;
    case WASM_ARRAY_NEW_FIXED: prepare_new(p, opcode, index, read->second); break;
    case WASM_STRUCT_GET ... WASM_STRUCT_SET:
    case WASM_ARRAY_GET ... WASM_ARRAY_SET: prepare_field(p, opcode, read); break;
    default: prepare_bulk(p, opcode, read);
    }
}

static void prepare_call(preparer *p, uint16_t opcode, const immediates *read)
{
    wasm_instruction call = {opcode, .to = read->second, .c = (uint32_t)read->first};
    bool is_direct = opcode == WASM_CALL || opcode == WASM_RETURN_CALL;
    const wasm_signature *signature =
        is_direct ? wasm_function_signature(p->module, call.c) : &wasm_type_at(p->module, call.c)->signature;
    if (!is_direct) {
        call.type = top(p)->type;
        call.b = pop(p);
    }
    call.a = pop_adjacent(p, signature->parameter_count);
    add_safepoint(p);
    emit(p, call);
    if (wasm_is_tail_call(opcode)) {
        p->code->has_tail_calls = true;
        return;
    }
    prepare_after_call(p);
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
    case WASM_IF:
    case WASM_TRY:
    case WASM_TRY_TABLE: prepare_block(p, opcode, read->block_type, read->clauses); break;
    case WASM_BR: prepare_branch(p, index); break;
    case WASM_BR_IF: prepare_branch_if(p, index, true, false); break;
    case WASM_BR_TABLE: prepare_branch_table(p); break;
    case WASM_RETURN: prepare_return(p); break;
    case WASM_CALL ... WASM_RETURN_CALL_REF: prepare_call(p, opcode, read); break;
    case WASM_THROW: prepare_new(p, opcode, index, module->tags[index]->field_count); /* fall through */
    case WASM_THROW_REF: prepare_throw(p, pop(p)); break;
    case WASM_RETHROW: prepare_rethrow(p, index); break;
    case WASM_DROP:
        p->stack.count--;
        p->producer = NONE;
        break;
    case WASM_SELECT:
    case WASM_SELECT_TYPED: prepare_select(p); break;
    case WASM_GLOBAL_GET:
        PRODUCE(p, wasm_machine_type(module->globals[index].type), opcode, .c = index);
        break;
    case WASM_GLOBAL_SET:
        EMIT(p, opcode, .type = wasm_machine_type(module->globals[index].type), .a = pop(p), .c = index);
        break;
    case WASM_F32_CONST:
    case WASM_F64_CONST: push(p, TYPE_I32 - (opcode - WASM_I32_CONST), NONE, read->first); break;
    default: prepare_reference(p, opcode, read);
    }
    p->is_dead |= wasm_ends_flow(opcode) || opcode == WASM_BR_TABLE;
}

/* Reads and prepares the commonest instructions after a single choice. False for any other. */
static inline bool prepare_common(preparer *p, uint16_t opcode)
{
    uint32_t index;
    immediates read = {0};
    switch (opcode) {
    case WASM_LOCAL_SET: set_local(p, wasm_read_u32(&p->reader)); return true;
    case WASM_LOCAL_TEE:
    case WASM_LOCAL_GET:
        index = wasm_read_u32(&p->reader);
        if (opcode == WASM_LOCAL_TEE)
            set_local(p, index);
        push(p, p->types.items[index], index * sizeof(wasm_value), 0);
        return true;
    case WASM_I32_CONST:
    case WASM_I64_CONST:
        push(p, TYPE_I32 - (opcode - WASM_I32_CONST), NONE, (uint64_t)wasm_read_signed(&p->reader, 64));
        return true;
    default:
        if (wasm_opcodes[opcode].form == FORM_NONE)
            return false;
        read_row_immediates(p, &wasm_opcodes[opcode], &read);
        prepare_row(p, opcode, &read);
        return true;
    }
}

static void add_locals(preparer *p, wasm_type type, uint32_t count)
{
    RESERVE(p, p->types, count + 1);
    memset(p->types.items + p->types.count, type, count);
    p->code->has_reference_locals |= type == TYPE_REF;
    p->code->slot_count = p->code->local_count = p->types.count += count;
}

static void read_locals(preparer *p, const wasm_signature *signature)
{
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        add_locals(p, signature->parameters[i], 1);
    for (uint32_t groups = wasm_read_u32(&p->reader); groups; groups--) {
        uint32_t count = wasm_read_u32(&p->reader);
        add_locals(p, wasm_machine_type(wasm_read_type(&p->reader, p->module)), count);
    }
}

static void prepare_body(preparer *p, const wasm_signature *signature)
{
    p->offset = (uint32_t)(p->reader.next - p->module->file.bytes);
    prepare_body_block(p, signature);
    uint32_t dead_blocks = 0;
    while (p->controls.count) {
        p->offset = (uint32_t)(p->reader.next - p->module->file.bytes);
        uint16_t opcode = (uint16_t)wasm_read_opcode(&p->reader);
        if (!p->is_dead && prepare_common(p, opcode))
            continue;
        immediates read = {0};
        read_immediates(p, opcode, &read);
        if (dead_blocks)
            dead_blocks += (read.block_type != NULL) - (opcode == WASM_END || opcode == WASM_DELEGATE);
        else if (opcode == WASM_END)
            prepare_end(p);
        else if (opcode == WASM_ELSE)
            prepare_else(p);
        else if (opcode == WASM_CATCH || opcode == WASM_CATCH_ALL)
            prepare_catch(p, opcode == WASM_CATCH ? (uint32_t)read.first : NONE);
        else if (opcode == WASM_DELEGATE)
            prepare_delegate(p, (uint32_t)read.first);
        else if (p->is_dead)
            dead_blocks = read.block_type != NULL;
        else
            prepare_instruction(p, opcode, &read);
    }
}

static bool try_to_prepare(preparer *p, const wasm_signature *signature, bool has_locals)
{
    if (setjmp(p->no_memory))
        return false;
    if (has_locals) {
        /* Few bodies have more instructions, and growing would copy them. */
        uint32_t expected = (uint32_t)(p->reader.end - p->reader.next) / 4 + 4;
        RESERVE(p, p->instructions, expected);
        RESERVE(p, p->offsets, expected);
        read_locals(p, signature);
    }
    prepare_body(p, signature);
    prepare_thread_jumps(p);
    return true;
}

static void *shrink(void *items, size_t size)
{
    void *smaller = size ? realloc(items, size) : NULL;
    return smaller ? smaller : items;
}

static bool prepare_code(preparer *p, const wasm_signature *signature, bool has_locals)
{
    wasm_code *code = p->code;
    *code = (wasm_code){0};
    bool succeeded = try_to_prepare(p, signature, has_locals);
    free(p->stack.items);
    free(p->controls.items);
    free(p->constant_jumps.items);
    code->count = p->instructions.count;
    code->instructions = shrink(p->instructions.items, code->count * sizeof *code->instructions);
    code->offsets = shrink(p->offsets.items, code->count * sizeof *code->offsets);
    code->types = shrink(p->types.items, p->types.count);
    code->accesses = p->accesses.items;
    code->stack_maps = p->stack_maps.items;
    code->stack_map_count = p->stack_maps.count;
    code->safepoints = p->safepoints.items;
    code->safepoint_count = p->safepoints.count;
    code->reference_links = p->reference_links.items;
    if (succeeded)
        wasm_choose_handlers(code);
    else
        wasm_code_free(code);
    return succeeded;
}

bool wasm_prepare(const wasm_module *module, uint32_t index, wasm_code *code)
{
    wasm_bytes body = module->functions[index].body;
    preparer p = {module, code, {body.bytes, body.bytes + body.size, NULL}, .producer = NONE};
    return prepare_code(&p, wasm_function_signature(module, index), true);
}

bool wasm_prepare_constant(const wasm_module *module, wasm_constant *at, wasm_type type, wasm_code *code)
{
    preparer p = {module, code, {*at, module->file.bytes + module->file.size, NULL}, .producer = NONE};
    bool succeeded = prepare_code(&p, wasm_signature_yielding(type), false);
    *at = p.reader.next;
    return succeeded;
}

void wasm_code_free(wasm_code *code)
{
    free(code->instructions);
    free(code->offsets);
    free(code->types);
    free(code->stack_maps);
    free(code->accesses);
    free(code->safepoints);
    free(code->reference_links);
    *code = (wasm_code){0};
}

/* For the rows of tables that begin with an instruction's index. */
static int compare_instructions(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

wasm_type wasm_operand_type(const wasm_code *code, uint32_t index, uint32_t height)
{
    const wasm_stack_map *map =
        bsearch(&index, code->stack_maps, code->stack_map_count, sizeof *map, compare_instructions);
    return code->types[map->first_type + height];
}

uint32_t wasm_references_at(const wasm_code *code, uint32_t index)
{
    const wasm_safepoint *found = code->safepoints ? bsearch(&index, code->safepoints, code->safepoint_count,
                                                             sizeof *found, compare_instructions)
                                                   : NULL;
    return found ? found->top : 0;
}
