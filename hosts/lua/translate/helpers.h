/* The C functions that compiled code calls. */
#ifndef GRAFT_LUA_HELPERS_H
#define GRAFT_LUA_HELPERS_H

#include "graft.h"

/* Lua 5.3 may give a closure that it has made before. */
#define CLOSURE_FLAGS (LUA_VERSION_NUM == 503 ? 0 : GRAFT_FRESH)
#define FRAME_ALIASES (ALIAS_SLOTS | ALIAS_FRAMES | ALIAS_COLLECTOR)

/* Each has its signature and flags, then what it reads and what it writes. */
/* clang-format off */
#define LUA_HELPERS(X)                                                                                       \
    X(table_barrier,     "v:pp",     GRAFT_COLD,      ALIAS_COLLECTOR, ALIAS_COLLECTOR)                      \
    X(forward_barrier,   "v:ppp",    GRAFT_COLD,      ALIAS_COLLECTOR, ALIAS_COLLECTOR)                      \
    X(upvalue_barrier,   "v:ppp",    GRAFT_COLD,      ALIAS_COLLECTOR | ALIAS_UPVALUES, ALIAS_COLLECTOR)     \
    X(pay_collector,     "v:p",      GRAFT_COLD,      ALIAS_COLLECTOR, ALIAS_COLLECTOR)                      \
    X(keep_character,    "p:pi",     GRAFT_COLD,      ALIAS_COLLECTOR, ALIAS_COLLECTOR)                      \
    X(get_beyond_limit,  "p:pl",     0,               ALIAS_SHAPE, ALIAS_HINT)                               \
    X(hash_get_name,     "p:ppi",    GRAFT_REMOVABLE, ALIAS_NODES, 0)                                        \
    X(hash_get_integer,  "p:pl",     GRAFT_REMOVABLE, ALIAS_NODES, 0)                                        \
    X(hash_get_object,   "p:pip",    GRAFT_REMOVABLE, ALIAS_NODES, 0)                                        \
    X(table_length,      "l:pp",     0,               ALIAS_SHAPE | FAMILY_ELEMENTS, ALIAS_LOOKUP)           \
    X(quick_get,         "p:pilil",  0,               ALIAS_TABLES, ALIAS_LOOKUP | ALIAS_FOUND)              \
    X(quick_set,         "i:ppilil", 0,               ALIAS_TABLES | ALIAS_COLLECTOR, ALIAS_GROWTH | ALIAS_FOUND) \
    X(place_field,       "p:ppp",    0,               ALIAS_TABLES | ALIAS_COLLECTOR, ALIAS_GROWTH)          \
    X(put_element,       "i:pplil",  0,               ALIAS_TABLES | ALIAS_COLLECTOR, ALIAS_GROWTH)          \
    X(quick_equal,       "i:pilil",  0,               ALIAS_TABLES, ALIAS_FLAGS)                             \
    X(step_pairs,        "i:pi",     0,               ALIAS_TABLES | ALIAS_SLOTS, ALIAS_SLOTS)               \
    X(new_table,         "p:pp",     GRAFT_FRESH,     ALIAS_COLLECTOR, ALIAS_COLLECTOR)                      \
    X(new_sunk_table,    "p:ppp",    GRAFT_FRESH,     ALIAS_COLLECTOR | ALIAS_STACK, ALIAS_COLLECTOR)        \
    X(store_field_anew,  "i:ppppil", 0,               ALIAS_TABLES | ALIAS_COLLECTOR, ALIAS_GROWTH)          \
    X(store_list,        "i:ppii",   0,               ALIAS_TABLES | ALIAS_SLOTS | ALIAS_COLLECTOR, ALIAS_GROWTH) \
    X(settle_frames,     "v:pi",     0,               GRAFT_ALIAS_ALL, ALIAS_TABLES)                         \
    X(join_values,       "p:ppp",    0,               ALIAS_SLOTS | ALIAS_COLLECTOR, ALIAS_COLLECTOR)        \
    X(strings_equal,     "i:pp",     GRAFT_REMOVABLE, ALIAS_FRAMES, 0)                                       \
    X(compare_strings,   "i:pp",     GRAFT_REMOVABLE, ALIAS_FRAMES, 0)                                       \
    X(compare_substring, "p:ppllp",  GRAFT_REMOVABLE, ALIAS_FRAMES, 0)                                       \
    X(new_closure,       "p:pppp",   CLOSURE_FLAGS,   ALIAS_UPVALUES | ALIAS_COLLECTOR, ALIAS_COLLECTOR)     \
    X(close_upvalues,    "v:pp",     0,               ALIAS_STACK | ALIAS_UPVALUES | ALIAS_COLLECTOR,        \
                                                      ALIAS_STACK | ALIAS_UPVALUES | ALIAS_COLLECTOR)        \
    X(float_modulo,      "d:dd",     GRAFT_REMOVABLE, 0, 0)                                                  \
    X(float_power,       "d:dd",     GRAFT_REMOVABLE, 0, 0)                                                  \
    X(quick_pow,         "d:dd",     GRAFT_REMOVABLE, 0, 0)                                                  \
    X(float_remainder,   "d:dd",     GRAFT_REMOVABLE, 0, 0)                                                  \
    X(atan2,             "d:dd",     GRAFT_REMOVABLE, 0, 0)                                                  \
    X(acos,              "d:d",      GRAFT_REMOVABLE, 0, 0)                                                  \
    X(asin,              "d:d",      GRAFT_REMOVABLE, 0, 0)                                                  \
    X(tan,               "d:d",      GRAFT_REMOVABLE, 0, 0)                                                  \
    X(sin,               "d:d",      GRAFT_REMOVABLE, 0, 0)                                                  \
    X(cos,               "d:d",      GRAFT_REMOVABLE, 0, 0)                                                  \
    X(exp,               "d:d",      GRAFT_REMOVABLE, 0, 0)                                                  \
    X(log,               "d:d",      GRAFT_REMOVABLE, 0, 0)                                                  \
    X(log10,             "d:d",      GRAFT_REMOVABLE, 0, 0)                                                  \
    X(compare_mixed,     "i:ld",     GRAFT_REMOVABLE, 0, 0)                                                  \
    X(random_up_to,      "l:pl",     0,               0, 0)                                                  \
    X(prepare_loop,      "i:p",      0,               ALIAS_SLOTS, ALIAS_SLOTS)                              \
    X(move_values,       "v:ppii",   0,               ALIAS_STACK, ALIAS_SLOTS)                              \
    X(move_values_up,    "v:pi",     0,               ALIAS_STACK, ALIAS_SLOTS)                              \
    X(copy_varargs,      "i:pppi",   0,               ALIAS_SLOTS | ALIAS_FRAMES, ALIAS_STACK)               \
    X(unpack_varargs,    "i:pppi",   0,               ALIAS_TABLES | ALIAS_FRAMES, ALIAS_STACK)              \
    X(pick_vararg,       "v:ppi",    0,               ALIAS_SLOTS, ALIAS_SLOTS)                              \
    X(open_frame,        "p:ppi",    0,               FRAME_ALIASES, FRAME_ALIASES)                          \
    X(charge_steps,      "v:pi",     GRAFT_COLD,      ALIAS_FRAMES, ALIAS_FRAMES)                            \
    X(mark_to_close,     "i:pp",     0,               GRAFT_ALIAS_ALL, ALIAS_FRAMES)                         \
    X(mark_closing_value, "i:pp",    0,               GRAFT_ALIAS_ALL, ALIAS_FRAMES | ALIAS_SLOTS)           \
    X(add_call_after,    "p:pp",     GRAFT_COLD,      FRAME_ALIASES, ALIAS_FRAMES | ALIAS_COLLECTOR)         \
    X(next_call,         "p:pp",     GRAFT_COLD,      GRAFT_ALIAS_ALL, ALIAS_FRAMES | ALIAS_COLLECTOR)       \
    X(call_c_function,   "i:pppii",  0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)                      \
    X(has_c_call_handler, "i:pil",   0,               ALIAS_TABLES, ALIAS_FLAGS)                             \
    X(call_c_handler,    "i:pppii",  0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)                      \
    X(finish_callee,     "i:ppii",   0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)                      \
    X(suspend_thread,    "v:pppii",  0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)                      \
    X(run_slowly,        "i:pp",     0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)

/* Those whose address comes with each call. */
#define LUA_INDIRECT_HELPERS(X)                                                                              \
    X(region,            "i:ppp",    0,               GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL)                      \
    X(reading_shortcut,  "i:ppi",    0,               GRAFT_ALIAS_ALL, ALIAS_SLOTS | ALIAS_LOOKUP | ALIAS_COLLECTOR) \
    X(changing_shortcut, "i:ppi",    0,               GRAFT_ALIAS_ALL, ALIAS_SLOTS | ALIAS_TABLES | ALIAS_COLLECTOR)
/* clang-format on */

#define HELPER_NUMBER(name, ...) HELPER_##name,
typedef enum helper_id {
    LUA_HELPERS(HELPER_NUMBER) LUA_INDIRECT_HELPERS(HELPER_NUMBER) HELPER_COUNT
} helper_id;

extern const graft_helper_row helper_rows[HELPER_COUNT];

#define HELPER(name) (&helper_rows[HELPER_##name])
#define CALL(t, name, ...) GRAFT_CALL(t, HELPER(name), __VA_ARGS__)

#endif
