/* A byte has REACHED, and above that a count: of a call, or of the times that a branch went. For a
 * conditional branch that ran often, the count is SCALED to MOST_SAMPLES; for another it is 0 or 1, and FELL
 * tells the rest.
 */
#include "hosts/wasm/translate/profile.h"

enum { REACHED = 1, SCALED = 0x80, MOST_SAMPLES = 31, COUNT_MASK = 63, FELL = 0x40 };

static bool is_conditional(const wasm_instruction *at)
{
    return at->opcode == WASM_BR_IF || at->opcode == WASM_BR_UNLESS;
}

static uint32_t at_most(uint32_t count, uint32_t most)
{
    return count < most ? count : most;
}

/* A side that was ever taken stays so. */
static uint8_t describe_branch(uint64_t went, uint64_t fell)
{
    if (went + fell < MOST_SAMPLES / 2)
        return (uint8_t)(at_most((uint32_t)went, 1) << 1 | (fell ? FELL : 0));
    uint32_t share = (uint32_t)(went * MOST_SAMPLES / (went + fell));
    return (uint8_t)(SCALED | (went && !share ? 1 : share) << 1);
}

void profile_write(const wasm_code *code, uint8_t *profile)
{
    for (const wasm_instruction *at = code->instructions; at < code->instructions + code->count; at++) {
        uint32_t count = at->opcode == WASM_CALL ? at->b : wasm_is_branch(at) ? at->to : 0;
        *profile++ = at->was_reached | (is_conditional(at) ? describe_branch(at->to, at->b)
                                                           : (uint8_t)(at_most(count, COUNT_MASK) << 1));
    }
}

void profile_add(wasm_code *code, const uint8_t *profile)
{
    for (wasm_instruction *at = code->instructions; at < code->instructions + code->count; at++, profile++) {
        uint32_t count = *profile >> 1 & (is_conditional(at) ? MOST_SAMPLES : COUNT_MASK);
        at->was_reached |= *profile & REACHED;
        if (at->opcode == WASM_CALL)
            at->b += count;
        else if (wasm_is_branch(at))
            at->to += count;
        if (is_conditional(at))
            at->b += *profile & SCALED ? MOST_SAMPLES - count : (*profile & FELL) != 0;
    }
}
