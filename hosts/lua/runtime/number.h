/* Arithmetic that takes more than a few instructions. */
#ifndef GRAFT_LUA_RUNTIME_NUMBER_H
#define GRAFT_LUA_RUNTIME_NUMBER_H

#include "hosts/lua/vm/layout.h"

bool float_to_integer(double number, int64_t *integer);
double float_remainder(double a, double b); /* C's fmod. */
double float_modulo(double a, double b);
double quick_pow(double a, double b);                    /* C's pow. */
enum { SQUARES_BY_MULTIPLYING = LUA_VERSION_NUM > 503 }; /* pow may round a square otherwise. */
double float_power(double a, double b);
/* -1, 0 or 1 as the integer is below, equal to or above the float; 2 for a NaN. */
int32_t compare_mixed(int64_t integer, double number);
/* math.random's generator, xoshiro256**, drawn from until it gives no more than `most`. */
enum { RANDOM_WORDS = 4 };
uint64_t random_up_to(uint64_t state[RANDOM_WORDS], uint64_t most);
/* OP_FOR_PREPARE on the registers from `state` on: whether the loop runs. */
int32_t prepare_loop(vm_value *state);

static inline double number_as_float(const vm_value *number)
{
    return number->tag == TAG_INTEGER ? (double)number->as.integer : number->as.number;
}

#endif
