/* A frequency sketch: tells which functions have lately had many samples, and keeps nothing for each. It may
 * take one function or thread for another. */
#ifndef GRAFT_PHP_ATTACH_SKETCH_H
#define GRAFT_PHP_ATTACH_SKETCH_H

#include "hosts/php/vm/host.h"

#define FREQUENT 7 /* samples */

/* Returns whether the function was frequent before these. It then stays so. */
bool sketch_add(const zend_op *opcodes, uint32_t samples);
/* The oplines are being freed. */
void sketch_forget(const zend_op *opcodes);

#endif
