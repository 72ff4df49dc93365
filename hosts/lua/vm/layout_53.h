/* The objects of Lua 5.3. */
#ifndef GRAFT_LUA_VM_LAYOUT_53_H
#define GRAFT_LUA_VM_LAYOUT_53_H

#include "hosts/lua/vm/value.h"

#define RELEASES "5.3.5 and 5.3.6"
enum { FIRST_RELEASE = 5, LAST_RELEASE = 6 };

#define CLOSES_VARIABLES 0
#define FRAMES_HAVE_BASE 1
#define ARRAYS_ARE_SPLIT 0
#define LONG_STRINGS_ARE_INDIRECT 0
#define STORING_NIL_ADDS_KEY 1

enum { FOR_INDEX = 0, FOR_LIMIT = 1, FOR_STEP = 2, FOR_VARIABLE = 3, FOR_COUNTS_TURNS = false };
enum { ITERATION_CONTROL = 2, ITERATION_CLOSING = -1, ITERATION_VARIABLES = 3 };

typedef union vm_node {
    vm_value value;
    struct {
        vm_payload payload;
        vm_tag tag;
        vm_payload key;
        vm_tag key_tag;
        int32_t link; /* To the next node of the chain, in nodes; 0 ends it. */
    };
} vm_node;

enum { TABLE_LIMIT_IS_HINT = 0, NEW_TABLE_FLAGS = 0xff };

typedef struct vm_table {
    VM_OBJECT_HEADER;
    uint8_t flags;
    uint8_t log_nodes;
    uint32_t limit; /* The array's size. */
    vm_value *array;
    vm_node *nodes;
    vm_node *last_free; /* NULL when `nodes` is the shared empty node. */
    struct vm_table *metatable;
    vm_object *gray_link;
} vm_table;

typedef struct vm_userdata {
    VM_OBJECT_HEADER;
    uint8_t value_tag;
    vm_table *metatable;
    size_t length;
    vm_payload value;
} vm_userdata;

typedef struct vm_proto {
    VM_OBJECT_HEADER;
    uint8_t parameter_count;
    uint8_t flags; /* Whether it takes extra arguments. */
    uint8_t register_count;
    int capture_count;
    int constant_count;
    int code_count;
    int line_count;
    int child_count;
    int local_count;
    int first_line;
    int last_line;
    vm_value *constants;
    vm_instruction *code;
    struct vm_proto **children;
    int *lines;
    vm_local *locals;
    vm_capture *captures;
    vm_closure *last_closure; /* Serves again for the same upvalues. */
    vm_string *source;
    vm_object *gray_link;
} vm_proto;

enum { PROTO_HAS_VARARGS = 1, PROTO_HAS_VARARG_TABLE = 0, PROTO_IS_FIXED = 0 };

/* No object of the collector's: it lasts while it is open or a closure has it. */
typedef struct vm_upvalue {
    vm_value *cell; /* A stack slot while open, then `closed`. */
    size_t references;
    union {
        struct {
            struct vm_upvalue *next_open;
            int is_touched;
        };
        vm_value closed;
    };
} vm_upvalue;

enum {
    CALL_ALLOWED_HOOKS = 1 << 0,
    CALL_IS_LUA = 1 << 1,
    CALL_IS_C = 0,
    CALL_IN_HOOK = 1 << 2,
    CALL_IS_FRESH = 1 << 3, /* The first frame of an interpreter loop of its own on the C stack. */
    CALL_RECOVERS = 1 << 4, /* A pcall that may yield. */
    CALL_IS_TAIL = 1 << 5,
    CALL_RUNS_FINALIZER = 1 << 8,
    CALL_THROUGH_HANDLER = 0,
};

/* Lua's CallInfo. */
typedef struct vm_call {
    vm_value *function; /* While a thread is suspended, its top frame has that in `called_offset`. */
    vm_value *top;
    struct vm_call *previous;
    struct vm_call *next;
    union {
        struct {
            vm_value *base;
            const vm_instruction *saved_pc;
        };
        struct {
            lua_KFunction continuation;
            ptrdiff_t old_error_handler;
            lua_KContext context;
        };
    };
    ptrdiff_t called_offset; /* In bytes, from the start of the stack. */
    union {
        struct {
            int16_t wanted; /* Results, or LUA_MULTRET. */
            uint16_t status;
        };
        int32_t kind; /* Both, for one store. */
    };
} vm_call;

enum {
    MARK_AGE = 0,
    MARK_WHITE = 0x03, /* Two whites, which swap meanings each cycle. */
    MARK_BLACK = 0x04,
    MARK_HAS_FINALIZER = 0x08,
    LAST_MARKING_PHASE = 1,
    DEBT_PER_BYTE = 1,
};

typedef struct vm_global {
    lua_Alloc allocate;
    void *allocator_data;
    ptrdiff_t paid_bytes;
    ptrdiff_t debt;
    size_t traversed;
    size_t estimate;
    vm_string **strings;
    int string_count;
    int string_capacity;
    vm_value registry;
    uint32_t seed;
    uint8_t current_white;
    uint8_t phase;
    uint8_t collector;
    uint8_t collector_switch;
    vm_object *objects;
    vm_object **sweep_position;
    vm_object *finalizable;
    vm_object *gray;
    vm_object *gray_again;
    vm_object *weak_lists[3];
    vm_object *awaiting_finalizers;
    vm_object *fixed_objects; /* Gray for good, and freed only with the state. */
    lua_State *threads_with_upvalues;
    int finalizers_per_step, pause, step_percent;
    lua_CFunction panic;
    lua_State *main_thread;
    const lua_Number *version;
    vm_string *memory_message;
    vm_string *event_names[EVENT_CALL + 1];
    vm_table *type_metatables[LUA_NUMTYPES];
} vm_global;

enum { YIELD_BARS_SHIFT = 0, C_DEPTH_SHIFT = 16 };

struct lua_State {
    VM_OBJECT_HEADER;
    uint16_t call_count;
    uint8_t status;
    vm_value *top;
    vm_global *global;
    vm_call *call;
    const vm_instruction *last_traced_pc;
    vm_value *stack_end;
    vm_value *stack;
    vm_upvalue *open_upvalues;
    vm_object *gray_link;
    lua_State *next_with_upvalues; /* Itself when not on that list. */
    vm_catcher *catcher;
    vm_call base_call;
    volatile lua_Hook hook;
    ptrdiff_t error_handler;
    int stack_size;
    int hook_period;
    int hook_countdown;
    union {
        struct {
            uint16_t yield_bars, c_depth; /* The calls that cannot yield, and all nested C calls. */
        };
        uint32_t c_calls;
    };
    volatile sig_atomic_t hook_mask;
    uint8_t hooks_allowed;
};

/* A word that starts at 0 and that Lua never reads: the main thread is in no list of objects. */
static inline void **spare_word(vm_global *global)
{
    return (void **)&global->main_thread->next;
}

static inline void *userdata_memory(vm_userdata *userdata)
{
    return userdata + 1;
}

static inline void add_c_calls(lua_State *L, int count)
{
    L->c_depth += count;
}

static inline void add_yield_bars(lua_State *L, int count)
{
    L->yield_bars += count;
}

static inline bool is_lua_call(const vm_call *call)
{
    return call->status & CALL_IS_LUA;
}

static inline vm_value *frame_base(const vm_call *call)
{
    return call->base;
}

/* A vararg function's registers start after all its arguments. */
static inline int base_above_called(const vm_proto *proto, int argument_count)
{
    return 1 + (proto->flags ? argument_count : 0);
}

static inline int base_above_function(const vm_proto *proto, int argument_count)
{
    return base_above_called(proto, argument_count);
}

static inline void set_frame(vm_call *call, vm_value *function, vm_value *base, int extra_count)
{
    (void)extra_count;
    call->function = function;
    call->base = base;
}

static inline int vararg_count(const vm_call *call)
{
    int count = (int)(call->base - call->function) - 1 - call->function->as.closure->proto->parameter_count;
    return count > 0 ? count : 0;
}

static inline const vm_value *varargs_end(const vm_call *call)
{
    return call->base;
}

/* The interpreter looks for a hook before every instruction anyway. */
static inline void set_trap(vm_call *call, bool is_set)
{
    (void)call;
    (void)is_set;
}

static inline vm_value *function_slot(const lua_State *thread, const vm_call *call)
{
    bool is_hidden = thread->status == LUA_YIELD && call == thread->call;
    return is_hidden ? (vm_value *)((char *)thread->stack + call->called_offset) : call->function;
}

/* For the top frame of a thread that yields all of that frame's values. */
static inline void note_yield(lua_State *thread)
{
    thread->call->called_offset = (char *)thread->call->function - (char *)thread->stack;
    thread->status = LUA_YIELD;
}

static inline int yielded_count(const lua_State *thread)
{
    return (int)(thread->top - thread->call->function) - 1;
}

#endif
