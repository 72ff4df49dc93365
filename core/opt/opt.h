/* The optimiser: all that happens between building and lowering. */
#ifndef CORE_OPT_OPT_H
#define CORE_OPT_OPT_H

#include "core/ir/ir.h"

/* What GRAFT_OPT can switch off. */
enum opt_pass {
    OPT_FOLD = 1 << 0,
    OPT_CSE = 1 << 1,
    OPT_MEMORY = 1 << 2,
    OPT_RANGES = 1 << 3,
    OPT_PEEL = 1 << 4,
    OPT_HOIST = 1 << 5,
    OPT_SELECT = 1 << 6,
    OPT_SINK = 1 << 7,
    OPT_PROMOTE = 1 << 8,
    OPT_INDUCTION = 1 << 9,
    OPT_VECTORISE = 1 << 10,
    OPT_REPLAY = 1 << 11, /* without it, only what the function's own builder did is done */
    OPT_ESCAPE = 1 << 12,
    OPT_VERSION = 1 << 13,
    OPT_DUPLICATE = 1 << 14,
    OPT_REVECTORISE = 1 << 15
};

/* Adds the passes of a list such as "-cse, -peel", which may be NULL. If a word is no pass, adds none and
 * returns false. */
bool opt_read_passes(const char *list, unsigned *disabled);
/* The builder's flags with those passes off. */
unsigned opt_build_flags(unsigned disabled);

/* Needs: verified SSA, analysed.  Leaves: this function or a new one, analysed and cleaned, without
 * floor_div, floor_mod or GRAFT_INITIAL stores. */
ir_function *opt_run(ir_function *function, unsigned disabled);

/* For GRAFT_STRESS: before each guard that can be resumed, counts *countdown down and takes the guard's exit,
 * flagged IR_FORCED, when it reaches 0. */
ir_function *opt_force_exits(const ir_function *function, uint64_t countdown_address);

#endif
