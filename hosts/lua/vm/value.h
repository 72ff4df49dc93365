/* Lua's values, and the parts of its objects that are the same in every version. */
#ifndef GRAFT_LUA_VM_VALUE_H
#define GRAFT_LUA_VM_VALUE_H

#include "hosts/lua/vm/api.h"
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A tag's low four bits are the basic type, the next two the variant. An object's kind is its tag without
 * TAG_COLLECTABLE. */
enum {
    TAG_NIL = 0x00,
    TAG_LIGHT_USERDATA = 0x02,
    TAG_SHORT_STRING = 0x44,
    TAG_LONG_STRING = 0x54,
    TAG_TABLE = 0x45,
    TAG_CLOSURE = 0x46,
    TAG_C_FUNCTION = 0x16,
    TAG_C_CLOSURE = 0x66,
    TAG_USERDATA = 0x47,
    TAG_THREAD = 0x48,
    TAG_TYPE_BITS = 0x0f,
    TAG_VARIANT_BIT = 0x10,
    TAG_COLLECTABLE = 0x40,
};

#if LUA_VERSION_NUM == 503
#define BOOLEANS_HAVE_PAYLOAD 1
typedef int32_t vm_tag;
enum { TAG_EMPTY = TAG_NIL, TAG_INTEGER = 0x13, TAG_FLOAT = 0x03, KIND_PROTO = 9, TAG_DEAD_KEY = 10 };
#else
#define BOOLEANS_HAVE_PAYLOAD 0
typedef uint8_t vm_tag;
enum { TAG_EMPTY = 0x10, TAG_INTEGER = 0x03, TAG_FLOAT = 0x13, KIND_PROTO = 10, TAG_DEAD_KEY = 11 };
#endif
enum { EMPTY_IS_NIL = TAG_EMPTY == 0 }; /* Otherwise tables have a nil of their own. */
enum { TAG_PROTO = KIND_PROTO | TAG_COLLECTABLE };
enum { TAG_FALSE = LUA_TBOOLEAN, TAG_TRUE = LUA_TBOOLEAN | (BOOLEANS_HAVE_PAYLOAD ? 0 : TAG_VARIANT_BIT) };

enum { SHORT_STRING_LIMIT = 40, STACK_SLOT_LIMIT = 1000000, C_DEPTH_LIMIT = 200 };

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
    int32_t truth; /* 0 or 1, if BOOLEANS_HAVE_PAYLOAD. */
} vm_payload;

/* Nodes and stack slots keep other things in the padding, so never assign a whole vm_value. */
typedef struct vm_value {
    vm_payload as;
    vm_tag tag;
} vm_value;

/* The last bytes of a stack slot, in which Lua keeps nothing. */
typedef struct vm_padded_slot {
    uint32_t used[3];
    uint32_t spare;
} __attribute__((may_alias)) vm_padded_slot;

typedef struct vm_string {
    VM_OBJECT_HEADER;
    uint8_t extra; /* A long string sets it once `hash` is computed. */
    uint8_t short_length;
    uint32_t hash;
    union {
        size_t long_length;
        struct vm_string *chain;
    };
    char contents[]; /* The bytes; but if LONG_STRINGS_ARE_INDIRECT, a long string's pointer to them. */
} vm_string;

typedef struct vm_capture {
    vm_string *name;
    uint8_t in_stack;
    uint8_t index;
} vm_capture;

typedef struct vm_local {
    vm_string *name;
    int start_pc;
    int end_pc;
} vm_local;

typedef uint32_t vm_instruction;

typedef struct vm_closure {
    VM_OBJECT_HEADER;
    uint8_t upvalue_count;
    vm_object *gray_link;
    struct vm_proto *proto;
    struct vm_upvalue *upvalues[];
} vm_closure;

typedef struct vm_c_closure {
    VM_OBJECT_HEADER;
    uint8_t upvalue_count;
    vm_object *gray_link;
    lua_CFunction function;
    vm_value upvalues[];
} vm_c_closure;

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
    EVENT_CLOSE, /* Since 5.4. */
} vm_event;

/* Each low bit of a table's `flags` says that one metamethod, by vm_event, is known to be absent. */
enum { TABLE_ABSENCE_BITS = 0x3f };

/* Where an error or a yield lands, in a build that throws by longjmp. Lua 5.5 has only the low byte of the
 * status. */
typedef struct vm_catcher {
    struct vm_catcher *previous;
    jmp_buf place;
    volatile int status;
} vm_catcher;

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

static inline void set_boolean(vm_value *to, bool truth)
{
    if (BOOLEANS_HAVE_PAYLOAD)
        to->as.integer = truth; /* Every target is little-endian. */
    to->tag = truth ? TAG_TRUE : TAG_FALSE;
}

static inline void set_c_function(vm_value *to, lua_CFunction function)
{
    to->as.function = function;
    to->tag = TAG_C_FUNCTION;
}

static inline void set_object(vm_value *to, void *object)
{
    to->as.object = object;
    to->tag = to->as.object->kind | TAG_COLLECTABLE;
}

static inline bool is_nil_tag(vm_tag tag)
{
    return (tag & TAG_TYPE_BITS) == LUA_TNIL;
}

static inline bool is_nil(const vm_value *value)
{
    return is_nil_tag(value->tag);
}

static inline bool is_boolean(const vm_value *value)
{
    return (value->tag & TAG_TYPE_BITS) == LUA_TBOOLEAN;
}

static inline bool is_false(const vm_value *value)
{
    return is_nil(value) || (value->tag == TAG_FALSE && !(BOOLEANS_HAVE_PAYLOAD && value->as.truth));
}

static inline bool is_string(const vm_value *value)
{
    return (value->tag & TAG_TYPE_BITS) == LUA_TSTRING;
}

static inline bool is_number(const vm_value *value)
{
    return (value->tag & TAG_TYPE_BITS) == LUA_TNUMBER;
}

static inline bool is_long(const vm_string *string)
{
    return string->kind & TAG_VARIANT_BIT;
}

static inline size_t string_length(const vm_string *string)
{
    return is_long(string) ? string->long_length : string->short_length;
}

#endif
