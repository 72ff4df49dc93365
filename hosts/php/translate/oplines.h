/* The translation of one opline.
 *
 * It guards first and acts last, so that the interpreter can take the whole opline over. A translator either
 * ends its path and returns true, or returns false before it has done anything that may not be done twice;
 * then the opline's stock handler is called instead. */
#ifndef GRAFT_PHP_TRANSLATE_OPLINES_H
#define GRAFT_PHP_TRANSLATE_OPLINES_H

#include "hosts/php/translate/translation.h"

/* Translates the opline, once for each way that decide() finds. */
void translate_each_way(translation *t);
/* Translates the opline at `pc` of this frame here and now, for a jump that may not go back to it. */
void translate_in_place(translation *t, uint32_t pc);
/* Calls the stock handler. */
void translate_slowly(translation *t);

/* arithmetic.c */
bool translate_arithmetic(translation *t);
bool translate_complement(translation *t);
bool translate_cast(translation *t);

/* compare.c */
bool translate_comparison(translation *t);
bool translate_type_check(translation *t);
bool translate_truth(translation *t);

/* control.c */
bool translate_finally_call(translation *t);
bool translate_jump(translation *t);
bool translate_conditional_jump(translation *t);
bool translate_short_circuit(translation *t);
bool translate_nullsafe(translation *t);
bool translate_switch(translation *t);

/* variables.c */
bool translate_assign(translation *t);
bool translate_modify_variable(translation *t);
bool translate_copy(translation *t);
bool translate_free(translation *t);
bool translate_unset_variable(translation *t);
bool translate_isset_variable(translation *t);
bool translate_constant(translation *t);
bool translate_defined(translation *t);

/* references.c */
bool translate_make_reference(translation *t);
bool translate_assign_reference(translation *t);
bool translate_bind_static(translation *t);
bool translate_bind_global(translation *t);
bool translate_read_global(translation *t);
bool translate_test_of_globals(translation *t);

/* closures.c */
bool translate_new_closure(translation *t);
bool translate_capture(translation *t);

/* arrays.c */
bool translate_read_element(translation *t);
bool translate_test_element(translation *t);
bool translate_write_element(translation *t);
bool translate_array_literal(translation *t);
bool translate_count(translation *t);
bool translate_membership(translation *t);

/* iteration.c */
bool translate_start_iteration(translation *t);
bool translate_iteration(translation *t);
bool translate_iteration_by_reference(translation *t);

/* strings.c */
bool translate_concatenation(translation *t);
bool translate_rope(translation *t);
bool translate_string_length(translation *t);
bool translate_echo(translation *t);

/* objects.c */
bool translate_property(translation *t);
bool translate_static_property(translation *t);
bool translate_instanceof(translation *t);
bool translate_class_name(translation *t);
bool translate_class_value(translation *t);
bool translate_new(translation *t);
bool translate_clone(translation *t);
bool translate_assertion_check(translation *t);
bool translate_silence(translation *t);

/* call_setup.c */
bool translate_function_start(translation *t);
bool translate_method_start(translation *t);
bool translate_static_method_start(translation *t);
bool translate_start_by_value(translation *t);
bool translate_argument(translation *t);
bool translate_argument_check(translation *t);

/* calls.c */
bool translate_call(translation *t);

/* returns.c */
bool translate_parameter(translation *t);
bool translate_variadic_parameter(translation *t);
bool translate_argument_count(translation *t);
bool translate_result_check(translation *t);
bool translate_return(translation *t);

/* exceptions.c */
bool translate_throw(translation *t);

/* yield.c */
bool translate_yield(translation *t);

/* builtins.c */
bool translate_frameless(translation *t);

#endif
