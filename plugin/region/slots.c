/* The slots of a path: a typed, write-back cache of the interpreter's frames. */
#include "plugin/region/walker.h"

/* Of the types seen at one bytecode, those with under this share, or after this many, take the
 * generic path. */
enum { RARE_SHARE = 50, MOST_FORKS = 4, DOMINANT_PERCENT = 60 };

slot_state *slot_at(walker *w, uint32_t slot)
{
    if (slot >= MAX_SLOTS)
        arena_fail(&w->builder->arena, GRAFT_ERROR_UNSUPPORTED, "more than %d slots", MAX_SLOTS);
    return cache_edit(&w->builder->arena, &w->path->slots, slot);
}

static uint32_t tag_bits(const walker *w)
{
    return (uint32_t)ir_lane_mask(w->bytecode->tag_type);
}

/* A boxed slot has no tag to carry, whatever its type. */
bool slot_has_constant_tag(const walker *w, uint32_t type)
{
    return w->bytecode->boxings || !(~w->bytecode->types[type].mask & tag_bits(w));
}

/* Whether no type is narrower. */
static bool is_exact(const walker *w, uint32_t type)
{
    return w->bytecode->boxings ? type != GRAFT_ANY : slot_has_constant_tag(w, type);
}

static ir_type payload_type(const walker *w, uint32_t type)
{
    return w->bytecode->types[type].payload_type;
}

uint32_t slot_common_type(const walker *w, uint32_t one, uint32_t other)
{
    uint32_t best = GRAFT_ANY;
    if (one == other)
        return one;
    for (uint32_t type = 1; one && other && type < w->bytecode->type_count; type++)
        if (slot_type_covers(w->bytecode, type, one) && slot_type_covers(w->bytecode, type, other) &&
            slot_type_covers(w->bytecode, best, type) &&
            (!payload_type(w, one) || payload_type(w, one) == payload_type(w, type)) &&
            (!payload_type(w, other) || payload_type(w, other) == payload_type(w, type)))
            best = type;
    return best;
}

/* The base of a slot's area, and the slot's offset from it. */
static ir_ref locate(const walker *w, uint32_t slot, int32_t *offset)
{
    const graft_path *path = w->path;
    for (uint32_t word = GRAFT_AREAS; word-- > 0;) {
        if (path->keys[word] && path->keys[word] - 1 <= slot) {
            *offset = (int32_t)((slot - (path->keys[word] - 1)) * w->bytecode->slot_size);
            return path->values[word];
        }
    }
    BUILDER_MISUSE(w->builder, "slot %u is in no area", slot);
}

static ir_ref load_field(walker *w, uint32_t slot, uint32_t field, ir_type type)
{
    int32_t offset;
    ir_ref base = locate(w, slot, &offset);
    return ir_load(w->builder->ir, type, base, offset + (int32_t)field, w->bytecode->slot_aliases, 0);
}

static void store_field(walker *w, uint32_t slot, uint32_t field, ir_ref value)
{
    int32_t offset;
    ir_ref base = locate(w, slot, &offset);
    ir_store(w->builder->ir, base, offset + (int32_t)field, value, w->bytecode->slot_aliases, 0);
}

static ir_ref load_payload(walker *w, uint32_t slot, uint32_t type)
{
    if (!w->bytecode->boxings)
        return load_field(w, slot, w->bytecode->payload_offset, payload_type(w, type));
    return boxing_unbox(w, type,
                        load_field(w, slot, w->bytecode->payload_offset, payload_type(w, GRAFT_ANY)));
}

ir_ref slot_payload(walker *w, uint32_t slot)
{
    slot_state *state = slot_at(w, slot);
    if (!state->payload && payload_type(w, state->type))
        state->payload = load_payload(w, slot, state->type);
    return state->payload;
}

/* A held value's payload, as that of another type. */
static ir_ref recast(walker *w, const slot_state *state, uint32_t type)
{
    ir_builder *b = w->builder->ir;
    ir_ref payload = state->payload;
    if (w->bytecode->boxings && type != state->type)
        return boxing_unbox(w, type, boxing_box(w, state->type, payload));
    ir_type to = payload_type(w, type);
    ir_type from = ir_type_of(w->builder->function, payload), bits = ir_integer_shape(to);
    if (!to || from == to)
        return to ? payload : 0;
    if (!payload)
        return ir_integer(b, to, 0);
    payload = ir_convert(b, IR_BITCAST, ir_integer_shape(from), payload);
    return ir_convert(b, IR_BITCAST, to,
                      ir_convert(b, ir_integer_shape(from) < bits ? IR_ZEXT : IR_TRUNC, bits, payload));
}

ir_ref slot_payload_as(walker *w, uint32_t slot, uint32_t type)
{
    const slot_state *state = slot_at(w, slot);
    if (!state->payload && payload_type(w, state->type) && payload_type(w, type))
        return load_payload(w, slot, type);
    return recast(w, state, type);
}

ir_ref slot_tag(walker *w, uint32_t slot)
{
    slot_state *state = slot_at(w, slot);
    if (w->bytecode->boxings)
        return boxing_box(w, state->type, slot_payload(w, slot));
    if (slot_has_constant_tag(w, state->type))
        return ir_integer(w->builder->ir, GRAFT_I32, w->bytecode->types[state->type].tag);
    if (!state->tag)
        state->tag = ir_convert(w->builder->ir, IR_ZEXT, GRAFT_I32,
                                load_field(w, slot, w->bytecode->tag_offset, w->bytecode->tag_type));
    return state->tag;
}

ir_ref slot_test(walker *w, ir_ref tag, uint32_t type)
{
    const graft_slot_type *wanted = &w->bytecode->types[type];
    if (w->bytecode->boxings)
        return boxing_test(w, type, tag);
    if (!slot_has_constant_tag(w, type))
        tag = ir_op2k(w->builder->ir, IR_AND, tag, wanted->mask);
    return ir_op2k(w->builder->ir, IR_EQ, tag, wanted->tag & wanted->mask);
}

void slot_set(walker *w, uint32_t slot, slot_state value)
{
    slot_state *state = slot_at(w, slot);
    value.stored_type = state->stored_type;
    value.is_changed = true;
    value.identity = ++w->identities;
    *state = value;
    loops_note_type(w, slot, value.type, TYPE_SET);
}

void slot_refine(walker *w, uint32_t slot, uint32_t type)
{
    slot_state *state = slot_at(w, slot);
    if (slot_type_covers(w->bytecode, type, state->type))
        return;
    if (!slot_has_constant_tag(w, type) && slot_has_constant_tag(w, state->type))
        state->tag = slot_tag(w, slot);
    if (state->payload || state->is_changed)
        state->payload = recast(w, state, type);
    if (slot_has_constant_tag(w, type))
        state->tag = 0;
    state->type = (uint8_t)type;
    state->is_mixed = false;
    if (!state->is_changed)
        state->stored_type = state->type;
    loops_note_type(w, slot, type, TYPE_FOUND);
}

void slot_settle(walker *w, uint32_t slot)
{
    if (!slot_at(w, slot)->mark)
        return;
    if (w->bytecode->settle && !w->is_settling) {
        jmp_buf *escape = w->builder->arena.escape;
        w->is_settling = true;
        w->bytecode->settle(w->user, w->builder, slot);
        w->is_settling = false;
        walker_check_host(w, escape);
        if (!w->path || !ir_current_block(w->builder->ir))
            BUILDER_MISUSE(w->builder, "settle ended its path");
    }
    slot_at(w, slot)->mark = 0;
}

void slot_write(walker *w, uint32_t slot)
{
    slot_settle(w, slot);
    slot_state *state = slot_at(w, slot);
    if (!state->is_changed)
        return;
    if (w->bytecode->boxings || state->payload)
        store_field(w, slot, w->bytecode->payload_offset,
                    w->bytecode->boxings ? slot_tag(w, slot) : state->payload);
    if (!w->bytecode->boxings &&
        (state->stored_type != state->type || !slot_has_constant_tag(w, state->type)))
        store_field(w, slot, w->bytecode->tag_offset,
                    ir_convert(w->builder->ir, IR_TRUNC, w->bytecode->tag_type, slot_tag(w, slot)));
    state->stored_type = state->type;
    state->is_changed = false;
}

void slots_write(walker *w, uint32_t first, uint32_t end)
{
    EACH_HELD_SLOT (w, slot, first, end)
        if (slot_peek(w->path, slot).is_changed)
            slot_write(w, slot);
}

void slots_prune(walker *w, graft_path *path)
{
    const region_context *context = walker_context(w, path);
    const uint64_t *live = function_live(context->function, path->pc);
    for (uint32_t i = 0;
         live && i < context->function->slot_count && context->first_slot + i < path->slots.count; i++) {
        slot_state state = slot_peek(path, context->first_slot + i),
                   dead = {.stored_type = state.stored_type};
        if (!(live[i / 64] >> i % 64 & 1) && !slot_states_are_equal(state, dead))
            *cache_edit(&w->builder->arena, &path->slots, context->first_slot + i) = dead;
    }
}

/* The types to give paths of their own, and whether a generic one must take the rest. */
typedef struct forks {
    graft_fact types[GRAFT_FACTS];
    uint32_t count;
    uint64_t total;
    bool has_rest;
} forks;

static forks choose_forks(const walker *w, uint32_t known, uint32_t channel)
{
    const graft_function *function = walker_context(w, w->path)->function;
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = profile_facts(function, w->path->pc, channel, facts), fitting = 0;
    forks chosen = {.has_rest = count > GRAFT_FACTS || profile_at(function, w->path->pc)->failures};
    for (uint32_t i = 0; i < count && i < GRAFT_FACTS; i++) {
        if (facts[i].value >= w->bytecode->type_count ||
            !slot_type_covers(w->bytecode, known, (uint32_t)facts[i].value))
            continue;
        chosen.total += facts[i].count;
        if (facts[i].value == known)
            chosen.has_rest = true;
        else
            facts[fitting++] = facts[i];
    }
    bool is_crowded = fitting > MOST_FORKS || count > GRAFT_FACTS;
    for (uint32_t i = 0; i < fitting; i++) {
        uint64_t seen = facts[i].count;
        if (is_crowded ? seen * 100 >= chosen.total * DOMINANT_PERCENT
                       : i < 2 || seen * RARE_SHARE >= chosen.total)
            chosen.types[chosen.count++] = facts[i];
        else
            chosen.has_rest = true;
    }
    return chosen;
}

uint32_t slot_specialise(walker *w, uint32_t slot, uint32_t channel)
{
    uint32_t known = slot_at(w, slot)->type, bit = 1u << channel % 32;
    if (is_exact(w, known) || (w->path->declined & bit))
        return known;
    forks chosen = choose_forks(w, known, channel);
    if (!chosen.count)
        return known;
    graft_path *first = NULL;
    for (uint32_t i = 0; i < chosen.count; i++) {
        uint32_t type = (uint32_t)chosen.types[i].value;
        graft_path *rest = NULL;
        if (!w->bytecode->boxings && !w->bytecode->types[type].mask)
            BUILDER_MISUSE(w->builder, "specialise cannot test for type %u, whose mask is 0", type);
        if (i + 1 == chosen.count && !chosen.has_rest) {
            guard_slot_type(w, slot, type, false);
        } else {
            uint64_t odds = (uint64_t)chosen.types[i].count * GRAFT_LIKELY / chosen.total;
            rest = path_split(w, slot_test(w, slot_tag(w, slot), type),
                              odds < 1     ? 1
                              : odds < 995 ? (unsigned)odds
                                           : 995);
            chosen.total -= chosen.types[i].count;
            slot_refine(w, slot, type);
        }
        if (!rest && !first)
            return type;
        w->path->declined |= bit;
        w->path->is_retry = first != NULL;
        if (first)
            path_wait(w, path_suspend(w));
        else
            first = path_suspend(w);
        if (rest)
            path_resume(w, rest);
    }
    if (chosen.has_rest) {
        slot_at(w, slot)->is_mixed = true;
        loops_note_type(w, slot, known, TYPE_FOUND);
        w->path->declined |= bit;
        w->path->is_retry = true;
        path_wait(w, path_suspend(w));
    }
    path_resume(w, first);
    return slot_at(w, slot)->type;
}
