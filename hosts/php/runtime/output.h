/* Output that stays in a buffer, and so runs no handler. */
#ifndef GRAFT_PHP_RUNTIME_OUTPUT_H
#define GRAFT_PHP_RUNTIME_OUTPUT_H

#include "hosts/php/vm/host.h"

/* Whether all output stays in a buffer until the program asks for it. */
bool output_is_buffered(void);
/* Returns 0, having done nothing, unless that is so. May end the request at the memory limit. */
uint32_t output_append(const zend_string *text);

#endif
