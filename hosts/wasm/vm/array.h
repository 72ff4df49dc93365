/* Growth of arrays that live in malloc'd memory. */
#ifndef WASM_ARRAY_H
#define WASM_ARRAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WASM_ARRAY(type)          \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

/* Makes room for `extra` more items. False if there is no memory; the array is then as it was. */
#define WASM_RESERVE(array, extra)                                                         \
    ((array).capacity - (array).count >= (extra) ||                                        \
     wasm_array_grow(&(array).items, &(array).capacity, (uint64_t)(array).count + (extra), \
                     sizeof *(array).items))

__attribute__((noinline, unused, cold)) static bool wasm_array_grow(void *items_address, uint32_t *capacity,
                                                                    uint64_t needed, size_t item_size)
{
    uint64_t count = needed + needed / 2 + (*capacity ? 16 : 0);
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = count * item_size <= INT32_MAX ? realloc(items, count * item_size) : NULL;
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = (uint32_t)count;
    return true;
}

#endif
