/* Tuples: short list literals that are taken apart at once, as in a swap or a return of several values. */
#ifndef GRAFT_PHP_TRANSLATE_TUPLES_H
#define GRAFT_PHP_TRANSLATE_TUPLES_H

#include "hosts/php/translate/values.h"

/* The empty array for the list literal that begins at this opline, or 0 if that is no tuple. */
graft_value start_tuple(translation *t);
/* Frees a temporary that was made as a tuple. Returns false, having done nothing, for any other. */
bool free_tuple(translation *t, value freed);

#endif
