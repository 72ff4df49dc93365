/* Prints IR in the text form that parse.h reads. */
#ifndef CORE_TEXT_PRINT_H
#define CORE_TEXT_PRINT_H

#include "core/ir/ir.h"

#include <stdio.h>

/* Prints the helpers that a function calls, then the function, with each value as v<ref> and each block as
 * b<id>. Needs neither analysis nor a function that verifies, and allocates nothing. */
void text_print(FILE *out, const ir_function *function);
/* One instruction that does not float, without indentation or newline. */
void text_print_instruction(FILE *out, const ir_function *function, ir_ref ref);
/* A number, or a vector's lanes as <1, 2, 3, 4>. */
void text_print_value(FILE *out, ir_type type, const graft_bits *value);

/* Gives the name of what lies at an address, and the offset into it, or returns NULL. */
typedef const char *text_locator(const void *user, uint64_t address, uint64_t *offset);
/* The function alone, with values and blocks numbered as they appear, so that equal functions give equal
 * text. Allocates from the function's arena. */
void text_print_canonically(FILE *out, const ir_function *function, text_locator *locate, const void *user);
/* The line that declares a helper. */
void text_print_helper(FILE *out, const graft_helper_info *helper);
/* @name, quoted if need be. */
void text_print_symbol(FILE *out, const char *name);

#endif
