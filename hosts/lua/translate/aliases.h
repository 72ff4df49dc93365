/* The alias classes of Lua's memory. */
#ifndef GRAFT_LUA_TRANSLATE_ALIASES_H
#define GRAFT_LUA_TRANSLATE_ALIASES_H

#include "graft.h"
#include "hosts/lua/vm/api.h"

#define ALIAS_SLOTS GRAFT_ALIAS(0)
#define ALIAS_FRAMES GRAFT_ALIAS(1) /* Threads and their CallInfos. */
#define ALIAS_ARRAY GRAFT_ALIAS(2)
#define ALIAS_HINT GRAFT_ALIAS(3) /* Where the search for a length starts. */
#define ALIAS_LIMIT (LUA_VERSION_NUM == 504 ? ALIAS_HINT : ALIAS_ARRAY)
#define ALIAS_NODES GRAFT_ALIAS(4) /* Where they are, their keys and their chains. */
#define ALIAS_METATABLE GRAFT_ALIAS(5)
#define ALIAS_FLAGS GRAFT_ALIAS(6)
#define ALIAS_COLLECTOR GRAFT_ALIAS(7)
#define ALIAS_UPVALUES GRAFT_ALIAS(8) /* Which ones a closure has, and where their cells are. */
#define ALIAS_FOUND GRAFT_ALIAS(61)   /* What quick_get and quick_set leave in `found`. */
#define ALIAS_STACK_END GRAFT_ALIAS(62)

/* Values live in families: upvalue cells, elements (and entries under any key but a short string), and
 * fields, grouped by name. A family has one class for tags, then one for each kind of payload, so that a
 * store that keeps a value's type disturbs only loads of that type. A set of families is the set of their tag
 * classes. */
enum { CLASSES_PER_FAMILY = 7, FIELD_GROUPS = 5, FIRST_FAMILY_CLASS = 9 };
#define FAMILY(number) GRAFT_ALIAS(FIRST_FAMILY_CLASS + (number)*CLASSES_PER_FAMILY)
#define FAMILY_CELLS FAMILY(0)
#define FAMILY_ELEMENTS FAMILY(1)
#define FAMILY_FIELDS (FAMILY(2) | FAMILY(3) | FAMILY(4) | FAMILY(5) | FAMILY(6))
#define WHOLE_FAMILIES(families) ((families) * ((1u << CLASSES_PER_FAMILY) - 1))

#define ALIAS_SHAPE (ALIAS_ARRAY | ALIAS_HINT | ALIAS_NODES | ALIAS_FLAGS)
#define ALIAS_TABLES (ALIAS_SHAPE | ALIAS_METATABLE | WHOLE_FAMILIES(FAMILY_ELEMENTS | FAMILY_FIELDS))
#define ALIAS_STACK (ALIAS_SLOTS | WHOLE_FAMILIES(FAMILY_CELLS))
#define ALIAS_LOOKUP (ALIAS_HINT | ALIAS_FLAGS) /* What looking into a table may change. */
#define ALIAS_GROWTH ((ALIAS_TABLES & ~ALIAS_METATABLE) | ALIAS_COLLECTOR) /* And adding a key. */

#endif
