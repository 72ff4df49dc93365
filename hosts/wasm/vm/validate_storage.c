/* Type-checks the instructions on references, objects, and tables and memories as a whole. */
#include "hosts/wasm/vm/operands.h"

#define POP(v, ...)                                          \
    pop_all(v, (type_list){(wasm_value_type[]){__VA_ARGS__}, \
                           sizeof((wasm_value_type[]){__VA_ARGS__}) / sizeof(wasm_value_type)})

static void require_subtype(wasm_validator *v, wasm_value_type type, wasm_value_type wanted)
{
    if (!wasm_is_subtype(type, wanted))
        REFUSE(v, "type mismatch: expected %s, found %s", wasm_type_name(wanted).text,
               wasm_type_name(type).text);
}

static wasm_value_type read_element_segment(wasm_validator *v)
{
    return v->module->elements[wasm_read_index(&v->reader, v->module->element_count, "elem segment")].type;
}

static void read_data_segment(wasm_validator *v)
{
    if (!v->module->has_data_count)
        REFUSE(v, "data count section required");
    wasm_read_index(&v->reader, v->module->data_count, "data segment");
}

static wasm_type narrower(wasm_type a, wasm_type b)
{
    return a == TYPE_I32 ? a : b;
}

static void check_memory(wasm_validator *v, uint32_t opcode)
{
    if (opcode == WASM_MEMORY_INIT)
        read_data_segment(v);
    wasm_type address = v->module->memories[read_item(v, WASM_KIND_MEMORY)].address_type, source;
    switch (opcode) {
    case WASM_MEMORY_GROW: pop(v, address); /* fall through */
    case WASM_MEMORY_SIZE: push(v, address); break;
    case WASM_MEMORY_INIT: POP(v, address, TYPE_I32, TYPE_I32); break;
    case WASM_MEMORY_FILL: POP(v, address, TYPE_I32, address); break;
    default:
        source = v->module->memories[read_item(v, WASM_KIND_MEMORY)].address_type;
        POP(v, address, source, narrower(address, source));
    }
}

static void check_table(wasm_validator *v, uint32_t opcode)
{
    wasm_value_type segment = opcode == WASM_TABLE_INIT ? read_element_segment(v) : TYPE_NONE;
    const wasm_table_declaration *table = &v->module->tables[read_item(v, WASM_KIND_TABLE)], *source;
    wasm_type address = table->limits.address_type;
    switch (opcode) {
    case WASM_TABLE_GET:
        pop(v, address);
        push(v, table->type);
        break;
    case WASM_TABLE_SET: POP(v, address, table->type); break;
    case WASM_TABLE_FILL: POP(v, address, table->type, address); break;
    case WASM_TABLE_GROW: POP(v, table->type, address); /* fall through */
    case WASM_TABLE_SIZE: push(v, address); break;
    case WASM_TABLE_INIT:
        require_subtype(v, segment, table->type);
        POP(v, address, TYPE_I32, TYPE_I32);
        break;
    default:
        source = &v->module->tables[read_item(v, WASM_KIND_TABLE)];
        require_subtype(v, source->type, table->type);
        POP(v, address, source->limits.address_type, narrower(address, source->limits.address_type));
    }
}

static const wasm_heap_type *read_object_type(wasm_validator *v, wasm_heap_form form)
{
    return wasm_type_at(v->module, wasm_read_type_index(&v->reader, v->module, form));
}

static void require_default(wasm_validator *v, const wasm_field *field)
{
    if (!wasm_has_default(field->type))
        REFUSE(v, "type mismatch: %s has no default value", wasm_type_name(field->type).text);
}

/* Returns the field's type on the stack. */
static wasm_value_type check_reading(wasm_validator *v, const wasm_field *field, bool extends)
{
    if (extends != (wasm_unpacked(field->type) != field->type))
        REFUSE(v, "type mismatch: packed fields, and no others, are read with _s or _u");
    return wasm_unpacked(field->type);
}

static wasm_value_type check_writing(wasm_validator *v, const wasm_field *field)
{
    if (!field->is_mutable)
        REFUSE(v, "field is immutable");
    return wasm_unpacked(field->type);
}

static void check_struct(wasm_validator *v, uint32_t opcode)
{
    const wasm_heap_type *type = read_object_type(v, HEAP_STRUCT);
    if (opcode <= WASM_STRUCT_NEW_DEFAULT) {
        for (uint32_t i = type->field_count; i--;)
            if (opcode == WASM_STRUCT_NEW)
                pop(v, wasm_unpacked(type->fields[i].type));
            else
                require_default(v, &type->fields[i]);
        push(v, wasm_reference_to(type, false));
        return;
    }
    const wasm_field *field = &type->fields[wasm_read_index(&v->reader, type->field_count, "field")];
    if (opcode == WASM_STRUCT_SET)
        pop(v, check_writing(v, field));
    pop(v, wasm_reference_to(type, true));
    if (opcode != WASM_STRUCT_SET)
        push(v, check_reading(v, field, opcode != WASM_STRUCT_GET));
}

/* Reads the segment that an array's elements come from. */
static void check_source(wasm_validator *v, const wasm_field *element, bool is_data)
{
    if (!is_data) {
        require_subtype(v, read_element_segment(v), element->type);
        return;
    }
    read_data_segment(v);
    if (wasm_is_reference(element->type))
        REFUSE(v, "type mismatch: a data segment holds no references");
}

static void check_new_array(wasm_validator *v, uint32_t opcode)
{
    const wasm_heap_type *type = read_object_type(v, HEAP_ARRAY);
    wasm_value_type element = wasm_unpacked(type->fields->type);
    uint32_t count;
    switch (opcode) {
    case WASM_ARRAY_NEW: POP(v, element, TYPE_I32); break;
    case WASM_ARRAY_NEW_DEFAULT:
        require_default(v, type->fields);
        pop(v, TYPE_I32);
        break;
    case WASM_ARRAY_NEW_FIXED:
        count = wasm_read_u32(&v->reader);
        if (count > WASM_MAX_FIELDS)
            REFUSE(v, "too many elements: the limit is %d", WASM_MAX_FIELDS);
        while (count--)
            pop(v, element);
        break;
    default: check_source(v, type->fields, opcode == WASM_ARRAY_NEW_DATA); POP(v, TYPE_I32, TYPE_I32);
    }
    push(v, wasm_reference_to(type, false));
}

static void check_array(wasm_validator *v, uint32_t opcode)
{
    const wasm_heap_type *type = read_object_type(v, HEAP_ARRAY), *source;
    wasm_value_type array = wasm_reference_to(type, true);
    if (opcode <= WASM_ARRAY_GET_U) {
        POP(v, array, TYPE_I32);
        push(v, check_reading(v, type->fields, opcode != WASM_ARRAY_GET));
        return;
    }
    wasm_value_type element = check_writing(v, type->fields);
    switch (opcode) {
    case WASM_ARRAY_SET: POP(v, array, TYPE_I32, element); break;
    case WASM_ARRAY_FILL: POP(v, array, TYPE_I32, element, TYPE_I32); break;
    case WASM_ARRAY_COPY:
        source = read_object_type(v, HEAP_ARRAY);
        require_subtype(v, source->fields->type, type->fields->type);
        POP(v, array, TYPE_I32, wasm_reference_to(source, true), TYPE_I32, TYPE_I32);
        break;
    default:
        check_source(v, type->fields, opcode == WASM_ARRAY_INIT_DATA);
        POP(v, array, TYPE_I32, TYPE_I32, TYPE_I32);
    }
}

static wasm_value_type pop_non_null(wasm_validator *v)
{
    wasm_value_type found = wasm_pop_operand(v, TYPE_REF);
    return wasm_is_reference(found) ? wasm_reference_to(wasm_heap_type_of(found), false) : TYPE_REF;
}

/* Checks a conditional branch whose last value is `reference`, and leaves the others. */
static void branch_with(wasm_validator *v, type_list label, wasm_value_type reference)
{
    if (!label.count)
        REFUSE(v, "type mismatch: the label takes no reference");
    push(v, reference);
    pop_all(v, label);
    push_all(v, (type_list){label.items, label.count - 1});
}

static void check_branch_on_cast(wasm_validator *v, bool on_success)
{
    uint8_t flags = wasm_read_byte(&v->reader);
    if (flags > (WASM_FROM_NULLABLE | WASM_TO_NULLABLE))
        REFUSE(v, "malformed br_on_cast flags");
    type_list label = label_types(read_label(v));
    wasm_value_type from =
        wasm_reference_to(wasm_read_heap_type(&v->reader, v->module), flags & WASM_FROM_NULLABLE);
    wasm_value_type to =
        wasm_reference_to(wasm_read_heap_type(&v->reader, v->module), flags & WASM_TO_NULLABLE);
    wasm_value_type rest = from & ~(to & WASM_NULLABLE);
    require_subtype(v, to, from);
    pop(v, from);
    branch_with(v, label, on_success ? to : rest);
    push(v, on_success ? rest : to);
}

static void check_conversion(wasm_validator *v, const wasm_heap_type *from, const wasm_heap_type *to)
{
    wasm_value_type found = wasm_pop_operand(v, wasm_reference_to(from, true));
    push(v, wasm_reference_to(to, found & WASM_NULLABLE));
}

static void check_reference(wasm_validator *v, uint32_t opcode)
{
    const wasm_heap_type *heap;
    wasm_value_type type;
    type_list label;
    uint32_t index;
    switch (opcode) {
    case WASM_REF_NULL: push(v, wasm_reference_to(wasm_read_heap_type(&v->reader, v->module), true)); break;
    case WASM_REF_IS_NULL:
        pop_non_null(v);
        push(v, TYPE_I32);
        break;
    case WASM_REF_FUNC:
        index = read_item(v, WASM_KIND_FUNCTION);
        v->module->functions[index].is_referenced |= v->is_constant;
        if (!v->module->functions[index].is_referenced)
            REFUSE(v, "undeclared function reference");
        push(v, wasm_reference_to(wasm_function_type(v->module, index), false));
        break;
    case WASM_REF_EQ:
        POP(v, WASM_NULLABLE_REF(EQ), WASM_NULLABLE_REF(EQ));
        push(v, TYPE_I32);
        break;
    case WASM_REF_AS_NON_NULL: push(v, pop_non_null(v)); break;
    case WASM_BR_ON_NULL:
        label = label_types(read_label(v));
        type = pop_non_null(v);
        pop_all(v, label);
        push_all(v, label);
        push(v, type);
        break;
    case WASM_BR_ON_NON_NULL:
        label = label_types(read_label(v));
        branch_with(v, label, pop_non_null(v));
        break;
    case WASM_REF_TEST ... WASM_REF_CAST_NULL:
        heap = wasm_read_heap_type(&v->reader, v->module);
        pop(v, wasm_reference_to(*heap->display, true));
        push(v, opcode < WASM_REF_CAST ? TYPE_I32 : wasm_reference_to(heap, opcode == WASM_REF_CAST_NULL));
        break;
    case WASM_BR_ON_CAST:
    case WASM_BR_ON_CAST_FAIL: check_branch_on_cast(v, opcode == WASM_BR_ON_CAST); break;
    case WASM_ANY_CONVERT_EXTERN: check_conversion(v, WASM_ABSTRACT(EXTERN), WASM_ABSTRACT(ANY)); break;
    case WASM_EXTERN_CONVERT_ANY: check_conversion(v, WASM_ABSTRACT(ANY), WASM_ABSTRACT(EXTERN)); break;
    case WASM_REF_I31:
        pop(v, TYPE_I32);
        push(v, wasm_reference_to(WASM_ABSTRACT(I31), false));
        break;
    case WASM_I31_GET_S:
    case WASM_I31_GET_U:
    case WASM_ARRAY_LEN:
        pop(v, opcode == WASM_ARRAY_LEN ? WASM_NULLABLE_REF(ARRAY) : WASM_NULLABLE_REF(I31));
        push(v, TYPE_I32);
        break;
    default: wasm_refuse_opcode(&v->reader, v->at);
    }
}

void wasm_validate_storage(wasm_validator *v, uint32_t opcode)
{
    switch (opcode) {
    case WASM_DATA_DROP: read_data_segment(v); break;
    case WASM_ELEM_DROP: read_element_segment(v); break;
    case WASM_MEMORY_SIZE:
    case WASM_MEMORY_GROW:
    case WASM_MEMORY_INIT:
    case WASM_MEMORY_COPY:
    case WASM_MEMORY_FILL: check_memory(v, opcode); break;
    case WASM_TABLE_GET:
    case WASM_TABLE_SET:
    case WASM_TABLE_INIT:
    case WASM_TABLE_COPY ... WASM_TABLE_FILL: check_table(v, opcode); break;
    case WASM_STRUCT_NEW ... WASM_STRUCT_SET: check_struct(v, opcode); break;
    case WASM_ARRAY_NEW ... WASM_ARRAY_NEW_ELEM: check_new_array(v, opcode); break;
    case WASM_ARRAY_GET ... WASM_ARRAY_SET:
    case WASM_ARRAY_FILL ... WASM_ARRAY_INIT_ELEM: check_array(v, opcode); break;
    default: check_reference(v, opcode);
    }
}
