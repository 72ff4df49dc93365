/* Strings. Compiled code calls these while its frames are not written back, so none runs PHP code, warns or
 * throws. Those that allocate may end the request at the memory limit. */
#ifndef GRAFT_PHP_RUNTIME_STRINGS_H
#define GRAFT_PHP_RUNTIME_STRINGS_H

#include "hosts/php/vm/host.h"

/* Strings are returned with a reference of their own. */
zend_string *string_join(zend_string *left, zend_string *right);
/* Takes over the reference to `left`, which may be `right` too. */
zend_string *string_append(zend_string *left, zend_string *right);
zend_string *string_from_rope(zend_string **parts, uint32_t count);
/* A string that may be changed in place, for the reference to this one. */
zend_string *string_separate(zend_string *string);
zend_string *string_slice(zend_string *string, zend_long start, zend_long length);
zend_string *string_to_lower(zend_string *string);
/* Until the next call, string_to_lower() has its answer for this string ready. NULL ends that. */
void string_expect_lowering(zend_string *string);
/* The same for the end of a request, whose memory may be in any state. */
void strings_end_request(void);
void string_free(zend_string *string);
zend_long string_to_integer(zend_string *string);
uint32_t string_is_identical(const zend_string *left, const zend_string *right);
uint32_t string_is_equal(zend_string *left, zend_string *right);

/* zend_string_hash_val(), eight bytes at a time. */
zend_ulong string_compute_hash(zend_string *string);

void string_supply_hash(zend_string *string);

static zend_always_inline zend_ulong string_hash(zend_string *string)
{
    return ZSTR_H(string) ? ZSTR_H(string) : string_compute_hash(string);
}

#endif
