/* Seeded test values that favour the places where lowering goes wrong. */
#include "tests/vector/harness.h"

#include <math.h>

uint64_t harness_random(void)
{
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

unsigned harness_below(unsigned limit)
{
    return (unsigned)(harness_random() >> 32) % limit;
}

unsigned harness_edges(ir_type type, uint64_t edges[HARNESS_MOST_EDGES])
{
    unsigned bits = ir_lane_bits(type), count = 0;
    const unsigned powers[] = {0, bits / 2 - 1, bits / 2, bits - 2, bits - 1};
    for (size_t i = 0; i < sizeof powers / sizeof *powers; i++)
        for (int step = -1; step <= 1; step++) {
            uint64_t edge = ((uint64_t)1 << powers[i]) + (uint64_t)step;
            edges[count++] = edge & ir_lane_mask(type);
            edges[count++] = -edge & ir_lane_mask(type);
        }
    return count;
}

static uint64_t float_lane(ir_type lane)
{
    static const double edges[] = {0,      0.5,    1,      1.5,    2.5,      0x1p23,   0x1p31, 0x1p32,
                                   0x1p52, 0x1p63, 0x1p64, 1e-310, 0x1p-140, INFINITY, NAN};
    double value = edges[harness_below(sizeof edges / sizeof *edges)];
    if (harness_below(4) == 0)
        value = (double)(harness_random() >> harness_below(64)) / 4;
    if (harness_below(2))
        value = -value;
    graft_bits bits = {.f64 = value};
    if (lane == GRAFT_F32)
        bits = (graft_bits){.f32 = (float)value};
    /* The neighbours of infinity include a signalling NaN. */
    return bits.halves[0] + (harness_below(2) ? 0 : (uint64_t)harness_below(3) - 1);
}

graft_bits harness_value(ir_type type)
{
    graft_bits value = {0};
    if (type == GRAFT_VOID)
        return value;
    uint64_t edges[HARNESS_MOST_EDGES], lane;
    unsigned count = harness_edges(type, edges), style = harness_below(8);
    for (unsigned i = 0; i < vector_lane_count(type); i++) {
        if (style == 1 && harness_below(8))
            lane = 0;
        else if (ir_is_float(ir_lane_type(type)))
            lane = float_lane(ir_lane_type(type));
        else
            lane = style == 2   ? harness_random()
                   : style == 3 ? harness_below(20)
                                : edges[harness_below(count)];
        vector_set_lane(&value, type, i, style == 0 && i > 0 ? vector_lane(&value, type, 0) : lane);
    }
    return value;
}
