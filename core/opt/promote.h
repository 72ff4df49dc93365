/* Keeps the contents of memory in registers across joins and round loops, where forwarding forgets them. */
#ifndef CORE_OPT_PROMOTE_H
#define CORE_OPT_PROMOTE_H

#include "core/ir/ir.h"

/* Needs: a cleaned function.  Leaves: a new one, analysed and cleaned, or NULL if too little would be gained.
 */
ir_function *promote_loads(const ir_function *function, unsigned build_flags);

#endif
