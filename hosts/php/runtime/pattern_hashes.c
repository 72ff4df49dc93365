/* Programs put the same long pattern together for each call. To compare it with a copy is several times as
 * quick as to hash it. The copies are outside PHP's heap, and last between requests. */
#include "hosts/php/runtime/pattern_hashes.h"

#include "hosts/php/runtime/strings.h"

enum { SHORTEST_KEPT = 96, LONGEST_KEPT = 16 << 10, PLACE_BITS = 6 };

static PER_THREAD zend_string **copies;

/* Those of one program often begin and end alike. */
static zend_string **place_for(const zend_string *pattern)
{
    if (!copies)
        copies = pecalloc(1 << PLACE_BITS, sizeof(zend_string *), true);
    uint64_t sample = word_at(ZSTR_VAL(pattern) + ZSTR_LEN(pattern) / 2) + ZSTR_LEN(pattern);
    return &copies[sample * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PLACE_BITS)];
}

void pattern_supply_hash(zend_string *pattern)
{
    size_t length = ZSTR_LEN(pattern);
    if (ZSTR_H(pattern) || length < SHORTEST_KEPT || length > LONGEST_KEPT) {
        string_hash(pattern);
        return;
    }
    zend_string **place = place_for(pattern), *copy = *place;
    if (copy && ZSTR_LEN(copy) == length && memcmp(ZSTR_VAL(copy), ZSTR_VAL(pattern), length) == 0) {
        ZSTR_H(pattern) = ZSTR_H(copy);
        return;
    }
    string_compute_hash(pattern);
    copy = realloc(copy, _ZSTR_STRUCT_SIZE(length));
    if (copy)
        *place = memcpy(copy, pattern, _ZSTR_STRUCT_SIZE(length));
}

void pattern_hashes_free(void)
{
    for (size_t at = 0; copies && at < 1 << PLACE_BITS; at++)
        free(copies[at]);
    free(copies);
    copies = NULL;
}
