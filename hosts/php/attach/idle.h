/* Has FPM's workers compile between requests, while no client is waiting for them. */
#ifndef GRAFT_PHP_ATTACH_IDLE_H
#define GRAFT_PHP_ATTACH_IDLE_H

#include "hosts/php/vm/host.h"

/* Puts the hooks in place, in FPM, or takes them out. */
void idle_watch(bool on);
/* Follows units_end_request(). Leaves the pool, now or once the response has gone. */
void idle_end_request(void);

#endif
