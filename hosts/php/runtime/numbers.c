/* Arithmetic that is too long to compile in line. */
#include "hosts/php/runtime/numbers.h"

#include <float.h>
#include <math.h>

zend_long integer_power(zend_long base, zend_long exponent)
{
    zend_long result = 1;
    for (; exponent > 0; exponent >>= 1) {
        if ((exponent & 1) && __builtin_mul_overflow(result, base, &result))
            return ZEND_LONG_MIN;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return ZEND_LONG_MIN;
    }
    return exponent < 0 ? ZEND_LONG_MIN : result;
}

/* Both short ways are exact. Programs use them for ints that would overflow. */
double float_remainder(double dividend, double divisor)
{
    int exponent;
    if (!(dividend >= 1 && dividend <= DBL_MAX && divisor >= 1 && divisor < 0x1p63))
        return fmod(dividend, divisor);
    if (dividend < 0x1p63 && (double)(int64_t)dividend == dividend && (double)(int64_t)divisor == divisor)
        return (double)((int64_t)dividend % (int64_t)divisor);
    return frexp(divisor, &exponent) == 0.5 ? dividend - trunc(dividend / divisor) * divisor
                                            : fmod(dividend, divisor);
}

uint32_t value_truth(uint32_t tag, uint64_t payload)
{
    zval tested;
    memcpy(&tested.value, &payload, sizeof payload);
    Z_TYPE_INFO(tested) = tag;
    if (Z_TYPE(tested) == IS_OBJECT)
        return Z_OBJ_HT(tested)->cast_object == zend_std_cast_object_tostring ? 1 : TRUTH_UNKNOWN;
    /* Newer versions warn of NAN. */
    return PHP_VERSION_ID >= 80500 && Z_TYPE(tested) == IS_DOUBLE && zend_isnan(Z_DVAL(tested))
               ? TRUTH_UNKNOWN
               : i_zend_is_true(&tested);
}
