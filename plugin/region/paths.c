/* Paths: splitting them, and queueing them in the order in which they are translated. */
#include "plugin/base/settings.h"
#include "plugin/region/walker.h"

graft_path *path_copy(walker *w, const graft_path *path)
{
    cache_share(&path->slots);
    return arena_copy(&w->builder->arena, path, sizeof *path);
}

/* Ends the open path in a branch, and leaves both sides suspended. */
static void fork_path(walker *w, ir_ref condition, unsigned odds, graft_path *sides[2])
{
    float share = odds > GRAFT_LIKELY ? 0.5f : ((float)odds + 0.5f) / (GRAFT_LIKELY + 1);
    sides[true] = w->path;
    sides[false] = path_copy(w, w->path);
    sides[true]->weight *= share;
    sides[false]->weight *= 1 - share;
    ir_fork(w->builder->ir, condition, odds, &sides[true]->block, &sides[false]->block);
    w->path = NULL;
}

graft_path *path_split(walker *w, ir_ref condition, unsigned odds)
{
    graft_path *sides[2];
    fork_path(w, condition, odds, sides);
    path_resume(w, sides[true]);
    return sides[false];
}

static graft_path *suspend(walker *w, graft_path *path)
{
    path->block = ir_new_block(w->builder->ir, false);
    ir_jump(w->builder->ir, path->block, NULL, 0);
    return path;
}

graft_path *path_suspend(walker *w)
{
    graft_path *path = w->path;
    w->path = NULL;
    return suspend(w, path);
}

void path_park_next(walker *w)
{
    if (w->next)
        path_wait(w, suspend(w, w->next));
    w->next = NULL;
}

void path_resume(walker *w, graft_path *path)
{
    path_park_next(w);
    ir_begin(w->builder->ir, path->block);
    path->block = 0;
    w->path = path;
}

int path_compare(const walker *w, const graft_path *one, uint32_t context, uint32_t turn)
{
    const region_context *contexts = w->contexts.items;
    uint32_t own_context = one->context, own_turn = one->turn;
    /* At the same call, the call itself comes first, then its callees in the order in which they were met. */
    int tie = 0;
    while (own_context != context) {
        uint32_t own_depth = contexts[own_context].depth, depth = contexts[context].depth;
        tie = own_depth != depth ? (int)own_depth - (int)depth : (int)own_context - (int)context;
        if (own_depth >= depth) {
            own_turn = contexts[own_context].call_pc * 2;
            own_context = contexts[own_context].caller;
        }
        if (depth >= own_depth) {
            turn = contexts[context].call_pc * 2;
            context = contexts[context].caller;
        }
    }
    return own_turn != turn ? (own_turn < turn ? -1 : 1) : tie;
}

void path_wait(walker *w, graft_path *path)
{
    path->serial = ++w->serials;
    ARENA_PUSH(&w->builder->arena, w->waiting, path);
    uint32_t at = w->waiting.count - 1;
    for (; at && path_compare(w, w->waiting.items[at - 1], path->context, path->turn) < 0; at--)
        w->waiting.items[at] = w->waiting.items[at - 1];
    w->waiting.items[at] = path;
}

/* A frame that was just pushed has no pc yet. */
static void aim(walker *w, graft_path *path, uint32_t pc)
{
    const region_context *context = walker_context(w, path);
    path->is_back_edge = path->pc != UINT32_MAX && pc <= path->pc;
    path->turn = pc * 2;
    if (path->is_back_edge) {
        uint32_t end = function_loop_end(context->function, pc);
        if (end <= path->pc)
            BUILDER_MISUSE(w->builder, "pc %u goes back to %u, whose loop_end is %u", path->pc, pc, end);
        path->turn = end * 2 - 1;
    }
    path->pc = pc;
    path->declined = 0;
    path->is_retry = false;
    slots_prune(w, path);
}

void path_go(walker *w, uint32_t pc)
{
    aim(w, w->path, pc);
    w->next = w->path;
    w->path = NULL;
}

static bool is_beyond_site(const walker *w, const graft_path *path, uint32_t pc)
{
    return !path->context && w->loop_end && (pc < w->request->site->pc || pc >= w->loop_end);
}

enum place_kind path_kind_of(const walker *w, const graft_path *path, uint32_t pc)
{
    const profile_place *place = profile_at(walker_context(w, path)->function, pc);
    if (is_beyond_site(w, path, pc))
        return PLACE_BEYOND;
    return place->count || place->failures || w->request->takes_unseen ? PLACE_KNOWN : PLACE_UNSEEN;
}

static unsigned recorded_odds(const walker *w, uint32_t if_true, uint32_t if_false)
{
    const graft_function *function = walker_context(w, w->path)->function;
    const profile_place *place = profile_at(function, w->path->pc);
    uint64_t taken = place->successor_count, total = place->count;
    if (taken && place->successor == if_false) {
        taken = total - taken;
    } else if (!taken || place->successor != if_true) {
        /* The host steps through other bytecodes in between, so the two sides' own counts must do. */
        taken = profile_at(function, if_true)->count;
        total = taken + profile_at(function, if_false)->count;
    }
    if (!total)
        return GRAFT_ODDS_UNKNOWN;
    uint64_t odds = (taken * 4 + 1) * GRAFT_LIKELY / (total * 4 + 2);
    return odds < 2 ? 2 : odds > GRAFT_LIKELY - 2 ? GRAFT_LIKELY - 2 : (unsigned)odds;
}

/* Guards that the branch does not go to `pc`, where the guard resumes. */
static void rule_out(walker *w, ir_ref goes_elsewhere, uint32_t pc, unsigned flags)
{
    graft_path *path = w->path;
    uint32_t blamed_pc = w->bytecode_pc;
    w->path = path_copy(w, path);
    w->path->pc = w->bytecode_pc = pc;
    slots_prune(w, w->path);
    guard_require(w, goes_elsewhere, pc, flags, "a branch went a new way");
    w->bytecode_pc = blamed_pc;
    w->path = path;
}

void path_choose(walker *w, ir_ref condition, uint32_t if_true, uint32_t if_false)
{
    ir_builder *b = w->builder->ir;
    const uint32_t pcs[2] = {if_false, if_true};
    int truth = if_true == if_false ? 1 : ir_known_truth(b, condition);
    for (int side = 0; side < 2 && truth < 0; side++) {
        if (path_kind_of(w, w->path, pcs[side]) != PLACE_UNSEEN ||
            path_kind_of(w, w->path, pcs[!side]) == PLACE_UNSEEN)
            continue;
        w->skips_branch = true;
        rule_out(w, side ? ir_op2k(b, IR_EQ, condition, 0) : condition, pcs[side], GRAFT_FATAL);
        /* That exit cannot be forced, since it resumes on the wrong side, so stress gets one on the right
         * side. */
        if (settings.public.stress)
            rule_out(w, ir_integer(b, GRAFT_I32, 1), pcs[!side], GRAFT_PLANTED | GRAFT_EXPECTED);
        truth = !side;
    }
    if (truth >= 0) {
        path_go(w, pcs[truth]);
        return;
    }
    graft_path *sides[2];
    fork_path(w, condition, recorded_odds(w, if_true, if_false), sides);
    for (int side = 0; side < 2; side++) {
        aim(w, sides[side], pcs[side]);
        path_wait(w, sides[side]);
    }
}
