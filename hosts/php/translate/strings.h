/* Strings and their bytes. */
#ifndef GRAFT_PHP_TRANSLATE_STRINGS_H
#define GRAFT_PHP_TRANSLATE_STRINGS_H

#include "hosts/php/translate/places.h"

graft_value string_length(translation *t, value string);
graft_value string_byte(translation *t, value string, graft_value index);
value character(translation *t, graft_value code);
value new_string(translation *t, graft_value address);
bool is_printable(value piece);
value as_string(translation *t, value piece);
value append_string(translation *t, value left, value right);
bool read_character(translation *t, value string, value index);
bool write_character(translation *t, place holder, value string, value index, value written);
void forget_rope(translation *t);

#endif
