/* Operations on numbers. A TYPE_UNDEFINED result means that there is no native way. */
#ifndef GRAFT_PHP_TRANSLATE_ARITHMETIC_H
#define GRAFT_PHP_TRANSLATE_ARITHMETIC_H

#include "hosts/php/translate/values.h"

bool is_number(value tested);
value calculate(translation *t, uint8_t opcode, value left, value right);
graft_value as_float(translation *t, value number);
value float_to_integer(translation *t, graft_value number);
/* Guards that a float is whole, and gives it as an integer. Other values stay as they are. */
value integer_if_whole(translation *t, value number);
/* A plainly written number becomes an int or a float, in some ways of translating the opline. The string is
 * still to be dropped. */
value number_if_plain(translation *t, value operand, uint8_t opcode);
value to_integer(translation *t, value from);
value integer_or_float(translation *t, graft_value is_float, graft_value integer, graft_value real);
void require_safe_divisor(translation *t, graft_value divisor);

#endif
