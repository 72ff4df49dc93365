/* Keeps Graft's handlers out of opcache's file cache, which can name only the VM's own.
 *
 * A worker that compiles a script puts it in shared memory first, where others may run it at once, and writes
 * the file from there. So while any worker compiles, none may change a script that it has not changed before.
 * That goes for workers of a pool without a file cache too. */
#ifndef GRAFT_PHP_VM_FILE_CACHE_H
#define GRAFT_PHP_VM_FILE_CACHE_H

#include "hosts/php/vm/host.h"

/* For module start-up and shutdown. Returns false if workers have no way to tell each other. */
bool file_cache_open(void);
void file_cache_close(void);
/* For the start of a request, even one without Graft. */
void file_cache_watch(void);
/* Called whenever PHP has compiled a function. */
void file_cache_note_compiling(void);
/* For the end of a request, which a fatal error may bring in the middle of compiling. */
void file_cache_end_request(void);

/* Whether every script that this process has loaded so far is safe to change. */
bool file_cache_is_settled(void);
/* Whether opcache has loaded these from a file into the request's own memory. */
bool file_cache_has_lent(const zend_op *opcodes);

#endif
