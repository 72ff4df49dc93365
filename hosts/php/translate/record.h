/* Records traces by single-stepping the interpreter. */
#ifndef GRAFT_PHP_RECORD_H
#define GRAFT_PHP_RECORD_H

#include "hosts/php/host.h"

/* Set by whoever learns that a trace should start where the interpreter goes on. */
extern bool record_is_wanted;

/* Interprets from EG(current_execute_data) until the trace is long enough. Returns false if that ended this
 * run of the VM. A trace that starts meanwhile, in a callback or another fiber, cuts this one short. */
bool record_trace(void);

#endif
