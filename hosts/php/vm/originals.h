/* A thread-safe PHP 8.2 gives each thread its own copies of the built-in functions. Code that threads share
 * calls the originals, which the copies were made from. */
#ifndef GRAFT_PHP_VM_ORIGINALS_H
#define GRAFT_PHP_VM_ORIGINALS_H

#include "hosts/php/vm/host.h"

#if IS_THREAD_SAFE && PHP_VERSION_ID < 80300
/* For PHP's start-up. */
void originals_note(void);
/* Anything that is no such copy, NULL included, is its own original. */
zend_function *original_of(const zend_function *function);
#else
static inline void originals_note(void)
{
}

static inline zend_function *original_of(const zend_function *function)
{
    return (zend_function *)function;
}
#endif

#endif
