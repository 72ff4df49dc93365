/* A table's elements and its length. Keys are i64 values, counted from 1. */
#ifndef GRAFT_LUA_TRANSLATE_ARRAYS_H
#define GRAFT_LUA_TRANSLATE_ARRAYS_H

#include "hosts/lua/translate/values.h"

graft_value is_in_array(const translator *t, graft_value table, graft_value key);
value_place array_place(const translator *t, graft_value table, graft_value key);
value_place find_element(const translator *t, graft_value table, graft_value key, unsigned routes);
/* Whether the table may have an integer key beyond its limit. */
graft_value goes_beyond_limit(const translator *t, graft_value table);
graft_value has_room_after_limit(const translator *t, graft_value table, graft_value limit);
/* The route by which length_of_table would find it. */
unsigned length_route(const vm_table *table);
graft_value length_of_table(const translator *t, graft_value table, unsigned routes);
/* Finishes a call of table.insert where the list has room, and leaves the path for other lists open. */
void translate_push(const translator *t, graft_value table, graft_slot value);
/* Likewise for table.remove, where the last element is in the array. */
void translate_pop(const translator *t, graft_value table);

#endif
