/* The parts of Lua's arithmetic that take more than a few instructions. */
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/heap.h"
#include <math.h>

bool float_to_integer(double number, int64_t *integer)
{
    if (!(number >= -0x1p63 && number < 0x1p63))
        return false;
    *integer = (int64_t)number;
    return (double)*integer == number;
}

/* fmod takes a step for each bit of the quotient. A rounded quotient is at most one too large, and a
 * remainder can always be represented, so a fused multiplication gives it exactly. */
double float_remainder(double a, double b)
{
    int64_t whole_a, whole_b;
    if (!(a > 0 && b > 0))
        return fmod(a, b);
    if (a < b)
        return a;
    if (float_to_integer(a, &whole_a) && float_to_integer(b, &whole_b))
        return (double)(whole_a % whole_b);
    if (!(a / b < 0x1p31))
        return fmod(a, b);
    double quotient = (int32_t)(a / b), remainder = fma(-quotient, b, a);
    return remainder < 0 ? fma(1 - quotient, b, a) : remainder;
}

double float_modulo(double a, double b)
{
    double remainder = float_remainder(a, b);
    bool signs_differ = remainder > 0 ? b < 0 : remainder < 0 && b > 0;
    return signs_differ ? remainder + b : remainder;
}

double float_power(double a, double b)
{
    return b == 2 ? a * a : pow(a, b);
}

int32_t compare_mixed(int64_t integer, double number)
{
    int64_t below;
    if (isnan(number))
        return 2;
    if (!float_to_integer(floor(number), &below))
        return number > 0 ? -1 : 1;
    return integer != below ? (integer < below ? -1 : 1) : -((double)below < number);
}

static uint64_t rotate_left(uint64_t bits, int count)
{
    return bits << count | bits >> (64 - count);
}

uint64_t random_up_to(uint64_t state[RANDOM_WORDS], uint64_t most)
{
    uint64_t mask = most ? UINT64_MAX >> __builtin_clzll(most) : 0, drawn;
    do {
        uint64_t carried = state[1] << 17;
        drawn = rotate_left(state[1] * 5, 7) * 9 & mask;
        state[2] ^= state[0];
        state[3] ^= state[1];
        state[1] ^= state[2];
        state[0] ^= state[3];
        state[2] ^= carried;
        state[3] = rotate_left(state[3], 45);
    } while (drawn > most);
    return drawn;
}

static int32_t prepare_integer_loop(vm_value *state)
{
    int64_t start = state[0].as.integer, limit = state[1].as.integer, step = state[2].as.integer;
    if (state[1].tag == TAG_FLOAT) {
        double bound = state[1].as.number;
        if (!float_to_integer(step > 0 ? floor(bound) : ceil(bound), &limit)) {
            if ((bound > 0) != (step > 0))
                return 0;
            limit = step > 0 ? INT64_MAX : INT64_MIN;
        }
    }
    if (step > 0 ? start > limit : start < limit)
        return 0;
    uint64_t span = (uint64_t)limit - (uint64_t)start;
    set_integer(&state[1], (int64_t)(step > 0 ? span / (uint64_t)step : (0 - span) / (0 - (uint64_t)step)));
    set_integer(&state[3], start);
    return 1;
}

int32_t prepare_loop(vm_value *state)
{
    if (!is_number(&state[0]) || !is_number(&state[1]) || !is_number(&state[2]) ||
        number_as_float(&state[2]) == 0)
        return DECLINED;
    if (state[0].tag == TAG_INTEGER && state[2].tag == TAG_INTEGER)
        return prepare_integer_loop(state);
    for (int index = 0; index < 3; index++) {
        state[index].as.number = number_as_float(&state[index]);
        state[index].tag = TAG_FLOAT;
    }
    copy_value(&state[3], &state[0]);
    double start = state[0].as.number, limit = state[1].as.number;
    return !(state[2].as.number > 0 ? limit < start : start < limit);
}
