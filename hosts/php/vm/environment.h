/* What the adapter must know of the PHP around it: other extensions, and opcache's shared memory. */
#ifndef GRAFT_PHP_VM_ENVIRONMENT_H
#define GRAFT_PHP_VM_ENVIRONMENT_H

#include "hosts/php/vm/host.h"

bool setting_is_on(const char *name);

/* Whether the process may serve many requests. */
bool environment_is_server(void);

bool environment_has_file_cache(void);

/* Why Graft cannot run in this request, or NULL if it can. */
const char *environment_conflict(void);

/* Has the function told of a conflict that begins in mid-request, as by ini_set(). NULL ends that. */
void environment_watch(void (*on_conflict)(const char *why));

/* A number that changes whenever opcache empties its shared memory, which it does only between this process's
 * requests. 0 if nothing may be kept for later requests. */
uint32_t environment_generation(void);

#endif
