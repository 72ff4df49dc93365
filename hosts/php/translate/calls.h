/* Beginning calls, and the room that they need. */
#ifndef GRAFT_PHP_TRANSLATE_CALLS_H
#define GRAFT_PHP_TRANSLATE_CALLS_H

#include "hosts/php/translate/values.h"

void begin_call(translation *t, value function, value object_or_scope, graft_value flags);
bool passes_by_reference(translation *t);
uint32_t scratch_needed(translation *t, const unit *caller, uint32_t depth);

#endif
