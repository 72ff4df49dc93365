#include "hosts/wasm/vm/bulk.h"

#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/trap.h"

#include <string.h>

static uint8_t *memory_range(wasm_instance *instance, uint32_t start, uint32_t count)
{
    if (!wasm_in_bounds(instance->memory, start, count))
        wasm_stop(instance->store, WASM_TRAP_MEMORY_BOUNDS);
    return instance->memory->base + start;
}

static void **table_range(wasm_instance *instance, uint32_t table, uint32_t start, uint32_t count)
{
    if ((uint64_t)start + count > instance->tables[table]->size)
        wasm_stop(instance->store, WASM_TRAP_TABLE_BOUNDS);
    return instance->tables[table]->elements + start;
}

static void copy_data(wasm_instance *instance, uint32_t segment, uint32_t to, uint32_t from, uint32_t count)
{
    wasm_bytes contents = instance->module->data[segment].contents;
    if ((uint64_t)from + count > (instance->dropped_data[segment] ? 0 : contents.size))
        wasm_stop(instance->store, WASM_TRAP_MEMORY_BOUNDS);
    memcpy(memory_range(instance, to, count), contents.bytes + from, count);
}

static void copy_elements(wasm_instance *instance, uint32_t segment, void **to, uint32_t from, uint32_t count)
{
    const wasm_element_segment *contents = &instance->module->elements[segment];
    if ((uint64_t)from + count > (instance->dropped_elements[segment] ? 0 : contents->count))
        wasm_stop(instance->store, WASM_TRAP_TABLE_BOUNDS);
    for (uint32_t i = 0; i < count; i++)
        to[i] = wasm_evaluate_constant(instance, &contents->items[from + i]).reference;
}

/* The instructions whose operands are a destination, a source or a value, and a count. */
static void run_on_range(wasm_instance *instance, const wasm_instruction *instruction,
                         const wasm_value *operands)
{
    uint32_t to = operands[0].i32, from = operands[1].i32, count = operands[2].i32;
    uint32_t first = instruction->b, second = instruction->c;
    switch (instruction->opcode) {
    case WASM_MEMORY_INIT: copy_data(instance, first, to, from, count); break;
    case WASM_MEMORY_COPY:
        memmove(memory_range(instance, to, count), memory_range(instance, from, count), count);
        break;
    case WASM_MEMORY_FILL: memset(memory_range(instance, to, count), (uint8_t)from, count); break;
    case WASM_TABLE_INIT:
        copy_elements(instance, first, table_range(instance, second, to, count), from, count);
        break;
    case WASM_TABLE_COPY:
        memmove(table_range(instance, first, to, count), table_range(instance, second, from, count),
                count * sizeof(void *));
        break;
    default:
        for (void **element = table_range(instance, first, to, count); count; count--)
            *element++ = operands[1].reference;
    }
}

void wasm_run_bulk(wasm_instance *instance, const wasm_instruction *instruction, wasm_value *operands)
{
    uint32_t index = instruction->b;
    switch (instruction->opcode) {
    case WASM_MEMORY_SIZE: operands->i32 = (uint32_t)(instance->memory->size / WASM_PAGE_SIZE); break;
    case WASM_MEMORY_GROW:
        operands->i32 = wasm_grow_memory(instance->store, instance->memory, operands->i32);
        break;
    case WASM_DATA_DROP: instance->dropped_data[index] = true; break;
    case WASM_ELEM_DROP: instance->dropped_elements[index] = true; break;
    case WASM_TABLE_GET: operands->reference = *table_range(instance, index, operands->i32, 1); break;
    case WASM_TABLE_SET: *table_range(instance, index, operands->i32, 1) = operands[1].reference; break;
    case WASM_TABLE_SIZE: operands->i32 = instance->tables[index]->size; break;
    case WASM_TABLE_GROW:
        operands->i32 =
            wasm_grow_table(instance->store, instance->tables[index], operands[1].i32, operands->reference);
        break;
    default: run_on_range(instance, instruction, operands);
    }
}

wasm_value wasm_evaluate_constant(const wasm_instance *instance, const wasm_constant *constant)
{
    wasm_value value = {0};
    switch (constant->opcode) {
    case WASM_GLOBAL_GET: return instance->globals[constant->bits]->value;
    case WASM_REF_FUNC: value.reference = instance->functions[constant->bits]; break;
    case WASM_V128_CONST: memcpy(value.bytes, constant->vector, sizeof value.bytes); break;
    default: value.i64 = constant->bits;
    }
    return value;
}
