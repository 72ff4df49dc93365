/* Allocation sinking: virtual tables, and materialising them. */
#ifndef GRAFT_LUA_TRANSLATE_SINKING_H
#define GRAFT_LUA_TRANSLATE_SINKING_H

#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/translate/profile.h"
#include "hosts/lua/translate/translator.h"

enum { VIRTUAL_SLOT_LIMIT = 64, VIRTUAL_FIELD_LIMIT = 6, VIRTUAL_NODE_LIMIT = 8 };

static inline bool is_virtual(value_type type)
{
    return type >= TYPE_VIRTUAL;
}

static inline bool is_table_type(value_type type)
{
    return type == TYPE_TABLE || is_virtual(type);
}

/* These two return false, having ended nothing, where they do not apply. */
bool sink_new_table(const translator *t, const table_template *template);
bool translate_virtually(const translator *t);
/* NULL unless the type is that of a virtual table on this path. */
const table_template *template_of(const translator *t, value_type table);
graft_slot materialise(const translator *t, graft_slot value);
/* Before the path goes to one of these pcs: drops the tables that are dead, and brings the keys up
 * to date. */
void review_virtual_tables(const translator *t, int pc, int other_pc);
graft_value metatable_of_table(const translator *t, graft_slot table);
void set_virtual_metatable(const translator *t, graft_slot table, graft_value metatable);
void build_virtual_tables(const graft_exit *exit, lua_State *L);

#endif
