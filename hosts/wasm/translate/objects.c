#include "hosts/wasm/translate/objects.h"

#include "hosts/wasm/runtime/helpers.h"
#include "hosts/wasm/translate/slots.h"
#include "hosts/wasm/vm/objects.h"

static graft_value non_null(translator *t, uint32_t slot, wasm_outcome trap)
{
    graft_value reference = read_slot(t, slot, GRAFT_PTR);
    trap_unless(t, op2k(t, GRAFT_NE, reference, 0), trap);
    return reference;
}

static graft_value allocate_by_helper(translator *t, const wasm_instruction *instruction, size_t size)
{
    graft_value home = pointer(t, t->adapter->store);
    keep_references(t, instruction);
    return GRAFT_CALL(t, &helper_allocate, home, word(t, (int64_t)size));
}

/* Takes the next cell of the size's run, as wasm_allocate does first. */
static graft_value allocate(translator *t, const wasm_instruction *instruction, size_t size)
{
    if (size > WASM_LARGEST_CELL)
        return allocate_by_helper(t, instruction, size);
    const wasm_run *run = &t->adapter->store->heap.runs[wasm_size_class(&size)];
    graft_value next = load_data(t, GRAFT_PTR, &run->next, ALIAS_STORE, 0);
    graft_variable object = variable_of(t, next);
    graft_block is_empty =
        when(t, op2(t, GRAFT_NE, next, load_data(t, GRAFT_PTR, &run->end, ALIAS_STORE, 0)), GRAFT_LIKELY);
    store_data(t, &run->next, op2k(t, GRAFT_ADD, next, (int64_t)size), ALIAS_STORE);
    graft_block after = otherwise(t, is_empty);
    GRAFT_EMIT(t, set, object, allocate_by_helper(t, instruction, size));
    end_when(t, after);
    return GRAFT_EMIT(t, get, object);
}

static graft_value read_for_field(translator *t, uint32_t slot, wasm_type storage)
{
    graft_value value = read_slot(t, slot, graft_type_of((wasm_type)wasm_unpacked(storage)));
    return wasm_unpacked(storage) != storage ? convert(t, GRAFT_TRUNC, graft_type_of(storage), value) : value;
}

static graft_value make_object(translator *t, const wasm_instruction *instruction)
{
    const wasm_heap_type *type;
    const wasm_function *function = t->frame->function;
    graft_value object = allocate(t, instruction, wasm_new_object_size(t->instance, instruction, &type));
    bool is_array = type->form == HEAP_ARRAY;
    GRAFT_STORE(t, object, wasm_object, type, pointer(t, type), ALIAS_HEADERS);
    if (is_array)
        GRAFT_STORE(t, object, wasm_array, length, i32(t, instruction->c), ALIAS_HEADERS);
    if (type->form == HEAP_TAG) {
        GRAFT_STORE(t, object, wasm_exception, thrower, pointer(t, function), ALIAS_HEADERS);
        GRAFT_STORE(t, object, wasm_exception, offset,
                    i32(t, function->code.offsets[instruction - function->code.instructions]), ALIAS_HEADERS);
    }
    for (uint32_t i = 0; i < instruction->c; i++) {
        const wasm_field *field = &type->fields[is_array ? 0 : i];
        store(t, object, is_array ? sizeof(wasm_array) + (size_t)i * type->size : field->offset,
              read_for_field(t, instruction->a + i * sizeof(wasm_value), field->storage),
              is_array ? ALIAS_ARRAY(graft_type_of(field->storage)) : ALIAS_FIELD(field->offset));
    }
    return object;
}

static void translate_field(translator *t, const wasm_instruction *instruction)
{
    bool is_array = instruction->opcode >= WASM_ARRAY_GET;
    wasm_type storage = instruction->storage & ~WASM_SIGNED;
    graft_type type = graft_type_of(storage);
    graft_value address =
        non_null(t, instruction->a, is_array ? WASM_TRAP_NULL_ARRAY : WASM_TRAP_NULL_STRUCT);
    size_t offset = is_array ? sizeof(wasm_array) : instruction->c;
    graft_aliases aliases = is_array ? ALIAS_ARRAY(type) : ALIAS_FIELD(offset);
    if (is_array) {
        graft_value index = read_slot(t, instruction->b, GRAFT_I32);
        trap_unless(t, op2(t, GRAFT_ULT, index, GRAFT_LOAD(t, address, wasm_array, length, ALIAS_HEADERS)),
                    WASM_TRAP_ARRAY_BOUNDS);
        address = element_at(t, address, convert(t, GRAFT_ZEXT, GRAFT_PTR, index), wasm_size_of(storage));
    }
    if (instruction->opcode == WASM_STRUCT_SET || instruction->opcode == WASM_ARRAY_SET) {
        store(t, address, offset, read_for_field(t, is_array ? instruction->c : instruction->b, storage),
              aliases);
        return;
    }
    graft_value value = load(t, type, address, offset, aliases);
    if (storage != instruction->type)
        value = convert(t, instruction->storage & WASM_SIGNED ? GRAFT_SEXT : GRAFT_ZEXT, GRAFT_I32, value);
    write_slot(t, instruction->to, graft_type_of(instruction->type), value);
}

static graft_value object_has_type(translator *t, graft_value object, const wasm_heap_type *wanted)
{
    if (!wanted->is_final && wanted->depth >= WASM_DISPLAY_SIZE)
        return GRAFT_CALL(t, &helper_has_type, object, pointer(t, wanted));
    graft_value type = GRAFT_LOAD(t, object, wasm_object, type, ALIAS_HEADERS);
    if (!wanted->is_final)
        type = load(t, GRAFT_PTR, type, wanted->depth * sizeof(void *), 0);
    return op2(t, GRAFT_EQ, type, pointer(t, wanted));
}

static bool is_heap_of_i31(const wasm_heap_type *type)
{
    return *type->display == WASM_ABSTRACT(ANY);
}

/* Without branches: null and an i31 are replaced by objects that stand for them. */
static graft_value has_type(translator *t, graft_value reference, wasm_value_type type)
{
    static const wasm_object null = {WASM_ABSTRACT(NONE)}, i31 = {WASM_ABSTRACT(I31)};
    const wasm_heap_type *wanted = wasm_heap_type_of(type);
    graft_value is_null = negation(t, reference), matches;
    if (wanted->form == HEAP_BOTTOM || !wanted->depth) {
        matches = wanted->form == HEAP_BOTTOM ? i32(t, 0) : op2k(t, GRAFT_NE, reference, 0);
    } else if (wanted == WASM_ABSTRACT(I31)) {
        matches = has_bits(t, reference, 1);
    } else if (wanted->depth >= WASM_DISPLAY_SIZE) {
        return GRAFT_CALL(t, &helper_has_type, reference, pointer(t, (const void *)type));
    } else {
        graft_value object = pick(t, is_null, pointer(t, &null), reference);
        if (is_heap_of_i31(wanted))
            object = pick(t, has_bits(t, reference, 1), pointer(t, &i31), object);
        matches = object_has_type(t, object, wanted);
    }
    return type & WASM_NULLABLE ? op2(t, GRAFT_OR, matches, is_null) : matches;
}

static void translate_cast(translator *t, uint32_t slot, wasm_value_type type)
{
    const wasm_heap_type *wanted = wasm_heap_type_of(type);
    if (type & WASM_NULLABLE || !wanted->group) {
        trap_unless(t, has_type(t, read_slot(t, slot, GRAFT_PTR), type), WASM_TRAP_CAST);
        return;
    }
    graft_value object = non_null(t, slot, WASM_TRAP_CAST);
    if (is_heap_of_i31(wanted))
        trap_unless(t, negation(t, op2k(t, GRAFT_AND, object, 1)), WASM_TRAP_CAST);
    trap_unless(t, object_has_type(t, object, wanted), WASM_TRAP_CAST);
}

/* The instructions that give an i32 for a reference. */
static graft_value examine(translator *t, const wasm_instruction *instruction)
{
    uint32_t slot = instruction->a;
    switch (instruction->opcode) {
    case WASM_HAS_TAG:
        return op2(t, GRAFT_EQ,
                   GRAFT_LOAD(t, read_slot(t, slot, GRAFT_PTR), wasm_exception, tag, ALIAS_HEADERS),
                   pointer(t, &t->instance->tags[instruction->c]->type));
    case WASM_ARRAY_LEN:
        return GRAFT_LOAD(t, non_null(t, slot, WASM_TRAP_NULL_ARRAY), wasm_array, length, ALIAS_HEADERS);
    case WASM_REF_TEST:
        return has_type(t, read_slot(t, slot, GRAFT_PTR), (uintptr_t)wasm_wide_bits(instruction));
    default:
        return op2k(t, instruction->opcode == WASM_I31_GET_S ? GRAFT_SAR : GRAFT_SHR,
                    convert(t, GRAFT_TRUNC, GRAFT_I32, non_null(t, slot, WASM_TRAP_NULL_I31)), 1);
    }
}

void translate_object(translator *t, const wasm_instruction *instruction)
{
    const void *pending = &t->adapter->store->exception;
    graft_value value;
    switch (instruction->opcode) {
    case WASM_STRUCT_NEW:
    case WASM_ARRAY_NEW_FIXED:
    case WASM_THROW: write_slot(t, instruction->a, GRAFT_PTR, make_object(t, instruction)); break;
    case WASM_THROW_REF:
        store_data(t, pending, non_null(t, instruction->a, WASM_TRAP_NULL_EXCEPTION), ALIAS_STORE);
        break;
    case WASM_CATCH:
        write_slot(t, instruction->to, GRAFT_PTR, load_data(t, GRAFT_PTR, pending, ALIAS_STORE, 0));
        store_data(t, pending, word(t, 0), ALIAS_STORE);
        break;
    case WASM_STRUCT_GET:
    case WASM_STRUCT_SET:
    case WASM_ARRAY_GET:
    case WASM_ARRAY_SET: translate_field(t, instruction); break;
    case WASM_REF_AS_NON_NULL: non_null(t, instruction->a, WASM_TRAP_NULL_REFERENCE); break;
    case WASM_REF_CAST: translate_cast(t, instruction->a, (uintptr_t)wasm_wide_bits(instruction)); break;
    case WASM_REF_I31:
        value = op2k(t, GRAFT_OR, op2k(t, GRAFT_SHL, read_slot(t, instruction->a, GRAFT_I32), 1), 1);
        write_slot(t, instruction->to, GRAFT_PTR, convert(t, GRAFT_ZEXT, GRAFT_PTR, value));
        break;
    default: write_slot(t, instruction->to, GRAFT_I32, examine(t, instruction));
    }
}
