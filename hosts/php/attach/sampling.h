/* Finds hot code with no signal and no thread. Function entries and loop headers count from the time that
 * their script is loaded, on one counter. Each few hundred counts are credited to the site where they run
 * out, which is armed only once it has a region. */
#ifndef GRAFT_PHP_ATTACH_SAMPLING_H
#define GRAFT_PHP_ATTACH_SAMPLING_H

#include "hosts/php/vm/host.h"

/* Call it in the first request, so that its hooks lie outside opcache's and see scripts where they stay. */
void sampling_start(void);
void sampling_stop(void);

/* A vm_listener's `on_count`. */
bool take_sample(zend_execute_data *frame);
/* Makes a unit for a function that no sample has found, if few have been made since the last tick. One
 * trait may run in thousands of scopes. */
bool sampling_admits(const zend_function *function);

#endif
