/* Reads IR text, as docs/ir.md describes it, into verified functions. Nothing is folded or shared but
 * constants and snapshots. Bad text fails the arena with "LINE:COLUMN: cause". */
#ifndef CORE_TEXT_PARSE_H
#define CORE_TEXT_PARSE_H

#include "core/text/reader.h"

#include <stdio.h>

typedef enum text_symbol_kind { TEXT_DATA, TEXT_HELPER, TEXT_FUNCTION } text_symbol_kind;

typedef struct text_symbol {
    text_symbol_kind kind;
    const text_token *declaration; /* its name */
    /* Where @name points: at the data, or at a slot for the address of the code, which whoever runs it fills.
     * A function calls itself and later functions through their slots. */
    uint8_t *address;
    uint32_t size;
    uint32_t initial_size; /* data begins as these bytes, then zeros */
    const uint8_t *initial;
    graft_helper_info
        helper; /* how it is called. The address is that of the slot until someone knows better */
    ir_function *function;
} text_symbol;

typedef struct text_module {
    /* From the caller: the width of `ptr`, and where symbols may be placed. The parser does not touch that
     * memory. */
    ir_type pointer_type;
    uint8_t *memory;
    size_t memory_size;

    size_t memory_used;
    ARENA_ARRAY(text_symbol *) symbols; /* in the text's order, which is that of their addresses */
    text_table names;
} text_module;

void text_parse(arena *arena, text_module *module, const char *text, size_t length);

/* Reads "(i32, i64) -> f64 native pinned 1", passing over any names that the parameters have. */
graft_signature text_read_signature(text_reader *reader);
/* Takes a symbol's name from the reader. */
text_symbol *text_read_symbol(text_reader *reader, text_module *module);
/* A value, or for a pointer also @name or (@name + offset). */
graft_bits text_read_constant(text_reader *reader, text_module *module, ir_type type);
/* The symbol whose bytes hold the address, or NULL. */
text_symbol *text_symbol_at(const text_module *module, uint64_t address);

/* Prints a whole text, in which functions[i] stands for the function of symbol i. */
void text_print_module(FILE *out, const text_module *module, ir_function *const *functions);

/* For parse.c: reads a function's blocks up to and including its closing brace. `parameters` is the first
 * token inside the signature's parentheses. */
void text_parse_body(text_reader *reader, text_module *module, text_symbol *symbol,
                     const text_token *parameters);

#endif
