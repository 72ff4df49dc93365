#include "hosts/wasm/vm/bulk.h"

#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/objects.h"
#include "hosts/wasm/vm/trap.h"

static uint8_t *memory_range(wasm_instance *instance, uint32_t memory, uint64_t start, uint64_t count)
{
    if (!wasm_fits(start, count, instance->memories[memory]->size))
        wasm_stop(instance->store, WASM_TRAP_MEMORY_BOUNDS);
    return instance->memories[memory]->base + start;
}

static void **table_range(wasm_instance *instance, uint32_t table, uint64_t start, uint64_t count)
{
    if (!wasm_fits(start, count, instance->tables[table]->size))
        wasm_stop(instance->store, WASM_TRAP_TABLE_BOUNDS);
    return instance->tables[table]->elements + start;
}

static const uint8_t *data_range(wasm_instance *instance, uint32_t segment, uint64_t start, uint64_t count)
{
    wasm_bytes contents = instance->module->data[segment].contents;
    if (!wasm_fits(start, count, instance->dropped_data[segment] ? 0 : contents.size))
        wasm_stop(instance->store, WASM_TRAP_MEMORY_BOUNDS);
    return contents.bytes + start;
}

static const void *element_range(wasm_instance *instance, uint32_t segment, uint64_t start, uint64_t count)
{
    const wasm_elements *elements = &instance->elements[segment];
    if (!wasm_fits(start, count, elements->count))
        wasm_stop(instance->store, WASM_TRAP_TABLE_BOUNDS);
    return count ? (const void *)(elements->items + start) : elements; /* never NULL, for memcpy */
}

static uint8_t *array_range(wasm_instance *instance, wasm_array *array, uint64_t start, uint64_t count)
{
    if (!array || !wasm_fits(start, count, array->length))
        wasm_stop(instance->store, array ? WASM_TRAP_ARRAY_BOUNDS : WASM_TRAP_NULL_ARRAY);
    return array->elements + (size_t)start * array->type->size;
}

void wasm_copy_data(wasm_instance *instance, uint32_t segment, uint32_t memory, uint64_t to, uint64_t from,
                    uint64_t count)
{
    memcpy(memory_range(instance, memory, to, count), data_range(instance, segment, from, count),
           (size_t)count);
}

void wasm_copy_elements(wasm_instance *instance, uint32_t segment, uint32_t table, uint64_t to, uint64_t from,
                        uint64_t count)
{
    memcpy(table_range(instance, table, to, count), element_range(instance, segment, from, count),
           (size_t)count * sizeof(void *));
}

void wasm_drop_elements(wasm_instance *instance, uint32_t segment)
{
    free(instance->elements[segment].items);
    instance->elements[segment] = (wasm_elements){0};
}

static void fill_elements(uint8_t *to, const wasm_heap_type *type, const wasm_value *value, uint64_t count)
{
    size_t size = (size_t)count * type->size;
    if (count)
        wasm_store_field(to, value, type->fields->storage);
    for (size_t done = type->size; done < size; done *= 2)
        memcpy(to + done, to, done < size - done ? done : size - done);
}

static wasm_array *make_array(wasm_store *store, const wasm_heap_type *type, uint64_t length)
{
    wasm_array *array = wasm_allocate(store, sizeof(wasm_array) + length * type->size);
    array->type = type;
    array->length = (uint32_t)length;
    return array;
}

/* Where an array's elements come from, in the segment that is the instruction's second immediate. */
static const void *segment_range(wasm_instance *instance, const wasm_instruction *instruction, uint64_t start,
                                 uint64_t count)
{
    const wasm_heap_type *type = instance->module->types.items[instruction->b];
    return type->fields->storage == TYPE_REF
               ? element_range(instance, instruction->c, start, count)
               : data_range(instance, instruction->c, start, count * type->size);
}

static void run_on_array(wasm_instance *instance, const wasm_instruction *instruction, wasm_value *operands,
                         const uint64_t *numbers)
{
    const wasm_heap_type *type = instance->module->types.items[instruction->b];
    uint64_t count = numbers[instruction->operand_count - 1];
    wasm_array *array = operands->reference;
    const void *from;
    uint8_t *to;
    switch (instruction->opcode) {
    case WASM_ARRAY_NEW_DEFAULT: array = make_array(instance->store, type, count); break;
    case WASM_ARRAY_NEW:
        array = make_array(instance->store, type, count);
        fill_elements(array->elements, type, operands, count);
        break;
    case WASM_ARRAY_NEW_DATA:
    case WASM_ARRAY_NEW_ELEM:
        from = segment_range(instance, instruction, numbers[0], count);
        array = make_array(instance->store, type, count);
        memcpy(array->elements, from, (size_t)count * type->size);
        break;
    case WASM_ARRAY_FILL:
        fill_elements(array_range(instance, array, numbers[1], count), type, &operands[2], count);
        break;
    case WASM_ARRAY_COPY:
        to = array_range(instance, operands[2].reference ? array : NULL, numbers[1], count);
        memmove(to, array_range(instance, operands[2].reference, numbers[3], count),
                (size_t)count * type->size);
        break;
    default:
        to = array_range(instance, array, numbers[1], count);
        memcpy(to, segment_range(instance, instruction, numbers[2], count), (size_t)count * type->size);
    }
    operands->reference = array;
}

/* The instructions whose operands are a destination, a source or a value, and a count. */
static void run_on_range(wasm_instance *instance, const wasm_instruction *instruction, void *value,
                         const uint64_t *numbers)
{
    uint64_t to = numbers[0], from = numbers[1], count = numbers[2];
    uint32_t first = instruction->b, second = instruction->c;
    switch (instruction->opcode) {
    case WASM_MEMORY_INIT: wasm_copy_data(instance, first, second, to, from, count); break;
    case WASM_MEMORY_COPY:
        memmove(memory_range(instance, first, to, count), memory_range(instance, second, from, count),
                (size_t)count);
        break;
    case WASM_MEMORY_FILL:
        memset(memory_range(instance, first, to, count), (uint8_t)from, (size_t)count);
        break;
    case WASM_TABLE_INIT: wasm_copy_elements(instance, first, second, to, from, count); break;
    case WASM_TABLE_COPY:
        memmove(table_range(instance, first, to, count), table_range(instance, second, from, count),
                (size_t)count * sizeof(void *));
        break;
    default:
        for (void **element = table_range(instance, first, to, count); count; count--)
            *element++ = value;
    }
}

void wasm_run_bulk(wasm_instance *instance, const wasm_instruction *instruction, wasm_value *operands)
{
    uint32_t index = instruction->b;
    uint64_t numbers[WASM_MOST_BULK_OPERANDS] = {0};
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        numbers[i] = wasm_bulk_operand_type(instruction, i) == TYPE_I64 ? operands[i].i64 : operands[i].i32;
    switch (instruction->opcode) {
    case WASM_MEMORY_SIZE: operands->i64 = instance->memories[index]->size / WASM_PAGE_SIZE; break;
    case WASM_MEMORY_GROW:
        operands->i64 = wasm_grow_memory(instance->store, instance->memories[index], *numbers);
        break;
    case WASM_DATA_DROP: instance->dropped_data[index] = true; break;
    case WASM_ELEM_DROP: wasm_drop_elements(instance, index); break;
    case WASM_TABLE_GET: operands->reference = *table_range(instance, index, *numbers, 1); break;
    case WASM_TABLE_SET: *table_range(instance, index, *numbers, 1) = operands[1].reference; break;
    case WASM_TABLE_SIZE: operands->i64 = instance->tables[index]->size; break;
    case WASM_TABLE_GROW:
        operands->i64 =
            wasm_grow_table(instance->store, instance->tables[index], numbers[1], operands->reference);
        break;
    case WASM_ARRAY_NEW ... WASM_ARRAY_INIT_ELEM:
        run_on_array(instance, instruction, operands, numbers);
        break;
    default: run_on_range(instance, instruction, operands[1].reference, numbers);
    }
}
