/* Indexing and equality without metamethods. Values come as tag and payload, the way compiled code holds
 * them. */
#ifndef GRAFT_LUA_RUNTIME_ACCESS_H
#define GRAFT_LUA_RUNTIME_ACCESS_H

#include "hosts/lua/vm/layout.h"

enum { CHAIN_LIMIT = 64 }; /* Longer chains of __index or __newindex are left to Lua. */
vm_table *metatable_of(const vm_global *global, const vm_value *value);
/* For find_handler, when the metatable's flags do not tell. */
const vm_value *search_for_handler(const vm_global *global, vm_table *metatable, vm_event event);
/* These follow __index and __newindex tables, and decline at a function. The value whose metamethod that is,
 * its holder, is then in the adapter's `found`. */
const vm_value *quick_get(vm_global *global, int32_t tag, int64_t payload, int32_t key_tag,
                          int64_t key_payload);
int32_t quick_set(vm_global *global, vm_table *table, int32_t key_tag, int64_t key_payload, int32_t tag,
                  int64_t payload);
int32_t quick_equal(vm_global *global, int32_t a_tag, int64_t a_payload, int32_t b_tag, int64_t b_payload);
bool raw_equal(const vm_value *a, const vm_value *b);
/* One turn of a generic `for` over `next`, whose registers start at `state`. The spare bytes of the first
 * keep a guess at the key's node. */
int32_t step_pairs(vm_value *state, int32_t variable_count);

static inline uint8_t absence_bit(vm_event event)
{
    return event <= EVENT_EQ ? (uint8_t)(1u << event) : 0;
}

/* The metamethod, or NULL. */
static inline const vm_value *find_handler(const vm_global *global, vm_table *metatable, vm_event event)
{
    return !metatable || metatable->flags & absence_bit(event) ? NULL
                                                               : search_for_handler(global, metatable, event);
}

static inline bool is_c_function_value(const vm_value *value)
{
    return value->tag == TAG_C_FUNCTION || value->tag == TAG_C_CLOSURE;
}

static inline vm_value make_value(int32_t tag, int64_t payload)
{
    return (vm_value){.as.integer = payload, .tag = (vm_tag)tag};
}

#endif
