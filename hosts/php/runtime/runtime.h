/* What compiled code calls while its frames are not written back. So none of these runs PHP code, warns or
 * throws. Those that allocate may end the request at the memory limit. */
#ifndef GRAFT_PHP_RUNTIME_H
#define GRAFT_PHP_RUNTIME_H

#include "hosts/php/host.h"

/* A release that is refused has gone exactly as far as it could unnoticed. The reference is still owed, and
 * dropping it in the interpreter goes on from there. It is deferred when the cycle collector is due, or when
 * nested containers have taken the stack that compiled code may use. */
typedef enum release_status { RELEASED, RELEASE_DEFERRED, RELEASE_NEEDS_DESTRUCTOR } release_status;

uint32_t release_value(zend_refcounted *counted);
/* Releases a frame's variables in order, but for the one at `kept`, and leaves null in their place. */
uint32_t release_variables(zval *first, uint32_t count, const zval *kept);
/* Tells the cycle collector that an array or object may be garbage. */
uint32_t release_note_root(zend_refcounted *counted);

/* An undefined value, which stands for any element that is not there. */
extern zval missing_element;

zval *array_find_index(const zend_array *array, zend_long index);
zval *array_find_key(const zend_array *array, zend_string *key);
/* These add a null element if there is none. */
zval *array_place_index(zend_array *array, zend_long index);
zval *array_place_key(zend_array *array, zend_string *key);
/* Needs an array whose next index is not the largest integer. */
zval *array_place_next(zend_array *array);
/* Removes the element without releasing its value. */
void array_remove(zend_array *array, zval *element);
/* An array whose first element is about to be appended. */
zend_array *array_new_packed(uint32_t size);
/* Trades a reference to a shared array for a copy. */
zend_array *array_separate(zend_array *array);
uint32_t array_skip_holes(const zend_array *array, uint32_t position);
/* Where the key is in a jump table, or UINT32_MAX. */
uint32_t array_case_of_index(const zend_array *table, zend_long index);
uint32_t array_case_of_string(const zend_array *table, zend_string *key);

/* Strings are returned with a reference of their own. */
zend_string *string_join(zend_string *left, zend_string *right);
/* Takes over the reference to `left`, which may be `right` too. */
zend_string *string_append(zend_string *left, zend_string *right);
zend_string *string_from_rope(zend_string **parts, uint32_t count);
/* A string that may be changed in place, for the reference to this one. */
zend_string *string_separate(zend_string *string);
zend_string *string_slice(zend_string *string, zend_long start, zend_long length);
void string_free(zend_string *string);
zend_long string_to_integer(zend_string *string);
uint32_t string_is_identical(const zend_string *left, const zend_string *right);
uint32_t string_is_equal(zend_string *left, zend_string *right);

/* ZEND_LONG_MIN if PHP's result might be a float. */
zend_long integer_power(zend_long base, zend_long exponent);

/* PHP's allocator has an entry for each small size, which saves working out the size's bin. */
typedef void *ZEND_FASTCALL object_allocator(void);
object_allocator *object_allocator_for(size_t size);
/* A plain object whose properties the caller is to set. */
zend_object *object_allocate(zend_class_entry *type, object_allocator *allocate);
/* Makes the value a reference if it is none, and returns that with one more count. */
zend_reference *reference_share(zval *value);
/* Trades a count on the reference for one on its value. */
void reference_unwrap(zend_reference *reference);

#endif
