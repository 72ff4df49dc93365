#include "hosts/wasm/vm/objects.h"

#include "hosts/wasm/vm/trap.h"

size_t wasm_new_object_size(const wasm_instance *instance, const wasm_instruction *instruction,
                            const wasm_heap_type **type)
{
    *type = instruction->opcode == WASM_THROW ? &instance->tags[instruction->b]->type
                                              : instance->module->types.items[instruction->b];
    return (*type)->form == HEAP_ARRAY ? sizeof(wasm_array) + (size_t)instruction->c * (*type)->size
                                       : (*type)->size;
}

static void *make_object(wasm_instance *instance, const wasm_instruction *instruction,
                         const wasm_value *operands)
{
    const wasm_heap_type *type;
    uint8_t *object = wasm_allocate(instance->store, wasm_new_object_size(instance, instruction, &type));
    ((wasm_object *)object)->type = type;
    if (type->form == HEAP_ARRAY) {
        wasm_array *array = (wasm_array *)object;
        array->length = instruction->c;
        for (size_t i = 0; i < array->length; i++)
            wasm_store_field(array->elements + i * type->size, &operands[i], type->fields->storage);
        return array;
    }
    if (type->form == HEAP_TAG) {
        const wasm_function *thrower = instance->store->frame->function;
        ((wasm_exception *)object)->thrower = thrower;
        ((wasm_exception *)object)->offset = thrower->code.offsets[instruction - thrower->code.instructions];
    }
    for (uint32_t i = 0; i < instruction->c; i++)
        wasm_store_field(object + type->fields[i].offset, &operands[i], type->fields[i].storage);
    return object;
}

static void *non_null(wasm_store *store, const wasm_value *value, wasm_outcome trap)
{
    if (!value->reference)
        wasm_stop(store, trap);
    return value->reference;
}

static uint8_t *find_element(wasm_store *store, const wasm_instruction *instruction, wasm_value *slots)
{
    wasm_array *array = non_null(store, wasm_slot(slots, instruction->a), WASM_TRAP_NULL_ARRAY);
    uint32_t index = wasm_slot(slots, instruction->b)->i32;
    if (index >= array->length)
        wasm_stop(store, WASM_TRAP_ARRAY_BOUNDS);
    return array->elements + (size_t)index * array->type->size;
}

void wasm_run_on_object(wasm_instance *instance, const wasm_instruction *instruction, wasm_value *slots)
{
    wasm_store *store = instance->store;
    wasm_value *to = wasm_slot(slots, instruction->to), *first = wasm_slot(slots, instruction->a);
    switch (instruction->opcode) {
    case WASM_STRUCT_NEW:
    case WASM_ARRAY_NEW_FIXED:
    case WASM_THROW: first->reference = make_object(instance, instruction, first); break;
    case WASM_THROW_REF: store->exception = non_null(store, first, WASM_TRAP_NULL_EXCEPTION); break;
    case WASM_CATCH:
        to->reference = store->exception;
        store->exception = NULL;
        break;
    case WASM_HAS_TAG:
        to->i32 = ((wasm_exception *)first->reference)->tag == &instance->tags[instruction->c]->type;
        break;
    case WASM_ARRAY_GET:
        wasm_load_field(to, find_element(store, instruction, slots), instruction->storage);
        break;
    case WASM_ARRAY_SET:
        wasm_store_field(find_element(store, instruction, slots), wasm_slot(slots, instruction->c),
                         instruction->storage);
        break;
    case WASM_ARRAY_LEN:
        to->i32 = ((wasm_array *)non_null(store, first, WASM_TRAP_NULL_ARRAY))->length;
        break;
    case WASM_REF_AS_NON_NULL: non_null(store, first, WASM_TRAP_NULL_REFERENCE); break;
    case WASM_REF_TEST:
        to->i32 = wasm_has_type(first->reference, (uintptr_t)wasm_wide_bits(instruction));
        break;
    case WASM_REF_CAST:
        if (!wasm_has_type(first->reference, (uintptr_t)wasm_wide_bits(instruction)))
            wasm_stop(store, WASM_TRAP_CAST);
        break;
    case WASM_REF_I31: to->reference = (void *)(uintptr_t)(first->i32 << 1 | 1); break;
    default:
        non_null(store, first, WASM_TRAP_NULL_I31);
        to->i32 =
            instruction->opcode == WASM_I31_GET_S ? (uint32_t)((int32_t)first->i32 >> 1) : first->i32 >> 1;
    }
}
