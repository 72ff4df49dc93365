/* The parts of array access that are too long to compile in line. */
#include "hosts/php/runtime/arrays.h"

#include "hosts/php/runtime/strings.h"

zval missing_element;

static zval *or_missing(zval *element)
{
    return element ? element : &missing_element;
}

zval *array_find_index(const zend_array *array, zend_long index)
{
    if (HT_IS_PACKED(array))
        return (zend_ulong)index < array->nNumUsed ? &array->arPacked[index] : &missing_element;
    for (uint32_t at = HT_HASH(array, (uint32_t)index | array->nTableMask); at != HT_INVALID_IDX;) {
        Bucket *bucket = HT_HASH_TO_BUCKET(array, at);
        if (bucket->h == (zend_ulong)index && !bucket->key)
            return &bucket->val;
        at = Z_NEXT(bucket->val);
    }
    return &missing_element;
}

static zend_always_inline zval *find_string(const zend_array *array, zend_string *key)
{
    zend_ulong hash = string_hash(key);
    for (uint32_t at = HT_HASH(array, (uint32_t)hash | array->nTableMask); at != HT_INVALID_IDX;) {
        Bucket *bucket = HT_HASH_TO_BUCKET(array, at);
        if (bucket->key == key ||
            (bucket->h == hash && bucket->key && zend_string_equal_content(bucket->key, key)))
            return &bucket->val;
        at = Z_NEXT(bucket->val);
    }
    return NULL;
}

static zend_never_inline zval *find_by_text(const zend_array *array, zend_string *key)
{
    return or_missing(find_string(array, key));
}

static zend_never_inline zval *find_key_slowly(const zend_array *array, zend_string *key)
{
    zend_ulong index;
    return ZEND_HANDLE_NUMERIC(key, index) ? array_find_index(array, (zend_long)index)
                                           : array_find_name(array, key);
}

/* Keys that were read from a file or put together are equal without being the same string. */
static zend_never_inline zval *compare_texts(const zend_array *array, zend_string *key, Bucket *likely)
{
    return likely->key && zend_string_equal_content(likely->key, key) ? &likely->val
                                                                      : find_by_text(array, key);
}

/* This calls nothing but as its last step, and so saves no register. A small table's first buckets are
 * fetched while its hash part is. */
zval *array_find_literal(const zend_array *array, zend_string *key, zend_ulong hash)
{
    __builtin_prefetch(array->arData);
    for (uint32_t at = HT_HASH(array, (uint32_t)hash | array->nTableMask); at != HT_INVALID_IDX;) {
        Bucket *bucket = HT_HASH_TO_BUCKET(array, at);
        if (bucket->key == key)
            return &bucket->val;
        if (bucket->h == hash)
            return compare_texts(array, key, bucket);
        at = Z_NEXT(bucket->val);
    }
    return &missing_element;
}

zval *array_find_name(const zend_array *array, zend_string *key)
{
    __builtin_prefetch(array->arData);
    return array_find_literal(array, key, string_hash(key));
}

zval *array_find_key(const zend_array *array, zend_string *key)
{
    bool is_plain = ZSTR_H(key) && ZSTR_VAL(key)[0] > '9';
    return is_plain ? array_find_literal(array, key, ZSTR_H(key)) : find_key_slowly(array, key);
}

zval *array_place_literal(zend_array *array, zend_string *key, zend_ulong hash)
{
    zval *element = array_find_literal(array, key, hash);
    if (element != &missing_element)
        return element;
    if ((HT_FLAGS(array) & (HASH_FLAG_PACKED | HASH_FLAG_UNINITIALIZED)) ||
        array->nNumUsed == array->nTableSize)
        return zend_hash_add_new(array, key, &EG(uninitialized_zval));
    Bucket *bucket = &array->arData[array->nNumUsed];
    uint32_t *chain = &HT_HASH(array, (uint32_t)hash | array->nTableMask);
    bucket->key = key;
    bucket->h = hash;
    ZVAL_NULL(&bucket->val);
    Z_NEXT(bucket->val) = *chain;
    *chain = HT_IDX_TO_HASH(array->nNumUsed++);
    array->nNumOfElements++;
    return &bucket->val;
}

zval *array_place_index(zend_array *array, zend_long index)
{
    zval *element = array_find_index(array, index);
    return Z_ISUNDEF_P(element) ? zend_hash_index_lookup(array, index) : element;
}

zval *array_place_key(zend_array *array, zend_string *key)
{
    zend_ulong index;
    if (ZEND_HANDLE_NUMERIC(key, index))
        return array_place_index(array, (zend_long)index);
    string_hash(key);
    return zend_hash_lookup(array, key);
}

zval *array_place_next(zend_array *array)
{
    return zend_hash_next_index_insert(array, &EG(uninitialized_zval));
}

void array_remove(zend_array *array, zval *element)
{
    ZVAL_NULL(element);
    if (HT_IS_PACKED(array))
        zend_hash_packed_del_val(array, element);
    else
        zend_hash_del_bucket(array, (Bucket *)element);
}

zend_array *array_new_packed(uint32_t size)
{
    zend_array *array = zend_new_array(size);
    zend_hash_real_init_packed(array);
    array->nNextFreeElement = 0;
    return array;
}

zend_array *array_of_extra_arguments(zend_execute_data *frame)
{
    const zend_op_array *body = &frame->func->op_array;
    uint32_t count = ZEND_CALL_NUM_ARGS(frame) - body->num_args;
    const zval *extra = ZEND_CALL_VAR_NUM(frame, body->last_var + body->T);
    zend_array *array = array_new_packed(count);
    for (uint32_t i = 0; i < count; i++)
        ZVAL_COPY(&array->arPacked[i], &extra[i]);
    array->nNextFreeElement = array->nNumUsed = array->nNumOfElements = count;
    return array;
}

zend_array *array_separate(zend_array *array)
{
    zend_array *copy = zend_array_dup(array);
    GC_TRY_DELREF(array);
    return copy;
}

uint32_t array_skip_holes(const zend_array *array, uint32_t position)
{
    while (position < array->nNumUsed && Z_ISUNDEF_P(ZEND_HASH_ELEMENT(array, position)))
        position++;
    return position;
}

static uint32_t position_of(const zend_array *array, const zval *element)
{
    if (!element || Z_ISUNDEF_P(element))
        return UINT32_MAX;
    return HT_IS_PACKED(array) ? element - array->arPacked : (const Bucket *)element - array->arData;
}

uint32_t array_case_of_index(const zend_array *table, zend_long index)
{
    return position_of(table, array_find_index(table, index));
}

uint32_t array_case_of_string(const zend_array *table, zend_string *key)
{
    return position_of(table, find_string(table, key));
}
