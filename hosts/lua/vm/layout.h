/* How Lua 5.4.3 to 5.4.8 lay out their objects. The stock binary exports only the public API, so this is
 * the one place that describes its insides; build.c holds the description against the running
 * build before anything relies on it. */
#ifndef GRAFT_LUA_LAYOUT_H
#define GRAFT_LUA_LAYOUT_H

#include "hosts/lua/vm/api.h"
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The low four bits are the basic type, the next two the variant. */
enum vm_tag {
    TAG_NIL = 0x00,
    TAG_EMPTY = 0x10,
    TAG_FALSE = 0x01,
    TAG_TRUE = 0x11,
    TAG_LIGHT_USERDATA = 0x02,
    TAG_INTEGER = 0x03,
    TAG_FLOAT = 0x13,
    TAG_SHORT_STRING = 0x44,
    TAG_LONG_STRING = 0x54,
    TAG_TABLE = 0x45,
    TAG_CLOSURE = 0x46,
    TAG_C_FUNCTION = 0x16,
    TAG_C_CLOSURE = 0x66,
    TAG_USERDATA = 0x47,
    TAG_THREAD = 0x48,
    TAG_PROTO = 0x4a,
    TAG_DEAD_KEY = 0x0b,
    TAG_TYPE_BITS = 0x0f,
    TAG_VARIANT_BIT = 0x10,
    TAG_COLLECTABLE = 0x40,
};

/* Objects that are never values. An object's kind is otherwise its tag without TAG_COLLECTABLE. */
enum { KIND_UPVALUE = 9, KIND_PROTO = 10 };

enum { SHORT_STRING_LIMIT = 40, STACK_SLOT_LIMIT = 1000000 };

#define VM_OBJECT_HEADER    \
    struct vm_object *next; \
    uint8_t kind;           \
    uint8_t marks

typedef struct vm_object {
    VM_OBJECT_HEADER;
} vm_object;

typedef union vm_payload {
    vm_object *object;
    struct vm_string *string;
    struct vm_table *table;
    struct vm_closure *closure;
    struct vm_c_closure *c_closure;
    struct vm_userdata *userdata;
    void *pointer;
    lua_CFunction function;
    int64_t integer;
    double number;
} vm_payload;

/* Nodes and stack slots keep other things in the padding, so never assign a whole vm_value. */
typedef struct vm_value {
    vm_payload as;
    uint8_t tag;
} vm_value;

/* A stack slot on the list of variables to close. A longer gap is bridged by slots whose own gap is 0. */
typedef struct vm_closing_slot {
    vm_payload as;
    uint8_t tag;
    uint16_t gap; /* In slots, down to the one before it. */
} __attribute__((may_alias)) vm_closing_slot;

typedef struct vm_string {
    VM_OBJECT_HEADER;
    uint8_t extra; /* A long string sets it once `hash` is computed. */
    uint8_t short_length;
    uint32_t hash;
    union {
        size_t long_length;
        struct vm_string *chain;
    };
    char bytes[];
} vm_string;

typedef union vm_node {
    vm_value value;
    struct {
        vm_payload payload;
        uint8_t tag;
        uint8_t key_tag;
        int32_t link; /* To the next node of the chain, in nodes; 0 ends it. */
        vm_payload key;
    };
} vm_node;

/* Each low bit of `flags` says that one metamethod, by vm_event, is known to be absent. */
enum { TABLE_ABSENCE_BITS = 0x3f, TABLE_LIMIT_IS_HINT = 0x80 };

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

typedef struct vm_userdata {
    VM_OBJECT_HEADER;
    uint16_t value_count;
    size_t length;
    vm_table *metatable;
    vm_object *gray_link; /* Only with user values. */
} vm_userdata;

typedef struct vm_capture {
    vm_string *name;
    uint8_t in_stack;
    uint8_t index;
    uint8_t kind;
} vm_capture;

typedef struct vm_local {
    vm_string *name;
    int start_pc;
    int end_pc;
} vm_local;

typedef struct vm_line_anchor {
    int pc;
    int line;
} vm_line_anchor;

/* A line delta of LINE_IS_ANCHORED defers to an anchor; one is due every LINE_ANCHOR_PERIOD instructions. */
enum { LINE_IS_ANCHORED = -128, LINE_ANCHOR_PERIOD = 128 };

typedef uint32_t vm_instruction;

typedef struct vm_proto {
    VM_OBJECT_HEADER;
    uint8_t parameter_count;
    uint8_t is_vararg;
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
    int8_t *line_deltas;
    vm_line_anchor *anchors;
    vm_local *locals;
    vm_string *source;
    vm_object *gray_link;
} vm_proto;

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

typedef struct vm_closure {
    VM_OBJECT_HEADER;
    uint8_t upvalue_count;
    vm_object *gray_link;
    vm_proto *proto;
    vm_upvalue *upvalues[];
} vm_closure;

typedef struct vm_c_closure {
    VM_OBJECT_HEADER;
    uint8_t upvalue_count;
    vm_object *gray_link;
    lua_CFunction function;
    vm_value upvalues[];
} vm_c_closure;

enum {
    CALL_ALLOWED_HOOKS = 1 << 0,
    CALL_IS_C = 1 << 1,
    CALL_IS_FRESH = 1 << 2, /* The first frame of an interpreter loop of its own on the C stack. */
    CALL_IN_HOOK = 1 << 3,
    CALL_RECOVERS = 1 << 4, /* A pcall that may yield. */
    CALL_IS_TAIL = 1 << 5,
    CALL_TRANSFERS = 1 << 8,
    CALL_IS_CLOSING = 1 << 9, /* A C function has returned, and its variables are being closed. */
};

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
            uint16_t first_transferred, transferred_count; /* For hooks. */
        };
        int yielded_count;
        int result_count;  /* With CALL_IS_CLOSING. */
        int called_offset; /* With CALL_RECOVERS. */
    };
    union {
        struct {
            int16_t wanted; /* Results, or LUA_MULTRET. */
            uint16_t status;
        };
        int32_t kind; /* Both, for one store. */
    };
} vm_call;

static inline int32_t call_kind(int wanted, uint16_t status)
{
    return (int32_t)((uint16_t)wanted | (uint32_t)status << 16); /* Every target is little-endian. */
}

typedef enum vm_event {
    EVENT_INDEX,
    EVENT_NEWINDEX,
    EVENT_GC,
    EVENT_MODE,
    EVENT_LEN,
    EVENT_EQ,
    EVENT_ADD, /* To EVENT_BNOT in the order of LUA_OPADD and its like. */
    EVENT_UNM = EVENT_ADD + LUA_OPUNM,
    EVENT_BNOT,
    EVENT_LT,
    EVENT_LE,
    EVENT_CONCAT,
    EVENT_CALL,
    EVENT_CLOSE,
    EVENT_COUNT
} vm_event;

enum {
    MARK_AGE = 0x07,
    MARK_WHITE = 0x18, /* Two whites, which swap meanings each cycle. */
    MARK_BLACK = 0x20,
    MARK_HAS_FINALIZER = 0x40,
    AGE_SURVIVOR = 1,
    AGE_OLD_BY_BARRIER = 2,
    AGE_TOUCHED_NOW = 5,
    AGE_TOUCHED_BEFORE = 6,
    LAST_MARKING_PHASE = 2,
    COLLECTOR_INCREMENTAL = 0,
};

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
    vm_object *other_lists[12];
    lua_State *threads_with_upvalues;
    lua_CFunction panic;
    lua_State *main_thread;
    vm_string *memory_message;
    vm_string *event_names[EVENT_COUNT];
    vm_table *type_metatables[LUA_NUMTYPES];
} vm_global;

/* Where an error or a yield lands, in a build that throws by longjmp. */
typedef struct vm_catcher {
    struct vm_catcher *previous;
    jmp_buf place;
    volatile int status;
} vm_catcher;

/* What a call that cannot yield adds to `c_calls`, and the limit of the low half. */
enum { FORBIDS_YIELD = 0x10000, C_DEPTH_LIMIT = 200 };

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
    uint32_t c_calls; /* The low half counts nested C calls. */
    int last_traced_pc;
    int hook_period;
    int hook_countdown;
    volatile sig_atomic_t hook_mask;
};

static inline void copy_value(vm_value *to, const vm_value *from)
{
    to->as = from->as;
    to->tag = from->tag;
}

static inline void set_integer(vm_value *to, int64_t integer)
{
    to->as.integer = integer;
    to->tag = TAG_INTEGER;
}

static inline void set_object(vm_value *to, void *object)
{
    to->as.object = object;
    to->tag = to->as.object->kind | TAG_COLLECTABLE;
}

static inline bool is_nil(const vm_value *value)
{
    return (value->tag & TAG_TYPE_BITS) == LUA_TNIL;
}

static inline bool is_false(const vm_value *value)
{
    return is_nil(value) || value->tag == TAG_FALSE;
}

static inline bool is_string(const vm_value *value)
{
    return (value->tag & TAG_TYPE_BITS) == LUA_TSTRING;
}

static inline bool is_number(const vm_value *value)
{
    return (value->tag & TAG_TYPE_BITS) == LUA_TNUMBER;
}

static inline size_t string_length(const vm_string *string)
{
    return string->kind & TAG_VARIANT_BIT ? string->long_length : string->short_length;
}

static inline bool is_lua_call(const vm_call *call)
{
    return !(call->status & CALL_IS_C);
}

static inline uint32_t c_depth(const lua_State *L)
{
    return L->c_calls % FORBIDS_YIELD;
}

static inline vm_proto *called_proto(const vm_call *call)
{
    return call->function->as.closure->proto;
}

#endif
