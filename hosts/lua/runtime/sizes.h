/* What each version of Lua takes for a table's length, and how it sizes a table that has to grow. */
#ifndef GRAFT_LUA_RUNTIME_SIZES_H
#define GRAFT_LUA_RUNTIME_SIZES_H

#include "hosts/lua/vm/layout.h"

typedef struct table_sizes {
    uint32_t elements, nodes;
} table_sizes;

/* Like Lua's own, leaves the border that it finds as a hint, on which the next one depends. */
int64_t table_length(const vm_global *global, vm_table *table);
/* For a table whose limit is its size, and which has no room for the key. */
table_sizes sizes_with_key(const vm_table *table, const vm_value *key);

#endif
