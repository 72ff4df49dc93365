/* Strings. Compiled code calls these while its frames are not written back, so none runs PHP code, warns or
 * throws. Those that allocate may end the request at the memory limit. */
#ifndef GRAFT_PHP_RUNTIME_STRINGS_H
#define GRAFT_PHP_RUNTIME_STRINGS_H

#include "hosts/php/vm/host.h"

/* Strings are returned with a reference of their own. */
zend_string *string_join(zend_string *left, zend_string *right);
/* Takes over the reference to `left`, which may be `right` too. */
zend_string *string_append(zend_string *left, zend_string *right);
zend_string *string_append_integer(zend_string *left, zend_long number);
zend_string *string_from_integer(zend_long number);
zend_string *string_from_float(double number);
zend_string *string_from_rope(zend_string **parts, uint32_t count);
/* As implode(), for a list without holes. NULL unless it has only strings and ints. */
zend_string *string_from_list(const zend_string *glue, const zend_array *list);
/* A string that may be changed in place, for the reference to this one. */
zend_string *string_separate(zend_string *string);
zend_string *string_slice(zend_string *string, zend_long start, zend_long length);
zend_string *string_to_lower(zend_string *string);
/* `lower` has room for the string, rounded up to eight bytes. Its count and flags are left alone. */
void string_lower_into(zend_string *lower, const zend_string *string);
/* Until the next call, string_to_lower() has its answer for this string ready. NULL ends that. */
void string_expect_lowering(zend_string *string);
/* The same for the end of a request, whose memory may be in any state. */
void strings_end_request(void);
void string_free(zend_string *string);
uint32_t string_is_identical(const zend_string *left, const zend_string *right);

/* The first byte is the lowest, as on every target. */
static zend_always_inline uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The last word of a short string begins in its header. */
static zend_always_inline bool strings_have_same_text(const zend_string *one, const zend_string *other)
{
    size_t length = ZSTR_LEN(one);
    if (length != ZSTR_LEN(other))
        return false;
    const char *left = (const char *)one + _ZSTR_HEADER_SIZE,
               *right = (const char *)other + _ZSTR_HEADER_SIZE;
    for (size_t at = 0; at + 8 <= length; at += 8)
        if (word_at(left + at) != word_at(right + at))
            return false;
    return !((word_at(left + length - 8) ^ word_at(right + length - 8)) & ~(UINT64_MAX >> length % 8 * 8));
}

/* zend_string_hash_val(), eight bytes at a time. */
zend_ulong string_compute_hash(zend_string *string);

static zend_always_inline zend_ulong string_hash(zend_string *string)
{
    return ZSTR_H(string) ? ZSTR_H(string) : string_compute_hash(string);
}

#endif
