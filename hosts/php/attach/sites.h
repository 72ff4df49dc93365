/* Enters compiled code from the interpreter. */
#ifndef GRAFT_PHP_ATTACH_SITES_H
#define GRAFT_PHP_ATTACH_SITES_H

#include "hosts/php/vm/host.h"

/* A vm_listener's `on_stop`. */
const void *stop_at_site(zend_execute_data *frame, bool is_sample);

#endif
