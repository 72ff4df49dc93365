/* Array access. Compiled code calls these while its frames are not written back, so none runs PHP code, warns
 * or throws. Those that allocate may end the request at the memory limit. */
#ifndef GRAFT_PHP_RUNTIME_ARRAYS_H
#define GRAFT_PHP_RUNTIME_ARRAYS_H

#include "hosts/php/vm/host.h"

#define SMALLEST_LIST_BYTES HT_PACKED_SIZE_EX(HT_MIN_SIZE, HT_MIN_MASK)

/* An undefined value, which stands for any element that is not there. */
extern zval missing_element;

zval *array_find_index(const zend_array *array, zend_long index);
zval *array_find_key(const zend_array *array, zend_string *key);
/* Takes the key for a string, even if it is numeric. */
zval *array_find_name(const zend_array *array, zend_string *key);
/* For a key that is not numeric. Given its hash, these mostly need not touch it. */
zval *array_find_literal(const zend_array *array, zend_string *key, zend_ulong hash);
/* These add a null element if there is none. */
zval *array_place_index(zend_array *array, zend_long index);
zval *array_place_key(zend_array *array, zend_string *key);
/* The key is interned too. */
zval *array_place_literal(zend_array *array, zend_string *key, zend_ulong hash);
/* For a key that is not there, and is taken for a string. */
zval *array_add_name(zend_array *array, zend_string *key);
/* Needs an array whose next index is not the largest integer. */
zval *array_place_next(zend_array *array);
/* Removes the element without releasing its value. */
void array_remove(zend_array *array, zval *element);
/* An array whose first element is about to be appended. */
zend_array *array_new_packed(uint32_t size);
/* An empty hash table. */
zend_array *array_new_hashed(uint32_t size);
/* A list of the arguments beyond the frame's parameters, of which there are some. */
zend_array *array_of_extra_arguments(zend_execute_data *frame);
/* Whether each of those, if there are any, has one of the types in the mask. */
uint32_t extra_arguments_conform(const zend_execute_data *frame, uint32_t types);
zend_array *array_copy(zend_array *source);
/* Trades a reference to a shared array for a copy. */
zend_array *array_separate(zend_array *array);

/* Closes the gap that the first element of a list without holes has left. */
void array_shift_down(zend_array *array);
/* Moves the internal pointer as reset(), next() or end() does. Returns the value there, behind any reference,
 * or false. */
enum array_move { TO_FIRST, TO_NEXT, TO_LAST };
const zval *array_move_pointer(zend_array *array, uint32_t move);

uint32_t array_skip_holes(const zend_array *array, uint32_t position);
/* Where the key is in a jump table, or UINT32_MAX. */
uint32_t array_case_of_index(const zend_array *table, zend_long index);
uint32_t array_case_of_string(const zend_array *table, zend_string *key);

/* Returns the first of a list's elements that is counted, or `end`. */
static zend_always_inline zval *skip_uncounted(zval *element, const zval *end)
{
    while (end - element >= 4 && !Z_TYPE_INFO_REFCOUNTED(Z_TYPE_INFO(element[0]) | Z_TYPE_INFO(element[1]) |
                                                         Z_TYPE_INFO(element[2]) | Z_TYPE_INFO(element[3])))
        element += 4;
    while (element < end && !Z_REFCOUNTED_P(element))
        element++;
    return element;
}

#endif
