/* Loop headers. A header's state is a guess, made from the path that enters it and from a memo of what the
 * back edges brought in earlier translations. A back edge that does not fit corrects the memo and asks for
 * another translation. Corrections only ever widen, so they end. */
#include "plugin/region/walker.h"

enum { MAX_HEADER_VERSIONS = 4, LONGEST_PEELED = 150 /* bytecodes */ };

typedef struct slot_memo {
    uint8_t guessed_type; /* to check for on entry; GRAFT_ANY for none */
    uint8_t back_type;    /* covers all that back edges have brought, if has_back_type */
    bool has_back_type;
    bool is_invariant; /* no back edge has changed it, so it needs no parameter */
    bool wants_payload, wants_tag, is_changed;
    bool loses_mark, loses_stored_type;
} slot_memo;

struct loop_memo {
    loop_memo *next;
    uint64_t name;
    uint32_t keys[WORDS];
    bool is_invariant_word[WORDS];
    bool follows_back_edge; /* the header is not the loop's first */
    bool is_informed;       /* a back edge has arrived */
    bool is_peeled;         /* the first trip is translated apart, and its back edge opens the header */
    ARENA_ARRAY(slot_memo) slots;
};

/* The same in every translation, unlike the index of a context. A collision only makes a guess worse. */
static uint64_t name_of(const walker *w, const graft_path *path)
{
    uint64_t name = path->pc;
    for (const region_context *context = walker_context(w, path); context->depth;
         context = &w->contexts.items[context->caller])
        name = (name * 1000003 + context->function->id) * 1000003 + context->call_pc;
    return name;
}

static loop_memo *memo_for(walker *w, const graft_path *path)
{
    uint64_t name = name_of(w, path);
    for (loop_memo *memo = w->memos; memo; memo = memo->next)
        if (memo->name == name && memo->follows_back_edge == path->is_back_edge &&
            memcmp(memo->keys, path->keys, sizeof memo->keys) == 0)
            return memo;
    loop_memo *memo = ARENA_NEW(w->memory, loop_memo, 1);
    memo->name = name;
    memo->follows_back_edge = path->is_back_edge;
    memcpy(memo->keys, path->keys, sizeof memo->keys);
    memo->next = w->memos;
    return w->memos = memo;
}

static slot_memo *memo_of_slot(walker *w, loop_memo *memo, uint32_t slot)
{
    while (memo->slots.count <= slot)
        ARENA_PUSH(w->memory, memo->slots, (slot_memo){0});
    return &memo->slots.items[slot];
}

/* What most often makes a first guess wrong is a mark, or a variable that has no value yet. To the baseline
 * tier, knowing of either is worth less than a second translation costs. */
static void guess_modestly(const walker *w, uint32_t slot, slot_memo *memo)
{
    slot_state entering = slot_peek(w->path, slot);
    memo->loses_mark |= entering.mark != 0;
    if (!w->bytecode->types[entering.type].payload_type) {
        memo->has_back_type = true;
        memo->back_type = GRAFT_ANY;
    }
}

/* Readies a slot of the entering path, and returns its state inside the loop. */
static slot_state plan_slot(walker *w, uint32_t slot, const slot_memo *memo, bool is_informed,
                            parameter_plan *plan)
{
    uint32_t known = slot_at(w, slot)->type;
    if (memo->guessed_type != known && slot_type_covers(w->bytecode, known, memo->guessed_type) &&
        guard_may_guess(w, w->path, slot))
        guard_slot_type(w, slot, memo->guessed_type, true);
    if (memo->loses_mark)
        slot_settle(w, slot);
    if (is_informed && !memo->is_changed && !slot_at(w, slot)->mark)
        slot_write(w, slot);
    if (memo->is_invariant) {
        if (memo->wants_payload)
            slot_payload(w, slot);
        if (memo->wants_tag)
            slot_tag(w, slot);
    }
    slot_state state = *slot_at(w, slot);
    if (memo->loses_stored_type)
        state.stored_type = GRAFT_ANY;
    if (memo->is_invariant)
        return state;

    if (memo->has_back_type) {
        uint8_t type = (uint8_t)slot_common_type(w, state.type, memo->back_type);
        state.is_mixed |= type != state.type;
        state.type = type;
    }
    state.identity = ++w->identities;
    state.is_changed |= memo->is_changed;
    if (!state.is_changed && state.type)
        state.stored_type = state.type;
    else if (state.stored_type != state.type)
        state.stored_type = GRAFT_ANY;
    plan->passes_payload = w->bytecode->types[state.type].payload_type &&
                           (state.is_changed || (is_informed ? memo->wants_payload : state.payload));
    plan->passes_tag = !slot_has_constant_tag(w, state.type) &&
                       (state.is_changed || (is_informed ? memo->wants_tag : state.tag));
    state.payload = state.tag = 0;
    return state;
}

void loop_open(walker *w, uint32_t end)
{
    arena *arena = &w->builder->arena;
    loop_memo *memo = memo_for(w, w->path);
    const region_context *context = walker_context(w, w->path);
    w->path->is_back_edge = false;
    if (w->loops.count)
        w->loops.items[w->loops.count - 1].has_inner_loop = true;
    if (memo->is_peeled)
        return;
    uint32_t count = context->first_slot + context->function->slot_count;
    if (count < w->path->slots.count)
        count = w->path->slots.count;
    slot_at(w, count ? count - 1 : 0);
    count = w->path->slots.count;

    slot_cache slots = {0};
    open_loop loop = {.header.parameters = {ARENA_NEW(arena, parameter_plan, count), count, count},
                      .memo = memo,
                      .end_turn = end * 2 - 1,
                      .first_serial = w->serials + 1,
                      .translated_before = w->translated,
                      .given_types = ARENA_NEW(arena, uint8_t, count),
                      .sources = ARENA_NEW(arena, uint8_t, count)};
    for (uint32_t slot = 0; slot < count; slot++) {
        parameter_plan *plan = &loop.header.parameters.items[slot];
        plan->slot = (uint16_t)slot;
        if (w->builder->code->is_baseline && !memo->is_informed)
            guess_modestly(w, slot, memo_of_slot(w, memo, slot));
        *cache_edit(arena, &slots, slot) =
            plan_slot(w, slot, memo_of_slot(w, memo, slot), memo->is_informed, plan);
    }
    graft_path *state = loop.header.state = arena_copy(arena, w->path, sizeof *w->path);
    state->slots = slots;
    state->age = 0;
    for (uint32_t i = 0; i < walker_word_count(w); i++)
        loop.header.passes_word[i] = state->values[i] && !memo->is_invariant_word[i];
    join_open(w, &loop.header, true);
    join_enter(w, &loop.header);
    ARENA_PUSH(arena, w->loops, loop);
    path_resume(w, path_copy(w, state));
    slots_prune(w, w->path);
}

void loops_note_type(walker *w, uint32_t slot, uint32_t type, enum type_source source)
{
    for (uint32_t i = 0; i < w->loops.count; i++) {
        open_loop *loop = &w->loops.items[i];
        if (slot >= loop->header.state->slots.count)
            continue;
        loop->given_types[slot] =
            (uint8_t)(loop->sources[slot] ? slot_common_type(w, loop->given_types[slot], type) : type);
        loop->sources[slot] |= source;
    }
}

/* What the first back edge shows of how the loop uses a slot. None of it is needed to be right. */
static void learn_habits(walker *w, const open_loop *loop, uint32_t slot, bool is_live)
{
    slot_memo *memo = memo_of_slot(w, loop->memo, slot);
    slot_state header = slot_peek(loop->header.state, slot), back = slot_peek(w->path, slot);
    if (!is_live)
        return;
    bool was_looked_at = loop->sources[slot] & TYPE_FOUND;
    memo->is_invariant = back.identity == header.identity;
    memo->guessed_type = was_looked_at ? loop->given_types[slot] : GRAFT_ANY;
    memo->wants_payload = back.payload || (was_looked_at && !back.type);
    memo->wants_tag = back.tag;
    memo->is_changed = back.is_changed;
}

/* Corrects the memo where the back edge breaks what the header promised. Returns whether it did. */
static bool correct(walker *w, const open_loop *loop, uint32_t slot)
{
    slot_memo *memo = memo_of_slot(w, loop->memo, slot);
    slot_state header = slot_peek(loop->header.state, slot), back = slot_peek(w->path, slot);
    parameter_plan plan = loop->header.parameters.items[slot];
    bool is_same = back.identity == header.identity, is_wrong = false;
    if (!is_same && (memo->is_invariant || (header.payload && !plan.passes_payload) ||
                     (header.tag && !plan.passes_tag))) {
        is_wrong = (header.payload && !plan.passes_payload) || (header.tag && !plan.passes_tag);
        w->should_repeat |= memo->is_invariant;
        memo->is_invariant = false;
        memo->is_changed |= back.is_changed;
    }
    if (!is_same && slot_common_type(w, header.type, back.type) != header.type) {
        memo->back_type =
            (uint8_t)(memo->has_back_type ? slot_common_type(w, memo->back_type, back.type) : back.type);
        memo->has_back_type = is_wrong = true;
        memo->guessed_type = GRAFT_ANY;
    }
    if (header.mark && back.mark != header.mark)
        memo->loses_mark = is_wrong = true;
    /* A slot that the header holds as written is written again on the way back. */
    uint32_t stored = back.is_changed && !header.is_changed ? back.type : back.stored_type;
    if (header.stored_type && (header.is_changed || !header.type) && stored != header.stored_type)
        memo->loses_stored_type = is_wrong = true;
    return is_wrong;
}

static bool correct_words(walker *w, const open_loop *loop, bool is_first)
{
    bool is_wrong = false;
    for (uint32_t i = 0; i < walker_word_count(w); i++) {
        ir_ref header = loop->header.state->values[i];
        bool is_same = w->path->values[i] == header;
        loop->memo->is_invariant_word[i] = is_same && (is_first || loop->memo->is_invariant_word[i]);
        is_wrong |= header && !is_same && !loop->header.passes_word[i];
    }
    return is_wrong;
}

/* Whether only the first trip keeps the header from knowing that the slot is a float, as with a sum that
 * starts as the integer 0. It would go through an integer register on each trip; other types lose little. */
static bool settles_after_first_trip(const walker *w, const open_loop *loop, uint32_t slot, bool is_live)
{
    slot_state header = slot_peek(loop->header.state, slot), back = slot_peek(w->path, slot);
    const graft_slot_type *types = w->bytecode->types;
    bool is_read = header.type ? types[header.type].payload_type : is_live;
    return is_read && back.identity != header.identity && back.type != header.type &&
           types[back.type].payload_type == GRAFT_F64 &&
           loop->memo->slots.items[slot].guessed_type != back.type;
}

static bool may_peel(const walker *w, const open_loop *loop)
{
    return !w->builder->code->is_baseline && !loop->memo->follows_back_edge && !loop->has_inner_loop &&
           w->translated - loop->translated_before <= LONGEST_PEELED;
}

static void go_round(walker *w, const open_loop *loop)
{
    const graft_path *header = loop->header.state;
    const region_context *context = walker_context(w, header);
    const uint64_t *live = function_live(context->function, header->pc);
    bool is_first = !loop->memo->is_informed;
    bool is_wrong = correct_words(w, loop, is_first);
    for (uint32_t slot = 0; slot < header->slots.count; slot++) {
        uint32_t number = slot - context->first_slot;
        bool is_live = slot < context->first_slot || (number < context->function->slot_count &&
                                                      (!live || (live[number / 64] >> number % 64 & 1)));
        if (is_first)
            learn_habits(w, loop, slot, is_live);
        is_wrong |= correct(w, loop, slot);
        if (may_peel(w, loop) && settles_after_first_trip(w, loop, slot, is_live))
            loop->memo->is_peeled = is_wrong = true;
    }
    if (is_first) {
        loop->memo->is_informed = true;
        w->should_repeat = true;
    }
    w->goes_round = true;
    w->must_repeat |= is_wrong;
    if (!is_wrong) {
        join_enter(w, &loop->header);
        return;
    }
    ir_unreachable(w->builder->ir);
    w->path = NULL;
}

bool loop_continue(walker *w)
{
    uint32_t versions = 0;
    for (uint32_t i = w->loops.count; i-- > 0;) {
        const open_loop *loop = &w->loops.items[i];
        if (loop->header.state->context != w->path->context || loop->header.state->pc != w->path->pc)
            continue;
        if (join_keys_agree(loop->header.state, w->path)) {
            go_round(w, loop);
            return true;
        }
        versions++;
    }
    if (versions < MAX_HEADER_VERSIONS)
        return false;
    guard_leave(w, w->path->pc);
    return true;
}

/* Weights inside a loop are those of one iteration. What leaves it is scaled up to what came in. */
static void reweigh(walker *w, const open_loop *loop)
{
    float leaving = 0;
    for (uint32_t i = 0; i < w->waiting.count; i++)
        leaving += w->waiting.items[i]->serial >= loop->first_serial ? w->waiting.items[i]->weight : 0;
    for (uint32_t i = 0; i < w->waiting.count && leaving > 0; i++)
        if (w->waiting.items[i]->serial >= loop->first_serial)
            w->waiting.items[i]->weight *= loop->header.state->weight / leaving;
}

bool loops_end_before(const walker *w, const graft_path *path)
{
    const open_loop *loop = w->loops.count ? &w->loops.items[w->loops.count - 1] : NULL;
    return loop && path_compare(w, path, loop->header.state->context, loop->end_turn) > 0;
}

void loops_close_innermost(walker *w)
{
    reweigh(w, &w->loops.items[--w->loops.count]);
}
