/* References, and the static and global variables that they bind. Compiled code calls these while its frames
 * are not written back, so none runs PHP code, warns or throws. Those that allocate may end the request at
 * the memory limit. */
#ifndef GRAFT_PHP_RUNTIME_REFERENCES_H
#define GRAFT_PHP_RUNTIME_REFERENCES_H

#include "hosts/php/vm/host.h"

/* Makes the value a reference if it is none, and returns that with one more count. */
zend_reference *reference_share(zval *value);
/* Trades a count on the reference for one on its value. */
void reference_unwrap(zend_reference *reference);
/* `target = &source`. Returns a release_status; if it refuses, the interpreter can start the assignment
 * again. `is_source_safe` says that freeing what the target holds cannot free the source. */
uint32_t reference_bind(zval *target, zval *source, uint32_t is_source_safe);

/* These bind the variable if this is its first use, and take no count. The static one lies at `offset` in its
 * table, and gives NULL if an expression has to be evaluated first. */
zend_reference *reference_to_static(zend_op_array *running, uint32_t offset);
zend_reference *reference_to_global(zend_string *name, zend_ulong hash);

/* The value of a global variable, which is undefined if there is none. */
zval *global_find(zend_string *name);
/* Tells the cycle collector what releasing a copy of $GLOBALS would, and returns a release_status. */
uint32_t globals_release_copy(zend_array *globals);

#endif
