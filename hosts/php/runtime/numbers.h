/* Arithmetic for compiled code. */
#ifndef GRAFT_PHP_RUNTIME_NUMBERS_H
#define GRAFT_PHP_RUNTIME_NUMBERS_H

#include "hosts/php/vm/host.h"

/* ZEND_LONG_MIN if PHP's result might be a float. */
zend_long integer_power(zend_long base, zend_long exponent);

/* fmod(), which some C libraries work out a bit at a time. */
double float_remainder(double dividend, double divisor);

/* 1 or 0 for a value of any type that a program can hold, or TRUTH_UNKNOWN if the VM has more to do. */
#define TRUTH_UNKNOWN 2
uint32_t value_truth(uint32_t tag, uint64_t payload);

#endif
