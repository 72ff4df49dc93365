/* Globals, tables and memories. What is refused leaves its cause in the store's error. */
#include "hosts/wasm/api/modules.h"
#include "hosts/wasm/api/types.h"
#include "hosts/wasm/vm/linear_memory.h"

wasm_externkind_t wasm_extern_kind(const wasm_extern_t *item)
{
    return HANDLE(item)->kind;
}

static wasm_limits current_limits(wasm_limits limits, uint64_t size)
{
    limits.minimum = size;
    return limits;
}

wasm_externtype_t *wasm_extern_type(const wasm_extern_t *item)
{
    const wasm_table *table = ITEM(wasm_table, item);
    const wasm_memory *memory = ITEM(wasm_memory, item);
    switch (wasm_extern_kind(item)) {
    case WASM_EXTERN_FUNC: return api_function_type(ITEM(wasm_function, item)->signature, WASM_EXTERN_FUNC);
    case WASM_EXTERN_GLOBAL:
        return api_global_type(ITEM(wasm_global, item)->type, ITEM(wasm_global, item)->is_mutable);
    case WASM_EXTERN_TABLE:
        return api_sized_type(table->declared.type, current_limits(table->declared.limits, table->size));
    case WASM_EXTERN_MEMORY:
        return api_sized_type(TYPE_NONE, current_limits(memory->limits, memory->size / WASM_PAGE_SIZE));
    default: return api_function_type(&ITEM(wasm_tag, item)->declared->signature, GRAFT_WASM_EXTERN_TAG);
    }
}

static bool assign(wasm_store_t *store, wasm_global *global, const wasm_val_t *value)
{
    wasm_value imported = {0};
    bool fits = api_import_value(store, global->type, value, &imported);
    if (fits)
        global->value = imported;
    return fits;
}

wasm_global_t *wasm_global_new(wasm_store_t *store, const wasm_globaltype_t *type, const wasm_val_t *value)
{
    wasm_global *global = api_define(store, wasm_globaltype_as_externtype_const(type), NULL);
    return global && assign(store, global, value) ? api_handle(store, WASM_EXTERN_GLOBAL, global) : NULL;
}

wasm_globaltype_t *wasm_global_type(const wasm_global_t *global)
{
    return wasm_externtype_as_globaltype(wasm_extern_type(wasm_global_as_extern_const(global)));
}

void wasm_global_get(const wasm_global_t *global, wasm_val_t *out)
{
    api_export_value(HANDLE(global)->store, ITEM(wasm_global, global)->type,
                     &ITEM(wasm_global, global)->value, out);
}

void wasm_global_set(wasm_global_t *global, const wasm_val_t *value)
{
    if (ITEM(wasm_global, global)->is_mutable)
        assign(HANDLE(global)->store, ITEM(wasm_global, global), value);
    else
        api_refuse(HANDLE(global)->store, "the global is immutable");
}

static bool import_element(wasm_store_t *store, const wasm_table *table, wasm_ref_t *reference,
                           wasm_value *out)
{
    return api_import_value(store, table->declared.type, &(wasm_val_t)WASM_REF_VAL(reference), out);
}

wasm_table_t *wasm_table_new(wasm_store_t *store, const wasm_tabletype_t *type, wasm_ref_t *value)
{
    wasm_table *table = api_define(store, wasm_tabletype_as_externtype_const(type), NULL);
    wasm_value element;
    if (!table || !import_element(store, table, value, &element))
        return NULL;
    for (uint32_t i = 0; value && i < table->size; i++)
        table->elements[i] = element.reference;
    return api_handle(store, WASM_EXTERN_TABLE, table);
}

wasm_tabletype_t *wasm_table_type(const wasm_table_t *table)
{
    return wasm_externtype_as_tabletype(wasm_extern_type(wasm_table_as_extern_const(table)));
}

wasm_ref_t *wasm_table_get(const wasm_table_t *table, wasm_table_size_t index)
{
    const wasm_table *inner = ITEM(wasm_table, table);
    wasm_val_t value;
    api_export_value(HANDLE(table)->store, inner->declared.type,
                     &(wasm_value){.reference = index < inner->size ? inner->elements[index] : NULL}, &value);
    return value.of.ref;
}

bool wasm_table_set(wasm_table_t *table, wasm_table_size_t index, wasm_ref_t *value)
{
    wasm_table *inner = ITEM(wasm_table, table);
    wasm_value element;
    if (index >= inner->size)
        return api_refuse(HANDLE(table)->store, "the table has no element %u", index);
    if (!import_element(HANDLE(table)->store, inner, value, &element))
        return false;
    inner->elements[index] = element.reference;
    return true;
}

wasm_table_size_t wasm_table_size(const wasm_table_t *table)
{
    return ITEM(wasm_table, table)->size;
}

bool wasm_table_grow(wasm_table_t *table, wasm_table_size_t count, wasm_ref_t *value)
{
    wasm_store_t *store = HANDLE(table)->store;
    wasm_value element;
    return import_element(store, ITEM(wasm_table, table), value, &element) &&
           (wasm_grow_table(store->inner, ITEM(wasm_table, table), count, element.reference) !=
                WASM_CANNOT_GROW ||
            api_refuse(store, "the table cannot grow so far"));
}

wasm_memory_t *wasm_memory_new(wasm_store_t *store, const wasm_memorytype_t *type)
{
    return api_handle(store, WASM_EXTERN_MEMORY,
                      api_define(store, wasm_memorytype_as_externtype_const(type), NULL));
}

wasm_memorytype_t *wasm_memory_type(const wasm_memory_t *memory)
{
    return wasm_externtype_as_memorytype(wasm_extern_type(wasm_memory_as_extern_const(memory)));
}

byte_t *wasm_memory_data(wasm_memory_t *memory)
{
    return (byte_t *)ITEM(wasm_memory, memory)->base;
}

size_t wasm_memory_data_size(const wasm_memory_t *memory)
{
    return (size_t)ITEM(wasm_memory, memory)->size;
}

wasm_memory_pages_t wasm_memory_size(const wasm_memory_t *memory)
{
    return (wasm_memory_pages_t)(ITEM(wasm_memory, memory)->size / WASM_PAGE_SIZE);
}

bool wasm_memory_grow(wasm_memory_t *memory, wasm_memory_pages_t pages)
{
    wasm_store_t *store = HANDLE(memory)->store;
    return wasm_grow_memory(store->inner, ITEM(wasm_memory, memory), pages) != WASM_CANNOT_GROW ||
           api_refuse(store, "the memory cannot grow so far");
}
