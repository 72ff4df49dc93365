/* The validation algorithm of the specification's appendix. Every byte of code passes through here before
 * the program starts, so operands are single bytes and the common opcodes come first. */
#include "hosts/wasm/vm/validate.h"

#include "hosts/wasm/vm/array.h"

typedef struct {
    const wasm_signature *signature;
    uint32_t height;
    uint8_t opcode;
    bool is_unreachable;
} control;

struct wasm_validator {
    const wasm_module *module;
    wasm_reader reader;
    const uint8_t *at;      /* the start of the instruction */
    wasm_type *top, *floor; /* the innermost block's operands */
    WASM_ARRAY(control) controls;
    uint32_t local_count;
    wasm_type locals[WASM_MAX_LOCALS];
    /* The height is checked once per instruction, and none pushes more than WASM_MAX_ARITY. */
    wasm_type operands[WASM_MAX_OPERANDS + WASM_MAX_ARITY + 1];
};

#define REFUSE(v, ...) wasm_refuse(&(v)->reader, (v)->at, __VA_ARGS__)

wasm_validator *wasm_validator_new(const wasm_module *module)
{
    wasm_validator *v = calloc(1, sizeof *v);
    if (v)
        v->module = module;
    return v;
}

void wasm_validator_free(wasm_validator *validator)
{
    if (validator)
        free(validator->controls.items);
    free(validator);
}

static control *innermost(wasm_validator *v)
{
    return &v->controls.items[v->controls.count - 1];
}

static inline void push(wasm_validator *v, wasm_type type)
{
    *v->top++ = type;
}

static wasm_type pop_slowly(wasm_validator *v, wasm_type expected)
{
    if (v->top == v->floor) {
        if (!innermost(v)->is_unreachable)
            REFUSE(v, "type mismatch: expected %s, found nothing", wasm_type_name(expected));
        return TYPE_NONE;
    }
    wasm_type found = *--v->top;
    if (found != expected && found != TYPE_NONE && expected != TYPE_NONE)
        REFUSE(v, "type mismatch: expected %s, found %s", wasm_type_name(expected), wasm_type_name(found));
    return found;
}

static inline void pop(wasm_validator *v, wasm_type expected)
{
    if (v->top != v->floor && v->top[-1] == expected)
        v->top--;
    else
        pop_slowly(v, expected);
}

static inline void pop_all(wasm_validator *v, const wasm_type *types, uint32_t count)
{
    while (count)
        pop(v, types[--count]);
}

static inline void push_all(wasm_validator *v, const wasm_type *types, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        push(v, types[i]);
}

static void apply(wasm_validator *v, const wasm_signature *signature)
{
    pop_all(v, signature->parameters, signature->parameter_count);
    push_all(v, signature->results, signature->result_count);
}

static void open_block(wasm_validator *v, uint8_t opcode, const wasm_signature *signature)
{
    if (v->controls.count > WASM_MAX_NESTING)
        REFUSE(v, "blocks are nested too deeply: the limit is %d", WASM_MAX_NESTING);
    if (!WASM_RESERVE(v->controls, 1))
        REFUSE(v, "out of memory");
    v->controls.items[v->controls.count++] =
        (control){signature, (uint32_t)(v->top - v->operands), opcode, false};
    v->floor = v->top;
}

static void check_results(wasm_validator *v)
{
    const wasm_signature *signature = innermost(v)->signature;
    pop_all(v, signature->results, signature->result_count);
    if (v->top != v->floor)
        REFUSE(v, "type mismatch: %s is left over at the end of a block", wasm_type_name(v->top[-1]));
}

static void start_else(wasm_validator *v)
{
    control *block = innermost(v);
    if (block->opcode != WASM_IF)
        REFUSE(v, "else without if");
    check_results(v);
    block->opcode = WASM_ELSE;
    block->is_unreachable = false;
    push_all(v, block->signature->parameters, block->signature->parameter_count);
}

static void close_block(wasm_validator *v)
{
    const wasm_signature *signature = innermost(v)->signature;
    if (innermost(v)->opcode == WASM_IF)
        start_else(v);
    check_results(v);
    if (--v->controls.count)
        v->floor = v->operands + innermost(v)->height;
    push_all(v, signature->results, signature->result_count);
}

static void become_unreachable(wasm_validator *v)
{
    v->top = v->floor;
    innermost(v)->is_unreachable = true;
}

/* Reads a label and gives the types that a branch to it carries. */
static inline wasm_bytes read_label(wasm_validator *v)
{
    const control *block = innermost(v) - wasm_read_index(&v->reader, v->controls.count, "label");
    const wasm_signature *signature = block->signature;
    if (block->opcode == WASM_LOOP)
        return (wasm_bytes){signature->parameters, signature->parameter_count};
    return (wasm_bytes){signature->results, signature->result_count};
}

static void check_branch_table(wasm_validator *v)
{
    uint32_t count = wasm_read_count(&v->reader, WASM_MAX_FUNCTION_BYTES, "branch targets"), arity = 0;
    pop(v, TYPE_I32);
    wasm_type *top = v->top;
    for (uint32_t i = 0; i <= count; i++) {
        wasm_bytes label = read_label(v);
        if (i && label.size != arity)
            REFUSE(v, "type mismatch: the targets of br_table take different numbers of values");
        arity = label.size;
        pop_all(v, label.bytes, label.size);
        v->top = top;
    }
    become_unreachable(v);
}

static void check_select(wasm_validator *v, bool is_typed)
{
    if (is_typed && wasm_read_u32(&v->reader) != 1)
        REFUSE(v, "invalid result arity of select");
    wasm_type type = is_typed ? wasm_read_type(&v->reader) : TYPE_NONE;
    pop(v, TYPE_I32);
    for (int i = 0; i < 2; i++) {
        wasm_type found = pop_slowly(v, type);
        type = type == TYPE_NONE ? found : type;
    }
    if (!is_typed && wasm_is_reference(type))
        REFUSE(v, "type mismatch: select needs a type to choose between references");
    push(v, type);
}

static inline void need_memory(wasm_validator *v)
{
    if (!v->module->counts[WASM_KIND_MEMORY])
        REFUSE(v, "unknown memory 0");
}

static void read_memory(wasm_validator *v)
{
    uint8_t index = wasm_read_byte(&v->reader);
    if (index)
        REFUSE(v, "zero byte expected: multiple memories are past WebAssembly 2.0");
    need_memory(v);
}

static wasm_type read_table(wasm_validator *v)
{
    return v->module->tables[wasm_read_index(&v->reader, v->module->counts[WASM_KIND_TABLE], "table")].type;
}

static wasm_type read_element_segment(wasm_validator *v)
{
    return v->module->elements[wasm_read_index(&v->reader, v->module->element_count, "elem segment")].type;
}

static void read_data_segment(wasm_validator *v)
{
    if (!v->module->has_data_count)
        REFUSE(v, "data count section required");
    wasm_read_index(&v->reader, v->module->data_count, "data segment");
}

static const wasm_global_declaration *read_global(wasm_validator *v)
{
    return &v->module->globals[wasm_read_index(&v->reader, v->module->counts[WASM_KIND_GLOBAL], "global")];
}

static uint32_t read_function(wasm_validator *v)
{
    return wasm_read_index(&v->reader, v->module->counts[WASM_KIND_FUNCTION], "function");
}

static void check_vector_immediates(wasm_validator *v, const wasm_opcode *row)
{
    if (row->lane_count && wasm_read_byte(&v->reader) >= row->lane_count)
        REFUSE(v, "invalid lane index");
    if (!row->has_bytes)
        return;
    const uint8_t *lanes = wasm_read_bytes(&v->reader, 16).bytes;
    for (int i = 0; i < 16 && row->form == FORM_V_SHUFFLE; i++)
        if (lanes[i] >= 32)
            REFUSE(v, "invalid lane index");
}

static inline void check_row(wasm_validator *v, const wasm_opcode *row)
{
    if (row->access_size) {
        uint32_t alignment = wasm_read_u32(&v->reader);
        if (alignment >> 6 == 1)
            wasm_refuse_feature(&v->reader, v->at, "multiple memories");
        wasm_read_u32(&v->reader);
        need_memory(v);
        if (alignment > 4 || 1u << alignment > row->access_size)
            REFUSE(v, "alignment must not be larger than natural");
    }
    if (row->lane_count || row->has_bytes)
        check_vector_immediates(v, row);
    pop_all(v, row->operands, row->operand_count);
    if (row->result)
        push(v, row->result);
}

/* The instructions on references, and on tables and memories as a whole. */
static void check_bulk(wasm_validator *v, uint32_t opcode)
{
    static const wasm_type range[] = {TYPE_I32, TYPE_I32, TYPE_I32};
    wasm_type type;
    switch (opcode) {
    case WASM_REF_NULL: push(v, wasm_read_heap_type(&v->reader)); break;
    case WASM_REF_IS_NULL:
        type = pop_slowly(v, TYPE_NONE);
        if (type != TYPE_NONE && !wasm_is_reference(type))
            REFUSE(v, "type mismatch: expected a reference, found %s", wasm_type_name(type));
        push(v, TYPE_I32);
        break;
    case WASM_REF_FUNC:
        if (!v->module->functions[read_function(v)].is_referenced)
            REFUSE(v, "undeclared function reference");
        push(v, TYPE_FUNCREF);
        break;
    case WASM_MEMORY_GROW: pop(v, TYPE_I32); /* fall through */
    case WASM_MEMORY_SIZE:
        read_memory(v);
        push(v, TYPE_I32);
        break;
    case WASM_MEMORY_INIT:
    case WASM_MEMORY_COPY:
    case WASM_MEMORY_FILL:
        if (opcode == WASM_MEMORY_INIT)
            read_data_segment(v);
        if (opcode == WASM_MEMORY_COPY)
            read_memory(v);
        read_memory(v);
        pop_all(v, range, 3);
        break;
    case WASM_DATA_DROP: read_data_segment(v); break;
    case WASM_ELEM_DROP: read_element_segment(v); break;
    case WASM_TABLE_INIT:
    case WASM_TABLE_COPY:
        type = opcode == WASM_TABLE_INIT ? read_element_segment(v) : read_table(v);
        if (read_table(v) != type)
            REFUSE(v, "type mismatch: the source and the destination hold different references");
        pop_all(v, range, 3);
        break;
    case WASM_TABLE_GET:
        pop(v, TYPE_I32);
        push(v, read_table(v));
        break;
    case WASM_TABLE_FILL: pop(v, TYPE_I32); /* fall through */
    case WASM_TABLE_SET:
        pop(v, read_table(v));
        pop(v, TYPE_I32);
        break;
    case WASM_TABLE_GROW:
        pop(v, TYPE_I32);
        pop(v, read_table(v));
        push(v, TYPE_I32);
        break;
    case WASM_TABLE_SIZE:
        read_table(v);
        push(v, TYPE_I32);
        break;
    default: wasm_refuse_opcode(&v->reader, v->at);
    }
}

static inline void check_instruction(wasm_validator *v, uint32_t opcode)
{
    wasm_reader *reader = &v->reader;
    const wasm_signature *signature;
    const wasm_global_declaration *global;
    wasm_bytes label;
    wasm_type type;
    switch (opcode) {
    case WASM_LOCAL_GET: push(v, v->locals[wasm_read_index(reader, v->local_count, "local")]); break;
    case WASM_LOCAL_SET: pop(v, v->locals[wasm_read_index(reader, v->local_count, "local")]); break;
    case WASM_LOCAL_TEE:
        type = v->locals[wasm_read_index(reader, v->local_count, "local")];
        pop(v, type);
        push(v, type);
        break;
    case WASM_GLOBAL_GET: push(v, read_global(v)->type); break;
    case WASM_GLOBAL_SET:
        global = read_global(v);
        if (!global->is_mutable)
            REFUSE(v, "global is immutable");
        pop(v, global->type);
        break;
    case WASM_I32_CONST:
    case WASM_I64_CONST:
        wasm_read_signed(reader, opcode == WASM_I32_CONST ? 32 : 64);
        push(v, opcode == WASM_I32_CONST ? TYPE_I32 : TYPE_I64);
        break;
    case WASM_F32_CONST:
    case WASM_F64_CONST:
        wasm_read_bytes(reader, opcode == WASM_F32_CONST ? 4 : 8);
        push(v, opcode == WASM_F32_CONST ? TYPE_F32 : TYPE_F64);
        break;
    case WASM_NOP: break;
    case WASM_UNREACHABLE: become_unreachable(v); break;
    case WASM_IF: pop(v, TYPE_I32); /* fall through */
    case WASM_BLOCK:
    case WASM_LOOP:
        signature = wasm_read_block_type(reader, v->module);
        pop_all(v, signature->parameters, signature->parameter_count);
        open_block(v, (uint8_t)opcode, signature);
        push_all(v, signature->parameters, signature->parameter_count);
        break;
    case WASM_ELSE: start_else(v); break;
    case WASM_END: close_block(v); break;
    case WASM_BR:
        label = read_label(v);
        pop_all(v, label.bytes, label.size);
        become_unreachable(v);
        break;
    case WASM_BR_IF:
        label = read_label(v);
        pop(v, TYPE_I32);
        pop_all(v, label.bytes, label.size);
        push_all(v, label.bytes, label.size);
        break;
    case WASM_BR_TABLE: check_branch_table(v); break;
    case WASM_RETURN:
        signature = v->controls.items[0].signature;
        pop_all(v, signature->results, signature->result_count);
        become_unreachable(v);
        break;
    case WASM_CALL: apply(v, wasm_function_signature(v->module, read_function(v))); break;
    case WASM_CALL_INDIRECT:
        signature = &v->module->signatures[wasm_read_index(reader, v->module->signature_count, "type")];
        if (read_table(v) != TYPE_FUNCREF)
            REFUSE(v, "type mismatch: call_indirect needs a table of funcref");
        pop(v, TYPE_I32);
        apply(v, signature);
        break;
    case WASM_DROP: pop_slowly(v, TYPE_NONE); break;
    case WASM_SELECT:
    case WASM_SELECT_TYPED: check_select(v, opcode == WASM_SELECT_TYPED); break;
    default:
        if (wasm_opcodes[opcode].form != FORM_NONE)
            check_row(v, &wasm_opcodes[opcode]);
        else
            check_bulk(v, opcode);
    }
}

void wasm_validate_function(wasm_validator *validator, uint32_t index, wasm_refusal *refusal)
{
    wasm_validator *v = validator;
    wasm_bytes body = v->module->functions[index].body;
    const wasm_signature *signature = wasm_function_signature(v->module, index);
    v->reader = (wasm_reader){body.bytes, body.bytes + body.size, refusal};
    v->at = body.bytes;
    v->local_count = wasm_read_locals(&v->reader, signature, v->locals);
    v->top = v->operands;
    open_block(v, WASM_BLOCK, signature);
    while (v->controls.count) {
        v->at = v->reader.next;
        check_instruction(v, wasm_read_opcode(&v->reader));
        if (v->top > v->operands + WASM_MAX_OPERANDS)
            REFUSE(v, "too many operands on the stack: the limit is %d", WASM_MAX_OPERANDS);
    }
    if (v->reader.next != v->reader.end)
        wasm_refuse(&v->reader, v->reader.next, "bytes follow the end of the function");
}
