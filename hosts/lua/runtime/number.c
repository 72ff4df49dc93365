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
static double positive_remainder(double a, double b)
{
    int64_t whole_a, whole_b;
    if (a < b)
        return a;
    if (float_to_integer(a, &whole_a) && float_to_integer(b, &whole_b))
        return (double)(whole_a % whole_b);
    if (!(a / b < 0x1p31))
        return fmod(a, b);
    double quotient = (int32_t)(a / b), remainder = fma(-quotient, b, a);
    return remainder < 0 ? fma(1 - quotient, b, a) : remainder;
}

double float_remainder(double a, double b)
{
    bool is_usual = fabs(a) > 0 && fabs(b) > 0 && isfinite(a);
    return is_usual ? copysign(positive_remainder(fabs(a), fabs(b)), a) : fmod(a, b);
}

double float_modulo(double a, double b)
{
    double remainder = float_remainder(a, b);
    bool signs_differ = LUA_VERSION_NUM == 503 ? remainder * b < 0
                        : remainder > 0        ? b < 0
                                               : remainder < 0 && b > 0;
    return signs_differ ? remainder + b : remainder;
}

/* pow is exact where its result can be represented, as a whole number's small powers can. */
double quick_pow(double a, double b)
{
    enum { LARGEST_EXPONENT = 63 };
    if (!(b >= 0 && b <= LARGEST_EXPONENT && fabs(a) <= INT32_MAX) || b != (int32_t)b || a != (int32_t)a)
        return pow(a, b);
    if (a == 2)
        return (double)((uint64_t)1 << (int32_t)b);
    double power = 1, square = a;
    for (int32_t bits = (int32_t)b; bits; bits >>= 1) {
        power *= bits & 1 ? square : 1;
        square *= square;
    }
    return fabs(power) < 0x1p53 ? power : pow(a, b);
}

double float_power(double a, double b)
{
    return SQUARES_BY_MULTIPLYING && b == 2 ? a * a : quick_pow(a, b);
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
    int64_t start = state[GIVEN_START].as.integer, limit = state[GIVEN_LIMIT].as.integer,
            step = state[GIVEN_STEP].as.integer;
    if (state[GIVEN_LIMIT].tag == TAG_FLOAT) {
        double bound = state[GIVEN_LIMIT].as.number;
        if (!float_to_integer(step > 0 ? floor(bound) : ceil(bound), &limit)) {
            if ((bound > 0) != (step > 0))
                return 0;
            limit = step > 0 ? INT64_MAX : INT64_MIN;
        }
    }
    if (step > 0 ? start > limit : start < limit)
        return 0;
    uint64_t span = (uint64_t)limit - (uint64_t)start;
    if (FOR_COUNTS_TURNS)
        limit = (int64_t)(step > 0 ? span / (uint64_t)step : (0 - span) / (0 - (uint64_t)step));
    set_integer(&state[FOR_INDEX], start);
    set_integer(&state[FOR_LIMIT], limit);
    set_integer(&state[FOR_STEP], step);
    set_integer(&state[FOR_VARIABLE], start);
    return 1;
}

static void set_float(vm_value *to, double number)
{
    to->as.number = number;
    to->tag = TAG_FLOAT;
}

int32_t prepare_loop(vm_value *state)
{
    if (!is_number(&state[GIVEN_START]) || !is_number(&state[GIVEN_LIMIT]) ||
        !is_number(&state[GIVEN_STEP]) || number_as_float(&state[GIVEN_STEP]) == 0)
        return DECLINED;
    if (state[GIVEN_START].tag == TAG_INTEGER && state[GIVEN_STEP].tag == TAG_INTEGER)
        return prepare_integer_loop(state);
    double start = number_as_float(&state[GIVEN_START]), limit = number_as_float(&state[GIVEN_LIMIT]),
           step = number_as_float(&state[GIVEN_STEP]);
    if (!FOR_COUNTS_TURNS) /* Such a loop starts one step back, and takes it like any other. */
        start = start - step + step;
    set_float(&state[FOR_INDEX], start);
    set_float(&state[FOR_LIMIT], limit);
    set_float(&state[FOR_STEP], step);
    set_float(&state[FOR_VARIABLE], start);
    if (!FOR_COUNTS_TURNS)
        return step > 0 ? start <= limit : limit <= start;
    return !(step > 0 ? limit < start : start < limit);
}
