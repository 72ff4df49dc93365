/* Library functions that PHP runs through its general decoders, character by character. Most text is ASCII.
 */
#include "hosts/php/attach/shortcuts.h"
#include "hosts/php/runtime/numerals.h"
#include "hosts/php/runtime/strings.h"

#include <SAPI.h>
#include <ext/standard/html.h>

/* So many bytes take as long to count as asking mbstring for its encoding does. */
enum { WORTH_ASKING = 32 };

static bool is_ascii(const zend_string *text, size_t length)
{
    const uint64_t high_bits = 0x8080808080808080;
    const char *bytes = (const char *)text + _ZSTR_HEADER_SIZE;
    for (size_t at = 0; at + 8 <= length; at += 8)
        if (word_at(bytes + at) & high_bits)
            return false;
    return !(word_at(bytes + length - 8) & ~(UINT64_MAX >> length % 8 * 8) & high_bits);
}

static bool names_utf8(const zval *encoding)
{
    return Z_TYPE_P(encoding) == IS_STRING && (zend_string_equals_literal(Z_STR_P(encoding), "UTF-8") ||
                                               zend_string_equals_literal(Z_STR_P(encoding), "utf-8"));
}

static bool mbstring_means_utf8(const zval *encoding, bool may_ask)
{
    if (encoding || !may_ask)
        return encoding && names_utf8(encoding);
    zend_function *getter = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("mb_internal_encoding"));
    if (!getter || getter->type != ZEND_INTERNAL_FUNCTION)
        return false;
    zval current;
    zend_call_known_function(getter, NULL, NULL, &current, 0, NULL, NULL);
    bool is_utf8 = names_utf8(&current);
    zval_ptr_dtor(&current);
    return is_utf8;
}

/* Each ASCII character is also one column wide. */
SHORTCUT(count_characters)
{
    const zend_string *text = text_of(call, 2);
    if (!text || !is_ascii(text, ZSTR_LEN(text)) ||
        !mbstring_means_utf8(optional(call, 2), ZSTR_LEN(text) >= WORTH_ASKING))
        return false;
    RETVAL_LONG((zend_long)ZSTR_LEN(text));
    return true;
}

/* The default encoding of iconv is not that of mbstring. */
SHORTCUT(count_with_encoding)
{
    return optional(call, 2) && count_characters(call, return_value);
}

/* Like PHP, this reads no further than it has to. */
SHORTCUT(cut_characters)
{
    zend_string *text = text_of(call, 4);
    const zval *start = optional(call, 2), *count = optional(call, 3);
    if (!text || !start || Z_TYPE_P(start) != IS_LONG || (count && Z_TYPE_P(count) != IS_LONG))
        return false;
    zend_long first = Z_LVAL_P(start), length = count ? Z_LVAL_P(count) : ZEND_LONG_MAX;
    size_t read =
        first < 0 || length < 0 ? ZSTR_LEN(text) : MIN((size_t)first + (size_t)length, ZSTR_LEN(text));
    if (first == ZEND_LONG_MIN || length == ZEND_LONG_MIN || !is_ascii(text, read) ||
        !mbstring_means_utf8(optional(call, 4), read >= WORTH_ASKING))
        return false;
    RETVAL_STR(string_slice(text, first, length));
    return true;
}

/* NULL unless the text is ASCII, and the last argument stands for UTF-8. */
static zend_string *ascii_text_of(zend_execute_data *call, uint32_t last)
{
    zend_string *text = text_of(call, last);
    return text && is_ascii(text, ZSTR_LEN(text)) && mbstring_means_utf8(optional(call, last), true) ? text
                                                                                                     : NULL;
}

SHORTCUT(lower_characters)
{
    zend_string *text = ascii_text_of(call, 2);
    if (text)
        RETVAL_STR(string_to_lower(text));
    return text;
}

SHORTCUT(raise_characters)
{
    zend_string *text = ascii_text_of(call, 2);
    if (text)
        RETVAL_STR(zend_string_toupper(text));
    return text;
}

/* Unicode calls five of ASCII's marks case-ignorable: they neither begin a word nor end one. */
static zend_string *to_title(const zend_string *text)
{
    zend_string *title = zend_string_init(ZSTR_VAL(text), ZSTR_LEN(text), false);
    bool is_in_word = false;
    for (char *at = ZSTR_VAL(title); at < ZSTR_VAL(title) + ZSTR_LEN(title); at++) {
        *at = (char)(is_in_word ? zend_tolower_ascii(*at) : zend_toupper_ascii(*at));
        if (*at != '\'' && *at != '.' && *at != ':' && *at != '^' && *at != '`')
            is_in_word = zend_tolower_ascii(*at) != zend_toupper_ascii(*at);
    }
    return title;
}

SHORTCUT(convert_case)
{
    enum { UPPER, LOWER, TITLE }; /* mbstring's MB_CASE_* */
    const zval *mode = optional(call, 2);
    bool is_known = mode && Z_TYPE_P(mode) == IS_LONG && (zend_ulong)Z_LVAL_P(mode) <= TITLE;
    zend_string *text = is_known ? ascii_text_of(call, 3) : NULL;
    if (text)
        RETVAL_STR(Z_LVAL_P(mode) == UPPER   ? zend_string_toupper(text)
                   : Z_LVAL_P(mode) == LOWER ? string_to_lower(text)
                                             : to_title(text));
    return text;
}

static bool html_means_utf8(const zval *encoding)
{
    if (encoding)
        return names_utf8(encoding);
    const char *name =
        PG(internal_encoding) && PG(internal_encoding)[0] ? PG(internal_encoding) : SG(default_charset);
    return name && strcmp(name, "UTF-8") == 0;
}

static const char *entity_for(uint8_t byte)
{
    return byte == '&'   ? "&amp;"
           : byte == '<' ? "&lt;"
           : byte == '>' ? "&gt;"
           : byte == '"' ? "&quot;"
                         : "&#039;";
}

/* Returns false if the text is not valid UTF-8, or has one of the `declined` among the `special`. */
static bool measure_escaped(const zend_string *text, uint64_t special, uint64_t declined, uint64_t *length)
{
    const uint8_t *bytes = (const uint8_t *)ZSTR_VAL(text);
    *length = ZSTR_LEN(text);
    for (size_t at = 0; at < ZSTR_LEN(text);) {
        zend_result status = SUCCESS;
        if (!((bytes[at] >> 7) | is_among(bytes[at], special)))
            at++;
        else if (bytes[at] >> 7)
            php_next_utf8_char(bytes, ZSTR_LEN(text), &at, &status);
        else if (is_among(bytes[at], declined))
            return false;
        else
            *length += strlen(entity_for(bytes[at++])) - 1;
        if (status != SUCCESS)
            return false;
    }
    return *length <= ZSTR_MAX_LEN;
}

static zend_string *write_escaped(const zend_string *text, uint64_t special, size_t length)
{
    zend_string *escaped = zend_string_alloc(length, false);
    char *to = ZSTR_VAL(escaped);
    for (size_t at = 0; at < ZSTR_LEN(text); at++) {
        uint8_t byte = (uint8_t)ZSTR_VAL(text)[at];
        if (is_among(byte, special))
            to = stpcpy(to, entity_for(byte));
        else
            *to++ = (char)byte;
    }
    *to = '\0';
    return escaped;
}

/* Other types of document spell the apostrophe otherwise, and an ampersand may begin an entity that is to
 * stay. */
SHORTCUT(escape_html)
{
    zend_string *text = text_of(call, 4);
    uint32_t count = ZEND_CALL_NUM_ARGS(call);
    const zval *arguments = ZEND_CALL_ARG(call, 1);
    if (!text || (count >= 2 && Z_TYPE(arguments[1]) != IS_LONG) || !html_means_utf8(optional(call, 3)) ||
        (count == 4 && Z_TYPE(arguments[3]) != IS_FALSE && Z_TYPE(arguments[3]) != IS_TRUE))
        return false;
    zend_long flags = count >= 2 ? Z_LVAL(arguments[1]) : ENT_QUOTES;
    uint64_t special = 1ull << '&' | 1ull << '<' | 1ull << '>' |
                       (flags & ENT_HTML_QUOTE_DOUBLE ? 1ull << '"' : 0) |
                       (flags & ENT_HTML_QUOTE_SINGLE ? 1ull << '\'' : 0);
    uint64_t declined = (flags & ENT_HTML_DOC_TYPE_MASK ? 1ull << '\'' : 0) |
                        (count == 4 && Z_TYPE(arguments[3]) == IS_FALSE ? 1ull << '&' : 0);
    uint64_t length;
    if (flags & ENT_HTML_SUBSTITUTE_DISALLOWED_CHARS || !measure_escaped(text, special, declined, &length))
        return false;
    RETVAL_STR(length == ZSTR_LEN(text) ? zend_string_copy(text) : write_escaped(text, special, length));
    return true;
}

/* clang-format off */
#define SHORTCUTS(each) \
    each(mb_strlen, count_characters) each(mb_strwidth, count_characters) each(iconv_strlen, count_with_encoding) \
    each(mb_substr, cut_characters) each(mb_strtolower, lower_characters) each(mb_strtoupper, raise_characters) \
    each(mb_convert_case, convert_case) each(htmlspecialchars, escape_html)
/* clang-format on */

SHORTCUTS(DEFINE_OVERRIDE)

void override_text_functions(bool on)
{
    SHORTCUTS(SWAP_OVERRIDE)
}
