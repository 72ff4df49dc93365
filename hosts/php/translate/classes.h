/* Questions about classes, names and declared types. */
#ifndef GRAFT_PHP_TRANSLATE_CLASSES_H
#define GRAFT_PHP_TRANSLATE_CLASSES_H

#include "hosts/php/translate/values.h"
#include "hosts/php/vm/members.h"

graft_value class_of(translation *t, value object);
/* The answer for this request, or 0 if there is none now. */
graft_value ask(translation *t, question what, const void *subject);
/* What an INIT_* of a function calls, as a constant if that can be guarded; or 0. */
graft_value named_function(translation *t);
/* Whether the defaults of its properties are values that the region may embed. */
bool has_fixed_defaults(translation *t, const zend_class_entry *type);
graft_value ask_about(translation *t, value object, channel classes, question what, const void *subject);
/* ask_about(), without guessing at the class. */
graft_value look_up(translation *t, value object, question what, const void *subject);
graft_value look_up_in(translation *t, graft_value type, question what, const void *subject);
/* The class in an operand that is a value or says `static`, or 0. */
graft_value class_as_value(translation *t, channel which);
/* The class in the first operand, for when class_operand() gives none; or 0 unless the recording has found
 * the opline's member in each. */
graft_value varying_class(translation *t);
/* What `view` gives for all the recorded classes, or 0 if they disagree. */
typedef uintptr_t class_view(translation *t, zend_class_entry *type, const void *subject);
uintptr_t recorded_view(translation *t, channel classes, class_view *view, const void *subject);
/* Guards that the object has one of the recorded classes, if `view` gives the same for them all. */
uintptr_t agree_on_class(translation *t, value object, channel classes, class_view *view,
                         const void *subject);
zend_class_entry *class_operand(translation *t, uint8_t kind, znode_op operand);
/* Guards that a value has the declared type, or converts it. */
bool conform(translation *t, value *checked, const zend_type *declared, const zend_property_info *property,
             channel classes);

#endif
