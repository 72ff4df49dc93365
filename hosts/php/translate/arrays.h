/* Arrays and their elements. */
#ifndef GRAFT_PHP_TRANSLATE_ARRAYS_H
#define GRAFT_PHP_TRANSLATE_ARRAYS_H

#include "hosts/php/translate/places.h"

graft_value array_field(translation *t, graft_value array, size_t offset);
graft_value array_length(translation *t, value array);
graft_value is_packed(translation *t, graft_value array);
#define ITERATOR_COUNT_MASK 0xff0000 /* among an array's flags */
void set_length(translation *t, graft_value array, graft_value used, graft_value count);
/* A missing element is a place that is undefined. */
place find_element(translation *t, graft_value array, value key, bool may_be_missing);
graft_value copy_if_shared(translation *t, place holder, value array);
/* Unless `may_exit`, require_room_to_append() must come first. */
place append_element(translation *t, graft_value array, bool may_exit);
void require_room_to_append(translation *t, graft_value array);

#endif
