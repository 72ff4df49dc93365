/* Records traces by single-stepping the interpreter. */
#ifndef GRAFT_PHP_TRANSLATE_RECORD_H
#define GRAFT_PHP_TRANSLATE_RECORD_H

#include "hosts/php/vm/host.h"

/* Interprets from EG(current_execute_data) until the trace is long enough. Returns false if that ended this
 * run of the VM. A trace that starts meanwhile, in a callback or another fiber, cuts this one short. */
bool record_trace(void);

#endif
