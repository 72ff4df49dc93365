/* The tokens of IR text, and its smallest phrases: types, numbers, flags.
 * Every error fails the arena with a message that begins "LINE:COLUMN: ". */
#ifndef CORE_TEXT_READER_H
#define CORE_TEXT_READER_H

#include "core/text/syntax.h"

typedef enum text_token_kind {
    TEXT_END,
    TEXT_NEWLINE,
    TEXT_WORD,
    TEXT_NUMBER,
    TEXT_SYMBOL,
    TEXT_MARK
} text_token_kind;

typedef struct text_token {
    text_token_kind kind;
    uint32_t line, column;
    const char *text; /* of a symbol: its name, without @, quotes or escapes */
} text_token;

typedef struct text_reader {
    arena *arena;
    ir_type pointer_type;
    const text_token
        *next; /* every line that is not blank ends with a TEXT_NEWLINE, and the last with TEXT_END too */
} text_reader;

/* Splits text that begins at that line and column into tokens. It need not end with a NUL. */
text_reader text_read(arena *arena, ir_type pointer_type, const char *text, size_t length, uint32_t line,
                      uint32_t column);

_Noreturn void text_fail(const text_reader *reader, const text_token *where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Says what was expected in place of the next token. */
_Noreturn void text_unexpected(const text_reader *reader, const char *expected);

/* Whether a token is that word or mark. */
bool text_is(const text_token *token, const char *text);
bool text_accept(text_reader *reader, const char *text);
void text_expect(text_reader *reader, const char *text);
const text_token *text_take(text_reader *reader, text_token_kind kind, const char *expected);
void text_end_line(text_reader *reader);
/* For lists: `while (text_more(reader, count, ")"))` takes the commas and the closing mark, or with NULL
 * stops at the end of the line. */
bool text_more(text_reader *reader, uint32_t items_so_far, const char *closing);

/* GRAFT_VOID if it names none. */
ir_type text_type_named(const text_reader *reader, const char *name);
ir_type text_read_type(text_reader *reader);
uint64_t text_read_unsigned(text_reader *reader, uint64_t most);
/* "+ 8", "- 8" or nothing. */
int32_t text_read_offset(text_reader *reader);
/* A number, which fills every lane, or <a, number, for, each>. Integers may be given signed or unsigned. */
graft_bits text_read_value(text_reader *reader, ir_type type);
/* Takes one of the words, if it is next, and sets its bit. */
bool text_accept_flag(text_reader *reader, text_flag_words words, unsigned *flags);
/* "(0, 5)" or "(all)". */
graft_aliases text_read_aliases(text_reader *reader);

/* A table from runs of bytes to numbers. Zero-initialise one to begin. */
typedef struct text_table {
    struct text_entry *entries;
    uint32_t count, capacity;
} text_table;

/* The key's number, which is 0 at first. The pointer lasts until the next call. */
uint32_t *text_entry(arena *arena, text_table *table, const void *key, size_t size);

static inline uint32_t *text_named(arena *arena, text_table *table, const char *name)
{
    return text_entry(arena, table, name, strlen(name));
}

#endif
