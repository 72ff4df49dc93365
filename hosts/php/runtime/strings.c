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

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The first byte is the lowest, as on every target. */
static zend_always_inline uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The bytes after the last whole word, at the top of one. A short string has its header before them. */
static zend_always_inline uint64_t last_bytes(const zend_string *string)
{
    uint64_t word = word_at((const char *)string + _ZSTR_HEADER_SIZE + ZSTR_LEN(string) - sizeof word);
    return word & ~(UINT64_MAX >> ZSTR_LEN(string) % 8 * 8);
}

/* The bit that makes each of the word's capitals small. */
static zend_always_inline uint64_t capitals_in(uint64_t word)
{
    uint64_t low = word & EACH_BYTE(0x7f);
    return ((low + EACH_BYTE(0x80 - 'A')) & ~(low + EACH_BYTE(0x7f - 'Z')) & ~word & EACH_BYTE(0x80)) >> 2;
}

static zend_never_inline zend_string *lower_afresh(zend_string *string)
{
    size_t whole = ZSTR_LEN(string) & ~(size_t)7, at = 0;
    uint64_t last = last_bytes(string) >> 8 >> (7 - ZSTR_LEN(string) % 8) * 8;
    while (at < whole && !capitals_in(word_at(ZSTR_VAL(string) + at)))
        at += 8;
    if (at == whole && !capitals_in(last))
        return zend_string_copy(string);
    /* Its room is rounded up to whole words. */
    zend_string *lower = zend_string_alloc(ZSTR_LEN(string), false);
    for (at = 0; at < whole; at += 8) {
        uint64_t word = word_at(ZSTR_VAL(string) + at);
        word |= capitals_in(word);
        memcpy(ZSTR_VAL(lower) + at, &word, sizeof word);
    }
    last |= capitals_in(last);
    memcpy(ZSTR_VAL(lower) + whole, &last, ZEND_MM_ALIGNMENT >= 8 ? sizeof last : ZSTR_LEN(string) % 8 + 1);
    return lower;
}

static PER_THREAD zend_string *expected, *expected_lower;

zend_string *string_to_lower(zend_string *string)
{
    if (string != expected)
        return lower_afresh(string);
    if (!expected_lower)
        expected_lower = lower_afresh(string);
    return zend_string_copy(expected_lower);
}

void string_expect_lowering(zend_string *string)
{
    if (string == expected)
        return;
    if (expected)
        zend_string_release(expected);
    if (expected_lower)
        zend_string_release(expected_lower);
    expected = string ? zend_string_copy(string) : NULL;
    expected_lower = NULL;
}

void strings_end_request(void)
{
    expected = expected_lower = NULL;
}

/* The bytes as digits in base 33, by joining neighbours. None may be above 127. */
static zend_always_inline uint64_t in_base_33(uint64_t word)
{
    const uint64_t bytes = 0x00ff00ff00ff00ff, pairs = 0x0000ffff0000ffff;
    word = (word & bytes) * 33 + (word >> 8 & bytes);
    word = (word & pairs) * (33 * 33) + (word >> 16 & pairs);
    return (uint64_t)(uint32_t)word * (33 * 33 * 33 * 33) + (word >> 32);
}

/* Whether PHP takes higher bytes as signed depends on the build, so those are left to it. */
zend_ulong string_compute_hash(zend_string *string)
{
    static const uint64_t powers[] = {1,        33,         1089,        35937,        1185921,
                                      39135393, 1291467969, 42618442977, 1406408618241};
    uint64_t hash = 5381, last = last_bytes(string), all = last;
    for (size_t at = 0; at + 8 <= ZSTR_LEN(string); at += 8) {
        uint64_t word = word_at(ZSTR_VAL(string) + at);
        all |= word;
        hash = hash * powers[8] + in_base_33(word);
    }
    if (UNEXPECTED(all & EACH_BYTE(0x80)))
        return zend_string_hash_func(string);
    hash = hash * powers[ZSTR_LEN(string) % 8] + in_base_33(last);
    return ZSTR_H(string) = (zend_ulong)hash | (zend_ulong)ZEND_LONG_MIN;
}

void string_supply_hash(zend_string *string)
{
    string_hash(string);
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
