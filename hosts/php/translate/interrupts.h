/* Where compiled code stops for an interrupt or an exception. */
#ifndef GRAFT_PHP_TRANSLATE_INTERRUPTS_H
#define GRAFT_PHP_TRANSLATE_INTERRUPTS_H

#include "hosts/php/translate/translation.h"

/* Makes allocating_frame() the current one. go_to() then calls finish_allocation(). */
void prepare_allocation(translation *t);
graft_value allocating_frame(translation *t);
/* The opline, or in place of a frameless call another on its line. NULL if there is none. */
const zend_op *opline_for_backtraces(const translation *t);
void finish_allocation(translation *t, uint32_t pc);
/* An i8. */
graft_value pending_interrupt(translation *t);
/* These guard what has happened since show_frames(). See `enum news`. */
void require_no_exception(translation *t, graft_value holds, uint32_t pc);
void require_no_news(translation *t, graft_value news, uint32_t pc);

#endif
