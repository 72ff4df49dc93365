/* Lists of values, and returning them. */
#ifndef GRAFT_LUA_TRANSLATE_RETURNS_H
#define GRAFT_LUA_TRANSLATE_RETURNS_H

#include "hosts/lua/translate/translator.h"

graft_value count_of(const translator *t, value_list values);
/* The registers from `first` on that the instruction takes: `count`, or up to the end of the open list. */
value_list take_list(const translator *t, int first, int count);
/* Once no guard can resume at the instruction that takes the open list. */
void drop_list(const translator *t);
int wanted_results(const translator *t);
/* Goes on after the instruction's call, whose results are in the slots from its function's on. */
enum aftermath { NOTHING_RAN, LUA_RAN, C_RAN };
void finish_call(const translator *t, value_list results, enum aftermath ran);
void finish_call_with(const translator *t, const graft_slot *results, int count);
/* Moves the values down to `slot`, where they take the place of all that is above. */
value_list move_list(const translator *t, value_list values, int slot);
/* Where the region's own function was called, below any extra arguments. */
graft_value restore_called_address(const translator *t);
void move_list_to_memory(const translator *t, value_list values, graft_value to);
void close_frame_variables(const translator *t, int first);
void translate_return(const translator *t);
void translate_vararg(const translator *t);
void translate_get_vararg(const translator *t);

#endif
