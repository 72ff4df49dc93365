/* Named arguments, for a callee that the recording names. Their call is on the VM's stack. */
#ifndef GRAFT_PHP_TRANSLATE_NAMED_ARGUMENTS_H
#define GRAFT_PHP_TRANSLATE_NAMED_ARGUMENTS_H

#include "hosts/php/translate/values.h"

/* Guards the callee. Returns false unless the opline's name is that of a free parameter, taken by value. */
bool can_pass_by_name(translation *t);
/* Follows that, and makes room for the argument. Returns its address. */
graft_value place_named_argument(translation *t);
/* Gives their defaults to the parameters that were left out. Returns false, having only guarded, if it
 * cannot. */
bool fill_skipped_arguments(translation *t);

#endif
