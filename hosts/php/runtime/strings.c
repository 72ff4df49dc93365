/* Building strings, and hashing them. */
#include "hosts/php/runtime/strings.h"

#include "hosts/php/vm/heap.h"

#include <math.h>

/* Beyond this, memcmp() is quicker than a loop over words. */
#define LONGEST_COMPARED_BY_WORDS 48

static zend_always_inline void put_ends(char *to, const char *from, size_t length, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + length - width, from + length - width, width);
}

/* Most pieces are short, and a call of memcpy costs more than the copy. */
static zend_always_inline char *put(char *to, const char *from, size_t length)
{
    if (length == 1)
        *to = *from;
    else if (length > 32)
        memcpy(to, from, length);
    else if (length >= 16)
        put_ends(to, from, length, 16);
    else if (length >= 8)
        put_ends(to, from, length, 8);
    else if (length >= 4)
        put_ends(to, from, length, 4);
    else if (length > 0)
        put_ends(to, from, length, 2);
    return to + length;
}

static zend_always_inline size_t size_for(size_t length)
{
    return ZEND_MM_ALIGNED_SIZE(_ZSTR_STRUCT_SIZE(length));
}

static zend_always_inline zend_string *allocate(size_t length)
{
    zend_string *string = heap_allocate(size_for(length));
    string->gc = (zend_refcounted_h){1, {GC_STRING}};
    ZSTR_H(string) = 0;
    ZSTR_LEN(string) = length;
    return string;
}

static zend_always_inline zend_string *from_bytes(const char *bytes, size_t length)
{
    if (length <= 1)
        return length ? ZSTR_CHAR((uint8_t)*bytes) : ZSTR_EMPTY_ALLOC();
    zend_string *string = allocate(length);
    *put(ZSTR_VAL(string), bytes, length) = '\0';
    return string;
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
    zend_string *joined = allocate(joined_length(ZSTR_LEN(left), ZSTR_LEN(right)));
    *put(put(ZSTR_VAL(joined), ZSTR_VAL(left), ZSTR_LEN(left)), ZSTR_VAL(right), ZSTR_LEN(right)) = '\0';
    return joined;
}

static bool is_unshared(const zend_string *string)
{
    return !(GC_FLAGS(string) & (IS_STR_INTERNED | IS_STR_PERSISTENT)) && GC_REFCOUNT(string) == 1;
}

static zend_always_inline zend_string *append_in_place(zend_string *left, const char *bytes, size_t count)
{
    size_t kept = ZSTR_LEN(left);
    zend_string_forget_hash_val(left);
    ZSTR_LEN(left) = kept + count;
    ZSTR_VAL(left)[kept + count] = '\0';
    put(ZSTR_VAL(left) + kept, bytes, count);
    return left;
}

static zend_always_inline bool has_room(const zend_string *string, size_t count)
{
    return count < ZEND_MM_PAGE_SIZE &&
           heap_has_room(_ZSTR_STRUCT_SIZE(ZSTR_LEN(string)), _ZSTR_STRUCT_SIZE(ZSTR_LEN(string) + count));
}

/* The string is not shared. */
static zend_always_inline zend_string *append_bytes(zend_string *left, const char *bytes, size_t count)
{
    if (!has_room(left, count))
        left = erealloc(left, size_for(joined_length(ZSTR_LEN(left), count)));
    return append_in_place(left, bytes, count);
}

static zend_never_inline zend_string *append_slowly(zend_string *left, zend_string *right)
{
    if (is_unshared(left) && left != right)
        return append_bytes(left, ZSTR_VAL(right), ZSTR_LEN(right));
    zend_string *joined = string_join(left, right);
    zend_string_release(left);
    return joined;
}

/* The usual case calls nothing, and so saves no register. */
zend_string *string_append(zend_string *left, zend_string *right)
{
    bool is_quick =
        is_unshared(left) && left != right && ZSTR_LEN(right) <= 32 && has_room(left, ZSTR_LEN(right));
    return is_quick ? append_in_place(left, ZSTR_VAL(right), ZSTR_LEN(right)) : append_slowly(left, right);
}

/* The digits of a number below this fit in a word, with the end of the string. */
#define SMALL_NUMBERS 10000000
/* For any int, with its sign and the end of the string. */
#define INTEGER_ROOM (MAX_LENGTH_OF_LONG + 1)

static zend_always_inline uint64_t small_digits(uint32_t number, size_t *count)
{
    uint64_t digits = 0;
    *count = 0;
    do {
        digits = digits << 8 | ('0' + number % 10);
        ++*count;
    } while ((number /= 10) > 0);
    return digits;
}

/* Returns where in the buffer the digits start. Few are stored at once, so that no load of them stalls. */
static zend_always_inline const char *print_integer(char buffer[INTEGER_ROOM], zend_long number,
                                                    size_t *count)
{
    if ((zend_ulong)number < SMALL_NUMBERS) {
        uint64_t word = small_digits((uint32_t)number, count);
        return memcpy(buffer, &word, sizeof word);
    }
    const char *start = zend_print_long_to_buf(buffer + INTEGER_ROOM - 1, number);
    *count = (size_t)(buffer + INTEGER_ROOM - 1 - start);
    return start;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define EIGHT_DIGITS 100000000

/* Splits the number in two, four and eight, dividing all the parts at once. */
static zend_always_inline uint64_t eight_digits(uint32_t number)
{
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
    return tens | (pairs - tens * 10) << 8;
}

/* Any string has room for a word, since its size is rounded up to one. */
zend_string *string_from_integer(zend_long number)
{
    if ((zend_ulong)number < 10)
        return ZSTR_CHAR('0' + number);
    if (number < 0 || ZEND_MM_ALIGNMENT < 8)
        return zend_long_to_str(number);
    uint64_t later[2], first = (uint64_t)number;
    size_t count = 0;
    for (; first >= EIGHT_DIGITS; first /= EIGHT_DIGITS)
        later[count++] = eight_digits((uint32_t)(first % EIGHT_DIGITS)) | EACH_BYTE('0');
    first = eight_digits((uint32_t)first);
    size_t zeros = (size_t)__builtin_ctzll(first) / 8;
    first = (first | EACH_BYTE('0')) >> 8 * zeros;
    zend_string *string = allocate(sizeof first * (1 + count) - zeros);
    char *end =
        (char *)memcpy((char *)string + _ZSTR_HEADER_SIZE, &first, sizeof first) + sizeof first - zeros;
    for (; count > 0; end += sizeof *later)
        memcpy(end, &later[--count], sizeof *later);
    *end = '\0';
    return string;
}

/* The float that is nearest to a short decimal is printed as that, at the usual precisions. */
zend_string *string_from_float(double number)
{
    enum { PLACES = 4, UNIT = 10000, USUAL_PRECISION = 14 };
    double size = fabs(number);
    int64_t digits = size < 1e9 ? (int64_t)(size * UNIT + 0.5) : 0;
    if (!digits || (double)digits / UNIT != size || (EG(precision) != USUAL_PRECISION && EG(precision) != -1))
        return zend_double_to_str(number);
    char buffer[sizeof "-999999999.9999"], *end = buffer + sizeof buffer, *to = end;
    for (int place = -PLACES; digits || place <= 0; place++, digits /= 10) {
        if (place == 0 && to < end)
            *--to = '.';
        if (place >= 0 || to < end || digits % 10)
            *--to = (char)('0' + digits % 10);
    }
    if (number < 0)
        *--to = '-';
    return from_bytes(to, (size_t)(end - to));
}

zend_string *string_append_integer(zend_string *left, zend_long number)
{
    char buffer[INTEGER_ROOM];
    size_t count;
    const char *digits = print_integer(buffer, number, &count);
    if (is_unshared(left))
        return append_bytes(left, digits, count);
    zend_string *joined =
        ZSTR_LEN(left) ? allocate(joined_length(ZSTR_LEN(left), count)) : from_bytes(digits, count);
    if (ZSTR_LEN(left))
        *put(put(ZSTR_VAL(joined), ZSTR_VAL(left), ZSTR_LEN(left)), digits, count) = '\0';
    zend_string_release(left);
    return joined;
}

static size_t printed_length(zend_long number)
{
    size_t length = 1 + (number < 0);
    while ((number /= 10) != 0)
        length++;
    return length;
}

zend_string *string_from_list(const zend_string *glue, const zend_array *list)
{
    const zval *first = list->arPacked, *last = first + list->nNumUsed - 1;
    size_t length = 0;
    for (const zval *piece = first; piece <= last; piece++) {
        if (Z_TYPE_P(piece) != IS_STRING && Z_TYPE_P(piece) != IS_LONG)
            return NULL;
        size_t own = Z_TYPE_P(piece) == IS_STRING ? Z_STRLEN_P(piece) : printed_length(Z_LVAL_P(piece));
        if (own > ZSTR_MAX_LEN / 4 || ZSTR_LEN(glue) > ZSTR_MAX_LEN / 4 || length > ZSTR_MAX_LEN / 4)
            return NULL;
        length += own + (piece < last ? ZSTR_LEN(glue) : 0);
    }
    size_t gaps = list->nNumUsed - 1;
    zend_string *joined = zend_string_safe_alloc(gaps, ZSTR_LEN(glue), length - gaps * ZSTR_LEN(glue), false);
    char *end = ZSTR_VAL(joined), buffer[INTEGER_ROOM];
    for (const zval *piece = first; piece <= last; piece++) {
        size_t count = Z_TYPE_P(piece) == IS_STRING ? Z_STRLEN_P(piece) : 0;
        const char *bytes =
            Z_TYPE_P(piece) == IS_STRING ? Z_STRVAL_P(piece) : print_integer(buffer, Z_LVAL_P(piece), &count);
        end = put(end, bytes, count);
        end = put(end, ZSTR_VAL(glue), piece < last ? ZSTR_LEN(glue) : 0);
    }
    *end = '\0';
    return joined;
}

zend_string *string_from_rope(zend_string **parts, uint32_t count)
{
    size_t length = 0;
    for (uint32_t i = 0; i < count; i++)
        length = joined_length(length, ZSTR_LEN(parts[i]));
    zend_string *joined = allocate(length);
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
    return length == size ? zend_string_copy(string) : from_bytes(ZSTR_VAL(string) + start, (size_t)length);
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

static zend_always_inline uint64_t tail_of(const zend_string *string)
{
    return last_bytes(string) >> 8 >> (7 - ZSTR_LEN(string) % 8) * 8;
}

void string_lower_into(zend_string *lower, const zend_string *string)
{
    char *bytes = (char *)lower + _ZSTR_HEADER_SIZE;
    size_t whole = ZSTR_LEN(string) & ~(size_t)7;
    for (size_t at = 0; at < whole; at += 8) {
        uint64_t word = word_at(ZSTR_VAL(string) + at);
        word |= capitals_in(word);
        memcpy(bytes + at, &word, sizeof word);
    }
    uint64_t last = tail_of(string) | capitals_in(tail_of(string));
    memcpy(bytes + whole, &last, ZEND_MM_ALIGNMENT >= 8 ? sizeof last : ZSTR_LEN(string) % 8 + 1);
    ZSTR_H(lower) = 0;
    ZSTR_LEN(lower) = ZSTR_LEN(string);
}

static zend_never_inline zend_string *lower_afresh(zend_string *string)
{
    size_t whole = ZSTR_LEN(string) & ~(size_t)7, at = 0;
    while (at < whole && !capitals_in(word_at(ZSTR_VAL(string) + at)))
        at += 8;
    if (at == whole && !capitals_in(tail_of(string)))
        return zend_string_copy(string);
    zend_string *lower = allocate(ZSTR_LEN(string));
    string_lower_into(lower, string);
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

void string_free(zend_string *string)
{
    pefree(string, GC_FLAGS(string) & IS_STR_PERSISTENT);
}

uint32_t string_is_identical(const zend_string *left, const zend_string *right)
{
    return ZSTR_LEN(left) > LONGEST_COMPARED_BY_WORDS ? zend_string_equals(left, right)
                                                      : strings_have_same_text(left, right);
}
