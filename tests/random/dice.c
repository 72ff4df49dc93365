/* The distribution of constants and arguments. */
#include "tests/random/dice.h"

#include "core/eval/lanes.h"

#include <math.h>

static uint64_t integer_lane(dice *dice, ir_type type)
{
    uint64_t power = (uint64_t)1 << dice_below(dice, ir_lane_bits(type));
    uint64_t near = (uint64_t)dice_below(dice, 3) - 1, bits = dice_roll(dice);
    switch (dice_below(dice, 12)) {
    case 0:
    case 1: return near;
    case 2:
    case 3: return bits % 17;
    case 4: return bits % 300 - 150;
    case 5: return power + near;
    case 6: return -power + near;
    case 7: return (bits & 1 ? ir_signed_max(type) : ir_signed_min(type)) + near;
    case 8:
        return ((uint64_t)(bits & 1 ? 1 : -1) << ((8u << bits / 2 % 3) - bits / 8 % 2)) +
               near;                   /* a narrower type's limit */
    case 9: return bits % 256 * power; /* what ARM's immediates can hold */
    case 10: return bits & (power - 1);
    default: return bits;
    }
}

static uint64_t float_lane(dice *dice, ir_type type)
{
    static const double edges[] = {0,      1,      0.5,      1.5,       2.5,     0.1,
                                   0x1p23, 0x1p24, 0x1p31,   0x1p32,    0x1p52,  0x1p53,
                                   0x1p63, 0x1p64, 0x1p-126, 0x1p-1022, INFINITY};
    uint64_t bits = dice_roll(dice), sign = dice_percent(dice, 35) ? (uint64_t)ir_signed_min(type) : 0;
    uint32_t kind = dice_below(dice, 20);
    double number = kind < 8    ? edges[bits % (sizeof edges / sizeof *edges)]
                    : kind < 11 ? ldexp(1, (int)(bits % 16) - 8)
                                : (double)(bits % 400) / 4;
    graft_bits value = {0};
    if (ir_lane_bits(type) == 32)
        value.f32 = (float)number;
    else
        value.f64 = number;
    if (kind < 3) /* a neighbour, which beyond zero and infinity is a NaN */
        value.halves[0] += bits >> 63 ? 1 : -1;
    return kind > 17 ? bits : value.halves[0] | sign;
}

graft_bits dice_value(dice *dice, ir_type type)
{
    graft_bits value = {0};
    bool is_splat = dice_percent(dice, 30);
    uint64_t bits = 0;
    for (unsigned lane = 0; lane < ir_types[type].lanes; lane++) {
        if (!lane || !is_splat)
            bits = ir_is_float(ir_lane_type(type)) ? float_lane(dice, type) : integer_lane(dice, type);
        eval_set_lane(&value, type, lane, bits);
    }
    return value;
}
