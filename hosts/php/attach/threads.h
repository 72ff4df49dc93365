/* Gives an engine, and all that goes with it, to each thread that runs PHP. */
#ifndef GRAFT_PHP_ATTACH_THREADS_H
#define GRAFT_PHP_ATTACH_THREADS_H

#include "hosts/php/vm/host.h"

/* For module start-up and shutdown, and the thread that those run on. */
bool threads_start(const char **why_not);
void threads_stop(void);
/* For the start of a request. Both this and the first return false and a static reason if there is no engine.
 */
bool thread_attach(const char **why_not);

#endif
