/* Arithmetic that is too long to compile in line. */
#include "hosts/php/runtime/numbers.h"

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
