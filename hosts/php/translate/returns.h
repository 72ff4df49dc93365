/* Leaving a frame. */
#ifndef GRAFT_PHP_TRANSLATE_RETURNS_H
#define GRAFT_PHP_TRANSLATE_RETURNS_H

#include "hosts/php/translate/translation.h"

#define NO_SLOT UINT32_MAX

/* Releases the innermost frame's variables, but for the one that is kept, and then the object or closure of
 * an inlined one. With `is_copied` the VM would keep a copy, and release that variable too. It may exit in
 * between, with null in those that it has released. */
void release_frame(translation *t, uint32_t kept, bool is_copied);

#endif
