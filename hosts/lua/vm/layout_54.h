/* The objects of Lua 5.4. */
#ifndef GRAFT_LUA_VM_LAYOUT_54_H
#define GRAFT_LUA_VM_LAYOUT_54_H

#include "hosts/lua/vm/layout_since_54.h"

#define RELEASES "5.4.3 to 5.4.8"
enum { FIRST_RELEASE = 3, LAST_RELEASE = 8 };

#define ARRAYS_ARE_SPLIT 0
#define LONG_STRINGS_ARE_INDIRECT 0

enum { FOR_INDEX = 0, FOR_LIMIT = 1, FOR_STEP = 2, FOR_VARIABLE = 3 };
enum { ITERATION_CONTROL = 2, ITERATION_CLOSING = 3, ITERATION_VARIABLES = 4 };

enum { TABLE_LIMIT_IS_HINT = 0x80, NEW_TABLE_FLAGS = TABLE_ABSENCE_BITS };

typedef struct vm_table {
    VM_OBJECT_HEADER;
    uint8_t flags;
    uint8_t log_nodes;
    uint32_t limit; /* The array's size, or with TABLE_LIMIT_IS_HINT a border in its upper half. */
    vm_value *array;
    vm_node *nodes;
    vm_node *last_free; /* NULL when `nodes` is the shared empty node. */
    struct vm_table *metatable;
    vm_object *gray_link;
} vm_table;

enum { PROTO_HAS_VARARG_TABLE = 0, PROTO_IS_FIXED = 0 };

enum {
    CALL_ALLOWED_HOOKS = 1 << 0,
    CALL_IS_LUA = 0,
    CALL_IS_C = 1 << 1,
    CALL_IS_FRESH = 1 << 2, /* The first frame of an interpreter loop of its own on the C stack. */
    CALL_IN_HOOK = 1 << 3,
    CALL_RECOVERS = 1 << 4, /* A pcall that may yield. */
    CALL_IS_TAIL = 1 << 5,
    CALL_TRANSFERS = 1 << 8,
    CALL_IS_CLOSING = 1 << 9, /* A C function has returned, and its variables are being closed. */
    CALL_THROUGH_HANDLER = 0,
};

enum { DEBT_PER_BYTE = 1 };

typedef struct vm_global {
    lua_Alloc allocate;
    void *allocator_data;
    ptrdiff_t paid_bytes;
    ptrdiff_t debt;
    size_t estimate;
    size_t last_atomic;
    vm_string **strings;
    int string_count;
    int string_capacity;
    vm_value registry;
    vm_value nil;
    uint32_t seed;
    uint8_t current_white;
    uint8_t phase;
    uint8_t collector;
    uint8_t forbids_emergency, minor_percent, major_quarters;
    uint8_t collector_switch;
    uint8_t is_emergency, pause_quarters, step_quarters, log_step;
    vm_object *objects;
    vm_object **sweep_position;
    vm_object *finalizable;
    vm_object *gray;
    vm_object *gray_again;
    vm_object *weak_lists[3];
    vm_object *awaiting_finalizers;
    vm_object *other_lists[8];
    lua_State *threads_with_upvalues;
    lua_CFunction panic;
    lua_State *main_thread;
    vm_string *memory_message;
    vm_string *event_names[EVENT_CLOSE + 1];
    vm_table *type_metatables[LUA_NUMTYPES];
} vm_global;

struct lua_State {
    VM_OBJECT_HEADER;
    uint8_t status;
    uint8_t hooks_allowed;
    uint16_t call_count;
    vm_value *top;
    vm_global *global;
    vm_call *call;
    vm_value *stack_end;
    vm_value *stack;
    vm_upvalue *open_upvalues;
    vm_value *last_to_close;
    vm_object *gray_link;
    lua_State *next_with_upvalues; /* Itself when not on that list. */
    vm_catcher *catcher;
    vm_call base_call;
    volatile lua_Hook hook;
    ptrdiff_t error_handler;
    uint32_t c_calls;
    int last_traced_pc;
    int hook_period;
    int hook_countdown;
    volatile sig_atomic_t hook_mask;
};

/* Whether a C function, which was called for `wanted` results, has marked a variable to be closed. */
static inline bool has_marked_variable(const vm_call *call, int wanted)
{
    return call->wanted != wanted;
}

/* The values that a return hook of L->call is shown. */
static inline void set_transferred(lua_State *L, int first, int count)
{
    L->call->first_transferred = (uint16_t)first;
    L->call->transferred_count = (uint16_t)count;
    L->call->status |= CALL_TRANSFERS;
}

static inline int transferred_count(const lua_State *L)
{
    return L->call->status & CALL_TRANSFERS ? L->call->transferred_count : 0;
}

#endif
