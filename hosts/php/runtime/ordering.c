/* Comparisons of the elements of lists. */
#include "hosts/php/runtime/ordering.h"

#include "hosts/php/runtime/numerals.h"
#include "hosts/php/runtime/strings.h"

static zend_always_inline bool is_scalar(const zval *tested)
{
    return Z_TYPE_P(tested) >= IS_NULL && Z_TYPE_P(tested) <= IS_STRING;
}

static zend_always_inline bool is_number(const zval *tested)
{
    return Z_TYPE_P(tested) == IS_LONG || Z_TYPE_P(tested) == IS_DOUBLE;
}

static zend_always_inline bool is_boolean(const zval *tested)
{
    return Z_TYPE_P(tested) == IS_FALSE || Z_TYPE_P(tested) == IS_TRUE;
}

static zend_always_inline int32_t order_of_floats(const zval *left, const zval *right)
{
    double one = Z_TYPE_P(left) == IS_LONG ? (double)Z_LVAL_P(left) : Z_DVAL_P(left);
    double other = Z_TYPE_P(right) == IS_LONG ? (double)Z_LVAL_P(right) : Z_DVAL_P(right);
    return one == other ? 0 : one < other ? -1 : 1;
}

static zend_always_inline int32_t order_of(const zval *left, const zval *right, bool is_strict)
{
    if (Z_TYPE_P(left) == IS_LONG && Z_TYPE_P(right) == IS_LONG)
        return (Z_LVAL_P(left) > Z_LVAL_P(right)) - (Z_LVAL_P(left) < Z_LVAL_P(right));
    if (!is_scalar(left) || !is_scalar(right))
        return ORDER_UNKNOWN;
    if (is_strict && Z_TYPE_P(left) != Z_TYPE_P(right))
        return 1;
    if (Z_TYPE_P(left) == IS_STRING && Z_TYPE_P(right) == IS_STRING) {
        int32_t order = is_strict ? !string_is_identical(Z_STR_P(left), Z_STR_P(right))
                                  : string_compare(Z_STR_P(left), Z_STR_P(right));
        return (order > 0) - (order < 0);
    }
    if (is_number(left) && is_number(right))
        return order_of_floats(left, right);
    bool are_alike = Z_TYPE_P(left) == Z_TYPE_P(right) || (is_boolean(left) && is_boolean(right));
    return are_alike ? Z_TYPE_P(left) - Z_TYPE_P(right) : ORDER_UNKNOWN;
}

int32_t order_of_scalars(uint32_t left_tag, uint64_t left_payload, uint32_t right_tag, uint64_t right_payload,
                         uint32_t is_strict)
{
    zval left = {.u1.type_info = left_tag}, right = {.u1.type_info = right_tag};
    memcpy(&left.value, &left_payload, sizeof left_payload);
    memcpy(&right.value, &right_payload, sizeof right_payload);
    return order_of(&left, &right, is_strict);
}

/* An array is equal to itself, even if it holds NAN. */
int32_t order_of_lists(const zend_array *left, const zend_array *right, uint32_t is_strict)
{
    if (left->nNumOfElements != right->nNumOfElements)
        return left->nNumOfElements > right->nNumOfElements ? 1 : -1;
    if (left == right)
        return 0;
    if (!HT_IS_PACKED(left) || !HT_IS_PACKED(right))
        return ORDER_UNKNOWN;
    int32_t order = 0;
    for (uint32_t i = 0; i < left->nNumOfElements && !order; i++)
        order = order_of(&left->arPacked[i], &right->arPacked[i], is_strict);
    return order;
}
