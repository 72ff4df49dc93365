/* Arithmetic for compiled code. */
#ifndef GRAFT_PHP_RUNTIME_NUMBERS_H
#define GRAFT_PHP_RUNTIME_NUMBERS_H

#include "hosts/php/vm/host.h"

/* ZEND_LONG_MIN if PHP's result might be a float. */
zend_long integer_power(zend_long base, zend_long exponent);

#endif
