/* The facts that record.c notes about an instruction and the translation reads. */
#ifndef GRAFT_LUA_PROFILE_H
#define GRAFT_LUA_PROFILE_H

#include "graft.h"
#include "hosts/lua/vm/value.h"

enum { VIRTUAL_TABLES = 5 }; /* At a time; see sinking.c. */

typedef enum value_type {
    TYPE_ANY = GRAFT_ANY,
    TYPE_NIL,
#if !BOOLEANS_HAVE_PAYLOAD
    TYPE_FALSE,
    TYPE_TRUE,
#endif
    TYPE_BOOLEAN,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_SHORT_STRING,
    TYPE_STRING,
    TYPE_TABLE,
    TYPE_CLOSURE,
    TYPE_C_FUNCTION,
    TYPE_C_CLOSURE,
    TYPE_LIGHT_USERDATA,
    TYPE_USERDATA,
    TYPE_THREAD,
    TYPE_VIRTUAL, /* A type for each. */
    TYPE_COUNT = TYPE_VIRTUAL + VIRTUAL_TABLES
} value_type;

/* The narrowest type of a tag, except that both booleans are TYPE_BOOLEAN. */
value_type type_of_tag(vm_tag tag);

static inline bool is_known_by_address(value_type type)
{
    return type >= TYPE_TABLE && type <= TYPE_THREAD;
}

enum { CHAIN_LEVELS = 5, PROFILED_OPERANDS = 4 };

typedef enum channel {
    CHANNEL_OPERAND, /* Value types, a channel for each operand or argument. */
    CHANNEL_RESULT = CHANNEL_OPERAND + PROFILED_OPERANDS,
    CHANNEL_ROUTE,       /* Sets of route bits. */
    CHANNEL_LIST_LENGTH, /* Of the open list that the instruction takes. */
    CHANNEL_DIVISOR,     /* Its value, if it is an integer. */
    CHANNEL_CALLEE,      /* callee_fact */
    CHANNEL_HANDLER,     /* place_fact of a metamethod in its metatable. */
    /* For each table along an __index chain: the place_fact of the key, then what its metatable said. */
    CHANNEL_KEY_PLACE,
    CHANNEL_INDEX_PLACE = CHANNEL_KEY_PLACE + CHAIN_LEVELS,
} channel;

/* How an instruction got its work done. */
enum route {
    ROUTE_PLAIN = 1 << 0,
    ROUTE_IN_ARRAY = 1 << 1,
    ROUTE_BEYOND_ARRAY = 1 << 2,
    ROUTE_HINTED = 1 << 3,        /* The table's limit was a hint, or its length was next to one. */
    ROUTE_HAS_METATABLE = 1 << 4, /* Which could have had a say, but had none. */
    ROUTE_SAME_TYPE = 1 << 5,     /* A store replaced a value of its own type... */
    ROUTE_OTHER_TYPE = 1 << 6,    /* ...or of another, */
    ROUTE_FILLS = 1 << 7,         /* ...or a nil. */
    ROUTE_APPENDS = 1 << 8,       /* Just past a limit that was a hint. */
    ROUTE_GENERAL = 1 << 9,       /* None of the above, but no metamethod was called. */
    ROUTE_HANDLER = 1 << 10,
    ROUTE_PLACES = 1 << 11,     /* A store of no nil, under a new key or an integer among the nodes. */
    ROUTE_INHERITS = 1 << 12,   /* The metamethod was that of a table further along the chain. */
    ROUTE_CALLS_COPY = 1 << 13, /* A function called another closure of itself. */
};

/* A place_fact is where a string key was, or else how many nodes were searched for it in vain, below the
 * logarithm of the table's size. */
enum {
    PLACE_FOUND = 1 << 30,
    PLACE_LOG_SHIFT = 24,
    PLACE_INDEX_BITS = (1 << PLACE_LOG_SHIFT) - 1,
    PLACE_VARIES = PLACE_FOUND | PLACE_INDEX_BITS,
    PLACE_IRREGULAR_MISS = 0xff,
    PLACE_NO_METATABLE = 0x100,
    PLACE_NO_HANDLER = 0x101,
};

/* A callee_fact has its kind in the low bits, and above them a function's id (0 if it has none) or a
 * library_function. */
enum { CALLEE_LUA, CALLEE_LIBRARY, CALLEE_C, CALLEE_LUA_HANDLER, CALLEE_KIND_BITS = 2 };
enum { CALLEE_C_HANDLER = CALLEE_C | 1 << CALLEE_KIND_BITS }; /* A metamethod that is a C function. */

#endif
