/* Which registers matter where. A named local counts as live throughout its scope, since the debug library
 * and the collector can see it. */
#ifndef GRAFT_LUA_LIVENESS_H
#define GRAFT_LUA_LIVENESS_H

#include "hosts/lua/vm/bytecode.h"

enum { REGISTER_WORDS = 4 };

typedef struct register_set {
    uint64_t words[REGISTER_WORDS];
} register_set;

/* What holds just before an instruction. */
typedef struct pc_facts {
    register_set live;
    register_set captured; /* Those that an open upvalue may point to. */
    int loop_end;          /* For the target of backward jumps, the pc after the last of them; else 0. */
    uint8_t named;         /* Locals in scope. */
    bool is_target;        /* Of a jump. */
} pc_facts;

/* One entry per instruction, from malloc; NULL when memory is short. */
pc_facts *analyse_bytecode(const vm_proto *proto);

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
