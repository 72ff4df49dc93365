/* Calls of C functions. */
#ifndef GRAFT_LUA_TRANSLATE_BUILTINS_H
#define GRAFT_LUA_TRANSLATE_BUILTINS_H

#include "hosts/lua/library/library.h"
#include "hosts/lua/translate/profile.h"
#include "hosts/lua/translate/translator.h"

/* A call's arguments, of which the first few have been narrowed by the recording. */
typedef struct arguments {
    value_list values;
    int count;
    graft_slot at[PROFILED_OPERANDS];
} arguments;

bool has_argument(const arguments *given, int index, value_type type);
/* Finishes the call with one result, and returns true. */
bool give(const translator *t, graft_slot result);
/* Returns false, having ended nothing, if the function has to be called for real. */
bool translate_library_call(const translator *t, library_function which, value_list values);
void translate_c_call(const translator *t, value_list values, bool is_known);
/* Its two halves: the guards, and then the call. The values may be put in their slots in between. */
void prepare_c_call(const translator *t, value_list values);
void make_c_call(const translator *t, value_list values, bool is_known);
/* For a value that has_c_call_handler. */
void translate_c_handler_call(const translator *t, value_list values);

#endif
