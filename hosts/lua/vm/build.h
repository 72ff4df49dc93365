/* Which build of Lua is running. */
#ifndef GRAFT_LUA_VM_BUILD_H
#define GRAFT_LUA_VM_BUILD_H

#include "hosts/lua/vm/layout.h"

/* What differs between builds, found by trying. */
typedef struct vm_build {
    bool integers_hash_by_mask; /* Up to 5.4.3; later releases take a remainder. */
    uint8_t long_string_mark;   /* The `short_length` of a long string. */
    uint8_t collector_running;  /* The `collector_switch` of a collector that is not stopped. */
    uint8_t hashed_length_bits; /* Lua 5.3 hashes only some bytes of a string that is longer. */
    bool misplaces_division_errors;
    bool throws_by_longjmp; /* Not so when compiled as C++. */
    bool is_interpreter;    /* Lua shares its file with the standalone interpreter. */
    bool hides_setlocal;    /* C code may call lua_setlocal where no override reaches. */
    vm_node *empty_node;
} vm_build;

/* Set once, before the first state is attached to. */
extern vm_build this_build;

static inline uint32_t hash_bytes(const char *bytes, size_t length, uint32_t seed)
{
    uint32_t hash = seed ^ (uint32_t)length;
    size_t stride = LUA_VERSION_NUM == 503 ? (length >> this_build.hashed_length_bits) + 1 : 1;
    for (; length >= stride; length -= stride)
        hash ^= (hash << 5) + (hash >> 2) + (uint8_t)bytes[length - 1];
    return hash;
}

/* Returns NULL if the running Lua is laid out as layout.h describes, and otherwise why it is not. */
const char *check_build(void);

#endif
