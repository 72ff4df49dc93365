/* What the objects of Lua 5.4 and 5.5 have in common. */
#ifndef GRAFT_LUA_VM_LAYOUT_SINCE_54_H
#define GRAFT_LUA_VM_LAYOUT_SINCE_54_H

#include "hosts/lua/vm/value.h"

#define CLOSES_VARIABLES 1
#define FRAMES_HAVE_BASE 0
#define STORING_NIL_ADDS_KEY 0

enum { FOR_COUNTS_TURNS = true, KIND_UPVALUE = 9 };

/* A stack slot on the list of variables to close. A longer gap is bridged by slots whose own gap is 0. */
typedef struct vm_closing_slot {
    vm_payload as;
    vm_tag tag;
    uint16_t gap; /* In slots, down to the one before it. */
} __attribute__((may_alias)) vm_closing_slot;

typedef union vm_node {
    vm_value value;
    struct {
        vm_payload payload;
        vm_tag tag;
        vm_tag key_tag;
        int32_t link; /* To the next node of the chain, in nodes; 0 ends it. */
        vm_payload key;
    };
} vm_node;

typedef struct vm_userdata {
    VM_OBJECT_HEADER;
    uint16_t value_count;
    size_t length;
    struct vm_table *metatable;
    vm_object *gray_link; /* Only with user values. */
} vm_userdata;

typedef struct vm_line_anchor {
    int pc;
    int line;
} vm_line_anchor;

/* A line delta of LINE_IS_ANCHORED defers to an anchor; one is due every LINE_ANCHOR_PERIOD instructions. */
enum { LINE_IS_ANCHORED = -128, LINE_ANCHOR_PERIOD = 128 };

typedef struct vm_proto {
    VM_OBJECT_HEADER;
    uint8_t parameter_count;
    uint8_t flags;
    uint8_t register_count;
    int capture_count;
    int constant_count;
    int code_count;
    int line_count;
    int child_count;
    int local_count;
    int anchor_count;
    int first_line;
    int last_line;
    vm_value *constants;
    vm_instruction *code;
    struct vm_proto **children;
    vm_capture *captures;
    int8_t *lines; /* As deltas. */
    vm_line_anchor *anchors;
    vm_local *locals;
    vm_string *source;
    vm_object *gray_link;
} vm_proto;

enum { PROTO_HAS_VARARGS = 1 };

typedef struct vm_upvalue {
    VM_OBJECT_HEADER;
    vm_value *cell; /* A stack slot while open, then `closed`. */
    union {
        struct {
            struct vm_upvalue *next_open;
            struct vm_upvalue **previous_open;
        };
        vm_value closed;
    };
} vm_upvalue;

/* Lua's CallInfo. */
typedef struct vm_call {
    vm_value *function;
    vm_value *top;
    struct vm_call *previous;
    struct vm_call *next;
    union {
        struct {
            const vm_instruction *saved_pc;
            volatile sig_atomic_t trap;
            int vararg_count;
        };
        struct {
            lua_KFunction continuation;
            ptrdiff_t old_error_handler;
            lua_KContext context;
        };
    };
    union {
        struct {
            uint16_t first_transferred, transferred_count; /* For the hooks of 5.4. */
        };
        int yielded_count;
        int result_count;  /* With CALL_IS_CLOSING. */
        int called_offset; /* With CALL_RECOVERS: in bytes, from the start of the stack. */
    };
    union {
#if LUA_VERSION_NUM == 504
        struct {
            int16_t wanted; /* Results, or LUA_MULTRET. */
            uint16_t status;
        };
#else
        uint32_t status;
#endif
        int32_t kind; /* The status and the number of results wanted, for one store. */
    };
} vm_call;

enum {
    MARK_AGE = 0x07,
    MARK_WHITE = 0x18, /* Two whites, which swap meanings each cycle. */
    MARK_BLACK = 0x20,
    MARK_HAS_FINALIZER = 0x40,
    LAST_MARKING_PHASE = 2,
};

enum { YIELD_BARS_SHIFT = 16, C_DEPTH_SHIFT = 0 };

/* NULL if it has user values. */
static inline void *userdata_memory(vm_userdata *userdata)
{
    return userdata->value_count ? NULL : &userdata->gray_link;
}

static inline vm_value *frame_base(const vm_call *call)
{
    return call->function + 1;
}

/* A vararg function runs above its extra arguments, on a copy of itself and of its parameters. */
static inline int base_above_called(const vm_proto *proto, int argument_count)
{
    int padded = argument_count > proto->parameter_count ? argument_count : proto->parameter_count;
    return proto->flags & PROTO_HAS_VARARGS ? padded + 2 : 1;
}

static inline int base_above_function(const vm_proto *proto, int argument_count)
{
    (void)proto;
    (void)argument_count;
    return 1;
}

static inline void set_frame(vm_call *call, vm_value *function, vm_value *base, int extra_count)
{
    (void)base;
    call->function = function;
    call->vararg_count = extra_count;
}

static inline int vararg_count(const vm_call *call)
{
    return call->vararg_count;
}

static inline const vm_value *varargs_end(const vm_call *call)
{
    return call->function;
}

/* The interpreter looks for a hook only in a frame whose trap is set. */
static inline void set_trap(vm_call *call, bool is_set)
{
    call->trap = is_set;
}

static inline vm_value *function_slot(const lua_State *thread, const vm_call *call)
{
    (void)thread;
    return call->function;
}

#endif
