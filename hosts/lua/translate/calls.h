/* Calls, and those of Lua functions in particular. */
#ifndef GRAFT_LUA_TRANSLATE_CALLS_H
#define GRAFT_LUA_TRANSLATE_CALLS_H

#include "hosts/lua/library/library.h"
#include "hosts/lua/translate/translator.h"

/* `values` are the function and its arguments. */
void translate_call(const translator *from, value_list values);

/* A Lua function whose call has passed its guards. */
typedef struct lua_callee {
    function *known; /* NULL if it may be any. */
    graft_value closure;
    bool is_inlined;
} lua_callee;

/* The values may be put in their slots between these two. */
lua_callee prepare_lua_call(const translator *t, function *known, graft_value closure, value_list values);
void make_lua_call(const translator *t, lua_callee callee, value_list values, bool is_call_handler);
/* The function that a callee_fact names, or NULL. */
function *function_in(const translator *t, uint64_t fact);
graft_value has_proto(const translator *t, graft_value closure, const function *callee);
graft_value is_any_c_function(const translator *t, graft_slot value);
graft_value is_c_function(const translator *t, graft_slot value, library_function which);
graft_value may_yield(const translator *t);
/* Moves a function and its arguments, which a loop has put aside while guards could still fail, to their
 * place. */
value_list move_to_call(const translator *t, value_list values);
bool is_tail_call(const translator *t);
/* A tail call from an inlined frame stands where that frame's function was called. */
int called_slot(const translator *t, value_list values);
/* Returns the frame that makes the call in the end, having moved the values there. */
translator leave_for_tail_call(const translator *t, value_list *values);
/* Lua counts a running metamethod as a nested C call. Inlined ones are counted around real calls. */
int inlined_metamethods(const translator *t);
/* With the one that the instruction calls. */
int nested_metamethods(const translator *t);
void require_c_depth(const translator *t);
void count_metamethods(const translator *t, int change);
/* For the slots up to `slot`, and so many more. */
void require_room(const translator *t, int slot, graft_value more);
void require_frame_room(const translator *t, const function *callee, value_list values);

#endif
