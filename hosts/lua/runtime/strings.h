/* Making, joining and comparing strings. */
#ifndef GRAFT_LUA_RUNTIME_STRINGS_H
#define GRAFT_LUA_RUNTIME_STRINGS_H

#include "hosts/lua/runtime/state.h"
#include <string.h>

vm_string *new_string(vm_global *global, const char *bytes, size_t length);
/* Both fail only when memory is short. */
bool prepare_names(adapter *self);
vm_string *keep_character(adapter *self, int32_t byte);

static inline vm_string *character_string(adapter *self, uint8_t byte)
{
    return self->characters[byte] ? self->characters[byte] : keep_character(self, byte);
}

/* Most strings are shorter than a call of memcmp or memcpy is worth. These take two overlapping words. */
static inline bool same_bytes(const char *a, const char *b, size_t length)
{
    if (length > 16)
        return memcmp(a, b, length) == 0;
    if (length >= 8)
        return memcmp(a, b, 8) == 0 && memcmp(a + length - 8, b + length - 8, 8) == 0;
    if (length >= 4)
        return memcmp(a, b, 4) == 0 && memcmp(a + length - 4, b + length - 4, 4) == 0;
    return length == 0 || (a[0] == b[0] && a[length / 2] == b[length / 2] && a[length - 1] == b[length - 1]);
}

static inline void copy_bytes(char *to, const char *from, size_t length)
{
    if (length > 16) {
        memcpy(to, from, length);
    } else if (length >= 8) {
        memcpy(to, from, 8);
        memcpy(to + length - 8, from + length - 8, 8);
    } else if (length >= 4) {
        memcpy(to, from, 4);
        memcpy(to + length - 4, from + length - 4, 4);
    } else if (length > 0) {
        to[0] = from[0];
        to[length / 2] = from[length / 2];
        to[length - 1] = from[length - 1];
    }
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
