/* Where a path keeps its virtual tables: in the region's registers. */
#ifndef GRAFT_LUA_TRANSLATE_VIRTUAL_PARTS_H
#define GRAFT_LUA_TRANSLATE_VIRTUAL_PARTS_H

#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/sinking.h"

/* A table's registers. A field's key is its type plus 1, or 0 while it has no value. */
enum { PART_TEMPLATE, PART_METATABLE, PART_HOLDERS, PART_FIELDS = PART_HOLDERS + VIRTUAL_SLOT_LIMIT / 32 };
enum { PARTS = PART_FIELDS + VIRTUAL_FIELD_LIMIT };
_Static_assert(REGISTER_VIRTUAL + VIRTUAL_TABLES * PARTS <= GRAFT_REGISTERS, "every part needs a register");

static inline uint32_t register_of(value_type table, int part)
{
    return REGISTER_VIRTUAL + (table - TYPE_VIRTUAL) * PARTS + (uint32_t)part;
}

static inline uint32_t key_of(const translator *t, value_type table, int part)
{
    uint32_t key;
    graft->get_register(t->builder, register_of(table, part), &key);
    return key;
}

static inline void set_part(const translator *t, value_type table, int part, uint32_t key, graft_value value)
{
    graft->set_register(t->builder, register_of(table, part), key, value);
}

static inline void set_template(const translator *t, value_type table, const table_template *template)
{
    set_part(t, table, PART_TEMPLATE, template->serial, pointer(t, template));
}

static inline void discard(const translator *t, value_type table)
{
    for (int part = 0; part < PARTS; part++)
        set_part(t, table, part, 0, 0);
}

/* A bit for each that exists. */
static inline unsigned virtual_tables(const translator *t)
{
    unsigned tables = 0;
    for (value_type table = TYPE_VIRTUAL; t->owner->sinking.has_sunk && table < TYPE_COUNT; table++)
        tables |= (unsigned)(key_of(t, table, PART_TEMPLATE) != 0) << (table - TYPE_VIRTUAL);
    return tables;
}

#endif
