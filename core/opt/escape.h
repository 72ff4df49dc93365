/* Keeps new objects in registers, and makes them only where they escape. */
#ifndef CORE_OPT_ESCAPE_H
#define CORE_OPT_ESCAPE_H

#include "core/ir/ir.h"

/* Needs: a cleaned function.  Leaves: a new one, analysed and cleaned, or NULL if no allocation is worth
 * sinking. */
ir_function *escape_sink_allocations(const ir_function *function, unsigned build_flags);

#endif
