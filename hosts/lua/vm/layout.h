/* How the version of Lua that the module is built for lays out its objects. The stock binary exports only the
 * public API, so these headers are the one place that describes its insides; build.c holds the description
 * against the running build before anything relies on it.
 *
 * Each version's header has the same structs, constants and accessors, and says which of these hold:
 *
 *   CLOSES_VARIABLES           it has to-be-closed variables
 *   FRAMES_HAVE_BASE           a frame's registers need not follow its function
 *   ARRAYS_ARE_SPLIT           an array keeps its tags and its payloads apart; see arrays.h
 *   LONG_STRINGS_ARE_INDIRECT  a long string points to its bytes, and may then equal a short one
 *   STORING_NIL_ADDS_KEY       a store of nil under an absent key takes a node
 *
 * FOR_* and ITERATION_* are the registers of a running loop. If FOR_COUNTS_TURNS, the limit of a loop over
 * integers is the number of turns left. A flag that a version lacks is 0. */
#ifndef GRAFT_LUA_LAYOUT_H
#define GRAFT_LUA_LAYOUT_H

#include "hosts/lua/vm/value.h"

#if LUA_VERSION_NUM == 503
#include "hosts/lua/vm/layout_53.h"
#elif LUA_VERSION_NUM == 504
#include "hosts/lua/vm/layout_54.h"
#elif LUA_VERSION_NUM == 505
#include "hosts/lua/vm/layout_55.h"
#else
#error "Graft needs the headers of Lua 5.3, 5.4 or 5.5"
#endif

/* The registers in which a loop finds what its header has computed. */
enum { GIVEN_START, GIVEN_LIMIT, GIVEN_STEP };
enum { ITERATION_FUNCTION, ITERATION_STATE, GIVEN_CONTROL, GIVEN_CLOSING };

enum { AGE_SURVIVOR = 1, AGE_OLD_BY_BARRIER = 2, AGE_TOUCHED_NOW = 5, AGE_TOUCHED_BEFORE = 6 };

/* The halves of a thread's `c_calls` count the nested C calls, and those of them that cannot yield. */
#define ONE_C_CALL (1u << C_DEPTH_SHIFT)
#define C_DEPTH_BITS (0xffffu << C_DEPTH_SHIFT)
#define YIELD_BAR_BITS (0xffffu << YIELD_BARS_SHIFT)

#if LUA_VERSION_NUM > 503
/* A word that starts at 0 and that Lua never reads: the payload of the state's constant nil. */
static inline void **spare_word(vm_global *global)
{
    return &global->nil.as.pointer;
}

static inline void add_c_calls(lua_State *L, int count)
{
    L->c_calls += (uint32_t)count;
}

static inline void add_yield_bars(lua_State *L, int count)
{
    L->c_calls += (uint32_t)count << YIELD_BARS_SHIFT;
}

static inline bool is_lua_call(const vm_call *call)
{
    return !(call->status & CALL_IS_C);
}

/* For the top frame of a thread that yields all of that frame's values. */
static inline void note_yield(lua_State *thread)
{
    thread->call->yielded_count = (int)(thread->top - thread->call->function) - 1;
    thread->status = LUA_YIELD;
}

static inline int yielded_count(const lua_State *thread)
{
    return thread->call->yielded_count;
}
#endif

/* Every target is little-endian. */
static inline int32_t call_kind(int wanted, uint32_t status)
{
    return (int32_t)(LUA_VERSION_NUM < 505 ? (uint16_t)wanted | status << 16
                                           : (uint32_t)(wanted + 1) | status);
}

/* How many results the caller wants, or LUA_MULTRET. */
static inline int wanted_by(const vm_call *call)
{
    return LUA_VERSION_NUM < 505 ? (int16_t)call->kind : (uint8_t)call->kind - 1;
}

static inline uint32_t c_depth(const lua_State *L)
{
    return (L->c_calls & C_DEPTH_BITS) >> C_DEPTH_SHIFT;
}

static inline bool is_yieldable(const lua_State *L)
{
    return !(L->c_calls & YIELD_BAR_BITS);
}

static inline vm_proto *called_proto(const vm_call *call)
{
    return call->function->as.closure->proto;
}

/* Whether its extra arguments stay on the stack. */
static inline bool has_varargs(const vm_proto *proto)
{
    return proto->flags & PROTO_HAS_VARARGS;
}

static inline bool has_vararg_table(const vm_proto *proto)
{
    return proto->flags & PROTO_HAS_VARARG_TABLE;
}

static inline bool is_vararg(const vm_proto *proto)
{
    return has_varargs(proto) || has_vararg_table(proto);
}

/* Where a function goes on once its arguments are in place. */
static inline int entry_pc(const vm_proto *proto)
{
    return LUA_VERSION_NUM > 503 && is_vararg(proto);
}

/* The registers that hold something there. Since 5.5 the extra arguments have a variable. */
static inline int entry_registers(const vm_proto *proto)
{
    return proto->parameter_count + (LUA_VERSION_NUM >= 505 && is_vararg(proto));
}

static inline int extra_arguments(const vm_proto *proto, int argument_count)
{
    return argument_count > proto->parameter_count ? argument_count - proto->parameter_count : 0;
}

static inline bool makes_minor_collections(const vm_global *global)
{
    return MARK_AGE != 0 && global->collector == 1;
}

static inline char *string_bytes(const vm_string *string)
{
    char *bytes = (char *)string->contents;
    if (LONG_STRINGS_ARE_INDIRECT && is_long(string))
        __builtin_memcpy(&bytes, string->contents, sizeof bytes);
    return bytes;
}

#endif
