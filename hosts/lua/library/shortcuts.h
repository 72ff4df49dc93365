/* Shortcuts for functions of the standard library, and what they share. */
#ifndef GRAFT_LUA_LIBRARY_SHORTCUTS_H
#define GRAFT_LUA_LIBRARY_SHORTCUTS_H

#include "hosts/lua/runtime/heap.h"

/* A quick version of a library function, for its usual arguments: those are the `count` values after
 * `called`, and it leaves its results from `called` on, in at most LUA_MINSTACK more slots unless it checks
 * for room. Returns their number, DECLINED, or WANTS_COLLECTION where the real function would run the
 * collector. */
typedef int32_t shortcut(lua_State *L, vm_value *called, int32_t count);
enum { WANTS_COLLECTION = -2 };

shortcut shortcut_getmetatable, shortcut_ipairs, shortcut_next, shortcut_pairs, shortcut_rawequal,
    shortcut_rawget, shortcut_rawlen, shortcut_rawset, shortcut_select, shortcut_setmetatable,
    shortcut_tonumber, shortcut_tostring;
shortcut shortcut_debug_getmetatable, shortcut_status, shortcut_write, shortcut_file_write;
shortcut shortcut_codepoint, shortcut_codes_step, shortcut_utf8_char, shortcut_utf8_len;
shortcut shortcut_byte, shortcut_char, shortcut_format, shortcut_lower, shortcut_rep, shortcut_reverse,
    shortcut_sub, shortcut_upper;
shortcut shortcut_string_pack, shortcut_string_unpack;
shortcut shortcut_find, shortcut_gmatch_step, shortcut_gsub, shortcut_match;
shortcut shortcut_concat, shortcut_insert, shortcut_move, shortcut_pack, shortcut_remove, shortcut_unpack;

/* string.sub from byte `first` to `last`, counted from 1 and inside the string. NULL when memory is short. */
vm_string *substring(adapter *self, const vm_string *string, int64_t first, int64_t last);

/* Stands in for string.sub where its result is only compared with a short string: gives that if they are
 * equal, and else some other, without making one. */
const vm_string *compare_substring(const adapter *self, const vm_string *string, int64_t first, int64_t last,
                                   const vm_string *comparand);

/* Reads an optional integer argument, leaving *integer alone if there is none. False for any other type. */
static inline bool optional_integer(const vm_value *called, int32_t count, int index, int64_t *integer)
{
    if (index > count || is_nil(&called[index]))
        return true;
    *integer = called[index].as.integer;
    return called[index].tag == TAG_INTEGER;
}

/* Where the string functions start, from 1, when given `position`. */
static inline int64_t start_position(int64_t position, size_t length)
{
    int64_t start = position < 0 ? position + (int64_t)length + 1 : position;
    return start < 1 ? 1 : start;
}

static inline int32_t give_string(vm_value *called, vm_string *string)
{
    if (!string)
        return DECLINED;
    set_object(called, string);
    return 1;
}

#endif
