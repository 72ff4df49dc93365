/* Making, joining and comparing strings. */
#ifndef GRAFT_LUA_RUNTIME_STRINGS_H
#define GRAFT_LUA_RUNTIME_STRINGS_H

#include "hosts/lua/runtime/state.h"

vm_string *new_string(vm_global *global, const char *bytes, size_t length);
/* Both fail only when memory is short. */
bool prepare_names(adapter *self);
vm_string *keep_character(adapter *self, int32_t byte);

static inline vm_string *character_string(adapter *self, uint8_t byte)
{
    return self->characters[byte] ? self->characters[byte] : keep_character(self, byte);
}

uint32_t hash_long_string(vm_string *string);
/* A long string, for the caller to fill. */
vm_string *new_long_string(vm_global *global, size_t length);
int32_t strings_equal(const vm_string *a, const vm_string *b);
/* These join strings and numbers, the second with `separator` between them unless that is NULL. */
vm_string *join_values(vm_global *global, const vm_value *values, size_t count);
vm_string *join_elements(vm_global *global, const vm_table *table, size_t first, size_t count,
                         const vm_string *separator);
int32_t compare_strings(const vm_string *a, const vm_string *b);

#endif
