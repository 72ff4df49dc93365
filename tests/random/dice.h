/* Seeded random numbers, and the values at which arithmetic goes wrong. */
#ifndef TESTS_RANDOM_DICE_H
#define TESTS_RANDOM_DICE_H

#include "core/ir/ir.h"

typedef struct dice {
    uint64_t state;
} dice;

/* SplitMix64. */
static inline uint64_t dice_roll(dice *dice)
{
    uint64_t bits = dice->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline uint32_t dice_below(dice *dice, uint32_t limit)
{
    return (uint32_t)((dice_roll(dice) >> 32) * limit >> 32);
}

static inline bool dice_percent(dice *dice, uint32_t chance)
{
    return dice_below(dice, 100) < chance;
}

/* Mostly small numbers, limits of types, powers of two and their neighbours; for floats also ties, zeros,
 * denormals, infinities and NaNs. */
graft_bits dice_value(dice *dice, ir_type type);

#endif
