/* The functions of Lua's standard library that Graft knows by address. */
#ifndef GRAFT_LUA_LIBRARY_H
#define GRAFT_LUA_LIBRARY_H

#include "hosts/lua/library/shortcuts.h"

enum library_traits {
    CHANGES_TABLES = 1,
    TAKES_CALLBACK = 2, /* Its shortcut is of no use when an argument is a function. */
    IS_CLOSURE = 4,
    NEEDS_TYPES = 8, /* Of its arguments, to become IR. So does all from math.abs to math.tointeger. */
    OFTEN_DECLINES = 16,
    MEASURES_LIST = 32,
    CHANGES_LIST = CHANGES_TABLES | NEEDS_TYPES | MEASURES_LIST,
};

/* clang-format off */
#define LIBRARY_FUNCTIONS(X)                                                \
    X(ASSERT, "_G", "assert", NULL, 0)                                      \
    X(GETMETATABLE, "_G", "getmetatable", shortcut_getmetatable, NEEDS_TYPES) \
    X(IPAIRS, "_G", "ipairs", shortcut_ipairs, NEEDS_TYPES)                 \
    X(NEXT, "_G", "next", shortcut_next, 0)                                 \
    X(PAIRS, "_G", "pairs", shortcut_pairs, NEEDS_TYPES)                    \
    X(PCALL, "_G", "pcall", NULL, 0)                                        \
    X(RAWEQUAL, "_G", "rawequal", shortcut_rawequal, 0)                     \
    X(RAWGET, "_G", "rawget", shortcut_rawget, NEEDS_TYPES)                 \
    X(RAWLEN, "_G", "rawlen", shortcut_rawlen, 0)                           \
    X(RAWSET, "_G", "rawset", shortcut_rawset, CHANGES_TABLES)              \
    X(REQUIRE, "_G", "require", NULL, IS_CLOSURE)                           \
    X(SELECT, "_G", "select", shortcut_select, 0)                           \
    X(SETMETATABLE, "_G", "setmetatable", shortcut_setmetatable, CHANGES_TABLES | NEEDS_TYPES) \
    X(TONUMBER, "_G", "tonumber", shortcut_tonumber, NEEDS_TYPES)           \
    X(TOSTRING, "_G", "tostring", shortcut_tostring, 0)                     \
    X(TYPE, "_G", "type", NULL, 0)                                          \
    X(XPCALL, "_G", "xpcall", NULL, 0)                                      \
    X(RESUME, "coroutine", "resume", NULL, 0)                               \
    X(STATUS, "coroutine", "status", shortcut_status, 0)                    \
    X(WRAP, "coroutine", "wrap", NULL, 0)                                   \
    X(YIELD, "coroutine", "yield", NULL, 0)                                 \
    X(DEBUG_GETMETATABLE, "debug", "getmetatable", shortcut_debug_getmetatable, 0) \
    X(GETHOOK, "debug", "gethook", NULL, 0)                                 \
    X(SETHOOK, "debug", "sethook", NULL, 0)                                 \
    X(SETLOCAL, "debug", "setlocal", NULL, 0)                               \
    X(WRITE, "io", "write", shortcut_write, OFTEN_DECLINES)                 \
    X(ABS, "math", "abs", NULL, 0)                                          \
    X(ACOS, "math", "acos", NULL, 0)                                        \
    X(ASIN, "math", "asin", NULL, 0)                                        \
    X(ATAN, "math", "atan", NULL, 0)                                        \
    X(CEIL, "math", "ceil", NULL, 0)                                        \
    X(COS, "math", "cos", NULL, 0)                                          \
    X(DEG, "math", "deg", NULL, 0)                                          \
    X(EXP, "math", "exp", NULL, 0)                                          \
    X(FLOOR, "math", "floor", NULL, 0)                                      \
    X(FMOD, "math", "fmod", NULL, 0)                                        \
    X(LOG, "math", "log", NULL, 0)                                          \
    X(LOG10, "math", "log10", NULL, 0)                                      \
    X(MATH_TYPE, "math", "type", NULL, 0)                                   \
    X(MAX, "math", "max", NULL, 0)                                          \
    X(MIN, "math", "min", NULL, 0)                                          \
    X(MODF, "math", "modf", NULL, 0)                                        \
    X(POW, "math", "pow", NULL, 0)                                          \
    X(RAD, "math", "rad", NULL, 0)                                          \
    X(SIN, "math", "sin", NULL, 0)                                          \
    X(SQRT, "math", "sqrt", NULL, 0)                                        \
    X(TAN, "math", "tan", NULL, 0)                                          \
    X(TOINTEGER, "math", "tointeger", NULL, 0)                              \
    X(RANDOM, "math", "random", NULL, IS_CLOSURE | NEEDS_TYPES)             \
    X(LOADLIB, "package", "loadlib", NULL, 0)                               \
    X(BYTE, "string", "byte", shortcut_byte, NEEDS_TYPES)                   \
    X(CHAR, "string", "char", shortcut_char, NEEDS_TYPES)                   \
    X(DUMP, "string", "dump", NULL, 0)                                      \
    X(FIND, "string", "find", shortcut_find, 0)                             \
    X(FORMAT, "string", "format", shortcut_format, 0)                       \
    X(GMATCH, "string", "gmatch", NULL, 0)                                  \
    X(GSUB, "string", "gsub", shortcut_gsub, TAKES_CALLBACK)                \
    X(LEN, "string", "len", NULL, NEEDS_TYPES)                              \
    X(LOWER, "string", "lower", shortcut_lower, 0)                          \
    X(MATCH, "string", "match", shortcut_match, 0)                          \
    X(REP, "string", "rep", shortcut_rep, 0)                                \
    X(REVERSE, "string", "reverse", shortcut_reverse, 0)                    \
    X(STRING_PACK, "string", "pack", shortcut_string_pack, 0)               \
    X(STRING_UNPACK, "string", "unpack", shortcut_string_unpack, 0)         \
    X(SUB, "string", "sub", shortcut_sub, NEEDS_TYPES)                      \
    X(UPPER, "string", "upper", shortcut_upper, 0)                          \
    X(CONCAT, "table", "concat", shortcut_concat, 0)                        \
    X(INSERT, "table", "insert", shortcut_insert, CHANGES_LIST)             \
    X(MOVE, "table", "move", shortcut_move, CHANGES_TABLES)                 \
    X(PACK, "table", "pack", shortcut_pack, 0)                              \
    X(REMOVE, "table", "remove", shortcut_remove, CHANGES_LIST)             \
    X(SORT, "table", "sort", NULL, 0)                                       \
    X(UNPACK, "table", "unpack", shortcut_unpack, 0)                        \
    X(CODEPOINT, "utf8", "codepoint", shortcut_codepoint, 0)                \
    X(CODES, "utf8", "codes", NULL, 0)                                      \
    X(UTF8_CHAR, "utf8", "char", shortcut_utf8_char, 0)                     \
    X(UTF8_LEN, "utf8", "len", shortcut_utf8_len, 0)                        \
    /* What others return, a file's method, and overrides. */              \
    X(IPAIRS_STEP, NULL, NULL, NULL, 0)                                     \
    X(GMATCH_STEP, NULL, NULL, shortcut_gmatch_step, IS_CLOSURE)            \
    X(WRAP_STEP, NULL, NULL, NULL, IS_CLOSURE)                              \
    X(CODES_STEP, NULL, NULL, shortcut_codes_step, 0)                       \
    X(FILE_WRITE, NULL, NULL, shortcut_file_write, OFTEN_DECLINES)          \
    X(OWN_CONCAT, NULL, NULL, shortcut_concat, 0)                           \
    X(OWN_FIND, NULL, NULL, shortcut_find, 0)                               \
    X(OWN_GMATCH_STEP, NULL, NULL, shortcut_gmatch_step, IS_CLOSURE)        \
    X(OWN_GSUB, NULL, NULL, shortcut_gsub, TAKES_CALLBACK)                  \
    X(OWN_INSERT, NULL, NULL, shortcut_insert, CHANGES_LIST)                \
    X(OWN_MATCH, NULL, NULL, shortcut_match, 0)                             \
    X(OWN_REMOVE, NULL, NULL, shortcut_remove, CHANGES_LIST)
/* clang-format on */

#define LIBRARY_NUMBER(id, ...) LIBRARY_##id,
typedef enum library_function { LIBRARY_FUNCTIONS(LIBRARY_NUMBER) LIBRARY_COUNT } library_function;

typedef struct library_entry {
    const char *module, *name;
    shortcut *quick;
    unsigned traits;
} library_entry;

extern const library_entry library_entries[LIBRARY_COUNT];

/* Since 5.5, pairs also gives a closing value. Lua 5.3 may be built to let __ipairs have a say. */
enum { PAIRS_RESULTS = LUA_VERSION_NUM >= 505 ? 4 : 3, MAY_HEED_IPAIRS = LUA_VERSION_NUM == 503 };

/* Addresses in the running Lua; NULL for what it was linked without. */
typedef struct stock_addresses {
    lua_Alloc allocator;
    lua_CFunction functions[LIBRARY_COUNT];
} stock_addresses;

extern stock_addresses stock;

/* Fills in `stock` from a state of its own, which no program has had a chance to change. */
void find_stock_addresses(void);
/* Whether Lua turns numbers into text as format_number does. */
bool converts_like_stock(void);
/* LIBRARY_COUNT if it is none of them. */
library_function identify_function(const vm_value *value);

/* Only a state that has compiled something has what they need, and runs long enough to repay their caches. */
static inline bool has_shortcuts(const adapter *self)
{
    return self && self->characters;
}

/* For an override: does the call by the function's shortcut, or else by Lua's own. */
int call_by_shortcut(lua_State *L, library_function which);

/* The start of the userdata in the third upvalue of gmatch's iterator. */
typedef struct gmatch_state {
    const char *from, *pattern, *last_end;
} gmatch_state;

/* NULL unless the closure's upvalue is a userdata without user values. */
static inline void *upvalue_memory(const vm_value *closure, int index)
{
    const vm_value *upvalue = &closure->as.c_closure->upvalues[index];
    return upvalue->tag == TAG_USERDATA ? userdata_memory(upvalue->as.userdata) : NULL;
}

#endif
