/* The objects of Lua 5.5. */
#ifndef GRAFT_LUA_VM_LAYOUT_55_H
#define GRAFT_LUA_VM_LAYOUT_55_H

#include "hosts/lua/vm/layout_since_54.h"

#define RELEASES "5.5.0"
enum { FIRST_RELEASE = 0, LAST_RELEASE = 0 };

#define ARRAYS_ARE_SPLIT 1
#define LONG_STRINGS_ARE_INDIRECT 1

enum { FOR_LIMIT = 0, FOR_STEP = 1, FOR_INDEX = 2, FOR_VARIABLE = 2 };
enum { ITERATION_CLOSING = 2, ITERATION_CONTROL = 3, ITERATION_VARIABLES = 3 };

enum { TABLE_LIMIT_IS_HINT = 0, TABLE_HAS_NO_NODES = 0x40, NEW_TABLE_FLAGS = TABLE_ABSENCE_BITS };

/* The middle of an array. The elements' payloads lie below it, the first one highest. */
typedef struct vm_array {
    uint32_t border_hint; /* Where the search for the table's length starts. */
    vm_tag tags[];
} vm_array;

typedef struct vm_table {
    VM_OBJECT_HEADER;
    uint8_t flags;
    uint8_t log_nodes;
    uint32_t limit; /* The array's size. */
    vm_array *array;
    vm_node *nodes;
    struct vm_table *metatable;
    vm_object *gray_link;
} vm_table;

/* A fixed function's code lies in the buffer that it was loaded from. */
enum { PROTO_HAS_VARARG_TABLE = 2, PROTO_IS_FIXED = 4 };

enum {
    CALL_WANTED_BITS = 0xff,       /* The number of results, plus 1. */
    CALL_THROUGH_HANDLER = 1 << 8, /* The unit of a count of __call metamethods. */
    CALL_IS_LUA = 0,
    CALL_IS_C = 1 << 15,
    CALL_IS_FRESH = 1 << 16,   /* The first frame of an interpreter loop of its own on the C stack. */
    CALL_IS_CLOSING = 1 << 17, /* A C function has returned, and its variables are being closed. */
    CALL_HAS_MARKED_VARIABLE = 1 << 18,
    CALL_ALLOWED_HOOKS = 1 << 19,
    CALL_IN_HOOK = 1 << 20,
    CALL_RECOVERS = 1 << 21, /* A pcall that may yield. */
    CALL_IS_TAIL = 1 << 22,
};

enum { DEBT_PER_BYTE = -1 };

typedef struct vm_global {
    lua_Alloc allocate;
    void *allocator_data;
    ptrdiff_t paid_bytes;
    ptrdiff_t debt;
    size_t estimate; /* The bytes marked so far. */
    size_t major_bytes;
    vm_string **strings;
    int string_count;
    int string_capacity;
    vm_value registry;
    vm_value nil;
    uint32_t seed;
    uint8_t parameters[6];
    uint8_t current_white;
    uint8_t phase;
    uint8_t collector;
    uint8_t forbids_emergency;
    uint8_t collector_switch;
    uint8_t is_emergency;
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
    vm_string *memory_message;
    vm_string *event_names[EVENT_CLOSE + 1];
    vm_table *type_metatables[LUA_NUMTYPES];
} vm_global;

struct lua_State {
    VM_OBJECT_HEADER;
    uint8_t hooks_allowed;
    uint8_t status;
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
    int call_count;
    int hook_period;
    int hook_countdown;
    volatile sig_atomic_t hook_mask;
    int first_transferred, transferred_count;
};

/* Whether a C function has marked a variable to be closed. */
static inline bool has_marked_variable(const vm_call *call, int wanted)
{
    (void)wanted;
    return call->status & CALL_HAS_MARKED_VARIABLE;
}

/* The values that a return hook of L->call is shown. */
static inline void set_transferred(lua_State *L, int first, int count)
{
    L->first_transferred = first;
    L->transferred_count = count;
}

static inline int transferred_count(const lua_State *L)
{
    return L->transferred_count;
}

#endif
