/* Building and comparing strings. */
#include "hosts/php/runtime/strings.h"

/* Most pieces are a character or two, for which a call of memcpy costs more than the copy. */
static zend_always_inline char *put(char *to, const char *from, size_t length)
{
    if (length == 1)
        *to = *from;
    else
        memcpy(to, from, length);
    return to + length;
}

static zend_always_inline size_t joined_length(size_t left, size_t right)
{
    if (UNEXPECTED(left > ZSTR_MAX_LEN - right))
        zend_error_noreturn(E_ERROR, "Integer overflow in memory allocation");
    return left + right;
}

zend_string *string_join(zend_string *left, zend_string *right)
{
    if (ZSTR_LEN(left) == 0 || ZSTR_LEN(right) == 0)
        return zend_string_copy(ZSTR_LEN(left) == 0 ? right : left);
    zend_string *joined = zend_string_alloc(joined_length(ZSTR_LEN(left), ZSTR_LEN(right)), false);
    *put(put(ZSTR_VAL(joined), ZSTR_VAL(left), ZSTR_LEN(left)), ZSTR_VAL(right), ZSTR_LEN(right)) = '\0';
    return joined;
}

static bool is_unshared(const zend_string *string)
{
    return !(GC_FLAGS(string) & (IS_STR_INTERNED | IS_STR_PERSISTENT)) && GC_REFCOUNT(string) == 1;
}

zend_string *string_append(zend_string *left, zend_string *right)
{
    if (!is_unshared(left) || left == right) {
        zend_string *joined = string_join(left, right);
        zend_string_release(left);
        return joined;
    }
    size_t kept = ZSTR_LEN(left), length = joined_length(kept, ZSTR_LEN(right));
    size_t size = ZEND_MM_ALIGNED_SIZE(_ZSTR_STRUCT_SIZE(length));
    if (size != ZEND_MM_ALIGNED_SIZE(_ZSTR_STRUCT_SIZE(kept)) || UNEXPECTED(!heap_rounds_sizes_up))
        left = erealloc(left, size);
    zend_string_forget_hash_val(left);
    ZSTR_LEN(left) = length;
    *put(ZSTR_VAL(left) + kept, ZSTR_VAL(right), ZSTR_LEN(right)) = '\0';
    return left;
}

zend_string *string_from_rope(zend_string **parts, uint32_t count)
{
    size_t length = 0;
    for (uint32_t i = 0; i < count; i++)
        length = joined_length(length, ZSTR_LEN(parts[i]));
    zend_string *joined = zend_string_alloc(length, false);
    char *end = ZSTR_VAL(joined);
    for (uint32_t i = 0; i < count; i++) {
        end = put(end, ZSTR_VAL(parts[i]), ZSTR_LEN(parts[i]));
        zend_string_release_ex(parts[i], false);
    }
    *end = '\0';
    return joined;
}

zend_string *string_separate(zend_string *string)
{
    if (is_unshared(string)) {
        zend_string_forget_hash_val(string);
        return string;
    }
    zend_string *copy = zend_string_init(ZSTR_VAL(string), ZSTR_LEN(string), false);
    zend_string_release(string);
    return copy;
}

/* As substr(): a negative start or length counts from the end, and both are clamped. */
zend_string *string_slice(zend_string *string, zend_long start, zend_long length)
{
    zend_long size = (zend_long)ZSTR_LEN(string);
    start = start < 0 ? MAX(size + start, 0) : MIN(start, size);
    length = length < 0 ? MAX(size - start + length, 0) : MIN(length, size - start);
    return length == size ? zend_string_copy(string)
                          : zend_string_init_fast(ZSTR_VAL(string) + start, length);
}

void string_free(zend_string *string)
{
    pefree(string, GC_FLAGS(string) & IS_STR_PERSISTENT);
}

zend_long string_to_integer(zend_string *string)
{
    zval boxed;
    ZVAL_STR(&boxed, string);
    return zval_get_long(&boxed);
}

uint32_t string_is_identical(const zend_string *left, const zend_string *right)
{
    return zend_string_equals(left, right);
}

uint32_t string_is_equal(zend_string *left, zend_string *right)
{
    return zend_fast_equal_strings(left, right);
}
