/* The lexer. A whole text becomes an array of tokens, so that the parser can look ahead for declarations. */
#include "core/text/reader.h"

#include "core/eval/lanes.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

void text_fail(const text_reader *reader, const text_token *where, const char *format, ...)
{
    char cause[170];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    arena_fail(reader->arena, GRAFT_ERROR_MISUSE, "%u:%u: %s", where->line, where->column, cause);
}

void text_unexpected(const text_reader *reader, const char *expected)
{
    const text_token *found = reader->next;
    if (found->kind == TEXT_END || found->kind == TEXT_NEWLINE)
        text_fail(reader, found, "expected %s before the end of the %s", expected,
                  found->kind == TEXT_END ? "text" : "line");
    text_fail(reader, found, "expected %s, found '%s%.40s'", expected, found->kind == TEXT_SYMBOL ? "@" : "",
              found->text);
}

static char *copy_text(arena *arena, const char *start, const char *end)
{
    char *copy = arena_allocate(arena, (size_t)(end - start) + 1);
    memcpy(copy, start, (size_t)(end - start));
    copy[end - start] = '\0';
    return copy;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Whether a sign here belongs to a float's exponent. */
static bool continues_exponent(const char *number, const char *sign)
{
    bool is_hexadecimal = memchr(number, 'x', (size_t)(sign - number));
    return (*sign == '+' || *sign == '-') && (sign[-1] | ' ') == (is_hexadecimal ? 'p' : 'e');
}

/* Each scan_ function fills in a token's kind and text, and returns where the token ends. */
static const char *scan_word(const text_reader *reader, text_token *token, const char *start, const char *end)
{
    bool is_number = *start == '-' || is_digit(*start);
    const char *at = start + 1;
    while (at < end && (text_is_name_character(*at) || (is_number && continues_exponent(start, at))))
        at++;
    token->text = copy_text(reader->arena, start, at);
    is_number |=
        !strcmp(token->text, "inf") || !strcmp(token->text, "nan") || !strncmp(token->text, "nan.", 4);
    token->kind = is_number ? TEXT_NUMBER : TEXT_WORD;
    return at;
}

static const char *scan_symbol(const text_reader *reader, text_token *token, const char *start,
                               const char *end)
{
    const char *at = ++start;
    token->kind = TEXT_SYMBOL;
    if (at == end || *at != '"') {
        while (at < end && text_is_name_character(*at))
            at++;
        if (at == start)
            text_fail(reader, token, "expected a name after '@'");
        token->text = copy_text(reader->arena, start, at);
        return at;
    }
    for (at = ++start; at == end || *at != '"'; at++)
        if (at == end || *at == '\n' || !*at)
            text_fail(reader, token, "the name's closing quote is missing");
    char *name = copy_text(reader->arena, start, at), *to = name;
    for (const char *from = name; *from; from++) {
        if (*from != '\\') {
            *to++ = *from;
            continue;
        }
        if (!isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2]))
            text_fail(reader, token, "a backslash in a name takes two hexadecimal digits");
        *to++ = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
        from += 2;
    }
    *to = '\0';
    token->text = name;
    return at + 1;
}

static const char *scan_token(const text_reader *reader, text_token *token, const char *at, const char *end)
{
    char following = at + 1 < end ? at[1] : '\0';
    if (*at == '@')
        return scan_symbol(reader, token, at, end);
    if (text_is_name_character(*at) || (*at == '-' && text_is_name_character(following)))
        return scan_word(reader, token, at, end);
    if (!*at || !strchr("(){}[]<>,:=+-", *at))
        text_fail(reader, token,
                  *at > ' ' && *at < 0x7f ? "unexpected character '%c'" : "unexpected byte 0x%02x",
                  (unsigned char)*at);
    const char *after = at + 1 + (*at == '-' && following == '>');
    token->kind = TEXT_MARK;
    token->text = copy_text(reader->arena, at, after);
    return after;
}

text_reader text_read(arena *arena, ir_type pointer_type, const char *text, size_t length, uint32_t line,
                      uint32_t column)
{
    text_reader reader = {arena, pointer_type, NULL};
    ARENA_ARRAY(text_token) tokens = {0};
    const char *at = text, *end = text + length;
    if (length >= 3 && !memcmp(text, "\xef\xbb\xbf", 3))
        at += 3;
    for (;;) {
        text_token token = {TEXT_NEWLINE, line, column, ""};
        const char *start = at;
        if (at == end || *at == '\n' || *at == '\r' || *at == ';') {
            if (tokens.count && tokens.items[tokens.count - 1].kind != TEXT_NEWLINE)
                ARENA_PUSH(arena, tokens, token);
            while (at < end && *at != '\n' && *at != '\r')
                at++;
            if (at == end)
                break;
            at += 1 + (*at == '\r' && at + 1 < end && at[1] == '\n');
            line++;
            column = 1;
            continue;
        }
        if (*at == ' ' || *at == '\t') {
            at++;
        } else {
            at = scan_token(&reader, &token, at, end);
            ARENA_PUSH(arena, tokens, token);
        }
        for (; start < at; start++) /* columns count characters, not UTF-8's bytes */
            column += (*start & 0xc0) != 0x80;
    }
    ARENA_PUSH(arena, tokens, (text_token){TEXT_END, line, column, ""});
    reader.next = tokens.items;
    return reader;
}

bool text_is(const text_token *token, const char *text)
{
    return *token->text == *text && token->kind != TEXT_SYMBOL && !strcmp(token->text, text);
}

bool text_accept(text_reader *reader, const char *text)
{
    bool is_next = text_is(reader->next, text);
    reader->next += is_next;
    return is_next;
}

void text_expect(text_reader *reader, const char *text)
{
    if (text_accept(reader, text))
        return;
    char quoted[20];
    (void)snprintf(quoted, sizeof quoted, "'%s'", text);
    text_unexpected(reader, quoted);
}

const text_token *text_take(text_reader *reader, text_token_kind kind, const char *expected)
{
    if (reader->next->kind != kind)
        text_unexpected(reader, expected);
    return reader->next++;
}

void text_end_line(text_reader *reader)
{
    text_take(reader, TEXT_NEWLINE, "the end of the line");
}

bool text_more(text_reader *reader, uint32_t items_so_far, const char *closing)
{
    if (!closing)
        return items_so_far ? text_accept(reader, ",") : reader->next->kind > TEXT_NEWLINE;
    if (!items_so_far)
        return !text_accept(reader, closing);
    if (text_accept(reader, ","))
        return true;
    text_expect(reader, closing);
    return false;
}

ir_type text_type_named(const text_reader *reader, const char *name)
{
    for (unsigned type = GRAFT_I8; type < IR_TYPE_COUNT; type++)
        if (*name == *ir_types[type].name && !strcmp(name, ir_types[type].name))
            return (ir_type)type;
    return strcmp(name, "ptr") ? GRAFT_VOID : reader->pointer_type;
}

ir_type text_read_type(text_reader *reader)
{
    ir_type type = reader->next->kind == TEXT_WORD ? text_type_named(reader, reader->next->text) : GRAFT_VOID;
    if (type == GRAFT_VOID)
        text_unexpected(reader, "a type");
    reader->next++;
    return type;
}

/* Decimal, or hexadecimal after 0x. */
static uint64_t magnitude_of(const text_reader *reader, const text_token *token, const char *digits,
                             uint64_t most)
{
    char *end;
    errno = 0;
    uint64_t number = strtoull(digits, &end, strncmp(digits, "0x", 2) ? 10 : 16);
    if (*end || !is_digit(*digits))
        text_fail(reader, token, "'%.40s' is not a whole number%s", token->text,
                  *digits == '-' ? " from 0 up" : "");
    if (errno || number > most)
        text_fail(reader, token, "%.40s is out of range: its magnitude may be at most %" PRIu64, token->text,
                  most);
    return number;
}

uint64_t text_read_unsigned(text_reader *reader, uint64_t most)
{
    const text_token *token = text_take(reader, TEXT_NUMBER, "a number");
    return magnitude_of(reader, token, token->text, most);
}

static uint64_t read_integer(text_reader *reader, ir_type type)
{
    const text_token *token = text_take(reader, TEXT_NUMBER, "a number");
    if (*token->text == '-')
        return -magnitude_of(reader, token, token->text + 1, (uint64_t)ir_signed_max(type) + 1);
    return magnitude_of(reader, token, token->text, ir_lane_mask(type));
}

int32_t text_read_offset(text_reader *reader)
{
    if (text_accept(reader, "+"))
        return (int32_t)text_read_unsigned(reader, INT32_MAX);
    if (text_accept(reader, "-"))
        return (int32_t)-text_read_unsigned(reader, (uint64_t)INT32_MAX + 1);
    return reader->next->kind == TEXT_NUMBER && *reader->next->text == '-'
               ? (int32_t)read_integer(reader, GRAFT_I32)
               : 0;
}

static uint64_t read_float(text_reader *reader, ir_type type)
{
    const text_token *token = text_take(reader, TEXT_NUMBER, "a number");
    const char *digits = token->text + (*token->text == '-');
    uint64_t sign = digits == token->text ? 0 : (uint64_t)ir_signed_max(type) + 1;
    if (!strcmp(digits, "nan"))
        return sign | text_plain_nan(type);
    if (!strncmp(digits, "nan.", 4)) {
        uint64_t payload = magnitude_of(reader, token, digits + 4, text_mantissa_mask(type));
        if (!payload)
            text_fail(reader, token, "a NaN's payload is not 0");
        return sign | (text_plain_nan(type) & ~text_mantissa_mask(type)) | payload;
    }
    graft_bits value = {0};
    char *end;
    bool is_infinite = ir_lane_bits(type) == 32 ? isinf(value.f32 = strtof(digits, &end))
                                                : isinf(value.f64 = strtod(digits, &end));
    if (*end)
        text_fail(reader, token, "'%.40s' is not a number", token->text);
    if (is_infinite && is_digit(*digits))
        text_fail(reader, token, "%.40s is out of range for %s", token->text,
                  ir_types[ir_lane_type(type)].name);
    return sign | value.halves[0];
}

graft_bits text_read_value(text_reader *reader, ir_type type)
{
    graft_bits value = {0};
    bool has_lanes = ir_is_vector(type) && text_accept(reader, "<");
    uint64_t bits = 0;
    for (unsigned lane = 0; lane < ir_types[type].lanes; lane++) {
        if (has_lanes && lane)
            text_expect(reader, ",");
        if (has_lanes || !lane)
            bits = ir_is_float(ir_lane_type(type)) ? read_float(reader, type) : read_integer(reader, type);
        eval_set_lane(&value, type, lane, bits);
    }
    if (has_lanes)
        text_expect(reader, ">");
    return value;
}

bool text_accept_flag(text_reader *reader, text_flag_words words, unsigned *flags)
{
    for (unsigned bit = 0; bit < TEXT_FLAG_COUNT && words[bit]; bit++) {
        if (text_accept(reader, words[bit])) {
            *flags |= 1u << bit;
            return true;
        }
    }
    return false;
}

graft_aliases text_read_aliases(text_reader *reader)
{
    graft_aliases aliases = 0;
    text_expect(reader, "(");
    for (uint32_t count = 0; text_more(reader, count, ")"); count++)
        aliases |= text_accept(reader, "all") ? GRAFT_ALIAS_ALL : GRAFT_ALIAS(text_read_unsigned(reader, 63));
    return aliases;
}

struct text_entry {
    const void *key;
    size_t size;
    uint32_t number;
};

static struct text_entry *place_of(const text_table *table, const void *key, size_t size)
{
    for (uint32_t index = XXH32(key, size, 0);; index++) {
        struct text_entry *entry = &table->entries[index & (table->capacity - 1)];
        if (!entry->key || (entry->size == size && !memcmp(entry->key, key, size)))
            return entry;
    }
}

uint32_t *text_entry(arena *arena, text_table *table, const void *key, size_t size)
{
    if (table->count >= table->capacity / 2) {
        text_table old = *table;
        table->capacity = old.capacity ? 4 * old.capacity : 32;
        table->entries = ARENA_NEW(arena, struct text_entry, table->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *place_of(table, old.entries[i].key, old.entries[i].size) = old.entries[i];
    }
    struct text_entry *entry = place_of(table, key, size);
    if (!entry->key) {
        *entry = (struct text_entry){arena_copy(arena, key, size), size, 0};
        table->count++;
    }
    return &entry->number;
}
