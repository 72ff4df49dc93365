/* Where the procedure call standard puts arguments and results, in its base (soft-float) and VFP variants. */
#include "targets/arm/arm.h"

typedef struct placer {
    unsigned next_general;
    uint32_t free_singles; /* a bit for each of s0 to s15 */
    uint32_t stack;
} placer;

static target_place on_stack(placer *p, ir_type type, uint32_t alignment)
{
    uint32_t offset = (p->stack + alignment - 1) & ~(alignment - 1);
    p->stack = offset + (type == GRAFT_F64 ? 8 : 4);
    return (target_place){.type = type, .reg = NO_REGISTER, .offset = offset};
}

/* An f32 fills a gap that an f64 has left, until the first float goes on the stack. */
static target_place place_float(placer *p, ir_type type)
{
    unsigned singles = ir_types[type].size / 4u;
    uint32_t candidates = singles == 1 ? p->free_singles : p->free_singles & p->free_singles >> 1 & 0x5555;
    if (!candidates) {
        p->free_singles = 0;
        return on_stack(p, type, 4 * singles);
    }
    unsigned first = (unsigned)__builtin_ctz(candidates);
    p->free_singles &= ~(((1u << singles) - 1) << first);
    return (target_place){.type = type, .reg = (uint8_t)(ARM_D0 + first / 2), .is_upper = first & 1};
}

/* Two words start at an even register, or at a multiple of 8 on the stack. */
static target_place place_word(placer *p, ir_type type, bool opens_pair)
{
    if (opens_pair)
        p->next_general += p->next_general & 1;
    if (p->next_general >= 4)
        return on_stack(p, type, opens_pair ? 8 : 4);
    return (target_place){.type = type, .reg = (uint8_t)p->next_general++};
}

uint32_t arm_place_c(const target *target, const uint8_t *types, uint32_t count, bool are_results,
                     target_place *places)
{
    (void)are_results; /* the one result goes where a first argument would */
    placer p = {.free_singles = 0xffff};
    for (uint32_t i = 0; i < count; i++) {
        uint8_t parts[16];
        unsigned part_count = target_parts(target, (ir_type)types[i], parts);
        for (unsigned j = 0; j < part_count; j++) {
            ir_type type = (ir_type)parts[j];
            *places++ =
                ir_is_float(type) ? place_float(&p, type) : place_word(&p, type, part_count == 2 && j == 0);
        }
    }
    return (p.stack + 7) & ~7u;
}
