/* The parts of array access that are too long to compile in line. */
#include "hosts/php/runtime/arrays.h"

#include "hosts/php/runtime/strings.h"
#include "hosts/php/vm/heap.h"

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
    return likely->key && strings_have_same_text(likely->key, key) ? &likely->val : find_by_text(array, key);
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
    bool is_plain = ZSTR_H(key) && (uint8_t)(ZSTR_VAL(key)[0] - '0') > 9 && ZSTR_VAL(key)[0] != '-';
    return is_plain ? array_find_literal(array, key, ZSTR_H(key)) : find_key_slowly(array, key);
}

/* The whole word is stored, since a load of it would stall behind a store of one byte. */
static zend_always_inline void set_flags(zend_array *array, uint32_t flags)
{
    array->u.flags = (array->u.flags & ~(uint32_t)HASH_FLAG_MASK) | flags;
}

static zend_always_inline void start_list(zend_array *array, uint32_t size)
{
    uint32_t *data = size == HT_MIN_SIZE ? heap_allocate(SMALLEST_LIST_BYTES)
                                         : heap_allocate(HT_PACKED_SIZE_EX(size, HT_MIN_MASK));
    set_flags(array, HASH_FLAG_PACKED | HASH_FLAG_STATIC_KEYS);
    HT_SET_DATA_ADDR(array, data);
    data[0] = data[1] = HT_INVALID_IDX;
}

static zend_always_inline void start_table(zend_array *array, uint32_t size)
{
    uint32_t mask = HT_SIZE_TO_MASK(size);
    void *data = heap_allocate(HT_SIZE_EX(size, mask));
    set_flags(array, HASH_FLAG_STATIC_KEYS);
    array->nTableMask = mask;
    HT_SET_DATA_ADDR(array, data);
    memset(data, 0xff, HT_HASH_SIZE(mask));
}

static zend_always_inline bool has_spare_bucket(const zend_array *array)
{
    return !(HT_FLAGS(array) & (HASH_FLAG_PACKED | HASH_FLAG_UNINITIALIZED)) &&
           array->nNumUsed < array->nTableSize;
}

static zend_always_inline zval *add_bucket(zend_array *array, zend_string *key, zend_ulong hash)
{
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

zval *array_add_name(zend_array *array, zend_string *key)
{
    if (!HT_IS_INITIALIZED(array) && array->nTableSize == HT_MIN_SIZE)
        start_table(array, HT_MIN_SIZE);
    if (!has_spare_bucket(array))
        return zend_hash_add_new(array, key, &EG(uninitialized_zval));
    if (!ZSTR_IS_INTERNED(key)) {
        GC_ADDREF(key);
        HT_FLAGS(array) &= ~HASH_FLAG_STATIC_KEYS;
    }
    return add_bucket(array, key, string_hash(key));
}

zval *array_place_literal(zend_array *array, zend_string *key, zend_ulong hash)
{
    zval *element = array_find_literal(array, key, hash);
    return element != &missing_element ? element
           : has_spare_bucket(array)   ? add_bucket(array, key, hash)
                                       : array_add_name(array, key);
}

static zend_always_inline zval *add_last(zend_array *list)
{
    zval *element = &list->arPacked[list->nNumUsed++];
    list->nNextFreeElement = list->nNumUsed;
    list->nNumOfElements++;
    ZVAL_NULL(element);
    return element;
}

zval *array_place_index(zend_array *array, zend_long index)
{
    if (HT_IS_PACKED(array) && (zend_ulong)index == array->nNumUsed && array->nNumUsed < array->nTableSize &&
        index >= array->nNextFreeElement)
        return add_last(array);
    zval *element = array_find_index(array, index);
    if (!Z_ISUNDEF_P(element))
        return element;
    if (!has_spare_bucket(array) || index == ZEND_LONG_MAX)
        return zend_hash_index_lookup(array, index);
    array->nNextFreeElement = MAX(array->nNextFreeElement, index + 1);
    return add_bucket(array, NULL, (zend_ulong)index);
}

zval *array_place_key(zend_array *array, zend_string *key)
{
    zend_ulong index;
    if (ZEND_HANDLE_NUMERIC(key, index))
        return array_place_index(array, (zend_long)index);
    zval *element = array_find_name(array, key);
    return element != &missing_element ? element : array_add_name(array, key);
}

zval *array_place_next(zend_array *array)
{
    bool is_first = array->nNextFreeElement == 0 || array->nNextFreeElement == ZEND_LONG_MIN;
    if (HT_IS_INITIALIZED(array) || !is_first)
        return zend_hash_next_index_insert(array, &EG(uninitialized_zval));
    start_list(array, array->nTableSize);
    return add_last(array);
}

void array_remove(zend_array *array, zval *element)
{
    ZVAL_NULL(element);
    if (HT_IS_PACKED(array))
        zend_hash_packed_del_val(array, element);
    else
        zend_hash_del_bucket(array, (Bucket *)element);
}

/* Its table is yet to be made. */
static zend_always_inline zend_array *allocate(uint32_t size)
{
    if (size > HT_MIN_SIZE)
        return zend_new_array(size);
    zend_array *array = heap_allocate(sizeof *array);
    *array = (zend_array){.gc = {1, {GC_ARRAY}},
                          .u.flags = HASH_FLAG_UNINITIALIZED,
                          .nTableMask = HT_MIN_MASK,
                          .arData = zend_empty_array.arData,
                          .nTableSize = HT_MIN_SIZE,
                          .nNextFreeElement = ZEND_LONG_MIN,
                          .pDestructor = ZVAL_PTR_DTOR};
    return array;
}

zend_array *array_new_packed(uint32_t size)
{
    zend_array *array = allocate(size);
    start_list(array, size <= HT_MIN_SIZE ? HT_MIN_SIZE : array->nTableSize);
    array->nNextFreeElement = 0;
    return array;
}

zend_array *array_new_hashed(uint32_t size)
{
    zend_array *array = allocate(size);
    if (size <= HT_MIN_SIZE)
        start_table(array, HT_MIN_SIZE);
    else
        zend_hash_real_init_mixed(array);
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

uint32_t extra_arguments_conform(const zend_execute_data *frame, uint32_t types)
{
    const zend_op_array *body = &frame->func->op_array;
    const zval *extra = ZEND_CALL_VAR_NUM(frame, body->last_var + body->T);
    for (uint32_t i = body->num_args; i < ZEND_CALL_NUM_ARGS(frame); i++, extra++)
        if (!(types >> Z_TYPE_P(extra) & 1))
            return false;
    return true;
}

/* A reference that only the source has is none to the copy. */
static zend_always_inline void count_copy(zval *element, const zend_array *source)
{
    if (!Z_REFCOUNTED_P(element))
        return;
    const zval *inside = Z_ISREF_P(element) && Z_REFCOUNT_P(element) == 1 ? Z_REFVAL_P(element) : NULL;
    if (inside && (Z_TYPE_P(inside) != IS_ARRAY || Z_ARR_P(inside) != source))
        ZVAL_COPY(element, inside);
    else
        Z_ADDREF_P(element);
}

static void count_elements(zend_array *list, const zend_array *source)
{
    zval *end = list->arPacked + list->nNumUsed;
    for (zval *element = list->arPacked; (element = skip_uncounted(element, end)) < end; element++)
        count_copy(element, source);
}

static void count_buckets(zend_array *table, const zend_array *source)
{
    for (Bucket *bucket = table->arData; bucket < table->arData + table->nNumUsed; bucket++) {
        count_copy(&bucket->val, source);
        if (!(HT_FLAGS(table) & HASH_FLAG_STATIC_KEYS) && bucket->key)
            zend_string_addref(bucket->key);
    }
}

/* As zend_array_dup(), but the table is copied in one piece and need not be hashed anew. That function closes
 * a hash table's holes. No array that a program can hold has indirections. */
zend_array *array_copy(zend_array *source)
{
    bool is_list = HT_IS_PACKED(source);
    if (source->nNumOfElements == 0 && source->nNextFreeElement == zend_empty_array.nNextFreeElement) {
        zend_array *empty = allocate(0);
        empty->nNextFreeElement = source->nNextFreeElement;
        return empty;
    }
    if (source->nNumOfElements == 0 || HT_HAS_ITERATORS(source) ||
        (!is_list && !HT_IS_WITHOUT_HOLES(source)) || source->nInternalPointer >= source->nNumUsed)
        return zend_array_dup(source);
    zend_array *copy = heap_allocate(sizeof *copy);
    *copy = *source;
    copy->gc = (zend_refcounted_h){1, {GC_ARRAY}};
    copy->u.flags &= HASH_FLAG_MASK;
    copy->pDestructor = ZVAL_PTR_DTOR;
    void *data = heap_allocate(is_list ? HT_PACKED_SIZE(source) : HT_SIZE(source));
    memcpy(data, HT_GET_DATA_ADDR(source), is_list ? HT_PACKED_USED_SIZE(source) : HT_USED_SIZE(source));
    HT_SET_DATA_ADDR(copy, data);
    if (!(GC_FLAGS(source) & IS_ARRAY_IMMUTABLE))
        (is_list ? count_elements : count_buckets)(copy, source);
    return copy;
}

zend_array *array_separate(zend_array *array)
{
    zend_array *copy = array_copy(array);
    GC_TRY_DELREF(array);
    return copy;
}

void array_shift_down(zend_array *array)
{
    memmove(array->arPacked, array->arPacked + 1, (array->nNumUsed - 1) * sizeof(zval));
}

const zval *array_move_pointer(zend_array *array, uint32_t move)
{
    static const zval none = {.u1.type_info = IS_FALSE};
    uint32_t at = array_skip_holes(array, move == TO_NEXT ? array->nInternalPointer : 0);
    if (move == TO_LAST && at < array->nNumUsed)
        for (at = array->nNumUsed - 1; Z_ISUNDEF_P(ZEND_HASH_ELEMENT(array, at));)
            at--;
    if (move == TO_NEXT && at >= array->nNumUsed)
        return &none;
    array->nInternalPointer = move == TO_NEXT ? array_skip_holes(array, at + 1) : at;
    if (array->nInternalPointer >= array->nNumUsed)
        return &none;
    const zval *element = ZEND_HASH_ELEMENT(array, array->nInternalPointer);
    return Z_ISREF_P(element) ? Z_REFVAL_P(element) : element;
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
