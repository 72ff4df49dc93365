/* Reading, writing and measuring tables. */
#ifndef GRAFT_LUA_TRANSLATE_TABLES_H
#define GRAFT_LUA_TRANSLATE_TABLES_H

#include "hosts/lua/translate/profile.h"
#include "hosts/lua/translate/translator.h"

bool may_be_collectable(value_type type);
/* As rawget does. Returns false, having done nothing, for a key of an unusual type. */
bool read_raw(const translator *t, graft_value table, graft_slot key, graft_slot *value);
void translate_get(const translator *t);
/* For a name that a virtual table lacks. Returns false, having ended nothing, unless a plain chain
 * was seen. */
bool translate_inherited_get(const translator *t, graft_slot table, const vm_string *name);
void translate_set(const translator *t);
void translate_length(const translator *t);
graft_value length_of_string(const translator *t, graft_slot string);
void emit_table_barrier(const translator *t, graft_value table, graft_slot value);
/* Runs `forward_barrier` if the holder is black and the value white. */
void emit_forward_barrier(const translator *t, graft_value holder, graft_slot value);
void emit_upvalue_barrier(const translator *t, graft_value upvalue, graft_slot value);

#endif
