/* Each analysis asks the host to describe the bytecodes again, which costs less than keeping the answers
 * would in a huge function. Liveness is by backward sweeps until no loop header's set grows. Sets are kept
 * only at the targets of jumps and where the host wants them. */
#include "plugin/profile/flow.h"
#include "plugin/base/engine.h"

#include <stdlib.h>

enum { MAX_SET_WORDS = 1 << 22, MAX_SWEEPS = 50, MAX_DEPTH = 1 << 13, LONGEST_MERGED = 256 };
/* A kind of our own. */
enum { PC_WANTS_LIVE = 0x80 };
#define UNREACHED UINT32_MAX

const char flow_out_of_memory[] = "out of memory";

typedef struct analysis {
    graft_flow flow;
    graft_flow_info info;
    uint8_t *kinds;
    uint32_t *loop_ends, *depths, *set_of;
    uint64_t *sets;
} analysis;

static void describe(const analysis *a, uint32_t pc, graft_effect *effect)
{
    *effect = (graft_effect){0};
    a->info.describe(a->info.user, a->info.function_user, pc, effect);
    effect->length += !effect->length;
    if (!effect->targets) {
        effect->targets = effect->target;
        effect->target_count = effect->target_count > 2 ? 2 : effect->target_count;
    }
}

static const char *find_jumps(analysis *a)
{
    graft_effect effect;
    for (uint32_t pc = 0; pc < a->info.length; pc += effect.length) {
        describe(a, pc, &effect);
        if (effect.length > a->info.length - pc)
            return "a bytecode runs past the end of its function";
        bool wants_live = effect.flags & GRAFT_WANTS_LIVE || a->info.flags & GRAFT_LIVE_EVERYWHERE;
        a->kinds[pc] |= GRAFT_PC_STARTS | (wants_live ? PC_WANTS_LIVE : 0);
        for (uint32_t i = 0; i < effect.target_count; i++) {
            uint32_t target = effect.targets[i];
            if (target >= a->info.length)
                return "a jump leaves its function";
            a->kinds[target] |= GRAFT_PC_IS_TARGET;
            if (target <= pc)
                a->loop_ends[target] = pc + 1;
        }
    }
    for (uint32_t pc = 0; pc < a->info.length; pc++)
        if (a->kinds[pc] == GRAFT_PC_IS_TARGET)
            return "a jump lands inside a bytecode";
    return NULL;
}

/* Whether all that follows a header goes back to before it, so that its own back edges close no cycle there.
 */
static bool only_passes_through(const analysis *a, uint32_t header)
{
    graft_effect effect;
    for (uint32_t pc = header, furthest = pc; pc < a->info.length && pc - header < LONGEST_MERGED;
         pc += effect.length) {
        describe(a, pc, &effect);
        for (uint32_t i = 0; i < effect.target_count; i++) {
            if (effect.targets[i] == header)
                return false;
            furthest = effect.targets[i] > furthest ? effect.targets[i] : furthest;
        }
        if (effect.flags & GRAFT_NO_NEXT && furthest <= pc)
            return true;
    }
    return false;
}

/* A loop that begins inside another and ends after it, as when a compiler threads jumps, lengthens that one.
 */
static void nest_loops(analysis *a)
{
    for (uint32_t header = a->info.length; header-- > 0;) {
        uint32_t *end = &a->loop_ends[header];
        for (uint32_t pc = header + 1; pc < *end; pc = a->loop_ends[pc] ? a->loop_ends[pc] : pc + 1) {
            if (a->loop_ends[pc] <= *end)
                continue;
            *end = a->loop_ends[pc];
            if (only_passes_through(a, pc))
                a->kinds[pc] |= GRAFT_PC_IS_MERGED;
        }
    }
}

static bool reach(analysis *a, uint32_t pc, uint32_t depth, uint32_t **pending)
{
    if (a->depths[pc] == UNREACHED) {
        a->depths[pc] = depth;
        *(*pending)++ = pc;
    }
    return a->depths[pc] == depth;
}

static const char *find_depths(analysis *a)
{
    uint32_t *pending = a->set_of; /* which is not in use yet */
    if (a->info.slot_count > MAX_DEPTH)
        return "the stack is too deep";
    memset(a->depths, 0xff, a->info.length * sizeof *a->depths);
    for (reach(a, 0, a->info.slot_count, &pending); pending > a->set_of;) {
        uint32_t pc = *--pending;
        graft_effect effect;
        describe(a, pc, &effect);
        if (effect.pops > a->depths[pc])
            return "a bytecode pops more than is on the stack";
        if (effect.pushes > MAX_DEPTH - (a->depths[pc] - effect.pops))
            return "the stack is too deep";
        uint32_t depth = a->depths[pc] - effect.pops + effect.pushes;
        bool agrees = effect.flags & GRAFT_NO_NEXT || pc + effect.length >= a->info.length ||
                      reach(a, pc + effect.length, depth, &pending);
        for (uint32_t i = 0; i < effect.target_count; i++)
            agrees &= reach(a, effect.targets[i], depth, &pending);
        if (!agrees)
            return "paths meet with stacks of different depths";
        a->flow.slot_count = depth > a->flow.slot_count ? depth : a->flow.slot_count;
    }
    return NULL;
}

static uint64_t *set_at(const analysis *a, uint32_t number)
{
    return a->sets + (size_t)number * a->flow.words;
}

static bool make_sets(analysis *a, uint32_t count)
{
    a->flow.words = a->flow.slot_count / 64 + 1;
    a->sets = calloc((size_t)count * a->flow.words, sizeof *a->sets);
    return a->sets;
}

static void change_range(const analysis *a, uint64_t *set, graft_slot_range range, bool is_live)
{
    for (uint32_t slot = range.first; slot - range.first < range.count && slot < a->flow.slot_count; slot++)
        set[slot / 64] = (set[slot / 64] & ~((uint64_t)1 << slot % 64)) | (uint64_t)is_live << slot % 64;
}

static bool make_stack_sets(analysis *a)
{
    if (!make_sets(a, a->flow.slot_count + 2))
        return false;
    for (uint32_t depth = 1; depth <= a->flow.slot_count; depth++) {
        memcpy(set_at(a, depth + 1), set_at(a, depth), a->flow.words * sizeof *a->sets);
        change_range(a, set_at(a, depth + 1), (graft_slot_range){depth - 1, 1}, true);
    }
    for (uint32_t pc = 0; pc < a->info.length; pc++) {
        a->set_of[pc] = a->depths[pc] + 1;
        a->depths[pc] = a->set_of[pc] ? a->depths[pc] : 0;
    }
    return true;
}

static void add_set(const analysis *a, uint64_t *to, const uint64_t *from)
{
    for (uint32_t word = 0; word < a->flow.words; word++)
        to[word] |= from[word];
}

static void step_back(const analysis *a, const graft_effect *effect, uint64_t *live)
{
    if (effect->flags & GRAFT_NO_NEXT)
        memset(live, 0, a->flow.words * sizeof *live);
    bool jumps_first = !(effect->flags & GRAFT_WRITES_IF_FALLING);
    for (uint32_t i = 0; jumps_first && i < effect->target_count; i++)
        add_set(a, live, set_at(a, a->set_of[effect->targets[i]]));
    for (size_t i = 0; i < sizeof effect->writes / sizeof *effect->writes; i++)
        change_range(a, live, effect->writes[i], false);
    for (uint32_t i = 0; !jumps_first && i < effect->target_count; i++)
        add_set(a, live, set_at(a, a->set_of[effect->targets[i]]));
    for (size_t i = 0; i < sizeof effect->reads / sizeof *effect->reads; i++)
        change_range(a, live, effect->reads[i], true);
    for (uint32_t word = 0; effect->also_live && word * 64 < a->flow.slot_count; word++)
        live[word] |= effect->also_live[word];
}

/* Returns whether the set of some loop's header grew. Set 0 is the scratch one. */
static bool sweep(const analysis *a)
{
    size_t size = a->flow.words * sizeof *a->sets;
    uint64_t *live = memset(a->sets, 0, size);
    bool grew = false;
    for (uint32_t pc = a->info.length; pc-- > 0;) {
        graft_effect effect;
        if (!(a->kinds[pc] & GRAFT_PC_STARTS))
            continue;
        describe(a, pc, &effect);
        step_back(a, &effect, live);
        uint64_t *kept = set_at(a, a->set_of[pc]);
        if (kept != live && memcmp(kept, live, size) != 0) {
            memcpy(kept, live, size);
            grew |= a->loop_ends[pc] != 0;
        }
    }
    return grew;
}

static bool find_liveness(analysis *a)
{
    uint32_t count = 1;
    for (uint32_t pc = 0; pc < a->info.length; pc++)
        a->set_of[pc] = a->kinds[pc] & (GRAFT_PC_IS_TARGET | PC_WANTS_LIVE) ? count++ : 0;
    bool is_costly = (uint64_t)count * (a->flow.slot_count / 64 + 1) > MAX_SET_WORDS;
    if (!make_sets(a, is_costly ? 1 : count))
        return false;
    for (unsigned sweeps = 1; !is_costly && a->flow.slot_count && sweep(a); sweeps++)
        is_costly = sweeps == MAX_SWEEPS;
    if (is_costly)
        memset(a->set_of, 0, a->info.length * sizeof *a->set_of);
    return true;
}

static const char *analyse(analysis *a)
{
    const char *fault = find_jumps(a);
    if (!fault && a->depths)
        fault = find_depths(a);
    if (fault)
        return fault;
    nest_loops(a);
    if (!(a->depths ? make_stack_sets(a) : find_liveness(a)))
        return flow_out_of_memory;
    memset(a->sets, 0xff, a->flow.words * sizeof *a->sets);
    for (uint32_t pc = 0; pc < a->info.length; pc++)
        a->kinds[pc] &= ~PC_WANTS_LIVE;
    a->flow.sets = a->sets;
    return NULL;
}

static analysis *analysis_new(const graft_flow_info *info)
{
    bool has_depths = info->flags & GRAFT_STACK_MACHINE;
    uint64_t size = sizeof(analysis) + (uint64_t)info->length * ((2 + has_depths) * sizeof(uint32_t) + 1);
    analysis *a = size == (size_t)size ? calloc(1, (size_t)size) : NULL;
    if (!a)
        return NULL;
    a->info = *info;
    a->loop_ends = (uint32_t *)(a + 1);
    a->set_of = a->loop_ends + info->length;
    a->depths = has_depths ? a->set_of + info->length : NULL;
    a->kinds = (uint8_t *)(a->set_of + (size_t)(1 + has_depths) * info->length);
    a->flow =
        (graft_flow){sizeof a->flow, info->slot_count, 0, a->kinds, a->loop_ends, a->depths, a->set_of, NULL};
    return a;
}

graft_flow *flow_new(const graft_flow_info *given, const char **why_not)
{
    graft_flow_info info = {0};
    if (given)
        copy_sized(&info, sizeof info, given);
    bool is_described = info.describe && info.length;
    analysis *a = is_described ? analysis_new(&info) : NULL;
    const char *fault = a              ? analyse(a)
                        : is_described ? flow_out_of_memory
                                       : "there is no bytecode to describe";
    if (why_not)
        *why_not = fault;
    if (fault)
        flow_free((graft_flow *)a);
    return fault ? NULL : &a->flow;
}

void flow_free(graft_flow *flow)
{
    if (flow)
        free(((analysis *)flow)->sets);
    free(flow);
}
