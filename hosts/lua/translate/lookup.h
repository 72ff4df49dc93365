/* Finding where a table keeps a key. */
#ifndef GRAFT_LUA_TRANSLATE_LOOKUP_H
#define GRAFT_LUA_TRANSLATE_LOOKUP_H

#include "hosts/lua/translate/values.h"

graft_aliases family_of_field(const vm_string *name);
/* Where a short string key's value is, by the places recorded on a channel; it may hold nil. A caller that
 * will guard the value's type names it as `expected`, and otherwise gives TYPE_ANY. */
value_place find_field(const translator *t, graft_value table, graft_value key, const vm_string *name, int on,
                       value_type expected);
/* Likewise with no guess. */
value_place search_for_field(const translator *t, graft_value table, graft_value key, const vm_string *name);
value_place find_by_address(const translator *t, graft_value table, graft_slot key);
value_place find_through_chain(const translator *t, graft_slot object, graft_value key,
                               const vm_string *name);
/* Whether the table's metatable, if the routes allow for one, is known to lack the event. */
graft_value lacks_handler(const translator *t, graft_value table, vm_event event, unsigned routes);
graft_value is_known_to_lack(const translator *t, graft_value metatable, vm_event event);
graft_value holds_value(const translator *t, value_place place, graft_aliases families);

/* Of a table, a userdata or a string. */
graft_value metatable_at(const translator *t, graft_slot object);

#endif
