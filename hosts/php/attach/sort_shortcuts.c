/* sort() and its kin, where all that is compared has one type. PHP's sorts are stable, so under a total order
 * any stable sort gives their result. This one merges numbers that stand for the elements. */
#include "hosts/php/attach/shortcuts.h"
#include "hosts/php/vm/releases.h"

#include <ext/standard/php_array.h>
#include <math.h>

enum {
    FEWEST_SORTED = 8,
    FEWEST_SPLIT = 32, /* strings, for ranking them by one word after another to beat comparing them */
    LAST_OFFSET = 64,
    LARGEST_TABLE = 1 << 18 /* for which sorting takes 8 MB more than PHP's does */
};

#define SIGN_BIT (UINT64_C(1) << 63)

typedef struct order {
    bool is_by_key, is_descending, renumbers;
    bool breaks_ties; /* by comparing whole strings */
    uint8_t type;
} order;

/* A string is ranked by one word of it, so only strings can have equal ranks and differ. */
typedef struct item {
    uint64_t rank;
    Bucket *bucket;
} item;

/* PHP passes no context to a sort. */
static PER_THREAD struct {
    order by;
    item *items;
} current;

static zend_string *string_in(const Bucket *bucket, order by)
{
    return by.is_by_key ? bucket->key : Z_STR(bucket->val);
}

static zend_always_inline uint64_t rank_of(const Bucket *bucket, order by, size_t offset)
{
    uint64_t bits = 0;
    if (by.type == IS_LONG)
        return (uint64_t)(by.is_by_key ? (zend_long)bucket->h : Z_LVAL(bucket->val)) ^ SIGN_BIT;
    if (by.type == IS_DOUBLE) {
        memcpy(&bits, &Z_DVAL(bucket->val), sizeof bits);
        return bits & SIGN_BIT ? -bits : bits | SIGN_BIT;
    }
    const zend_string *text = string_in(bucket, by);
    if (offset < ZSTR_LEN(text))
        memcpy(&bits, ZSTR_VAL(text) + offset, MIN(ZSTR_LEN(text) - offset, sizeof bits));
    return __builtin_bswap64(bits);
}

static zend_always_inline bool precedes(item one, item other, order by)
{
    if (!by.breaks_ties || one.rank != other.rank)
        return one.rank < other.rank;
    const zend_string *left = string_in(one.bucket, by), *right = string_in(other.bucket, by);
    int sign = zend_binary_strcmp(ZSTR_VAL(left), ZSTR_LEN(left), ZSTR_VAL(right), ZSTR_LEN(right));
    return by.is_descending ? sign > 0 : sign < 0;
}

/* Which run goes on is no branch, since no processor could predict it. */
static void merge_runs(item *to, const item *from, size_t middle, size_t end, order by)
{
    size_t left = 0, right = middle;
    bool is_in_order = right < end && !precedes(from[middle], from[middle - 1], by);
    while (!is_in_order && left < middle && right < end) {
        size_t takes_right = precedes(from[right], from[left], by);
        *to++ = from[left + ((right - left) & -takes_right)];
        right += takes_right;
        left += 1 - takes_right;
    }
    while (left < middle)
        *to++ = from[left++];
    while (right < end)
        *to++ = from[right++];
}

/* Returns whichever of the two has the items in order. */
static item *merge_sort(item *items, item *spare, size_t count, order by)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t at = 0; at < count; at += 2 * run)
            merge_runs(spare + at, items + at, MIN(run, count - at), MIN(2 * run, count - at), by);
        item *merged = spare;
        spare = items;
        items = merged;
    }
    return items;
}

/* Any strings among the items are alike before `offset`. */
static void sort_items(item *items, item *spare, size_t count, order by, size_t offset)
{
    uint64_t flipped = by.is_descending ? UINT64_MAX : 0, seen = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = rank_of(items[i].bucket, by, offset);
        items[i].rank = rank ^ flipped;
        seen |= rank;
    }
    by.breaks_ties = by.type == IS_STRING && (count < FEWEST_SPLIT || offset == LAST_OFFSET || !seen);
    memmove(items, merge_sort(items, spare, count, by), count * sizeof *items);
    for (size_t first = 0, end = 1; by.type == IS_STRING && !by.breaks_ties && first < count; first = end++) {
        while (end < count && items[end].rank == items[first].rank)
            end++;
        if (end - first > 1)
            sort_items(items + first, spare, end - first, by, offset + sizeof items->rank);
    }
}

/* One cycle of the permutation at a time. */
static void move_into_order(Bucket *buckets, item *sorted, size_t count)
{
    for (size_t first = 0; first < count; first++) {
        Bucket displaced = buckets[first];
        for (size_t at = first; sorted[at].bucket;) {
            const Bucket *source = sorted[at].bucket;
            sorted[at].bucket = NULL;
            buckets[at] = source == &buckets[first] ? displaced : *source;
            at = (size_t)(source - buckets);
        }
    }
}

static void sort_buckets(void *base, size_t count, size_t size, compare_func_t compare, swap_func_t swap)
{
    (void)size, (void)compare, (void)swap;
    Bucket *buckets = base;
    item *items = current.items;
    for (size_t i = 0; i < count; i++)
        items[i].bucket = &buckets[i];
    sort_items(items, items + count, count, current.by, 0);
    move_into_order(buckets, items, count);
    free(items);
}

/* PHP's memory is taken first, since that may end the request. */
static bool sort_table(zend_array *table, order by)
{
    if (HT_IS_PACKED(table))
        zend_hash_packed_to_hash(table);
    current.by = by;
    current.items = malloc(2 * sizeof(item) * table->nNumOfElements);
    if (!current.items)
        return false;
    zend_hash_sort_ex(table, sort_buckets, NULL, by.renumbers);
    return true;
}

/* An int follows from its rank, so a list of them is sorted where it is, in no more memory than PHP takes. */
static bool sort_integers(zend_array *list, order by)
{
    size_t count = list->nNumUsed;
    uint64_t flipped = by.is_descending ? ~SIGN_BIT : SIGN_BIT;
    item *items = reallocarray(NULL, count, 2 * sizeof *items);
    if (!items)
        return false;
    for (size_t i = 0; i < count; i++)
        items[i] = (item){(uint64_t)Z_LVAL(list->arPacked[i]) ^ flipped, NULL};
    const item *sorted = merge_sort(items, items + count, count, by);
    for (size_t i = 0; i < count; i++)
        Z_LVAL(list->arPacked[i]) = (zend_long)(sorted[i].rank ^ flipped);
    free(items);
    list->nInternalPointer = 0;
    list->nNextFreeElement = (zend_long)count;
    return true;
}

/* Unless told otherwise, PHP compares two numeric strings as numbers. */
static bool is_plain_text(const zend_string *text, zend_long flags)
{
    return flags == PHP_SORT_STRING || !is_numeric_string(ZSTR_VAL(text), ZSTR_LEN(text), NULL, NULL, false);
}

/* IS_UNDEF unless the order is total and that of ranks. */
static uint8_t common_type(zend_array *array, bool is_by_key, zend_long flags)
{
    zend_string *key;
    const zval *value;
    uint8_t common = IS_UNDEF;
    ZEND_HASH_FOREACH_STR_KEY_VAL(array, key, value)
    {
        uint8_t type = !is_by_key ? Z_TYPE_P(value) : key ? IS_STRING : IS_LONG;
        bool is_plain = type == IS_STRING
                            ? is_plain_text(is_by_key ? key : Z_STR_P(value), flags)
                            : flags == PHP_SORT_REGULAR &&
                                  (type == IS_LONG || (type == IS_DOUBLE && !isnan(Z_DVAL_P(value))));
        if (!is_plain || (common && type != common))
            return IS_UNDEF;
        common = type;
    }
    ZEND_HASH_FOREACH_END();
    return common;
}

/* Releases of PHP differ in what they do to a list that is sorted by its keys. */
static bool sort_array(zend_execute_data *call, zval *return_value, order by)
{
    zval *arguments = ZEND_CALL_ARG(call, 1);
    bool has_flags = has_plain_arguments(call, 2) && Z_TYPE(arguments[1]) == IS_LONG;
    zend_long flags = has_flags ? Z_LVAL(arguments[1]) : PHP_SORT_REGULAR;
    zval *variable =
        (has_flags || has_plain_arguments(call, 1)) && Z_ISREF(arguments[0]) ? Z_REFVAL(arguments[0]) : NULL;
    if (!variable || Z_TYPE_P(variable) != IS_ARRAY ||
        zend_hash_num_elements(Z_ARR_P(variable)) < FEWEST_SORTED ||
        (flags != PHP_SORT_REGULAR && flags != PHP_SORT_STRING) ||
        (by.is_by_key && HT_IS_PACKED(Z_ARR_P(variable))))
        return false;
    zend_array *array = Z_ARR_P(variable);
    by.type = common_type(array, by.is_by_key, flags);
    bool is_integers = by.renumbers && by.type == IS_LONG && HT_IS_PACKED(array) &&
                       HT_IS_WITHOUT_HOLES(array) && !HT_HAS_ITERATORS(array);
    if (by.type == IS_UNDEF || (!is_integers && array->nNumOfElements > LARGEST_TABLE))
        return false;
    SEPARATE_ARRAY(variable);
    if (!(is_integers ? sort_integers : sort_table)(Z_ARR_P(variable), by))
        return false;
    if (this_release.sorts_hold_array && !by.is_by_key)
        gc_check_possible_root(Z_COUNTED_P(variable));
    RETVAL_TRUE;
    return true;
}

/* clang-format off */
#define SORTS(each) \
    each(sort, .renumbers = true)   each(rsort, .renumbers = true, .is_descending = true) \
    each(asort, .renumbers = false) each(arsort, .is_descending = true) \
    each(ksort, .is_by_key = true)  each(krsort, .is_by_key = true, .is_descending = true)
/* clang-format on */

#define DEFINE_SORT(name, ...)                                       \
    SHORTCUT(try_##name)                                             \
    {                                                                \
        return sort_array(call, return_value, (order){__VA_ARGS__}); \
    }                                                                \
    DEFINE_OVERRIDE(name, try_##name)
SORTS(DEFINE_SORT)

void override_sorts(bool on)
{
    SORTS(SWAP_OVERRIDE)
}
