/* Tuples: short list literals that are taken apart at once, as in a swap, a return of several values or a
 * comparison. */
#ifndef GRAFT_PHP_TRANSLATE_TUPLES_H
#define GRAFT_PHP_TRANSLATE_TUPLES_H

#include "hosts/php/translate/places.h"

/* The empty array for the list literal that begins at this opline, or 0 if that is no tuple. */
graft_value start_tuple(translation *t);
/* 0 unless the value is a temporary that was made as a tuple, and dies at this opline. */
uint32_t tuple_length(translation *t, value held);
/* Guards that it is as it was made. */
void require_intact_tuple(translation *t, value tuple);
/* Of any packed array. */
place list_place(translation *t, value list, uint32_t index);
void free_emptied_tuple(translation *t, value tuple);
/* Frees a temporary that was made as a tuple. Returns false, having done nothing, for any other. */
bool free_tuple(translation *t, value freed);

#endif
