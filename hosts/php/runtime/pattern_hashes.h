/* The hashes of patterns, by which PHP finds their compiled forms. */
#ifndef GRAFT_PHP_RUNTIME_PATTERN_HASHES_H
#define GRAFT_PHP_RUNTIME_PATTERN_HASHES_H

#include "hosts/php/vm/host.h"

/* Sees to it that the string has its hash. */
void pattern_supply_hash(zend_string *pattern);
/* For the end of a thread. */
void pattern_hashes_free(void);

#endif
