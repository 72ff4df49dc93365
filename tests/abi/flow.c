/* Depths, loops and liveness from described bytecodes. */
#include "tests/abi/fixture.h"
#include "tests/random/dice.h"

TestSuite(flow, .init = clear_settings, .fini = stop);

static void describe(void *user, void *function_user, uint32_t pc, graft_effect *effect)
{
    (void)user;
    *effect = ((const graft_effect *)function_user)[pc];
}

static const char *why_not;

static graft_flow *analyse(uint32_t flags, uint32_t slot_count, graft_effect *code, size_t size)
{
    graft_flow_info info = {sizeof info, flags, (uint32_t)(size / sizeof *code), slot_count, describe,
                            NULL,        code};
    return api->flow_new(&info, &why_not);
}

static bool is_live(const graft_flow *flow, uint32_t pc, uint32_t slot)
{
    return flow->sets[flow->set_of[pc] * flow->words + slot / 64] >> slot % 64 & 1;
}

#define JUMP(to)                                                    \
    {                                                               \
        .flags = GRAFT_NO_NEXT, .target_count = 1, .target = { to } \
    }
#define BRANCH(to)                          \
    {                                       \
        .target_count = 1, .target = { to } \
    }
#define END                    \
    {                          \
        .flags = GRAFT_NO_NEXT \
    }

Test(flow, a_stack_is_live_up_to_its_depth)
{
    graft_effect code[] = {
        {.length = 2, .pushes = 70}, {0},           {.pops = 1, .target_count = 1, .target = {5}},
        {.pops = 2, .pushes = 1},    {.pushes = 1}, END};
    start();
    graft_flow *flow = analyse(GRAFT_STACK_MACHINE, 1, code, sizeof code);
    cr_assert(flow, "%s", why_not);
    cr_expect_arr_eq(flow->depths, ((uint32_t[]){1, 0, 71, 70, 69, 70}), 6 * sizeof(uint32_t));
    cr_expect(flow->slot_count == 71 && !flow->kinds[1] &&
              flow->kinds[5] == (GRAFT_PC_STARTS | GRAFT_PC_IS_TARGET));
    cr_expect(is_live(flow, 4, 0) && is_live(flow, 4, 68) && !is_live(flow, 4, 69));
    api->flow_free(flow);
}

Test(flow, malformed_bytecode_is_refused_with_the_cause)
{
    struct {
        graft_effect code[3];
        const char *cause;
    } cases[] = {
        {{{.pops = 2}, END, END}, "pops more"},       {{BRANCH(2), {.pushes = 1}, END}, "different depths"},
        {{JUMP(3), END, END}, "leaves its function"}, {{JUMP(2), {.length = 2}, END}, "inside a bytecode"},
        {{{0}, {0}, {.length = 2}}, "past the end"},  {{{.pushes = UINT32_MAX}, END, END}, "too deep"},
    };
    start();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_expect(!analyse(GRAFT_STACK_MACHINE, 1, cases[i].code, sizeof cases[i].code) &&
                      strstr(why_not, cases[i].cause),
                  "%s", cases[i].cause);
}

Test(flow, overlapping_back_edges_merge_unless_both_close_a_cycle)
{
    graft_effect increment_first[] = {BRANCH(6), JUMP(4), {0}, JUMP(0), {0}, JUMP(2), END};
    graft_effect threaded_break[] = {BRANCH(5), {0}, BRANCH(0), {0}, JUMP(1), END};
    start();
    graft_flow *flow = analyse(0, 0, increment_first, sizeof increment_first);
    cr_expect(flow->loop_ends[0] == 6 && flow->kinds[2] & GRAFT_PC_IS_MERGED &&
              !(flow->kinds[0] & GRAFT_PC_IS_MERGED));
    api->flow_free(flow);
    flow = analyse(0, 0, threaded_break, sizeof threaded_break);
    cr_expect(flow->loop_ends[0] == 5 && flow->loop_ends[1] == 5 && !(flow->kinds[1] & GRAFT_PC_IS_MERGED));
    api->flow_free(flow);
}

enum { LENGTH = 24, SLOTS = 70 };

static bool has(graft_slot_range range, uint32_t slot)
{
    return slot - range.first < range.count;
}

/* By the definition: some path reads the slot before it writes it. */
static bool reaches_a_read(const graft_effect *code, uint32_t pc, uint32_t slot, bool *is_searched)
{
    if (pc == LENGTH || is_searched[pc])
        return false;
    const graft_effect *effect = &code[pc];
    is_searched[pc] = true;
    bool is_written = has(effect->writes[1], slot);
    return has(effect->reads[3], slot) ||
           (!is_written && !(effect->flags & GRAFT_NO_NEXT) &&
            reaches_a_read(code, pc + 1, slot, is_searched)) ||
           (effect->target_count && (!is_written || effect->flags & GRAFT_WRITES_IF_FALLING) &&
            reaches_a_read(code, effect->target[0], slot, is_searched));
}

Test(flow, liveness_agrees_with_a_search_of_random_programs)
{
    dice d = {1};
    start();
    for (int round = 0; round < 300; round++) {
        graft_effect code[LENGTH] = {0};
        for (graft_effect *effect = code; effect < code + LENGTH; effect++) {
            effect->flags = dice_percent(&d, 15)   ? GRAFT_NO_NEXT
                            : dice_percent(&d, 30) ? GRAFT_WRITES_IF_FALLING
                                                   : 0;
            effect->target_count = dice_percent(&d, 35);
            effect->target[0] = dice_below(&d, LENGTH);
            effect->reads[3].first = dice_below(&d, SLOTS);
            effect->reads[3].count = dice_below(&d, 9);
            effect->writes[1].first = dice_below(&d, SLOTS);
            effect->writes[1].count = dice_below(&d, 20);
        }
        graft_flow *flow = analyse(GRAFT_LIVE_EVERYWHERE, SLOTS, code, sizeof code);
        for (uint32_t i = 0; i < LENGTH * SLOTS; i++)
            cr_assert_eq(is_live(flow, i / SLOTS, i % SLOTS),
                         reaches_a_read(code, i / SLOTS, i % SLOTS, (bool[LENGTH]){0}), "round %d", round);
        api->flow_free(flow);
    }
}
