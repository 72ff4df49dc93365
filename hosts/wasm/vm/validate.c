/* The validation algorithm of the specification's appendix. Every byte of code passes through here before
 * the program starts, so the commonest opcodes have a short cut in validate_plain.c. The rare ones are in
 * validate_storage.c. */
#include "hosts/wasm/vm/validate.h"

#include "hosts/wasm/vm/operands.h"

wasm_validator *wasm_validator_new(wasm_module *module)
{
    wasm_validator *v = malloc(sizeof *v);
    if (v) {
        memset(v, 0, offsetof(wasm_validator, locals));
        v->module = module;
    }
    return v;
}

void wasm_validator_free(wasm_validator *validator)
{
    if (validator)
        free(validator->controls.items);
    free(validator);
}

wasm_value_type wasm_pop_operand(wasm_validator *v, wasm_value_type expected)
{
    if (v->top == v->floor) {
        if (!innermost(v)->is_unreachable)
            REFUSE(v, "type mismatch: expected %s, found nothing", wasm_type_name(expected).text);
        return TYPE_NONE;
    }
    wasm_value_type found = *--v->top;
    bool are_references = (found == TYPE_REF && wasm_is_reference(expected)) ||
                          (expected == TYPE_REF && wasm_is_reference(found));
    if (found != TYPE_NONE && expected != TYPE_NONE && !are_references && !wasm_is_subtype(found, expected))
        REFUSE(v, "type mismatch: expected %s, found %s", wasm_type_name(expected).text,
               wasm_type_name(found).text);
    return found;
}

static bool are_subtypes(type_list types, type_list others)
{
    bool match = types.count == others.count;
    for (uint32_t i = 0; match && i < types.count; i++)
        match = wasm_is_subtype(types.items[i], others.items[i]);
    return match;
}

static void open_block(wasm_validator *v, uint8_t opcode, const wasm_signature *signature,
                       wasm_value_type result)
{
    if (v->controls.count > WASM_MAX_NESTING)
        REFUSE(v, "blocks are nested too deeply: the limit is %d", WASM_MAX_NESTING);
    if (!WASM_RESERVE(v->controls, 1))
        REFUSE(v, "out of memory");
    v->controls.items[v->controls.count++] = (control){
        signature, result, (uint32_t)(v->top - v->operands), v->assigned_count, NULL, opcode, false};
    v->floor = v->top;
}

static void check_clause(wasm_validator *v)
{
    uint8_t kind = wasm_read_byte(&v->reader);
    if (kind > (WASM_CLAUSE_KEEPS | WASM_CLAUSE_ALL))
        REFUSE(v, "malformed catch clause");
    type_list given = kind & WASM_CLAUSE_ALL
                          ? (type_list){0}
                          : parameters_of(&v->module->tags[read_item(v, WASM_KIND_TAG)]->signature);
    type_list wanted = label_types(read_label(v));
    bool takes_exception = !(kind & WASM_CLAUSE_KEEPS) ||
                           (wanted.count && wasm_is_subtype(wasm_reference_to(WASM_ABSTRACT(EXN), false),
                                                            wanted.items[--wanted.count]));
    if (!takes_exception || !are_subtypes(given, wanted))
        REFUSE(v, "type mismatch: the label does not take what the clause catches");
}

static void start_block(wasm_validator *v, uint8_t opcode)
{
    wasm_value_type result = TYPE_NONE;
    const wasm_signature *signature = wasm_read_block_type(&v->reader, v->module, &result);
    for (uint32_t count = opcode == WASM_TRY_TABLE ? wasm_read_u32(&v->reader) : 0; count; count--)
        check_clause(v);
    pop_all(v, parameters_of(signature));
    open_block(v, opcode, signature, result);
    push_all(v, parameters_of(signature));
}

/* Ends one arm of the innermost block. */
static void end_arm(wasm_validator *v)
{
    control *block = innermost(v);
    pop_all(v, block_results(block));
    if (v->top != v->floor)
        REFUSE(v, "type mismatch: %s is left over at the end of a block", wasm_type_name(v->top[-1]).text);
    while (v->assigned_count > block->assigned_count)
        v->is_unset[v->assigned[--v->assigned_count]] = true;
    block->is_unreachable = false;
}

static void start_else(wasm_validator *v)
{
    if (innermost(v)->opcode != WASM_IF)
        REFUSE(v, "else without if");
    end_arm(v);
    innermost(v)->opcode = WASM_ELSE;
    push_all(v, parameters_of(innermost(v)->signature));
}

static void start_catch(wasm_validator *v, uint8_t opcode)
{
    if (innermost(v)->opcode != WASM_TRY && innermost(v)->opcode != WASM_CATCH)
        REFUSE(v, "catch without try");
    end_arm(v);
    innermost(v)->opcode = opcode;
    if (opcode == WASM_CATCH)
        push_all(v, parameters_of(&v->module->tags[read_item(v, WASM_KIND_TAG)]->signature));
}

static void close_block(wasm_validator *v)
{
    if (innermost(v)->opcode == WASM_IF)
        start_else(v);
    end_arm(v);
    push_all(v, block_results(innermost(v)));
    if (--v->controls.count)
        v->floor = v->operands + innermost(v)->height;
}

static void become_unreachable(wasm_validator *v)
{
    v->top = v->floor;
    innermost(v)->is_unreachable = true;
}

static void check_exception(wasm_validator *v, uint8_t opcode)
{
    uint8_t arm;
    switch (opcode) {
    case WASM_TRY:
    case WASM_TRY_TABLE: start_block(v, opcode); return;
    case WASM_CATCH:
    case WASM_CATCH_ALL: start_catch(v, opcode); return;
    case WASM_DELEGATE:
        if (innermost(v)->opcode != WASM_TRY)
            REFUSE(v, "delegate without try");
        close_block(v);
        read_label(v);
        return;
    case WASM_RETHROW:
        arm = read_label(v)->opcode;
        if (arm != WASM_CATCH && arm != WASM_CATCH_ALL)
            REFUSE(v, "invalid rethrow label");
        break;
    case WASM_THROW:
        pop_all(v, parameters_of(&v->module->tags[read_item(v, WASM_KIND_TAG)]->signature));
        break;
    default: pop(v, WASM_NULLABLE_REF(EXN));
    }
    become_unreachable(v);
}

static void check_branch_table(wasm_validator *v)
{
    uint32_t count = wasm_read_count(&v->reader, WASM_MAX_FUNCTION_BYTES, "branch targets"), arity = 0;
    pop(v, TYPE_I32);
    wasm_value_type *top = v->top;
    for (uint32_t i = 0; i <= count; i++) {
        control *target = read_label(v);
        type_list types = label_types(target);
        if (i && types.count != arity)
            REFUSE(v, "type mismatch: the targets of br_table take different numbers of values");
        arity = types.count;
        if (target->last_table != v->at)
            pop_all(v, types);
        target->last_table = v->at;
        v->top = top;
    }
    become_unreachable(v);
}

static void check_select(wasm_validator *v, bool is_typed)
{
    if (is_typed && wasm_read_u32(&v->reader) != 1)
        REFUSE(v, "invalid result arity of select");
    wasm_value_type type = is_typed ? wasm_read_type(&v->reader, v->module) : TYPE_NONE;
    pop(v, TYPE_I32);
    for (int i = 0; i < 2; i++) {
        wasm_value_type found = wasm_pop_operand(v, type);
        type = type == TYPE_NONE ? found : type;
    }
    if (!is_typed && wasm_machine_type(type) == TYPE_REF)
        REFUSE(v, "type mismatch: select needs a type to choose between references");
    push(v, type);
}

/* Reads a call's immediates, and pops its callee if that is an operand. */
static const wasm_signature *check_callee(wasm_validator *v, uint32_t opcode)
{
    if (opcode == WASM_CALL || opcode == WASM_RETURN_CALL)
        return wasm_function_signature(v->module, read_item(v, WASM_KIND_FUNCTION));
    const wasm_heap_type *type =
        wasm_type_at(v->module, wasm_read_type_index(&v->reader, v->module, HEAP_FUNCTION));
    if (opcode == WASM_CALL_REF || opcode == WASM_RETURN_CALL_REF) {
        pop(v, wasm_reference_to(type, true));
        return &type->signature;
    }
    const wasm_table_declaration *table = &v->module->tables[read_item(v, WASM_KIND_TABLE)];
    if (!wasm_is_subtype(table->type, WASM_NULLABLE_REF(FUNC)))
        REFUSE(v, "type mismatch: call_indirect needs a table of funcref");
    pop(v, table->limits.address_type);
    return &type->signature;
}

static void check_call(wasm_validator *v, uint32_t opcode, bool is_tail)
{
    const wasm_signature *signature = check_callee(v, opcode);
    pop_all(v, parameters_of(signature));
    if (!is_tail) {
        push_all(v, results_of(signature));
        return;
    }
    if (!are_subtypes(results_of(signature), block_results(v->controls.items)))
        REFUSE(v, "type mismatch: a tail call must give the function's results");
    v->module->uses_tail_calls = true;
    become_unreachable(v);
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

/* Returns the type of the address. */
static inline wasm_type check_access(wasm_validator *v, uint32_t size)
{
    wasm_access access = wasm_read_access(&v->reader);
    if (access.memory >= v->module->counts[WASM_KIND_MEMORY])
        REFUSE(v, "unknown memory %u", access.memory);
    if (access.alignment > 4 || 1u << access.alignment > size)
        REFUSE(v, "alignment must not be larger than natural");
    wasm_type type = v->module->memories[access.memory].address_type;
    if (access.offset > UINT32_MAX && type == TYPE_I32)
        REFUSE(v, "offset out of range");
    return type;
}

static inline void check_row(wasm_validator *v, const wasm_opcode *row)
{
    wasm_type first = row->access_size ? check_access(v, row->access_size) : row->operands[0];
    if (row->lane_count || row->has_bytes)
        check_vector_immediates(v, row);
    for (uint32_t i = row->operand_count; i--;)
        pop(v, i ? row->operands[i] : first);
    if (row->result)
        push(v, row->result);
}

static inline wasm_value_type set_local(wasm_validator *v)
{
    uint32_t index = wasm_read_index(&v->reader, v->local_count, "local");
    if (v->is_unset[index]) {
        v->is_unset[index] = false;
        v->assigned[v->assigned_count++] = index;
    }
    pop(v, v->locals[index]);
    return v->locals[index];
}

static inline void check_global(wasm_validator *v, bool sets)
{
    const wasm_global_declaration *global =
        &v->module->globals[wasm_read_index(&v->reader, v->global_count, "global")];
    if (sets && !global->is_mutable)
        REFUSE(v, "global is immutable");
    if (v->is_constant && global->is_mutable)
        REFUSE(v, "constant expression required: the global is mutable");
    (sets ? pop : push)(v, global->type);
}

static inline void check_instruction(wasm_validator *v, uint32_t opcode)
{
    wasm_reader *reader = &v->reader;
    type_list types;
    uint32_t index;
    switch (opcode) {
    case WASM_LOCAL_GET:
        index = wasm_read_index(reader, v->local_count, "local");
        if (v->is_unset[index])
            REFUSE(v, "uninitialized local %u", index);
        push(v, v->locals[index]);
        break;
    case WASM_LOCAL_SET: set_local(v); break;
    case WASM_LOCAL_TEE: push(v, set_local(v)); break;
    case WASM_GLOBAL_GET: check_global(v, false); break;
    case WASM_GLOBAL_SET: check_global(v, true); break;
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
    case WASM_LOOP: start_block(v, (uint8_t)opcode); break;
    case WASM_ELSE: start_else(v); break;
    case WASM_END: close_block(v); break;
    case WASM_BR:
    case WASM_RETURN:
        pop_all(v, label_types(opcode == WASM_BR ? read_label(v) : v->controls.items));
        become_unreachable(v);
        break;
    case WASM_BR_IF:
        types = label_types(read_label(v));
        pop(v, TYPE_I32);
        pop_all(v, types);
        push_all(v, types);
        break;
    case WASM_BR_TABLE: check_branch_table(v); break;
    case WASM_CALL:
    case WASM_CALL_INDIRECT:
    case WASM_CALL_REF: check_call(v, opcode, false); break;
    case WASM_RETURN_CALL:
    case WASM_RETURN_CALL_INDIRECT:
    case WASM_RETURN_CALL_REF: check_call(v, opcode, true); break;
    case WASM_TRY ... WASM_THROW_REF:
    case WASM_DELEGATE:
    case WASM_CATCH_ALL:
    case WASM_TRY_TABLE: check_exception(v, (uint8_t)opcode); break;
    case WASM_DROP: wasm_pop_operand(v, TYPE_NONE); break;
    case WASM_SELECT:
    case WASM_SELECT_TYPED: check_select(v, opcode == WASM_SELECT_TYPED); break;
    default:
        if (wasm_opcodes[opcode].form != FORM_NONE)
            check_row(v, &wasm_opcodes[opcode]);
        else
            wasm_validate_storage(v, opcode);
    }
}

static bool is_constant(uint32_t opcode)
{
    switch (opcode) {
    case WASM_END:
    case WASM_GLOBAL_GET:
    case WASM_I32_CONST ... WASM_F64_CONST:
    case WASM_V128_CONST:
    case WASM_I32_ADD ... WASM_I32_MUL:
    case WASM_I64_ADD ... WASM_I64_MUL:
    case WASM_REF_NULL:
    case WASM_REF_FUNC:
    case WASM_STRUCT_NEW ... WASM_STRUCT_NEW_DEFAULT:
    case WASM_ARRAY_NEW ... WASM_ARRAY_NEW_FIXED:
    case WASM_ANY_CONVERT_EXTERN ... WASM_REF_I31: return true;
    default: return false;
    }
}

static void check_code(wasm_validator *v, const wasm_signature *signature, wasm_value_type result)
{
    v->top = v->operands + UNUSED_OPERANDS;
    open_block(v, WASM_BLOCK, signature, result);
    while (v->controls.count) {
        if (!v->is_constant && v->reader.next != v->reader.end && *v->reader.next >= WASM_LOCAL_GET)
            wasm_validate_plain(v);
        v->at = v->reader.next;
        uint32_t opcode = wasm_read_opcode(&v->reader);
        if (v->is_constant && !is_constant(opcode))
            REFUSE(v, "constant expression required");
        check_instruction(v, opcode);
        if (v->top > highest_top(v))
            REFUSE(v, "too many operands on the stack: the limit is %d", WASM_MAX_OPERANDS);
    }
}

static void read_locals(wasm_validator *v, const wasm_signature *signature)
{
    for (v->local_count = 0; v->local_count < signature->parameter_count; v->local_count++) {
        v->locals[v->local_count] = signature->types[v->local_count];
        v->is_unset[v->local_count] = false;
    }
    for (uint32_t groups = wasm_read_u32(&v->reader); groups; groups--) {
        v->at = v->reader.next;
        uint32_t count = wasm_read_u32(&v->reader);
        if (count > WASM_MAX_LOCALS - v->local_count)
            REFUSE(v, "too many locals: the limit is %d", WASM_MAX_LOCALS);
        wasm_value_type type = wasm_read_type(&v->reader, v->module);
        memset(v->is_unset + v->local_count, !wasm_has_default(type), count);
        while (count--)
            v->locals[v->local_count++] = type;
    }
}

void wasm_validate_function(wasm_validator *validator, uint32_t index, wasm_refusal *refusal)
{
    wasm_validator *v = validator;
    wasm_bytes body = v->module->functions[index].body;
    const wasm_signature *signature = wasm_function_signature(v->module, index);
    v->reader = (wasm_reader){body.bytes, body.bytes + body.size, refusal};
    v->at = body.bytes;
    v->is_constant = false;
    v->global_count = v->module->counts[WASM_KIND_GLOBAL];
    if (index == v->module->imported[WASM_KIND_FUNCTION])
        wasm_plain_start_code(v);
    read_locals(v, signature);
    wasm_plain_start_function(v);
    check_code(v, signature, TYPE_NONE);
    if (v->reader.next != v->reader.end)
        wasm_refuse(&v->reader, v->reader.next, "bytes follow the end of the function");
}

void wasm_validate_constant(wasm_validator *validator, wasm_reader *reader, wasm_value_type type,
                            uint32_t global_count)
{
    validator->reader = *reader;
    validator->at = reader->next;
    validator->is_constant = true;
    validator->global_count = global_count;
    check_code(validator, wasm_signature_yielding(wasm_machine_type(type)), type);
    *reader = validator->reader;
}
