/* The ranges of induction variables. */
#ifndef CORE_OPT_INDUCTION_H
#define CORE_OPT_INDUCTION_H

#include "core/builder/range.h"

/* For ir_pass.range_in_loop, in a pass that splits nothing. Needs: an analysed function. */
ir_range induction_range(const ir_function *function, ir_ref parameter, ir_range entering);

#endif
