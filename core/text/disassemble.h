/* Disassembly of any target's code through Capstone, which is loaded only while this runs. */
#ifndef CORE_TEXT_DISASSEMBLE_H
#define CORE_TEXT_DISASSEMBLE_H

#include "core/code/compiled.h"

#include <stdio.h>

typedef struct text_listing {
    const char *target;        /* "x86_64", "aarch64" or "arm" */
    const compiled_code *code; /* its origins, if it has any, are shown as comments */
    uint64_t address;          /* shown for the first byte, and the base of branch targets */
    /* Optional: called with each origin's position, to print whole lines before it. */
    void (*print_position)(void *user, FILE *out, uint32_t position);
    void *user;
} text_listing;

/* Prints an instruction a line, in Intel syntax on x86-64; what does not decode appears as .byte or .word.
 * Returns NULL, or a static reason why nothing was printed. */
const char *text_disassemble(FILE *out, const text_listing *listing);

#endif
