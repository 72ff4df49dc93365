/* Disassembly of any target's code through Capstone, which is loaded only while this runs. */
#ifndef CORE_TEXT_DISASSEMBLE_H
#define CORE_TEXT_DISASSEMBLE_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef struct text_listing {
    const char *target; /* "x86_64", "aarch64" or "arm" */
    const void *code;
    size_t size;
    uint64_t address; /* shown for the first byte, and the base of branch targets */
    /* Optional: called before the instruction at each offset, to print whole lines of its own. */
    void (*annotate)(void *user, FILE *out, size_t offset);
    void *user;
} text_listing;

/* Prints an instruction a line, in Intel syntax on x86-64; what does not decode appears as .byte or .word.
 * Returns NULL, or a static reason why nothing was printed. */
const char *text_disassemble(FILE *out, const text_listing *listing);

#endif
