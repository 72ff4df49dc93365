/* Moves pure values down into the one, rarer block that uses them. */
#ifndef CORE_OPT_SINK_H
#define CORE_OPT_SINK_H

#include "core/ir/ir.h"

/* By instruction, for ir_pass.deferred. Needs: a cleaned function. */
bool *sink_choose(const ir_function *function);

#endif
