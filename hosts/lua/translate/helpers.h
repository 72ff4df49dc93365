/* The alias classes of Lua's memory, and the C functions that compiled code calls. */
#ifndef GRAFT_LUA_HELPERS_H
#define GRAFT_LUA_HELPERS_H

#include "hosts/lua/translate/profile.h"

#define ALIAS_SLOTS GRAFT_ALIAS(0)
#define ALIAS_FRAMES GRAFT_ALIAS(1) /* Threads and their CallInfos. */
#define ALIAS_ARRAY GRAFT_ALIAS(2)
#define ALIAS_LIMIT GRAFT_ALIAS(3)
#define ALIAS_NODES GRAFT_ALIAS(4) /* Where they are, their keys and their chains. */
#define ALIAS_METATABLE GRAFT_ALIAS(5)
#define ALIAS_FLAGS GRAFT_ALIAS(6)
#define ALIAS_COLLECTOR GRAFT_ALIAS(7)
#define ALIAS_UPVALUES GRAFT_ALIAS(8) /* Which ones a closure has, and where their cells are. */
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

#define ALIAS_SHAPE (ALIAS_ARRAY | ALIAS_LIMIT | ALIAS_NODES | ALIAS_FLAGS)
#define ALIAS_TABLES (ALIAS_SHAPE | ALIAS_METATABLE | WHOLE_FAMILIES(FAMILY_ELEMENTS | FAMILY_FIELDS))
#define ALIAS_STACK (ALIAS_SLOTS | WHOLE_FAMILIES(FAMILY_CELLS))
#define ALIAS_LOOKUP (ALIAS_LIMIT | ALIAS_FLAGS) /* What looking into a table may change. */
#define ALIAS_GROWTH ((ALIAS_TABLES & ~ALIAS_METATABLE) | ALIAS_COLLECTOR) /* And adding a key. */

/* Signatures give the result, then the parameters: v void, i i32, l i64, d f64, p pointer. */
/* clang-format off */
#define LUA_HELPERS(X)                                                                                        \
    X(table_barrier,      "vpp",     GRAFT_COLD,      ALIAS_COLLECTOR, ALIAS_COLLECTOR)                       \
    X(forward_barrier,    "vppp",    GRAFT_COLD,      ALIAS_COLLECTOR, ALIAS_COLLECTOR)                       \
    X(keep_character,     "ppi",     GRAFT_COLD,      ALIAS_COLLECTOR, ALIAS_COLLECTOR)                       \
    X(table_get_integer,  "ppl",     0,               ALIAS_SHAPE, ALIAS_LIMIT)                               \
    X(hash_get_integer,   "ppl",     GRAFT_REMOVABLE, ALIAS_NODES, 0)                                         \
    X(table_length,       "lp",      0,               ALIAS_SHAPE | FAMILY_ELEMENTS, ALIAS_LOOKUP)            \
    X(quick_get,          "ppilil",  0,               ALIAS_TABLES, ALIAS_LOOKUP)                             \
    X(quick_set,          "ippilil", 0,               ALIAS_TABLES | ALIAS_COLLECTOR, ALIAS_GROWTH)           \
    X(place_field,        "pppp",    0,               ALIAS_TABLES | ALIAS_COLLECTOR, ALIAS_GROWTH)           \
    X(place_element,      "pppl",    0,               ALIAS_TABLES | ALIAS_COLLECTOR, ALIAS_GROWTH)           \
    X(quick_equal,        "ipilil",  0,               ALIAS_TABLES, ALIAS_FLAGS)                              \
    X(step_pairs,         "ipi",     0,               ALIAS_TABLES | ALIAS_SLOTS, ALIAS_SLOTS)                \
    X(new_table,          "ppp",     GRAFT_FRESH,     ALIAS_COLLECTOR, ALIAS_COLLECTOR)                       \
    X(new_sunk_table,     "pppp",    GRAFT_FRESH,     ALIAS_COLLECTOR | ALIAS_STACK, ALIAS_COLLECTOR)         \
    X(store_field_anew,   "ippppil", 0,               ALIAS_TABLES | ALIAS_COLLECTOR, ALIAS_GROWTH)           \
    X(store_list,         "ippii",   0,               ALIAS_TABLES | ALIAS_SLOTS | ALIAS_COLLECTOR, ALIAS_GROWTH)           \
    X(join_values,        "ppppp",   0,               ALIAS_SLOTS | ALIAS_COLLECTOR, ALIAS_COLLECTOR)         \
    X(compare_strings,    "ipp",     GRAFT_REMOVABLE, ALIAS_FRAMES, 0)                                        \
    X(new_closure,        "ppppp",   GRAFT_FRESH,     ALIAS_UPVALUES | ALIAS_COLLECTOR, ALIAS_COLLECTOR)      \
    X(close_upvalues,     "vpp",     0,               ALIAS_STACK | ALIAS_UPVALUES | ALIAS_COLLECTOR,         \
                                                      ALIAS_STACK | ALIAS_UPVALUES | ALIAS_COLLECTOR)         \
    X(float_modulo,       "ddd",     GRAFT_REMOVABLE, 0, 0)                                                   \
    X(float_power,        "ddd",     GRAFT_REMOVABLE, 0, 0)                                                   \
    X(float_remainder,    "ddd",     GRAFT_REMOVABLE, 0, 0)                                                   \
    X(atan2,              "ddd",     GRAFT_REMOVABLE, 0, 0)                                                   \
    X(tan,                "dd",      GRAFT_REMOVABLE, 0, 0)                                                   \
    X(sin,                "dd",      GRAFT_REMOVABLE, 0, 0)                                                   \
    X(cos,                "dd",      GRAFT_REMOVABLE, 0, 0)                                                   \
    X(exp,                "dd",      GRAFT_REMOVABLE, 0, 0)                                                   \
    X(log,                "dd",      GRAFT_REMOVABLE, 0, 0)                                                   \
    X(compare_mixed,      "ild",     GRAFT_REMOVABLE, 0, 0)                                                   \
    X(random_up_to,       "lpl",     0,               0, 0)                                                   \
    X(prepare_loop,       "ip",      0,               ALIAS_SLOTS, ALIAS_SLOTS)                               \
    X(move_values,        "vppii",   0,               ALIAS_STACK, ALIAS_SLOTS)                               \
    X(copy_varargs,       "ipppi",   0,               ALIAS_SLOTS | ALIAS_FRAMES, ALIAS_STACK)                \
    X(open_frame,         "ppi",     0,               ALIAS_SLOTS | ALIAS_FRAMES, ALIAS_SLOTS | ALIAS_FRAMES) \
    X(mark_to_close,      "ipp",     0,               GRAFT_ALIAS_ALL, ALIAS_FRAMES)                          \
    X(next_call,          "ppp",     GRAFT_COLD,      GRAFT_ALIAS_ALL, ALIAS_FRAMES | ALIAS_COLLECTOR)        \
    X(call_c_function,    "ipppii",  0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)                       \
    X(suspend_thread,     "vpppii",  0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)                       \
    X(run_slowly,         "ipi",     0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)

/* Those whose address comes with each call. */
#define LUA_INDIRECT_HELPERS(X)                                                                               \
    X(region,             "ippp",    0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)                       \
    X(reading_shortcut,   "ippi",    0,               GRAFT_ALIAS_ALL, ALIAS_SLOTS | ALIAS_LOOKUP | ALIAS_COLLECTOR) \
    X(changing_shortcut,  "ippi",    0,               GRAFT_ALIAS_ALL, ALIAS_SLOTS | ALIAS_TABLES | ALIAS_COLLECTOR)
/* clang-format on */

#define HELPER_NUMBER(name, ...) HELPER_##name,
typedef enum helper_id {
    LUA_HELPERS(HELPER_NUMBER) LUA_INDIRECT_HELPERS(HELPER_NUMBER) HELPER_COUNT
} helper_id;

/* Declared to the engine when first asked for. NULL when memory is short. */
const graft_helper *find_helper(adapter *self, helper_id which);

#endif
