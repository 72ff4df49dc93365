/* Calls from region to region. */
#ifndef GRAFT_LUA_TRANSLATE_NATIVE_CALLS_H
#define GRAFT_LUA_TRANSLATE_NATIVE_CALLS_H

#include "hosts/lua/translate/translator.h"

/* Whether the callee is known, and its arguments stay where they are. */
bool has_plain_frame(const function *callee, value_list values);
void require_native_call(const translator *t, const function *callee, graft_value closure, value_list values);
/* `manner` has the NOTE_ bits. */
void call_natively(const translator *from, function *callee, value_list values, unsigned manner);
/* For a call instruction that has had no effect yet. Does nothing, and returns false, unless a closed region
 * calls itself. */
bool call_own_region(const translator *from, const function *callee, value_list values, unsigned manner);

#endif
