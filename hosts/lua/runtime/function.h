/* Adopted functions and their sites. */
#ifndef GRAFT_LUA_RUNTIME_FUNCTION_H
#define GRAFT_LUA_RUNTIME_FUNCTION_H

#include "hosts/lua/vm/dataflow.h"

typedef struct site {
    graft_address code; /* A region_code. */
    graft_site *handle; /* A loop has none until it is hit in a wanted function. */
    int pc, last_jump;  /* The latter to a loop. */
    bool is_loop : 1;
    bool is_off : 1;
    bool is_paused : 1;      /* Until its function is wanted or woken. */
    bool is_skipping : 1;    /* A loop is paused for the rest of its run; see attach/watch.c. */
    bool recurs : 1;         /* A site around it was hit after such a run. */
    uint8_t unreported_hits; /* While it has no code, the plugin hears of them in batches. */
    uint8_t hits_to_promote; /* Not 0 while it is only watched; see attach/watch.c. */
    uint8_t promotions;
    uint32_t events_before;
} site;

/* A Proto that was moved into memory of ours, with a trampoline for each site in front of its bytecode. */
typedef struct function {
    graft_function *handle; /* None until it is wanted. */
    vm_proto *proto;
    vm_proto original;                         /* Its own arrays, untouched. */
    vm_proto armed;                            /* The arrays with the trampolines. */
    struct blame_entry *blame_at;              /* Made on demand, by pc. */
    scopes *scopes;                            /* Made on demand. */
    const graft_flow *flow;                    /* Likewise, and only with the scopes. */
    struct instruction **slow_steps;           /* Decoded on demand, by pc. */
    const struct table_template **template_at; /* Made on demand, by pc. */
    struct table_template *extensions;         /* Those of tables that gain a field here. */
    site **site_after;                         /* Made on demand, by pc: where a resumed coroutine goes on. */

    /* Each hit of a site reads these, so they lie together. */
    struct table_template *templates; /* Those with fields. */
    struct adapter *adapter;
    vm_instruction *trampolines, *body;
    bool is_armed;
    bool is_wanted; /* A sample, a trace or its own hits have found it. */
    bool is_reachable : 1;
    bool has_skipped_loop : 1;
    bool divides; /* By what may be zero, on a build that misplaces the error. */
    int site_count;
    site sites[]; /* The entry, then the loops in order. */
} function;

/* Allocators align to 8, so an adopted Proto's code is told by being aligned to 4 only. A fixed one may be
 * too, but is not fixed while it is adopted. */
enum { ADOPTED_CODE_BIT = 4 };

static inline function *function_after(const vm_instruction *code_end)
{
    function *found;
    __builtin_memcpy(&found, code_end, sizeof found);
    return found;
}

static inline function *function_of(const vm_proto *proto)
{
    return (uintptr_t)proto->code & ADOPTED_CODE_BIT && !(proto->flags & PROTO_IS_FIXED)
               ? function_after(proto->code + proto->code_count)
               : NULL;
}

static inline function *wanted_function_of(const vm_proto *proto)
{
    function *adopted = function_of(proto);
    return adopted && adopted->is_wanted ? adopted : NULL;
}

/* Debian's 5.4.4 goes on with a stale pointer if the stack moves during a __concat metamethod. Trampolines
 * and hooks need stack that the program does not, so such a function loses its trampoline, and Graft makes
 * this much room before it runs one. */
enum { CONCAT_ROOM = 100 };

bool register_site(const function *self, site *place);
/* NULL unless the instruction before `pc` is a call, or when memory is short. */
site *add_site_after_call(function *self, int pc);
/* The plugin's `describe`. */
graft_describe describe_function;
/* Makes the scopes and the flow, which the functions below need. False when memory is short, or the bytecode
 * malformed. */
bool analyse_function(function *self);
/* One more than the highest register that is live before the instruction. */
int live_bound(const function *self, int pc);

static inline bool is_live_at(const function *self, int pc, int index)
{
    const uint64_t *set = self->flow->sets + self->flow->set_of[pc] * self->flow->words;
    return index < self->original.register_count && set[index / 64] >> index % 64 & 1;
}

static inline const register_set *captured_at(const function *self, int pc)
{
    static const register_set none;
    return self->scopes->captured ? &self->scopes->captured[pc] : &none;
}

static inline bool is_loop_header(const function *self, int pc)
{
    return self->flow->loop_ends[pc] != 0;
}

static inline bool is_jump_target(const function *self, int pc)
{
    return self->flow->kinds[pc] & GRAFT_PC_IS_TARGET;
}

#endif
