/* Finding where a table keeps a key. */
#ifndef GRAFT_LUA_TRANSLATE_LOOKUP_H
#define GRAFT_LUA_TRANSLATE_LOOKUP_H

#include "hosts/lua/translate/translator.h"

graft_aliases family_of_field(const vm_string *name);
/* Where a short string key's value is, by the places recorded on a channel; it may hold nil. */
graft_value find_field(const translator *t, graft_value table, graft_value key, const vm_string *name,
                       int on);
graft_value find_through_chain(const translator *t, graft_slot object, graft_value key,
                               const vm_string *name);
graft_value is_in_array(const translator *t, graft_value table, graft_value key);
graft_value array_place(const translator *t, graft_value table, graft_value key);
graft_value find_element(const translator *t, graft_value table, graft_value key, unsigned routes);
/* Whether the table's metatable, if the routes allow for one, is known to lack the event. */
graft_value lacks_handler(const translator *t, graft_value table, vm_event event, unsigned routes);
graft_value is_known_to_lack(const translator *t, graft_value metatable, vm_event event);
graft_value holds_value(const translator *t, graft_value place, graft_aliases families);

#endif
