/* What bytecode does to registers. A named local counts as live throughout its scope, since the debug library
 * and the collector can see it. */
#ifndef GRAFT_LUA_VM_DATAFLOW_H
#define GRAFT_LUA_VM_DATAFLOW_H

#include "graft.h"
#include "hosts/lua/vm/bytecode.h"

enum { REGISTER_WORDS = 4 };

typedef struct register_set {
    uint64_t words[REGISTER_WORDS];
} register_set;

/* By pc, what holds just before the instruction. */
typedef struct scopes {
    register_set
        *captured; /* Those that an open upvalue may point to. NULL if the function makes no closure. */
    register_set always_live; /* For describe_instruction's answer. */
    uint8_t named[];          /* The number of locals in scope, which take the lowest registers. */
} scopes;

/* One block from malloc; NULL when memory is short. */
scopes *find_scopes(const vm_proto *proto);
/* For the plugin's flow analysis. An instruction includes the one after it, if that only completes it.
 * Without scopes, all registers are live. */
void describe_instruction(const vm_proto *proto, scopes *known, int pc, graft_effect *effect);

static inline bool has_register(const register_set *set, int index)
{
    return index <= REGISTER_LIMIT && set->words[index / 64] >> index % 64 & 1;
}

/* One more than the highest member. */
static inline int register_bound(const register_set *set)
{
    for (int word = REGISTER_WORDS - 1; word >= 0; word--)
        if (set->words[word])
            return word * 64 + 64 - __builtin_clzll(set->words[word]);
    return 0;
}

#endif
